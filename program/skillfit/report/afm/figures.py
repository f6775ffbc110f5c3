"""Learning-curve figures: observed and predicted error, above the number of students.

They follow the rules of the page's curves, in assets/curves.js.
"""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from skillfit.arrays import Floats
from skillfit.progress import tracked
from skillfit.report.figures import (
    BLACK,
    GREY,
    MARKERS,
    MODEL_STYLES,
    SERIES_COLOURS,
    RedrawnFigure,
    figure_style,
    file_stem,
    plain_text,
    write_figure,
)
from skillfit.study.analysis import Analysis
from skillfit.study.curves import rate_column
from skillfit.text import counted

_CROWDED = 80
_DASH = np.array([[-0.15, 0], [0.15, 0]])
_BAND = {"color": "#e2e2e2", "linewidth": 0}


def visible_points(points: pd.DataFrame, min_students: int) -> pd.DataFrame:
    """Thin points are cut off. A curve that has no others keeps those with half of its most."""
    most = points["students"].max()
    return points[points["students"] >= (min_students if most >= min_students else most / 2)]


def _runs(points: pd.DataFrame, column: str, dashes: bool = True) -> list[Floats]:
    """(opportunity, value) for each stretch without a gap. A lone point may become a dash."""
    places = np.column_stack([points["opportunity"], points[column]]).astype(float)
    runs = np.split(places, np.flatnonzero(np.diff(places[:, 0]) > 1) + 1)
    return [run + _DASH if dashes and len(run) == 1 else run for run in runs]


def _broken_line(runs: list[Floats]) -> Floats:
    return np.vstack([np.vstack([run, [np.nan] * 2]) for run in runs])[:-1].T


def _bands(points: pd.DataFrame) -> list[Floats]:
    ends = zip(_runs(points, "error_low"), _runs(points, "error_high"), strict=True)
    return [np.vstack([low, high[::-1]]) for low, high in ends]


def _show_observed(line: Line2D, points: pd.DataFrame, min_students: int) -> None:
    """Thin points are hollow, and are not joined."""
    thin = points["students"].max() < min_students
    line.set(
        data=_broken_line(_runs(points, "error_rate", dashes=False)),
        linestyle="none" if thin else "-",
        markerfacecolor="white" if thin else line.get_color(),
        markersize=3.5 if np.ptp(points["opportunity"]) <= _CROWDED else 1.5,
    )


class _ErrorRates:
    """The observed and predicted error rates on some axes. They can be drawn again and again."""

    def __init__(self, axes: Axes, analysis: Analysis) -> None:
        self.axes, self.min_students = axes, analysis.options.thresholds.min_students
        self.band = PolyCollection([], **_BAND)  # type: ignore[arg-type]
        axes.add_collection(self.band)
        self.observed = axes.plot([], [], color=BLACK, linewidth=0.8)[0]
        self.observed.set(marker="o", markeredgewidth=0.7, markersize=3.5, clip_on=False)
        self.lines = {
            model: axes.plot([], [], color=colour, linestyle=dashes, linewidth=1.7)[0]
            for model, (colour, dashes, _) in zip(analysis.models, MODEL_STYLES, strict=False)
        }
        key = Patch(**_BAND), self.observed  # type: ignore[arg-type]
        self.handles: list[Any] = [key, *self.lines.values()]
        self.labels = ["Observed, with 95% interval", *self.lines]
        axes.set_ylim(0, 1.005)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))

    def draw(self, curve: pd.DataFrame) -> pd.DataFrame:
        """Returns the points that were drawn."""
        points = visible_points(curve, self.min_students)
        first, last = curve["opportunity"].min(), points["opportunity"].max()
        thin = points["students"].max() < self.min_students
        _show_observed(self.observed, points, self.min_students)
        self.band.set_verts(_bands(points))
        for model, line in self.lines.items():
            line.set(data=_broken_line(_runs(points, rate_column(model))), alpha=0.5 if thin else 1)
        self.axes.set_xlim(first - 0.6, last + 0.6)
        return points


def _caption(points: pd.DataFrame, cut: int, min_students: int) -> str:
    few = f"fewer than {counted(min_students, 'student')}"
    if points["students"].max() >= min_students:
        return f"Not drawn: {counted(cut, 'point')} with {few}." * (cut > 0)
    return f"Every point has {few}." + f" Not drawn: {counted(cut, 'thinner point')}." * (cut > 0)


