"""Each feature through each interface: the library, the command line and the Tigris launcher."""

import shutil
import sys
from functools import partial

import inputs
from measuring import HERE, SKILLFIT, conclude, time_process, time_script

LAUNCHER = HERE.parent.parent / "program" / "run_component.py"
AFM_FEATURES = (
    *("read", "fit AFM", "fit AFM+S", "cross-validate", "intervals"),
    *("compare", "predict", "write", "plot"),
)
# A job's options for the command line and for the launcher.
JOBS = {
    "fit AFM": ("afm --model afm --cv none --no-plots", "-model AFM -cv none -plots false"),
    "whole job, no plots": ("afm --no-plots", "-plots false"),
    "whole job": ("afm", ""),
    "compare": ("compare --model afm", "-model AFM -compare_kc_models true"),
}
ONE_FIT = "--cv none --no-plots", "-cv none -plots false"
FURTHER_JOBS = {
    **{
        f"fit {model}": (f"afm --model {model} {ONE_FIT[0]}", f"-model {model} {ONE_FIT[1]}")
        for model in ("mixed", "iAFM", "PFA")
    },
    "fit iAFM with items": (
        f"afm --model iafm --item-effects {ONE_FIT[0]}",
        f"-model iAFM -item_effects true {ONE_FIT[1]}",
    ),
    "search": ("search --cv none", "-job search -cv none"),
    "search, 5 folds": ("search", "-job search"),
}


def command(results, setting, data, feature, *arguments):
    out = setting.work / ("out.txt" if arguments[0] == "rollup" else "out")

    def once():
        # A job refuses to replace another's files, and train would resume.
        shutil.rmtree(out, ignore_errors=True)
        return time_process(SKILLFIT, *arguments, "--out", out)

    return results.measure(data, feature, "command line", once)


def launcher(results, setting, data, feature, path, options):
    shutil.rmtree(out := setting.work / "tigris", ignore_errors=True)
    arguments = ["-workingDir", out, *options.split(), "-fileIndex", 0, path]
    once = partial(time_process, sys.executable, LAUNCHER, *arguments)
    return results.measure(data, feature, "Tigris launcher", once)


def library(results, data, feature, path):
    once = partial(time_script, "library_feature.py", feature, path)
    return results.measure(data, feature, "library", once)


def through_each_interface(results, setting, data, path, features, jobs):
    timings = {(f, "library"): library(results, data, f, path) for f in features}
    for feature, (words, options) in jobs.items():
        timings[feature, "command"] = command(results, setting, data, feature, *words.split(), path)
        timings[feature, "Tigris"] = launcher(results, setting, data, feature, path, options)
    return timings


def of_further_models(results, setting, data, path):
    """The mixed models and the KC search."""
    return through_each_interface(results, setting, data, path, FURTHER_JOBS, FURTHER_JOBS)


def of_export(results, setting, data, path):
    timings = through_each_interface(results, setting, data, path, AFM_FEATURES, JOBS)
    model = setting.work / "tigris" / "afm.json"
    timings["predict", "command"] = command(
        results, setting, data, "predict", "predict", model, path
    )
    return timings


def of_transactions(results, setting, data, path):
    return {
        ("rollup", "library"): library(results, data, "rollup", path),
        ("rollup", "command"): command(results, setting, data, "rollup", "rollup", path),
    }


def of_matrix(results, setting, data, path):
    train = ("train", "--match", path, "--sets", 50, "--test-sets", 10, "--no-plots")
    return {
        ("count, answer", "library"): library(results, data, "count, answer", path),
        ("count, all rules", "library"): library(results, data, "count, all rules", path),
        ("count", "command"): command(results, setting, data, "count", "count", path),
        ("count", "Tigris"): launcher(results, setting, data, "count", path, "-job count"),
        ("train", "command"): command(results, setting, data, "train, 60 sets", *train),
    }


def shapes(results, setting):
    """Small, wide and awkward inputs, and the real files."""
    for data in ("small", "5,000 KCs", "60 KC models"):
        of_export(results, setting, data, inputs.export(setting.work, data))
    of_further_models(results, setting, "small", inputs.export(setting.work, "small"))
    of_transactions(results, setting, "small", inputs.export(setting.work, "small", True))
    of_matrix(results, setting, "200 x 30", inputs.matrix(setting.work, "200 x 30"))
    library(
        results, "2,000 x 2,000", "count, all rules", inputs.matrix(setting.work, "2,000 x 2,000")
    )
    if setting.real:
        for data, file in inputs.REAL.items():
            of_export(results, setting, data, setting.real / file)
            of_further_models(results, setting, data, setting.real / file)
        of_transactions(results, setting, "ds76 xlsx", setting.real / "ds76_tx_full.xlsx")


def scaling(results, setting):
    """What ten times the rows cost."""
    for measure, make, sizes in (
        (of_export, inputs.export, ("100k", "1M")),
        (of_further_models, inputs.export, ("100k", "1M")),
        (of_transactions, partial(inputs.export, transactions=True), ("100k", "1M")),
        (of_matrix, inputs.matrix, ("2,000 x 400", "20,000 x 400")),
    ):
        few, many = (measure(results, setting, data, make(setting.work, data)) for data in sizes)
        for key, timing in many.items():
            conclude(
                f"{', '.join(key)}: {sizes[1]} over {sizes[0]}", timing.seconds / few[key].seconds
            )


def kdd_size(results, setting):
    """The whole job at the size of the KDD Cup 2010, and at a tenth of it."""
    few, many = (
        results.timings.get((data, "whole job", "command line"))
        or command(results, setting, data, "whole job", "afm", inputs.export(setting.work, data))
        for data in ("2M", "20M")
    )
    conclude("whole job: 20M over 2M", many.seconds / few.seconds)
