"""Figures for comparisons: the gap to the best model, and the paper's slip rates."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from skillfit.report.figures import BLUE, GREY, ORANGE, figure_style, plain_text, save_figure
from skillfit.settings import AFM, AFM_S
from skillfit.study.comparison import FileComparison

_MARKS = {AFM: (BLUE, "o", -0.15), AFM_S: (ORANGE, "s", 0.15)}


def draw_gaps(comparison: FileComparison, stem: Path, formats: Sequence[str]) -> str | None:
    """None where no cross-validation ran."""
    ranking = comparison.ranking
    cv_type, best = ranking.criterion.removesuffix("_rmse"), ranking.candidates[0].fitted
    gaps = [
        row
        for row in comparison.differences_to_best.to_dict("records")
        if row["cv_type"] == cv_type
    ]
    if not gaps:
        return None
    gaps.append(
        {"kc_model": best.kc_model, "model": best.name, "rmse_difference": 0, "low": 0, "high": 0}
    )
    names = list(dict.fromkeys(candidate.fitted.kc_model for candidate in ranking.candidates))
    with figure_style(names):
        figure = Figure(figsize=(6.5, 1.3 + 0.22 * len(names)), layout="constrained")
        axes = figure.subplots()
        axes.axvline(0, color=GREY, linewidth=0.8)
        for model, (colour, marker, offset) in _MARKS.items():
            if rows := [row for row in gaps if row["model"] == model]:
                y = [names.index(row["kc_model"]) + offset for row in rows]
                gap, low, high = (
                    [row[key] for row in rows] for key in ("rmse_difference", "low", "high")
                )
                axes.hlines(y, low, high, color=colour, linewidth=1)
                axes.plot(gap, y, marker, color=colour, markersize=3.5, label=model)
        axes.set_yticks(range(len(names)), [plain_text(name, 40, 1) for name in names])
        axes.set(
            ylim=(len(names) - 0.4, -0.6),
            xlabel=f"RMSE above the best ({cv_type} folds, 95% interval)",
        )
        figure.legend(loc="outside upper right", ncols=2)
        return save_figure(figure, stem, formats)


def draw_slip_rates(parameters: pd.DataFrame, stem: Path, formats: Sequence[str]) -> str:
    data_sets = list(dict.fromkeys(parameters["data_set"]))
    with figure_style(data_sets):
        figure = Figure(figsize=(6.5, 1 + 0.7 * len(data_sets)), layout="constrained")
        axes = figure.subplots()
        for at, name in enumerate(data_sets):
            slips = np.sort(parameters["slip_probability"][parameters["data_set"] == name])
            axes.boxplot(
                slips,
                positions=[at],
                widths=0.6,
                orientation="horizontal",
                showfliers=False,
                medianprops={"color": BLUE},
            )
            spread = np.resize([-0.12, 0, 0.12], len(slips))
            axes.plot(
                slips, at + spread, "o", color=ORANGE, markersize=3.5, alpha=0.7, clip_on=False
            )
        axes.set_yticks(range(len(data_sets)), [plain_text(name, 30) for name in data_sets])
        axes.set(xlabel="Slip probability of each KC", xlim=(0, max(axes.get_xlim()[1], 0.05)))
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        return save_figure(figure, stem, formats)