class _Canvas:
    """One figure that is redrawn for each curve, since setting up axes costs more than drawing."""

    def __init__(self, analysis: Analysis) -> None:
        self.figure = RedrawnFigure(figsize=(6, 4))
        upper = self.figure.add_axes((0.11, 0.32, 0.86, 0.5), xticks=[])
        self.errors = _ErrorRates(upper, analysis)
        self.students = self.figure.add_axes((0.11, 0.155, 0.86, 0.12))
        self.title = self.figure.text(0.11, 0.94, "", va="center", size=10, weight="bold")
        self.caption = self.figure.text(0.11, 0.012, "", size=7.5, color="#555555")
        self.counts = self.students.fill([0], [0], color=GREY, linewidth=0)[0]
        legend = self.errors.handles, self.errors.labels
        self.figure.legend(*legend, loc="center left", bbox_to_anchor=(0.095, 0.86), ncols=3)
        self.students.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        # Labels at fixed places spare matplotlib from measuring every tick label again.
        self.figure.text(0.54, 0.06, "Opportunity", ha="center")
        for height, label in ((0.57, "Error rate"), (0.215, "Students")):
            self.figure.text(0.012, height, label, va="center", rotation=90)
        for axes in (upper, self.students):
            axes.set_title("", y=1)
            axes.xaxis.set_label_coords(0, 0)
            axes.yaxis.set_label_coords(0, 0)
        curves = self.errors.band, *upper.lines, upper.spines["left"], upper.spines["bottom"]
        self.figure.changing = [*curves, self.students, self.title, self.caption]

    def draw(self, title: str, curve: pd.DataFrame) -> None:
        points = self.errors.draw(curve)
        x = points["opportunity"].to_numpy()
        self.title.set_text(plain_text(title, 60))
        self.caption.set_text(_caption(points, len(curve) - len(points), self.errors.min_students))
        bars = np.outer(points["students"], [0, 1, 1, 0])
        half = 0.4 if len(x) <= _CROWDED else 0.5
        self.counts.set_xy(
            np.column_stack([np.add.outer(x, [-half, -half, half, half]).ravel(), bars.ravel()])
        )
        most = points["students"].max()
        self.students.set(xlim=self.errors.axes.get_xlim(), ylim=(0, most), yticks=[0, most])


def plot_curve(analysis: Analysis, kc: int | None, axes: Axes | None) -> Axes:
    """One curve on a user's axes, in the user's own style."""
    name, curves = "" if kc is None else analysis.models[analysis.model].kcs[kc], analysis.curves
    if axes is None:
        from matplotlib import pyplot

        _, axes = pyplot.subplots()
    errors = _ErrorRates(axes, analysis)
    errors.draw(curves[curves["kc"] == name])
    axes.legend(errors.handles, errors.labels)
    axes.set(xlabel="Opportunity", ylabel="Error rate")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.set_title(plain_text(name or f"All KCs of {analysis.kc_model}"), parse_math=False)
    return axes


def _draw_groups(analysis: Analysis, stem: Path, formats: Sequence[str]) -> None:
    """Each group's observed curve of all KCs together."""
    curves, least = analysis.tables["group_curves"], analysis.options.thresholds.min_students
    groups = {str(name): own for name, own in curves[curves["kc"] == ""].groupby("group")}
    with figure_style([*groups, str(analysis.options.group)]):
        figure = Figure(figsize=(6, 4), layout="constrained")
        axes, styles = figure.subplots(), zip(cycle(SERIES_COLOURS), cycle(MARKERS))
        for curve, (colour, marker) in zip(groups.values(), styles, strict=False):
            points = visible_points(curve, least)
            observed = axes.plot([], [], color=colour, marker=marker, linewidth=1)[0]
            _show_observed(observed, points, least)
            axes.add_collection(PolyCollection(_bands(points), color=colour, alpha=0.12, lw=0))
        axes.autoscale_view()
        axes.legend(axes.lines, [plain_text(name, 40, 1) for name in groups])
        axes.set_title(plain_text(f"All KCs by {analysis.options.group}", 60), weight="bold")
        axes.set(xlabel="Opportunity", ylabel="Error rate, with 95% interval", ylim=(0, 1.005))
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        write_figure(figure, stem, formats)


def draw_curves(
    analysis: Analysis, kcs: Sequence[int], folder: Path, formats: Sequence[str]
) -> None:
    """The overall curve, that of each group, and those of `kcs`."""
    if analysis.options.group is not None:
        _draw_groups(analysis, folder / "groups", formats)
    by_kc, names = analysis.curves.groupby("kc"), analysis.models[analysis.model].kcs
    curves = [(f"All KCs of {analysis.kc_model}", "all_kcs", by_kc.get_group(""))]
    curves += [(names[k], file_stem(k + 1, names[k]), by_kc.get_group(names[k])) for k in kcs]
    with figure_style([title for title, *_ in curves]):
        canvas = _Canvas(analysis)
        for title, stem, points in tracked(curves, "Drawing curves", len(curves)):
            canvas.draw(title, points)
            write_figure(canvas.figure, folder / stem, formats)
