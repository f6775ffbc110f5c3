"""Time skillfit's features, and its peers beside them. docs/performance.md has the method."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import baseline
import features
import kc_search
import mixed_models
import peers
from measuring import Results

SUITES = {
    "start-up": peers.start_up,
    "baseline": baseline.whole_jobs,
    "pyafm": peers.pyafm,
    "fast-afm": peers.fast_afm,
    "solvers": peers.solvers,
    "mixed": mixed_models.beside_peers,
    "mixed-large": mixed_models.large,
    "r": peers.r_rules,
    "lfa": kc_search.lfa,
    "search": kc_search.million,
    "shapes": features.shapes,
    "scaling": features.scaling,
    "kdd-size": features.kdd_size,
}


def folder(text):
    return Path(text).absolute()


def program(text):
    """Timed processes run in a scratch folder, where a relative path would lead nowhere."""
    return folder(shutil.which(text) or text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=SUITES, help="run this suite; may be repeated")
    add("--real", type=folder, default=os.environ.get("SKILLFIT_REAL_DATA"), help="real exports")
    add("--baseline", type=folder, help="a checkout of another version of skillfit")
    add("--pyafm", type=folder, help="a checkout of pyAFM")
    add("--learnsphere", type=folder, help="a checkout of LearnSphere's WorkflowComponents")
    add("--peer-python", type=program, default=sys.executable, help="for FastAfm: needs pandas 2")
    add("--rscript", type=program, default="Rscript")
    add("--matrix", type=folder, help="the response matrix to time R on")
    add("--work", type=folder, help="keep the simulated inputs here; all suites need 10 GB")
    add("--runs", type=int, default=5)
    add("--csv", type=Path, default=Path("benchmark.csv"))
    setting = parser.parse_args()
    results = Results(setting.csv, setting.runs)
    with tempfile.TemporaryDirectory() as scratch:
        setting.work = setting.work or Path(scratch)
        setting.work.mkdir(parents=True, exist_ok=True)
        for name in setting.only or SUITES:
            SUITES[name](results, setting)


if __name__ == "__main__":
    main()
