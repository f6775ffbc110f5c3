"""Fitting samples whole and fold by fold, in parallel."""

from collections.abc import Sequence
from dataclasses import dataclass

from skillfit.afm.blocks import cut_blocks
from skillfit.afm.design import Design
from skillfit.afm.parameters import predict
from skillfit.afm.solver import Solution, fit_afm, fit_afm_s
from skillfit.arrays import Floats, Ints, Mask, sum_by
from skillfit.parallel import Workers, run_tasks
from skillfit.settings import AFM, AFM_S
from skillfit.study.folds import Split
from skillfit.study.sample import BASELINE, Sample

# From this size on a fit spends its time inside NumPy, so threads work, and they share the data.
_THREADS_FROM_STEPS = 200_000
# Fits at once hold at most this many entries between them, which is about 5 GiB.
_ENTRIES_AT_ONCE = 80_000_000


@dataclass(frozen=True, eq=False)
class FoldScore:
    """`squared_errors` has the sum over each student's held-out steps."""

    model: str
    cv_type: str
    repeat: int
    fold: int
    squared_errors: Floats
    steps: int
    converged: bool


@dataclass(frozen=True, eq=False)
class SampleResult:
    """`solutions` always has AFM's, from which AFM+S starts, unless no whole fit was asked for."""

    sample: Sample
    models: tuple[str, ...]
    solutions: dict[str, Solution]
    scores: list[FoldScore]


def fit_models(design: Design, correct: Mask, models: Sequence[str]) -> dict[str, Solution]:
    data = cut_blocks(design, correct)
    solutions = {AFM: fit_afm(data)}
    if AFM_S in models:
        solutions[AFM_S] = fit_afm_s(data, solutions[AFM])
    return solutions


def predict_held_out(
    design: Design, correct: Mask, held_out: Mask, models: Sequence[str]
) -> dict[str, tuple[Floats, bool]]:
    """Each model's P(correct) for the held-out steps, and whether its fit converged.

    The fit starts afresh and sees the other steps only.
    """
    training, students, kcs = design.where(~held_out).renumbered()
    solutions = fit_models(training, correct[~held_out], models)
    test = design.where(held_out)
    return {
        model: (predict(test, solution.parameters.select(students, kcs)), solution.converged)
        for model, solution in solutions.items()
        if model in models
    }


def _run(
    design: Design, correct: Mask, models: Sequence[str], split: Split | None, fold: int
) -> dict[str, Solution] | list[FoldScore]:
    if split is None:
        return fit_models(design, correct, models)
    held_out = split.fold == fold
    student: Ints = design.student[held_out]
    scores = []
    for model, (probability, converged) in predict_held_out(
        design, correct, held_out, models
    ).items():
        errors = sum_by(student, (probability - correct[held_out]) ** 2, design.students)
        where = split.cv_type, split.repeat, fold + 1
        scores.append(FoldScore(model, *where, errors, len(student), converged))
    return scores


def fit_samples(
    samples: Sequence[Sample],
    models: tuple[str, ...],
    splits: Sequence[Split],
    workers: Workers,
    whole: bool = True,
) -> list[SampleResult]:
    results = [
        SampleResult(s, (AFM,) if s.kc_model == BASELINE else models, {}, []) for s in samples
    ]
    parts: list[tuple[Split | None, int]] = [(None, 0)] * whole
    parts += [(split, fold) for split in splits for fold in range(split.folds)]
    plan = [(result, part) for result in results for part in parts]
    tasks = [(r.sample.design, r.sample.correct, r.models, *part) for r, part in plan]
    entries = max(len(sample.design.kc) for sample in samples)
    large = entries >= _THREADS_FROM_STEPS
    # AFM takes about 2 ms + 0.2 us an entry, and AFM+S ten times that.
    seconds = len(tasks) * (0.002 + 2e-7 * entries) * (11 if AFM_S in models else 1)
    done = run_tasks(
        _run,
        tasks,
        workers=workers,
        label="Fitting",
        expected_seconds=seconds,
        threads=max(_ENTRIES_AT_ONCE // entries, 1) if large else None,
    )
    for found, (result, _) in zip(done, plan, strict=True):
        if isinstance(found, dict):
            result.solutions.update(found)
        else:
            result.scores.extend(found)
    return results
