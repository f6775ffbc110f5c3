"""Time one feature of the library, after its imports and set-up: library_feature.py FEATURE FILE"""

import json
import sys
import tempfile
import time
import warnings
from pathlib import Path

import joblib  # noqa: F401 - A fit imports it to count the cores, and imports are not timed.

import skillfit
from skillfit.report.afm import results as afm_results
from skillfit.settings import Presentation


def prepare(feature, path, folder):
    """The call to time."""
    if feature.startswith("count"):
        count = skillfit.count_skills
        if feature == "count, answer":
            return lambda: count(path).skills
        return lambda: [(result := count(path)).methods, result.features]
    read, fit = skillfit.read_steps, skillfit.fit
    if feature in ("read", "rollup"):
        return lambda: (steps := read(path)).tags(steps.choose_kc_model(None))
    steps = read(path)
    steps.choose_kc_model(None)
    if feature.startswith("fit"):
        return lambda: fit(steps, model=feature.split()[1], item_effects="items" in feature)
    if feature.startswith("search"):
        search = skillfit.search
        return lambda: search(steps, cv="student" if "folds" in feature else "none").tables
    if feature == "cross-validate":
        return lambda: skillfit.cross_validate(steps).rmse
    if feature == "compare":
        return lambda: skillfit.compare(steps, model="afm").tables
    if feature in ("intervals", "predict"):
        fitted = fit(steps)
        return lambda: fitted.kcs if feature == "intervals" else fitted.predict(steps)
    analysis = fit(steps, model="both")
    assert analysis.tables, "worked out before the clock starts"
    if feature == "plot":
        return lambda: afm_results.draw_figures(folder, analysis, Presentation())

    def write():
        afm_results.save_models(folder, analysis)
        with afm_results.writing_steps(folder, analysis):
            afm_results.write_tables(folder, analysis, Presentation())

    return write


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    with tempfile.TemporaryDirectory() as scratch:
        work = prepare(*sys.argv[1:], Path(scratch))
        start = time.perf_counter()
        result = work()
        found = {"seconds": time.perf_counter() - start}
    if isinstance(result, skillfit.Fit):
        found["objective"] = -result.stats["log_likelihood"]
    print(json.dumps(found))
