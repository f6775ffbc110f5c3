"""The mixed models, against lme4 and against the Laplace approximation written out densely."""

import numpy as np
import pandas as pd
import pytest
from dense_reference import differences
from mixed_examples import FIXED, SDS, course
from scipy import linalg, optimize
from scipy.special import expit

import skillfit
from examples import KC, OUTCOME, STUDENT, dense_design, log_of, simulated
from skillfit.afm import covariance, laplace, links
from skillfit.afm.blocks import Blocks
from skillfit.afm.layout import Layout
from skillfit.afm.outcome_counts import with_outcome_counts
from skillfit.afm.terms import terms_of
from skillfit.study.fit_task import predict_held_out
from skillfit.study.sample import select_sample

# lme4 1.1-31 on course(), with t = Opportunity - 1, and s and f the earlier successes and failures:
#   m <- glmer(formula, data, binomial, control = glmerControl("bobyqa"))
#   logLik(m); BIC(m); fixef(m); as.data.frame(VarCorr(m))$sdcor; coef(m)$kc[1, ]
LME4 = {
    # y ~ t + (1 | student) + (t | kc), and with + (1 | item)
    ("mixed", False): (-1143.1509, 2331.8377, [0.4921, 0.0592]),
    ("mixed", True): (-1123.6416, 2300.4086, [0.5223, 0.0639]),
    # y ~ t + (t | student) + (t | kc)
    ("iafm", False): (-1139.7109, 2340.1364, [0.4749, 0.0684]),
    ("iafm", True): (-1120.5133, 2309.3307, [0.5099, 0.0721]),
    # y ~ s + f + (1 | student) + (s + f | kc)
    ("pfa", False): (-1141.5439, 2358.9812, [0.4902, 0.0787, 0.0627]),
    # With "nloptwrap", since "bobyqa" stops 0.7 short.
    ("pfa", True): (-1122.0678, 2327.6184, [0.5205, 0.0787, 0.0741]),
}


@pytest.fixture(scope="module")
def steps():
    return skillfit.read_steps(course())


def components(fit):
    table = fit.estimates[fit.model].tables["variance_components"]
    return table.set_index(["group", "term", "other_term"]).value


def fixed_effects(fit):
    return fit.estimates[fit.model].tables["fixed_effects"].set_index("term")


@pytest.mark.parametrize(("model", "item_effects"), LME4)
def test_lme4_reaches_the_same_optimum(steps, model, item_effects):
    log_likelihood, bic, fixed = LME4[model, item_effects]
    fit = skillfit.fit(steps, model=model, item_effects=item_effects)
    assert fit.stats["converged"]
    assert fit.stats["log_likelihood"] == pytest.approx(log_likelihood, abs=0.003)
    assert fit.stats["bic"] == pytest.approx(bic, abs=0.006)
    np.testing.assert_allclose(fixed_effects(fit).estimate, fixed, atol=0.002)


def test_variances_errors_and_kcs_are_lme4s(steps):
    fit = skillfit.fit(steps, model="iafm", item_effects=True)
    found = components(fit).sort_index()
    sds = found[:, :, ""]
    np.testing.assert_allclose(sds, [0.5711, 0.7019, 0.0762, 0.7298, 0.1113], rtol=0.01)
    np.testing.assert_allclose(found[:, "intercept", "slope"], [0.0038, -0.0064], atol=0.02)
    np.testing.assert_allclose(fixed_effects(fit).se, [0.299, 0.0399], rtol=0.03)
    np.testing.assert_allclose(
        fit.kcs.loc[0, ["intercept", "slope"]].tolist(), [0.6367, 0.0106], atol=0.002
    )
    assert (fit.students.slope_low < fit.students.slope).all()


def test_a_correlation_on_the_edge_is_a_result():
    fit = skillfit.fit(course(12, 4), model="iafm")
    assert fit.stats["converged"]
    np.testing.assert_allclose(components(fit)[:, "intercept", "slope"], [-1, 1])


def test_a_variance_of_zero_is_a_result():
    rows = [(f"s{s}", kc, o) for s in range(6) for kc in "ab" for o in ("hint", "correct") * 3]
    fit = skillfit.fit(log_of(*rows), model="iafm")
    assert fit.stats["converged"]
    assert components(fit)[:, :, ""].tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("model", ["mixed", "iafm", "pfa"])
