"""The `skillfit` command. Each subcommand imports its job only when it runs."""

import atexit
import gc
import sys
from contextlib import closing
from typing import Any

import click

from skillfit.cli import afm, component, count, search
from skillfit.cli.options import for_terminal
from skillfit.cli.progress_bar import ProgressBar
from skillfit.errors import SkillfitError
from skillfit.progress import listening
from skillfit.signals import stop_like_ctrl_c
from skillfit.version import VERSION


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with closing(ProgressBar()) as bar, listening(bar if sys.stderr.isatty() else None):
                return super().invoke(ctx)
        except SkillfitError as error:
            raise _Refusal(for_terminal(str(error))) from error
        except MemoryError as error:
            raise _Refusal("Out of memory; try --jobs 1, or a sample of the data.") from error


@click.group(
    cls=_Commands,
    commands=[
        *(afm.afm, afm.compare, afm.predict, afm.rollup, afm.simulate),
        *(count.count, count.train, count.evaluate),
        search.search,
        component.component,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(VERSION, prog_name="skillfit")
def commands() -> None:
    """Fit AFM and AFM+S to DataShop exports, and count latent skills."""
    from skillfit.parallel import tune_process

    tune_process()


def main() -> None:
    stop_like_ctrl_c()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Frozen objects are spared the collection at exit, which walks every imported module.
    atexit.register(gc.freeze)
    commands(prog_name="skillfit")
