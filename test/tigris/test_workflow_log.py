"""The log that the server shows while a component runs."""

from skillfit.tigris.channels import WorkflowLog


def test_each_stage_is_reported_at_once_and_then_once_a_second(tmp_path, monkeypatch):
    log = WorkflowLog(tmp_path / "run.wfl")
    events = [(10, "Reading", 0), (10.1, "Fitting", 0), (10.5, "Fitting", 1), (11.2, "Fitting", 3)]
    for now, stage, done in events:
        with monkeypatch.context() as patch:
            patch.setattr("time.monotonic", lambda now=now: now)
            log.progress(stage, done, 4)
    lines = (tmp_path / "run.wfl").read_text().splitlines()
    assert [line.split("@")[2] for line in lines] == ["Reading", "Fitting", "Fitting: 75%"]
