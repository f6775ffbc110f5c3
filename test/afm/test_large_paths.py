"""What only large data reach gives the results of the plain way."""

import numpy as np
import pytest

import skillfit
from examples import simulated
from skillfit.afm import blocks, matrices, own_blocks, system
from skillfit.afm.partitions import Scattered, partition_sorted
from skillfit.arrays import repeated


@pytest.mark.parametrize("mean", [0.5, 3, 12, 80])
def test_every_kind_of_partition_sums_and_spreads_as_numpy_does(mean):
    random = np.random.default_rng(1)
    counts = random.poisson(mean, 50)
    cell = np.arange(50).repeat(counts)
    assert (repeated(counts) == cell).all()
    values, per_cell, mixed = random.random(len(cell)), random.random(50), random.permutation(cell)
    in_order, (levels,) = partition_sorted(cell)
    for partition, cells, own in ((in_order, cell, levels), (Scattered(mixed, 50), mixed, ...)):
        np.testing.assert_allclose(partition.sum(values), np.bincount(cells, values, 50)[own])
        assert (partition.spread(per_cell[own]) == per_cell[cells]).all()


@pytest.mark.parametrize("kcs_per_step", [1, 3])
def test_strips_parts_and_flat_directions_change_no_estimate(kcs_per_step, monkeypatch):
    frame = simulated(6000, 40, 6, kcs_per_step=kcs_per_step, item_sd=0.5, slip=0.1)
    plain = skillfit.fit(frame).kcs.select_dtypes("number")
    monkeypatch.setattr(blocks, "CACHED_STEPS", 1000)
    monkeypatch.setattr(own_blocks, "CACHED_STEPS", 1)
    monkeypatch.setattr(system, "_LARGE", 0)
    for name, value in (("_LARGE", 0), ("_LONG_RUNS", 1), ("_STRIP", 500)):
        monkeypatch.setattr(matrices, name, value)
    np.testing.assert_allclose(skillfit.fit(frame).kcs[list(plain)], plain, atol=5e-3)
