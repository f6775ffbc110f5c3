"""Writing a simulated export, with its true parameters beside it."""

from pathlib import Path

from skillfit.data.simulate import SimulatedExport
from skillfit.jobs.outcome import Outcome
from skillfit.report.folder import output_folder
from skillfit.report.student_step import write_student_step
from skillfit.report.tables import write_csv
from skillfit.settings import Simulation


def run(out: Path, design: Simulation) -> Outcome:
    export = SimulatedExport(design)
    kcs, students = f"{out.stem}_true_kcs.csv", f"{out.stem}_true_students.csv"
    with output_folder(out.parent) as folder:
        write_student_step(folder / out.name, export)
        write_csv(folder / kcs, export.true_kcs)
        write_csv(folder / students, export.true_students)
    return Outcome(f"{out} has {design.steps:,} steps. Its parameters are in {kcs} and {students}.")
