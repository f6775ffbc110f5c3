"""Response matrices with a known number of skills."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from skillfit.skills.simulation.design import Design, most_skills
from skillfit.skills.simulation.missingness import observed_cells
from skillfit.skills.simulation.nuisance import Items, passage_effects, with_nuisance

Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Scenario:
    """What one data set drew from its design."""

    students: int
    items: int
    skills: int
    structure: str
    response_model: str
    correlation: float
    unevenness: float
    guessing: float
    irregularity: float
    mechanism: str
    missing: float


@dataclass(frozen=True)
class Simulated:
    """`values` is students x items with NaN for missing; `slopes` is items x skills."""

    scenario: Scenario
    values: np.ndarray
    slopes: np.ndarray


def simulate(design: Design, rng: Generator, *, observed: np.ndarray | None = None) -> Simulated:
    """Draw one data set. A mask in `observed` replaces the design's sizes and missingness."""
    scenario = _draw_scenario(design, rng, observed)
    abilities = _abilities(rng, scenario)
    slopes = _slopes(rng, scenario, design)
    intercepts = _intercepts(rng, scenario, design, slopes)
    if observed is None:
        observed = observed_cells(
            rng, scenario.mechanism, scenario.missing, abilities.mean(axis=1), intercepts
        )
    items = None
    if rng.random() < scenario.irregularity:
        items = _described(rng, abilities, slopes, intercepts, observed)
    respond = _compensatory if scenario.response_model == "2pl" else _diagnostic
    chance = respond(rng, scenario, abilities, slopes, intercepts, items)
    if rng.random() < 0.3 * scenario.irregularity:
        chance = _careless(rng, chance)
    values = (rng.random(chance.shape, dtype=np.float32) < chance).astype(np.float32)
    if rng.random() < 0.2 * scenario.irregularity:
        reverse_keyed = rng.random(scenario.items) < rng.uniform(0.02, 0.5)
        values[:, reverse_keyed] = 1 - values[:, reverse_keyed]
    return Simulated(scenario, np.where(observed, values, np.float32("nan")), slopes)


def _intercepts(
    rng: Generator, scenario: Scenario, design: Design, slopes: np.ndarray
) -> np.ndarray:
    """In irregular sets the skills differ in difficulty, and steep items are as spread as any."""
    mean, spread = rng.uniform(*design.intercept_mean), rng.uniform(*design.intercept_sd)
    intercepts = rng.normal(mean, spread, scenario.items)
    if rng.random() < 0.6 * scenario.irregularity:
        intercepts += rng.normal(0, rng.uniform(0, 0.8), scenario.skills)[slopes.argmax(axis=1)]
        intercepts *= np.sqrt(0.7 + np.vecdot(slopes, slopes) / 5)
    return intercepts


