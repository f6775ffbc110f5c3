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
    numbers = moves["number"].tolist()
    curves = curves[curves["number"].isin(numbers)]
    with figure_style(curves["kc"].unique().tolist()):
        for number, kc in tracked(zip(numbers, moves["kc"], strict=True), "Drawing", len(moves)):
            figure = _draw_move(curves[curves["number"] == number])
            write_figure(figure, folder / file_stem(number, kc), formats)


def _draw_move(points: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(7.5, 3.6))
    figure.subplots_adjust(0.095, 0.28, 0.985, 0.92, 0.08)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, when in zip(panels, ("before", "after"), strict=True):
        _draw_panel(axes, points[points["when"] == when])
        axes.set(title=when.capitalize(), xlabel="Opportunity", ylim=(0, 1.005))
    panels[0].set_ylabel("Error rate")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1, 0))
    panels[0].xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return figure


def _draw_panel(axes: Axes, points: pd.DataFrame) -> None:
    by_kc, lines = points.groupby("kc", sort=False), {}
    for (kc, own), (colour, marker) in zip(
        by_kc, _PARTS if by_kc.ngroups > 1 else _WHOLE, strict=True
    ):
        own = visible_points(own, Thresholds.min_students)
        x = own["opportunity"].to_numpy()
        axes.vlines(x, own["error_low"], own["error_high"], color=colour, alpha=0.25, linewidth=1)
        lines[str(kc)] = axes.plot(x, own["error_rate"], marker, color=colour, markersize=3.5)[0]
        axes.plot(x, own["afm_error_rate"], color=colour, linewidth=1.4)
    labels = [plain_text(kc, 52, 2) for kc in lines]
    axes.legend(lines.values(), labels, loc="upper left", bbox_to_anchor=(-0.03, -0.19), fontsize=8)
