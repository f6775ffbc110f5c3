"""Each way in which a log can mislead is settled by its own evidence, or refused with advice."""

import os
import unicodedata
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from course import advice, answers_of, course, joined, read_log, truth

import skillfit
from examples import KC, OPPORTUNITY, STUDENT, contents, run, saved, simulated
from skillfit.read import stored
from skillfit.read.options import ReadOptions
from skillfit.tigris.options import OFFERED, afm_settings
from skillfit.tigris.wording import in_tigris_words

COURSE = course()
CLEAN, LOG = truth(COURSE), joined(COURSE)
SHUFFLED = LOG.sample(frac=1, random_state=0)
EXPORT = simulated(400, 8)


def refusal(source, flags=""):
    with pytest.raises(skillfit.InputError) as error:
        read_log(source, flags)
    return str(error.value)


# Outcomes


@pytest.mark.parametrize(
    ("wrong", "right", "options"),
    [
        ("Incorrect", "Correct (no hint)", '--correct-code "Correct (no hint)"'),
        ("0", "correct_without_hint", "--correct-code correct_without_hint"),
        ("correct after hint", "correct", '--incorrect-code "correct after hint"'),
        ("0.5", "1", "--correct-from 1"),
        ("1", "2", "--correct-code 2 --incorrect-code 1"),
    ],
)
def test_unknown_outcomes_are_named_with_their_option(wrong, right, options):
    log = LOG.assign(correct=np.array([wrong, right])[LOG.correct])
    assert advice(read_log, log, match="unknown outcome") == options
    assert read_log(log, options) == CLEAN


def test_unknown_outcomes_are_named_up_to_one_percent_and_refused_past_it():
    def skipping(rows):
        return LOG.assign(correct=LOG.correct.astype(str).mask(LOG.index < rows, "skipped"))

    steps = skillfit.read_steps(skipping(4))
    assert '4 of 420 rows have an unknown outcome ("skipped")' in steps.notes[0]
    assert steps.usable("skill").sum() == 416
    assert advice(read_log, skipping(5)) == "--missing-code skipped"


def test_a_threshold_leaves_missing_codes_missing():
    log = pd.DataFrame({"user": "s", "skill": "a", "score": ["0,4", "0.5", "1", "9", "hint"]})
    steps = skillfit.read_steps(log, correct_from=0.5, codes={"missing": 9})
    assert steps.correct.tolist() == [0, 1, 1, -1, 0]


# Order


def test_a_missing_time_stays_in_place_or_is_refused():
    def blanked(log):
        return log.assign(time=log.time.mask(log.index == 7))

    assert read_log(blanked(LOG)) == CLEAN
    options = advice(read_log, blanked(SHUFFLED), match='"time" is blank on 1 of 420')
    assert read_log(blanked(SHUFFLED), options) == truth(COURSE.drop(7))


def test_a_time_that_cannot_be_parsed_whole_is_refused():
    for spelling in ("%Y-%m-%d %H:%M:%S Mars/Base", "%b %d %H:%M:%S", "%H:%M:%S"):
        log = SHUFFLED.assign(time=SHUFFLED.time.dt.strftime(spelling))
        assert "is no date" in refusal(log, "--order-column time")
    foreign = LOG.assign(time=LOG.time.dt.strftime("%d. Nebelung %Y %H:%M"))
    assert advice(read_log, foreign, match="is no date") == "--file-order all"
    assert read_log(foreign, "--file-order all") == CLEAN


@pytest.mark.parametrize(
    "form",
    [
        "%Y%m%d%H%M%S",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%Y-%m-%d_%H-%M-%S",
        "%Y-%m-%d %H:%M:%S Asia/Tokyo",
    ],
)
def test_other_forms_of_times(form):
    assert read_log(SHUFFLED.assign(time=SHUFFLED.time.dt.strftime(form))) == CLEAN


