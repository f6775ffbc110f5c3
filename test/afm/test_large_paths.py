"""What only large data reach gives the results of the plain way."""

import numpy as np
import pytest

import skillfit
from examples import simulated
from skillfit.afm import blocks, likelihood, matrices, own_blocks, system
from skillfit.afm.layout import Layout
from skillfit.afm.partitions import Scattered, partition_sorted
from skillfit.afm.terms import AFM_S_TERMS
from skillfit.arrays import repeated
from skillfit.study.sample import select_sample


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


@pytest.mark.parametrize("kcs_per_step", [1, 3])
@pytest.mark.parametrize("error", [likelihood._ROUGH_ERROR, 1e-3])
def test_single_precision_on_the_way_changes_no_optimum(kcs_per_step, error, monkeypatch):
    frame = simulated(6000, 40, 6, kcs_per_step=kcs_per_step, item_sd=0.5, slip=0.1)
    exact = skillfit.fit(frame)
    kcs = exact.kcs.select_dtypes("number")
    monkeypatch.setattr(likelihood, "_ROUGH_FROM_STEPS", 0)
    monkeypatch.setattr(likelihood, "_ROUGH_ERROR", error)
    rough = skillfit.fit(frame)
    assert rough.stats["log_likelihood"] == pytest.approx(exact.stats["log_likelihood"], abs=1e-6)
    np.testing.assert_allclose(rough.kcs[list(kcs)], kcs, atol=5e-3)


@pytest.mark.parametrize("kcs_per_step", [1, 3])
@pytest.mark.parametrize("saturated", [False, True])
def test_rough_derivatives_are_close_even_where_logits_are_huge(
    kcs_per_step, saturated, monkeypatch
):
    monkeypatch.setattr(likelihood, "_ROUGH_FROM_STEPS", 0)
    frame = simulated(6000, 20, 3, kcs_per_step=kcs_per_step, slip=0.1)
    sample = select_sample(skillfit.read_steps(frame), "Default")
    layout = Layout(blocks.Blocks(sample.design, sample.correct), AFM_S_TERMS)
    objective = likelihood.Objective(layout)
    weights = layout.vector({"intercept": -0.5, "slope": 5 if saturated else 0.03, "tau_0": 2.0})
    exact, rough = (objective.expand(weights, rough=each) for each in (False, True))
    assert 0 < abs(rough.value - exact.value) < objective.rough_error
    np.testing.assert_allclose(rough.gradient, exact.gradient, rtol=1e-4, atol=1e-2)
    for key, part in exact.hessian.items():
        np.testing.assert_allclose(rough.hessian[key], part, rtol=1e-4, atol=0.05)
    hopeless = objective.expand(layout.vector({"intercept": -200.0, "tau_0": -200.0}), rough=True)
    assert np.isfinite([hopeless.value, *hopeless.gradient]).all()
