"""Comparing the KC models of one or more exports."""

from collections.abc import Sequence
from pathlib import Path

from skillfit.data.loading import load_steps
from skillfit.jobs.summary import Summary
from skillfit.parallel import Workers, sharing_cores
from skillfit.read.options import ReadOptions
from skillfit.report.compare import results as compare_results
from skillfit.report.compare.findings import warnings_of
from skillfit.report.compare.page import write_report
from skillfit.report.folder import output_folder
from skillfit.report.record import describe_run, write_record
from skillfit.settings import CompareOptions, Destination, Presentation
from skillfit.study.comparison import ComparedFiles


def run(
    files: Sequence[Path],
    out: Destination,
    options: CompareOptions,
    presentation: Presentation,
    reading: ReadOptions,
    workers: Workers,
) -> Summary:
    with output_folder(out, "compare", [*files, *reading.files], presentation) as folder:
        return fill_folder(files, folder, options, presentation, reading, workers).pointing_to(out)


def fill_folder(
    files: Sequence[Path],
    folder: Path,
    options: CompareOptions,
    presentation: Presentation,
    reading: ReadOptions,
    workers: Workers,
) -> Summary:
    with sharing_cores(workers):
        exports = [load_steps(file, reading) for file in files]
    comparison = ComparedFiles.of(exports, options, workers)
    return write_results(folder, comparison, presentation, reading)


def write_results(
    folder: Path, comparison: ComparedFiles, presentation: Presentation, reading: ReadOptions
) -> Summary:
    compare_results.write_tables(folder, comparison, presentation)
    if presentation.plots:
        compare_results.draw_figures(folder, comparison, presentation)
    inputs = {file.name: file.steps.table.checksum for file in comparison.files}
    if (kc_table := comparison.files[0].steps.kc_table) is not None:
        inputs[kc_table.name] = kc_table.checksum
    record = describe_run(
        "compare", inputs, comparison.options, presentation, reading, comparison.workers
    )
    write_report(folder / "report.html", comparison, record)
    warnings = [f"{f.name}: {w}" for f in comparison.files for w in warnings_of(f)]
    write_record(folder, record | {"warnings": warnings})
    return Summary(compare_results.summarise(comparison), tuple(warnings))