def test_a_counter_of_an_unknown_name_is_asked_about():
    log = SHUFFLED.drop(columns="time")
    seconds = SHUFFLED.time.map(pd.Timestamp.timestamp) + log.index / 1000
    for name, values in (("Zeit", seconds), ("key", log.index + 7), ("position", log.index % 30)):
        assert advice(read_log, log.assign(**{name: values})) == f"--order-column {name}"
    random = np.random.default_rng(0)
    others = {"ms": random.integers(500, 90_000, 420), "hints": random.integers(0, 4, 420)}
    assert read_log(LOG.drop(columns="time").assign(**others)) == CLEAN


def test_a_date_and_a_clock_in_two_columns_make_one_time():
    log = SHUFFLED.assign(date=SHUFFLED.time.dt.date, time=SHUFFLED.time.dt.strftime("%H:%M:%S"))
    assert read_log(log) == read_log(log, "--order-column date") == CLEAN


@pytest.mark.parametrize("groups", [["user"], ["user", "skill"]])
def test_tied_times_yield_to_a_finer_column(groups):
    single = COURSE.assign(skill=COURSE.skill.str[:1])
    log = joined(single).assign(time=LOG.time.dt.floor("h"))
    log = log.assign(n=log.groupby(groups).cumcount()).sort_values(["time", "item"])
    assert read_log(log) == truth(single)
    assert advice(read_log, log, "--order-column time", "does not settle") == "--order-column n"


def test_tied_times_follow_the_file_only_if_that_is_in_order():
    def by_day(log):
        return log.assign(time=log.time.dt.date)

    assert read_log(by_day(LOG)) == CLEAN
    for log in (SHUFFLED, LOG[::-1]):
        assert advice(read_log, by_day(log), match="does not settle") == "--file-order ties"
    assert read_log(by_day(LOG[::-1]), "--file-order ties") == CLEAN


def test_dates_of_other_events_and_durations_give_no_order():
    others = {
        "due date": LOG.time[::-1].to_numpy(),
        "time": np.random.default_rng(0).integers(50, size=420),
    }
    assert read_log(LOG.assign(**others)) == CLEAN


def test_a_column_that_may_give_the_order_is_asked_about():
    log = LOG.assign(session=(LOG.index % 30 >= 24) + 1).drop(columns="time")
    later_first = log.sort_values("session", ascending=False, kind="stable")
    assert advice(read_log, later_first) == "--order-column session --file-order ties"
    assert read_log(later_first, "--file-order all") != CLEAN == read_log(log)


@pytest.mark.parametrize("mark", [",", ".", " "])
def test_grouped_thousands_are_whole_numbers(mark):
    log = SHUFFLED.assign(time=[f"{800 + row:,}".replace(",", mark) for row in SHUFFLED.index])
    assert (
        read_log(log, "--order-column time")
        == read_log(log.rename(columns={"time": "Row"}))
        == CLEAN
    )


def test_a_row_number_that_restarts_yields_to_times_or_is_refused():
    late = EXPORT.groupby(STUDENT).cumcount() >= 30
    terms = pd.concat(
        term.assign(Row=np.arange(len(term)) + 1) for term in (EXPORT[~late], EXPORT[late])
    )
    terms = terms.drop(columns=OPPORTUNITY)
    assert read_log(terms) == read_log(EXPORT)
    untimed = terms.drop(columns=terms.filter(like="Time"))
    assert advice(read_log, untimed, match='"Row" starts again') == "--file-order all"
    assert read_log(untimed, "--file-order all") == read_log(EXPORT)


# One answer is one step


@pytest.mark.parametrize("without", [[], ["time"], ["item"]])
def test_a_row_for_each_skill_is_one_answer(without):
    assert read_log(COURSE.explode("skill").drop(columns=without)) == CLEAN


def test_an_answers_id_is_found_under_any_name():
    log = COURSE.assign(Kennung=5000 + COURSE.index).explode("skill").drop(columns=["item", "time"])
    assert read_log(log) == CLEAN


