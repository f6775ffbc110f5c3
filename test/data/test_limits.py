"""Input past a limit is refused within 2 GiB and 10 seconds of processor time."""

import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from resaving import workbook, zipped

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT

resource = pytest.importorskip("resource")

HEADER = f"{STUDENT}\t{OUTCOME}\t{KC}\t{OPPORTUNITY}\n".encode()
ROW = b"s\tcorrect\ta\t1\n"


def far_corner():
    """A workbook of a few kilobytes whose last cell makes a rectangle of 17 billion."""

    with zipfile.ZipFile(io.BytesIO(workbook(Data=[["a", "b"], ["1", "2"]]))) as book:
        members = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    members[sheet] = members[sheet].replace(b'r="B2"', b'r="XFD1048576"')
    return zipped(members)


def many_rows():
    part, data = pa.table({STUDENT: pa.nulls(10_000_000, pa.int8())}), pa.BufferOutputStream()
    with pyarrow.parquet.ParquetWriter(data, part.schema) as writer:
        for _ in range(11):
            writer.write_table(part)
    return data.getvalue().to_pybytes()


CASES = {
    "gzip bomb": ("afm", lambda: gzip.compress(HEADER) + gzip.compress(ROW * 2**20) * 900),
    "zip bomb": ("afm", lambda: zipped({"x.txt": HEADER + ROW * 20_000_000})),
    "long line": ("afm", lambda: HEADER + ROW + b"x" * 30_000_000),
    "columns": ("afm", lambda: (HEADER[:-1] + b"\tc" * 20_000 + b"\n") * 2),
    "KCs a step": ("afm", lambda: HEADER + b"s\tcorrect\t" + b"a~~" * 5000 + b"\t1\n"),
    "opportunity": ("afm", lambda: HEADER + b"s\tcorrect\ta\t99999999999\n"),
    "workbook": ("afm", far_corner),
    "Parquet rows": ("afm", many_rows),
    "items": ("count", lambda: (b"0,1," * 3000 + b"1\n") * 5),
    "students": ("count", lambda: b"0,1,1\n1,0,0\n" * 200_000),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize("case", CASES)
def test_refused_under_a_cap(case, tmp_path):
    job, make = CASES[case]
    (tmp_path / "x").write_bytes(make())
    command = [sys.executable, "-m", "skillfit", job, "x", "--out", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 2
    assert "past the limit" in done.stderr or "from 1 to 10,000,000" in done.stderr
    assert done.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_a_matrix_of_too_many_cells_is_refused():
    with pytest.raises(skillfit.InputError, match="past the limit of 100,000,000 cells"):
        skillfit.count_skills(np.broadcast_to(0.0, (25_001, 4000)))