@pytest.mark.parametrize(
    "rows",
    [
        [("s", "a", "correct")],
        [(s, kc, "correct") for s in "st" for kc in "aab"],
        [("s", "a", "correct"), ("t", "a", "hint"), ("u", "a~~b", "hint")],
    ],
)
def test_data_that_say_next_to_nothing_still_give_a_fit(model, rows):
    fit = skillfit.fit(log_of(*rows), model=model)
    assert np.isfinite(fit.predict(log_of(*rows))).all()
    assert fit.tables["fixed_effects"].se.max() > 1


def test_several_kcs_a_step_sum_their_terms_and_share_one_intercept():
    frame = simulated(900, 15, 5, kcs_per_step=3, item_sd=0.7, items_per_kc=3)
    fit = skillfit.fit(frame, model="iafm", item_effects=True)
    students, kcs, practice, correct = (np.asarray(part) for part in dense_design(frame))
    t, items = practice.sum(axis=1), pd.get_dummies(frame["Problem Name"]).to_numpy(float)
    design = np.hstack([students, students * t[:, None], items, kcs, practice])
    solution = fit.models["iAFM"].solution
    sizes = {"student": 15, "item": items.shape[1], "kc": 5}
    roots = []
    for grouping, levels in sizes.items():
        values, vectors = np.linalg.eigh(solution.covariances[grouping])
        roots.append(np.kron(vectors * values.clip(0) ** 0.5, np.eye(levels)))
    z, offset = (
        design @ linalg.block_diag(*roots),
        fixed_effects(fit).estimate.to_numpy() @ [t * 0 + 1, t],
    )

    def loss(u):
        logit = offset + z @ u
        value = (np.logaddexp(0, logit) - correct * logit).sum() + u @ u / 2
        return value, z.T @ (expit(logit) - correct) + u

    best = optimize.minimize(loss, np.zeros(z.shape[1]), jac=True, tol=1e-9)
    p = expit(offset + z @ best.x)
    determinant = np.linalg.slogdet(z.T * p * (1 - p) @ z + np.eye(z.shape[1]))[1]
    assert fit.stats["log_likelihood"] == pytest.approx(-best.fun - determinant / 2, abs=2e-3)
    np.testing.assert_allclose(fit.predict(frame), p, atol=2e-4)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize(("kcs_per_step", "students"), [(1, 6), (3, 6), (3, 30)])
def test_the_gradient_by_variances_and_fixed_effects_is_exact(
    exact, kcs_per_step, students, monkeypatch
):
    monkeypatch.setattr(links, "_DENSE_SPEED", np.inf if students == 6 else 0)
    monkeypatch.setattr(laplace, "_TOLERANCE", 1e-12)
    frame = simulated(400, students, 4, kcs_per_step=kcs_per_step, items_per_kc=5)
    sample = select_sample(skillfit.read_steps(frame), "Default", item_effects=True)
    marginal = laplace._Marginal(
        Layout(Blocks(sample.design, sample.correct), terms_of("iAFM", True))
    )
    marginal.exact.is_quick = exact
    point = marginal.start()

    def value(parameters):
        halves = [(s + s.T) / 2 for s in marginal.covariances(parameters).values()]
        return marginal.at(
            np.concatenate([*halves, parameters[-2:]], axis=None), point.weights
        ).value

    expected = differences(value, point.parameters, h=1e-6)
    np.testing.assert_allclose(point.gradient, expected, rtol=2e-3, atol=2e-3)


def test_a_large_fits_shortcut_ends_beside_the_exact_optimum(monkeypatch):
    steps = skillfit.read_steps(course(150, 30, 10))
    exact = skillfit.fit(steps, model="iafm", item_effects=True)
    monkeypatch.setattr(covariance, "_MOST_CELLS", 0)
    quick = skillfit.fit(steps, model="iafm", item_effects=True)
    assert 1e-4 < exact.stats["log_likelihood"] - quick.stats["log_likelihood"] < 0.1
    np.testing.assert_allclose(quick.kcs.slope_se, exact.kcs.slope_se, rtol=0.05)


def test_true_variances_are_recovered():
    fit = skillfit.fit(course(300, 60, 8, practice=16), model="iafm", item_effects=True)
    expected = [SDS[name] for name in ("item", "kc", "kc_slope", "student", "student_slope")]
    np.testing.assert_allclose(components(fit).sort_index()[:, :, ""], expected, rtol=0.2)
    fixed = fixed_effects(fit)
    assert (abs(fixed.estimate - pd.Series(FIXED)) < 3 * fixed.se).all()


