"""Test every way of counting skills on simulated data, as the paper does."""

from skillfit.jobs.count_options import EvaluateOptions
from skillfit.jobs.summary import Summary
from skillfit.jobs.train import SAVED_SETS
from skillfit.parallel import Workers
from skillfit.report.count.accuracy import accuracy_summary, write_accuracy
from skillfit.report.folder import output_folder
from skillfit.report.record import describe_run, write_record
from skillfit.settings import Destination
from skillfit.skills.learning.evaluation import evaluate
from skillfit.skills.learning.model import chosen_model


def run(out: Destination, options: EvaluateOptions, workers: Workers) -> Summary:
    """Write each method's accuracy, its answers, and plots by factor into `out`."""
    model = chosen_model(options.model)
    with output_folder(out, "evaluate", presentation=options.presentation) as folder:
        scores = evaluate(
            model,
            options.tests,
            sets=options.sets,
            training_sets=options.training_sets,
            with_rules=options.rules,
            seed=options.seed,
            workers=workers,
            saved=out.path / SAVED_SETS,
        )
        record = describe_run("evaluate", {}, options)
        write_accuracy(folder, scores, record, options.presentation)
        write_record(folder, record)
    return Summary(f"{accuracy_summary(scores)}\nResults are in {out}.")
