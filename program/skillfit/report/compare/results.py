"""The files and the terminal summary of `skillfit compare`."""

from pathlib import Path

from skillfit.read.header import listing
from skillfit.report.afm.findings import describe_skipped, describe_unconverged
from skillfit.report.tables import format_table, write_table
from skillfit.settings import Presentation
from skillfit.study.comparison import ComparedFiles, FileComparison
from skillfit.study.sample import BASELINE
from skillfit.text import counted

FOLDS_CAUTION = (
    "Folds share training data and are not independent, and neither are the estimates of one fit, "
    "so these p-values are too small. Holm's adjustment allows for the number of tests only."
)
_RANKS_ON_TERMINAL = 10


def findings_of(file: FileComparison) -> list[str]:
    ranking, coverage = file.ranking, file.coverage
    best = ranking.candidates[0].fitted
    criterion = (
        "BIC"
        if ranking.criterion == "bic"
        else ranking.criterion.replace("_rmse", " cross-validation")
    )
    lines = [f'By {criterion}, the best is "{best.kc_model}" with {best.name}.']
    close = [
        row["kc_model"]
        for row in file.differences_to_best.to_dict("records")
        if f"{row['cv_type']}_rmse" == ranking.criterion
        and not row["low"] > 0
        and row["kc_model"] != best.kc_model
    ]
    if close := list(dict.fromkeys(close)):
        lines.append(f"The data do not clearly set it apart from {listing(close, 6)}.")
    if best.kc_model == BASELINE or BASELINE in close:
        lines.append("No KC model clearly beats the baseline, which has students but no KCs.")
    if tested := file.slipping["matters"].tolist():
        lines.append(f"Slipping matters for {sum(tested)} of {counted(len(tested), 'KC model')}.")
    lines.append(
        f"{counted(len(coverage.compared), 'KC model')} and the baseline share "
        f"{coverage.rows.sum():,} of {counted(len(file.steps), 'step')}; "
        f"{counted(coverage.lost, 'step')} had to go to make them common."
    )
    return [*lines, *file.steps.describe_reading(ranking.best_kc_model)]


def warnings_of(file: FileComparison) -> list[str]:
    lines = [*describe_unconverged(file.tables), *describe_skipped(file.ranking.skipped)]
    if sparse := file.coverage.sparse:
        lines.append(
            f"Set aside, because they would shrink the common steps too far: {listing(sparse)}. "
            "Each is compared on its own steps, and a minimum coverage of 0 brings them in."
        )
    if empty := file.coverage.empty:
        lines.append(f"Left out, because they have no usable step: {listing(empty)}.")
    return lines


def summarise(comparison: ComparedFiles) -> str:
    lines = []
    for file in comparison.files:
        hidden = ["observations", "aic", "ranked_by"]
        top = file.ranking.table.drop(columns=hidden).head(_RANKS_ON_TERMINAL)
        lines += [file.name, format_table(top), *(f"- {line}" for line in findings_of(file)), ""]
    if comparison.options.paper:
        lines += [format_table(comparison.tables["paper_tests"]), FOLDS_CAUTION, ""]
    return "\n".join(lines).rstrip()


def write_tables(folder: Path, comparison: ComparedFiles, presentation: Presentation) -> None:
    for name, table in comparison.tables.items():
        if name != "set_aside" or any(file.aside for file in comparison.files):
            also = () if name == "cv_folds" else presentation.table_formats
            write_table(folder / f"{name}.csv", table, also)


def draw_figures(folder: Path, comparison: ComparedFiles, presentation: Presentation) -> None:
    from skillfit.report.compare.figures import draw_comparison

    draw_comparison(comparison, folder / "figures", presentation.plot_formats)
