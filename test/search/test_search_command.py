"""`skillfit search`: its files, the way back to DataShop, and what it refuses."""

import hashlib

import lxml.html
import pandas as pd
import pytest
from search_examples import Course

import skillfit
from examples import read_csv, read_text_table, run, saved

SEARCH = ("--kc-model", "Lumped", "--factor", "hidden", "--jobs", 1)


@pytest.fixture(scope="module")
def steps():
    """Some items have a second KC, and one has none."""
    steps = Course(students=150, kcs=3, items=8, slopes=(0.4, 0.5), shuffle=20).steps(0).astype(str)
    steps.loc[(steps["KC (True)"] == "k2") & (steps["decoy 1"] == "1"), "KC (Lumped)"] += (
        "~~reading"
    )
    steps.loc[steps["Problem Name"] == "p000", "KC (Lumped)"] = ""
    return steps.assign(**{"Problem Hierarchy": "Unit 1"})


@pytest.fixture
def export(steps, tmp_path):
    return saved(steps, tmp_path / "course.txt")


def test_the_files_agree_with_each_other(export, steps, tmp_path):
    out = tmp_path / "out"
    printed = run("search", export, *SEARCH, "--folds", 2, "--table-format=latex", "--out", out)
    moves, fit = read_csv(out / "moves.csv"), read_csv(out / "model_fit.csv")
    assert list(moves)[:5] == ["move", "kc", "by", "bic_change", "evidence"]
    assert moves.iloc[0, [0, 1, 2, 4]].tolist() == ["split", "k1", "hidden", "transfer"]
    held_out = read_csv(out / "held_out.csv")
    assert list(held_out) == ["candidate", "rmse", "difference", "low", "high"]
    assert f"{held_out.rmse[1]:.4f} after the search" in printed
    assert (out / "moves.tex").exists()
    assert len(list((out / "figures").glob("*.png"))) == len(moves)
    assert not (out / "datashop_import.txt").exists()

    written = read_text_table(out / "student_step.txt")
    pd.testing.assert_frame_equal(written[list(steps)], steps, check_dtype=False)
    assert (written["KC (Search)"] == "").equals(steps["KC (Lumped)"] == "")
    joined = skillfit.read_steps(export, kc_table=out / "kc_table.txt")
    for source in (joined, out / "student_step.txt"):
        again = skillfit.fit(source, kc_model="Search", model="afm").stats
        assert again["bic"] == pytest.approx(fit.bic[0])
    assert "learner" not in (out / "report.html").read_text(encoding="utf-8") + printed


def test_the_library_writes_the_same_files(export, tmp_path):
    run("search", export, *SEARCH, "--cv=none", "--no-plots", "--out", tmp_path / "command")
    found = skillfit.search(export, kc_model="Lumped", factors="hidden", cv="none")
    found.write(tmp_path / "library", plot_formats=())
    for path in (tmp_path / "command").iterdir():
        assert (tmp_path / "library" / path.name).read_bytes() == path.read_bytes() or (
            path.stem in ("run", "report", ".skillfit-files")
        )
    assert read_csv(tmp_path / "library" / "held_out.csv").empty


@pytest.mark.parametrize("name", ["True", "KC (True)", "true"])
def test_another_kc_model_is_a_factor(name, export, tmp_path):
    options = "--kc-model=Lumped", "--cv=none", "--no-plots"
    run("search", export, *options, "--factor", name, "--out", tmp_path / "out")
    assert ",k1,True," in (tmp_path / "out" / "moves.csv").read_text().replace('"', "")


def test_datashops_import_has_the_exports_own_step_ids(export, steps, tmp_path):
    items = steps.drop_duplicates("Problem Name")[["Problem Name", "Step Name"]]
    ids = [hashlib.md5(name.encode()).hexdigest() for name in items["Problem Name"]]
    items = items.assign(**{"Step ID": ids, "Problem Hierarchy": "(Unit) 1", "KC (Old)": "old"})
    table, out = saved(items, tmp_path / "kc_model.txt"), tmp_path / "out"
    run("search", export, *SEARCH, "--kc-table", table, "--cv=none", "--no-plots", "--out", out)
    text = (out / "datashop_import.txt").read_bytes().decode("ascii")
    header, *rows = (line.split("\t") for line in text.splitlines())
    assert header == ["Step ID", "KC (Search)", "KC (Search)"]
    result = read_text_table(out / "kc_table.txt").set_index("Problem Name")["KC (Search)"]
    expected = dict(zip(ids, result[items["Problem Name"]], strict=True))
    assert {step_id: "~~".join(filter(None, kcs)) for step_id, *kcs in rows} == expected


