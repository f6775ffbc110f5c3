"""Work on a Dask cluster, here one on the loopback address, gives the local results."""

import os
import socket

import pandas as pd
import pytest

import skillfit
from examples import simulated
from skillfit.progress import listening

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster


def assert_same(one, other):
    pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_comparisons_equal_the_local_ones(cluster):
    frame = simulated(kc_models=2)
    finished = cluster.scheduler.n_tasks
    remote = skillfit.compare(frame, scheduler=cluster.scheduler_address).tables
    assert cluster.scheduler.n_tasks > finished
    for name, table in skillfit.compare(frame, jobs=1).tables.items():
        assert_same(remote[name], table)


def test_folds_equal_the_local_ones_when_a_worker_is_killed(cluster):
    frame, victim = simulated(), cluster.workers[0].pid
    killed_at = []

    def kill_a_worker(label, done, total):
        if label == "Fitting" and done == 3:
            os.kill(victim, 9)
            killed_at.append(done / total)

    with listening(kill_a_worker):
        remote = skillfit.cross_validate(frame, repeats=6, scheduler=cluster.scheduler_address)
    assert killed_at == [3 / 72]
    assert_same(remote.folds, skillfit.cross_validate(frame, repeats=6, jobs=1).folds)


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("skillfit.parallel._CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(skillfit.InputError, match=f"No Dask scheduler answers at {address}"):
            skillfit.cross_validate(simulated(), scheduler=address)
