"""How often intervals cover the truth, slipping is claimed, and advice is wrong.

Outcomes are simulated on the students, items, KCs and opportunities of real exports.

Usage: python test/benchmarks/calibration.py REAL_FOLDER [--runs N] [--truth drawn|fitted]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import skillfit
from skillfit.study.sample import select_sample

DESIGNS = {
    "Geometry": ("ds76_step.txt", "Original"),
    "Equation Solving": ("ds293_step.txt", "LFA"),
    "KDD": ("kdd_ct_truncated.csv", "Default"),
}
STUDENT_SD = 0.8


def drawn(real, random):
    """One KC in seven is not learnt."""
    kcs = len(real.kcs)
    return random.normal(0.5, 1.2, kcs), random.uniform(0, 0.3, kcs) * (random.random(kcs) > 1 / 7)


def fitted(real, random):
    """AFM's estimates from the real outcomes, with the extremes of thin KCs cut back."""
    return real.kcs.intercept.clip(-3, 3).to_numpy(), real.kcs.slope.clip(0, 1).to_numpy()


def one_run(steps, real, truth, item_sd, slip, slip_sd, random):
    sample = select_sample(steps, real.kc_model).with_items()
    design, (intercept, slope) = sample.design, truth(real, random)
    ability = random.normal(0, STUDENT_SD, design.students)
    logit = ability[design.student] + random.normal(0, item_sd, design.items)[design.item]
    logit += design.to_steps(intercept[design.kc] + slope[design.kc] * design.practice)
    correct = steps.correct.copy()
    tau = random.normal(0, slip_sd, design.kcs) if slip_sd else np.zeros(design.kcs)
    slips = bool(slip)
    steady = 1 / (1 + slip / (1 - slip) * np.exp(design.to_steps(tau[design.kc])))
    correct[sample.rows] = random.random(len(logit)) < expit(logit) * steady
    slip = 1 - 1 / (1 + slip / (1 - slip) * np.exp(tau))
    fit = skillfit.fit(
        replace(steps, correct=correct), kc_model=real.kc_model, model="both", jobs=1
    )
    kcs, advice = fit.kc_table("AFM+S" if slips else "AFM"), fit.categories().advice

    def covered(name, value):
        low, high = kcs[f"{name}_low"], kcs[f"{name}_high"]
        return 100 * ((low <= value) & (value <= high))[low.notna()].mean()

    def error_rate(practice):
        return 1 - expit(ability.mean() + intercept + slope * practice) * (1 - slip)

    wrong = (advice == "no learning") & (slope >= 0.05)
    wrong |= (advice == "more practice") & (error_rate(kcs.usual_opportunities - 1) < 0.4)
    wrong |= (advice == "less practice") & (error_rate(0) >= 0.2)
    return {
        "intercepts": covered("intercept", intercept),
        "slopes": covered("slope", slope),
        "slips": covered("slip", slip),
        "slip": 100 * kcs.slip_probability_adjusted.median(),
        "claimed": 100 * (fit.slip_p_value < 0.01),
        "named": (advice != "").sum(),
        "wrongly": wrong.sum(),
    }


def thin_kcs(runs):
    """2,000 KCs with ten steps each, and no slip."""
    design = {"steps": 20_000, "kcs": 2000, "students": 50, "slip": 0, "items_per_kc": 2}
    exports = (skillfit.simulate(**design, seed=seed).export for seed in range(runs))
    return sum(skillfit.fit(export, jobs=1).slip_p_value < 0.01 for export in exports)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", type=Path)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--slip", type=float, nargs="+", default=[0, 0.1])
    parser.add_argument("--slip-sd", type=float, default=0, help="among KCs, in logits")
    parser.add_argument("--item-sd", type=float, nargs="+", default=[0, 0.5, 1])
    parser.add_argument("--truth", choices=["drawn", "fitted"], default="drawn")
    parser.add_argument("--only", choices=[*DESIGNS, "thin"], nargs="+", default=[*DESIGNS, "thin"])
    given = parser.parse_args()
    truth = {"drawn": drawn, "fitted": fitted}[given.truth]
    for name in given.only:
        if name == "thin":
            print(f"2,000 thin KCs: slipping claimed in {thin_kcs(given.runs)} of {given.runs}")
            continue
        file, kc_model = DESIGNS[name]
        steps = skillfit.read_steps(given.real / file, kc_models=kc_model)
        real = skillfit.fit(steps, model="afm")
        for slip in given.slip:
            for item_sd in given.item_sd:
                seeds = ([1000, run, int(10 * item_sd)] for run in range(given.runs))
                runs = (
                    one_run(
                        steps, real, truth, item_sd, slip, given.slip_sd, np.random.default_rng(s)
                    )
                    for s in seeds
                )
                means = pd.DataFrame(runs).mean().dropna()
                figures = ", ".join(f"{key} {value:.2f}" for key, value in means.items())
                print(f"{name}, slip {slip:.0%}, item SD {item_sd}: {figures}", flush=True)


if __name__ == "__main__":
    main()
