"""Fits of real exports, against DataShop's own figures and the best objectives known."""

import numpy as np
import pandas as pd
import pytest

import skillfit


@pytest.fixture(scope="module")
def geometry(real_data):
    return skillfit.read_steps(real_data / "ds76_step.txt")


def test_datashops_report_for_geometry(real_data, geometry):
    lines = (real_data / "ds76_model_values_Original.txt").read_text().splitlines()
    rows = [line.split("\t") for line in lines]
    fit = skillfit.fit(geometry, kc_model="Original", model="afm")
    found = [fit.stats[n] for n in ("aic", "bic", "log_likelihood", "parameters", "observations")]
    np.testing.assert_allclose(found, np.array(rows[2][:5], float), atol=1e-3, rtol=0)
    kcs, students = fit.kcs.set_index("kc"), fit.students.set_index("student")
    gaps = [students.intercept[r[0]] - float(r[1]) for r in rows if r[0] in students.index]
    for row in (row for row in rows if row[0] in kcs.index):
        gaps += [kcs.intercept[row[0]] - float(row[3]), kcs.slope[row[0]] - float(row[5])]
    assert len(gaps) == 89
    assert np.abs(gaps).max() < 1e-3


def test_cross_validation_equals_that_of_datashops_library(geometry):
    found = skillfit.cross_validate(geometry, kc_model="Original", model="afm", repeats=20).rmse
    rmse = found.set_index("cv_type").rmse[["student", "item", "unstratified"]]
    np.testing.assert_allclose(rmse, [0.4158, 0.4124, 0.4075], atol=0.002, rtol=0)


# The lowest objectives from 14 starts of SciPy's L-BFGS-B.
@pytest.mark.parametrize(
    ("file", "kc_model", "rows", "afm", "afm_s"),
    [
        ("ds76_step.txt", "Original", 5104, 2501.0114, 2488.9030),
        ("ds76_step.txt", "LFASearchAICWholeModel3", 5104, 2399.6526, 2376.8095),
        ("ds96_step.txt", "Default", 951, 507.0335, 504.3642),
        ("ds1_step_9999.txt", "Default", 9997, 3075.5152, 3051.3670),
        ("ds293_step.txt", "LFA", 6507, 3011.6531, 2992.4843),
    ],
)
def test_best_known_objectives_in_any_row_order(real_data, file, kc_model, rows, afm, afm_s):
    quoting = 0 if file.startswith("ds1_") else 3
    frame = pd.read_csv(real_data / file, sep="\t", dtype=str, quoting=quoting)
    shuffled = [frame.sample(frac=1, random_state=seed) for seed in range(3)]
    for source in (real_data / file, frame[::-1], *shuffled):
        steps = skillfit.read_steps(source, kc_models=[kc_model])
        for model, best in (("afm", afm), ("afm+s", afm_s)):
            stats = skillfit.fit(steps, model=model).stats
            assert (stats["observations"], stats["converged"]) == (rows, True)
            assert -stats["log_likelihood"] < best + 0.01


def test_slips_never_hurt_on_any_of_geometrys_kc_models(geometry):
    assert len(geometry.kc_models) == 59
    for name in geometry.kc_models:
        afm, afm_s = (
            skillfit.fit(geometry, kc_model=name, model=m).stats for m in ("afm", "afm+s")
        )
        assert afm["converged"] and afm_s["converged"]
        assert afm_s["log_likelihood"] >= afm["log_likelihood"]


def test_ds96s_flags_follow_the_null_space_of_its_design(real_data):
    steps = skillfit.read_steps(real_data / "ds96_step.txt")
    tags, design = steps.tags("Default"), np.zeros((len(steps), 2, 20))
    design[tags.step, 0, tags.kc.codes] = 1
    design[tags.step, 1, tags.kc.codes] = tags.opportunity - 1
    design = design.reshape(len(steps), 40)
    assert np.linalg.matrix_rank(design) == 27
    loose = np.linalg.norm(np.linalg.svd(design)[2][27:], axis=0).reshape(2, 20) > 1e-6
    fit = skillfit.fit(steps, kc_model="Default", model="afm")
    for name, expected in zip(("intercept", "slope"), loose, strict=True):
        flagged = fit.kcs.flag.str.contains(f"{name}_not_identified|{name}_at_limit")
        assert flagged[expected].all()
        assert not fit.kcs.flag.str.contains(f"{name}_not_identified")[~expected].any()
        assert fit.kcs[f"{name}_low"][expected].isna().all()
    assert fit.inseparable_kcs


@pytest.mark.parametrize(
    ("file", "kc_model", "model", "item_effects", "log_likelihood"),
    [
        ("ds76_step.txt", "Original", "mixed", False, -2607.694),
        ("ds76_step.txt", "Original", "mixed", True, -2526.061),
        ("ds76_step.txt", "Original", "iafm", False, -2607.268),
        ("ds76_step.txt", "Original", "iafm", True, -2524.947),
        ("ds76_step.txt", "Original", "pfa", False, -2590.523),
        ("ds293_step.txt", "LFA", "mixed", False, -3157.166),
        ("ds293_step.txt", "LFA", "iafm", False, -3148.128),
        ("ds293_step.txt", "LFA", "pfa", False, -3140.555),
        ("statics.tsv", None, "iafm", True, -81269.189),
    ],
)
def test_mixed_models_agree_with_r(real_data, file, kc_model, model, item_effects, log_likelihood):
    """The values are lme4 1.1-31's and, for Statics, glmmTMB's."""
    steps = skillfit.read_steps(real_data / file, kc_models=kc_model)
    fit = skillfit.fit(steps, model=model, item_effects=item_effects)
    assert fit.stats["log_likelihood"] == pytest.approx(log_likelihood, abs=0.002)
