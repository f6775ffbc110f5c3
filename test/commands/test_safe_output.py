"""The input is never changed, and a run that fails leaves earlier results whole."""

import os
import signal
import subprocess
import sys
import time

import pytest

from examples import KC, run, saved, simulated


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def earlier(tmp_path):
    """The arguments of a run whose results are in place."""
    arguments = ["afm", saved(simulated(), tmp_path / "x.txt"), "--out", tmp_path / "out"]
    run(*arguments, "--no-plots")
    return [*arguments, "--no-plots"]


def test_bad_input_exits_with_2_and_one_line(earlier, tmp_path):
    saved(simulated().drop(columns=KC), tmp_path / "x.txt")
    before = snapshot(tmp_path)
    assert run(*earlier, status=2).count("\n") == 1
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("fault", "status"), [(KeyboardInterrupt(), 1), (OSError(28, "No space left"), 2)]
)
def test_a_failure_while_writing(earlier, tmp_path, monkeypatch, fault, status):
    def fail(*_):
        raise fault

    before = snapshot(tmp_path)
    monkeypatch.setattr("skillfit.jobs.afm.write_record", fail)
    run(*earlier, "--seed", "1", status=status)
    assert snapshot(tmp_path) == before


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_terminated_run(earlier, tmp_path):
    before = snapshot(tmp_path)
    command = [sys.executable, "-m", "skillfit", *earlier, "--repeats=1000", "--jobs=1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not any(path.is_dir() for path in (tmp_path / "out").iterdir()):
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(0.2)
        process.send_signal(signal.SIGTERM)
    assert process.returncode != 0
    assert snapshot(tmp_path) == before


def test_results_never_overwrite_the_input(earlier, tmp_path):
    before = snapshot(tmp_path)
    again = ["afm", tmp_path / "out" / "student_step.txt", *earlier[2:]]
    assert "would overwrite the input" in run(*again, status=2)
    assert snapshot(tmp_path) == before
    export = saved(simulated(transactions=True), tmp_path / "tx.txt")
    assert "would overwrite the input" in run("rollup", export, "--out", export, status=2)


def test_a_new_run_removes_the_old_ones_files_and_no_others(earlier, tmp_path):
    (tmp_path / "out" / "notes.txt").write_text("mine")
    run(*earlier, "--model", "afm")
    assert not (tmp_path / "out" / "afm_s.json").exists()
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"
