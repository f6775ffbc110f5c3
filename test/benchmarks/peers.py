"""skillfit beside other tools. A peer that is not given or not installed is skipped."""

import os
import re
import shutil
import subprocess
import sys
from functools import partial
from importlib.util import find_spec

import inputs
from features import command, library
from measuring import HERE, SKILLFIT, conclude, time_process, time_script

# A library, its solver, the scale of the KC columns, and tolerances from its default downwards.
SOLVERS = (
    ("glum", "lbfgs", 1, (1e-4, 1e-5, 1e-6, 1e-7)),
    *(("sklearn", "newton-cg", scale, (1e-4, 1e-6, 1e-7)) for scale in (1, 5, 10)),
    ("sklearn", "lbfgs", 10, (1e-4, 1e-6)),
)
CONVERGED = 0.01


def skip(peer, remedy):
    print(f"Skipped {peer}: {remedy}.")


def solvers(results, setting):
    """One AFM fit on a million rows."""
    if not (find_spec("glum") and find_spec("sklearn")):
        return skip("glum and scikit-learn", "install the benchmark extra")
    for data in ("1M", "1M all KCs", "1M multi-KC"):
        path = inputs.export(setting.work, data)
        ours = library(results, data, "fit AFM", path).seconds
        theirs = []
        for *solver, tolerances in SOLVERS:
            for tolerance in tolerances:
                theirs.append(_solver(results, data, path, *solver, tolerance))
                # A tighter tolerance takes longer still. The first solver finds the optimum.
                if solver[0] != SOLVERS[0][0] and theirs[-1].seconds > _fastest(theirs):
                    break
        fastest = _fastest(theirs)
        conclude("fastest peer to reach the optimum, over skillfit", fastest / ours)
        conclude(
            "fastest peer to stop anywhere, over skillfit", min(t.seconds for t in theirs) / ours
        )


def _fastest(timings):
    best = min(timing.objective for timing in timings)
    return min(timing.seconds for timing in timings if timing.objective < best + CONVERGED)


def _solver(results, data, path, name, solver, scale, tolerance):
    once = partial(time_script, "general_solver.py", path, name, solver, scale, tolerance)
    return results.measure(data, "fit AFM", f"{name} {solver} x{scale} {tolerance:g}", once)


def pyafm(results, setting):
    if not (setting.pyafm and setting.real):
        return skip("pyAFM", "give --pyafm and --real")
    path = setting.real / inputs.REAL["ds76"]
    with path.open(encoding="utf-8") as file:
        names = sorted(re.findall(r"\tKC \(([^\t]*)\)", file.readline()))
    theirs = {}
    for model in ("AFM", "AFM+S"):
        once = partial(
            time_process,
            *(sys.executable, setting.pyafm / "pyafm" / "process_datashop.py", path),
            *("-m", model, "-report", "cv", "-seed", 0),
            stdin=f"{names.index('Original') + 1}\n",
            env=os.environ | {"PYTHONPATH": str(setting.pyafm)},
        )
        theirs[model] = results.measure("ds76", f"{model} job", "pyAFM", once).seconds
    job = ("afm", path, "--kc-model", "Original")
    for feature, options in (("whole job, no plots", ["--no-plots"]), ("whole job", [])):
        ours = command(results, setting, "ds76", feature, *job, *options)
        conclude(f"pyAFM over {feature}", sum(theirs.values()) / ours.seconds)
    ours = command(results, setting, "ds76", "compare", "compare", path, "--model", "afm")
    conclude("pyAFM over compare, for each KC model", theirs["AFM"] * len(names) / ours.seconds)


def fast_afm(results, setting):
    """It has AFM only, with student and item folds, so skillfit runs just those."""
    if not setting.learnsphere:
        return skip("AnalysisFastAfmAndCv", "give --learnsphere")
    home, out = setting.learnsphere / "AnalysisFastAfmAndCv", setting.work / "peer"
    out.mkdir(exist_ok=True)
    for data in ("small", "100k"):
        path = inputs.export(setting.work, data)
        once = partial(
            time_process,
            *(setting.peer_python, home / "program" / "learner_performance_prediction.py"),
            *("-programDir", f"{home}/", "-workingDir", f"{out}/", "-kcModel", "KC (Default)"),
            *("-includeCv", "Yes", "-numFold", 3, "-tpCV", "both student and item blocked"),
            *("-node", 0, "-fileIndex", 0, path),
        )
        theirs = results.measure(data, "AFM, 2 CV types", "AnalysisFastAfmAndCv", once)
        job = ("afm", path, "--model=afm", "--cv=student", "--cv=item", "--no-plots")
        ours = command(results, setting, data, "AFM, 2 CV types", *job)
        conclude("AnalysisFastAfmAndCv over skillfit", theirs.seconds / ours.seconds)


def r_rules(results, setting):
    path = setting.matrix or inputs.matrix(setting.work, "500 x 400", (500, 400))
    library(results, path.stem[-17:], "count, answer", path)
    ours = library(results, path.stem[-17:], "count, all rules", path)
    probe = setting.rscript, "-e", "library(sirt); library(psych); library(nFactors)"
    if not shutil.which(setting.rscript) or subprocess.run(probe, capture_output=True).returncode:
        return skip("R", "install it with sirt, psych and nFactors")
    once = partial(time_process, setting.rscript, HERE / "rules.R", path, reports=True)
    theirs = results.measure(path.stem[-17:], "count, all rules", "R", once)
    conclude("R over skillfit", theirs.seconds / ours.seconds)


def start_up(results, _):
    ours = results.measure("", "--help", "command line", partial(time_process, SKILLFIT, "--help"))
    once = partial(time_process, sys.executable, "-c", "import numpy")
    conclude(
        "--help over NumPy", ours.seconds / results.measure("", "import", "NumPy", once).seconds
    )
