"""Wide matrices and long tables that hold more than answers, or hold them another way."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from course import advice, read_matrix
from resaving import rows_of, workbook, zipped

import skillfit

VALUES = np.random.default_rng(0).integers(0, 2, (60, 12))
WIDE = pd.DataFrame(VALUES, [f"s{n:02}" for n in range(60)], [f"q{n:02}" for n in range(12)])
LONG = WIDE.rename_axis(index="id", columns="item").stack().rename("resp").reset_index()


@pytest.fixture
def save(tmp_path):
    def save(frame, **how):
        frame.to_csv(tmp_path / "x.csv", **{"index": False} | how)
        return tmp_path / "x.csv"

    return save


def assert_read(source, options=None):
    """With `options`, those must be the advice of a refusal."""
    if options:
        assert advice(read_matrix, source) == options
    np.testing.assert_array_equal(read_matrix(source, options or ""), VALUES)


def test_items_may_be_called_help(save):
    assert_read(save(WIDE.rename(columns=lambda name: "help" + name[1:])))


def test_long_and_wide_tables_refuse_the_same_codes(save):
    wide, long = WIDE.copy(), LONG.copy()
    wide.iloc[0, 0] = long.loc[0, "resp"] = 2
    assert VALUES[0, 0] == 1
    for source in (wide, long, save(wide, header=False)):
        assert_read(source, "--correct-code 2")


def test_a_score_goes_before_the_chosen_option():
    assert_read(LONG.rename(columns={"resp": "score"}).assign(response=np.arange(720) % 7 % 2))


@pytest.mark.parametrize(
    ("name", "occasions", "options"),
    [
        ("wave", (1, 2), None),
        ("attempt", (1, 2), None),
        ("test", ("pre", "post"), "--where test=pre"),
    ],
)
def test_the_first_occasion_counts_wherever_it_stands(name, occasions, options):
    first, second = (LONG.assign(**{name: occasion}) for occasion in occasions)
    second["resp"] = 1 - second.resp
    assert_read(pd.concat([first, second]))
    assert_read(pd.concat([second, first]), options)


def test_a_column_that_is_no_item_is_pointed_out():
    grouped = WIDE.assign(cohort=np.arange(60) % 2)
    assert_read(grouped, "--drop-column cohort")
    assert read_matrix(grouped, '--keep-column "*"').shape == (60, 13)
    assert_read(
        WIDE.assign(total=WIDE.sum(axis=1), sex="f"), "--drop-column total --drop-column sex"
    )


def test_remarks_and_sheets_of_notes_are_left_out(tmp_path):
    rows = rows_of(WIDE.astype(str).assign(Remarks=["came late", ""] * 30))
    (tmp_path / "x").write_bytes(workbook(About=[["Spring term"]], Data=rows))
    assert_read(tmp_path / "x")


def test_a_students_row_counts_once(save):
    assert_read(save(pd.concat([WIDE, WIDE[:9]]), index=True, index_label="student"))


def test_a_gradebook_with_names_marks_and_averages(save):
    marks = WIDE.rename(columns=lambda name: f"Q. {int(name[1:])} /1.00").astype(float)
    people = {"Surname": WIDE.index, "Email": WIDE.index + "@example.org", "State": "Finished"}
    book = pd.DataFrame(people, WIDE.index).assign(Grade=marks.sum(axis=1)).join(marks)
    book.loc["last"] = ["Overall average", "", "", *book.iloc[:, 3:].mean().round(2)]
    assert_read(save(book), '--keep-column "Q. * /*.*"')


def test_scores_that_all_have_one_header(save):
    pairs = [
        pd.DataFrame({f"{at}: Which?": WIDE[item].map({0: "red", 1: "blue"}), "1.0": WIDE[item]})
        for at, item in enumerate(WIDE)
    ]
    book = pd.concat(pairs, axis=1)
    assert_read(save(book, index=True))
    assert_read(save(book.assign(attempt=1, n=range(60)), index=True), "--keep-column 1.0")


def test_rows_that_may_be_items_are_asked_about(save):
    assert_read(save(WIDE.T, header=False), "--rows-are items")
    assert_read(save(WIDE.T, index=True), "--rows-are items")
    assert read_matrix(WIDE.T, "--rows-are students").shape == (12, 60)


def test_where_chooses_the_rows_of_a_matrix():
    both = pd.concat([WIDE.assign(form="a"), (1 - WIDE).assign(form="b")])
    np.testing.assert_array_equal(read_matrix(both, "--where form=a --drop-column form"), VALUES)


def test_correlations_are_no_answers(save):
    with pytest.raises(skillfit.InputError, match="needs the answers themselves"):
        read_matrix(save(WIDE.corr(), index=True))


def test_a_formatted_empty_cell_does_not_count_towards_the_limit(tmp_path):
    with zipfile.ZipFile(io.BytesIO(workbook(Data=rows_of(WIDE.astype(str))))) as book:
        members = {name: book.read(name) for name in book.namelist()}
    far = b'<row r="1048576"><c r="Z1048576" t="n"></c></row></sheetData>'
    sheet = "xl/worksheets/sheet1.xml"
    members[sheet] = members[sheet].replace(b"</sheetData>", far)
    (tmp_path / "x").write_bytes(zipped(members))
    assert_read(tmp_path / "x")
