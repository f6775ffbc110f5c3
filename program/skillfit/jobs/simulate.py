"""Writing a simulated export, with its true parameters beside it."""

from skillfit.data.simulate import SimulatedExport
from skillfit.jobs.summary import Summary
from skillfit.report.folder import output_file
from skillfit.report.student_step import write_student_step
from skillfit.report.tables import write_csv
from skillfit.settings import Destination, SimulationOptions


def run(out: Destination, design: SimulationOptions) -> Summary:
    export = SimulatedExport(design)
    kcs, students = f"{out.path.stem}_true_kcs.csv", f"{out.path.stem}_true_students.csv"
    with output_file(out, "simulate", beside=[kcs, students]) as path:
        write_student_step(path, export)
        write_csv(path.with_name(kcs), export.true_kcs)
        write_csv(path.with_name(students), export.true_students)
    return Summary(f"{out} has {design.steps:,} steps. Its parameters are in {kcs} and {students}.")
