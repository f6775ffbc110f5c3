"""Building and running components against the checkout that LEARNSPHERE_HOME names."""

import os
import shutil
import subprocess
import sys
import tempfile
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import pytest
from component_examples import COMPONENTS, write_component
from lxml import etree

from examples import ROOT


def platform_home():
    if not (home := os.environ.get("LEARNSPHERE_HOME")):
        pytest.skip("LEARNSPHERE_HOME does not name a checkout of LearnSphere/WorkflowComponents")
    return Path(home).resolve()


def ant(folder, *arguments, succeeds=True):
    command = ["ant", "-emacs", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout


@dataclass(frozen=True)
class Printed:
    """The XML that a component prints, which is all that the server learns of a run."""

    outputs: etree._Element

    @classmethod
    def within(cls, text):
        return cls(etree.fromstring(text[text.index("<outputs") : text.rindex("</outputs>") + 10]))

    @property
    def errors(self):
        (same_in_all,) = {node.findtext("errors").strip() for node in self.outputs}
        return same_in_all

    @property
    def attached(self):
        """(node, file type, path) of each file."""
        return [
            (int(path.getparent().findtext("index")), path.getparent().tag, Path(path.text))
            for path in self.outputs.iter("file_path")
        ]

    def file(self, node):
        (path,) = (path for at, _, path in self.attached if at == node)
        return path

    def files(self, node):
        """What the server hands to a component that is connected to `node`."""
        return deepcopy(self.outputs.find(f"output{node}/files"))

    def columns(self, node, role="*"):
        found = self.outputs.findall(f"output{node}/files/*/metadata/{role}")
        return [c.findtext("name") for c in sorted(found, key=lambda c: int(c.findtext("index")))]


class Server:
    """A components folder of its own, so that the checkout stays as it is."""

    def __init__(self, home, root):
        self.home, self.root = home, root
        for name in ("CommonLibraries", "CommonSchemas"):
            shutil.copytree(home / name, root / name)
        ant(ROOT, "package", f"-Dpackage.dir={root}")
        for component in COMPONENTS:
            self.build(component.folder)

    def build(self, folder, interpreter=sys.executable):
        self.set_interpreter(folder, interpreter)
        ant(self.root / folder, "dist")

    def add(self, folder, interpreter=sys.executable):
        """Build one of the platform's own components."""
        shutil.copytree(self.home / folder, self.root / folder)
        self.build(folder, interpreter)

    def set_interpreter(self, folder, interpreter):
        """Of two lines with the same key, the later one counts."""
        sample = (self.root / folder / "build.properties.sample").read_text(encoding="utf-8")
        properties = f"{sample}\ncomponent.interpreter.path={interpreter}\n"
        (self.root / folder / "build.properties").write_text(properties, encoding="utf-8")

    def run(self, folder, name, inputs, options, *, preprocess=False, utf8=True):
        """Start the jar as the server does. Without `utf8`, Java's charset is the C locale's."""
        tool, workflow = self.root / folder, Path(tempfile.mkdtemp(dir=self.root))
        output = workflow / "Analysis-1" / "output"
        output.mkdir(parents=True)
        shutil.copy(ROOT / "log4j.properties", output)
        (jar,), (schema,) = tool.glob("dist/*.jar"), tool.glob("schemas/*.xsd")
        component = write_component(workflow / "Analysis-1.xml", name, inputs, options)
        command = ["java", *["-Dfile.encoding=UTF-8"] * utf8, "-jar", jar]
        command += ["-componentXmlFile", component, "-workflowDir", f"{workflow}/"]
        command += ["-schemaFile", schema, "-toolDir", f"{tool}/", "-userId", "researcher"]
        command += ["-preprocess" if preprocess else "-Xmx1024m"]
        environment = os.environ | {"LC_ALL": "C"}
        done = subprocess.run(command, cwd=output, env=environment, capture_output=True)
        assert done.stderr == b"", "The server fails a run whose jar writes to stderr"
        return Printed(etree.fromstring(done.stdout))

    def run_ours(self, component, files, options, **how):
        return self.run(component.folder, component.name, [(0, files)], options, **how)
