"""The objective of both models, with its gradient and its sparse Hessian.

A step has two logits: a = theta + sum(beta + gamma * t) for knowing, and b = tau_0 + sum(tau)
for not slipping. Derivatives by a and b are found for each step and then summed by parameter.
"""

from dataclasses import dataclass

import numpy as np

from skillfit.afm.blocks import Block, Blocks, Links
from skillfit.afm.parameters import INTERCEPT, SLIP, SLOPE, Parameters, odds_against
from skillfit.arrays import Floats, sum_by
from skillfit.parallel import map_parts

# Which of a KC's sums (aa, aa t, aa t t, ab, ab t, bb) is each cell of its own Hessian block.
_OWN_CELLS = np.array([[0, 1, 3], [1, 2, 4], [3, 4, 5]])
# The same for a couple, whose sums are aa, aa t1, aa t2, aa t1 t2, ab, ab t1, ab t2, bb.
_COUPLE_CELLS = np.array([[0, 2, 4], [1, 3, 5], [4, 6, 7]])


@dataclass(frozen=True, eq=False)
class Hessian:
    """Second derivatives, with m = 2 or 3 weights in each of the K columns of `weights`.

    students   (S,)          the student block, which is diagonal
    own        (m, m, K)     a KC with itself
    couples    (m, m, C)     the first KC of a couple with the second
    pairs      (m, pairs)    a student with a KC
    shared     (S,)          a student with tau_0; tau_0 with a KC follows from `own`
    """

    students: Floats
    own: Floats
    couples: Floats
    pairs: Floats
    shared: Floats

    def shared_with_kcs(self) -> Floats:
        """(3, K), and 0 for tau_0 itself. It enters a step as tau_k does, but has no penalty."""
        shared = self.own[SLIP].copy()
        shared[SLIP] -= 1
        shared[:, -1] = 0
        return shared


@dataclass(frozen=True, eq=False)
class Expansion:
    """The objective at a point, with its derivatives there."""

    value: float
    gradient: Parameters
    hessian: Hessian


def objective(data: Blocks, parameters: Parameters) -> float:
    """-log likelihood + sum(theta^2) / 2 + sum(tau_k^2) / 2."""
    losses = map_parts(lambda block: _Steps(block, parameters).loss, data.blocks)
    return sum(losses) + parameters.penalty


