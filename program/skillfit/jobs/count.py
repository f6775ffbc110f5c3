"""Count the skills in one file, and write the results."""

from pathlib import Path

from skillfit.data.responses import read_responses
from skillfit.jobs.count_options import CountOptions
from skillfit.jobs.summary import Summary
from skillfit.progress import announce
from skillfit.report.count.results import count_summary, write_count_results
from skillfit.report.folder import output_folder
from skillfit.report.record import describe_run, write_record
from skillfit.settings import Destination, Presentation
from skillfit.skills.count import SkillCount, chosen_model

_STAGE = "Counting skills"


def run(file: Path, out: Destination, options: CountOptions) -> Summary:
    shown = Presentation(options.plots, options.plot_formats, options.table_formats)
    with output_folder(out, "count", [file], shown) as folder:
        result = fill_folder(file, folder, options)
    return Summary(count_summary(result), tuple(result.warnings)).pointing_to(out)


def fill_folder(file: Path, folder: Path, options: CountOptions) -> SkillCount:
    """Write skill_count.csv, item_skills.csv, report.html and their companions."""
    model = chosen_model(options.model)
    responses = read_responses(file, options.reading)
    announce(_STAGE, 0, 3)
    result = SkillCount.of(responses, model)
    announce(_STAGE, 1, 3)
    groups = result.group_items(options.skills)
    announce(_STAGE, 2, 3)
    record = describe_run("count", {responses.name: responses.checksum}, options)
    write_count_results(
        folder,
        result,
        groups,
        record,
        plot_formats=options.plot_formats if options.plots else (),
        table_formats=options.table_formats,
    )
    write_record(folder, record | {"warnings": result.warnings})
    announce(_STAGE, 3, 3)
    return result
