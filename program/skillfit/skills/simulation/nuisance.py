"""What real answers have besides skills. Each source is a term that is added to the logits.

Sizes are standard deviations, as a share of what the item's skills contribute. Their ranges span
the residual correlations of published tests; docs/skill-count-methods.md has the measurements.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from skillfit.skills.factors.logistic_fit import LOGISTIC_SCALE
from skillfit.skills.simulation.missingness import standardized

_MINOR_TRAITS = 16


@dataclass(frozen=True)
class Items:
    """Each item's main skill, intercept and booklet block, and the SD of its skills' logits.

    `widest` is the largest size of a trait that spans the whole test. It keeps such a trait below
    the weakest skill.
    """

    skill: np.ndarray
    intercept: np.ndarray
    block: np.ndarray
    spread: np.ndarray
    widest: float

    def __len__(self) -> int:
        return len(self.skill)

    def by_skill(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.skill == skill) for skill in np.unique(self.skill)]


def with_nuisance(rng: Generator, logits: np.ndarray, items: Items) -> np.ndarray:
    """Students x items logits with a random choice of the sources added."""
    students = len(logits)
    traits = [np.zeros((0, len(items)))]
    for share, source in (
        (0.9, _minor_traits),
        (0.65, _testlets),
        (0.25, _testlets),
        (0.75, _gradients),
        (0.2, _wording),
        (0.6, _block_effects),
    ):
        if rng.random() < share:
            traits.append(source(rng, items))
    # Steep items leave little to anything else, and flat ones have as much nuisance as most.
    typical = np.median(items.spread)
    unit = np.sqrt(items.spread * typical) * min(1, 1.6 / typical) ** 0.5
    logits = logits + _drawn(rng, students, np.vstack(traits) * unit)
    if rng.random() < 0.3:
        logits += _populations(rng, students, items) * unit.astype(np.float32)
    if rng.random() < 0.2:
        logits += _learning(rng, students, items)
    if rng.random() < 0.65:
        twins = _twins(rng, items)
        # Their shared part takes the place of noise, so the twins' tie to the skills is unchanged.
        logits *= np.sqrt(1 + np.sum(twins**2, axis=0) / LOGISTIC_SCALE**2).astype(np.float32)
        logits += _drawn(rng, students, twins)
    return logits


def passage_effects(rng: Generator, students: int, slopes: np.ndarray) -> np.ndarray:
    """Logits of the plain testlet model: each skill's items come in passages of one length."""
    skill, length = slopes.argmax(axis=1), int(rng.integers(2, 9))
    size = rng.uniform(0.25, 0.8) * np.median(slopes.max(axis=1))
    passages = [
        np.isin(np.arange(len(skill)), passage)
        for members in (np.flatnonzero(skill == each) for each in np.unique(skill))
        # A skill of very few passages would be those passages.
        for passage in np.array_split(members, max(len(members) // length, 4))
    ]
    sizes = size * (1 + rng.uniform(0, 0.3) * rng.uniform(-1, 1, (len(passages), 1)))
    return _drawn(rng, students, sizes * passages)


def _drawn(rng: Generator, students: int, loadings: np.ndarray) -> np.ndarray:
    scores = rng.standard_normal((students, len(loadings)), dtype=np.float32)
    return scores @ loadings.astype(np.float32)


def _minor_traits(rng: Generator, items: Items) -> np.ndarray:
    """Many small traits that fade geometrically, as in Tucker, Koopman and Linn's misfit."""
    size, traits = rng.uniform(0.15, 0.7), []
    for members in _scopes(rng, items):
        fading = rng.uniform(0.8, 1) ** np.arange(_MINOR_TRAITS)
        weights = rng.standard_normal((_MINOR_TRAITS, len(members)))
        if rng.random() < 0.5:
            # Topics: each touches some items, and all in one direction.
            weights = np.maximum(weights, 0) ** 2 / 1.2
        loadings = np.zeros((_MINOR_TRAITS, len(items)))
        loadings[:, members] = weights * (fading / np.linalg.norm(fading))[:, None]
        traits.append(loadings * _limited(size, items, members, 1.6))
    return np.vstack(traits)


def _testlets(rng: Generator, items: Items) -> np.ndarray:
    """Items that share a passage, a format or a narrow facet of their skill."""
    largest = rng.integers(3, 7 if len(items) < 60 else 13)
    fewest, covered = rng.integers(1, largest + 1), min(rng.uniform(0.2, 1.8), 1)
    size, traits = rng.uniform(0.25, 1.05), [np.zeros(len(items))]
    for members in _scopes(rng, items, within_skills=0.85):
        ends = np.cumsum(rng.integers(fewest, largest + 1, len(members)))
        for testlet in np.split(rng.permutation(members), ends[ends < len(members)]):
            if len(testlet) > 1 and rng.random() < covered:
                # A large part of a skill with much of its own would be a skill itself.
                most = np.interp(len(testlet) / len(members), [0.15, 0.25, 0.5], [1.25, 0.75, 0.42])
                traits.append(np.zeros(len(items)))
                traits[-1][testlet] = min(size * rng.uniform(0.5, 1.4), most)
    return np.array(traits) * rng.uniform(0.6, 1.4, len(items))


def _gradients(rng: Generator, items: Items) -> np.ndarray:
    """What is measured shifts from easy items to hard ones, or from early ones to late."""
    traits = []
    for members in _scopes(rng, items):
        for size in rng.uniform([0.1, 0.05], [0.5, 0.3]):
            position = standardized(rng.random(len(members)))
            angle = rng.uniform(0, np.pi / 2)
            along = np.cos(angle) * standardized(-items.intercept[members])
            along += np.sin(angle) * position
            if rng.random() < 0.3:
                # Time runs out, or the last items are of another kind.
                along = np.maximum(along, rng.uniform(-0.5, 0.7))
            traits.append(np.zeros(len(items)))
            traits[-1][members] = standardized(along) * _limited(size, items, members)
    return np.array(traits)


def _wording(rng: Generator, items: Items) -> np.ndarray:
    """A leaning to agree, which helps on some items and harms on the reversed ones."""
    sign = np.where(rng.random(len(items)) < rng.uniform(0.15, 0.5), -1, 1)
    return min(rng.uniform(0.1, 0.35), items.widest) * sign[None]


def _block_effects(rng: Generator, items: Items) -> np.ndarray:
    """Effort and fatigue differ from one block of a booklet, or one sitting, to the next."""
    blocks = np.unique(items.block)[:, None]
    return min(rng.uniform(0.05, 0.42), items.widest * np.sqrt(len(blocks))) * (
        items.block == blocks
    )


def _populations(rng: Generator, students: int, items: Items) -> np.ndarray:
    """Countries or classes that differ in level, and in which items they were taught."""
    groups = int(rng.integers(2, 6))
    shifts = rng.normal(0, min(rng.uniform(0.1, 0.42), items.widest), (groups, len(items)))
    shifts += rng.normal(0, rng.uniform(0, 0.6) * min(1, 2 * items.widest), (groups, 1))
    return shifts.astype(np.float32)[rng.integers(groups, size=students)]


def _learning(rng: Generator, students: int, items: Items) -> np.ndarray:
    """Students improve at their own rates, and meet the blocks in more or less their own order."""
    blocks = items.block.max() + 1
    due = rng.random(blocks) + rng.normal(0, rng.uniform(0, 0.6), (students, blocks))
    time = (due.argsort(axis=1).argsort(axis=1) + 0.5) / blocks - 0.5
    rate = rng.normal(rng.uniform(0, 1.5), rng.uniform(0, min(1, 3 * items.widest)), (students, 1))
    return (rate * time).astype(np.float32)[:, items.block]


def _twins(rng: Generator, items: Items) -> np.ndarray:
    """Logits shared by near copies, or by the parts of one problem."""
    share, strongest = rng.uniform(0.1, 1) ** 2, rng.uniform(0.8, 4.5)
    parts, traits = rng.uniform(0, 1.4) ** 2, [np.zeros(len(items))]
    for members in items.by_skill():
        # Twins are printed together.
        members = members[np.lexsort((rng.random(len(members)), items.block[members]))]
        longest = np.clip(len(members) // 6, 2, 5)
        sizes = np.minimum(2 + rng.poisson(parts, len(members)), longest)
        for twins in np.split(members, np.cumsum(sizes)[np.cumsum(sizes) < len(members)]):
            if len(members) > 4 and rng.random() < share + 0.02:
                traits.append(np.zeros(len(items)))
                traits[-1][twins] = rng.uniform(0.3, strongest)
    return np.array(traits)


def _scopes(rng: Generator, items: Items, within_skills: float = 0.6) -> list[np.ndarray]:
    """The items over which a source runs: those of each skill in turn, or all at once."""
    return items.by_skill() if rng.random() < within_skills else [np.arange(len(items))]


def _limited(size: float, items: Items, members: np.ndarray, slack: float = 1) -> float:
    return min(size, slack * items.widest * np.sqrt(len(items) / len(members)))
