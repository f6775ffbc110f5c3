"""Damaged and ambiguous input gets one message with the place, the cause and the fix."""

import contextlib
import gzip

import pytest
from course import course
from hypothesis import given, settings
from hypothesis import strategies as st
from resaving import ANY_TABLE, excel_text, zipped

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT, as_text, simulated
from skillfit.data.responses import read_responses

STEPS = simulated(60, 3)
TEXT = as_text(STEPS)


def changed(row, **cells):
    frame = STEPS.copy()
    frame.loc[row, list(cells)] = list(cells.values())
    return as_text(frame)


FAULTS = {
    "no student": (as_text(STEPS.drop(columns=STUDENT)), 'no "Anon Student Id" column.*--student'),
    "no outcome": (as_text(STEPS.drop(columns=OUTCOME)), 'no "First Attempt" column'),
    "no KC": (as_text(STEPS.drop(columns=KC)), r'no "KC \(model\)" column.*--kc-column'),
    "two students": (TEXT.replace("Sample", STUDENT), '2 columns named "Anon Student Id"'),
    "unequal lists": (changed(39, **{KC: "a~~b"}), 'line 41: 2 KCs but 1 opportunity in "Default"'),
    "opportunity 0": (changed(3, **{OPPORTUNITY: "0"}), "line 5: the opportunity .* is 0"),
    "huge opportunity": (changed(3, **{OPPORTUNITY: "1e30"}), "line 5: .* to 10,000,000"),
    "blank KCs": (as_text(STEPS.assign(**{KC: ""})), "no KC on any row"),
    "no usable rows": (
        as_text(STEPS.assign(**{OUTCOME: ""})),
        "has no outcomes.*skillfit predict",
    ),
    "unknown word": (
        TEXT.replace("\tcorrect", "\trichtig"),
        r'line \d+: .*"richtig".*--correct-code',
    ),
    "empty": ("", "is empty"),
    "header only": (TEXT.splitlines(True)[0], "no rows"),
    "no line breaks": (TEXT.replace("\n", "\t"), "line breaks were lost"),
    "cut off": (TEXT[:-90], "line 61: .*cut off mid-line"),
    "cut in the last cells": (TEXT[:-3], "line 61: .*cut off mid-line"),
    "tab in a cell": (
        changed(9, **{"Step Name": "a\tb"}).replace("\t\n", "\t.\n"),
        "line 11: 23 cells",
    ),
    "open quote": (excel_text(STEPS, ",").replace(",answer", ',"answer', 1)[:-40], r"line \d+"),
    "two samples": (
        TEXT + TEXT.partition("\n")[2].replace("All Data", "B"),
        "line 62: .*count twice",
    ),
    "binary": (bytes(range(256)) * 9, "binary data|not .* text"),
    "cut gzip": (gzip.compress(TEXT.encode())[:-99], "damaged, cut off"),
    "cut zip": (zipped({"x.txt": TEXT})[:-30], "damaged, cut off"),
    "empty zip": (zipped({"README.txt": "terms"}), "holds no table"),
    "old Excel": (b"\xd0\xcf\x11\xe0" + bytes(99), "save it as xlsx"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_message_names_the_cause(fault, tmp_path):
    data, message = FAULTS[fault]
    (tmp_path / "x.txt").write_bytes(data if isinstance(data, bytes) else data.encode())
    with pytest.raises(skillfit.InputError, match=message) as refusal:
        skillfit.fit(tmp_path / "x.txt")
    assert str(refusal.value).startswith("x.txt")


def test_a_tab_in_a_cell_is_refused_although_the_last_column_is_blank(tmp_path):
    (tmp_path / "x.txt").write_text(changed(9, **{"Step Name": "a\tb"}))
    with pytest.raises(skillfit.InputError, match="line 11"):
        skillfit.fit(tmp_path / "x.txt")


def test_an_unknown_kc_model_lists_the_known_ones():
    with pytest.raises(skillfit.InputError, match='no KC model "Other"; choose one of: "Default"'):
        skillfit.fit(STEPS, kc_model="Other")


def test_a_missing_file_and_a_folder(tmp_path):
    for path in (tmp_path / "absent.txt", tmp_path):
        with pytest.raises(skillfit.InputError, match="cannot be opened"):
            skillfit.read_steps(path)


def test_messages_do_not_quote_answers():
    answers = STEPS.assign(**{OUTCOME: [f"my secret {n}" for n in range(len(STEPS))]})
    with pytest.raises(skillfit.InputError, match="60 different values") as refusal:
        skillfit.read_steps(answers)
    assert "secret" not in str(refusal.value)


MATRIX = STEPS[[STUDENT, "Incorrects", "Hints", "Corrects"]].assign(q=list("01" * 30))
LOG = course(1).explode("skill")[::-1].astype(str)
SAMPLES = [
    save(frame)
    for frame in (STEPS[:12], simulated(12, 2, kcs_per_step=2, transactions=True), MATRIX, LOG)
    for save in (lambda frame: as_text(frame).encode(), *ANY_TABLE.values())
]
PIECES = [
    b"",
    b"\t",
    b"\n",
    b"\r",
    b'"',
    b"\\",
    b",",
    b"~~",
    b"\0",
    b"\xff",
    b"-1",
    b"9e999",
    b"NA",
]
edits = st.tuples(
    st.floats(0, 1), st.integers(0, 30), st.sampled_from(PIECES) | st.binary(max_size=4)
)


@settings(max_examples=600)
@given(st.sampled_from(range(len(SAMPLES))), st.lists(edits, min_size=1, max_size=4))
def test_fuzzed_files_give_results_or_our_own_errors(tmp_path_factory, sample, changes):
    data, path = SAMPLES[sample], tmp_path_factory.getbasetemp() / "fuzzed"
    for place, removed, added in changes:
        at = int(place * len(data))
        data = data[:at] + added + data[at + removed :]
    path.write_bytes(data)
    with contextlib.suppress(skillfit.InputError):
        assert skillfit.fit(path, model="afm").stats["log_likelihood"] <= 0
    with contextlib.suppress(skillfit.InputError):
        responses = read_responses(path)
        assert responses.values.shape == (len(responses.students), len(responses.items))
