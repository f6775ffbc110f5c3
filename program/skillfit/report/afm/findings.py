"""An analysis in plain sentences, for the report and the terminal."""

import statistics
from collections.abc import Iterable, Mapping

from skillfit.data.columns import to_rows
from skillfit.data.steps import Steps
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

_NAMES_SHOWN = 6
_ADVICE = {
    NO_LEARNING: "No learning shows in {}: {}. Such a KC may mix several skills.",
    STILL_HIGH: "Errors are still high at the end of {}: {}. Students may need more practice.",
    LOW_AND_FLAT: "Errors are low from the start in {}: {}. Less practice may do.",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def p_value(test: SlipTest) -> str:
    return "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"


def describe_data(analysis: Analysis) -> list[str]:
    steps, stats = analysis.steps, next(iter(analysis.models.values())).stats
    choice = " (the file's first with values)" if analysis.options.kc_model is None else ""
    size = f"{counted(stats['students'], 'student')}, {counted(stats['kcs'], 'KC')}"
    used = f"{stats['observations']:,} of {counted(len(steps), 'step')}"
    lines = [f'KC model "{analysis.kc_model}"{choice}: {size}, {used} in the fit.']
    lines += describe_reading(steps, analysis.kc_model)
    if left_out := steps.left_out(analysis.kc_model):
        reasons = "; ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
        lines.append(f"Left out of the fit: {reasons}.")
    return lines


def describe_reading(steps: Steps, kc_model: str) -> list[str]:
    counted_here = not steps.header.kc_models[kc_model].opportunities
    return [*steps.notes, *["The file has no opportunities, so they were counted."] * counted_here]


def describe_skipped(skipped: Mapping[str, str]) -> list[str]:
    return [f"No {cv_type} cross-validation: {reason}." for cv_type, reason in skipped.items()]


def describe_unconverged(rows: Iterable[Mapping[str, object]]) -> list[str]:
    """`rows` are those of model_fit.csv and cv_rmse.csv."""
    return [
        f'{row["model"]} of "{row["kc_model"]}" did not converge on '
        f"{'some ' + str(row['cv_type']) + ' folds' if 'cv_type' in row else 'the whole data'}; "
        "do not rely on those figures."
        for row in rows
        if not row["converged"]
    ]


def warnings_of(analysis: Analysis) -> list[str]:
    return [
        *describe_unconverged([*to_rows(analysis.model_fit), *to_rows(analysis.cv_rmse)]),
        *describe_skipped(analysis.skipped),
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
    rmse = {(row["model"], row["cv_type"]): row["rmse"] for row in to_rows(analysis.cv_rmse)}
    kinds = [kind for model, kind in rmse if model == AFM and (AFM_S, kind) in rmse]
    if kinds:
        better = sum(rmse[AFM_S, kind] < rmse[AFM, kind] - 1e-8 for kind in kinds)
        tried = counted(len(kinds), "kind")
        evidence += f", and predicts better in {better} of {tried} of cross-validation"
    if not test.matters:
        return [f"There is no clear sign of slipping: {evidence}."]
    kcs = analysis.kc_table(AFM_S)
    slip = statistics.median(kcs["slip_probability"])
    lines = [f"Slipping matters here: {evidence}. The median KC slips {slip:.1%} of the time."]
    if stuck := [
        kc for kc, state in zip(kcs["kc"], kcs["mastery"], strict=True) if state == SLIPS_TOO_OFTEN
    ]:
        lines.append(
            f"Slips put mastery ({analysis.options.thresholds.mastery:.0%} correct) out of reach "
            f"for {counted(len(stuck), 'KC')}: {listing(stuck, _NAMES_SHOWN)}."
        )
    return lines


def _kcs_to_look_at(analysis: Analysis) -> list[str]:
    by_category: dict[str, list[str]] = {}
    for row in to_rows(analysis.categories):
        by_category.setdefault(row["category"], []).append(row["kc"])
    lines = [
        advice.format(counted(len(kcs), "KC"), listing(kcs, _NAMES_SHOWN))
        for category, advice in _ADVICE.items()
        if (kcs := by_category.get(category))
    ]
    good, little = (len(by_category.get(category, ())) for category in (GOOD, TOO_LITTLE))
    kcs_in_all = counted(len(analysis.categories["kc"]), "KC")
    rest = f"The learning curve is good for {good:,} of {kcs_in_all}"
    return [
        *lines,
        rest + (f", and there is too little data to judge {little:,}." if little else "."),
    ]


def _slopes(analysis: Analysis) -> list[str]:
    medians = []
    for name, estimates in analysis.estimates.items():
        known = ["slope_not_identified" not in flag for flag in estimates.kcs["flag"]]
        if any(known):
            medians.append(f"{statistics.median(estimates.kcs['slope'][known]):.3f} ({name})")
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
        if flagged := sum(flag not in ("", "slope_at_zero") for flag in estimates.kcs["flag"]):
            lines.append(
                f"The data do not determine every {name} estimate of {counted(flagged, 'KC')}; "
                "see the flag column."
            )
    return lines
