"""The figures of a skill count: probabilities, scree plots and loadings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from skillfit.report.figures import BLUE, GREY, ORANGE, figure_style, plain_text, save_figure
from skillfit.skills.count import Count
from skillfit.skills.grouping.groups import ItemGroups

_MOST_EIGENVALUES = 30
_MOST_NAMED_ITEMS = 60


def count_figures(
    folder: Path, result: Count, groups: ItemGroups, formats: Sequence[str]
) -> dict[str, str]:
    """Save each figure in `folder`, and return their data URIs by name."""
    with figure_style(result.responses.items[:_MOST_NAMED_ITEMS]):
        figures = {
            "probabilities": _probabilities(result),
            "scree": _scree(result),
            "loadings": _loadings(groups),
        }
        return {name: save_figure(each, folder / name, formats) for name, each in figures.items()}


def _probabilities(result: Count) -> Figure:
    figure = Figure((6.4, 2.8), layout="constrained")
    axes = figure.subplots()
    counts, (low, high) = np.arange(1, len(result.posterior) + 1), result.range
    inside = (low <= counts) & (counts <= high)
    axes.bar(counts[inside], result.posterior[inside], color=BLUE, label="In the 90% range")
    axes.bar(counts[~inside], result.posterior[~inside], color=GREY)
    axes.set_xticks(counts, [*map(str, counts[:-1]), f"{counts[-1]}+"])
    axes.set(xlabel="Skills", ylabel="Probability", ylim=(0, 1))
    axes.legend(loc="upper right" if result.skills < 10 else "upper left")
    return figure


def _scree(result: Count) -> Figure:
    figure = Figure((6.4, 3), layout="constrained")
    classic, scaled = figure.subplots(1, 2)
    eigenvalues = result.correlations.eigenvalues[:_MOST_EIGENVALUES]
    thresholds = result.parallel_thresholds[: len(eigenvalues)]
    _eigenvalues(classic, eigenvalues, thresholds, "Parallel analysis", result.skills)
    classic.set(title="Tetrachoric correlations", ylabel="Eigenvalue")
    spectrum = result.measured.spectrum
    _eigenvalues(scaled, spectrum, np.ones(len(spectrum)), "Noise edge", result.skills)
    scaled.set(title="Responses, scaled by their noise", ylabel="Eigenvalue / noise edge")
    return figure


def _eigenvalues(
    axes: Axes, values: np.ndarray, reference: np.ndarray, label: str, skills: int
) -> None:
    ranks = np.arange(1, len(values) + 1)
    # Smoothing leaves eigenvalues of about 1e-10, which would take up the whole log scale.
    values = np.where(values > 0.01, values, np.nan)
    axes.plot(ranks, values, "o-", color=GREY, markersize=3, linewidth=1)
    axes.axvline(skills + 0.5, color=BLUE, linewidth=1, label="Recommended count")
    axes.plot(ranks, np.where(reference > 0.01, reference, np.nan), "--", color=ORANGE, label=label)
    axes.set(xlabel="Component", yscale="log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.legend(loc="upper right")


def _loadings(groups: ItemGroups) -> Figure:
    pattern = groups.loadings.pattern
    items, skills = pattern.shape
    order = groups.members.index.to_numpy()
    named = items <= _MOST_NAMED_ITEMS
    figure = Figure((6.4, 1 + 0.13 * max(items, 10) if named else 5), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(
        pattern[order], cmap="RdBu", vmin=-1, vmax=1, aspect="auto", interpolation="nearest"
    )
    axes.set_xticks(range(skills), [str(skill) for skill in range(1, skills + 1)])
    labels = [plain_text(name, 40, 1) for name in groups.items["item"].iloc[order]] * named
    axes.set_yticks(range(len(labels)), labels, fontsize=7)
    axes.set(xlabel="Skill", ylabel="" if named else f"{items:,} items, by skill")
    figure.colorbar(image, label="Loading", aspect=30)
    return figure
