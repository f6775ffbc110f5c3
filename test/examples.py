"""Small exports, and ways to run skillfit on them, for all tests."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from skillfit.cli import commands
from skillfit.data.simulate import SimulatedExport
from skillfit.settings import SimulationOptions

ROOT = Path(__file__).parent.parent
SHIPPED = ROOT / "test" / "test_data" / "simulated_steps.txt"
STUDENT, OUTCOME = "Anon Student Id", "First Attempt"
KC, OPPORTUNITY = "KC (Default)", "Opportunity (Default)"


def simulated(steps=600, students=12, kcs=4, **design):
    """A simulated export as a DataFrame of text. Repeated column names stay repeated."""
    export = SimulatedExport(SimulationOptions(steps, students, kcs, **design))
    columns = export.read(range(len(export.header)))
    cells = np.array([column.tolist() for column in columns], object)
    return pd.DataFrame(cells.T, columns=export.header)


def log_of(*rows):
    """A rollup from (student, KCs, outcome) rows, whose opportunities are left to be counted."""
    return pd.DataFrame(rows, columns=[STUDENT, KC, OUTCOME])


def as_text(frame, separator="\t"):
    """DataShop's format, which has no quoting."""
    return "".join(separator.join(row) + "\n" for row in [list(frame), *frame.to_numpy()])


def saved(frame, path):
    path.write_bytes(as_text(frame).encode())
    return path


def read_text_table(path):
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False, quoting=csv.QUOTE_NONE)


def read_csv(path):
    return pd.read_csv(path, dtype={"kc": str, "student": str})


def run(*arguments, status=0):
    """Run the command line in this process, and return what it printed."""
    result = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def dense_design(frame, kc_model="Default"):
    """Student, KC and practice matrices and the outcomes, made without skillfit."""
    students = pd.get_dummies(frame[STUDENT]).astype(float)
    lists = zip(frame[f"KC ({kc_model})"], frame[f"Opportunity ({kc_model})"], strict=True)
    rows = [dict(zip(k.split("~~"), map(int, o.split("~~")), strict=True)) for k, o in lists]
    opportunity = pd.DataFrame(rows).sort_index(axis=1)
    correct = (frame[OUTCOME] == "correct").to_numpy(float)
    return students, opportunity.notna().astype(float), (opportunity - 1).fillna(0), correct


def contents(steps, kc_model=None):
    """All that a fit sees of some steps, as plain values."""
    tags = steps.tags(steps.choose_kc_model(kc_model))
    entries = zip(tags.step.tolist(), tags.kc.tolist(), tags.opportunity, strict=True)
    return {
        "students": steps.student.tolist(),
        "correct": steps.correct.tolist(),
        "entries": sorted((step, kc, int(opportunity)) for step, kc, opportunity in entries),
    }
