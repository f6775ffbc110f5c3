"""The two components' jobs. Each writes its results all at once, and returns its warnings."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from skillfit.errors import InputError
from skillfit.read.options import ReadOptions
from skillfit.report.contents import CONTENTS
from skillfit.report.folder import MANIFEST, output_folder
from skillfit.settings import Destination, Presentation
from skillfit.tigris.options import Given, afm_settings, count_settings

# What a server in the C locale leaves of characters that are not ASCII.
_LOST = re.compile("[?\ufffd]+")


def run_afm(file: Path, out: Path, given: Given) -> Sequence[str]:
    from skillfit.jobs.afm import fill_folder
    from skillfit.parallel import Workers
    from skillfit.report.afm.findings import warnings_of
    from skillfit.report.afm.tigris_xml import write_model_values, write_parameters

    settings = afm_settings(given)
    options, shared = settings.options, (settings.presentation, settings.reading, Workers())
    if options.kc_model and _LOST.search(options.kc_model):
        options = replace(options, kc_model=_restore(options.kc_model, file, settings.reading))
    compared = [f"comparison/{name}" for name in CONTENTS["compare"].files(settings.presentation)]
    more = ["model_values.xml", "parameters.xml", *(compared if settings.comparison else [])]
    with output_folder(_destination(out, "afm"), "afm", [file], shared[0], more) as folder:
        analysis = fill_folder(file, folder, options, *shared)
        write_model_values(folder / "model_values.xml", analysis)
        write_parameters(folder / "parameters.xml", analysis)
        warnings = list(warnings_of(analysis))
        del analysis
        if settings.comparison:
            from skillfit.jobs import compare

            (folder / "comparison").mkdir()
            outcome = compare.fill_folder(
                [file], folder / "comparison", settings.comparison, *shared
            )
            warnings += outcome.warnings
    return warnings


def _destination(out: Path, job: str) -> Destination:
    """Before a rerun the server deletes the top-level files, our list among them, and no others."""
    shown = Presentation()
    compared = [f"comparison/{name}" for name in [*CONTENTS["compare"].files(shown), MANIFEST]]
    figures = [name for name in CONTENTS[job].files(shown) if "/" in name]
    return Destination(out, leftovers=(*figures, *(compared if job == "afm" else [])))


def _restore(damaged: str, file: Path, reading: ReadOptions) -> str:
    """The one KC model that a name with lost characters can be.

    The usual matching ignores punctuation, and would take "Mod?le" for a model "Modle".
    """
    from skillfit.read.header import Header, listing
    from skillfit.read.sources import open_table

    table = open_table(file, reading)
    models = list(Header(table.name, table.header, reading.columns).kc_models)
    bare = re.sub(r"(?is)^KC\s*\(\s*(.*?)\s*\)$", r"\1", damaged)

    def outline(name: str) -> str:
        return re.sub(r"(?:\?|[^\x00-\x7f])+", "?", name)

    found = [model for model in models if outline(model) == outline(bare)]
    if bare not in models and len(found) != 1:
        raise InputError(
            f'"{damaged}" has lost characters, and fits {len(found) or "none"} of the KC models; '
            f"type one of these as --kc-model-name: {listing(found or models)}."
        )
    return bare if bare in models else found[0]


def run_count(file: Path, out: Path, given: Given) -> Sequence[str]:
    from skillfit.jobs.count import run

    return run(file, _destination(out, "count"), count_settings(given)).warnings


JOBS = {"afm": run_afm, "count": run_count}
