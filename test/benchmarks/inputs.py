"""The benchmarks' inputs. Simulated ones are written on first use, by another process.

A process starts with its parent's peak memory, so the benchmark's own has to stay small.
"""

import subprocess
import sys
from dataclasses import asdict, replace

from skillfit.settings import SimulationOptions

MILLION = SimulationOptions(1_000_000, 3000, 300, kcs_per_student=30, seed=11)
EXPORTS = {
    "small": SimulationOptions(5000, 60, 15, kc_models=2, seed=12),
    "100k": replace(MILLION, steps=100_000, students=300, kc_models=2),
    "1M": replace(MILLION, kc_models=2),
    "1M multi-KC": replace(MILLION, kcs_per_step=3),
    "1M item SD 0.8": replace(MILLION, item_sd=0.8),
    "1M all KCs": replace(MILLION, kcs_per_student=None),
    "5,000 KCs": SimulationOptions(
        200_000, 200, 5000, kcs_per_student=500, items_per_kc=2, seed=13
    ),
    "60 KC models": SimulationOptions(20_000, 100, 40, kc_models=60, seed=14),
    "1M, items": replace(MILLION, items_per_kc=17, item_sd=0.8),
    "100k, items": replace(MILLION, steps=100_000, students=300, items_per_kc=17, item_sd=0.8),
    "KDD-like": replace(MILLION, students=600, kcs_per_step=2, items_per_kc=6000, item_sd=0.8),
    "2M": SimulationOptions(2_000_000, 600, 900, kcs_per_student=200, kcs_per_step=2, seed=15),
    "20M": SimulationOptions(20_000_000, 6000, 900, kcs_per_student=200, kcs_per_step=2, seed=15),
}
WIDE_STEPS = "50 KCs a step"
REAL = {"ds76": "ds76_step.txt", "ds1": "ds1_step_9999.txt", "KDD": "kdd_ct_truncated.csv"}
MATRICES = {
    "200 x 30": (200, 30),
    "2,000 x 400": (2000, 400),
    "20,000 x 400": (20_000, 400),
    "2,000 x 2,000": (2000, 2000),
}


def _path(work, name, suffix):
    return work / ("".join(filter(str.isalnum, name)) + suffix)


def export(work, name, transactions=False):
    path = _path(work, name, "_tx.txt" if transactions else ".txt")
    if name == WIDE_STEPS and not path.exists():
        _run(__file__, path)
    if not path.exists():
        design = asdict(EXPORTS[name]).items()
        options = [f"--{key.replace('_', '-')}={value}" for key, value in design if value]
        options += ["--transactions"] * transactions
        _run("-m", "skillfit", "simulate", "--out", path, *options)
    return path


def matrix(work, name, shape=None):
    path = _path(work, name, ".csv")
    if not path.exists():
        _run(__file__, path, *(shape or MATRICES[name]))
    return path


def _run(*arguments):
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def _write_matrix(path, students, items):
    import numpy as np
    import pandas as pd

    from skillfit.skills.simulation.design import Design
    from skillfit.skills.simulation.simulate import simulate

    sizes = {"students": int(students), "items": int(items), "skills": 4, "missing": 0.25}
    values = simulate(Design().changed(sizes), np.random.default_rng(16)).values
    pd.DataFrame(values).astype("Int8").add_prefix("item").to_csv(path, index=False)


def _write_wide_steps(path, students=50, each=100, kcs=100, kcs_a_step=50):
    """`skillfit simulate` stops at ten KCs a step."""
    import numpy as np
    import pandas as pd

    random, steps = np.random.default_rng(17), students * each
    student, turn = np.divmod(np.arange(steps), each)
    tags = random.permuted(np.tile(np.arange(kcs), (steps, 1)), axis=1)[:, :kcs_a_step]
    logit = random.normal(0, 1, students)[student] + random.normal(0, 0.15, kcs)[tags].sum(axis=1)
    correct = random.random(steps) < 0.9 / (1 + np.exp(-logit - 0.02 * turn))
    columns = {
        "Anon Student Id": student,
        "Problem Name": random.integers(500, size=steps),
        "KC (Default)": ["~~".join(f"kc{kc}" for kc in row) for row in tags],
        "First Attempt": np.where(correct, "correct", "incorrect"),
    }
    pd.DataFrame(columns).to_csv(path, sep="\t", index=False)


if __name__ == "__main__":
    (_write_matrix if sys.argv[2:] else _write_wide_steps)(*sys.argv[1:])
