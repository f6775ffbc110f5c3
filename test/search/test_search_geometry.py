"""The search on the real Geometry export."""

import pytest

import skillfit
from examples import read_text_table


@pytest.fixture(scope="module")
def geometry(real_data):
    table = real_data / "ds76_kc_model_export.txt"
    return skillfit.read_steps(real_data / "ds76_step.txt", kc_table=table)


@pytest.mark.parametrize(("kc_model", "least"), [("Original", 0.005), ("Textbook", 0.004)])
def test_held_out_students_gain_without_any_factor(geometry, kc_model, least):
    found = skillfit.search(geometry, kc_model=kc_model, jobs=1)
    assert found.held_out.difference[1] <= -least
    assert found.held_out.high[1] < 0
    assert found.moves.kc[0].lower().endswith("compose-by-addition")


def test_the_subtractions_that_experts_found_go_back_to_datashop(geometry, real_data, tmp_path):
    found = skillfit.search(geometry, kc_model="Textbook", cv="none")
    found.write(tmp_path, plot_formats=())
    experts = geometry.tags("DecompArithDiam").kc == "Subtract"
    assert ((found.steps.tags("Search").kc == "compose-by-addition / other") == experts).all()
    ids = read_text_table(real_data / "ds76_kc_model_export.txt").iloc[:, 0].dropna()
    assert sorted(read_text_table(tmp_path / "datashop_import.txt")["Step ID"]) == sorted(ids)


def test_bic_is_below_that_of_learnspheres_lfa_search(geometry):
    """Its engine reaches 5560.32 from the same start and factors: benchmarks/kc_search.py."""
    factors = ["Original", "Textbook", "Decompose", "DecompArithDiam"]
    options = {"kc_model": "Single-KC", "factors": factors, "split_by": "factors", "cv": "none"}
    assert skillfit.search(geometry, **options).stats["bic"] <= 5560.3
