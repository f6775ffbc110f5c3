"""The input is never changed, and a run that fails leaves earlier results whole."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from examples import KC, STUDENT, run, saved, simulated
from skillfit.report.contents import CONTENTS
from skillfit.report.folder import MANIFEST, output_folder
from skillfit.settings import Destination, Presentation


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
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGHUP"])
def test_a_stopped_run_leaves_no_file_and_no_worker(earlier, tmp_path, stop):
    before = snapshot(tmp_path)
    command = [sys.executable, "-m", "skillfit", *earlier, "--repeats=1000", "--jobs=3"]

    def as_on_a_terminal():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    with psutil.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=as_on_a_terminal) as process:
        # Two workers beside the caller, and two processes that track their resources.
        while len(workers := process.children()) < 4:
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(0.5)
        process.send_signal(getattr(signal, stop))
    assert process.returncode != 0
    _, alive = psutil.wait_procs(workers, timeout=3)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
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


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["afm", "x.txt"], "predictions.csv"),
        (["afm", "x.txt"], "learning_curves/all_kcs.png"),
        (["afm", "x.txt", "--table-format=latex"], "model_fit.tex"),
        (["compare", "x.txt"], "report.html"),
        (["count", "x.txt"], "figures/scree.png"),
        (["train"], "skill_model.json"),
        (["evaluate"], "accuracy.csv"),
    ],
)
def test_a_users_file_stops_the_job_before_its_input_is_read(command, name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    said = run(*command, "--out", tmp_path, status=2)
    assert f"would replace {tmp_path / name}" in said
    assert snapshot(tmp_path) == before


def test_another_jobs_results_are_replaced_only_by_force(earlier, tmp_path):
    predict = ["predict", tmp_path / "out" / "afm.json", *earlier[1:4]]
    assert "--force" in run(*predict, status=2)
    run(*predict, "--force")
    run(*predict)
    assert "skillfit afm did not write" in run(*earlier, status=2)


def test_a_result_that_the_user_edited_is_neither_replaced_nor_removed(earlier, tmp_path):
    run(*earlier, "--table-format=latex")
    (tmp_path / "out" / "model_fit.tex").write_text("my layout")
    assert "model_fit.tex" in run(*earlier, "--table-format=latex", status=2)
    run(*earlier)
    assert [path.read_text() for path in tmp_path.glob("out/*.tex")] == ["my layout"]


def test_a_rerun_into_a_folder_of_version_0_1_0_needs_no_flag(earlier, tmp_path):
    manifest = tmp_path / "out" / MANIFEST
    names = [*json.loads(manifest.read_text())["afm"], "../x.txt", "../mine.txt"]
    manifest.write_text(json.dumps({"afm": names}))
    (tmp_path / "mine.txt").touch()
    run(*earlier, "--model=afm")
    assert not (tmp_path / "out" / "afm_s.json").exists()
    assert (tmp_path / "mine.txt").exists()


def test_single_files_follow_the_same_rule(tmp_path):
    simulate = ["simulate", "--transactions", "--steps=99", "--out"]
    for name in ("a[1].txt", "b.txt", "a[1].txt"):
        run(*simulate, tmp_path / name)
    rollup = ["rollup", tmp_path / "a[1].txt", "--out", tmp_path / "b.txt"]
    assert "skillfit rollup did not write" in run(*rollup, status=2)
    run(*rollup, "--force")
    run(*rollup)
    (tmp_path / "c_true_kcs.csv").write_text("mine")
    assert "c_true_kcs.csv" in run(*simulate, tmp_path / "c.txt", status=2)


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize("name", [MANIFEST, "learning_curves", "report.html"])
def test_nothing_is_written_through_a_link(name, tmp_path):
    out, elsewhere = tmp_path / "out", tmp_path / "elsewhere"
    out.mkdir()
    elsewhere.mkdir()
    (elsewhere / "all_kcs.png").write_text("mine")
    (out / name).symlink_to(elsewhere / "all_kcs.png" if "." in name else elsewhere)
    command = ["afm", saved(simulated(kcs=1), tmp_path / "x.txt"), "--out", out, "--cv=none"]
    assert name in run(*command, status=2)
    run(*command, "--force")
    assert snapshot(elsewhere) == {elsewhere / "all_kcs.png": b"mine"}
    assert not (out / name).is_symlink()


@pytest.mark.parametrize("end", [0, 1], ids=["cannot leave", "cannot arrive"])
def test_a_file_that_cannot_be_replaced_leaves_the_earlier_results(
    earlier, tmp_path, monkeypatch, end
):
    def replace(*paths):
        if paths[end] == tmp_path / "out" / "predictions.csv":
            raise PermissionError(13, "Permission denied")
        os.replace(*paths)  # noqa: PTH105

    before = snapshot(tmp_path)
    monkeypatch.setattr(Path, "replace", replace)
    assert "has one of them open" in run(*earlier, "--model=afm", status=2)
    assert snapshot(tmp_path) == before


def test_results_are_made_in_a_folder_with_ordinary_permissions(tmp_path):
    """On Windows a file keeps the permissions of the folder that it was made in."""
    (tmp_path / "plain").mkdir()
    with output_folder(Destination(tmp_path), "afm") as folder:
        modes = {path.stat().st_mode for path in (folder, folder.parent, tmp_path / "plain")}
    assert len(modes) == 1


@pytest.mark.parametrize("job", ["afm", "compare", "count"])
def test_files_are_declared_and_only_tables_name_students(job, tmp_path):
    frame = simulated(900, 30, 2)
    frame[STUDENT] = "private-" + frame[STUDENT]
    out = tmp_path / "out"
    said = run(job, saved(frame, tmp_path / "x.txt"), "--out", out, "--table-format=latex")
    patterns = CONTENTS[job].files(Presentation(table_formats=("latex",)))
    declared = {out / MANIFEST, *(path for pattern in patterns for path in out.glob(pattern))}
    assert {path for path in out.rglob("*") if path.is_file()} == declared
    pages = [(out / name).read_text(encoding="utf-8") for name in ("report.html", "run.json")]
    assert not any("private-" in text for text in (said, *pages))


def test_a_summary_survives_an_encoding_that_lacks_its_letters(tmp_path):
    frame = simulated().rename(columns=lambda name: name.replace("Default", "Umiejętności"))
    command = [sys.executable, "-m", "skillfit", "afm", saved(frame, tmp_path / "x.txt")]
    command += ["--out", tmp_path / "out", "--no-plots", "--cv=none"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert rb"Umiej\u0119tno\u015bci" in subprocess.check_output(command, env=environment)
