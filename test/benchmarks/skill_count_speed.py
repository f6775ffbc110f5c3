"""Time skill counting: python test/benchmarks/skill_count_speed.py [--large]

The 500 x 400 matrix is the one that R was timed on if SKILLFIT_SKILL_REFERENCE is set, and
otherwise a simulated one of the same design. Every timing uses one thread, as R's did.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from skillfit.skills.count import count_skills
from skillfit.skills.design import Design
from skillfit.skills.simulate import simulate

FIRST_CALL = """
import sys, time
from skillfit import count_skills
start = time.perf_counter()
count_skills(sys.argv[1]).skills
print(time.perf_counter() - start)
"""


def simulated(students, items):
    design = Design().changed({"students": students, "items": items, "skills": 5, "missing": 0.25})
    return simulate(design, np.random.default_rng(0)).values


def benchmark_file(folder):
    if reference := os.environ.get("SKILLFIT_SKILL_REFERENCE"):
        return Path(reference) / "skill-count-reference" / "benchmark_500x400.responses.csv"
    pd.DataFrame(simulated(500, 400)).add_prefix("item").to_csv(folder / "m.csv", index=False)
    return folder / "m.csv"


def seconds(work, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def everything(source):
    result = count_skills(source)
    return result.methods, result.features


def run(*command):
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | threads)
    return done.stdout


def timings(folder):
    path = benchmark_file(folder)
    yield "500 x 400: the answer, from the file", seconds(lambda: count_skills(path).skills)
    first = [float(run(sys.executable, "-c", FIRST_CALL, path)) for _ in range(5)]
    yield "500 x 400: the same, first call after the import", statistics.median(first)
    yield "500 x 400: rules, features and answer", seconds(lambda: everything(path))
    command = (Path(sys.executable).with_name("skillfit"), "count", path, "--out", folder / "out")
    yield "500 x 400: skillfit count --no-plots", seconds(lambda: run(*command, "--no-plots"))
    yield "500 x 400: skillfit count", seconds(lambda: run(*command))
    sizes = [(2000, 2000), (20_000, 2000)] + [(20_000, 5000)] * ("--large" in sys.argv)
    for students, items in sizes:
        values = simulated(students, items)
        took = seconds(lambda values=values: everything(values), repeats=1)
        yield f"{students:,} x {items:,}: rules, features and answer", took


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        for label, took in timings(Path(scratch)):
            print(f"{took:8.3f} s  {label}", flush=True)
