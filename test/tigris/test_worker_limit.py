"""The operator's limit on workers holds for threads too, on a machine with many cores."""

import json
import os
import subprocess
import sys

import pytest

from examples import ROOT, SHIPPED

MANY_CORES = """
import atexit, json, os, runpy, sys, threading
os.cpu_count, os.sched_getaffinity = lambda: 16, lambda pid: range(16)
most, start = [0], threading.Thread.start

def counting(thread):
    start(thread)
    most[0] = max(most[0], threading.active_count() - 1)

def in_small_blocks(event, arguments):
    if (blocks := sys.modules.get("skillfit.afm.blocks")) and hasattr(blocks, "CACHED_STEPS"):
        blocks.CACHED_STEPS = 500

def report():
    import pyarrow, threadpoolctl

    pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    with open("threads.json", "w") as file:
        json.dump([most[0], pyarrow.cpu_count(), pyarrow.io_thread_count(), *pools], file)

threading.Thread.start = counting
sys.addaudithook(in_small_blocks)
atexit.register(report)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.parametrize(("limit", "threads"), [(1, 0), (2, 2)])
def test_no_pool_of_threads_passes_the_limit(tmp_path, limit, threads):
    command = [sys.executable, "-c", MANY_CORES, ROOT / "program" / "run_component.py"]
    command += ["-model", "AFM", "-cv", "none", "-plots", "false", "-fileIndex", "0", SHIPPED]
    inherited = {"OPENBLAS_NUM_THREADS": "8", "OMP_NUM_THREADS": "8"}
    environment = os.environ | inherited | {"LOKY_MAX_CPU_COUNT": str(limit)}
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    ours, *libraries = json.loads((tmp_path / "threads.json").read_text())
    assert ours <= threads
    assert bool(ours) == bool(threads)
    assert set(libraries) == {1}
