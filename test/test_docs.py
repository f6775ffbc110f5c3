"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex
import shutil

import pytest

from examples import ROOT, SHIPPED, read_csv, run
from skillfit.study.flags import FLAGS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def follow(page):
    """Run a page's sh and python blocks in order, and return what the commands printed."""
    printed = []
    blocks = re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    for language, code in blocks:
        if language == "python":
            exec(code, {})
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            assert program == "skillfit"
            printed.append(run(*arguments))
    return "".join(printed)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    shutil.copytree(SHIPPED.parent, tmp_path / "test" / "test_data")
    monkeypatch.chdir(tmp_path)


def test_the_tutorial_finds_what_it_says(tmp_path):
    printed = follow(ROOT / "docs" / "tutorial.md")
    assert 'clearly harder than the others in 1 KC: "circle"' in printed
    move = read_csv(tmp_path / "better" / "moves.csv")[["kc", "by", "evidence", "folds_found"]]
    assert move.to_numpy().tolist() == [["circle", "step name", "transfer", 5]]
    assert "The search helps" in printed
    rmse = read_csv(tmp_path / "comparison" / "ranking.csv").groupby("kc_model").student_rmse.min()
    assert rmse["Search"] == pytest.approx(rmse["Default"])
    assert rmse["Search"] < rmse["Textbook"]
    assert (tmp_path / "results" / "kc_parameters.tex").exists()
    assert len(read_csv(tmp_path / "predicted" / "new_students.csv")) == 20
    assert re.search(r"Recommended: (1 skill .*range: )?1 to \d+", printed)


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/mixed-models.md"])
def test_examples_run(page, capsys):
    follow(ROOT / page)
    assert "kc1" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        text = (page.parent / (file or page.name)).read_text("utf-8", "replace").lower()
        titles = [
            re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in re.findall("(?m)^#+ (.*)", text)
        ]
        assert anchor in ["", *titles], file


def test_every_flag_is_explained():
    page = (ROOT / "docs" / "outputs.md").read_text(encoding="utf-8")
    assert [flag for flag in FLAGS if f"`{flag}`" not in page] == []
