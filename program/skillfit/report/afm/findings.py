"""An analysis in plain sentences, for the report and the terminal."""

from collections.abc import Mapping

import pandas as pd

from skillfit.read.header import listing
from skillfit.report.afm.mixed_findings import describe_groups, describe_mixed_model
from skillfit.report.afm.score_findings import VISIBLE_GAP, describe_scores
from skillfit.settings import AFM, AFM_S, MIXED_MODELS
from skillfit.study.advice import LESS_PRACTICE, MORE_PRACTICE, NO_LEARNING
from skillfit.study.analysis import Analysis
from skillfit.study.coverage import usable_steps
from skillfit.study.diagnosis import CATEGORIES
from skillfit.study.mastery import SLIPS_TOO_OFTEN
from skillfit.study.tables import Z_95
from skillfit.text import counted, joined, p_value

_NAMES_SHOWN = 6
_ADVICE = {
    NO_LEARNING: "No learning shows in {}: {}. Such a KC may mix several skills.",
    MORE_PRACTICE: "Errors are still high after the usual practice of {}: {}. More may be needed.",
    LESS_PRACTICE: "Errors are low from the start in {}: {}. Less practice may do.",
}
# Items differ clearly where one's interval lies this far above another's, in logits.
_CLEAR_GAP = 0.5
# A default KC model with a smaller share of the steps that another covers gets a warning.
_MOST_STEPS = 0.9


def describe_data(analysis: Analysis) -> list[str]:
    steps, stats = analysis.fitted.steps, analysis.stats
    choice = " (the file's first with values)" if analysis.options.kc_model is None else ""
    size = f"{counted(stats['students'], 'student')}, {counted(stats['kcs'], 'KC')}"
    used = f"{stats['observations']:,} of {counted(len(steps), 'step')}"
    first = f'KC model "{analysis.kc_model}"{choice}: {size}, {used} in the fit.'
    return [first, *steps.describe_reading(analysis.kc_model)]


def describe_skipped(skipped: Mapping[str, str]) -> list[str]:
    return [f"No {cv_type} cross-validation: {reason}." for cv_type, reason in skipped.items()]


