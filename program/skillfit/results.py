"""What the library returns: the studies' own results, which can also show and write themselves."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from skillfit.data.loading import as_steps
from skillfit.data.steps import Steps
from skillfit.jobs import afm, compare, predict
from skillfit.read.sources import Source
from skillfit.report.afm.findings import describe_skipped
from skillfit.report.afm.mixed_findings import PFA_CAVEAT
from skillfit.report.afm.model_file import save_model
from skillfit.report.afm.results import find_kcs
from skillfit.report.compare.findings import findings_of, warnings_of
from skillfit.report.display import Displayed
from skillfit.report.folder import output_folder, replacing
from skillfit.settings import PFA, Destination, Presentation
from skillfit.study.analysis import Analysis
from skillfit.study.comparison import ComparedFiles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Place = str | os.PathLike[str]


class Fit(Displayed, Analysis):
    """Fitted models, from `fit` or `load`. Tables have the columns of `skillfit afm`'s files.

    `tables` holds every model's rows. `stats`, `kcs`, `students` and the methods describe the
    model named by `model`. A loaded model lacks whatever needs the fitted steps.

    >>> fit.model, fit.kc_model, fit.stats["observations"]
    ('AFM+S', 'Default', 2400)
    """

    def save(self, path: Place) -> None:
        """Save the model as JSON, for `load` and `skillfit predict`.

        Args:
            path: The file, which is replaced if it exists. It holds the students' ids.

        >>> fit.save("model.json")
        """
        with replacing(Path(path)) as temporary:
            save_model(temporary, self, self.model)

    def write(
        self,
        out: Place,
        *,
        plot_formats: str | Sequence[str] = "png",
        table_formats: str | Sequence[str] = (),
        curves: str | Sequence[str] = (),
        force: bool = False,
    ) -> None:
        """Write report.html and the other files of `skillfit afm`.

        Args:
            out: The folder.
            plot_formats: Any of "png", "svg" and "pdf". With none, no figure is drawn.
            table_formats: "markdown" or "latex", to write the main tables in that form too.
            curves: The KCs to draw, or "all". By default, those that most need a look.
            force: Whether to replace files that an earlier fit did not write.

        >>> fit.write("results", table_formats="latex", curves="kc1")
        """
        steps, shown = self.fitted.steps, Presentation.of(plot_formats, table_formats, curves)
        with output_folder(Destination(Path(out), force), "afm", (), shown) as folder:
            afm.write_results(folder, self, shown, steps.options)

    def write_predictions(
        self,
        steps: "Steps | Source",
        out: Place,
        *,
        kc_model: str | None = None,
        force: bool = False,
    ) -> None:
        """Write the files of `skillfit predict`.

        Args:
            steps: A path, a DataFrame or the result of `read_steps`.
            out: The folder.
            kc_model: The steps' name for the fit's KC model, where that differs.
            force: Whether to replace files that an earlier prediction did not write.

        >>> fit.write_predictions(steps, "predicted")
        """
        steps = as_steps(steps)
        with output_folder(Destination(Path(out), force), "predict") as folder:
            applied = self._apply_or_warn(steps, kc_model)
            predict.write_results(folder, self.model, applied, steps.checksums, steps.options)

    def plot_curve(self, kc: str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw a learning curve: the observed error rate with its interval, and the predicted one.

        Args:
            kc: The KC. By default, the curve of all KCs together.
            ax: The matplotlib axes to draw on. By default, those of a new pyplot figure.

        Returns:
            The axes.

        >>> from matplotlib.figure import Figure
        >>> left, right = Figure().subplots(1, 2)
        >>> fit.plot_curve("kc1", ax=right).get_title()
        'kc1'
        """
        from skillfit.report.afm.figures import plot_curve

        return plot_curve(self, None if kc is None else find_kcs(self, kc)[0], ax)

    def _parts(self) -> tuple[str, list[str], list[pd.DataFrame]]:
        stats = ["model", "log_likelihood", "aic", "bic", "parameters", "observations", "rmse"]
        fits = pd.DataFrame([model.stats for model in self.models.values()])
        shown = ["kc", "intercept", "intercept_adjusted", "intercept_se", "slope", "slope_adjusted"]
        shown += ["slope_se", "success_slope", "failure_slope", "slip_probability"]
        kcs = self.kcs
        shown = [name for name in shown if name in kcs and kcs[name].notna().any()]
        tables = [fits[[*stats, "converged"]], kcs[[*shown, "observations", "flag"]]]
        return f'{self.model} of "{self.kc_model}"', self.estimates[self.model].notes, tables


@dataclass(frozen=True, repr=False, eq=False)
class CrossValidation(Displayed):
    """The result of `cross_validate`.

    Attributes:
        rmse: A row a model and kind, with RMSE, AUC and log loss: pooled over the folds of a
            repeat, then averaged.
        folds: The same for each fold.
        skipped: The reason for each kind of cross-validation that could not run.
        baselines: The scores of the training folds' overall mean, KC means and item means.
        predictions: Each held-out step's predicted error rate, if it was asked for.

    >>> skillfit.cross_validate(steps, model="afm", cv="student", folds=50).skipped
    {'student': '50 folds need 50 students, and there are only 40'}
    """

    rmse: pd.DataFrame
    folds: pd.DataFrame
    skipped: dict[str, str]
    baselines: pd.DataFrame
    predictions: pd.DataFrame | None

    def _parts(self) -> tuple[str, list[str], list[pd.DataFrame]]:
        caveat = [PFA_CAVEAT] * (PFA in set(self.rmse["model"]))
        lines = describe_skipped(self.skipped) + caveat
        return "Cross-validation", lines, [self.rmse, self.baselines]


class Comparison(Displayed, ComparedFiles):
    """The result of `compare`. `tables` has every table of `skillfit compare` by its file's name.

    >>> comparison.tables["coverage"].usable_steps.tolist()
    [2400, 2400, 2400]
    """

    @property
    def ranking(self) -> pd.DataFrame:
        """A row for each model of each KC model, best first."""
        return self.tables["ranking"].copy()

    def write(
        self,
        out: Place,
        *,
        plot_formats: str | Sequence[str] = "png",
        table_formats: str | Sequence[str] = (),
        force: bool = False,
    ) -> None:
        """Write report.html and the other files of `skillfit compare`.

        Args:
            out: The folder.
            plot_formats: Any of "png", "svg" and "pdf". With none, no figure is drawn.
            table_formats: "markdown" or "latex", to write the main tables in that form too.
            force: Whether to replace files that an earlier comparison did not write.

        >>> comparison.write("comparison", plot_formats="svg")
        """
        shown = Presentation.of(plot_formats, table_formats)
        with output_folder(Destination(Path(out), force), "compare", (), shown) as folder:
            compare.write_results(folder, self, shown, self.files[0].steps.options)

    def _parts(self) -> tuple[str, list[str], list[pd.DataFrame]]:
        lines = []
        for file in self.files:
            lines += findings_of(file) + warnings_of(file)
            lines += file.steps.describe_reading(file.ranking.best_kc_model)
        return "Comparison of KC models", lines, [self.ranking]


class SimulatedData(NamedTuple):
    """The result of `simulate`.

    Attributes:
        export: The student steps or the transactions, with DataShop's columns.
        true_kcs: Each KC's intercept, slope and slip probability.
        true_students: Each student's intercept.

    >>> export, true_kcs, true_students = skillfit.simulate(students=20, kcs=3)
    >>> len(true_kcs), len(true_students)
    (3, 20)
    """

    export: pd.DataFrame
    true_kcs: pd.DataFrame
    true_students: pd.DataFrame