def test_users_text_stays_text(steps, tmp_path):
    hostile = "=<script>alert(1)</script> $x$ ../a"
    steps = steps.replace({"KC (Lumped)": {"k1": hostile}, "hidden": {"0": "a~~b", "1": '"<i>'}})
    steps["Step Name"] = "-3x=6"
    export, out = tmp_path / "course.csv", tmp_path / "out"
    steps.to_csv(export, index=False)
    run("search", export, *SEARCH, "--cv=none", "--out", out)
    page = lxml.html.parse(out / "report.html").getroot()
    assert not page.xpath("//i | //script[starts-with(., 'alert')]")
    assert hostile in page.xpath("//h3")[0].text_content()
    table = pd.read_csv(out / "kc_table.txt", sep="\t", keep_default_na=False)
    assert not table.map(lambda cell: cell.startswith(("=", "-"))).any(axis=None)
    assert {f"'{hostile} / a b", f"'{hostile} / \"<i>"} <= set(table["KC (Search transfer)"])
    again = skillfit.fit(skillfit.read_steps(export, kc_table=out / "kc_table.txt"), model="afm")
    assert again.stats["bic"] == pytest.approx(read_csv(out / "model_fit.csv").bic[0])


def test_a_new_kc_never_takes_the_name_of_another(steps):
    steps = steps.replace({"KC (Lumped)": {"k2": "k1 / hidden 0"}})
    moves = skillfit.search(steps, kc_model="Lumped", factors="hidden", cv="none").moves
    assert {moves.one_kc[0], moves.other_kc[0]} == {"k1 / hidden 0 (2)", "k1 / hidden 1"}


def test_a_kc_that_is_overruled_everywhere_leaves_the_names_right(steps):
    steps = steps.assign(**{"KC (Lumped)": ["zzz", *steps["KC (Lumped)"][1:]]})
    found = skillfit.search(steps, kc_model="Lumped", factors="hidden", cv="none")
    assert {found.moves.one_kc[0], found.moves.other_kc[0]} == {"k1 / hidden 0", "k1 / hidden 1"}


def test_a_plain_log_is_searched(steps, tmp_path):
    log = steps[["Anon Student Id", "Problem Name", "KC (Lumped)", "First Attempt", "hidden"]]
    log.set_axis(["who", "what", "topic", "right", "kind"], axis=1).to_csv(
        tmp_path / "log.csv", index=False
    )
    roles = {"student": "who", "item": "what", "kc": "topic", "outcome": "right"}
    reading = [tmp_path / "log.csv", *(f"--{role}-column={name}" for role, name in roles.items())]
    run("search", *reading, "--factor=kind", "--cv=none", "--no-plots", "--out", tmp_path / "out")
    assert read_csv(tmp_path / "out" / "moves.csv").by[0] == "kind"
    table = "--kc-table", tmp_path / "out" / "kc_table.txt"
    run(
        "afm", *reading, *table, "--model=afm", "--cv=none", "--no-plots", "--out", tmp_path / "afm"
    )
    fits = [read_csv(tmp_path / folder / "model_fit.csv").bic[0] for folder in ("out", "afm")]
    assert fits[0] == pytest.approx(fits[1])


def test_stray_kcs_and_the_files_own_opportunities_are_owned_up_to(steps):
    steps = steps.assign(**{"KC (True)": ["k0", "k1", *steps["KC (True)"][2:]]})
    steps.loc[:1, "Problem Name"] = steps["Problem Name"][steps["KC (True)"] == "k2"].iloc[0]
    counted = steps.groupby(["Anon Student Id", "KC (True)"]).cumcount() + 1
    steps["Opportunity (True)"] = counted + (steps["Anon Student Id"] == "learner0000") * 50
    found = skillfit.search(steps, kc_model="True", cv="none")
    assert (found.overruled, found.recounted) == (2, 24)
    assert "2 steps had other KCs" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--factor", "nothing"], "neither a KC model nor a column"),
        (["--factor", "First Attempt"], "does not describe items"),
        (["--factor", "Anon Student Id"], "describes students"),
        (["--factor", "hidden", "--split-by", "data"], 'must include "factors"'),
        (["--cv", "item"], "not one of"),
    ],
)
def test_bad_options_are_refused(options, message, export, tmp_path):
    assert message in run("search", export, *options, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_steps_without_items_or_outcomes_are_refused(steps):
    with pytest.raises(skillfit.InputError, match="item column"):
        skillfit.search(steps.drop(columns=["Problem Name", "Step Name"]))
    with pytest.raises(skillfit.InputError, match="First Attempt"):
        skillfit.search(steps.drop(columns="First Attempt"))


@pytest.mark.parametrize("rows", [1, 30, 200])
@pytest.mark.parametrize("outcome", [None, "correct"])
def test_tiny_or_uniform_data_give_no_move(rows, outcome, steps, tmp_path):
    few = steps.head(rows).assign(**{"First Attempt": outcome} if outcome else {})
    found = skillfit.search(few, kc_model="True", factors="hidden", jobs=1)
    found.write(tmp_path)
    assert found.moves.empty
    assert bool(found.skipped) == (rows < 200)
