"""The tables of the afm page: those of the files, cut down to what a reader needs at a glance."""

import math
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from skillfit.report.links import item_names
from skillfit.report.page_data import MOST_EMBEDDED_ROWS
from skillfit.settings import MIXED_MODELS, PFA
from skillfit.study.analysis import Analysis

_ESTIMATES = {
    "intercept": "Intercept",
    "slope": "Slope",
    "success_slope": "Slope for successes",
    "failure_slope": "Slope for failures",
    "slip_probability": "Slip",
}
TITLES = {
    **{f"{name}_adjusted": title for name, title in _ESTIMATES.items()},
    **{name: f"Unadjusted {title.lower()}" for name, title in _ESTIMATES.items()},
    "category": "DataShop's category",
    "reason": "Reason for the category",
    "advice_reason": "Reason for the advice",
    "opportunities_to_mastery": "Practice to mastery",
    "flag": "Flags",
    "versus_students": "Students in the other",
}
_TERMS = {"intercept": "starting point", "slope": "learning rate"}
_MOST_BINS = 11


def kc_list(analysis: Analysis) -> pd.DataFrame:
    curves, kcs, verdicts = analysis.curves, analysis.kcs, analysis.tables["kc_categories"]
    errors = (curves["error_rate"] * curves["observations"]).groupby(curves["kc"]).sum()
    slope = "success_slope_adjusted" if analysis.model == PFA else "slope_adjusted"
    table = verdicts[["kc", "advice", "category"]].assign(
        observations=kcs["observations"], error_rate=kcs["kc"].map(errors) / kcs["observations"]
    )
    return table.join([kcs[[slope]], verdicts[["advice_reason", "reason"]]])


def kc_estimates(analysis: Analysis, model: str) -> pd.DataFrame:
    """The adjusted estimates with their intervals and then, where they differ, DataShop's."""
    kcs, shown = analysis.kc_table(model), ["kc"]
    for name in _ESTIMATES:
        stem = name.removesuffix("_probability")
        shown += [f"{name}_adjusted", f"{stem}_low", f"{stem}_high"]
    shown += ["opportunities_to_mastery", "mastery", *(() if model in MIXED_MODELS else _ESTIMATES)]
    flags = kcs["flag"].str.replace("_", " ")
    table = kcs.filter(shown).dropna(axis=1, how="all")
    return table.assign(flag=flags) if flags.any() else table


def item_list(analysis: Analysis) -> pd.DataFrame:
    """A row for each KC of each item, the hardest first. Where space is short, rare ones go."""
    if "items" not in analysis.tables:
        return pd.DataFrame(columns=["item"])
    items = analysis.tables["items"]
    items = items.assign(item=item_names(items), kc=items["kc"].str.split("~~")).explode("kc")
    spare = items["students"].rank(method="first", ascending=False) > MOST_EMBEDDED_ROWS
    shown = ["item", "kc", "students", "error_rate", "predicted_error_rate"]
    items = items.iloc[np.lexsort([-items["difficulty"], spare])]
    return items[[*shown, "difficulty", "difficulty_low", "difficulty_high"]]


def model_terms(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Those of the groups' differences, the fixed effects and the variances that the run has."""
    shown = {}
    if (groups := tables.get("groups")) is not None:
        groups = groups.assign(term=groups["term"].map(_TERMS))
        shown["groups"] = groups.drop(columns=["se", "converged"])
    if (fixed := tables.get("fixed_effects")) is not None:
        shown["fixed_effects"] = fixed.assign(term=fixed["term"].str.replace("_slope", " slope"))
    if (variances := tables.get("variance_components")) is not None:
        term, other = (
            variances[c].fillna("").str.replace("_", " ") for c in ("term", "other_term")
        )
        measure = ("SD of " + term).where(other == "", "correlation of " + term + " and " + other)
        among = variances["group"].replace("kc", "KC") + "s"
        shown["variance_components"] = pd.DataFrame(
            {"model": variances["model"], "among": among, "measure": measure}
        ).join(variances["value"])
    # A column that says the same in every row says nothing.
    return {
        name: table.drop(columns="model") if len(set(table.get("model", ()))) == 1 else table
        for name, table in shown.items()
    }


def held_out_scores(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The models and the baselines, side by side for each kind of fold."""
    baselines = tables["cv_baselines"]
    baselines = baselines.assign(model=[f"Baseline: {name}" for name in baselines["baseline"]])
    shown = ["model", "cv_type", "rmse", "auc", "log_loss"]
    scores = pd.concat([tables["cv_rmse"], baselines])[shown]
    return scores.iloc[np.argsort(pd.factorize(scores["cv_type"])[0], kind="stable")]


def student_spread(students: pd.DataFrame) -> dict[str, pd.Series]:
    """Histograms of the students around their mean: counts, with their ranges as the index."""
    spread = {}
    for term, title in _TERMS.items():
        # Rounded, because a variance of 0 leaves differences that are only noise.
        values = students.get(f"{term}_adjusted", pd.Series(dtype=float)).dropna().round(5)
        if values.nunique() > 1:
            bins = min(_MOST_BINS, math.isqrt(values.nunique()))
            counts, edges = np.histogram(values - values.mean(), bins)
            digits = int(np.clip(1 - np.floor(np.log10(edges[1] - edges[0])), 1, 6))
            ranges = [f"{low:z.{digits}f} to {high:z.{digits}f}" for low, high in pairwise(edges)]
            spread[f"{title.capitalize()}s"] = pd.Series(counts, ranges)
    return spread
