"""The KC search beside LearnSphere's LFA engine, and beside the afm job on a million steps."""

import csv
import tempfile
from dataclasses import replace
from functools import partial

import inputs
from features import command
from measuring import HERE, conclude, time_process
from peers import skip

FACTORS = ("Original", "Textbook", "Decompose", "DecompArithDiam")
# The engine reads a rollup by position. Three columns for each KC model follow these.
POSITIONS = {
    2: "Anon Student Id",
    3: "Problem Hierarchy",
    4: "Problem Name",
    6: "Step Name",
    14: "First Attempt",
}
FIXED_COLUMNS = 19


def lfa(results, setting):
    """Both start from one KC, and split by the same four KC models alone."""
    if not (setting.learnsphere and setting.real):
        return skip("LearnSphere's LFA search", "give --learnsphere and --real")
    path = setting.real / inputs.REAL["ds76"]
    job = ["search", path, "--kc-model=Single-KC", "--split-by=factors", "--no-plots"]
    job += [f"--factor={factor}" for factor in FACTORS]
    ours = command(results, setting, "ds76", "search", *job, "--cv=none")
    with (setting.work / "out" / "model_fit.csv").open(encoding="utf-8") as file:
        ours = replace(ours, objective=float(next(csv.DictReader(file))["bic"]))
    in_folds = command(results, setting, "ds76", "search, 5 folds", *job)
    once = partial(_time_engine, setting.learnsphere, _in_fixed_layout(path, setting.work))
    theirs = results.measure("ds76", "search", "LFA engine", once)
    conclude("LFA engine over skillfit", theirs.seconds / ours.seconds)
    conclude("LFA engine over skillfit with 5 folds", theirs.seconds / in_folds.seconds)
    conclude("LFA engine's BIC minus skillfit's", theirs.objective - ours.objective)


def _in_fixed_layout(path, work):
    names = [POSITIONS.get(at, "Row") for at in range(FIXED_COLUMNS)]
    for factor in FACTORS:
        names += [f"KC ({factor})", f"Opportunity ({factor})", "Row"]
    with path.open(encoding="utf-8") as file:
        rows = [[row[name] for name in names] for row in csv.DictReader(file, delimiter="\t")]
    fixed = work / "lfa_steps.txt"
    fixed.write_text("".join("\t".join(row) + "\n" for row in [names, *rows]), encoding="utf-8")
    return fixed


def _time_engine(learnsphere, steps):
    java = "java", "-cp", learnsphere / "CommonLibraries" / "*", HERE / "LfaSearch.java"
    with tempfile.TemporaryDirectory() as folder:
        return time_process(*java, steps, folder, len(FACTORS), reports=True)


def million(results, setting):
    for data in ("100k", "1M", "1M item SD 0.8", "1M multi-KC", "1M all KCs"):
        job = inputs.export(setting.work, data), "--kc-model=Default"
        ours = command(results, setting, data, "search, no folds", "search", *job, "--cv=none")
        whole = command(results, setting, data, "whole job", "afm", *job)
        conclude("search over the whole afm job", ours.seconds / whole.seconds)
