"""Fitting samples whole and fold by fold, in parallel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from skillfit.afm.solution import Solution
from skillfit.parallel import Workers, run_tasks
from skillfit.settings import AFM
from skillfit.study.fit_task import fit_or_score
from skillfit.study.folds import Split
from skillfit.study.model import check_size
from skillfit.study.sample import BASELINE, Sample
from skillfit.study.tally import FoldScore, RepeatScore

# From this size on fits run as threads, which share the data. Smaller ones would take turns.
_THREADS_FROM_TAGS = 5_000_000
# Fits at once hold at most this many tags between them, which is about 5 GiB.
_TAGS_AT_ONCE = 80_000_000


@dataclass(frozen=True, eq=False)
class SampleResult:
    """`solutions` are those of all steps, if asked for. AFM+S brings AFM's, its start."""

    sample: Sample
    models: tuple[str, ...]
    solutions: dict[str, Solution]
    scores: list[RepeatScore]


def fit_samples(
    samples: Sequence[Sample],
    models: tuple[str, ...],
    splits: Sequence[Split],
    workers: Workers,
    whole: bool = True,
    keep_predictions: bool = False,
) -> list[SampleResult]:
    return start_fitting(samples, models, splits, workers, whole, keep_predictions)()


def can_run_beside(sample: Sample) -> bool:
    """Whether the folds leave room for the adjusted fits, which take as much as three do."""
    return len(sample.design.kc) <= _TAGS_AT_ONCE // 4


def start_fitting(
    samples: Sequence[Sample],
    models: tuple[str, ...],
    splits: Sequence[Split],
    workers: Workers,
    whole: bool,
    keep_predictions: bool,
) -> Callable[[], list[SampleResult]]:
    """The call that gives the results. Large samples may be fitted beside the caller until then."""
    results = [
        SampleResult(s, (AFM,) if s.kc_model == BASELINE else models, {}, []) for s in samples
    ]
    for result in results:
        for model in result.models:
            check_size(model, result.sample.design)
    parts: list[tuple[Split | None, int]] = [(None, 0)] * whole
    parts += [(split, fold) for split in splits for fold in range(split.folds)]
    plan = [(result, part) for result in results for part in parts]
    tasks = [
        (r.sample.design, r.sample.correct, r.models, split and split.fold, fold, keep_predictions)
        for r, (split, fold) in plan
    ]
    tags = max(len(sample.design.kc) for sample in samples)
    # AFM takes about 2 ms + 0.2 us a tag, and the other models ten times that.
    seconds = len(tasks) * (0.002 + 2e-7 * tags) * (1 if models == (AFM,) else 11)
    done = run_tasks(
        fit_or_score,
        tasks,
        workers=workers,
        label="Fitting",
        expected_seconds=seconds,
        at_once=max(_TAGS_AT_ONCE // tags, 1),
        as_threads=tags >= _THREADS_FROM_TAGS,
    )
    return partial(_gather, results, [(result, split) for result, (split, _) in plan], done)


def _gather(
    results: list[SampleResult],
    plan: list[tuple[SampleResult, Split | None]],
    done: Iterator[dict[str, Any]],
) -> list[SampleResult]:
    folds: list[dict[str, FoldScore]] = []
    for found, (result, split) in zip(done, plan, strict=True):
        if split is None:
            result.solutions.update(found)
            continue
        folds.append(found)
        if len(folds) == split.folds:
            for model in result.models:
                result.scores.append(RepeatScore.of(model, split, [each[model] for each in folds]))
            folds = []
    return results
