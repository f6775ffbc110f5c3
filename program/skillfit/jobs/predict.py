"""Applying a saved model to new steps."""

import hashlib
from pathlib import Path

from skillfit.data.loading import load_steps
from skillfit.jobs.summary import Summary
from skillfit.read.options import ReadOptions
from skillfit.report.afm.model_file import load_model
from skillfit.report.afm.predict_results import write_predictions
from skillfit.report.folder import output_folder
from skillfit.report.record import describe_run, write_record
from skillfit.settings import Destination
from skillfit.study.analysis import Analysis
from skillfit.study.prediction import NO_COUNTS, AppliedModel


def run(
    model_file: Path, file: Path, out: Destination, kc_model: str | None, reading: ReadOptions
) -> Summary:
    model = Analysis(*load_model(model_file))
    with output_folder(out, "predict", [model_file, file, *reading.files]) as folder:
        steps = load_steps(file, reading, [kc_model or model.kc_model])
        inputs = {
            model_file.name: hashlib.sha256(model_file.read_bytes()).hexdigest(),
            **steps.checksums,
        }
        applied = model.apply(steps, kc_model)
        lines = write_results(folder, model.model, applied, inputs, reading)
    return Summary(
        "\n".join([*lines, f"The results are in {out}."]), (NO_COUNTS,) * applied.restarts_counts
    )


def write_results(
    folder: Path,
    model: str,
    applied: AppliedModel,
    inputs: dict[str, str | None],
    reading: ReadOptions,
) -> list[str]:
    lines = write_predictions(folder, model, applied)
    record = describe_run("predict", inputs, reading)
    record["options"]["kc_model"] = applied.kc_model
    unseen = {"unseen_students": applied.unseen_students, "unseen_kcs": applied.unseen_kcs}
    write_record(folder, record | unseen)
    return lines
