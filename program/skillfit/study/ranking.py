"""Ranking models that share their steps and folds."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from skillfit.arrays import Mask
from skillfit.data.steps import Steps
from skillfit.parallel import Workers
from skillfit.settings import AFM, AFM_S, CompareOptions, choose_models
from skillfit.study.fitting import SampleResult, fit_samples
from skillfit.study.folds import make_splits
from skillfit.study.model import Model, describe_fit
from skillfit.study.sample import BASELINE, select_sample
from skillfit.study.scores import mean_score, scores_by_type

PAPER_FOLDS, PAPER_REPEATS = 2, {"unstratified": 5, "stratified": 5, "student": 1, "item": 1}
# A KC model claims that what is learnt on some items carries over to others, so held-out items
# are its real test. The others stand in where that did not run.
_CRITERIA = ("item_rmse", "student_rmse", "unstratified_rmse", "stratified_rmse", "bic")


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model of one KC model in a comparison."""

    fitted: Model
    result: SampleResult

    @property
    def measures(self) -> dict[str, Any]:
        by_type = scores_by_type(self.result, self.fitted.name)
        shown = ("kc_model", "model", "kcs", "observations", "aic", "bic")
        return {name: self.fitted.stats[name] for name in shown} | {
            f"{cv_type}_rmse": mean_score(scores) for cv_type, scores in by_type.items()
        }


@dataclass(frozen=True, eq=False)
class Ranking:
    """Candidates that share their steps and folds, best first by `criterion`."""

    results: list[SampleResult]
    candidates: list[Candidate]
    criterion: str
    skipped: dict[str, str]

    @property
    def table(self) -> pd.DataFrame:
        table = pd.DataFrame([candidate.measures for candidate in self.candidates])
        table.insert(0, "rank", table.index + 1)
        return table.assign(ranked_by=self.criterion)

    @property
    def best_kc_model(self) -> str:
        """The baseline aside."""
        return next(c.fitted.kc_model for c in self.candidates if c.fitted.kc_model != BASELINE)

    def pairs_of_models(self) -> list[tuple[Candidate, Candidate]]:
        """(AFM+S, AFM) for each KC model that has both."""
        named = {(e.fitted.kc_model, e.fitted.name): e for e in self.candidates}
        return [
            (e, named[kcs, AFM])
            for (kcs, name), e in named.items()
            if name == AFM_S and (kcs, AFM) in named
        ]


def rank_models(
    steps: Steps, kc_models: list[str], rows: Mask, options: CompareOptions, workers: Workers
) -> Ranking:
    samples, plan = (
        [
            select_sample(steps, model, rows, item_effects=options.item_effects)
            for model in kc_models
        ],
        options.validation,
    )
    repeats, folds = (
        (PAPER_REPEATS, PAPER_FOLDS) if options.paper else (plan.repeats_by_type, plan.folds)
    )
    splits, skipped = make_splits(steps, samples, repeats, folds, plan.seed)
    samples.append(samples[0].without_kcs())
    results = fit_samples(samples, choose_models(options.model), splits, workers)
    candidates = [
        Candidate(describe_fit(result.sample, model, result.solutions[model]), result)
        for result in results
        for model in result.models
    ]
    criterion = next(name for name in _CRITERIA if name in candidates[0].measures)
    # Rounded, so that equivalent models keep the file's order and AFM comes before AFM+S.
    candidates.sort(key=lambda candidate: round(candidate.measures[criterion], 8))
    return Ranking(results, candidates, criterion, skipped)
