"""The commands that count skills: count, train and evaluate."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skillfit.cli import options as shared
from skillfit.cli.reading import with_response_reading
from skillfit.jobs.count_options import CountOptions, EvaluateOptions, TrainOptions
from skillfit.settings import Destination
from skillfit.skills.simulation.presets import PRESETS, TESTS

if TYPE_CHECKING:
    from skillfit.parallel import Workers

_model = click.option(
    "--model", type=shared.PATH, help="A model from `skillfit train`.  [default: the shipped one]"
)
_seed = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=TrainOptions.seed, help="Random seed."
)


@click.command()
@click.argument("file", type=shared.PATH)
@shared.out_folder
@_model
@click.option("--skills", type=click.IntRange(1), help="Group the items into this many skills.")
@shared.no_plots
@shared.plot_formats
@shared.table_formats
@with_response_reading
def count(file: Path, out: Destination, **options: Any) -> None:
    """Estimate how many skills a test measures.

    FILE is a matrix with a row a student, a table with a row an answer, or a DataShop export.
    """
    from skillfit.jobs.count import run

    shared.tell(run(file, out, CountOptions(**options)))


@click.command()
@shared.out_folder
@click.option("--design", type=shared.PATH, help="A JSON file that changes fields of the preset.")
@click.option("--match", type=shared.PATH, help="Copy this file's size and missing cells.")
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    help="The design to start from.  [default: varied with --design or --match, else broad]",
)
@click.option("--sets", type=click.IntRange(1), default=TrainOptions.sets, help="Sets to train on.")
@click.option(
    "--test-sets", type=click.IntRange(1), default=TrainOptions.test_sets, help="Held-out sets."
)
@_seed
@click.option("--from-scratch", is_flag=True, help="Do not start from the shipped model.")
@click.option("--paper-learners", is_flag=True, help="Train the paper's four regressions too.")
@shared.no_plots
@shared.with_workers
@with_response_reading
def train(out: Destination, workers: "Workers", **options: Any) -> None:
    """Train a skill-count model for data like yours.

    After an interruption, the same command resumes.
    """
    from skillfit.jobs.train import run

    shared.tell(run(out, TrainOptions(**options), workers))


@click.command()
@shared.out_folder
@_model
@click.option(
    "--test",
    "tests",
    type=click.Choice(list(TESTS)),
    multiple=True,
    default=EvaluateOptions.tests,
    help="A design to test on; may be repeated.",
)
@click.option("--sets", type=click.IntRange(1), default=EvaluateOptions.sets, help="Sets a test.")
@click.option(
    "--training-sets",
    type=click.IntRange(0),
    default=EvaluateOptions.training_sets,
    help="Sets a test for the paper's learners; 0 leaves them out.",
)
@click.option(
    "--no-rules",
    "rules",
    flag_value=False,
    default=True,
    help="Test the model alone, without the rules and the paper's learners.",
)
@_seed
@shared.no_plots
@shared.plot_formats
@shared.table_formats
@shared.with_workers
def evaluate(out: Destination, workers: "Workers", **options: Any) -> None:
    """Compare all ways of counting skills on simulated data.

    After an interruption, the same command resumes.
    """
    from skillfit.jobs.evaluate import run

    shared.tell(run(out, EvaluateOptions(**options), workers))
