"""Accuracy by missingness, students, items and skills: one figure for each test."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from skillfit.report.figures import BLACK, figure_style, save_figure
from skillfit.skills.learning.paper_learners import LEARNERS
from skillfit.skills.learning.scoring import FACTORS
from skillfit.skills.rules.criteria import RULES, SHORT_NAMES


def accuracy_figures(
    folder: Path, by_factor: pd.DataFrame, formats: Sequence[str]
) -> dict[str, str]:
    """Save each test's figure in `folder`, and return their data URIs by test."""
    with figure_style():
        return {
            test: save_figure(_figure(rows), folder / f"accuracy_{test}", formats)
            for test, rows in by_factor.groupby("test", sort=False)
        }


def _figure(rows: pd.DataFrame) -> Figure:
    figure = Figure((8, 5.6), layout="constrained")
    panels = figure.subplots(2, 2, sharey=True).ravel()
    leader = rows["method"].iloc[0]
    for axes, (factor, label) in zip(panels, FACTORS.items(), strict=True):
        for method, line in rows[rows["factor"] == factor].groupby("method", sort=False):
            axes.plot(
                line["level"],
                line["correct"],
                label=SHORT_NAMES.get(method, method),
                **_style(method, leader),
            )
        axes.set(xlabel=label, ylim=(-0.03, 1.03))
    figure.supylabel("Share of exact answers", fontsize=9)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def _style(method: str, leader: str) -> dict[str, Any]:
    """Networks are black, the paper's learners solid and the rules dotted."""
    colours = colormaps["tab10"]
    if method in LEARNERS:
        return {"color": colours(list(LEARNERS).index(method)), "marker": "s", "markersize": 3}
    if method in RULES:
        return {"color": colours(9 - list(RULES).index(method)), "linestyle": ":", "marker": "."}
    line = {"linewidth": 2.2} if method == leader else {"linestyle": "--", "linewidth": 1.2}
    return {"color": BLACK, "marker": "o", "markersize": 4, "zorder": 3} | line