def test_pfa_counts_each_students_earlier_outcomes_on_the_kc():
    rows = [("s", "a", "correct"), ("t", "a", "hint"), ("s", "a~~b", "hint"), ("s", "a", "correct")]
    sample = select_sample(skillfit.read_steps(log_of(*rows)), "Default")
    counts = with_outcome_counts(sample.design, sample.correct).tag_covariates
    assert counts["successes"].tolist() == [0, 0, 1, 0, 1]
    assert counts["failures"].tolist() == [0, 0, 0, 0, 1]


def test_no_held_out_outcome_reaches_pfas_parameters(steps):
    """A first opportunity has no earlier outcomes, so its prediction shows the parameters alone."""
    sample = select_sample(steps, "Default")
    design, held_out = sample.design, np.arange(len(sample.design)) % 3 == 0
    before, after = (
        predict_held_out(design, correct, held_out, ["PFA"])["PFA"][0]
        for correct in (sample.correct, sample.correct ^ held_out)
    )
    first = design.practice[held_out] == 0
    np.testing.assert_array_equal(before[first], after[first])
    assert not np.allclose(before, after)


def test_hidden_outcomes_keep_the_scale_of_pfas_counts(steps):
    sample = select_sample(steps, "Default")
    hidden = np.arange(len(sample.design)) % 3 == 0
    whole, part = (with_outcome_counts(sample.design, sample.correct, h) for h in (None, hidden))
    for name, counts in whole.tag_covariates.items():
        assert part.tag_covariates[name].mean() == pytest.approx(counts.mean(), rel=0.06)


@pytest.mark.parametrize("model", ["mixed", "iafm", "pfa"])
def test_a_saved_mixed_model_is_the_fitted_one(model, tmp_path):
    frame = course()
    known = frame[(frame[STUDENT] < "s0030") & (frame["Problem Name"] != "item 3")]
    fit = skillfit.fit(known, model=model, item_effects=True)
    fit.save(tmp_path / "model.json")
    loaded = skillfit.load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict(frame), fit.predict(frame))
    pd.testing.assert_frame_equal(loaded.kcs, fit.kcs)
    pd.testing.assert_series_equal(components(loaded), components(fit))
    new = loaded.new_students(frame)
    pd.testing.assert_frame_equal(new, fit.new_students(frame))
    everyone = skillfit.fit(frame, model=model, item_effects=True).students[30:]
    assert np.corrcoef(new.intercept, everyone.intercept)[0, 1] > 0.97


def test_unseen_levels_get_the_fixed_effects(steps):
    fit = skillfit.fit(steps, model="iafm", item_effects=True)
    new = course()[:2].assign(**{STUDENT: "new", "Problem Name": "new", KC: ["kc000", "other"]})
    intercept, slope = fixed_effects(fit).estimate
    np.testing.assert_allclose(fit.predict(new), expit([fit.kcs.intercept[0], intercept + slope]))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (course(), {"model": "afm", "item_effects": True}, "needs a mixed model"),
        (course()[[STUDENT, KC, OUTCOME]], {"model": "pfa", "item_effects": True}, "--item-column"),
        (
            log_of(*((f"s{n}", f"kc{n}", "correct") for n in range(6001))),
            {"model": "iafm"},
            "12,000 random effects .* 12,002",
        ),
    ],
)
def test_refusals(frame, options, message):
    with pytest.raises(skillfit.InputError, match=message):
        skillfit.fit(frame, **options)


@pytest.mark.parametrize("model", ["iafm", "pfa"])
def test_kcs_that_are_hardly_ever_practised_twice_fit_in_every_fold(model):
    frame = simulated(240, 3, 150, items_per_kc=1)
    found = skillfit.cross_validate(frame, model=model, cv=["student", "item"])
    assert found.rmse.rmse.between(0.3, 0.7).all()


def test_the_approximations_failure_on_items_seen_once_is_named():
    frame = simulated(1500, 30, 2, items_per_kc=3000, slip=0)
    frame[OUTCOME] = np.where(frame["Problem Name"].factorize()[0] % 25, "correct", "hint")
    (note,) = skillfit.fit(frame, model="mixed", item_effects=True).estimates["Mixed AFM"].notes
    assert "leave out --item-effects" in note
