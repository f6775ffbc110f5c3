"""The adjusted fits of a sample, and whether they give evidence of slipping."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from skillfit.afm.adjusted import fit_adjusted
from skillfit.afm.blocks import Blocks
from skillfit.afm.design import Design
from skillfit.afm.posterior import Posterior
from skillfit.afm.solution import Solution
from skillfit.arrays import Mask
from skillfit.settings import AFM, AFM_S

SLIP_LEVEL = 0.01


@dataclass(frozen=True)
class SlipTest:
    """`gain` is AFM+S's log-likelihood minus AFM's. `p_value` is that of the adjusted fits."""

    gain: float
    p_value: float

    @property
    def matters(self) -> bool:
        return self.p_value < SLIP_LEVEL


def adjust(design: Design, correct: Mask, afm: Solution, slips: bool) -> dict[str, Posterior]:
    """The adjusted AFM and, with `slips`, AFM+S. They have item effects if the design has items."""
    fits = fit_adjusted(Blocks(design, correct), afm, slips)
    return dict(zip((AFM, AFM_S), fits, strict=False))


def judge_slipping(
    solutions: Mapping[str, Solution], adjusted: Mapping[str, Posterior]
) -> SlipTest:
    """A likelihood-ratio test of one slip for all KCs, with students, items and KCs averaged over.

    No slip lies on the edge of that model, so twice the gain is taken as an even mix of 0 and
    chi-square(1).
    """
    gain = adjusted[AFM].solution.objective - adjusted[AFM_S].solution.objective
    p_value = math.erfc(math.sqrt(gain)) / 2 if gain > 0 else 1.0
    return SlipTest(max(solutions[AFM].objective - solutions[AFM_S].objective, 0.0), p_value)