def _described(
    rng: Generator,
    abilities: np.ndarray,
    slopes: np.ndarray,
    intercepts: np.ndarray,
    observed: np.ndarray,
) -> Items:
    """What the nuisance must know of the items. Without booklets, blocks are drawn at random."""
    items = len(slopes)
    root = slopes @ np.linalg.cholesky(
        abilities.T @ abilities / len(abilities) + 1e-6 * np.eye(slopes.shape[1])
    )
    spread = np.linalg.norm(root, axis=1)
    weakest = np.linalg.svd(root / spread[:, None], compute_uv=False)[-1] / np.sqrt(items)
    block = np.unique(rng.random(len(observed)) @ observed, return_inverse=True)[1]
    if not 2 <= block.max() < items / 3:
        block = rng.integers(max(4, items // int(rng.integers(6, 25))), size=items)
    return Items(slopes.argmax(axis=1), intercepts, block, spread, min(0.5, 0.75 * weakest))


def _careless(rng: Generator, chance: np.ndarray) -> np.ndarray:
    """Everyone slips a little, and a few students answer some or all of the items blindly."""
    students, items = chance.shape
    chance = chance * (1 - rng.uniform(0, 0.12) * rng.random(items, dtype=np.float32))
    careless = np.flatnonzero(rng.random(students) < rng.uniform(0, 0.08))
    blind = rng.random(items) > rng.uniform(-1, 1, (len(careless), 1))
    chance[careless] = np.where(blind, rng.choice([0, 0.25, 0.5]), chance[careless])
    return chance


def _draw_scenario(design: Design, rng: Generator, observed: np.ndarray | None) -> Scenario:
    if observed is None:
        students, items = _size(rng, *design.students), _size(rng, *design.items)
        # A student keeps four answers on average and an item twelve, or nothing can be learnt.
        most_missing = max(0.0, 1 - max(4 / items, 12 / students))
        mechanism = _one_of(rng, design.mechanisms)
        missing = min(_one_of(rng, design.missing), most_missing)
    else:
        students, items = observed.shape
        mechanism, missing = "matched", float(1 - observed.mean())
    most = min(design.skills[1], most_skills(items))
    candidates = np.arange(min(design.skills[0], most), most + 1)
    weight = _prior(candidates, items)
    skills = int(rng.choice(candidates, p=weight / weight.sum()))
    irregularity = _one_of(rng, design.irregularity)
    low, high = design.correlation
    if irregularity > 0:
        # Few items that correlate highly with the rest are a testlet, and no skill.
        high = np.clip(0.35 + 0.04 * items / skills, low, high)
    return Scenario(
        students=students,
        items=items,
        skills=skills,
        structure=_one_of(rng, design.structures),
        response_model=_one_of(rng, design.response_models),
        correlation=rng.uniform(low, high),
        unevenness=_one_of(rng, design.unevenness),
        guessing=_one_of(rng, design.guessing),
        irregularity=irregularity,
        mechanism=mechanism,
        missing=missing,
    )


def _prior(skills: np.ndarray, items: int) -> np.ndarray:
    """Up to 8 skills are equally likely. More are rarer, and so are skills with few items.

    Counts from 16 up share one answer, which must not become the likeliest for thin data.
    """
    many = np.where(skills > 8, 0.7 * 0.88 ** (skills - 8), 1) / np.where(skills >= 16, 6, 1)
    return many * np.select([items < 3 * skills, items < 4 * skills], [0.15, 0.4], 1)


def _one_of(rng: Generator, choices: Sequence[Choice]) -> Choice:
    return choices[int(rng.integers(len(choices)))]


def _size(rng: Generator, low: int, high: int) -> int:
    """Uniform over a narrow range, and log-uniform over one that spans more than a factor of 3."""
    if high <= 3 * low:
        return int(rng.integers(low, high + 1))
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def _abilities(rng: Generator, scenario: Scenario) -> np.ndarray:
    """Students x skills with unit variances. Irregular sets have unequal correlations or skew."""
    skills = scenario.skills
    correlation = 0.0 if scenario.structure == "bifactor" else scenario.correlation
    shared = np.full(skills, np.sqrt(correlation))
    direction = np.ones((skills, 1))
    if rng.random() < 1.5 * scenario.irregularity:
        shared = np.clip(shared + rng.uniform(-0.15, 0.15, skills), 0, max(shared[0], 0.85))
        direction = np.column_stack([direction, rng.normal(0, rng.uniform(0, 0.4), (skills, 2))])
        direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    common = rng.standard_normal((scenario.students, direction.shape[1])) @ direction.T
    own = rng.standard_normal((scenario.students, skills))
    abilities = shared * common + np.sqrt(1 - shared**2) * own
    if rng.random() < 0.7 * scenario.irregularity:
        # Jones and Pewsey's sinh-arcsinh gives skew, and tails that are light or heavy.
        skew, tails = rng.normal(0, 0.25, skills), rng.lognormal(0, 0.25, skills)
        abilities = np.sinh(tails * np.arcsinh(abilities) + skew)
        abilities = (abilities - abilities.mean(axis=0)) / abilities.std(axis=0)
    return abilities.astype(np.float32)


def _slopes(rng: Generator, scenario: Scenario, design: Design) -> np.ndarray:
    """Items x skills, zero where an item does not need a skill."""
    items, skills = scenario.items, scenario.skills
    slopes = rng.uniform(*design.slopes, (items, skills))
    if rng.random() < scenario.irregularity:
        slopes = np.mean(design.slopes) * rng.lognormal(0, rng.uniform(0.1, 0.45), slopes.shape)
        slopes[rng.random(items) < rng.uniform(-0.1, 0.12)] *= 0.35
    if rng.random() < 0.5 * scenario.irregularity:
        slopes *= rng.uniform(0.65, 1.35, skills)
    slopes *= np.exp(rng.uniform(*np.log(design.slope_scale)))

    share = np.full(skills, 1 / skills)
    if scenario.unevenness > 0:
        share = rng.dirichlet(np.full(skills, scenario.unevenness**-2)) + 1e-9
    main = np.eye(skills, dtype=bool)[_main_skills(rng, items, share)]
    if scenario.structure in ("simple", "testlet") or skills == 1:
        return slopes * main
    if scenario.structure == "bifactor":
        weight = main * rng.uniform(0.5, 1)
        weight[:, 0] = 1
        return slopes * weight
    if scenario.structure == "graded" and scenario.response_model == "2pl":
        return slopes[:, :1] * _graded_directions(rng, main)

    if scenario.structure == "complex":
        needed = rng.integers(2, 4, items)
    else:
        several = rng.random(items) < rng.uniform(0.1, 0.8)
        several[main.argmax(axis=0)] = False
        needed = 1 + several * (1 + (rng.random(items) < rng.uniform(0, 0.5)))
    # Adding Gumbel noise to log shares and ranking draws skills without replacement.
    priority = np.where(main, np.inf, np.log(share) + rng.gumbel(size=main.shape))
    weight = 1.0 * (np.argsort(np.argsort(-priority, axis=1), axis=1) < needed[:, None])
    if scenario.structure != "complex" and rng.random() < 0.5:
        weight *= np.where(main, 1, rng.uniform(0.3, 0.8))
    elif rng.random() < scenario.irregularity:
        weight /= np.linalg.norm(weight, axis=1, keepdims=True)
    return slopes * weight


def _main_skills(rng: Generator, items: int, share: np.ndarray) -> np.ndarray:
    """Each item's main skill. Every skill gets three items where there are enough."""
    skills = len(share)
    floor = min(3, items // skills)
    bounds = np.round(np.cumsum(share) / share.sum() * (items - floor * skills)).astype(int)
    return rng.permutation(np.repeat(np.arange(skills), floor + np.diff(bounds, prepend=0)))


def _graded_directions(rng: Generator, main: np.ndarray) -> np.ndarray:
    """Unit vectors that lean from an item's main skill towards all the others, by any angle."""
    lean = rng.gamma(rng.uniform(0.4, 2), size=main.shape) + 1e-9
    lean *= ~main
    lean /= np.linalg.norm(lean, axis=1, keepdims=True)
    angle = np.radians(rng.uniform(0, rng.uniform(15, 60), (len(main), 1)))
    return np.cos(angle) * main + np.sin(angle) * lean


def _compensatory(
    rng: Generator,
    scenario: Scenario,
    abilities: np.ndarray,
    slopes: np.ndarray,
    intercepts: np.ndarray,
    items: Items | None,
) -> np.ndarray:
    """P(correct) = c + (1 - c) s(a . theta + d): the M2PL, with a floor c for guessing."""
    if items and scenario.skills > 1:
        # No real item is pure: each leans a little on the other skills.
        slopes = slopes + rng.normal(0, rng.uniform(0, 0.2), slopes.shape) * items.spread[:, None]
    logit = abilities @ slopes.T.astype(np.float32) + intercepts.astype(np.float32)
    if scenario.structure == "testlet":
        logit += passage_effects(rng, scenario.students, slopes)
    chance = expit(with_nuisance(rng, logit, items) if items else logit)
    if scenario.guessing == 0:
        return chance
    spread = _one_of(rng, (0.0, 0.5, 1.0))
    floor = scenario.guessing * rng.uniform(1 - spread, 1 + spread, scenario.items)
    return chance + floor.astype(np.float32) * (1 - chance)


def _diagnostic(
    rng: Generator,
    scenario: Scenario,
    abilities: np.ndarray,
    slopes: np.ndarray,
    intercepts: np.ndarray,
    items: Items | None,
) -> np.ndarray:
    """Skills are mastered or not, and P(correct) runs from a guess to 1 - slip.

    DINA needs all of an item's skills, DINO any one, and G-DINA gives partial credit.
    """
    cuts = rng.normal(rng.uniform(-0.3, 0.3), rng.uniform(0, 0.6), scenario.skills)
    mastered = (abilities > cuts).astype(np.float32)
    credit = mastered @ (slopes / slopes.sum(axis=1, keepdims=True)).T.astype(np.float32)
    if scenario.response_model == "dino":
        level = (credit > 0).astype(np.float32)
    else:
        level = (mastered @ (slopes > 0).T == (slopes > 0).sum(axis=1)).astype(np.float32)
    if scenario.response_model == "gdina":
        level += (credit - level) * rng.uniform(0.2, 1, scenario.items).astype(np.float32)

    if rng.random() < 0.5:
        spread = rng.uniform(0, 0.7)
        errors = rng.uniform(0.05, 0.25) * rng.uniform(1 - spread, 1 + spread, (2, scenario.items))
        guess, slip = errors.astype(np.float32)
        return guess + (1 - slip - guess) * level
    gap = (1.6 * slopes.max(axis=1)).astype(np.float32)
    logit = intercepts.astype(np.float32) + gap * (level - 0.5)
    return expit(with_nuisance(rng, logit, items) if items else logit)
