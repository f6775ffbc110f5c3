"""A rollup, a transaction file and a matrix give the clean file's results, however saved."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from resaving import ANY_TABLE, EXPORTS_ONLY, excel_text, parquet, rows_of, workbook, zipped

import skillfit
from examples import KC, STUDENT, as_text, contents, saved, simulated
from skillfit.data.responses import read_responses
from skillfit.read import text_source

FORMS = ANY_TABLE | EXPORTS_ONLY
AWKWARD = {"student0": "00", "kc1": 'the 5" Fläche', "kc2": "a, b; c", "problem0": "étape "}


def export(**design):
    frame = simulated(150, 5, kcs_per_step=2, **design).replace(AWKWARD, regex=True)
    frame.iloc[7, [name == KC for name in frame]] = ""
    return frame


@pytest.fixture(scope="module", params=[False, True], ids=["rollup", "transactions"])
def clean(request, tmp_path_factory):
    frame = export(transactions=request.param)
    return frame, skillfit.read_steps(saved(frame, tmp_path_factory.mktemp("clean") / "x.txt"))


@pytest.mark.parametrize("form", FORMS)
def test_exports(clean, form, tmp_path):
    frame, expected = clean
    (tmp_path / "x").write_bytes(FORMS[form](frame))
    steps = skillfit.read_steps(tmp_path / "x")
    assert steps.kc_models == ["Default"]
    assert contents(steps) == contents(expected)
    np.testing.assert_array_equal(steps.item, expected.item)


def test_ids_and_literal_quotes_stay_as_written(clean):
    found = contents(clean[1])
    assert found["students"][0] == "student1"
    assert {kc for _, kc, _ in found["entries"]} == {'the 5" Fläche', "a, b; c", "kc3", "kc4"}


@pytest.mark.parametrize("form", ANY_TABLE)
def test_ids_that_look_like_numbers_stay_text(form, tmp_path):
    frame = simulated(30, 3).replace({"student1": "007", "student2": "07", "student3": "1e3"})
    (tmp_path / "x").write_bytes(ANY_TABLE[form](frame))
    assert skillfit.read_steps(tmp_path / "x").student.categories.tolist() == ["007", "07", "1e3"]


@pytest.mark.parametrize("form", ANY_TABLE)
@pytest.mark.parametrize("with_ids", [False, True])
def test_matrices(form, with_ids, tmp_path):
    values = np.random.default_rng(0).choice([0, 1, np.nan], (30, 6), p=[0.4, 0.5, 0.1])
    frame = pd.DataFrame(values).map(lambda v: "" if np.isnan(v) else f"{v:.0f}").add_prefix("q")
    if with_ids:
        frame.insert(0, "id", [f"0{number}é" for number in range(30)])
    (tmp_path / "x").write_bytes(ANY_TABLE[form](frame))
    responses = read_responses(tmp_path / "x")
    np.testing.assert_array_equal(responses.values, values)
    assert responses.items == [f"q{number}" for number in range(6)]
    if with_ids:
        assert responses.students == frame.id.tolist()


@pytest.mark.parametrize("form", ["Excel's tabs", "commas", "R's write.table", "blank rows"])
def test_files_of_many_pieces(form, tmp_path, monkeypatch):
    frame = export()
    if form != "blank rows":
        frame.loc[::5, "Step Name"] = 'two\n"lines" and\ta tab'
    (tmp_path / "x").write_bytes(FORMS[form](frame))
    monkeypatch.setattr(text_source, "_PIECE", 1500)
    assert contents(skillfit.read_steps(tmp_path / "x")) == contents(skillfit.read_steps(frame))


def test_stray_quotes_do_not_swallow_the_rows_between(tmp_path):
    frame = simulated()
    frame.loc[[3, 9], "Step Name"] = ['"open', 'close"']
    assert len(skillfit.read_steps(saved(frame, tmp_path / "x"))) == len(frame)


def test_a_dataframe_as_pandas_reads_it(tmp_path):
    path = saved(export(), tmp_path / "x")
    frame = pd.read_csv(path, sep="\t", quoting=3)
    for form in (frame, frame.set_index(STUDENT), frame.astype({KC: "category"})):
        assert contents(skillfit.read_steps(form)) == contents(skillfit.read_steps(path))


def test_other_encodings_are_read_when_named(tmp_path):
    frame = simulated().replace({"kc1": "площадь"})
    (tmp_path / "x").write_bytes(as_text(frame).encode("cp1251"))
    steps = skillfit.read_steps(tmp_path / "x", encoding="cp1251")
    assert contents(steps) == contents(skillfit.read_steps(frame))


@pytest.mark.parametrize(
    "pack",
    [
        lambda one, two: zipped({"one": as_text(one), "two": as_text(two)}),
        lambda one, two: workbook(one=rows_of(one), two=rows_of(two)),
    ],
)
def test_several_tables_need_a_choice(pack, tmp_path):
    (tmp_path / "x").write_bytes(pack(simulated(20, 2), simulated(30, 2)))
    with pytest.raises(skillfit.InputError, match=r'holds "two", "one";.* Add --part two'):
        skillfit.read_steps(tmp_path / "x")
    assert len(skillfit.read_steps(tmp_path / "x", part="two")) == 30


name = st.text(st.characters(categories=["L", "N", "P", "S"], exclude_characters="~"), min_size=2)


@settings(max_examples=60)
@given(
    st.lists(name, min_size=4, max_size=4, unique=True),
    st.sampled_from(
        [
            lambda f: excel_text(f, ",").encode(),
            lambda f: excel_text(f, "\t").encode("utf-16"),
            parquet,
        ]
    ),
)
def test_any_kc_names_survive_saving(tmp_path_factory, names, form):
    frame = simulated(60, 3)
    frame[KC] = frame[KC].map(dict(zip(["kc1", "kc2", "kc3", "kc4"], names, strict=True)))
    path = tmp_path_factory.mktemp("names") / "x"
    path.write_bytes(form(frame))
    assert [kc for _, kc, _ in contents(skillfit.read_steps(path))["entries"]] == list(frame[KC])
