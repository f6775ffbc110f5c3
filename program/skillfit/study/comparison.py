"""Comparing KC models, and models of learning, on the same steps and folds."""

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Self

import pandas as pd

from skillfit.afm.design import Design
from skillfit.afm.solution import Solution
from skillfit.arrays import Mask
from skillfit.data.steps import Steps
from skillfit.parallel import Workers, run_tasks
from skillfit.settings import AFM, AFM_S, CompareOptions
from skillfit.study.coverage import Coverage, choose_kc_models, find_common_steps
from skillfit.study.ranking import Candidate, Ranking, rank_models
from skillfit.study.scores import Difference, fold_table, rmse_table
from skillfit.study.slipping import SlipTest, adjust, judge_slipping
from skillfit.study.tables import stack

_PAIR = ("kc_model", "model", "versus_kc_model", "versus_model", "cv_type")
_SECONDS_A_TEST, _SECONDS_A_TAG = 0.1, 5e-6


@dataclass(frozen=True, eq=False)
class FileComparison:
    """`aside` has a ranking for each sparse KC model: with the winner, on their shared steps."""

    name: str
    steps: Steps
    coverage: Coverage
    ranking: Ranking
    aside: dict[str, Ranking]
    slipping: pd.DataFrame

    @cached_property
    def differences_to_best(self) -> pd.DataFrame:
        best, *others = self.ranking.candidates
        return _differences([(candidate, best) for candidate in others])

    @property
    def differences(self) -> pd.DataFrame:
        """Every candidate against the best one, and AFM+S against AFM for each KC model."""
        best, *others = self.ranking.candidates
        pairs = [pair for pair in self.ranking.pairs_of_models() if best not in pair]
        return _differences([(candidate, best) for candidate in others] + pairs)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        results = self.ranking.results
        fits = {(e.fitted.kc_model, e.fitted.name): e.fitted.stats for e in self.ranking.candidates}
        return {
            "model_fit": pd.DataFrame(
                [fits[r.sample.kc_model, m] for r in results for m in r.models]
            ),
            "cv_rmse": rmse_table(results),
            "cv_folds": fold_table(results),
            "ranking": self.ranking.table,
            "paired_differences": self.differences,
            "slipping": self.slipping,
            "coverage": self.coverage.table,
            "set_aside": self.set_aside,
        }

    @property
    def set_aside(self) -> pd.DataFrame:
        tables = {name: ranking.table for name, ranking in self.aside.items()}
        return stack(tables, "on_steps_of") if tables else pd.DataFrame(columns=["on_steps_of"])


@dataclass(frozen=True, eq=False, repr=False)
class ComparedFiles:
    files: list[FileComparison]
    options: CompareOptions
    workers: Workers

    @classmethod
    def of(cls, files: list[Steps], options: CompareOptions, workers: Workers) -> Self:
        chosen = choose_kc_models(files, options.kc_models, first_only=options.paper)
        names = [steps.table.name for steps in files]
        # Files from different folders may have one name.
        names = [n if names.count(n) == 1 else f"{n} ({at})" for at, n in enumerate(names, 1)]
        each = zip(names, files, chosen, strict=True)
        return cls([_compare_file(*file, options, workers) for file in each], options, workers)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """All files' rows, with a last column that names the file."""
        tables = {}
        for title in self.files[0].tables:
            table = stack({file.name: file.tables[title] for file in self.files}, "file")
            tables[title] = table[[*table.columns[1:], "file"]]
        if self.options.paper:
            from skillfit.study.paper import paper_parameters, paper_tests

            pairs = [
                (f"{file.name}: {afm.fitted.kc_model}", afm_s, afm)
                for file in self.files
                for afm_s, afm in file.ranking.pairs_of_models()
            ]
            tables["paper_tests"] = paper_tests(pairs)
            tables["paper_parameters"] = paper_parameters(pairs)
        return tables


def _compare_file(
    name: str, steps: Steps, kc_models: list[str], options: CompareOptions, workers: Workers
) -> FileComparison:
    coverage = find_common_steps(steps, kc_models, options.min_coverage)
    ranking = rank_models(steps, coverage.compared, coverage.rows, options, workers)
    winner = ranking.best_kc_model
    aside = {}
    for sparse in coverage.sparse:
        shared = steps.usable(sparse) & steps.usable(winner)
        rivals = [sparse, winner] if shared.any() else [sparse]
        rows = shared if shared.any() else steps.usable(sparse)
        aside[sparse] = rank_models(steps, rivals, rows, options, workers)
    return FileComparison(name, steps, coverage, ranking, aside, _slipping(ranking, workers))


def _slipping(ranking: Ranking, workers: Workers) -> pd.DataFrame:
    slipping = [each for each in ranking.entered if each.fitted.name == AFM_S]
    results = {e.original: e.result for e in slipping if e.is_original}
    tasks = [
        (r.sample.with_items().design, r.sample.correct, r.solutions) for r in results.values()
    ]
    seconds = sum(_SECONDS_A_TEST + _SECONDS_A_TAG * len(design.kc) for design, *_ in tasks)
    done = run_tasks(_test, tasks, workers=workers, label="Slipping", expected_seconds=seconds)
    tests = dict(zip(results, done, strict=True))
    rows = []
    for each in slipping:
        test = tests[each.original]
        rows.append((each.fitted.kc_model, test.gain, test.p_value, test.matters))
    return pd.DataFrame(rows, columns=["kc_model", "log_likelihood_gain", "p_value", "matters"])


def _test(design: Design, correct: Mask, solutions: dict[str, Solution]) -> SlipTest:
    return judge_slipping(solutions, adjust(design, correct, solutions[AFM], True))


def _differences(pairs: list[tuple[Candidate, Candidate]]) -> pd.DataFrame:
    rows = []
    for one, other in pairs:
        names = one.fitted.kc_model, one.fitted.name, other.fitted.kc_model, other.fitted.name
        rows += [(*names, kind, *astuple(one.minus(other, kind))) for kind in one.scores]
    return pd.DataFrame(rows, columns=[*_PAIR, *Difference.__dataclass_fields__])
