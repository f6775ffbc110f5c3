"""Learning-curve figures: observed and predicted error, above the number of students."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from skillfit.data.columns import Columns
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

_LINES = {
    AFM: {"color": BLUE, "linestyle": "--", "zorder": 3},
    AFM_S: {"color": ORANGE, "linestyle": "-"},
}
_MOST_MARKERS = 80


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    image: str


class _Canvas:
    """One figure that is redrawn for each curve, since setting up axes costs more than drawing."""

    def __init__(self, models: Sequence[str]) -> None:
        self.figure = Figure(figsize=(6, 4))
        self.errors = self.figure.add_axes((0.11, 0.29, 0.86, 0.53))
        self.students = self.figure.add_axes((0.11, 0.11, 0.86, 0.13))
        self.title = self.figure.text(0.11, 0.94, "", va="center", size=10, weight="bold")
        self.band = self.errors.fill([0], [0], color="#e2e2e2", linewidth=0)[0]
        self.observed = self.errors.plot([], [], color=BLACK, linewidth=1, markersize=3)[0]
        self.lines = {m: self.errors.plot([], [], linewidth=1.7, **_LINES[m])[0] for m in models}  # type: ignore[arg-type]
        self.counts = self.students.fill([0], [0], color=GREY, linewidth=0)[0]
        handles: list[Any] = [(self.band, self.observed), *self.lines.values()]
        self.figure.legend(
            handles,
            ["Observed, with 95% interval", *models],
            loc="center left",
            bbox_to_anchor=(0.095, 0.86),
            ncols=3,
        )
        self.errors.set(xticks=[], ylim=(0, 1.005))
        self.errors.yaxis.set_major_formatter(PercentFormatter(1, 0))
        self.students.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        # Labels at fixed places spare matplotlib from measuring every tick label again.
        self.figure.text(0.54, 0.015, "Opportunity", ha="center")
        for height, label in ((0.555, "Error rate"), (0.175, "Students")):
            self.figure.text(0.012, height, label, va="center", rotation=90)

    def draw(self, title: str, points: Columns) -> None:
        x = points["opportunity"]
        self.title.set_text(plain_text(title, 60))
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
        bars = np.outer(points["students"], [0, 1, 1, 0])
        half = 0.4 if len(x) <= _MOST_MARKERS else 0.5
        self.counts.set_xy(
            np.column_stack([np.add.outer(x, [-half, -half, half, half]).ravel(), bars.ravel()])
        )
        most = points["students"].max()
        self.students.set(ylim=(0, most), yticks=[0, most])
        for axes in (self.errors, self.students):
            axes.set_xlim(x[0] - 0.6, x[-1] + 0.6)


def draw_curves(
    analysis: Analysis, kcs: Sequence[int], folder: Path, formats: Sequence[str]
) -> list[Picture]:
    """The overall curve, then those of `kcs`."""
    names, categories = analysis.categories["kc"], analysis.categories
    curves = [(f"All KCs of {analysis.kc_model}", "", "all_kcs", analysis.curves.overall)]
    for kc in kcs:
        caption = f"{categories['category'][kc].capitalize()}: {categories['reason'][kc]}."
        curves.append((names[kc], caption, file_stem(kc + 1, names[kc]), analysis.curves.of_kc(kc)))
    pictures = []
    with figure_style([title for title, *_ in curves]):
        canvas = _Canvas(list(analysis.models))
        for title, caption, stem, points in tracked(curves, "Drawing curves", len(curves)):
            canvas.draw(title, points)
            pictures.append(
                Picture(title, caption, save_figure(canvas.figure, folder / stem, formats))
            )
    return pictures
