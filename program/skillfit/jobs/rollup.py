"""Writing the student-step rollup of a transaction export."""

from pathlib import Path

from skillfit.data.rollup import roll_up
from skillfit.jobs.summary import Summary
from skillfit.read.options import ReadOptions
from skillfit.read.sources import open_table
from skillfit.report.folder import output_file
from skillfit.report.student_step import write_student_step
from skillfit.settings import Destination


def run(file: Path, out: Destination, reading: ReadOptions) -> Summary:
    with output_file(out, "rollup", [file]) as path:
        rolled = roll_up(open_table(file, reading), reading)
        write_student_step(path, rolled)
    return Summary("\n".join([*rolled.notes, f"The rollup is in {out}."]))