def describe_unconverged(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    rows = [row for name in ("model_fit", "cv_rmse") for row in tables[name].to_dict("records")]
    return [
        f'{row["model"]} of "{row["kc_model"]}" did not converge on '
        f"{'some ' + str(row['cv_type']) + ' folds' if 'cv_type' in row else 'the whole data'}; "
        "do not rely on those figures."
        for row in rows
        if not row["converged"]
    ]


def warnings_of(analysis: Analysis) -> list[str]:
    return [
        *describe_unconverged(analysis.tables),
        *describe_skipped(analysis.fitted.skipped),
        *_unconverged_groups(analysis),
        *_narrow_default(analysis),
        *(note for estimates in analysis.estimates.values() for note in estimates.notes),
    ]


def _unconverged_groups(analysis: Analysis) -> list[str]:
    if "groups" not in analysis.tables or analysis.tables["groups"]["converged"].all():
        return []
    return ["The comparison of the groups did not converge; do not rely on their differences."]


def _narrow_default(analysis: Analysis) -> list[str]:
    steps, used = analysis.fitted.steps, analysis.stats["observations"]
    if analysis.options.kc_model is not None or used >= _MOST_STEPS * len(steps):
        return []
    counts = {kc_model: int(usable.sum()) for kc_model, usable in usable_steps(steps)}
    wider = [kc_model for kc_model, count in counts.items() if used < _MOST_STEPS * count]
    if not wider:
        return []
    wider.sort(key=lambda kc_model: -counts[kc_model])
    return [
        f'The first KC model, "{analysis.kc_model}", covers only {counted(used, "step")}. Up to '
        f"{counts[wider[0]]:,} are covered by {listing(wider, _NAMES_SHOWN)}; choose "
        "with --kc-model."
    ]


def findings_of(analysis: Analysis) -> list[str]:
    mixed = analysis.model in MIXED_MODELS
    return [
        *describe_scores(analysis),
        *describe_groups(analysis),
        *(describe_mixed_model(analysis) if mixed else _slipping(analysis)),
        *_advice(analysis),
        *_uneven_items(analysis),
        *([] if mixed else _slopes(analysis)),
        _categories(analysis),
        *_doubts(analysis),
    ]


def _slipping(analysis: Analysis) -> list[str]:
    test = analysis.slipping
    if test is None:
        return []
    allowed = "students and items" if "items" in analysis.tables else "students"
    evidence = f"evidence of slipping, allowing for {allowed} that differ ({p_value(test.p_value)})"
    if not test.matters:
        return [f"There is no clear {evidence}.", *_slipping_predicts(analysis, False)]
    kcs = analysis.kc_table(AFM_S)
    slip = kcs["slip_probability_adjusted"].median()
    lines = [f"There is {evidence}. The median KC's adjusted slip is {slip:.1%}."]
    lines += _slipping_predicts(analysis, True)
    stuck = kcs[kcs["mastery"] == SLIPS_TOO_OFTEN].sort_values("observations", ascending=False)
    if len(stuck):
        lines.append(
            f"Slips put mastery ({analysis.options.thresholds.mastery:.0%} correct) out of reach "
            f"for {counted(len(stuck), 'KC')}: {listing(stuck['kc'], _NAMES_SHOWN)}."
        )
    return lines


def _slipping_predicts(analysis: Analysis, evident: bool) -> list[str]:
    """Which model each criterion prefers, which is another question than whether slips exist."""
    if AFM not in analysis.models:
        return []
    stats = analysis.tables["model_fit"].set_index("model")
    gains = {name.upper(): stats[name][AFM] - stats[name][AFM_S] for name in ("aic", "bic")}
    for kind, rows in analysis.tables["cv_rmse"].groupby("cv_type", sort=False):
        rmse = rows.set_index("model")["rmse"]
        gains[f"{kind} folds"] = rmse[AFM] - rmse[AFM_S]
    preferring = {
        model: names
        for model, sign in ((AFM, -1), (AFM_S, 1))
        if (names := [name for name, gain in gains.items() if sign * gain >= VISIBLE_GAP])
    }
    verdicts = [f"{model} is better by {joined(names)}" for model, names in preferring.items()]
    if equal := [name for name, gain in gains.items() if abs(gain) < VISIBLE_GAP]:
        verdicts.append(f"they are equal by {joined(equal)}")
    dissent = (AFM if evident else AFM_S) in preferring
    opening = "The criteria disagree: " if len(preferring) > 1 else "Yet " * dissent
    why = " A slip term can also soak up errors on hard items and thin KCs."
    return [f"{opening}{'; '.join(verdicts)}.{why * (dissent and not evident)}"]


def _advice(analysis: Analysis) -> list[str]:
    table = analysis.tables["kc_categories"].sort_values("cost", ascending=False, kind="stable")
    lines = [
        sentence.format(counted(len(kcs), "KC"), listing(kcs, _NAMES_SHOWN))
        for advice, sentence in _ADVICE.items()
        if len(kcs := table["kc"][table["advice"] == advice])
    ]
    return lines or [
        "There is no clear evidence that any KC lacks learning, or needs more or less practice."
    ]


def _uneven_items(analysis: Analysis) -> list[str]:
    """The KCs whose items differ most, each weighed by the errors on its clearly hard items."""
    if "items" not in analysis.tables:
        return []
    items = analysis.tables["items"]
    easiest = items.groupby("kc")["difficulty_high"].transform("min")
    hard = items[(items["difficulty_low"] > 0) & (items["difficulty_low"] > easiest + _CLEAR_GAP)]
    hard = hard[hard["kc"].isin(analysis.models[analysis.model].kcs)]
    errors = (hard["error_rate"] * hard["observations"]).groupby(hard["kc"]).sum()
    if not len(errors):
        return []
    kcs = listing(errors.sort_values(ascending=False, kind="stable").index, _NAMES_SHOWN)
    return [
        f"Some items are clearly harder than the others in {counted(len(errors), 'KC')}: {kcs}. "
        "items.csv has them, and `skillfit search` tests whether a split would help."
    ]


def _slopes(analysis: Analysis) -> list[str]:
    """From the adjusted fit, whose slopes have no limit to stand at."""
    name = AFM_S if analysis.slipping and analysis.slipping.matters else next(iter(analysis.models))
    estimates = analysis.estimates[name]
    slopes = estimates.kcs["slope_adjusted"][~estimates.flags["slope_not_identified"]]
    if not len(slopes):
        return ["No KC is practised twice, so the data say nothing of learning."]
    fit = analysis.trusted
    clear = abs(fit.solution.weights["fixed_slope"][0]) > Z_95 * fit.errors["fixed_slope"][0]
    if not clear:
        return [f"The data cannot tell the average KC's adjusted slope from 0 ({name})."]
    return [f"The median adjusted slope is {slopes.median():z.3f} logits an opportunity ({name})."]


def _categories(analysis: Analysis) -> str:
    counts = analysis.tables["kc_categories"]["category"].value_counts()
    parts = [f"{counts[name]:,} {name}" for name in CATEGORIES if name in counts]
    return f"DataShop's categories, which do not allow for chance, count {joined(parts)}."


def _doubts(analysis: Analysis) -> list[str]:
    first = next(iter(analysis.estimates.values()))
    lines = [
        f"The data cannot tell these KCs apart, so their estimates are arbitrary: {listing(kcs)}."
        for kcs in first.inseparable[:_NAMES_SHOWN]
    ]
    if len(first.inseparable) > _NAMES_SHOWN:
        lines.append(f"So it is with {counted(len(first.inseparable) - _NAMES_SHOWN, 'more set')}.")
    flagged = [
        f"{counted(count, 'KC')} under {name}"
        for name, estimates in analysis.estimates.items()
        if (count := estimates.flags.drop(columns="slope_at_zero").any(axis=1).sum())
    ]
    if flagged:
        lines.append(
            f"The data do not determine every estimate of {joined(flagged)}; see the flag column."
        )
    return lines
