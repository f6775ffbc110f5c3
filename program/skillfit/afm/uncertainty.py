"""Standard errors, from the inverse of the penalised Fisher information.

After whitening the KC block and the student block, the information is [[I, G], [G', I]]. With
G = U diag(s) V', its inverse has the diagonal blocks I + U diag(s^2 / (1 - s^2)) U', and the same
with V. Only the smaller side of G is decomposed, so thousands of KCs or of students both work.
"""

from dataclasses import dataclass

import numpy as np

from skillfit.afm.blocks import Blocks
from skillfit.afm.identification import Whitening, whiten
from skillfit.afm.likelihood import Hessian, expand
from skillfit.afm.parameters import (
    INTERCEPT,
    INTERCEPT_LIMIT,
    NO_SLIP,
    SLIP,
    SLOPE,
    SLOPE_LIMIT,
    Parameters,
)
from skillfit.afm.problem import AveragedProblem
from skillfit.afm.solver import minimise
from skillfit.arrays import Floats, Mask

_BIAS_ROUNDS = 2
MOST_CELLS, MOST_ON_SMALLER_SIDE = 40_000_000, 4_000


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Standard errors, NaN where there is none.

    The rows of `kcs` are for beta, gamma and tau_0 + tau_k. `unidentified` has the first two, and
    is None if the model was too large to check.
    """

    students: Floats
    kcs: Floats
    unidentified: Mask | None
    inseparable: list[list[int]]


def at_outer_limit(parameters: Parameters) -> Mask:
    """(m, KCs): the weights that only a limit keeps finite."""
    weights = parameters.kc_weights
    held = np.zeros(weights.shape, bool)
    held[INTERCEPT] = np.abs(weights[INTERCEPT]) >= INTERCEPT_LIMIT
    held[SLOPE] = weights[SLOPE] >= SLOPE_LIMIT
    return held


def remove_bias(data: Blocks, parameters: Parameters) -> Parameters:
    """The estimates with the students averaged over, rather than fixed at their best values.

    Fixing them draws the slopes towards 0. The bias does not shrink with more students, and in
    AFM+S it can exceed the standard error, so intervals are centred here instead.
    """
    lower, upper = parameters.limits()
    if parameters.slips and parameters.tau_0 >= NO_SLIP:
        lower[SLIP, -1] = NO_SLIP
    for limit in (lower, upper):
        np.copyto(limit[:, : data.kcs], parameters.kc_weights, where=at_outer_limit(parameters))
    for _ in range(_BIAS_ROUNDS):
        spread = expand(data, parameters, expected=True).hessian.students ** -0.5
        parameters = minimise(AveragedProblem(data, (lower, upper), spread), parameters).parameters
    return parameters


def estimate_uncertainty(data: Blocks, parameters: Parameters) -> Uncertainty:
    if parameters.slips and parameters.tau_0 >= NO_SLIP:
        parameters = Parameters(parameters.theta, parameters.kc_weights[:SLIP])
    students, kcs = np.full(data.students, np.nan), np.full((3, data.kcs), np.nan)
    information = expand(data, parameters, expected=True).hessian
    whitening = whiten(information, data.couples, at_outer_limit(parameters))
    if whitening is None:
        return Uncertainty(students, kcs, None, [])
    sides = data.students, parameters.kc_weights.size
    if sides[0] * sides[1] <= MOST_CELLS and min(sides) <= MOST_ON_SMALLER_SIDE:
        students, kcs[: len(parameters.weights)] = map(
            np.sqrt, _variances(data, information, whitening)
        )
    return Uncertainty(students, kcs, whitening.unidentified[:SLIP], whitening.inseparable)


def _variances(data: Blocks, information: Hessian, whitening: Whitening) -> tuple[Floats, Floats]:
    m = len(information.own)
    # tau_0 joins the students, as a last one. In terms of unit variables z:
    # theta = z / sqrt(D) + lean * z_0 and tau_0 = spread * z_0.
    cross = np.zeros((data.kcs, m, data.students + 1))
    for pairs in data.pairs:
        kc, student = pairs.run_kc.repeat(pairs.run_lengths), pairs.students.start + pairs.student
        cross[kc, :, student] = information.pairs[:, pairs.cells].T
    root, spread = information.students**-0.5, 0.0
    if m > SLIP:
        left = information.own[SLIP, SLIP, -1] - information.shared**2 @ root**2
        spread = max(left, 1e-200) ** -0.5
        cross[:, :, -1] = spread * information.shared_with_kcs().T[:-1]
    lean = -spread * information.shared * root**2
    cross[:, :, -1] += cross[:, :, :-1] @ lean
    cross[:, :, :-1] *= root
    whitening.apply(cross, transposed=True)
    flat = cross.reshape(-1, data.students + 1)
    kc_factor, student_factor = _factors(flat)
    kc_factor = np.ascontiguousarray(kc_factor).reshape(data.kcs, m, -1)
    whitening.apply(kc_factor)
    kcs = whitening.variances() + np.einsum("kij,kij->ki", kc_factor, kc_factor)
    own, shared = student_factor[:-1], student_factor[-1]
    students = root**2 * (1 + np.einsum("sj,sj->s", own, own))
    students += lean**2 * (1 + shared @ shared) + 2 * root * lean * (own @ shared)
    if m > SLIP:
        covariance = -spread * (flat[:, -1] + flat @ (student_factor @ shared))
        with_tau_0 = covariance.reshape(data.kcs, m, 1)
        whitening.apply(with_tau_0)
        kcs[:, SLIP] += spread**2 * (1 + shared @ shared) + 2 * with_tau_0[:, SLIP, 0]
    return students, np.maximum(kcs.T, 0)


def _factors(cross: Floats) -> tuple[Floats, Floats]:
    """U and V, each times s / sqrt(1 - s^2)."""
    if cross.shape[0] > cross.shape[1]:
        return _factors(cross.T)[::-1]
    squares, vectors = np.linalg.eigh(cross @ cross.T)
    squares = squares.clip(0, 1 - 1e-12)
    vectors /= np.sqrt(1 - squares)
    return vectors * np.sqrt(squares), cross.T @ vectors
