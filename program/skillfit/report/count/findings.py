"""What a skill count found, in sentences for the terminal and the page."""

import pandas as pd

from skillfit.read.header import listing
from skillfit.skills.count import Count
from skillfit.skills.grouping.groups import KC_MODEL, ItemGroups
from skillfit.skills.rules.criteria import SHORT_NAMES

_NAMED = 5
_CLUSTERS_NAMED = 3


def count_summary(result: Count, groups: ItemGroups, check: pd.DataFrame | None) -> str:
    """The answer, every method's, the grouping, and what became of the input."""
    others = result.methods.iloc[1:].itertuples(index=False)
    answers = (f"{SHORT_NAMES.get(method, method)} {skills}" for method, skills in others)
    lines = [
        describe_size(result),
        describe_answer(result),
        f"Other methods: {', '.join(answers)}.",
        *describe_skills(groups),
        *describe_dependence(groups),
        *describe_input(result),
        *describe_kc_model(groups, check),
    ]
    return "\n".join(lines)


def describe_answer(result: Count) -> str:
    return f"Recommended: {result.summary}."


def describe_size(result: Count) -> str:
    students, items = result.responses.values.shape
    missing = result.correlations.missing_share
    return (
        f"{result.responses.name}: {students:,} students, {items:,} items, {missing:.0%} missing."
    )


def describe_skills(groups: ItemGroups) -> list[str]:
    return [
        f"Skill {row.skill}: {row.items:,} items, reliability {row.reliability:.2f}"
        + f", stability {row.stability:.2f}" * (groups.count > 1)
        + "."
        for row in groups.skills.query("items > 0").itertuples()
    ]


def describe_dependence(groups: ItemGroups) -> list[str]:
    """The strongest clusters of dependent items, by name."""
    clusters = groups.dependent_items.groupby("cluster")["item"].agg(list)
    if clusters.empty:
        return []
    named = "; ".join(listing(items, _NAMED) for items in clusters[:_CLUSTERS_NAMED])
    return [
        f"Not counted as skills: {len(clusters):,} cluster{'s' * (len(clusters) > 1)} of items "
        "that depend on each other, as items of one passage or problem do. "
        f"{'The strongest: ' * (len(clusters) > _CLUSTERS_NAMED)}{named}."
    ]


def describe_input(result: Count) -> list[str]:
    """What was set aside. Students are counted, and never named."""
    responses = result.responses
    lines = list(responses.notes)
    if constant := responses.constant_items:
        shown = listing(constant, _NAMED)
        lines.append(f"Items set aside as constant or unanswered ({len(constant):,}): {shown}.")
    if empty := responses.empty_students:
        lines.append(f"Students set aside as having no answers: {len(empty):,}.")
    if responses.thin_items or responses.thin_students:
        lines.append(
            "The log is large or sparse, so the count rests on the students and items with most "
            f"answers. set_aside.csv lists the other {len(responses.thin_students):,} students "
            f"and {len(responses.thin_items):,} items."
        )
    if (used := len(result.correlations.matrix)) < len(responses.items):
        lines.append(f"The classical rules read only the {used:,} items with most answers.")
    return lines


def describe_kc_model(groups: ItemGroups, check: pd.DataFrame | None) -> list[str]:
    """`check` is the grouping's held-out RMSE against that of shuffled labels."""
    if groups.steps is None:
        return []
    where = f'student_step.txt holds the grouping as the KC model "{KC_MODEL}".'
    search = "To find KCs that follow learning, use `skillfit search`."
    flatters = (
        "It was learnt from these students' answers, so cross-validation, AIC and BIC on the same "
        "students flatter it."
    )
    if check is None:
        untested = "It has one skill" if groups.count == 1 else "There are too few students"
        return [f"{where} {untested}, so it was not tested against shuffled labels. {search}"]
    row = check.iloc[0]
    figures = (
        f"AFM's RMSE is {row['rmse']:.4f} against {row['shuffled_rmse']:.4f} (95% interval of the "
        f"difference: {row['low']:z.4f} to {row['high']:z.4f})"
    )
    verdict = (
        f"As a KC model, the grouping beats shuffled labels on held-out students: {figures}."
        + f" But its skills are in doubt. {search}" * bool(groups.warnings)
        if row["high"] < 0
        else f"As a KC model, the grouping does not clearly beat shuffled labels on held-out "
        f"students: {figures}. {search}"
    )
    return [verdict, f"{where} {flatters}"]
