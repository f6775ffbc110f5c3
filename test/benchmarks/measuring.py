"""Timing work in a process of its own, and keeping the results."""

import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass, fields
from pathlib import Path

HERE = Path(__file__).resolve().parent
SKILLFIT = Path(sys.executable).with_name("skillfit")


@dataclass(frozen=True)
class Timing:
    """`peak_mib` is the largest resident size of any one process. Lower objectives are better."""

    seconds: float
    peak_mib: float
    objective: float | None = None


def time_process(*command, stdin="", reports=False, **options):
    """With `reports`, the process times its own work and prints Timing's other fields as JSON."""
    with (
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile("w+") as answers,
        # Peers leave files in their working folder.
        tempfile.TemporaryDirectory() as scratch,
    ):
        answers.write(stdin)
        answers.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=answers,
            stdout=output,
            stderr=output,
            cwd=scratch,
            **options,
        )
        _, status, usage = os.wait4(process.pid, 0)
        found = {"seconds": time.perf_counter() - start}
        process.returncode = os.waitstatus_to_exitcode(status)
        # A peer's log can be huge, and later processes would start with our peak memory.
        output.seek(max(output.seek(0, os.SEEK_END) - 2000, 0))
        printed = output.read().decode(errors="replace")
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{printed}")
    found |= json.loads(printed.splitlines()[-1]) if reports else {}
    return Timing(
        peak_mib=usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), **found
    )


def time_script(script, *arguments):
    return time_process(sys.executable, HERE / script, *arguments, reports=True)


class Results:
    """Prints each result as it comes, and adds it to a CSV file."""

    def __init__(self, path, runs):
        self.path, self.runs, self.timings = path, runs, {}
        self._write("w", ["input", "feature", "by", *(field.name for field in fields(Timing))])

    def _write(self, mode, row):
        with self.path.open(mode, newline="", encoding="utf-8") as file:
            csv.writer(file).writerow(row)

    def measure(self, data, feature, by, once):
        """The median of up to `runs` runs. Work of over a second runs once."""
        found = [once()]
        while len(found) < self.runs and found[0].seconds < 1:
            found.append(once())
        return self.record(data, feature, by, found)

    def record(self, data, feature, by, found):
        """The median of some timings."""
        middle = statistics.median_high(timing.seconds for timing in found)
        timing = next(timing for timing in found if timing.seconds == middle)
        objective = "" if timing.objective is None else f"{timing.objective:14.3f}"
        figures = f"{timing.seconds:9.3f} s {timing.peak_mib:6.0f} MiB"
        print(f"{data:18}{feature:22}{by:34}{figures}{objective}", flush=True)
        self._write("a", [data, feature, by, *asdict(timing).values()])
        self.timings[data, feature, by] = timing
        return timing


def conclude(claim, ratio):
    print(f"  => {claim}: {ratio:.2f}", flush=True)
