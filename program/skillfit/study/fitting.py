"""Fitting samples whole and fold by fold, in parallel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from skillfit.afm.additive import fit_afm
from skillfit.afm.blocks import Blocks
from skillfit.afm.design import Design
from skillfit.afm.laplace import fit_mixed
from skillfit.afm.slip_search import fit_afm_s, fit_afm_s_from_pilot
from skillfit.afm.solution import Solution
from skillfit.arrays import Floats, Mask, sum_by
from skillfit.parallel import Workers, run_tasks
from skillfit.settings import AFM, AFM_S, MIXED_MODELS, PFA
from skillfit.study.folds import Split
from skillfit.study.history import with_outcome_counts
from skillfit.study.model import check_size, terms_of
from skillfit.study.sample import BASELINE, Sample
from skillfit.study.tally import EXACT_STEPS, FoldScore, RepeatScore, tally_steps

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


def fit_models(
    design: Design, correct: Mask, models: Sequence[str], *, to_predict: bool = False
) -> dict[str, Solution]:
    """Mixed models get item effects if the design has items.

    A fit that is only `to_predict` need not have the exact likelihood of a large mixed model, and
    a large AFM+S tries its starts on some of the students only.
    """
    if PFA in models and not design.tag_covariates:
        design = with_outcome_counts(design, correct)
    data, solutions = Blocks(design, correct), {}
    for model in models:
        if model in MIXED_MODELS:
            terms = terms_of(model, design.item is not None)
            solutions[model] = fit_mixed(data, terms, exact_value=not to_predict)
        elif AFM not in solutions:
            solutions[AFM] = fit_afm(data)
    if AFM_S in models:
        piloted = (
            fit_afm_s_from_pilot(data, solutions[AFM], design, correct) if to_predict else None
        )
        solutions[AFM_S] = piloted or fit_afm_s(data, solutions[AFM])
    return solutions


def predict_held_out(
    design: Design, correct: Mask, held_out: Mask, models: Sequence[str]
) -> dict[str, tuple[Floats, bool]]:
    """Each model's P(correct) for the held-out steps, and whether its fit converged.

    The fit starts afresh and sees the other steps' outcomes only. PFA's predictions, but not its
    fit, use all of a student's earlier outcomes.
    """
    training = test = design
    if PFA in models:
        training = with_outcome_counts(design, correct, hidden=held_out)
        test = with_outcome_counts(design, correct)
    training, levels = training.where(~held_out).renumbered()
    solutions = fit_models(training, correct[~held_out], models, to_predict=True)
    test = test.where(held_out)
    return {m: (solutions[m].select(levels).predict(test), solutions[m].converged) for m in models}


def _run(
    design: Design, correct: Mask, models: Sequence[str], split: Split | None, fold: int, keep: bool
) -> dict[str, Any]:
    """By model, the `Solution` of all steps or the `FoldScore` of a split."""
    if split is None:
        return fit_models(design, correct, models)
    held_out = split.fold == fold
    predicted = predict_held_out(design, correct, held_out, models)
    student, outcome = design.student[held_out], correct[held_out]
    exact, scores = len(design) <= EXACT_STEPS, {}
    for model, (probability, converged) in predicted.items():
        errors = sum_by(student, (probability - outcome) ** 2, design.students)
        tally = tally_steps(probability, outcome, exact)
        scores[model] = FoldScore(tally, errors, converged, probability if keep else None)
    return scores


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
        (r.sample.design, r.sample.correct, r.models, *part, keep_predictions) for r, part in plan
    ]
    tags = max(len(sample.design.kc) for sample in samples)
    # AFM takes about 2 ms + 0.2 us a tag, and the other models ten times that.
    seconds = len(tasks) * (0.002 + 2e-7 * tags) * (1 if models == (AFM,) else 11)
    done = run_tasks(
        _run,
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
