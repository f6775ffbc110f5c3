"""Comparing KC models, and AFM with AFM+S, on the same steps and folds."""

from dataclasses import asdict, dataclass
from functools import cached_property

from skillfit.data.columns import Columns, from_rows, labelled, stack
from skillfit.data.steps import Steps
from skillfit.parallel import Workers
from skillfit.settings import AFM_S, CompareOptions
from skillfit.study.coverage import Coverage, choose_kc_models, find_common_steps
from skillfit.study.diagnosis import judge_slipping
from skillfit.study.ranking import Candidate, Ranking, rank_models
from skillfit.study.sample import BASELINE
from skillfit.study.scores import (
    Difference,
    fold_table,
    paired_difference,
    rmse_table,
    scores_by_type,
)

_PAIR = ("kc_model", "model", "versus_kc_model", "versus_model", "cv_type")


@dataclass(frozen=True, eq=False)
class FileComparison:
    """`aside` has a ranking for each sparse KC model: with the winner, on their shared steps."""

    name: str
    steps: Steps
    coverage: Coverage
    ranking: Ranking
    aside: dict[str, Ranking]

    @cached_property
    def differences_to_best(self) -> Columns:
        best, *others = self.ranking.candidates
        return _differences([(candidate, best) for candidate in others])

    @property
    def differences(self) -> Columns:
        """Every candidate against the best one, and AFM+S against AFM for each KC model."""
        pairs = [p for p in self.ranking.pairs_of_models() if self.ranking.candidates[0] not in p]
        return stack([self.differences_to_best, _differences(pairs)])

    @cached_property
    def tables(self) -> dict[str, Columns]:
        results = self.ranking.results
        fits = {(e.fitted.kc_model, e.fitted.name): e.fitted.stats for e in self.ranking.candidates}
        return {
            "model_fit": from_rows([fits[r.sample.kc_model, m] for r in results for m in r.models]),
            "cv_rmse": rmse_table(results),
            "cv_folds": fold_table(results),
            "ranking": self.ranking.table,
            "paired_differences": self.differences,
            "slipping": self.slipping,
            "coverage": self.coverage.table,
            "set_aside": self.set_aside,
        }

    @property
    def slipping(self) -> Columns:
        names = ("kc_model", "log_likelihood_gain", "p_value", "matters")
        rows = []
        for result in (r for r in self.ranking.results if AFM_S in r.models):
            test = judge_slipping(result.solutions)
            row = result.sample.kc_model, test.gain, test.p_value, test.matters
            rows.append(dict(zip(names, row, strict=True)))
        return from_rows(rows, names)

    @property
    def set_aside(self) -> Columns:
        rankings = [labelled(c.table, on_steps_of=name) for name, c in self.aside.items()]
        return stack(rankings) if rankings else {"on_steps_of": []}


@dataclass(frozen=True, eq=False)
class ComparedFiles:
    """`tables` hold all files' rows, with a last column that names the file."""

    files: list[FileComparison]
    tables: dict[str, Columns]


def compare_files(files: list[Steps], options: CompareOptions, workers: Workers) -> ComparedFiles:
    chosen = choose_kc_models(files, options.kc_models, first_only=options.paper)
    names = [steps.table.name for steps in files]
    # Files from different folders may have one name.
    names = [
        name if names.count(name) == 1 else f"{name} ({at})" for at, name in enumerate(names, 1)
    ]
    compared = [_compare_file(*f, options, workers) for f in zip(names, files, chosen, strict=True)]
    tables = {
        title: stack(
            [{**c.tables[title], **labelled(c.tables[title], file=c.name)} for c in compared]
        )
        for title in compared[0].tables
    }
    if options.paper:
        from skillfit.study.paper import paper_parameters, paper_tests

        pairs = [
            (f"{file.name}: {afm.fitted.kc_model}", afm_s, afm)
            for file in compared
            for afm_s, afm in file.ranking.pairs_of_models()
        ]
        tables |= {"paper_tests": paper_tests(pairs), "paper_parameters": paper_parameters(pairs)}
    return ComparedFiles(compared, tables)


def _compare_file(
    name: str, steps: Steps, kc_models: list[str], options: CompareOptions, workers: Workers
) -> FileComparison:
    coverage = find_common_steps(steps, kc_models, options.min_coverage)
    ranking = rank_models(steps, coverage.compared, coverage.rows, options, workers)
    winner = next(e.fitted.kc_model for e in ranking.candidates if e.fitted.kc_model != BASELINE)
    aside = {}
    for sparse in coverage.sparse:
        shared = steps.usable(sparse) & steps.usable(winner)
        rivals, rows = (
            ([sparse, winner], shared) if shared.any() else ([sparse], steps.usable(sparse))
        )
        aside[sparse] = rank_models(steps, rivals, rows, options, workers)
    return FileComparison(name, steps, coverage, ranking, aside)


def _differences(pairs: list[tuple[Candidate, Candidate]]) -> Columns:
    rows = []
    for one, other in pairs:
        theirs = scores_by_type(other.result, other.fitted.name)
        for cv_type, scores in scores_by_type(one.result, one.fitted.name).items():
            names = one.fitted.kc_model, one.fitted.name, other.fitted.kc_model, other.fitted.name
            difference = asdict(paired_difference(scores, theirs[cv_type]))
            rows.append(dict(zip(_PAIR, (*names, cv_type), strict=True)) | difference)
    return from_rows(rows, [*_PAIR, *Difference.__dataclass_fields__])
