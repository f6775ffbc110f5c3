"""Count the skills in one file, and write the results."""

from pathlib import Path

from skillfit.data.responses import read_responses
from skillfit.jobs.count_options import CountOptions
from skillfit.jobs.outcome import Outcome
from skillfit.progress import announce
from skillfit.report.count_results import count_summary, write_count_results
from skillfit.report.folder import output_folder
from skillfit.report.record import describe_run, write_record
from skillfit.skills.count import SkillCount, chosen_model


def run(file: Path, out: Path, options: CountOptions) -> Outcome:
    """Write skill_count.csv, item_skills.csv, report.html and their companions into `out`."""
    model = chosen_model(options.model)
    responses = read_responses(file, options.reading)
    with output_folder(out, [file], "count") as folder:
        announce("Counting skills", 0, 3)
        result = SkillCount.of(responses, model)
        announce("Counting skills", 1, 3)
        groups = result.group_items(options.skills)
        announce("Counting skills", 2, 3)
        summary = count_summary(result)
        record = describe_run("count", {responses.name: responses.checksum}, options)
        write_count_results(
            folder,
            result,
            groups,
            record,
            plot_formats=options.plot_formats if options.plots else (),
            table_formats=options.table_formats,
        )
        write_record(folder, record)
        announce("Counting skills", 3, 3)
    return Outcome(f"{summary}\nResults are in {out}.", tuple(result.warnings))
