"""Learning curves of effort: the hints that steps took, and their time."""

import numpy as np
import pandas as pd

from skillfit.arrays import Ints, first_of_groups, group_numbers
from skillfit.data.steps import Steps
from skillfit.read.cells import numbers

# A student who walks away leaves a step of hours, which would sway a mean.
_MEASURES = {"hints": ("Hints", "mean"), "duration": ("Step Duration (sec)", "median")}
EFFORT_COLUMNS = [column for column, _ in _MEASURES.values()]


def effort_curves(steps: Steps, kc_model: str) -> pd.DataFrame:
    """The measures that the file has, by `kc` and `opportunity`, as in `learning_curves`.

    `hints` is the mean a step, and `duration` the median in seconds.
    """
    tags = steps.tags(kc_model)
    used = steps.usable(kc_model)[tags.step]
    step, kc, opportunity = tags.step[used], tags.kc.codes[used], tags.opportunity[used]
    found, measured = steps.columns(EFFORT_COLUMNS), {}
    for name, (column, _) in _MEASURES.items():
        if column in found and np.isfinite(numbers(cells := found[column][step])).any():
            measured[name] = cells
    if not measured:
        return pd.DataFrame({"kc": pd.Series(dtype=str), "opportunity": pd.Series(dtype=int)})
    by_kc = _points(measured, kc, tags.kc.categories, opportunity)
    return pd.concat([by_kc, _points(measured, np.zeros_like(kc), pd.Index([""]), opportunity)])


def _points(
    measured: dict[str, pd.Categorical], curve: Ints, names: pd.Index, opportunity: Ints
) -> pd.DataFrame:
    """`curve` numbers the curve among `names` on which each of the `measured` cells counts."""
    point = group_numbers(curve, opportunity)
    first = first_of_groups(point)
    groups = pd.Categorical.from_codes(point, pd.RangeIndex(len(first)))
    points = {"kc": names[curve[first]], "opportunity": opportunity[first].astype(int)}
    for name, cells in measured.items():
        values = pd.Series(numbers(cells), copy=False).groupby(groups, observed=False)
        points[name] = values.agg(_MEASURES[name][1]).to_numpy()
    return pd.DataFrame(points)
