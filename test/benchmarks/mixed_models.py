"""iAFM with item effects beside lme4, glmmTMB and GPBoost, and on a million steps.

As a script it times one fit in its own process: mixed_models.py skillfit|gpboost FILE [KC_MODEL]
"""

import json
import shutil
import sys
import time
from functools import partial
from importlib.util import find_spec

import inputs
from measuring import HERE, conclude, time_process, time_script

REAL = {"ds76": ("ds76_step.txt", "Original"), "Statics": ("statics.tsv", "skill_id")}
# lme4 does not finish Statics in ten minutes.
R_PEERS = {"ds76": ("lme4", "glmmTMB"), "Statics": ("glmmTMB",)}
FEATURE = "iAFM with items"


def beside_peers(results, setting):
    if not setting.real:
        return print("Skipped the mixed models' peers: give --real.")
    for data, (file, kc_model) in REAL.items():
        path, table = setting.real / file, setting.work / f"{data}_mixed.csv"
        once = partial(time_script, "mixed_models.py", "skillfit", path, kc_model)
        ours = results.measure(data, FEATURE, "library", once)
        time_process(sys.executable, HERE / "mixed_models.py", "table", path, kc_model, table)
        peers = {}
        if shutil.which(setting.rscript):
            r = partial(time_process, setting.rscript, HERE / "mixed.R", table, reports=True)
            peers = {name: partial(r, name) for name in R_PEERS[data]}
        if find_spec("gpboost"):
            peers["GPBoost"] = partial(time_script, "mixed_models.py", "gpboost", table)
        for name, once in peers.items():
            theirs = results.measure(data, FEATURE, name, once)
            conclude(f"{name} over skillfit", theirs.seconds / ours.seconds)


def large(results, setting):
    seconds = {}
    for data in ("100k, items", "1M, items", "KDD-like"):
        once = partial(
            time_script, "mixed_models.py", "skillfit", inputs.export(setting.work, data)
        )
        seconds[data] = results.measure(data, FEATURE, "library", once).seconds
    conclude("ten times the steps", seconds["1M, items"] / seconds["100k, items"])


def skillfit_fit(path, kc_model=None):
    import skillfit

    steps = skillfit.read_steps(path, kc_models=kc_model)
    fit = partial(skillfit.fit, steps, kc_model=kc_model, model="iafm", item_effects=True)
    return lambda: -fit().stats["log_likelihood"]


def gpboost_fit(table):
    """It has no correlations between a grouping's effects, so its model is a little smaller."""
    import gpboost
    import pandas as pd

    steps = pd.read_csv(table).assign(one=1.0)

    def fit():
        model = gpboost.GPModel(
            group_data=steps[["student", "kc", "item"]],
            group_rand_coef_data=steps[["t", "t"]].to_numpy(float),
            ind_effect_group_rand_coef=[1, 2],
            likelihood="bernoulli_logit",
        )
        model.fit(steps.y, X=steps[["one", "t"]].to_numpy(float))
        return model.get_current_neg_log_likelihood()

    return fit


def write_table(path, kc_model, table):
    import pandas as pd

    import skillfit
    from skillfit.study.sample import select_sample

    steps = skillfit.read_steps(path, kc_models=kc_model)
    sample = select_sample(steps, kc_model, item_effects=True)
    columns = {name: getattr(sample.design, name) for name in ("student", "kc", "item")}
    columns |= {"t": sample.design.practice, "y": sample.correct.astype(int)}
    pd.DataFrame(columns).to_csv(table, index=False)


def main(task, *arguments):
    if task == "table":
        return write_table(*arguments)
    fit = {"skillfit": skillfit_fit, "gpboost": gpboost_fit}[task](*arguments)
    start = time.perf_counter()
    objective = float(fit())
    print(json.dumps({"seconds": time.perf_counter() - start, "objective": objective}))


if __name__ == "__main__":
    main(*sys.argv[1:])
