"""The tables of the afm page: those of the files, cut down to what a reader needs at a glance."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from skillfit.report.links import item_names
from skillfit.study.analysis import Analysis

TITLES = {
    "intercept_adjusted": "Intercept",
    "slope_adjusted": "Slope",
    "slip_probability_adjusted": "Slip",
    "intercept": "Unadjusted intercept",
    "slope": "Unadjusted slope",
    "slip_probability": "Unadjusted slip",
    "category": "DataShop's category",
    "reason": "Reason for the category",
    "flag": "Flags",
}
_BINS = 11


def kc_list(analysis: Analysis) -> pd.DataFrame:
    curves, kcs = analysis.curves, analysis.kcs
    errors = (curves["error_rate"] * curves["observations"]).groupby(curves["kc"]).sum()
    table = analysis.tables["kc_categories"].assign(
        observations=kcs["observations"],
        error_rate=kcs["kc"].map(errors) / kcs["observations"],
        slope_adjusted=kcs.get("slope_adjusted", kcs["slope"]),
    )
    return table.filter(
        ["kc", "advice", "category", "observations", "error_rate", "slope_adjusted", "reason"]
    )


def kc_estimates(analysis: Analysis, model: str) -> pd.DataFrame:
    kcs = analysis.kc_table(model)
    estimates = ("intercept", "slope", "slip_probability")
    kcs = kcs.assign(**{f"{e}_adjusted": kcs.get(f"{e}_adjusted", kcs[e]) for e in estimates})
    shown = [
        *("kc", "intercept_adjusted", "intercept_low", "intercept_high"),
        *("slope_adjusted", "slope_low", "slope_high"),
        *("slip_probability_adjusted", "slip_low", "slip_high"),
        *("opportunities_to_mastery", "mastery", "intercept", "slope", "slip_probability", "flag"),
    ]
    table = kcs.filter(shown).dropna(axis=1, how="all")
    return table.assign(flag=kcs["flag"].str.replace("_", " "))


def item_list(analysis: Analysis) -> pd.DataFrame:
    """A row for each KC of each item, the hardest first."""
    if "items" not in analysis.tables:
        return pd.DataFrame(columns=["item"])
    items = analysis.tables["items"].sort_values("difficulty", ascending=False, kind="stable")
    items = items.assign(item=item_names(items), kc=items["kc"].str.split("~~")).explode("kc")
    shown = ["item", "kc", "students", "error_rate", "predicted_error_rate"]
    return items[[*shown, "difficulty", "difficulty_low", "difficulty_high"]]


def held_out_scores(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The models and the baselines, side by side for each kind of fold."""
    parts = [tables["cv_rmse"]]
    if "cv_baselines" in tables:
        baselines = tables["cv_baselines"]
        parts.append(baselines.assign(model="Baseline: " + baselines["baseline"]))
    scores = pd.concat(parts).filter(["cv_type", "model", "rmse", "auc", "log_loss"])
    return scores.iloc[np.argsort(pd.factorize(scores["cv_type"])[0], kind="stable")]


def student_spread(students: pd.DataFrame) -> dict[str, pd.Series]:
    """Histograms of the students' estimates: counts, with their ranges as the index."""
    spread = {}
    for column, title in {"intercept": "Starting points", "slope": "Learning rates"}.items():
        if column in students and len(values := students[column].dropna()) > 1:
            counts, edges = np.histogram(values, _BINS if values.max() > values.min() else 1)
            digits = int(np.clip(1 - np.floor(np.log10(edges[1] - edges[0])), 1, 6))
            ranges = [f"{low:z.{digits}f} to {high:z.{digits}f}" for low, high in pairwise(edges)]
            spread[title] = pd.Series(counts, ranges)
    return spread
