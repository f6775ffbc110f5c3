"""The two errors that the adjusted fit adds to those of its information matrix."""

import numpy as np
import pytest
from scipy.special import expit

import skillfit
from examples import simulated
from skillfit.afm.adjusted import _slip_loading
from skillfit.afm.blocks import Blocks
from skillfit.afm.layout import Layout
from skillfit.afm.terms import adjusted_terms
from skillfit.afm.variance_priors import Variances
from skillfit.study.sample import select_sample


@pytest.mark.parametrize("gain", [0.5, 2, 1000])
def test_the_slips_error_agrees_with_its_likelihood_ratio_and_is_never_cut(gain):
    overall, tau_0 = np.array([[0.3, 0.1], [0.1, 0.2]]), 2.0
    loadings = np.vstack([overall, _slip_loading(overall, tau_0, gain)])
    slip = expit(-tau_0)
    before, after = (np.linalg.norm(b[:, -1]) * slip * (1 - slip) for b in (overall, loadings))
    assert after == pytest.approx(max(slip / np.sqrt(2 * gain), before))


def test_the_logits_scale_is_as_sure_as_the_items_variance():
    """An item whose mean is N(0, v + noise) has the information 1 / 2 (v + noise)^2 on v."""
    steps = skillfit.read_steps(simulated(200, items_per_kc=20))
    sample = select_sample(steps, "Default", item_effects=True)
    data, seen = Blocks(sample.design, sample.correct), np.bincount(sample.design.item)
    variances = Variances(Layout(data, adjusted_terms(items=True, single_kc=True, slips=False)))
    v, noise = variances.components["item"], 5 / seen
    information = np.sum((1 - 1 / seen) / (v + noise) ** 2) / 2 + 1 / 0.6**2
    # Logits scale with sqrt(1 + 0.35 v).
    by_v = np.diff(np.log(1 + 0.35 * (v + np.array([-1e-5, 1e-5]))) / 2).item() / 2e-5
    found = variances.scale_error(1 / (1 / v + 1 / noise))
    assert found == pytest.approx(by_v / np.sqrt(information))
