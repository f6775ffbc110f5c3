"""DataShop's categories of learning curves."""

import pandas as pd

from skillfit.arrays import Floats
from skillfit.settings import Thresholds

GOOD, LOW_AND_FLAT, TOO_LITTLE = "good", "low and flat", "too little data"
NO_LEARNING, STILL_HIGH = "no learning", "still high"
# Those that most need a look come first.
CATEGORIES = (NO_LEARNING, STILL_HIGH, LOW_AND_FLAT, GOOD, TOO_LITTLE)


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
