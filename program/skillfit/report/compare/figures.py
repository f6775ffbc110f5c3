"""Figures for comparisons: the gap to the best model, and the paper's slip rates."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from skillfit.report.compare.gaps import axis_limit, ranking_with_gaps
from skillfit.report.figures import (
    BLUE,
    GREY,
    MODEL_STYLES,
    ORANGE,
    figure_style,
    file_stem,
    plain_text,
    write_figure,
)
from skillfit.study.comparison import ComparedFiles


def draw_comparison(comparison: ComparedFiles, folder: Path, formats: Sequence[str]) -> None:
    for at, file in enumerate(comparison.files, 1):
        if "low" in (gaps := ranking_with_gaps(file)):
            _draw_gaps(gaps, folder / file_stem(at, file.name), formats)
    if comparison.options.paper:
        _draw_slip_rates(comparison.tables["paper_parameters"], folder / "slip_rates", formats)


def _draw_gaps(gaps: pd.DataFrame, stem: Path, formats: Sequence[str]) -> None:
    names, models = pd.Index(gaps["kc_model"].unique()), sorted(set(gaps["model"]))
    limit, cv_type = axis_limit(gaps), gaps["ranked_by"].iloc[0].removesuffix("_rmse")
    with figure_style(names.tolist()):
        figure = Figure(figsize=(6.5, 1.3 + 0.22 * len(names)), layout="constrained")
        axes = figure.subplots()
        axes.axvline(0, color=GREY, linewidth=0.8)
        for at, (model, (colour, _, marker)) in enumerate(zip(models, MODEL_STYLES, strict=False)):
            rows = gaps[gaps["model"] == model]
            y = names.get_indexer(rows["kc_model"]) + 0.6 * ((at + 0.5) / len(models) - 0.5)
            gap = rows["rmse_difference"].to_numpy()
            low, high = (rows[end].clip(upper=limit) for end in ("low", "high"))
            far = gap > limit
            axes.hlines(y, low, high, color=colour, linewidth=1)
            axes.plot(gap[~far], y[~far], marker, color=colour, markersize=3.5, label=model)
            axes.plot(gap[far].clip(max=limit), y[far], ">", color=colour, markersize=4)
        axes.set_yticks(range(len(names)), [plain_text(name, 40, 1) for name in names])
        beyond = "\nArrows lie beyond the axis" * bool(gaps["rmse_difference"].max() > limit)
        axes.set(
            ylim=(len(names) - 0.4, -0.6),
            xlabel=f"RMSE above the best ({cv_type} folds, 95% interval){beyond}",
        )
        figure.legend(loc="outside upper right", ncols=len(models))
        write_figure(figure, stem, formats)


def _draw_slip_rates(parameters: pd.DataFrame, stem: Path, formats: Sequence[str]) -> None:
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
        write_figure(figure, stem, formats)
