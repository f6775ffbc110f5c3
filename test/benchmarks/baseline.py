"""The whole job beside that of another version of skillfit."""

import os
import shutil
import sys

import inputs
from measuring import HERE, conclude, time_process
from peers import skip

# Each input's rounds. The two versions take turns, since a machine's speed drifts.
ROUNDS = {
    **dict.fromkeys(("1M", "1M all KCs", "1M multi-KC", "100k", "small"), 3),
    **dict.fromkeys(("5,000 KCs", "50 KCs a step", "20M"), 1),
}


def whole_jobs(results, setting):
    if not setting.baseline:
        return skip("another version", "give --baseline")
    versions = {"baseline": setting.baseline, "command line": HERE.parent.parent}
    for data, rounds in ROUNDS.items():
        path, timings = inputs.export(setting.work, data), {name: [] for name in versions}
        for _ in range(rounds):
            for name, checkout in versions.items():
                timings[name].append(_whole_job(checkout, path, setting.work / "out"))
        theirs, ours = (results.record(data, "whole job", *each) for each in timings.items())
        conclude("baseline over this version", theirs.seconds / ours.seconds)


def _whole_job(checkout, path, out):
    shutil.rmtree(out, ignore_errors=True)
    environment = os.environ | {"PYTHONPATH": str(checkout / "program")}
    job = "-m", "skillfit", "afm", path, "--out", out
    return time_process(sys.executable, *job, env=environment)
