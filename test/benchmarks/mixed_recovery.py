"""Whether iAFM recovers its variances, and how often a group effect of 0 is claimed.

Usage: python test/benchmarks/mixed_recovery.py [RUNS]
"""

import sys
from pathlib import Path

import pandas as pd

import skillfit

sys.path.insert(0, str(Path(__file__).parent.parent / "afm"))
from mixed_examples import SDS, course


def one_run(students, seed):
    frame = course(students, kcs=15, practice=14, seed=seed)
    fit = skillfit.fit(frame, model="iafm", item_effects=True, group="Condition", jobs=1)
    parts, groups = fit.tables["variance_components"], fit.tables["groups"]
    sds = parts[parts.other_term == ""]
    names = (sds.group + "_" + sds.term).str.removesuffix("_intercept")
    missed = (groups.low > 0) | (groups.high < 0)
    return {
        **dict(zip(names, sds.value, strict=True)),
        "claimed": (groups.p_value < 0.05).any(),
        "intervals that miss 0": missed.mean(),
    }


def main(runs=200):
    print("True SDs:", SDS)
    for students in (18, 60):
        means = pd.DataFrame([one_run(students, seed) for seed in range(runs)]).mean()
        print(
            f"{students} students:", ", ".join(f"{k} {v:.3f}" for k, v in means.items()), flush=True
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
