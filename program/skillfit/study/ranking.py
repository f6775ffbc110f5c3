"""Ranking models that share their steps and folds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skillfit.arrays import Mask, sum_by
from skillfit.data.steps import Steps
from skillfit.errors import InputError
from skillfit.parallel import Workers
from skillfit.settings import AFM, AFM_S, MIXED_MODELS, CompareOptions, choose_models
from skillfit.study.coverage import usable_steps
from skillfit.study.fitting import SampleResult, fit_samples
from skillfit.study.folds import Dealer
from skillfit.study.model import Model, describe_fit
from skillfit.study.sample import BASELINE, Sample, select_sample
from skillfit.study.scores import Difference, mean_score, paired_difference, scores_by_type
from skillfit.study.settling import is_settled, next_repeats
from skillfit.study.tally import RepeatScore

PAPER_FOLDS, PAPER_REPEATS = 2, {"unstratified": 5, "stratified": 5, "student": 1, "item": 1}
BEST, TIED, WORSE, NOT_TESTED = "best", "tied", "worse", "not tested"
# A KC model claims that what is learnt on some items carries over to others, so held-out items
# are its real test. The others stand in where that did not run.
_DECIDING = ("item", "student", "unstratified", "stratified")


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model of one KC model. `original` is the first KC model that is identical to it."""

    fitted: Model
    result: SampleResult
    original: str

    @property
    def scores(self) -> dict[str, list[RepeatScore]]:
        return scores_by_type(self.result, self.fitted.name)

    @property
    def is_original(self) -> bool:
        return self.original == self.fitted.kc_model

    @property
    def key(self) -> tuple[str, str]:
        """What identical candidates share."""
        return self.original, self.fitted.name

    @property
    def measures(self) -> dict[str, Any]:
        shown = ("kc_model", "model", "kcs", "observations", "aic", "bic")
        return {name: self.fitted.stats[name] for name in shown} | {
            f"{cv_type}_rmse": mean_score(scores) for cv_type, scores in self.scores.items()
        }

    def minus(self, other: "Candidate", cv_type: str) -> Difference:
        return paired_difference(self.scores[cv_type], other.scores[cv_type], self._steps)

    @cached_property
    def _steps(self) -> np.ndarray:
        return np.bincount(self.result.sample.design.student)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Candidates that share their steps and folds. `cv_type` decides or, without one, BIC."""

    results: list[SampleResult]
    entered: list[Candidate]
    cv_type: str | None
    skipped: dict[str, str]

    @property
    def criterion(self) -> str:
        return f"{self.cv_type}_rmse" if self.cv_type else "bic"

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Best first. Among equals the file's order is kept, and AFM comes before AFM+S."""
        places: dict[tuple[str, str], tuple[float, int]] = {}
        for at, each in enumerate(self.entered):
            places.setdefault(each.key, (round(each.measures[self.criterion], 8), at))
        return sorted(self.entered, key=lambda each: places[each.key])

    @cached_property
    def table(self) -> pd.DataFrame:
        candidates = self.candidates
        table = pd.DataFrame([each.measures for each in candidates])
        place = pd.Series(pd.factorize(pd.Series([each.key for each in candidates]))[0])
        table.insert(0, "rank", place.rank(method="min").astype(int))
        if table["model"][table["kc_model"] != BASELINE].isin(MIXED_MODELS).all():
            table.loc[table["kc_model"] == BASELINE, ["aic", "bic"]] = np.nan
        return table.assign(
            ranked_by=self.criterion,
            rank_in_model=place.groupby(table["model"]).rank(method="min").astype(int),
            versus_best=[self.verdict(each) for each in candidates],
            repeats=[len(each.scores.get(self.cv_type or "", ())) for each in candidates],
            same_as=["" if each.is_original else each.original for each in candidates],
        )

    def verdict(self, candidate: Candidate) -> str:
        if candidate.key == self.candidates[0].key:
            return BEST
        low = candidate.minus(self.candidates[0], self.cv_type).low if self.cv_type else np.nan
        if np.isnan(low):
            return NOT_TESTED
        return WORSE if low > 0 else TIED

    @property
    def best_kc_model(self) -> str:
        """The baseline aside."""
        return next(c.fitted.kc_model for c in self.candidates if c.fitted.kc_model != BASELINE)

    @property
    def leaders(self) -> dict[str, Candidate]:
        """Each model's best KC model, best first."""
        leaders: dict[str, Candidate] = {}
        for each in self.candidates:
            if each.fitted.kc_model != BASELINE:
                leaders.setdefault(each.fitted.name, each)
        return leaders

    @property
    def open_pairs(self) -> list[tuple[Candidate, Candidate]]:
        """(rival, leader) where another seed might change who leads, in one model or over all."""
        if self.cv_type is None:
            return []
        leaders, best = self.leaders, self.candidates[0]
        pairs = []
        for each in self.candidates:
            ahead = best if each.original == BASELINE else leaders[each.fitted.name]
            ahead = best if ahead is each else ahead
            if each is not ahead and each.is_original:
                pairs.append((each, ahead))
        kind = self.cv_type
        return [(a, b) for a, b in pairs if not is_settled(a.scores[kind], b.scores[kind])]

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
    plan, models = options.validation, choose_models(options.model)
    repeats = PAPER_REPEATS if options.paper else plan.repeats_by_type
    folds = PAPER_FOLDS if options.paper else plan.folds
    # Folds follow all of the file's KC models, so that they do not change with those chosen.
    covering = [name for name, usable in usable_steps(steps) if usable[rows].all()]
    guides = {
        name: select_sample(steps, name, rows, item_effects=options.item_effects)
        for name in (covering if repeats else kc_models)
    }
    dealer = Dealer(steps, list(guides.values()), repeats, folds, plan.seed)
    splits = dealer.splits(repeats)
    cv_type = next((kind for kind in _DECIDING if kind in dealer.units), None)
    samples, mixed = [guides[name] for name in kc_models], [m in MIXED_MODELS for m in models]
    if cv_type is None and any(mixed) and not all(mixed):
        raise InputError(
            "Without cross-validation the ranking is by BIC, and a mixed model's cannot be set "
            "against AFM's; cross-validate, or compare them in separate runs."
        )
    if cv_type is not None or not any(mixed):
        samples.append(samples[0].without_kcs())

    originals = _originals(samples)
    distinct = [sample for sample in samples if originals[sample.kc_model] == sample.kc_model]
    results = {r.sample.kc_model: r for r in fit_samples(distinct, models, splits, workers)}
    if twins := [sample for sample in samples if sample.kc_model not in results]:
        for twin in fit_samples(twins, models, [], workers):
            name = twin.sample.kc_model
            results[name] = replace(twin, scores=results[originals[name]].scores)
    in_order = [results[sample.kc_model] for sample in samples]
    candidates = [
        Candidate(
            describe_fit(r.sample, model, r.solutions[model]), r, originals[r.sample.kc_model]
        )
        for r in in_order
        for model in r.models
    ]
    ranking = Ranking(in_order, candidates, cv_type, dealer.skipped)
    testable = samples[0].design.students > 1
    if options.settle and plan.repeats == 1 and testable and not options.paper:
        return _settled(ranking, dealer, models, workers)
    return ranking


