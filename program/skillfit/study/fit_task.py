"""What a worker does with one sample or fold. It imports no pandas, and so starts sooner."""

from collections.abc import Sequence
from typing import Any

from skillfit.afm.additive import fit_afm
from skillfit.afm.blocks import Blocks
from skillfit.afm.design import Design
from skillfit.afm.laplace import fit_mixed
from skillfit.afm.outcome_counts import with_outcome_counts
from skillfit.afm.slip_search import fit_afm_s, fit_afm_s_from_pilot
from skillfit.afm.solution import Solution
from skillfit.afm.terms import terms_of
from skillfit.arrays import Floats, Ints, Mask, sum_by
from skillfit.settings import AFM, AFM_S, MIXED_MODELS, PFA
from skillfit.study.tally import EXACT_STEPS, FoldScore, tally_steps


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


def fit_or_score(
    design: Design, correct: Mask, models: Sequence[str], folds: Ints | None, fold: int, keep: bool
) -> dict[str, Any]:
    """By model, the `Solution` of all steps or, with each step's `folds`, a `FoldScore`."""
    if folds is None:
        return fit_models(design, correct, models)
    held_out = folds == fold
    predicted = predict_held_out(design, correct, held_out, models)
    student, outcome = design.student[held_out], correct[held_out]
    exact, scores = len(design) <= EXACT_STEPS, {}
    for model, (probability, converged) in predicted.items():
        errors = sum_by(student, (probability - outcome) ** 2, design.students)
        tally = tally_steps(probability, outcome, exact)
        scores[model] = FoldScore(tally, errors, converged, probability if keep else None)
    return scores
