"""Learning curves of effort: the hints that steps took, and their time."""

import numpy as np
import pandas as pd

from skillfit.arrays import Ints, first_of_groups, group_numbers
from skillfit.data.steps import Steps
from skillfit.read.cells import numbers

# A student who walks away leaves a step of hours, which would sway a mean.
_MEASURES = {"hints": ("Hints", "mean"), "duration": ("Step Duration (sec)", "median")}
EFFORT_COLUMNS = [column for column, _ in _MEASURES.values()]
_MOST_TAGS_AT_ONCE, _PARTS = 2_000_000, 8


def effort_curves(steps: Steps, kc_model: str) -> pd.DataFrame:
    """The measures that the file has, by `kc` and `opportunity`, as in `learning_curves`.

    `hints` is the mean a step, and `duration` the median in seconds.
    """
    tags, usable = steps.tags(kc_model), steps.usable(kc_model)
    found = steps.columns(EFFORT_COLUMNS)
    measured = {
        name: found[column]
        for name, (column, _) in _MEASURES.items()
        if column in found and np.isfinite(numbers(found[column]))[usable].any()
    }
    if not measured:
        return pd.DataFrame({"kc": pd.Series(dtype=str), "opportunity": pd.Series(dtype=int)})
    step, points = tags.step, []
    used = usable[step]
    # Medians take much memory, so a large file's opportunities are taken some at a time.
    part = tags.opportunity % (_PARTS if len(used) > _MOST_TAGS_AT_ONCE else 1)
    for number in np.unique(part[used]):
        own = used & (part == number)
        kc, opportunity = tags.kc.codes[own], tags.opportunity[own]
        cells = {name: column[step[own]] for name, column in measured.items()}
        points.append(_points(cells, kc, tags.kc.categories, opportunity))
        points.append(_points(cells, np.zeros_like(kc), pd.Index([""]), opportunity))
    return pd.concat(points)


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
