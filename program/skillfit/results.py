"""What the library returns: results as DataFrames, which also display in a notebook."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillfit.afm.parameters import SLOPE, predict
from skillfit.arrays import Floats
from skillfit.data.columns import Columns, from_rows, length_of, to_frame
from skillfit.data.steps import Steps, as_steps
from skillfit.errors import InputError
from skillfit.parallel import Workers
from skillfit.read.sources import Source
from skillfit.report.afm.findings import describe_skipped
from skillfit.report.afm.model_file import save_model
from skillfit.report.folder import replacing
from skillfit.report.tables import format_table, plain_table
from skillfit.settings import AFM, Thresholds
from skillfit.study import comparison
from skillfit.study.curves import Curves, learning_curves
from skillfit.study.diagnosis import categorise, judge_slipping, mastery
from skillfit.study.estimates import Estimates, estimate
from skillfit.study.fitting import SampleResult
from skillfit.study.model import Model, apply_model
from skillfit.study.scores import fold_table, rmse_table

if TYPE_CHECKING:
    import pandas as pd


_ROWS_SHOWN = 30


def _first_rows(table: Columns) -> str:
    text = plain_table({name: column[:_ROWS_SHOWN] for name, column in table.items()})
    hidden = length_of(table) - _ROWS_SHOWN
    return text + f"\n... and {hidden:,} more rows" * (hidden > 0)


class _Shown:
    """A result that displays as a title, some sentences and tables, the last being its main one."""

    def _parts(self) -> tuple[str, list[str], list[Columns]]:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, lines, tables = self._parts()
        return "\n".join([title, *lines, *map(_first_rows, tables)])

    def _repr_html_(self) -> str:
        from skillfit.report.page import render

        title, lines, tables = self._parts()
        return render("notebook.html", title=title, lines=lines, tables=tables)

    def to_markdown(self) -> str:
        return format_table(self._parts()[2][-1], "markdown")

    def to_latex(self) -> str:
        """A tabular that needs the booktabs package."""
        return format_table(self._parts()[2][-1], "latex")


@dataclass(frozen=True, repr=False, eq=False)
class Fit(_Shown):
    """A fitted AFM or AFM+S. Its tables have the columns of `skillfit afm`'s files."""

    _model: Model
    _source: SampleResult | Estimates

    @property
    def model(self) -> str:
        return self._model.name

    @property
    def kc_model(self) -> str:
        return self._model.kc_model

    @property
    def stats(self) -> dict[str, Any]:
        """log_likelihood, unpenalized_log_likelihood, aic, bic, parameters, observations, ..."""
        return dict(self._model.stats)

    @cached_property
    def _estimates(self) -> Estimates:
        source = self._source
        return (
            source
            if isinstance(source, Estimates)
            else estimate(source.sample, self._model, Workers())
        )

    @property
    def kcs(self) -> "pd.DataFrame":
        """A row a KC: intercept and slope in logits, slip probability, 95% intervals, flags."""
        return to_frame(self._estimates.kcs)

    @property
    def students(self) -> "pd.DataFrame":
        return to_frame(self._estimates.students)

    @property
    def slip_p_value(self) -> float:
        """Of the likelihood-ratio test of no slip, for a fresh fit of AFM+S."""
        if self.model == AFM:
            raise InputError('Testing for slips needs model="afm+s".')
        return judge_slipping(self._fresh.solutions).p_value

    @property
    def _fresh(self) -> SampleResult:
        if isinstance(self._source, Estimates):
            raise InputError("A saved model holds no steps; fit it again for this.")
        return self._source

    @property
    def inseparable_kcs(self) -> list[list[str]]:
        """The sets of KCs that the data cannot tell apart."""
        return self._estimates.inseparable

    def predict(self, steps: "Steps | Source", *, kc_model: str | None = None) -> Floats:
        """P(correct) for each step, in order, and NaN without a KC. No outcome is looked at."""
        return apply_model(self._model, as_steps(steps), kc_model).probabilities()

    def new_students(
        self, steps: "Steps | Source", *, kc_model: str | None = None
    ) -> "pd.DataFrame":
        """The intercepts of students that the model has not seen, with the KCs held fixed."""
        return to_frame(apply_model(self._model, as_steps(steps), kc_model).new_students()[0])

    def mastery(self, level: float = Thresholds.mastery) -> "pd.DataFrame":
        """The opportunities after which an average student is correct with chance `level`."""
        kcs = self._estimates.kcs
        return to_frame({"kc": kcs["kc"], **mastery(kcs, Thresholds(mastery=level).mastery)})

    @cached_property
    def _curves(self) -> tuple[Curves, Floats]:
        """The learning curves, and AFM's slopes."""
        sample, afm = self._fresh.sample, self._fresh.solutions[AFM]
        curves = learning_curves(
            sample, {self.model: predict(sample.design, self._model.parameters)}
        )
        return curves, afm.parameters.weights[SLOPE]

    @property
    def curves(self) -> "pd.DataFrame":
        """Observed and predicted error by KC and opportunity. The overall curve has a blank KC."""
        return to_frame(self._curves[0].table(self._model.kcs))

    def categories(self, thresholds: Thresholds | None = None) -> "pd.DataFrame":
        """DataShop's learning-curve category of each KC, with the reason."""
        curves, slopes = self._curves
        return to_frame(categorise(self._model.kcs, slopes, curves, thresholds or Thresholds()))

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(Path(path)) as temporary:
            save_model(temporary, self._model, self._estimates)

    def _parts(self) -> tuple[str, list[str], list[Columns]]:
        stats = ("log_likelihood", "aic", "bic", "parameters", "observations", "rmse", "converged")
        shown = ["kc", "intercept", "intercept_se", "slope", "slope_se"]
        shown += ["slip_probability"] * (self.model != AFM) + ["observations", "flag"]
        tables = [
            from_rows([{name: self.stats[name] for name in stats}]),
            {name: self._estimates.kcs[name] for name in shown},
        ]
        return f'{self.model} of "{self.kc_model}"', self._estimates.notes, tables


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(_Shown):
    """`skipped` has the reason for each kind of cross-validation that could not run."""

    _result: SampleResult
    skipped: dict[str, str]

    @property
    def rmse(self) -> "pd.DataFrame":
        """A row a model and kind: pooled over the folds of a repeat, then averaged."""
        return to_frame(rmse_table([self._result]))

    @property
    def folds(self) -> "pd.DataFrame":
        return to_frame(fold_table([self._result]))

    def _parts(self) -> tuple[str, list[str], list[Columns]]:
        return "Cross-validation", describe_skipped(self.skipped), [rmse_table([self._result])]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(_Shown):
    _comparison: comparison.ComparedFiles

    @property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Every table of `skillfit compare`, by the name of its file."""
        return {name: to_frame(table) for name, table in self._comparison.tables.items()}

    @property
    def ranking(self) -> "pd.DataFrame":
        return to_frame(self._comparison.tables["ranking"])

    def _parts(self) -> tuple[str, list[str], list[Columns]]:
        from skillfit.report.compare.results import findings_of, warnings_of

        lines = [
            line
            for file in self._comparison.files
            for line in findings_of(file) + warnings_of(file)
        ]
        return "Comparison of KC models", lines, [self._comparison.tables["ranking"]]
