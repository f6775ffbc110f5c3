"""The practice that the average student needs on each KC."""

import numpy as np
import pandas as pd

from skillfit.study.estimates import Estimates

REACHED, EXTRAPOLATED = "reached", "extrapolated"
SLIPS_TOO_OFTEN = "out of reach: slips too often"
_LEAST_STEPS = 50
# No count is given past this many times the most practice that any student had.
_FURTHEST = 5


def mastery(estimates: Estimates, level: float) -> pd.DataFrame:
    """The least t with (1 - slip) s(average student + beta + gamma t) >= level, for a KC alone.

    It rests on the adjusted estimates, where the table has them. "Out of reach" needs an interval
    that shows it, and a count beyond the observed practice needs a slope that is clearly above 0.
    """
    kcs, flags = estimates.kcs, estimates.flags

    def adjusted(table: pd.DataFrame, name: str) -> pd.Series:
        return table.get(f"{name}_adjusted", table[name])

    # In PFA, the way to mastery is a run of successes.
    slope_name = "success_slope" if "success_slope" in kcs else "slope"
    slope, ceiling = adjusted(kcs, slope_name), 1 - adjusted(kcs, "slip_probability").fillna(0)
    start = adjusted(kcs, "intercept") + adjusted(estimates.students, "intercept").mean()
    gap = np.log(level / (ceiling - level).clip(1e-300)) - start
    needed = np.ceil(gap / slope.clip(1e-300)).clip(0) + 0.0
    most, learnt = kcs.get("most_opportunities", np.inf), kcs[f"{slope_name}_low"] > 0
    cases = {
        "unknown: not identified": flags["intercept_not_identified"]
        | (flags["slope_not_identified"] & (gap > 0)),
        # A KC with few steps has the others' slip, which says little of its own.
        SLIPS_TOO_OFTEN: (kcs["slip_low"] > 1 - level) & (kcs["observations"] >= _LEAST_STEPS),
        "unknown: slips may be too frequent": ceiling <= level,
        REACHED: (gap <= 0) | ((needed < most) & (slope > 0)),
        EXTRAPOLATED: learnt & (needed < _FURTHEST * most),
        "unknown: far beyond the observed practice": learnt,
        "out of reach: no learning": kcs[f"{slope_name}_high"] <= 0,
    }
    state = np.select(list(cases.values()), list(cases), "unknown: no clear learning")
    known = np.isin(state, [REACHED, EXTRAPOLATED])
    return pd.DataFrame({"opportunities_to_mastery": needed.where(known), "mastery": state})
