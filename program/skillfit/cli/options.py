"""Options that several commands share. Nothing here may import NumPy: --help has to be quick."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skillfit.settings import PLOT_FORMATS, TABLE_SUFFIXES, Destination
from skillfit.text import one_line

if TYPE_CHECKING:
    from skillfit.jobs.summary import Summary

Command = Callable[..., Any]
PATH = click.Path(path_type=Path)


def combined(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda c, add: add(c), reversed(decorators), command)


def _with_destination(metavar: str, text: str) -> Callable[[Command], Command]:
    """Add --out and --force, and pass them on as `out`."""

    def decorate(command: Command) -> Command:
        @click.option("--out", type=PATH, required=True, metavar=metavar, help=text)
        @click.option("--force", is_flag=True, help="Replace files that this job did not write.")
        @functools.wraps(command)
        def wrapped(out: Path, force: bool, **given: Any) -> Any:
            return command(out=Destination(out, force), **given)

        return wrapped

    return decorate


out_folder = _with_destination("DIR", "Output folder.")
out_file = _with_destination("FILE", "Output file.")
no_plots = click.option(
    "--no-plots",
    "plots",
    flag_value=False,
    default=True,
    show_default=False,
    help="Draw no figures.",
)
plot_formats = click.option(
    "--plot-format",
    "plot_formats",
    type=click.Choice(PLOT_FORMATS, case_sensitive=False),
    multiple=True,
    default=["png"],
    help="Format of the figures; may be repeated.",
)
table_formats = click.option(
    "--table-format",
    "table_formats",
    type=click.Choice(list(TABLE_SUFFIXES), case_sensitive=False),
    multiple=True,
    help="Write the main tables in this format too; may be repeated.",
)


def with_workers(command: Command) -> Command:
    """Add --jobs and --scheduler, and pass them on as `workers`."""

    @click.option("--jobs", type=click.IntRange(1), help="Workers.  [default: all cores]")
    @click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    @functools.wraps(command)
    def wrapped(jobs: int | None, scheduler: str | None, **given: Any) -> Any:
        from skillfit.parallel import Workers

        return command(workers=Workers(jobs, scheduler), **given)

    return wrapped


def for_terminal(text: str) -> str:
    return "\n".join(map(one_line, text.split("\n")))


def tell(summary: "Summary") -> None:
    click.echo(for_terminal(summary.text))
    for warning in summary.warnings:
        click.echo(for_terminal(f"Warning: {warning}"))
