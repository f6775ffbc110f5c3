"""Running a component XML as the server and the wrapper would, with neither."""

import re
import subprocess
import sys
from html import unescape
from pathlib import Path
from urllib.parse import quote

from lxml import etree

from skillfit.errors import InputError, SkillfitError
from skillfit.jobs.summary import Summary
from skillfit.tigris.channels import LOG_NAME
from skillfit.tigris.launcher import FINISHED
from skillfit.tigris.schema import LAUNCHER, Schema, component_folder, parse_xml, read_schema

_COLUMN_CHOICE = re.compile(r"Input \d+ (?:\(\d+\) )?- (.*) \(column \d+\)", re.DOTALL)
# The server stores options with these, on top of the XML's own.
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d+);")


def run(path: Path, out: Path | None) -> Summary:
    """Without `out`, results go where `ant runComponent` puts them."""
    component = parse_xml(path)
    schema = read_schema(component.findtext("component_name", "").strip())
    name = re.sub(r"[^\w-]", "_", component.findtext("component_id", "component").strip())
    out = (out or Path("build", "workflow", name, "output")).absolute()
    home = component_folder()
    command = [sys.executable, f"{home / LAUNCHER}", "-programDir", f"{home}/"]
    command += ["-workingDir", f"{out}/", *option_arguments(component, schema)]
    for node in "01":
        for index, file in enumerate(component.iterfind(f"inputs/input{node}/files/*/file_path")):
            command += ["-node", node, "-fileIndex", str(index), str(_find(file.text or "", path))]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.stderr or done.returncode or not (out / FINISHED).exists():
        raise SkillfitError(done.stderr.strip() or "The launcher stopped before it finished.")
    lines = [
        f"output{at}  {output.file_type:<15} {out / output.file}"
        for at, output in enumerate(schema.outputs)
        if not output.optional or (out / output.file).exists()
    ]
    log = (out / LOG_NAME).read_text(encoding="utf-8")
    return Summary("\n".join(lines), tuple(re.findall(r"(?m)^WARNING: (.*)", log)))


def option_arguments(component: etree._Element, schema: Schema) -> list[str]:
    """Sorted by name and percent-encoded, with the schema's defaults filled in."""
    values = {name: option.default for name, option in schema.options.items()}
    for element in component.iterfind("options/*"):
        if element.tag not in schema.options:
            raise InputError(f'There is no option "{element.tag}"; use: {", ".join(values)}.')
        text, choices = (element.text or "").strip(), schema.options[element.tag].choices
        if text and choices and text not in choices:
            raise InputError(f'{element.tag} is "{text}"; use one of: {", ".join(choices)}.')
        column = _COLUMN_CHOICE.fullmatch(text)
        values[element.tag] = _ENTITY.sub(lambda e: unescape(e[0]), column[1] if column else text)
    given = sorted({"job": schema.job, **values}.items())
    return [part for name, text in given if text for part in (f"-{name}", quote(text, safe=""))]


def _find(file: str, component_xml: Path) -> Path:
    """A relative path starts here, or else in a folder above the XML, such as the component's."""
    for folder in (Path.cwd(), *component_xml.resolve().parents):
        if (folder / file.strip()).is_file():
            return folder / file.strip()
    raise InputError(f'{component_xml.name} names the input "{file}", which does not exist.')