def _settled(
    ranking: Ranking, dealer: Dealer, models: tuple[str, ...], workers: Workers
) -> Ranking:
    """Repeat the deciding folds for the KC models whose place at the top is open."""
    kind, tags = ranking.cv_type or "", max(len(r.sample.design.kc) for r in ranking.results)
    while pairs := ranking.open_pairs:
        repeats = {each.result: len(each.scores[kind]) for pair in pairs for each in pair}
        done = min(repeats.values())
        if (wanted := next_repeats(done, tags)) <= done:
            break
        behind = [result for result, count in repeats.items() if count == done]
        splits = dealer.splits({kind: wanted}, after=done)
        more = fit_samples([r.sample for r in behind], models, splits, workers, whole=False)
        for result, new in zip(behind, more, strict=True):
            result.scores.extend(new.scores)
        ranking = replace(ranking)
    return ranking


def _originals(samples: list[Sample]) -> dict[str, str]:
    """For each KC model, the first that has the same KCs and opportunities under any names."""
    marks = np.random.default_rng(0).random((2, len(samples[0].design)))
    firsts: dict[bytes, str] = {}
    originals = {BASELINE: BASELINE}
    for sample in samples:
        if sample.kc_model != BASELINE:
            design = sample.design
            # A KC is known by a sum of random marks of its steps and their practice.
            of_tags = design.to_tags(marks[0]) + design.to_tags(marks[1]) * design.practice
            signature = np.sort(sum_by(design.kc, of_tags)).tobytes()
            originals[sample.kc_model] = firsts.setdefault(signature, sample.kc_model)
    return originals
