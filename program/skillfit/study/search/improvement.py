"""A search of one KC model, from the steps to its tables."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from skillfit.arrays import Ints, Mask
from skillfit.data.steps import Steps
from skillfit.data.tags import JOIN, Tags
from skillfit.parallel import Workers, run_tasks
from skillfit.read.header import HIERARCHY, ITEM_PARTS, KC, PROBLEM, STEP, qualified
from skillfit.settings import AfmOptions, SearchOptions, Validation
from skillfit.study.analysis import Analysis
from skillfit.study.folds import Split, make_splits
from skillfit.study.sample import Sample, select_sample
from skillfit.study.search.greedy import SearchPath, find_moves
from skillfit.study.search.held_out import Fold, held_out_table, search_fold
from skillfit.study.search.inputs import factor_levels, make_log, name_levels, tags_of_items
from skillfit.study.search.moves import DIFFICULTY, TRANSFER
from skillfit.study.search.naming import name_kcs
from skillfit.study.search.practice import Log
from skillfit.study.search.splits import Scope
from skillfit.study.search.tables import move_tables

RESULT_MODEL, TRANSFER_MODEL = "Search", "Search transfer"
_TITLES = dict(zip(ITEM_PARTS, (HIERARCHY, PROBLEM, STEP), strict=True))
# A search and its fits take about this long for each tag of a step.
_SECONDS_A_TAG = 5e-6


@dataclass(frozen=True, eq=False, repr=False)
class Improvement:
    """`start` and `result` are AFM's fits, and `tables` are by the names of their files.

    `kcs` has each item's KCs in RESULT_MODEL and in TRANSFER_MODEL. The search starts from one
    set of KCs an item and counts opportunities itself: `overruled` steps had other KCs in the
    file, and `recounted` ones other opportunities. `skipped` says why no folds could run, if so.
    """

    kc_model: str
    options: SearchOptions
    workers: Workers
    kcs: dict[str, list[list[str]]]
    start: Analysis
    result: Analysis
    tables: dict[str, pd.DataFrame]
    skipped: dict[str, str]
    overruled: int
    recounted: int

    @classmethod
    def of(cls, steps: Steps, options: SearchOptions, workers: Workers) -> Self:
        kc_model, plan = steps.choose_kc_model(options.kc_model), options.validation
        start = tags_of_items(steps, kc_model, steps.tags(kc_model))
        scope, first = _scope(steps, options), start.tags.kc
        before = steps.with_kc_model(kc_model, _lists(start.tags, first.tolist()))
        sample, log = select_sample(before, kc_model), make_log(steps, start.tags)
        splits, skipped = make_splits(before, [sample], plan.repeats_by_type, plan.folds, plan.seed)
        path, folds = _search(log, first.codes, scope, _folds(steps, sample, splits), workers)

        links = steps.items.iloc[start.tags.step].reset_index(drop=True)
        names = np.array(name_kcs(first.categories.tolist(), path.moves, links), object)
        kcs = {
            model: _lists(start.tags, names[path.kcs[evidence]].tolist())
            for model, evidence in ((RESULT_MODEL, DIFFICULTY), (TRANSFER_MODEL, TRANSFER))
        }
        result = _fit(steps.with_kc_model(RESULT_MODEL, kcs[RESULT_MODEL]), RESULT_MODEL, workers)
        scored = np.bincount(log.student[log.outcome != 0], minlength=len(steps.student.categories))
        tables = move_tables(path.moves, folds, names, log, links)
        tables |= {
            "held_out": held_out_table(splits, folds, scored),
            "model_fit": pd.DataFrame([result.stats]),
        }
        return cls(
            kc_model=kc_model,
            options=options,
            workers=workers,
            kcs=kcs,
            start=_fit(before, kc_model, workers) if path.moves else result,
            result=result,
            tables=tables,
            skipped=skipped,
            overruled=start.overruled,
            recounted=_recounted(steps, kc_model),
        )

    @property
    def steps(self) -> Steps:
        """The steps, with the KC model "Search" added."""
        return self.result.fitted.steps

    @property
    def kc_table(self) -> pd.DataFrame:
        """A row an item. "KC (Search transfer)" has its KCs before any move on difficulty."""
        items = self.steps.items[list(self.steps.header.item_columns())].rename(columns=_TITLES)
        cells = {qualified(KC, model): map(JOIN.join, kcs) for model, kcs in self.kcs.items()}
        return items.assign(**{title: list(kcs) for title, kcs in cells.items()})


def _scope(steps: Steps, options: SearchOptions) -> Scope:
    factors = factor_levels(steps, options.factors) if "factors" in options.split_by else None
    names = name_levels(steps) if "names" in options.split_by else None
    return Scope(tuple(filter(None, (factors, names))), "data" in options.split_by)


def _lists(tags: Tags, kcs: list[str]) -> list[list[str]]:
    """Each item's KCs, from each link's."""
    return [kcs[start:end] for start, end in pairwise([0, *np.cumsum(tags.count).tolist()])]


def _folds(steps: Steps, sample: Sample, splits: Sequence[Split]) -> list[Mask]:
    """The students that each fold holds out."""
    student, everyone = steps.student.codes[sample.rows], np.arange(len(steps.student.categories))
    return [
        np.isin(everyone, student[split.fold == fold])
        for split in splits
        for fold in range(split.folds)
    ]


def _search(
    log: Log, kc: Ints, scope: Scope, folds: Sequence[Mask], workers: Workers
) -> tuple[SearchPath, list[Fold]]:
    tasks = [(find_moves, log, kc, scope), *((search_fold, log, kc, scope, f) for f in folds)]
    seconds = len(tasks) * len(log.step) * _SECONDS_A_TAG
    path, *done = run_tasks(
        operator.call, tasks, workers=workers, label="Searching", expected_seconds=seconds
    )
    return path, done


def _fit(steps: Steps, kc_model: str, workers: Workers) -> Analysis:
    return Analysis.of(steps, AfmOptions(kc_model, "afm", Validation(("none",))), workers)


def _recounted(steps: Steps, kc_model: str) -> int:
    """The steps whose opportunities in the file are not those that a count gives."""
    tags = steps.tags(kc_model)
    differs = tags.counted(steps.student.codes, steps.rank).opportunity != tags.opportunity
    return int(steps.usable(kc_model)[np.unique(tags.step[differs])].sum())
