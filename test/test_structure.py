"""Imports run one way, and heavy libraries load only in the job that needs them."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from examples import ROOT, SHIPPED

PACKAGE = ROOT / "program" / "skillfit"
BASICS = {
    "arrays",
    "errors",
    "progress",
    "parallel",
    "settings",
    "signals",
    "text",
    "threads",
    "version",
}
# Each layer may import those before it.
LAYERS = [
    "read",
    "data",
    "afm",
    "study",
    "skills",
    "report",
    "jobs",
    "results",
    "api",
    "tigris",
    "cli",
    "__main__",
]
STRANGERS = {("afm", "skills"), ("skills", "afm")}
FITTING = {"numpy", "pyarrow", "pandas", "scipy", "joblib"}
HEAVY = FITTING | {"statsmodels", "matplotlib", "xgboost"}


def imports_by_module():
    modules = {
        ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
        if path != PACKAGE / "__init__.py"
    }
    graph = {}
    for module, path in modules.items():
        named = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0
                named |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            elif isinstance(node, ast.Import):
                named |= {alias.name for alias in node.names}
        graph[module] = {other for other in modules if f"skillfit.{other}" in named}
    return graph


def test_each_layer_imports_only_those_below_it():
    def allowed(layer, other):
        if other in {layer, *BASICS}:
            return True
        below = LAYERS[: LAYERS.index(layer)] if layer in LAYERS else []
        return other in below and (layer, other) not in STRANGERS

    # The options of reading are plain values, which the other settings check themselves against.
    upward = [
        (module, other)
        for module, imported in imports_by_module().items()
        for other in imported - {"read.options"}
        if not allowed(module.split(".")[0], other.split(".")[0])
    ]
    assert upward == []


def test_no_module_imports_itself_by_way_of_others():
    graph = imports_by_module()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--help"], set()),
        (["afm", SHIPPED, "--out", "out", "--no-plots"], FITTING),
        (["afm", SHIPPED, "--out", "out"], FITTING | {"matplotlib"}),
    ],
)
def test_heavy_libraries_load_only_where_needed(arguments, expected, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "skillfit", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert {line.split("|")[-1].strip() for line in done.stderr.splitlines()} & HEAVY == expected


def test_a_worker_fits_without_importing_pandas():
    code = "import sys, skillfit.study.fit_task; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
