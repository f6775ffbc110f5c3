"""A component's schema: the job, options and outputs that it declares."""

import re
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from skillfit.errors import InputError, SkillfitError

LAUNCHER = Path("program", "run_component.py")
_XS, _OWN = "{http://www.w3.org/2001/XMLSchema}", "{urn:skillfit}"
_SCHEMAS = {
    "Skillfit_AFM": "AnalysisSkillfitAfm_v1_0.xsd",
    "Skillfit_Skill_Count": "AnalysisSkillfitSkillCount_v1_0.xsd",
    "Skillfit_KC_Search": "AnalysisSkillfitKcSearch_v1_0.xsd",
}


@dataclass(frozen=True)
class Option:
    """`choices` is empty unless the option is a list. A list of columns has no default."""

    label: str
    default: str
    choices: tuple[str, ...]


@dataclass(frozen=True)
class Output:
    """`columns` are the first ones of a table, as declared before a run."""

    file: str
    file_type: str
    columns: tuple[str, ...]
    optional: bool


@dataclass(frozen=True)
class Schema:
    job: str
    options: dict[str, Option]
    outputs: list[Output]


def parse_xml(path: Path) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path.name} is not well-formed XML: {error.msg}.") from error
    if root.getroottree().docinfo.doctype:
        raise InputError(f"{path.name} has a DOCTYPE, whose entities are not read; remove it.")
    return root


def component_folder() -> Path:
    """The folder with program/ and schemas/: around this package, or where a wheel put them.

    A wheel's data goes to the top of its environment, at a height that depends on the installer.
    """
    above = Path(__file__).resolve().parents
    for folder in (above[3], *(top / "share" / "skillfit" for top in above)):
        if (folder / LAUNCHER).is_file():
            return folder
    raise SkillfitError("This copy of skillfit lacks the Tigris launcher; install it again.")


def read_schema(component_name: str) -> Schema:
    files = {name.lower(): component_folder() / "schemas" / file for name, file in _SCHEMAS.items()}
    # The server finds a component by this form of its name.
    key = re.sub("[^a-z0-9]", "_", component_name.lower())
    if key not in files:
        raise InputError(f'The component_name is "{component_name}"; use {" or ".join(_SCHEMAS)}.')
    root = parse_xml(files[key])

    def members(type_name: str, tag: str = "element") -> list[etree._Element]:
        return root.findall(f"*[@name='{type_name}']/*/{_XS}{tag}")

    options = {
        element.get("name"): Option(
            element.get("id").replace("_", " "),
            "" if element.get("type") == "FileInputHeader" else element.get("default"),
            tuple(choice.get("value") for choice in members(element.get("type"), "enumeration")),
        )
        for element in members("OptionsType")
    }
    outputs = [
        Output(
            element.get(f"{_OWN}file"),
            members(f"OutFileList{node}")[0].get("ref"),
            tuple(filter(None, element.get(f"{_OWN}columns", "").split(","))),
            f"{_OWN}optional" in element.attrib,
        )
        for node, element in enumerate(members("OutputType"))
    ]
    return Schema(root.get(f"{_OWN}job"), options, outputs)
