"""A fit's parameter tables. Each interval stands around the adjusted estimate.

AFM and AFM+S keep DataShop's and the paper's values beside it. A mixed model is its own
adjusted fit.
"""

from dataclasses import dataclass, field
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import expit

from skillfit.afm.additive import count_outcomes
from skillfit.afm.blocks import Blocks
from skillfit.afm.posterior import Posterior
from skillfit.afm.solution import Solution
from skillfit.afm.terms import ITEM, KC, KNOWING, NO_SLIP, OVERALL, STUDENT
from skillfit.settings import MIXED_MODELS
from skillfit.study.flags import FLAG_SEPARATOR, flag_estimates, no_flags
from skillfit.study.model import Model
from skillfit.study.tables import Z_95, column_of, with_interval

# kc_parameters.csv begins with these, whatever the model.
_KC_COLUMNS = [
    *("kc", "intercept", "intercept_probability", "slope", "slip_probability", "observations"),
    *(f"{name}_{part}" for name in ("intercept", "slope") for part in ("se", "low", "high")),
    *("slip_low", "slip_high", "tau", "tau_0"),
    *("intercept_adjusted", "slope_adjusted", "slip_probability_adjusted"),
]
_LARGEST_ITEM_SD = 4


@dataclass(frozen=True, eq=False)
class Estimates:
    """`flags` has a row a KC, and a column of truth values for each of FLAGS.

    `inseparable` lists the sets of KCs that the data cannot tell apart. `tables` are those that
    only this kind of model has, by the names of their files.
    """

    kcs: pd.DataFrame
    flags: pd.DataFrame
    students: pd.DataFrame
    inseparable: list[list[str]]
    notes: list[str]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def flagged_kcs(self) -> pd.DataFrame:
        """`kcs` as users get it, with the flags spelt out."""
        kcs, names = self.kcs.copy(), self.flags.columns.to_numpy()
        flags = [FLAG_SEPARATOR.join(names[raised]) for raised in self.flags.to_numpy()]
        kcs.insert(kcs.columns.get_loc("observations") + 1, "flag", flags)
        return kcs


def estimate(data: Blocks, model: Model, adjusted: Posterior, practice: pd.DataFrame) -> Estimates:
    """`practice` has each KC's `observations` and `most_opportunities`."""
    mixed, solution = model.name in MIXED_MODELS, model.solution
    flags, sets = (no_flags(len(model.kcs)), []) if mixed else flag_estimates(data, solution)
    kcs = _levels(KC, solution, adjusted).assign(kc=model.kcs).join(practice)
    kcs["intercept_probability"] = expit(solution.typical("student") + kcs["intercept"])
    if "tau" in solution.weights:
        kcs = kcs.assign(**_slips(solution, adjusted))
    kcs = kcs.reindex(columns=list(dict.fromkeys([*_KC_COLUMNS, *kcs])))
    for name in ("intercept", "slope"):
        # There the interval would come from the other KCs alone.
        interval = [f"{name}_se", f"{name}_low", f"{name}_high"]
        kcs.loc[flags[f"{name}_not_identified"], interval] = np.nan
    students = _levels(STUDENT, solution, adjusted)
    students.insert(0, "student", model.students)
    students.insert(5, "observations", count_outcomes(data, STUDENT)[0].astype(np.int64))
    return Estimates(
        kcs,
        flags,
        students,
        [[model.kcs[kc] for kc in each] for each in sets],
        _doubts(model, adjusted),
        _mixed_tables(adjusted) if mixed else {},
    )


def _doubts(model: Model, adjusted: Posterior) -> list[str]:
    if model.name not in MIXED_MODELS:
        unsettled = f"The intervals of {model.name} did not converge; do not rely on them."
        return [unsettled] * (not adjusted.solution.converged)
    inflated = (
        f"{model.name} puts the items' SD above {_LARGEST_ITEM_SD} logits. Its approximation, "
        "which is lme4's, inflates all estimates where most items are seen once or are always "
        "answered alike; leave out --item-effects."
    )
    return [inflated] * bool(np.any(model.solution.covariances.get(ITEM, 0) > _LARGEST_ITEM_SD**2))


def _levels(grouping: str, solution: Solution, adjusted: Posterior) -> pd.DataFrame:
    own, centres, errors = solution.totals, adjusted.solution.totals, adjusted.errors
    columns: dict[str, np.ndarray] = {}
    for term in (term for term in solution.terms_of(grouping) if term.factor == KNOWING):
        name, centre = column_of(term), centres[term.name]
        columns |= {name: own[term.name], **with_interval(name, centre, errors[term.name])}
        columns[f"{name}_adjusted"] = centre
    return pd.DataFrame(columns)


def _slips(solution: Solution, adjusted: Posterior) -> dict[str, np.ndarray]:
    """The interval is even in the probability, whose error stays finite where slips vanish."""
    logit, slip = solution.totals["tau"], expit(-adjusted.solution.totals["tau"])
    margin = Z_95 * adjusted.errors["tau"] * slip * (1 - slip)
    return {
        "slip_probability": np.where(logit >= NO_SLIP, 0, expit(-logit)),
        "slip_probability_adjusted": slip,
        "slip_low": (slip - margin).clip(0),
        "slip_high": (slip + margin).clip(0, 1),
        "tau": solution.weights["tau"],
        "tau_0": solution.weights["tau_0"].repeat(len(slip)),
    }


def _mixed_tables(fit: Posterior) -> dict[str, pd.DataFrame]:
    solution, errors = fit.solution, fit.errors
    overall = solution.terms_of(OVERALL)
    rows = [(column_of(t), *solution.weights[t.name], *errors[t.name]) for t in overall]
    fixed = pd.DataFrame(rows, columns=["term", "estimate", "se"])
    fixed["low"], fixed["high"] = (fixed["estimate"] + s * Z_95 * fixed["se"] for s in (-1, 1))
    components = []
    for grouping, covariance in solution.covariances.items():
        names = [column_of(term) for term in solution.terms_of(grouping)]
        # Rounding leaves about 1e-17 in a variance of 0. Such a term has no correlations.
        sds = np.sqrt(covariance.diagonal().round(14).clip(0))
        correlations = (covariance / np.outer(*[np.where(sds > 0, sds, np.nan)] * 2)).clip(-1, 1)
        for i, j in combinations_with_replacement(range(len(names)), 2):
            other, value = ("", sds[i]) if i == j else (names[j], correlations[i, j])
            components.append((grouping, names[i], other, value))
    table = pd.DataFrame(components, columns=["group", "term", "other_term", "value"])
    return {"fixed_effects": fixed, "variance_components": table}
