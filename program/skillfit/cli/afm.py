"""The commands that work on DataShop exports."""

from pathlib import Path
from typing import Any

import click

from skillfit.cli import options as shared
from skillfit.cli.reading import with_reading, with_transaction_reading
from skillfit.settings import (
    CV_TYPES,
    MODEL_CHOICES,
    AfmOptions,
    CompareOptions,
    Destination,
    Presentation,
    SimulationOptions,
    Thresholds,
    Validation,
    gather,
)


def _option(settings: Any, name: str, text: str, **more: Any) -> Any:
    """An option for the field `name` of a settings class, with that field's default."""
    flag = "--" + name.replace("_", "-")
    return click.option(flag, default=getattr(settings, name), help=text, **more)


_MODELS = click.Choice(list(MODEL_CHOICES), False)
_fitting = shared.combined(
    click.option(
        "--item-effects", is_flag=True, help="Give a mixed model an effect for each item."
    ),
    _option(
        Validation,
        "cv",
        "Kind of cross-validation; may be repeated.",
        type=click.Choice(["all", "none", *CV_TYPES], False),
        multiple=True,
    ),
    _option(Validation, "folds", "Folds of each cross-validation."),
    _option(Validation, "seed", "Seed of the folds."),
    shared.no_plots,
    shared.plot_formats,
    shared.table_formats,
)


@click.command()
@click.argument("file", type=shared.PATH)
@shared.out_folder
@click.option("--kc-model", metavar="NAME", help="KC model.  [default: the first with values]")
@_option(AfmOptions, "model", "What to fit.", type=_MODELS)
@_fitting
@_option(Validation, "repeats", "Repeats of each cross-validation.")
@click.option("--group", metavar="COLUMN", help="Compare groups of students, such as conditions.")
@click.option("--cv-predictions", is_flag=True, help="Write each held-out prediction.")
@click.option("--curves", multiple=True, metavar="KC|all", help="Curves to draw; may be repeated.")
@_option(Thresholds, "min_students", "Students that a point needs to count for a category.")
@_option(Thresholds, "min_points", 'Fewer points are "too little data".')
@_option(Thresholds, "low_error", 'A curve that stays under this is "low and flat".')
@_option(Thresholds, "min_slope", 'An AFM slope up to this is "no learning".')
@_option(Thresholds, "high_error", 'A curve that ends at this or above is "still high".')
@_option(Thresholds, "mastery", "The chance of a correct answer that means mastery.")
@shared.with_workers
@with_reading
def afm(file: Path, out: Destination, **given: Any) -> None:
    """Fit and cross-validate AFM and AFM+S, or a mixed model, and write a report.

    FILE is a student-step or transaction export, or a plain log with --student-column,
    --kc-column and --outcome-column.
    """
    parts = {"validation": gather(Validation, given), "thresholds": gather(Thresholds, given)}
    options, presentation = gather(AfmOptions, given, **parts), gather(Presentation, given)
    from skillfit.jobs.afm import run

    shared.tell(run(file, out, options, presentation, given["reading"], given["workers"]))


@click.command()
@click.argument("files", type=shared.PATH, nargs=-1, required=True)
@shared.out_folder
@click.option(
    "--kc-model",
    "kc_models",
    multiple=True,
    metavar="NAME",
    help="May be repeated.  [default: all]",
)
@click.option(
    "--model", type=_MODELS, multiple=True, default=["both"], help="What to fit; may be repeated."
)
@_fitting
@click.option(
    "--repeats",
    type=int,
    help="Repeats of each cross-validation.  [default: until the seed no longer picks the best]",
)
@_option(CompareOptions, "min_coverage", "Share of the steps that must stay common to all.")
@click.option("--paper", is_flag=True, help="Run the AFM+S paper's experiment.")
@shared.with_workers
@with_reading
def compare(files: tuple[Path, ...], out: Destination, **given: Any) -> None:
    """Rank KC models, and models of learning, on the same steps and folds."""
    if settle := given["repeats"] is None:
        del given["repeats"]
    options = gather(CompareOptions, given, validation=gather(Validation, given), settle=settle)
    from skillfit.jobs.compare import run

    presentation = gather(Presentation, given)
    shared.tell(run(files, out, options, presentation, given["reading"], given["workers"]))


@click.command()
@click.argument("model_json", type=shared.PATH)
@click.argument("file", type=shared.PATH)
@shared.out_folder
@click.option("--kc-model", metavar="NAME", help="FILE's name for the KC model, if it differs.")
@with_reading
def predict(
    model_json: Path, file: Path, out: Destination, kc_model: str | None, reading: Any
) -> None:
    """Apply a saved model to new steps, and estimate new students."""
    from skillfit.jobs.predict import run

    shared.tell(run(model_json, file, out, kc_model, reading))


@click.command()
@click.argument("transactions", type=shared.PATH)
@shared.out_file
@with_transaction_reading
def rollup(transactions: Path, out: Destination, reading: Any) -> None:
    """Roll a transaction export up into DataShop's student-step file."""
    from skillfit.jobs.rollup import run

    shared.tell(run(transactions, out, reading))


@click.command()
@shared.out_file
@_option(SimulationOptions, "steps", "Steps in all.")
@_option(SimulationOptions, "students", "Students.")
@_option(SimulationOptions, "kcs", "KCs.")
@_option(
    SimulationOptions, "kcs_per_student", "KCs that a student works on.  [default: all]", type=int
)
@_option(SimulationOptions, "kcs_per_step", "A step has from one to this many KCs.")
@_option(SimulationOptions, "items_per_kc", "Items for each KC.")
@_option(SimulationOptions, "slip", "Slip probability of every step.")
@_option(SimulationOptions, "kc_models", "KC models: the true one, and others that merge its KCs.")
@_option(SimulationOptions, "item_sd", "Spread of the items within a KC, in logits.")
@_option(
    SimulationOptions, "hidden_splits", 'Pairs of KCs that a KC model "Textbook" takes for one.'
)
@click.option("--geometry", is_flag=True, help="Name KCs and steps as in a geometry course.")
@click.option("--transactions", is_flag=True, help="Write transactions instead of steps.")
@_option(SimulationOptions, "seed", "Seed.")
def simulate(out: Destination, **given: Any) -> None:
    """Write a simulated export with known parameters."""
    from skillfit.jobs.simulate import run

    shared.tell(run(out, SimulationOptions(**given)))
