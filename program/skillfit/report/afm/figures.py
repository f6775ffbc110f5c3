"""Learning-curve figures: observed and predicted error, above the number of students."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from skillfit.progress import tracked
from skillfit.report.figures import (
    BLACK,
    BLUE,
    GREY,
    ORANGE,
    figure_style,
    file_stem,
    plain_text,
    save_figure,
)
from skillfit.settings import AFM, AFM_S
from skillfit.study.analysis import Analysis
from skillfit.study.curves import rate_column

_LINES: dict[str, dict[str, Any]] = {
    AFM: {"color": BLUE, "linestyle": "--", "zorder": 3},
    AFM_S: {"color": ORANGE, "linestyle": "-"},
}
_MOST_MARKERS = 80


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    image: str


class _ErrorRates:
    """The observed and predicted error rates on some axes. They can be drawn again and again."""

    def __init__(self, axes: Axes, models: Sequence[str]) -> None:
        self.axes = axes
        self.band = axes.fill([0], [0], color="#e2e2e2", linewidth=0)[0]
        self.observed = axes.plot([], [], color=BLACK, linewidth=1, markersize=3)[0]
        self.lines = {m: axes.plot([], [], linewidth=1.7, **_LINES.get(m, {}))[0] for m in models}
        self.handles: list[Any] = [(self.band, self.observed), *self.lines.values()]
        self.labels = ["Observed, with 95% interval", *models]
        axes.set_ylim(0, 1.005)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))

    def draw(self, points: pd.DataFrame) -> None:
        x = points["opportunity"].to_numpy()
        self.observed.set_data(x, points["error_rate"])
        self.observed.set_marker("o" if len(x) <= _MOST_MARKERS else "")
        wide = x if len(x) > 1 else x + np.array([-0.1, 0.1])
        low, high = (
            np.broadcast_to(points[end], wide.shape) for end in ("error_low", "error_high")
        )
        self.band.set_xy(np.column_stack([np.r_[wide, wide[::-1]], np.r_[low, high[::-1]]]))
        for model, line in self.lines.items():
            line.set_data(x, points[rate_column(model)])
            line.set_marker("_" if len(x) == 1 else "")
        self.axes.set_xlim(x[0] - 0.6, x[-1] + 0.6)


class _Canvas:
    """One figure that is redrawn for each curve, since setting up axes costs more than drawing."""

    def __init__(self, models: Sequence[str]) -> None:
        self.figure = Figure(figsize=(6, 4))
        self.errors = _ErrorRates(self.figure.add_axes((0.11, 0.29, 0.86, 0.53), xticks=[]), models)
        self.students = self.figure.add_axes((0.11, 0.11, 0.86, 0.13))
        self.title = self.figure.text(0.11, 0.94, "", va="center", size=10, weight="bold")
        self.counts = self.students.fill([0], [0], color=GREY, linewidth=0)[0]
        legend = self.errors.handles, self.errors.labels
        self.figure.legend(*legend, loc="center left", bbox_to_anchor=(0.095, 0.86), ncols=3)
        self.students.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        # Labels at fixed places spare matplotlib from measuring every tick label again.
        self.figure.text(0.54, 0.015, "Opportunity", ha="center")
        for height, label in ((0.555, "Error rate"), (0.175, "Students")):
            self.figure.text(0.012, height, label, va="center", rotation=90)

    def draw(self, title: str, points: pd.DataFrame) -> None:
        x = points["opportunity"].to_numpy()
        self.title.set_text(plain_text(title, 60))
        self.errors.draw(points)
        bars = np.outer(points["students"], [0, 1, 1, 0])
        half = 0.4 if len(x) <= _MOST_MARKERS else 0.5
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
    errors = _ErrorRates(axes, list(analysis.models))
    errors.draw(curves[curves["kc"] == name])
    axes.legend(errors.handles, errors.labels)
    axes.set(xlabel="Opportunity", ylabel="Error rate")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.set_title(plain_text(name or f"All KCs of {analysis.kc_model}"), parse_math=False)
    return axes


def draw_curves(
    analysis: Analysis, kcs: Sequence[int], folder: Path, formats: Sequence[str]
) -> list[Picture]:
    """The overall curve, then those of `kcs`."""
    by_kc = analysis.curves.groupby("kc")
    curves = [(f"All KCs of {analysis.kc_model}", "", "all_kcs", by_kc.get_group(""))]
    for at, kc, category, reason in analysis.tables["kc_categories"].iloc[kcs].itertuples():
        caption = f"{category.capitalize()}: {reason}."
        curves.append((kc, caption, file_stem(at + 1, kc), by_kc.get_group(kc)))
    pictures = []
    with figure_style([title for title, *_ in curves]):
        canvas = _Canvas(list(analysis.models))
        for title, caption, stem, points in tracked(curves, "Drawing curves", len(curves)):
            canvas.draw(title, points)
            pictures.append(
                Picture(title, caption, save_figure(canvas.figure, folder / stem, formats))
            )
    return pictures