def expand(data: Blocks, parameters: Parameters, *, expected: bool = False) -> Expansion:
    """With `expected`, the Hessian is Fisher's information: its mean over the outcomes."""
    m, columns = parameters.weights.shape
    by_student, students = parameters.theta.copy(), np.ones(data.students)
    shared, pairs = np.zeros(data.students), np.empty((m, data.pair_edges[-1]))

    def add_block(at: int) -> tuple[Floats, Floats, Floats | float]:
        """Fill in the block's own students and pairs, and return its share of the other sums."""
        block = data.blocks[at]
        steps = _Steps(block, parameters)
        first, second = steps.derivatives(expected)
        by_student[block.students] += block.to_students(first[0])
        students[block.students] += block.to_students(second[0])
        terms, cells = _entry_terms(block, first, second), slice(*data.pair_edges[at : at + 2])
        for row, cell in zip(pairs, _OWN_CELLS[INTERCEPT], strict=False):
            row[cells] = block.to_pairs(terms[m + cell])
        overall = np.array([steps.loss, 0, 0])
        if parameters.slips:
            shared[block.students] = block.to_students(second[1])
            overall[1:] = first[1].sum(), second[2].sum()
        by_kc = np.array([np.add.reduceat(term, block.kc_starts) for term in terms])
        return overall, by_kc, _sum_links(block.links, second) if block.links else 0.0

    totals, kc_sums = np.zeros(3), np.zeros((m * (m + 3) // 2, columns))
    couple_sums = np.zeros((4 * (m - 1), data.couples.shape[1]))
    for at, (overall, by_kc, by_couple) in enumerate(map_parts(add_block, range(len(data.blocks)))):
        totals += overall
        kc_sums[:, data.blocks[at].kcs] += by_kc
        couple_sums[:, data.block_couples[at]] += by_couple
    loss, shared_gradient, shared_curvature = totals.tolist()
    gradient, own = kc_sums[:m], kc_sums[m:][_OWN_CELLS[:m, :m]]
    if parameters.slips:
        gradient[SLIP] += parameters.weights[SLIP]
        own[SLIP, SLIP] += 1
        gradient[SLIP, -1], own[SLIP, SLIP, -1] = shared_gradient, shared_curvature
    hessian = Hessian(students, own, couple_sums[_COUPLE_CELLS[:m, :m]], pairs, shared)
    return Expansion(loss + parameters.penalty, Parameters(by_student, gradient), hessian)


class _Steps:
    """The probabilities and the loss of one block's steps."""

    def __init__(self, block: Block, parameters: Parameters) -> None:
        weights = parameters.weights.take(block.kcs, axis=1)
        logit = weights[SLOPE].repeat(block.kc_entries)
        logit *= block.practice
        logit += weights[INTERCEPT].repeat(block.kc_entries)
        logit = block.to_steps(logit)
        logit += parameters.theta[block.students].take(block.student)
        self.correct = block.correct.astype(np.float64)
        self.wrong = 1 - self.correct
        self.odds = self.unknown_odds = odds_against(logit)
        self.slip_odds = None
        if parameters.slips:
            tau_0 = parameters.tau_0
            self.slip_odds = block.of_sums(lambda tau: odds_against(tau + tau_0), weights[SLIP])
            # 1 / P - 1 as a sum of positive terms, which keeps its digits when P is near 1.
            self.odds = self.unknown_odds + self.slip_odds * (1 + self.unknown_odds)
        self.probability = 1 / (1 + self.odds)
        # 1 - P = odds * P.
        likelihood = self.wrong * self.odds
        likelihood += self.correct
        likelihood *= self.probability
        self.loss = -_log_of_product(likelihood)

    def derivatives(self, expected: bool) -> tuple[list[Floats], list[Floats]]:
        """Those of the loss: ([a], [aa]) for AFM, and ([a, b], [aa, ab, bb]) for AFM+S."""
        probability = self.probability
        if self.slip_odds is None:
            return [probability - self.correct], [probability * probability * self.odds]
        known, steady = 1 / (1 + self.unknown_odds), 1 / (1 + self.slip_odds)
        unknown, slip = known * self.unknown_odds, steady * self.slip_odds
        # With r = (P - y) / (1 - P): d/da = r (1 - s(a)), and
        # d2/da2 = r (1 + r) (1 - s(a))^2 - r s(a) (1 - s(a)). Likewise for b.
        odds_for = 1 / self.odds
        r = self.wrong * odds_for - self.correct
        by_a, by_b = r * unknown, r * slip
        # Over the outcomes, r has mean 0 and r (1 + r) has mean P / (1 - P).
        outer = odds_for if expected else r * (1 + r)
        outer_a = outer * unknown
        aa, ab, bb = outer_a * unknown, outer_a * slip, outer * slip * slip
        if not expected:
            aa -= by_a * known
            bb -= by_b * steady
        return [by_a, by_b], [aa, ab, bb]


def _log_of_product(chances: Floats) -> float:
    """Logarithms are slow, so chances are first multiplied in twos, which cannot underflow."""
    half = len(chances) // 2
    chances[half:][:half] *= chances[:half]
    return float(np.log(chances[half:]).sum())


def _entry_terms(block: Block, first: list[Floats], second: list[Floats]) -> list[Floats]:
    """Each entry's share of its KC's gradient, and then of the sums in _OWN_CELLS."""
    t = block.practice
    a, aa = block.to_entries(first[0]), block.to_entries(second[0])
    aa_t = aa * t
    gradient, curvature = [a, a * t], [aa, aa_t, aa_t * t]
    if len(first) > 1:
        ab = block.to_entries(second[1])
        gradient.append(block.to_entries(first[1]))
        curvature += [ab, ab * t, block.to_entries(second[2])]
    return gradient + curvature


def _sum_links(links: Links, second: list[Floats]) -> Floats:
    """The sums in _COUPLE_CELLS, for a block's own couples."""
    step, couple = links.step.astype(np.intp), links.couple.astype(np.intp)
    t1, t2 = links.first_practice.astype(float), links.second_practice.astype(float)
    aa, *slip = (derivative.take(step) for derivative in second)
    aa_t1 = aa * t1
    terms = [aa, aa_t1, aa * t2, aa_t1 * t2]
    if slip:
        ab, bb = slip
        terms += [ab, ab * t1, ab * t2, bb]
    return np.array([sum_by(couple, term) for term in terms])
