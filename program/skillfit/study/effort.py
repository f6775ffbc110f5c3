"""Learning curves of effort: the hints that steps took, and their time."""

import numpy as np
import pandas as pd

from skillfit.data.steps import Steps
from skillfit.read.cells import numbers

# A student who walks away leaves a step of hours, which would sway a mean.
_MEASURES = {"hints": ("Hints", "mean"), "duration": ("Step Duration (sec)", "median")}
EFFORT_COLUMNS = [column for column, _ in _MEASURES.values()]


def effort_curves(steps: Steps, kc_model: str) -> pd.DataFrame:
    """The measures that the file has, by `kc` and `opportunity`, as in `learning_curves`.

    `hints` is the mean a step, and `duration` the median in seconds.
    """
    tags, measured = steps.tags(kc_model), {}
    used = steps.usable(kc_model)[tags.step]
    found = steps.columns(EFFORT_COLUMNS)
    for name, (column, _) in _MEASURES.items():
        if column in found:
            values = numbers(found[column])[tags.step[used]]
            if np.isfinite(values).any():
                measured[name] = values
    if not measured:
        return pd.DataFrame({"kc": pd.Series(dtype=str), "opportunity": pd.Series(dtype=int)})
    each = pd.DataFrame({"kc": tags.kc[used], "opportunity": tags.opportunity[used], **measured})
    summaries = {name: _MEASURES[name][1] for name in measured}
    overall = each.groupby("opportunity").agg(summaries).reset_index().assign(kc="")
    by_kc = each.groupby(["kc", "opportunity"], observed=True).agg(summaries).reset_index()
    return pd.concat([by_kc.astype({"kc": str}), overall]).astype({"opportunity": int})
