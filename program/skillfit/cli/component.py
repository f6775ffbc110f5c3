"""The command that runs a Tigris component without the platform."""

from pathlib import Path

import click

from skillfit.cli import options as shared


@click.command()
@click.argument("component_xml", type=shared.PATH)
@click.option(
    "--out",
    type=shared.PATH,
    metavar="DIR",
    help="Output folder.  [default: build/workflow/COMPONENT_ID/output]",
)
def component(component_xml: Path, out: Path | None) -> None:
    """Run a Tigris component XML, with no Java or platform."""
    from skillfit.tigris.harness import run

    shared.tell(run(component_xml, out))
