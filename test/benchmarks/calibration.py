"""How often the 95% intervals cover the truth, and how often "slipping matters" is claimed.

Usage: python test/benchmarks/calibration.py [RUNS]
"""

import sys
from dataclasses import replace

import numpy as np

import skillfit
from skillfit.data.simulate import SimulatedExport
from skillfit.settings import SimulationOptions
from skillfit.study.slipping import SLIP_LEVEL

# Geometry has 59 students, 15 KCs and 5,104 steps. In each design a student meets a KC 30 times
# on average.
DESIGNS = {
    "59 students, 15 KCs, 3 each": SimulationOptions(5310, 59, 15, kcs_per_student=3),
    "59 students, 3 KCs": SimulationOptions(5310, 59, 3),
    "59 students, 15 KCs, all": SimulationOptions(26550, 59, 15),
    "59 students, 15 KCs, 1-3 a step": SimulationOptions(13275, 59, 15, kcs_per_step=3),
}
WELL_OBSERVED = 200


def covered(table, name, truth):
    """Among the estimates that have an interval."""
    inside = (table[f"{name}_low"] <= truth) & (truth <= table[f"{name}_high"])
    return inside[
        table[f"{name}_low"].notna() & (table.observations >= WELL_OBSERVED * ("kc" in table))
    ]


def one_run(design):
    export = SimulatedExport(design)
    steps = skillfit.read_steps(export)
    afm, afm_s = (skillfit.fit(steps, model=model) for model in ("afm", "afm+s"))
    true_model = afm_s if design.slip else afm
    kcs = true_model.kcs
    at = [export.true_kcs["kc"].index(kc) for kc in kcs.kc]
    return {
        "slipping claimed": [afm_s.slip_p_value < SLIP_LEVEL],
        "intercept": covered(kcs, "intercept", export.intercept[at]),
        "slope": covered(kcs, "slope", export.slope[at]),
        "student": covered(true_model.students, "intercept", export.theta),
        "slip": covered(kcs, "slip", design.slip),
    }


def main(runs=500):
    for name, design in DESIGNS.items():
        for slip in (0, 0.1):
            found = [one_run(replace(design, slip=slip, seed=seed)) for seed in range(runs)]
            hits = {key: np.concatenate([run[key] for run in found]) for key in found[0]}
            shares = ", ".join(f"{key} {np.mean(v):.1%}" for key, v in hits.items() if len(v))
            print(f"{name}, slip {slip:.0%}: {shares}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