def test_answers_that_only_share_a_score_or_a_problem_stay_apart():
    plain = LOG.drop(columns=["item", "time"])
    assert read_log(plain.assign(points=50 * LOG.correct + LOG.index * 7 % 40)) == CLEAN
    assert read_log(plain.assign(item=LOG.index // 3)) == CLEAN


def test_duplicates_are_dropped_where_a_time_shows_them_and_else_asked_about():
    doubled = pd.concat([LOG, LOG[::3]])
    assert "140 rows are duplicates" in skillfit.read_steps(doubled).notes[0]
    assert read_log(doubled) == CLEAN
    assert len(read_log(doubled, "--duplicates keep")) == 560
    once = LOG.drop_duplicates(["user", "item"]).drop(columns="time")
    assert advice(read_log, pd.concat([once, once[::3]])) == "--duplicates drop"


def test_duplicates_with_ids_of_their_own_or_among_real_repeats():
    doubled = pd.concat([LOG, LOG[::3]]).sort_index()
    assert read_log(doubled.assign(event=[f"e{n}" for n in range(560)])) == CLEAN
    assert advice(read_log, doubled.drop(columns="time")) == "--duplicates drop"
    assert read_log(doubled.drop(columns="time"), "--duplicates drop") == CLEAN


def test_overlapping_exports_count_each_step_once():
    later = EXPORT[250:].assign(Row=range(150))
    assert read_log(pd.concat([EXPORT[:300], later])) == read_log(EXPORT)


def test_retries_are_told_from_spaced_practice():
    again = LOG[LOG.correct == 0].assign(time=lambda f: f.time + pd.Timedelta("5s"))
    log = pd.concat([LOG.assign(attempt=1), again.assign(attempt=2)]).sort_values("time")
    assert read_log(log) == CLEAN
    assert len(read_log(log, "--attempts all")) == len(log)
    assert advice(read_log, log.drop(columns="attempt"), match="retries") == "--attempts first"
    assert read_log(log.drop(columns="attempt"), "--attempts first") == CLEAN
    unnamed = log.drop(columns="attempt").rename(columns={"item": "Aufgabe"})
    assert read_log(unnamed, advice(read_log, unnamed)) == CLEAN
    assert read_log(LOG.assign(attempt=LOG.groupby(["user", "item"]).cumcount() + 1)) == CLEAN


def test_a_running_number_called_attempt_marks_no_retries():
    log = LOG.assign(attempt=LOG.index % 30 + 1)
    assert read_log(log) == read_log(log.drop(columns="item")) == CLEAN


def test_a_separator_is_asked_about_only_if_its_parts_are_kcs():
    assert advice(read_log, joined(COURSE, ";"), match='separated by ";"') == '--kc-separator ";"'
    names = {"area": "add_1", "ratio": "add_2", "slope": "add, then carry", "add_fractions": "add"}
    single = COURSE.assign(skill=[[names[kcs[0]]] for kcs in COURSE.skill])
    assert read_log(joined(single)) == truth(single)
    numbered = joined(
        COURSE.assign(skill=[[str(len(kc)) for kc in kcs] for kcs in COURSE.skill]), "_"
    )
    assert advice(read_log, numbered) == "--kc-separator _"


def test_a_written_student_step_file_reads_as_its_log_did(tmp_path):
    log = pd.concat([COURSE, COURSE[:40]]).explode("skill")
    log.to_csv(tmp_path / "log.csv", index=False)
    run(
        "afm",
        tmp_path / "log.csv",
        "--out",
        tmp_path / "out",
        "--cv",
        "none",
        "--no-plots",
        "--model",
        "afm",
    )
    assert read_log(tmp_path / "out" / "student_step.txt") == CLEAN


# Opportunities


@pytest.mark.parametrize("edit", ["split", "merge", "move"])
def test_opportunities_of_edited_kcs_are_refused_and_recounted(edit):
    odd = EXPORT["Problem Name"].str[-1].astype(int) % 2 == 1
    changed = (EXPORT[KC] == "kc1") & (odd | (edit == "merge"))
    edited = EXPORT.assign(**{KC: EXPORT[KC].mask(changed, "new" if edit == "split" else "kc2")})
    assert advice(read_log, edited, match="do not belong") == "--recount"
    assert read_log(edited, "--recount") == read_log(edited.drop(columns=OPPORTUNITY))
    assert read_log(edited, "--no-recount") != read_log(edited, "--recount")


def test_a_table_sorted_for_editing_is_recounted_in_its_old_order():
    odd = EXPORT["Problem Name"].str[-1].astype(int) % 2 == 1
    split = EXPORT.assign(**{KC: EXPORT[KC].mask(odd, EXPORT[KC] + "b")})
    bare = split.drop(columns=["Row", *split.filter(like="Time")]).sort_values("Problem Name")
    assert read_log(bare, "--recount") == read_log(split, "--recount")


def test_a_shuffled_export_with_one_untimed_step_is_refused():
    export = EXPORT.drop(columns=["Row", OPPORTUNITY]).sample(frac=1, random_state=0)
    export.loc[7, export.filter(like="Time").columns] = ""
    options = advice(read_log, export, match="blank on 1 of 400")
    assert read_log(export, options) == read_log(EXPORT.drop(7), "--recount")


def test_a_sample_of_an_export_keeps_its_opportunities():
    for part in (
        EXPORT.sample(frac=0.5, random_state=0),
        EXPORT[EXPORT[OPPORTUNITY].astype(int) > 5],
    ):
        assert [number for *_, number in contents(skillfit.read_steps(part))["entries"]] == list(
            part[OPPORTUNITY].astype(int)
        )


# Choosing data, and accounting for it


def test_where_chooses_rows_and_the_summary_accounts_for_all():
    log = pd.concat([LOG, LOG[:3]]).assign(group=lambda f: f.user.str[-1].astype(int) % 3)
    log.loc[5, "skill"] = ""
    steps = skillfit.read_steps(log, where=["Group=0.0", "group=1", "item!=q3"])
    kept = log[:420].query("group < 2 and item != 'q3'")
    assert steps.first_row.tolist() == kept.index.tolist()
    assert steps.describe_reading("skill") == [
        'Columns: student "user", KC "skill", outcome "correct", item "item".',
        f'{420 - len(kept)} of 423 rows were left out by their value of "group", "item".',
        "3 rows are duplicates of an earlier row, and were left out.",
        'Opportunities were counted by "time".',
        f"{len(kept) - 1} of 423 rows can be used.",
        "Left out of the fit: 1 with no KC.",
    ]
    assert len(skillfit.read_steps(log, where={"user": ["s01", "S02"]})) == 60
    assert 'no row whose "group"' in refusal(log, "--where group=7")


def test_an_lkt_log_needs_no_options():
    names = {"user": "Anon.Student.Id", "skill": "KC..Default.", "time": "CF..Time."}
    log = SHUFFLED.assign(Outcome=np.where(SHUFFLED.correct, "CORRECT", "INCORRECT"))
    log = log.assign(time=log.time.map(pd.Timestamp.timestamp)).drop(columns=["correct", "item"])
    assert read_log(log.rename(columns=names)) == CLEAN


def test_one_message_gives_all_the_options():
    log = joined(COURSE, "|").assign(correct=np.where(LOG.correct, "yes", "no"))
    log = log.rename(columns={"user": "LearnerCode", "skill": "Topic", "correct": "Grade"})
    assert advice(read_log, log) == (
        "--student-column LearnerCode --kc-column Topic --outcome-column Grade "
        '--incorrect-code no --correct-code yes --kc-separator "|"'
    )


@pytest.mark.parametrize("command", ["afm", "count"])
def test_messages_show_no_cell_of_a_file_without_a_header(command, tmp_path):
    log = LOG.assign(user=LOG.user + "@example.org", remark="is ill")
    log.to_csv(tmp_path / "x.csv", index=False, header=False)
    said = run(command, tmp_path / "x.csv", "--out", tmp_path / "out", status=2)
    assert "first line holds data" in said
    assert "example" not in said and "is ill" not in said


def test_a_column_of_ids_given_as_outcomes_is_not_shown():
    log = LOG[:90].assign(name=lambda f: f.user.map({"s00": "Ann", "s01": "Bob", "s02": "Cy"}))
    assert "Ann" not in refusal(log, "--outcome-column name")


def test_tigris_offers_every_option_that_a_message_advises():
    offered = {name for names in OFFERED.values() for name in names}
    advised = {field.name.replace("_columns", "_column") for field in fields(ReadOptions)}
    assert advised - offered == {"columns", "codes", "kc_table"} - offered
    given = {"where": "a=1~~b!=2", "correct_from": "0.5", "recount": "true", "attempts": "auto"}
    expected = ReadOptions(where=["a=1", "b!=2"], correct_from=0.5, recount=True)
    assert afm_settings(given).reading == expected
    assert in_tigris_words('Why. Add --recount --kc-separator ";" --attempts first') == (
        'Why. Add the option "Recount", the option "KC separator" set to ";", '
        'the option "Attempts" set to first'
    )


def test_the_three_line_layout_is_named(tmp_path):
    (tmp_path / "x.csv").write_text("4\n1,2,2,3\n0,1,1,0\n3\n2,2,1\n1,0,1\n" * 3)
    assert "three-line layout" in refusal(tmp_path / "x.csv")


# Sources


def test_composed_and_decomposed_accents_are_one_name():
    names = [unicodedata.normalize(form, "Fläche") for form in ("NFC", "NFD")]
    steps = skillfit.read_steps(pd.DataFrame({"user": names, "skill": names, "correct": 1}))
    assert answers_of(steps) == [[names[0], 1, [(names[0], n)]] for n in (1, 2)]


def test_unused_columns_may_hold_anything(tmp_path):
    lists = LOG.assign(clicks=[[1, 2]] * 420, raw=b"\xff")
    lists.to_parquet(tmp_path / "x")
    mixed = pd.Categorical([1, "a"] * 210)
    odd = lists.assign(mixed=mixed, sparse=pd.arrays.SparseArray([0, 1] * 210), any=[{}, 2] * 210)
    assert read_log(tmp_path / "x") == read_log(odd) == read_log(COURSE) == CLEAN


@pytest.mark.parametrize("kept_bytes", [0, 10**6])
def test_steps_outlive_their_file(kept_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_KEPT_BYTES", kept_bytes)
    path = saved(EXPORT.drop(columns=OPPORTUNITY), tmp_path / "x")
    steps = skillfit.read_steps(path)
    os.utime(path, (0, 0))
    assert steps.column("Hints").tolist() == EXPORT.Hints.tolist()
    path.unlink()
    assert skillfit.fit(steps, model="afm").stats["observations"] == 400


@pytest.mark.parametrize("form", ["log", "a row a skill", "shuffled", "transactions"])
def test_predictions_continue_the_counts_of_the_fit(form):
    def saved_as(part):
        if form == "transactions":
            names = {"user": STUDENT, "item": "Problem Name", "skill": KC, "correct": "Outcome"}
            return (
                joined(part)
                .rename(columns=names)
                .assign(**{"Step Name": "x", "Problem View": part.index})
            )
        return part.explode("skill") if form == "a row a skill" else joined(part)

    late = COURSE.index % 30 >= 20
    fit = skillfit.fit(saved_as(COURSE[~late]), model="afm")
    later = COURSE[late].sample(frac=1, random_state=0) if form == "shuffled" else COURSE[late]
    expected = fit.predict(saved_as(COURSE))[later.index]
    np.testing.assert_allclose(fit.predict(saved_as(later)), expected)
