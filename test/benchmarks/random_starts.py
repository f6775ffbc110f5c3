"""AFM+S's fit beside the best of many random starts, for each KC model of an export.

Usage: python test/benchmarks/random_starts.py FILE [STARTS]
"""

import sys

import numpy as np

import skillfit
from skillfit.afm.additive import fit_afm
from skillfit.afm.blocks import Blocks
from skillfit.afm.layout import Layout
from skillfit.afm.likelihood import Objective
from skillfit.afm.slip_search import fit_afm_s
from skillfit.afm.solver import minimise
from skillfit.afm.terms import AFM_S_TERMS
from skillfit.study.sample import select_sample

CLOSE = 0.01


def shortfall(sample, starts):
    data, random = Blocks(sample.design, sample.correct), np.random.default_rng(0)
    afm, layout, kcs = fit_afm(data), Layout(data, AFM_S_TERMS), len(sample.kcs)
    objective, ends = Objective(layout), []
    for _ in range(starts):
        start = {
            "student": afm.weights["student"],
            "intercept": afm.weights["intercept"] + random.normal(0, 1, kcs),
            "slope": afm.weights["slope"] * random.lognormal(0.5, 1, kcs)
            + random.exponential(0.5, kcs),
            "tau": random.normal(0, 0.7, kcs),
            "tau_0": random.uniform(0, 5),
        }
        ends.append(
            minimise(objective, layout.vector(start).clip(objective.lower, objective.upper)).value
        )
    return fit_afm_s(data, afm).objective - min(ends)


def main(file, starts=30):
    steps = skillfit.read_steps(file)
    gaps = {name: shortfall(select_sample(steps, name), int(starts)) for name in steps.kc_models}
    short = {name: round(gap, 3) for name, gap in gaps.items() if gap > CLOSE}
    print(f"Within {CLOSE} on {len(gaps) - len(short)} of {len(gaps)} KC models. Short: {short}")


if __name__ == "__main__":
    main(*sys.argv[1:])
