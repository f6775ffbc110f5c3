"""The main job: from an export to fits, cross-validation, predictions, curves and a report."""

from pathlib import Path

from skillfit.data.loading import load_steps
from skillfit.jobs.summary import Summary
from skillfit.parallel import Workers, sharing_cores
from skillfit.read.options import ReadOptions
from skillfit.report.afm import results as afm_results
from skillfit.report.afm.findings import warnings_of
from skillfit.report.afm.page import write_report
from skillfit.report.folder import output_folder
from skillfit.report.record import describe_run, write_record
from skillfit.settings import AfmOptions, Destination, Presentation
from skillfit.study.analysis import Analysis
from skillfit.study.effort import EFFORT_COLUMNS
from skillfit.study.fitting import can_run_beside


def run(
    file: Path,
    out: Destination,
    options: AfmOptions,
    presentation: Presentation,
    reading: ReadOptions,
    workers: Workers,
) -> Summary:
    with output_folder(out, "afm", [file, *reading.files], presentation) as folder:
        analysis = fill_folder(file, folder, options, presentation, reading, workers)
    return Summary(afm_results.summarise(analysis), tuple(warnings_of(analysis))).pointing_to(out)


def fill_folder(
    file: Path,
    folder: Path,
    options: AfmOptions,
    presentation: Presentation,
    reading: ReadOptions,
    workers: Workers,
) -> Analysis:
    wanted = None if options.kc_model is None else [options.kc_model]
    with sharing_cores(workers):
        steps = load_steps(file, reading, wanted, also=EFFORT_COLUMNS)
        analysis = Analysis.of(steps, options, workers, wait=False)
        write_results(folder, analysis, presentation, reading)
    return analysis


def write_results(
    folder: Path, analysis: Analysis, presentation: Presentation, reading: ReadOptions
) -> None:
    steps, settings = analysis.fitted.steps, (analysis.options, presentation, reading)
    with sharing_cores(analysis.workers):
        if not can_run_beside(analysis.fitted.result.sample):
            # The adjusted fits take the most memory, so they run alone.
            _ = analysis.estimates
        with afm_results.writing_steps(folder, analysis):
            afm_results.save_models(folder, analysis)
            if presentation.plots:
                afm_results.draw_figures(folder, analysis, presentation)
            afm_results.write_tables(folder, analysis, presentation)
            record = describe_run("afm", steps.checksums, *settings, analysis.workers)
            record["options"]["kc_model"] = analysis.kc_model
            write_report(folder / "report.html", analysis, record)
    left_out = steps.left_out(analysis.kc_model)
    write_record(folder, record | {"left_out": left_out, "warnings": warnings_of(analysis)})
