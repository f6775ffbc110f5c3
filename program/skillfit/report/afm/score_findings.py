"""Where a model predicts worse than a plain mean, in plain sentences."""

import pandas as pd

from skillfit.settings import MIXED_MODELS
from skillfit.study.analysis import Analysis
from skillfit.study.baselines import ITEM_MEAN, KC_MEAN, OVERALL_MEAN
from skillfit.text import joined

# RMSEs are shown to four places, so a smaller gap could not be seen in the tables.
VISIBLE_GAP = 1e-4
_BASELINES = {
    OVERALL_MEAN: "the overall mean",
    KC_MEAN: "each KC's mean",
    ITEM_MEAN: "each item's mean",
}


def describe_scores(analysis: Analysis) -> list[str]:
    """Each loss is told once, against the simplest baseline that wins on that kind of fold."""
    tables = analysis.tables
    both = tables["cv_rmse"].merge(tables["cv_baselines"], on="cv_type", suffixes=("", "_mean"))
    worse = both["rmse"] > both["rmse_mean"] + VISIBLE_GAP
    lost = both[worse].drop_duplicates(["model", "cv_type"])
    lines = [
        _loss(rows, words)
        for baseline, words in _BASELINES.items()
        if len(rows := lost[lost["baseline"] == baseline])
    ]
    if lines:
        lines[-1] += _remedy(analysis, lost)
    return lines


def _loss(rows: pd.DataFrame, baseline: str) -> str:
    models: dict[str, list[str]] = {}
    for model, own in rows.groupby("model", sort=False):
        models.setdefault(joined(own["cv_type"].tolist()), []).append(str(model))
    (kinds, names), *others = models.items()
    rest = "".join(f", and {joined(also)} on {where} folds" for where, also in others)
    worst = rows.iloc[int((rows["rmse"] - rows["rmse_mean"]).argmax())]
    most = " at the widest" * (len(rows) > 1)
    return (
        f"{joined(names)} predict{'s' * (len(names) == 1)} worse than {baseline} on {kinds} folds"
        f"{rest} (RMSE {worst['rmse']:.4f} against {worst['rmse_mean']:.4f}{most})."
    )


def _remedy(analysis: Analysis, lost: pd.DataFrame) -> str:
    mixed = analysis.model in MIXED_MODELS
    if (lost["baseline"] == ITEM_MEAN).any() and not analysis.options.item_effects:
        options = "--item-effects" if mixed else "--model mixed --item-effects"
        return f" Try `{options}`, which allows for items that differ."
    if (lost["cv_type"] == "student").all():
        why = " A new student is predicted as average, which fails where students differ widely."
        return why + " `--model mixed` helps only if KCs are thin too." * (not mixed)
    return "" if mixed else " Try `--model mixed`, which draws uncertain KCs towards the average."
