"""What a fit says to a course designer: curve categories, mastery, and whether slips matter."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from skillfit.afm.solver import Solution
from skillfit.arrays import Floats
from skillfit.settings import AFM, AFM_S, Thresholds
from skillfit.study.estimates import Estimates

GOOD, LOW_AND_FLAT, TOO_LITTLE = "good", "low and flat", "too little data"
NO_LEARNING, STILL_HIGH = "no learning", "still high"
# Those that most need a look come first.
CATEGORIES = (NO_LEARNING, STILL_HIGH, LOW_AND_FLAT, GOOD, TOO_LITTLE)
SLIP_LEVEL = 0.01


def categorise(
    kcs: list[str], slopes: Floats, curves: pd.DataFrame, limits: Thresholds
) -> pd.DataFrame:
    """DataShop's category for each KC, with the reason. `slopes` are AFM's."""
    enough = curves[curves["students"] >= limits.min_students]
    errors, points = enough["error_rate"].to_numpy(), enough.groupby("kc").indices
    rows = [
        (kc, *_category(errors[points.get(kc, [])], slope, limits))
        for kc, slope in zip(kcs, slopes, strict=True)
    ]
    return pd.DataFrame(rows, columns=["kc", "category", "reason"])


def _category(errors: Floats, slope: float, limits: Thresholds) -> tuple[str, str]:
    if len(errors) < limits.min_points:
        return TOO_LITTLE, (
            f"{len(errors)} of its opportunities have {limits.min_students} students or more; "
            f"{limits.min_points} are needed"
        )
    if errors.max() < limits.low_error:
        return (
            LOW_AND_FLAT,
            f"the error rate peaks at {errors.max():.1%}, under {limits.low_error:.0%}",
        )
    if slope <= limits.min_slope:
        return NO_LEARNING, f"the AFM slope is {slope:.4f}, not above {limits.min_slope:g}"
    if errors[-1] >= limits.high_error:
        return (
            STILL_HIGH,
            f"the error rate ends at {errors[-1]:.1%}, not under {limits.high_error:.0%}",
        )
    return GOOD, f"the AFM slope is {slope:.3f}, and the error rate ends at {errors[-1]:.1%}"


REACHED, SLIPS_TOO_OFTEN = "reached", "out of reach: slips too often"


def mastery(estimates: Estimates, level: float) -> pd.DataFrame:
    """The practice that an average student needs before P(correct) reaches `level` on a KC alone.

    That is the least t with (1 - slip) s(beta + gamma t) >= level.
    """
    kcs = estimates.kcs.join(estimates.flags)
    found = [_mastery(kc, level) for kc in kcs.itertuples()]
    table = pd.DataFrame(found, columns=["opportunities_to_mastery", "mastery"])
    return table.astype({"opportunities_to_mastery": float})


def _mastery(kc: Any, level: float) -> tuple[float, str]:
    ceiling = 1.0 if math.isnan(kc.slip_probability) else 1 - kc.slip_probability
    if ceiling <= level:
        return math.nan, SLIPS_TOO_OFTEN
    gap, slope = math.log(level / (ceiling - level)) - kc.intercept, kc.slope
    if kc.intercept_not_identified or (gap > 0 and kc.slope_not_identified):
        return math.nan, "unknown: not identified"
    if gap <= 0:
        return 0.0, REACHED
    return (
        (math.ceil(gap / slope), REACHED)
        if slope > 1e-9
        else (math.nan, "out of reach: no learning")
    )


@dataclass(frozen=True)
class SlipTest:
    """`gain` is AFM+S's log-likelihood minus AFM's."""

    gain: float
    p_value: float

    @property
    def matters(self) -> bool:
        return self.p_value < SLIP_LEVEL


def judge_slipping(solutions: Mapping[str, Solution]) -> SlipTest:
    """A likelihood-ratio test of no slip.

    No slip lies on the edge of AFM+S, so twice the gain is taken as an even mix of 0 and
    chi-square(1). The tau_k add little to it, since they are penalised and vanish with the slip.
    """
    gain = max(solutions[AFM].objective - solutions[AFM_S].objective, 0.0)
    return SlipTest(gain, math.erfc(math.sqrt(gain)) / 2 if gain > 0 else 1.0)
