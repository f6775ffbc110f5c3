"""A course whose students, KCs and items all differ, drawn without skillfit."""

import numpy as np
import pandas as pd
from scipy.special import expit

SDS = {"student": 0.8, "student_slope": 0.06, "kc": 0.9, "kc_slope": 0.1, "item": 0.7}
FIXED = {"intercept": 0.2, "slope": 0.15}


def course(students=40, kcs=8, items=6, practice=10, seed=0, head_start=0.0, faster=0.0):
    """Students in the Condition "b", every third, get a `head_start` and learn `faster`."""
    random = np.random.default_rng(seed)
    student, kc, t = np.indices((students, kcs, practice)).reshape(3, -1)
    # Students stop at different points, as real ones do.
    kept = t < random.integers(2, practice + 1, (students, kcs))[student, kc]
    student, kc, t = student[kept], kc[kept], t[kept]
    item, treated = kc * items + random.integers(items, size=len(kc)), student % 3 == 0

    def drawn(name, levels):
        return random.normal(0, SDS[name], levels.max() + 1)[levels]

    start = drawn("student", student) + drawn("kc", kc) + drawn("item", item) + head_start * treated
    slope = drawn("student_slope", student) + drawn("kc_slope", kc) + faster * treated
    chance = expit(FIXED["intercept"] + start + (FIXED["slope"] + slope) * t)
    return pd.DataFrame(
        {
            "Anon Student Id": [f"s{each:04}" for each in student],
            "Condition": np.where(treated, "b", "a"),
            "Problem Name": [f"item {each}" for each in item],
            "First Attempt": np.where(random.random(len(t)) < chance, "correct", "incorrect"),
            "KC (Default)": [f"kc{each:03}" for each in kc],
            "Opportunity (Default)": (t + 1).astype(str),
        }
    )
