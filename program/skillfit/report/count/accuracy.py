"""The tables, page and terminal summary of skill-count accuracy on simulated sets."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from skillfit.report.count.results import METHOD_NAMES
from skillfit.report.page import write_page
from skillfit.report.tables import write_csv, write_table
from skillfit.settings import Presentation
from skillfit.skills.learning.evaluation import SAME_SETS
from skillfit.skills.learning.scoring import Scores
from skillfit.skills.rules.criteria import SHORT_NAMES

_NAMES = METHOD_NAMES | {
    SAME_SETS: "Our network, trained from scratch on only the paper learners' sets",
    "trained": "The model from this run",
    "shipped": "The model that comes with skillfit",
}


def accuracy_summary(scores: Scores) -> str:
    """For each test, the share of exact answers of every method."""
    lines = []
    for test, rows in scores.accuracy().groupby("test", sort=False):
        first, others = rows.iloc[0], rows.iloc[1:].itertuples()
        lines.append(f"{test}: {_headline(first)}")
        if len(rows) > 1:
            lines.append(
                "  " + ", ".join(f"{_short_name(row.method)} {row.correct:.3f}" for row in others)
            )
    return "\n".join(lines)


def write_accuracy(
    folder: Path, scores: Scores, record: Mapping[str, Any], shown: Presentation
) -> None:
    accuracy, by_factor = scores.accuracy(), scores.accuracy_by_factor()
    write_table(folder / "accuracy.csv", accuracy, shown.table_formats)
    write_csv(folder / "accuracy_by_factor.csv", by_factor)
    write_csv(folder / "answers.csv", scores.answers)
    figures = {}
    if shown.plots:
        from skillfit.report.count.accuracy_figures import accuracy_figures

        figures = accuracy_figures(folder / "figures", by_factor, shown.plot_formats)
    names = accuracy["method"].map(_NAMES)
    accuracy = accuracy.assign(method=accuracy["method"].map(_short_name))
    tests = dict(list(accuracy.groupby("test", sort=False)))
    write_page(
        folder / "report.html",
        "count_accuracy.html",
        headlines=[f"{test}: {_headline(rows.iloc[0])}" for test, rows in tests.items()],
        tables={
            test: rows.drop(columns=["test", "sets"]).dropna(axis=1, how="all")
            for test, rows in tests.items()
        },
        figures=figures,
        names=accuracy[["method"]].assign(name=names).drop_duplicates(),
        record=record,
    )


def _short_name(method: str) -> str:
    return SHORT_NAMES.get(method, method)


def _headline(row: pd.Series) -> str:
    ratio = row["errors_over_best_paper_learner"]
    against = (
        "" if pd.isna(ratio) else f" It makes {ratio:.2f} times the best paper learner's errors."
    )
    return (
        f"the {row['method']} model is exact on {row['correct']:.3f} of {row['sets']:,} unseen "
        f"sets, and its 90% range covers {row['range_coverage']:.3f}.{against}"
    )
