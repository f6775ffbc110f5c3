"""A mixed model, and the differences between groups, in plain sentences."""

from typing import Any

from skillfit.settings import IAFM, PFA
from skillfit.study.analysis import Analysis
from skillfit.study.groups import LEARNING_RATE, STARTING_POINT
from skillfit.text import p_value

PFA_CAVEAT = (
    "PFA predicts from a student's earlier outcomes, also in a held-out fold, and AFM does not; "
    "their scores answer different questions."
)
_GAINS = {"slope": "opportunity", "success_slope": "success", "failure_slope": "failure"}
_GROUP_TERMS = {STARTING_POINT: "starting point", LEARNING_RATE: "learning rate"}
_GROUP_LEVEL = 0.05
# A fixed effect's standard error, past which it is the slight penalty that bounds it.
_UNBOUNDED = 100


def _estimate(row: Any) -> str:
    return f"{row.estimate:z.3f} logits (95% interval {row.low:z.3f} to {row.high:z.3f})"


def describe_mixed_model(analysis: Analysis) -> list[str]:
    tables = analysis.estimates[analysis.model].tables
    lines = [
        f"In the average KC, each {_GAINS[row.term]} adds {_estimate(row)}."
        if row.se < _UNBOUNDED
        else f"The data say nothing of what each {_GAINS[row.term]} adds."
        for row in tables["fixed_effects"].itertuples()
        if row.term in _GAINS
    ]
    parts = tables["variance_components"]
    is_sd = parts["other_term"] == ""
    sds = parts[is_sd].set_index(["group", "term"])["value"]
    spreads = [f"{sd:.2f} among {g.replace('kc', 'KC')}s" for g, sd in sds[:, "intercept"].items()]
    lines.append(f"Starting points have an SD of {', '.join(spreads)}, in logits.")
    if analysis.model == IAFM:
        lines.append(
            f"Students' learning rates have an SD of {sds['student', 'slope']:.4f} logits an "
            f"opportunity, beside {sds['student', 'intercept']:.2f} for their starting points."
        )
    on_edge = (parts["value"] == 0).where(is_sd, parts["value"].abs() > 0.9999)
    edges = [
        f"the SD of the {row.group} {row.term} is 0"
        if row.other_term == ""
        else f"the {row.group} {row.term} and {row.other_term} correlate {row.value:.0f}"
        for row in parts[on_edge].itertuples()
    ]
    if edges:
        lines.append(
            f"The best fit lies on an edge: {'; '.join(edges)}. That is the estimate, and usually "
            "means that the data are too few to show otherwise."
        )
    if not analysis.options.item_effects and "items" in analysis.tables:
        lines.append("These intervals take a KC's items as equally hard; --item-effects does not.")
    return lines + [PFA_CAVEAT] * (analysis.model == PFA)


def describe_groups(analysis: Analysis) -> list[str]:
    if "groups" not in analysis.tables:
        return []
    lines = []
    for row in analysis.tables["groups"].itertuples():
        groups = f'"{row.group}" ({row.students:,} students) and "{row.versus}" '
        groups += f"({row.versus_students:,})"
        verb = "differ" if row.p_value < _GROUP_LEVEL and row.converged else "do not clearly differ"
        lines.append(
            f"The groups {groups} {verb} in {_GROUP_TERMS[row.term]}: the first minus the second "
            f"is {_estimate(row)}, {p_value(row.p_value)} allowing for all differences tested."
        )
    return lines
