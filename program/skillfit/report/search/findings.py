"""What a search found, in sentences."""

from typing import Any

import pandas as pd

from skillfit.read.header import listing
from skillfit.report.afm.findings import describe_skipped
from skillfit.study.search.held_out import ITEM_EFFECTS, RESULT, START
from skillfit.study.search.improvement import RESULT_MODEL, Improvement
from skillfit.study.search.moves import DIFFICULTY, MERGE, TRANSFER
from skillfit.study.search.splits import DATA
from skillfit.text import counted


def findings_of(found: Improvement) -> list[str]:
    return [*_describe_held_out(found), *_describe_moves(found)]


def _describe_held_out(found: Improvement) -> list[str]:
    if found.tables["held_out"].empty:
        untested = "No students were held out, so it is not known whether the result is better."
        return [untested] * (not found.tables["moves"].empty)
    scores = found.tables["held_out"].set_index("candidate").to_dict("index")
    start, result, items = (scores[name] for name in (START, RESULT, ITEM_EFFECTS))
    verdict = "The search helps" if result["high"] < 0 else "No clear improvement"
    lines = [
        f"{verdict}: on held-out students, RMSE is {start['rmse']:.4f} at the start and "
        f"{result['rmse']:.4f} after the search, {_change(result)}.",
        f"Item effects alone, with no change to the KCs, give {items['rmse']:.4f}, "
        f"{_change(items)}.",
    ]
    if items["high"] < min(result["low"], 0):
        lines[-1] += " So items differ within their KCs; `skillfit afm` lists the hard ones."
    return lines


def _change(score: dict[Any, Any]) -> str:
    interval = f"95% interval {score['low']:+.4f} to {score['high']:+.4f}"
    return f"a change of {score['difference']:+.4f} ({interval})"


def _describe_moves(found: Improvement) -> list[str]:
    moves = found.tables["moves"]
    if moves.empty:
        return [f'No split or merge has enough evidence, so "{found.kc_model}" stays as it is.']
    transfer, difficulty = (moves[moves["evidence"] == kind] for kind in (TRANSFER, DIFFICULTY))
    lines = ["On transfer: no move. Such evidence needs many students, and orders that vary."]
    if len(transfer):
        lines = [f"On transfer, where practice carries over and where not: {_listed(transfer)}."]
    if len(difficulty):
        lines.append(
            f"On difficulty: {_listed(difficulty)}. Parting hard steps from easy ones shows steps "
            "that are worth a look, but need not show a new skill."
        )
    start, result = found.start.stats, found.result.stats
    return [
        *lines,
        f"The KCs go from {start['kcs']:,} to {result['kcs']:,}, and BIC from {start['bic']:.1f} "
        f"to {result['bic']:.1f}. That flatters the result, as would any comparison on these same "
        "students, since it was made to fit them.",
    ]


def _listed(moves: pd.DataFrame) -> str:
    return "; ".join(
        f"{counted(len(kcs), str(kind))}, {'into' if kind == MERGE else 'of'} {listing(kcs, 3)}"
        for kind, kcs in moves.groupby("move", sort=False)["kc"]
    )


def describe_data(found: Improvement) -> list[str]:
    stats, steps = found.start.stats, found.steps
    choice = " (the file's first with values)" if found.options.kc_model is None else ""
    return [
        f'From the KC model "{found.kc_model}"{choice}: {counted(stats["students"], "student")}, '
        f"{counted(stats['kcs'], 'KC')}, {stats['observations']:,} of "
        f"{counted(len(steps), 'step')} in the fit.",
        *steps.describe_reading(RESULT_MODEL),
    ]


def warnings_of(found: Improvement) -> list[str]:
    lines = describe_skipped(found.skipped)
    if found.overruled:
        lines.append(
            f"{counted(found.overruled, 'step')} had other KCs than most steps of the same item. "
            "The search gives all steps of an item the same KCs."
        )
    if found.recounted:
        lines.append(
            "A new KC model needs its opportunities counted, so the start's were counted too. On "
            f"{counted(found.recounted, 'step')} they differ from the file's, as they do when "
            "it lacks some of the students' work."
        )
    if not found.result.stats["converged"]:
        lines.append("The fit of the result did not converge; do not rely on its figures.")
    return lines


def explain_move(move: Any) -> list[str]:
    """`move` is a row of the moves."""
    if move.move == MERGE:
        what = "Practice on either KC helps the other as much as its own does."
    elif move.evidence == TRANSFER:
        what = "Practice on one side does not carry over to the other."
    else:
        what = "One side is harder, or is learnt at another rate. That need not be another skill."
    if move.by == DATA:
        source = "The data alone suggest it."
    elif move.by.endswith((" name", " hierarchy")):
        source = f'The first side has "{move.values}" in its {move.by}.'
    else:
        source = f'On the first side, "{move.by}" is {move.values}.'
    items = ", with an effect for every item" * (move.evidence == TRANSFER)
    lines = [
        f"{what} {source}",
        f"It gains {move.gain:.1f} in log-likelihood{items}, where {move.gain_needed:.1f} was "
        f"needed. AFM's BIC changes by {move.bic_change:+.1f}.",
    ]
    if move.folds:
        lines.append(f"The search comes to the same in {move.folds_found} of {move.folds} folds.")
    return lines
