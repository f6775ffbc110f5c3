"""The skill count on real tests: python test/benchmarks/real_skill_counts.py CASES.csv PART...

CASES.csv has the columns file, kind, low and high: a response matrix beside it, any label, and the
accepted range of skills. The parts are accuracy, redraws, growth and realism.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost
from scipy.stats import mannwhitneyu

from skillfit import count_skills
from skillfit.skills.features.candidates import measure
from skillfit.skills.simulation.presets import REALISTIC
from skillfit.skills.simulation.simulate import simulate

REDRAWS = 3
LOOKALIKES = 4


def accuracy(cases):
    """The share right of the recommended answer and of the rules, and the 90% range's record."""
    rows = []
    for case in cases.itertuples():
        answers = case.result.methods.set_index("method")["skills"][
            ["recommended", "MAP", "VSS1", "PA"]
        ]
        low, high = case.result.range
        print(case.file, f"{case.low}-{case.high}:", case.result.summary, "MAP", answers["MAP"])
        rows.append(
            {"cases": 1, **answers.between(case.low, case.high)}
            | {"range_reaches": low <= case.high and case.low <= high, "width": high - low + 1}
        )
    table = pd.DataFrame(rows).groupby(cases["kind"], sort=False).sum()
    table.loc["all"] = table.sum()
    return table.assign(width=table["width"] / table["cases"])


def redraws(cases):
    """How far the answer moves on a random 90% of the students."""
    moves = [
        abs(_count_some(result, 0.9, seed) - result.skills)
        for result in cases["result"]
        for seed in range(REDRAWS)
    ]
    return pd.Series(moves).value_counts(normalize=True).sort_index()


def growth(cases):
    """The mean answer on a share of the students, for the cases with 2,000 or more."""
    rows = {
        case.file: {
            share: np.mean([_count_some(case.result, share, seed) for seed in range(3)])
            for share in (1 / 8, 1 / 4, 1 / 2)
        }
        | {1: case.result.skills}
        for case in cases.itertuples()
        if len(case.result.responses.students) >= 2000
    }
    return pd.DataFrame(rows).T.round(1)


def realism(cases):
    """The AUC of boosted trees that tell each real test from simulations of its size and count.

    They see the features of the accepted count and the two after it, and are trained on the other
    tests. Tidy simulations, which lack all nuisance, are the contrast.
    """
    cases = cases[cases["kind"].isin(["one-score", "multi-scale"])]
    rng, found = np.random.default_rng(0), {}
    for irregularity in (0, 1):
        rows = []
        for case in cases.itertuples():
            seen = ~np.isnan(case.result.responses.values)
            settings = {"items": seen.shape[1], "skills": case.low, "irregularity": irregularity}
            design = REALISTIC.changed(settings)
            drawn = [simulate(design, rng, observed=seen).values for _ in range(LOOKALIKES)]
            tables = [case.result.measured.table, *(measure(values).table for values in drawn)]
            rows.append([table[case.low - 1 : case.low + 2].ravel() for table in tables])
        scores = np.array([_scores(np.array(rows), left_out) for left_out in range(len(rows))])
        wins = mannwhitneyu(scores[:, :1], scores[:, 1:], axis=1).statistic
        found[f"irregularity {irregularity}"] = wins.mean() / LOOKALIKES
    return pd.Series(found)


def _scores(features, left_out):
    others = np.delete(features, left_out, axis=0)
    is_real = np.tile(np.arange(others.shape[1]) == 0, len(others))
    data = xgboost.DMatrix(others.reshape(len(is_real), -1), label=is_real)
    settings = {"objective": "binary:logistic", "max_depth": 2, "colsample_bynode": 0.2, "eta": 0.1}
    return xgboost.train(settings | {"nthread": 1}, data, 60).inplace_predict(features[left_out])


def _count_some(result, share, seed):
    values = result.responses.values
    rows = np.random.default_rng(seed).permutation(len(values))[: round(share * len(values))]
    return count_skills(values[rows]).skills


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    path = Path(sys.argv[1])
    cases = pd.read_csv(path)
    cases["result"] = [count_skills(path.parent / name) for name in cases["file"]]
    parts = {part.__name__: part for part in (accuracy, redraws, growth, realism)}
    for name in sys.argv[2:] or parts:
        print(parts[name](cases).to_string(), flush=True)
