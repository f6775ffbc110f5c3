"""A figure for each move: the learning curves before it and after it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from skillfit.progress import tracked
from skillfit.report.afm.figures import visible_points
from skillfit.report.figures import (
    BLACK,
    BLUE,
    ORANGE,
    figure_style,
    file_stem,
    plain_text,
    write_figure,
)
from skillfit.settings import Thresholds

_WHOLE, _PARTS = [(BLACK, "o")], [(BLUE, "s"), (ORANGE, "^")]


def draw_moves(
    moves: pd.DataFrame, curves: pd.DataFrame, folder: Path, formats: Sequence[str]
) -> None:
    curves = curves[curves["number"].isin(moves["number"])]
    with figure_style(curves["kc"].unique().tolist()):
        figure, panels = _canvas()
        for number, kc in tracked(moves[["number", "kc"]].to_numpy(), "Drawing curves", len(moves)):
            own = curves[curves["number"] == number]
            last = max(_draw(axes, own[own["when"] == when]) for when, axes in panels.items())
            panels["before"].set_xlim(0.4, last + 0.6)
            write_figure(figure, folder / file_stem(number, kc), formats)


def _canvas() -> tuple[Figure, dict[str, Axes]]:
    """One figure serves all moves, since setting up axes costs more than drawing."""
    figure = Figure(figsize=(7.5, 3.6))
    figure.subplots_adjust(0.095, 0.28, 0.985, 0.92, 0.08)
    before, after = figure.subplots(1, 2, sharex=True, sharey=True)
    before.set_ylim(0, 1.005)
    before.yaxis.set_major_formatter(PercentFormatter(1, 0))
    before.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    figure.text(0.012, 0.6, "Error rate", va="center", rotation=90)
    for left, title in ((0.31, "Before"), (0.77, "After")):
        figure.text(left, 0.94, title, ha="center", weight="bold")
        figure.text(left, 0.17, "Opportunity", ha="center")
    return figure, {"before": before, "after": after}


def _draw(axes: Axes, points: pd.DataFrame) -> int:
    """Observed errors with their intervals, and AFM's line. Returns the last opportunity."""
    for old in [*axes.lines, *axes.collections]:
        old.remove()
    by_kc, marks, labels, last = points.groupby("kc", sort=False), [], [], 1
    for (kc, own), (colour, marker) in zip(
        by_kc, _PARTS if len(by_kc) > 1 else _WHOLE, strict=True
    ):
        own = visible_points(own, Thresholds.min_students)
        x = own["opportunity"].to_numpy()
        axes.vlines(x, own["error_low"], own["error_high"], color=colour, alpha=0.25, linewidth=1)
        marks += axes.plot(x, own["error_rate"], marker, color=colour, markersize=3.5)
        axes.plot(x, own["afm_error_rate"], color=colour, linewidth=1.4)
        labels.append(plain_text(str(kc), 52))
        last = max(last, x[-1])
    axes.legend(marks, labels, loc="upper left", bbox_to_anchor=(-0.03, -0.19), fontsize=8)
    return last
