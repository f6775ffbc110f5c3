"""The files and the terminal summary of `skillfit search`."""

from pathlib import Path

import pandas as pd

from skillfit.progress import announce
from skillfit.report.afm.predictions import write_predicted_steps
from skillfit.report.search.findings import describe_data, findings_of
from skillfit.report.search.kc_files import write_datashop_import, write_kc_table
from skillfit.report.tables import format_table, write_table
from skillfit.settings import AFM, Presentation
from skillfit.study.search.improvement import RESULT_MODEL, Improvement

_MOVES_ON_TERMINAL = _MOVES_DRAWN = 12
_LONG = r"(?s)^(.{47}).{4,}"


def write_tables(folder: Path, found: Improvement, presentation: Presentation) -> None:
    announce("Writing results")
    for name, table in found.tables.items():
        also = () if name.startswith("move_") else presentation.table_formats
        write_table(folder / f"{name}.csv", table, also)
    write_kc_table(folder / "kc_table.txt", found.kc_table)
    if (step_ids := found.steps.step_ids) is not None:
        path = folder / "datashop_import.txt"
        write_datashop_import(path, step_ids, RESULT_MODEL, found.kcs[RESULT_MODEL])
    probabilities = found.result.probabilities[AFM]
    write_predicted_steps(folder / "student_step.txt", found.steps, RESULT_MODEL, probabilities)


def move_overview(found: Improvement) -> pd.DataFrame:
    moves = found.tables["moves"]
    overview = moves[["number", "move", "kc", "by", "values", "evidence", "bic_change"]]
    if found.tables["held_out"].empty:
        return overview
    return overview.assign(in_folds=[f"{m.folds_found} of {m.folds}" for m in moves.itertuples()])


def summarise(found: Improvement) -> str:
    lines, moves = [*describe_data(found), ""], move_overview(found)
    if len(moves):
        shown = moves.head(_MOVES_ON_TERMINAL)
        lines.append(
            format_table(shown.drop(columns="values").replace({"kc": _LONG}, r"\1...", regex=True))
        )
        hidden = len(moves) - len(shown)
        lines += [f"... and {hidden:,} more in moves.csv"] * (hidden > 0) + [""]
    return "\n".join([*lines, *(f"- {finding}" for finding in findings_of(found))])


def draw_figures(folder: Path, found: Improvement, presentation: Presentation) -> None:
    moves = found.tables["moves"].head(_MOVES_DRAWN)
    if moves.empty or not presentation.plots:
        return
    from skillfit.report.search.figures import draw_moves

    curves = found.tables["move_curves"]
    draw_moves(moves, curves, folder / "figures", presentation.plot_formats)
