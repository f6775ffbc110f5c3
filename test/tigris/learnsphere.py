"""Building and running components against the checkout in LEARNSPHERE_HOME, or a stand-in."""

import os
import shutil
import subprocess
import sys
import tempfile
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import pytest
from component_examples import COMPONENTS, clean_like_the_server, write_component
from lxml import etree

from examples import ROOT

HOME = os.environ.get("LEARNSPHERE_HOME")
STAND_IN = Path(__file__).with_name("stand_in")
JDOM = Path(os.environ.get("JDOM_JAR", "/usr/share/java/jdom1.jar"))
needs_platform = pytest.mark.skipif(
    not HOME, reason="LEARNSPHERE_HOME does not name a checkout of LearnSphere/WorkflowComponents"
)


def install_stand_in(root):
    if not JDOM.is_file():
        pytest.skip("The stand-in for the platform needs JDOM 1: libjdom1-java, or JDOM_JAR")
    libraries, classes = root / "CommonLibraries", root / "stand_in"
    shutil.copytree(STAND_IN, root / "CommonSchemas", ignore=shutil.ignore_patterns("*.java"))
    subprocess.run(["javac", "-cp", JDOM, "-d", classes, *STAND_IN.glob("*.java")], check=True)
    Path(shutil.make_archive(libraries / "datashop", "zip", classes)).rename(
        libraries / "datashop.jar"
    )
    shutil.copy(JDOM, libraries)


def ant(folder, *arguments, succeeds=True, prefix=()):
    command = [*prefix, "ant", "-emacs", *arguments]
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

    def __init__(self, root):
        self.root = root
        if not (shutil.which("ant") and shutil.which("javac")):
            pytest.skip("The wrappers need ant and a JDK")
        if HOME:
            for name in ("CommonLibraries", "CommonSchemas"):
                shutil.copytree(Path(HOME, name), root / name)
        else:
            install_stand_in(root)
        ant(ROOT, "package", f"-Dpackage.dir={root}", "-Dinstall.dir=/srv/tigris")
        for component in COMPONENTS:
            self.set_interpreter(component.folder, sys.executable)

    def built(self, folder):
        """Each ant costs seconds, so a jar is built only when a test needs it."""
        if not (self.root / folder / "dist").exists():
            ant(self.root / folder, "dist")
        return self.root / folder

    def add(self, folder, interpreter):
        """One of the platform's own components."""
        shutil.copytree(Path(HOME, folder), self.root / folder, dirs_exist_ok=True)
        self.set_interpreter(folder, interpreter)

    def set_interpreter(self, folder, interpreter):
        """Of two lines with the same key, the later one counts."""
        sample = (self.root / folder / "build.properties.sample").read_text(encoding="utf-8")
        properties = f"{sample}\ncomponent.interpreter.path={interpreter}\n"
        (self.root / folder / "build.properties").write_text(properties, encoding="utf-8")

    def run(self, folder, name, inputs, options, *, preprocess=False, utf8=True, again=None):
        """Start the jar as the server does. Without `utf8`, Java's charset is the C locale's.

        `again` is an earlier run, whose folder is then used.
        """
        tool = self.built(folder)
        workflow = again.file(0).parents[2] if again else Path(tempfile.mkdtemp(dir=self.root))
        output = workflow / "Analysis-1" / "output"
        output.mkdir(parents=True, exist_ok=True)
        clean_like_the_server(output)
        shutil.copy(ROOT / "log4j.properties", output)
        (jar,), (schema,) = tool.glob("dist/*.jar"), tool.glob("schemas/*.xsd")
        component = write_component(workflow / "Analysis-1.xml", name, inputs, options)
        command = ["java", *["-Dfile.encoding=UTF-8"] * utf8, "-jar", jar]
        command += ["-componentXmlFile", component, "-workflowDir", f"{workflow}/"]
        command += ["-schemaFile", schema, "-toolDir", f"{tool}/", "-userId", "researcher"]
        command += ["-preprocess" if preprocess else "-Xmx1024m"]
        environment = os.environ | {"LC_ALL": "C"}
        done = subprocess.run(command, cwd=output, env=environment, capture_output=True)
        assert done.stderr == b"", f"The server fails a run that writes {done.stderr.decode()}"
        return Printed(etree.fromstring(done.stdout))

    def run_ours(self, component, files, options, second=None, **how):
        inputs = [(0, files), *([] if second is None else [(1, second)])]
        return self.run(component.folder, component.name, inputs, options, **how)
