"""The command that improves a KC model."""

from pathlib import Path
from typing import Any

import click

from skillfit.cli import options as shared
from skillfit.cli.reading import with_reading
from skillfit.settings import (
    SPLIT_SOURCES,
    Destination,
    Presentation,
    SearchOptions,
    Validation,
    gather,
)

_PLAN = SearchOptions.validation


@click.command()
@click.argument("file", type=shared.PATH)
@shared.out_folder
@click.option("--kc-model", metavar="NAME", help="The start.  [default: the first with values]")
@click.option(
    "--factor",
    "factors",
    multiple=True,
    metavar="NAME",
    help="A KC model, or a column that describes items, to split by; may be repeated.",
)
@click.option(
    "--split-by",
    type=click.Choice(SPLIT_SOURCES, case_sensitive=False),
    multiple=True,
    default=SPLIT_SOURCES,
    help="Where splits may come from; may be repeated.",
)
@click.option(
    "--cv",
    type=click.Choice(["student", "none"], case_sensitive=False),
    multiple=True,
    default=_PLAN.cv,
    help="Whether to repeat the search within folds of students.",
)
@click.option("--folds", default=_PLAN.folds, help="Folds of students.")
@click.option("--repeats", default=_PLAN.repeats, help="How often the folds are dealt.")
@click.option("--seed", default=_PLAN.seed, help="Seed of the folds.")
@shared.no_plots
@shared.plot_formats
@shared.table_formats
@shared.with_workers
@with_reading
def search(file: Path, out: Destination, **given: Any) -> None:
    """Improve a KC model by splitting and merging its KCs.

    The gain is measured on students whom the search has not seen. FILE is as for `afm`, and needs
    a problem, step or item column.
    """
    options = gather(SearchOptions, given, validation=gather(Validation, given))
    from skillfit.jobs.search import run

    presentation = gather(Presentation, given)
    shared.tell(run(file, out, options, presentation, given["reading"], given["workers"]))
