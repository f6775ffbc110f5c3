"""Users' names stay text in every file that is written."""

import csv
import re

import pytest
from lxml import etree, html

import skillfit
from examples import KC, STUDENT, log_of, read_text_table, run, saved, simulated

NAMES = [
    "a<b & c",
    "=1+1",
    "'=1+1",
    "@SUM(A1)",
    "-2+3",
    "$x^$",
    "../../up",
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "{{ 7 * 7 }}",
    "long " * 59 + "name.",
    "面積 площадь مساحة",
    "Case",
    "case",
    "CON",
    "\\input{x} 50% | _a_",
    "bell\x07 escape\x1b[31m",
]
MODEL = "=<b>&$é^$/.."


@pytest.fixture(scope="module")
def frame():
    frame = simulated(1700, len(NAMES), len(NAMES))
    for column in (KC, STUDENT):
        frame[column] = frame[column].map(dict(zip(sorted(set(frame[column])), NAMES, strict=True)))
    return frame.rename(columns=lambda name: name.replace("Default", MODEL))


@pytest.fixture(scope="module")
def root(frame, tmp_path_factory):
    root = tmp_path_factory.mktemp("text")
    export, out = saved(frame, root / "=<i>.txt"), root / "deep" / "down"
    formats = ["--plot-format=svg", "--table-format=latex", "--table-format=markdown"]
    printed = run("afm", export, "--out", out / "afm", *formats)
    printed += run("compare", export, "--out", out / "compare", "--paper", *formats)
    printed += run("predict", out / "afm" / "afm.json", export, "--out", out / "predict")
    assert not re.search("[\x07\x1b]", printed)
    return root


def test_files_stay_inside_the_output_folder_and_apart(root):
    files = [path.relative_to(root) for path in root.rglob("*") if path.is_file()]
    outside = [path.name for path in files if path.parts[:2] != ("deep", "down")]
    assert outside == ["=<i>.txt"]
    curves = {path.name.lower() for path in files if path.parent.name == "learning_curves"}
    assert len(curves) == len(NAMES) + 1
    assert all(re.fullmatch(r"[\w-]{1,70}\.svg", name, re.ASCII) for name in curves)


def test_pages_show_the_names_and_run_only_their_own_script(root):
    for job in ("afm", "compare"):
        page = html.parse(root / "deep" / "down" / job / "report.html")
        (script,) = page.xpath("//script")
        assert "alert" not in script.text
        assert not page.xpath("//@onerror | //i")
        cells = set(page.xpath("//td//text()"))
        assert set(NAMES[:-1] if job == "afm" else [MODEL]) <= cells


def test_figures_are_well_formed_and_hold_no_script(root):
    figures = list(root.rglob("*.svg"))
    assert len(figures) == len(NAMES) + 3
    for path in figures:
        assert not etree.parse(path).xpath("//*[local-name() = 'script']")


def test_no_cell_opens_as_a_formula(root):
    for path in root.rglob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            risky = {cell for row in csv.reader(file) for cell in row if re.match(r"[-=+@]", cell)}
        assert all(re.fullmatch(r"-[\d.]+(e[-+]?\d+)?", cell) for cell in risky), path.name
    with (root / "deep/down/afm/kc_categories.csv").open(encoding="utf-8", newline="") as file:
        written = [row["kc"] for row in csv.DictReader(file)]
    assert sorted(name.removeprefix("'") for name in written) == sorted(NAMES)


def test_the_student_step_file_and_the_saved_model_keep_the_names(frame, root):
    steps = read_text_table(root / "deep/down/afm/student_step.txt")
    assert steps.iloc[:, :-1].to_dict() == frame.iloc[:, :-1].to_dict()
    assert skillfit.load(root / "deep/down/afm/afm.json").kcs.kc.tolist() == sorted(NAMES)


def test_notebook_latex_and_markdown_escape_the_names(frame):
    fit = skillfit.fit(frame, model="afm")
    shown = html.fromstring(fit._repr_html_())
    assert not shown.xpath("//script | //img")
    assert set(NAMES[:-1]) <= set(shown.xpath("//td/text()"))
    assert r"\textbackslash{}input\{x\} 50\% | \_a\_" in fit.to_latex()
    assert r"\\input{x} 50% \| \_a\_" in fit.to_markdown()
    assert r"\<script\>" in fit.to_markdown()


def test_a_latex_row_starts_with_nothing_that_reads_as_an_option():
    rows = skillfit.fit(log_of(("s", "[a]", "hint"), ("s", "*b", "hint"))).to_latex().splitlines()
    assert [row.split()[0] for row in rows[4:6]] == ["{*}b", "{[}a]"]
