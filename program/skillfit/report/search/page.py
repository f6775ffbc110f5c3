"""The page of `skillfit search`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from skillfit.report.links import item_names
from skillfit.report.page import write_page
from skillfit.report.search.findings import describe_data, explain_move, findings_of, warnings_of
from skillfit.report.search.results import move_overview
from skillfit.study.search.improvement import Improvement

_MOVES_EXPLAINED, _ITEMS_OF_A_SIDE = 100, 200


def write_report(path: Path, found: Improvement, record: Mapping[str, Any]) -> None:
    moves = found.tables["moves"].head(_MOVES_EXPLAINED)
    items, curves = (
        table[table["number"] <= len(moves)]
        for table in (found.tables["move_items"], found.tables["move_curves"])
    )
    items = items.assign(item=item_names(items)).sort_values(
        "observations", ascending=False, kind="stable"
    )
    sides, points = items.groupby(["number", "kc"]), curves.groupby(["number", "when"])
    explained = [
        {
            "row": move,
            "lines": explain_move(move),
            "sides": [
                _side(kc, sides.get_group((move.number, kc))) for kc in (move.one_kc, move.other_kc)
            ],
            "curves": {
                when: points.get_group((move.number, when)).iloc[:, 2:]
                for when in ("before", "after")
            },
        }
        for move in moves.itertuples()
    ]
    write_page(
        path,
        "search.html",
        found=found,
        data=describe_data(found),
        lines=findings_of(found),
        warnings=warnings_of(found),
        overview=move_overview(found),
        moves=explained,
        record=record,
    )


def _side(kc: str, items: pd.DataFrame) -> dict[str, Any]:
    """The `items` are the most seen first. Those that are shown go from hardest to easiest."""
    shown = items.head(_ITEMS_OF_A_SIDE).sort_values("error_rate", ascending=False, kind="stable")
    return {
        "kc": kc,
        "items": len(items),
        "error_rate": (items["error_rate"] * items["observations"]).sum()
        / items["observations"].sum(),
        "shown": shown[["item", "observations", "error_rate"]],
    }
