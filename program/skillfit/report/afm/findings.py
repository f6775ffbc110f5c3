"""An analysis in plain sentences, for the report and the terminal."""

from collections.abc import Mapping

import pandas as pd

from skillfit.read.header import listing
from skillfit.settings import AFM, AFM_S
from skillfit.study.analysis import Analysis
from skillfit.study.diagnosis import (
    GOOD,
    LOW_AND_FLAT,
    NO_LEARNING,
    SLIPS_TOO_OFTEN,
    STILL_HIGH,
    TOO_LITTLE,
    SlipTest,
)
from skillfit.text import counted

_NAMES_SHOWN = 6
_ADVICE = {
    NO_LEARNING: "No learning shows in {}: {}. Such a KC may mix several skills.",
    STILL_HIGH: "Errors are still high at the end of {}: {}. Students may need more practice.",
    LOW_AND_FLAT: "Errors are low from the start in {}: {}. Less practice may do.",
}


def p_value(test: SlipTest) -> str:
    return "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"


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
        *(note for estimates in analysis.estimates.values() for note in estimates.notes),
    ]


def findings_of(analysis: Analysis) -> list[str]:
    return [
        *_slipping(analysis),
        *_kcs_to_look_at(analysis),
        *_slopes(analysis),
        *_doubts(analysis),
    ]


def _slipping(analysis: Analysis) -> list[str]:
    test = analysis.slipping
    if test is None:
        return []
    evidence = f"AFM+S gains {test.gain:.1f} in log-likelihood over AFM ({p_value(test)})"
    rmse = analysis.tables["cv_rmse"].set_index(["model", "cv_type"])["rmse"].to_dict()
    kinds = [kind for model, kind in rmse if model == AFM and (AFM_S, kind) in rmse]
    if kinds:
        better = sum(rmse[AFM_S, kind] < rmse[AFM, kind] - 1e-8 for kind in kinds)
        tried = counted(len(kinds), "kind")
        evidence += f", and predicts better in {better} of {tried} of cross-validation"
    if not test.matters:
        return [f"There is no clear sign of slipping: {evidence}."]
    kcs = analysis.kc_table(AFM_S)
    slip = kcs["slip_probability"].median()
    lines = [f"Slipping matters here: {evidence}. The median KC slips {slip:.1%} of the time."]
    if stuck := kcs["kc"][kcs["mastery"] == SLIPS_TOO_OFTEN].tolist():
        lines.append(
            f"Slips put mastery ({analysis.options.thresholds.mastery:.0%} correct) out of reach "
            f"for {counted(len(stuck), 'KC')}: {listing(stuck, _NAMES_SHOWN)}."
        )
    return lines


def _kcs_to_look_at(analysis: Analysis) -> list[str]:
    categories = analysis.tables["kc_categories"]
    by_category = {name: kcs.tolist() for name, kcs in categories.groupby("category")["kc"]}
    lines = [
        advice.format(counted(len(kcs), "KC"), listing(kcs, _NAMES_SHOWN))
        for category, advice in _ADVICE.items()
        if (kcs := by_category.get(category))
    ]
    good, little = (len(by_category.get(category, ())) for category in (GOOD, TOO_LITTLE))
    kcs_in_all = counted(len(categories), "KC")
    rest = f"The learning curve is good for {good:,} of {kcs_in_all}"
    return [
        *lines,
        rest + (f", and there is too little data to judge {little:,}." if little else "."),
    ]


def _slopes(analysis: Analysis) -> list[str]:
    medians = []
    for name, estimates in analysis.estimates.items():
        slopes = estimates.kcs["slope"][~estimates.flags["slope_not_identified"]]
        if len(slopes):
            medians.append(f"{slopes.median():.3f} ({name})")
    return (
        [f"The median slope is {' and '.join(medians)} logits an opportunity."] if medians else []
    )


def _doubts(analysis: Analysis) -> list[str]:
    first = next(iter(analysis.estimates.values()))
    lines = [
        f"The data cannot tell these KCs apart, so their estimates are arbitrary: {listing(kcs)}."
        for kcs in first.inseparable[:_NAMES_SHOWN]
    ]
    if len(first.inseparable) > _NAMES_SHOWN:
        lines.append(f"So it is with {counted(len(first.inseparable) - _NAMES_SHOWN, 'more set')}.")
    for name, estimates in analysis.estimates.items():
        if flagged := estimates.flags.drop(columns="slope_at_zero").any(axis=1).sum():
            lines.append(
                f"The data do not determine every {name} estimate of {counted(flagged, 'KC')}; "
                "see the flag column."
            )
    return lines
