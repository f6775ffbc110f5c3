"""The tests of the AFM+S paper: paired Wilcoxon signed-rank tests of AFM+S against AFM."""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy import special, stats
from statsmodels.stats.multitest import multipletests

from skillfit.study.ranking import Candidate
from skillfit.study.scores import fold_gaps
from skillfit.study.tables import stack

DataSet = tuple[str, Candidate, Candidate]
"""A name, and the candidates of AFM+S and AFM."""

_ALL = "all"
# Smaller differences are the solver's tolerance, and count as ties.
_DIGITS = 8


def paper_tests(data_sets: list[DataSet]) -> pd.DataFrame:
    """Differences are AFM+S minus AFM. V sums the ranks of the positive ones, as R does.

    Holm's adjustment is over all the tests in the table.
    """
    differences: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for name, afm_s, afm in data_sets:
        groups = [_ALL, name] if len(data_sets) > 1 else [_ALL]
        for cv_type, scores in afm_s.scores.items():
            gaps = fold_gaps(scores, afm.scores[cv_type]).tolist()
            for key in (*((group, _ALL) for group in groups), (_ALL, cv_type)):
                differences["fold RMSE", *key] += gaps
        one, other = afm_s.fitted.solution.totals, afm.fitted.solution.totals
        for quantity, gap in (
            ("KC intercept", one["intercept"] - other["intercept"]),
            ("KC slope", one["slope"] - other["slope"]),
            ("student intercept", one["student"] - other["student"]),
        ):
            for group in groups:
                differences[quantity, group, ""] += gap.tolist()
    quantities = list(dict.fromkeys(quantity for quantity, _, _ in differences))
    keys = sorted(differences, key=lambda key: (quantities.index(key[0]), key[1] != _ALL))
    table = pd.DataFrame([_test(*key, np.round(differences[key], _DIGITS)) for key in keys])
    return table.assign(p_holm=multipletests(table["p_value"], method="holm")[1])


def _test(quantity: str, data_set: str, cv_type: str, gaps: np.ndarray) -> dict[str, object]:
    untied = gaps[gaps != 0]
    return {
        "quantity": quantity,
        "data_set": data_set,
        "cv_type": cv_type,
        "pairs": len(gaps),
        "afm_s_higher": int((gaps > 0).sum()),
        "afm_s_lower": int((gaps < 0).sum()),
        "median_difference": float(np.median(gaps)),
        "v": float(stats.rankdata(np.abs(untied))[untied > 0].sum()),
        "p_value": float(stats.wilcoxon(untied, correction=True).pvalue) if len(untied) else 1.0,
    }


def paper_parameters(data_sets: list[DataSet]) -> pd.DataFrame:
    """Each KC's estimates under both models, with its slip rate."""
    tables = {}
    for name, afm_s, afm in data_sets:
        plain, slipping = afm.fitted.solution.totals, afm_s.fitted.solution.totals
        table = {
            "kc": afm.fitted.kcs,
            "afm_intercept": plain["intercept"],
            "afm_s_intercept": slipping["intercept"],
            "afm_slope": plain["slope"],
            "afm_s_slope": slipping["slope"],
            "slip_probability": special.expit(-slipping["tau"]),
        }
        tables[name] = pd.DataFrame(table)
    return stack(tables, "data_set")
