"""Component XML as the server writes it, and the input files that it names."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from lxml import etree
from lxml.builder import E

from examples import KC, ROOT, saved, simulated
from skillfit.tigris.schema import read_schema


@dataclass(frozen=True)
class Component:
    folder: str
    name: str
    info: str

    @property
    def schema(self):
        return read_schema(self.name)

    @property
    def test_xml(self):
        return ROOT / "test" / "components" / f"{self.folder}.xml"


AFM = Component("AnalysisSkillfitAfm", "Skillfit_AFM", "info.xml")
COUNT = Component(
    "AnalysisSkillfitSkillCount", "Skillfit_Skill_Count", "components/skill_count/info.xml"
)
SEARCH = Component(
    "AnalysisSkillfitKcSearch", "Skillfit_KC_Search", "components/kc_search/info.xml"
)
COMPONENTS = [AFM, COUNT, SEARCH]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
ITEM = ["Problem Hierarchy", "Problem Name", "Step Name"]
QUICK = {"cv": "none", "plots": "false"}
ODD_MODEL = "Modèle (été) [v2] R&D 100%41+"
ODD_KCS = [
    *("a<b & c", "=1+1", "$x^$", "../../up", "<script>alert(1)</script>"),
    *("x" * 300, "分数 дроби", "area", "Area", "]]>&amp;"),
]


def odd_export(path):
    """An export whose second KC model is ODD_MODEL, with the KCs ODD_KCS."""
    frame = simulated(1200, 12, len(ODD_KCS))
    renamed = dict(zip(sorted(set(frame[KC])), ODD_KCS, strict=True))
    frame[f"KC ({ODD_MODEL})"] = frame[KC].map(renamed)
    return saved(frame, path)


def kc_model_export(frame, path):
    """DataShop's KC-model export for `frame`, with its KC model under the name Exported."""
    items = frame.drop_duplicates(ITEM)[[*ITEM, KC]].rename(columns={KC: "KC (Exported)"})
    items.insert(0, "Step ID", [f"{number:032x}" for number in range(len(items))])
    return saved(items, path)


def clean_like_the_server(out):
    """Before a rerun it deletes the top-level files, and leaves the subfolders."""
    for path in filter(Path.is_file, out.glob("*")):
        path.unlink()


def header_of(path, separator="\t"):
    with path.open(encoding="utf-8") as file:
        return file.readline().rstrip("\n").split(separator)


def column_choice(path, column):
    """A drop-down's value. The server escapes it once before it is put into the XML."""
    return escape(f"Input 0 (0) - {column} (column {header_of(path).index(column)})")


def imported(path, file_type="student-step", header=None):
    """The `files` of an Import component. `header` defaults to the file's first line."""
    columns = {}
    for at, name in enumerate(header_of(path) if header is None else header):
        columns.setdefault(name, E.header(E.id(f"header{at}"), E.index(str(at)), E.name(name)))
    fields = (E.file_path(str(path)), E.file_name(path.name), E.index("0"), E.label(file_type))
    return E.files(E(file_type, *fields, E.metadata(*columns.values())))


def write_component(path, name, inputs, options):
    """`inputs` holds a (node, `files` element) pair for each connection."""

    def identity(component_id, component_name):
        return (
            *(E.component_id(component_id), E.component_id_human(component_id)),
            *(E.component_type("analysis"), E.component_name(component_name)),
        )

    connections = [
        E(
            f"input{node}",
            *identity(f"Up-{at}", "import"),
            E.elapsed_seconds("0"),
            E.errors(),
            files,
        )
        for at, (node, files) in enumerate(inputs)
    ]
    component = E.component(
        *(E.workflow_id("1"), *identity("Analysis-1", name), E.left("0"), E.top("0")),
        E.options(*(E(option, text) for option, text in options.items())),
        E.inputs(*connections),
    )
    path.write_bytes(etree.tostring(component, encoding="utf-8"))
    return path


def records(path):
    """The children of a model-values or parameters file."""
    return [{field.tag: field.text for field in record} for record in etree.parse(path).getroot()]
