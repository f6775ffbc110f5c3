"""Improving a KC model, for the command line, Tigris and the library."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from skillfit.data.loading import as_steps, load_steps
from skillfit.data.steps import Steps
from skillfit.jobs.summary import Summary
from skillfit.parallel import Workers, sharing_cores
from skillfit.read.options import ReadOptions, listed
from skillfit.read.sources import Source
from skillfit.report.display import Displayed
from skillfit.report.folder import output_folder
from skillfit.report.record import describe_run, write_record
from skillfit.report.search import results as search_results
from skillfit.report.search.findings import findings_of, warnings_of
from skillfit.report.search.page import write_report
from skillfit.settings import SPLIT_SOURCES, Destination, Presentation, SearchOptions, Validation
from skillfit.study.search.improvement import Improvement


def run(
    file: Path,
    out: Destination,
    options: SearchOptions,
    presentation: Presentation,
    reading: ReadOptions,
    workers: Workers,
) -> Summary:
    with output_folder(out, "search", [file, *reading.files], presentation) as folder:
        found = improve(file, options, reading, workers)
        return write_results(folder, found, presentation, reading).pointing_to(out)


def improve(
    file: Path, options: SearchOptions, reading: ReadOptions, workers: Workers
) -> Improvement:
    # Any factor may be a KC model.
    wanted = None if options.kc_model is None or options.factors else [options.kc_model]
    with sharing_cores(workers):
        steps = load_steps(file, reading, wanted)
    return Improvement.of(steps, options, workers)


def write_results(
    folder: Path, found: Improvement, presentation: Presentation, reading: ReadOptions
) -> Summary:
    search_results.write_tables(folder, found, presentation)
    search_results.draw_figures(folder, found, presentation)
    inputs = found.steps.checksums
    record = describe_run("search", inputs, found.options, presentation, reading, found.workers)
    record["options"]["kc_model"] = found.kc_model
    write_report(folder / "report.html", found, record)
    write_record(folder, record | {"warnings": warnings_of(found)})
    return Summary(search_results.summarise(found), tuple(warnings_of(found)))


class Search(Displayed, Improvement):
    """The result of `search`. `tables` has the tables of `skillfit search` by their files' names.

    `steps` have the result as the KC model "Search", and `kc_table` lists it by item.

    >>> found = skillfit.search(steps, kc_model="Merged 1", factors="Default", cv="none")
    >>> skillfit.fit(found.steps, kc_model="Search", model="afm").stats == found.stats
    True
    """

    @property
    def moves(self) -> pd.DataFrame:
        """A row for each split and merge, in the order in which they were made."""
        return self.tables["moves"].copy()

    @property
    def held_out(self) -> pd.DataFrame:
        """RMSE on held-out students of the start, the result, and the start with item effects."""
        return self.tables["held_out"].copy()

    @property
    def stats(self) -> dict[str, Any]:
        """AFM's log_likelihood, aic, bic and so on for the result, on the steps it came from."""
        return self.result.stats

    def write(
        self,
        out: str | os.PathLike[str],
        *,
        plot_formats: str | Sequence[str] = "png",
        table_formats: str | Sequence[str] = (),
        force: bool = False,
    ) -> None:
        """Write report.html and the other files of `skillfit search`.

        Args:
            out: The folder.
            plot_formats: Any of "png", "svg" and "pdf". With none, no figure is drawn.
            table_formats: "markdown" or "latex", to write the main tables in that form too.
            force: Whether to replace files that an earlier search did not write.

        >>> skillfit.search(steps, cv="none").write("search")
        """
        shown = Presentation.of(plot_formats, table_formats)
        with output_folder(Destination(Path(out), force), "search", (), shown) as folder:
            write_results(folder, self, shown, self.steps.options)

    def _parts(self) -> tuple[str, list[str], list[pd.DataFrame]]:
        lines = findings_of(self) + warnings_of(self)
        return f'Search from "{self.kc_model}"', lines, [search_results.move_overview(self)]


def search(
    steps: "Steps | Source",
    *,
    kc_model: str | None = None,
    factors: str | Sequence[str] = (),
    split_by: str | Sequence[str] = SPLIT_SOURCES,
    cv: str = "student",
    folds: int = SearchOptions.validation.folds,
    repeats: int = Validation.repeats,
    seed: int = Validation.seed,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Search:
    """Improve a KC model by splitting and merging its KCs.

    Args:
        steps: A path, a DataFrame or the result of `read_steps`.
        kc_model: The start. By default, the first that has values.
        factors: KC models, or columns that describe items, to split by.
        split_by: Where splits may come from: any of "factors", "names" and "data".
        cv: "student" repeats the whole search within folds of students, and "none" does not.
        folds, repeats, seed, jobs, scheduler: As for `cross_validate`.

    Returns:
        A `Search`, with the moves, their gain on held-out students, and the new KC model.

    >>> found = skillfit.search(steps, kc_model="Merged 1", factors=["Default"])
    >>> found.held_out.candidate.tolist()
    ['start', 'result', 'start with item effects']
    >>> found.moves.by[0]
    'Default'
    """
    plan = Validation(listed(cv), folds, repeats, seed)
    options = SearchOptions(kc_model, listed(factors), listed(split_by), plan)
    return Search.of(as_steps(steps), options, Workers(jobs, scheduler))
