"""KC models from a table of items."""

import hashlib

import pandas as pd
import pytest
from course import answers_of, course, joined, truth
from resaving import rows_of, workbook

import skillfit
from examples import KC, OPPORTUNITY, contents, read_csv, run, saved, simulated

KEYS = ["Problem Hierarchy", "Problem Name", "Step Name"]
EXPORT = simulated(400, 8, kcs_per_step=2)
BARE = EXPORT.drop(columns=EXPORT.filter(like="(Default)"))
ITEMS = EXPORT[[*KEYS, KC]].drop_duplicates(ignore_index=True)
LISTS = ITEMS[KC].str.split("~~")
IDS = [hashlib.md5(name.encode()).hexdigest() for name in ITEMS["Problem Name"]]


def datashop_export(path):
    """Bracketed levels, a repeated KC header, a space in unused cells, and a template column."""
    lines = [["Step ID", *KEYS, KC, KC, "KC (new KC model name)"]]
    for step_id, (unit, *names, _), kcs in zip(IDS, ITEMS.to_numpy(), LISTS, strict=True):
        lines.append([step_id, unit.replace("Unit", "(Unit)"), *names, *[*kcs, " "][:2]])
    path.write_text("".join("\t".join(line) + "\t\n" for line in lines) + "\n\n")
    return path


def test_datashops_export_brings_its_step_ids(tmp_path):
    steps = skillfit.read_steps(BARE, kc_table=datashop_export(tmp_path / "kcs.txt"))
    assert steps.kc_models == ["Default"]
    assert contents(steps) == contents(skillfit.read_steps(EXPORT))
    problems = steps.items.problem[steps.step_ids["item"]]
    assert dict(zip(problems, steps.step_ids.step_id, strict=True)) == dict(
        zip(ITEMS["Problem Name"], IDS, strict=True)
    )


@pytest.mark.parametrize(
    "table",
    [
        ITEMS,
        ITEMS.set_axis(["problem_hierarchy", "problem", "step", "kc"], axis=1).assign(rate=0.5),
        ITEMS.assign(**{KC: LISTS})[["Problem Name", KC]].explode(KC),
        ITEMS[KEYS].join(ITEMS[KC].str.get_dummies("~~")),
        ITEMS[KEYS].assign(KC1=LISTS.str[0], KC2=LISTS.str[1]),
    ],
    ids=["joined", "items.csv", "a row a KC", "Q-matrix", "numbered"],
)
def test_other_tables_of_items(table):
    assert contents(skillfit.read_steps(BARE, kc_table=table)) == contents(
        skillfit.read_steps(EXPORT)
    )


def test_a_plain_log_joins_on_its_item():
    log = course()
    table = joined(log)[["item", "skill"]].drop_duplicates()
    for named in (table, table.set_axis(["Step Name", "KC (Search)"], axis=1)):
        assert answers_of(skillfit.read_steps(log.drop(columns="skill"), kc_table=named)) == truth(
            log
        )


def test_names_that_a_spreadsheet_changed_still_match(tmp_path):
    log = pd.DataFrame({"user": "s", "item": ["007", "-3x=6", "1.50", "a  B"], "correct": 1})
    table = [["item", "skill"], ["7", "a"], ["'-3x=6", "b"], ["1.5", "c"], ["a b", "'=d"]]
    (tmp_path / "t.xlsx").write_bytes(workbook(Data=table))
    assert skillfit.read_steps(log, kc_table=tmp_path / "t.xlsx").tags("skill").kc.tolist() == [
        *"abc",
        "=d",
    ]
    with pytest.raises(skillfit.InputError, match="2 items have no row"):
        skillfit.read_steps(
            log.assign(item=["007", "07", "1.5", "a b"]), kc_table=tmp_path / "t.xlsx"
        )


def test_unmatched_items_are_counted_and_many_are_refused():
    def misspelt(rows):
        return ITEMS.assign(**{"Step Name": ITEMS["Step Name"].mask(ITEMS.index < rows, "other")})

    steps = skillfit.read_steps(BARE, kc_table=misspelt(2))
    assert f"2 items have no row, and 2 of its {len(ITEMS)} rows no item" in steps.notes[0]
    assert steps.left_out("Default") == {
        "no KC": BARE["Problem Name"].isin(ITEMS["Problem Name"][:2]).sum()
    }
    with pytest.raises(skillfit.InputError, match="9 items have no row"):
        skillfit.read_steps(BARE, kc_table=misspelt(9))
    assert skillfit.read_steps(BARE[:10], kc_table=ITEMS).usable("Default").all()


def test_steps_that_the_data_cannot_tell_apart_need_the_same_kcs():
    other_unit = ITEMS[:1].assign(**{"Problem Hierarchy": "Unit 9", KC: "other"})
    with pytest.raises(skillfit.InputError, match="cannot tell this step"):
        skillfit.read_steps(BARE.drop(columns=KEYS[0]), kc_table=pd.concat([ITEMS, other_unit]))


def test_the_commands_take_a_table(tmp_path):
    table = tmp_path / "kcs.xlsx"
    table.write_bytes(workbook(Data=rows_of(ITEMS.rename(columns={KC: "KC (Mine)"}))))
    export, quick = (
        saved(EXPORT, tmp_path / "x.txt"),
        ["--model", "afm", "--cv", "item", "--no-plots"],
    )
    run("compare", export, "--kc-table", table, "--out", tmp_path / "both", *quick)
    run("afm", export, "--kc-table", table, "--out", tmp_path / "fit", *quick)
    run(
        "predict",
        tmp_path / "fit" / "afm.json",
        export,
        "--kc-table",
        table,
        "--out",
        tmp_path / "p",
    )
    assert read_csv(tmp_path / "fit" / "model_fit.csv").kc_model.tolist() == ["Mine"]
    written = pd.read_csv(tmp_path / "fit" / "student_step.txt", sep="\t", dtype=str)
    assert written["Opportunity (Mine)"].tolist() == EXPORT[OPPORTUNITY].tolist()
