"""The components' jobs. Each writes its results all at once, and returns its warnings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from skillfit.errors import InputError
from skillfit.read.options import ReadOptions
from skillfit.tigris.options import Given, afm_settings, count_settings, search_settings
from skillfit.tigris.outputs import COMPARISON, component_outputs

# What a server in the C locale leaves of characters that are not ASCII.
_LOST = re.compile("[?\ufffd]+")
_ROUTINE = re.compile(r"Columns: .*|Opportunities come from the file\.|(\S+) of \1 rows? can be .*")


def run_afm(file: Path, out: Path, given: Given) -> Sequence[str]:
    from skillfit.jobs.afm import fill_folder
    from skillfit.parallel import Workers
    from skillfit.report.afm.findings import warnings_of
    from skillfit.report.afm.tigris_xml import write_model_values, write_parameters

    settings = afm_settings(given)
    options, reading = settings.options, settings.reading
    options = replace(options, kc_model=_restore(options.kc_model, file, reading))
    shared = (settings.presentation, reading, Workers())
    more = ["model_values.xml", "parameters.xml"]
    with component_outputs(out, "afm", [file, *reading.files], more) as folder:
        analysis = fill_folder(file, folder, options, *shared)
        write_model_values(folder / "model_values.xml", analysis)
        write_parameters(folder / "parameters.xml", analysis)
        warnings = warnings_of(analysis)
        remarks = _remarks(analysis.fitted.steps.describe_reading(analysis.kc_model))
        del analysis
        if settings.comparison:
            from skillfit.jobs import compare

            (folder / COMPARISON).mkdir()
            summary = compare.fill_folder([file], folder / COMPARISON, settings.comparison, *shared)
            warnings += summary.warnings
    return warnings + remarks


def run_search(file: Path, out: Path, given: Given) -> Sequence[str]:
    from skillfit.jobs.search import improve, write_results
    from skillfit.parallel import Workers

    options, presentation, reading = search_settings(given)
    options = replace(options, kc_model=_restore(options.kc_model, file, reading))
    with component_outputs(out, "search", [file, *reading.files]) as folder:
        found = improve(file, options, reading, Workers())
        warnings = list(write_results(folder, found, presentation, reading).warnings)
    if reading.files and found.steps.step_ids is None:
        warnings.append("The second input has no Step ID, so there is no import file for DataShop.")
    return warnings + _remarks(found.steps.describe_reading(found.kc_model))


def run_count(file: Path, out: Path, given: Given) -> Sequence[str]:
    from skillfit.data.responses import read_responses
    from skillfit.jobs.count import SkillCount, write_results
    from skillfit.report.count.findings import describe_input
    from skillfit.skills.learning.model import chosen_model

    options = count_settings(given)
    with component_outputs(out, "count", [file]) as folder:
        result = SkillCount.of(read_responses(file, options.reading), chosen_model(options.model))
        summary = write_results(folder, result, options)
    return [*summary.warnings, *_remarks(describe_input(result))]


def _remarks(reading: Iterable[str]) -> list[str]:
    """A warning marks the whole run, so a file that was read as it stands gets none."""
    lines = list(reading)
    unusual = [line for line in lines if not _ROUTINE.fullmatch(line)]
    routine = " ".join(filter(_ROUTINE.fullmatch, lines))
    return [*unusual, routine] if unusual and routine else unusual


def _restore(name: str | None, file: Path, reading: ReadOptions) -> str | None:
    """The one KC model that a name can be, if it has lost characters.

    The usual matching ignores punctuation, and would take "Mod?le" for a model "Modle".
    """
    if name is None or not _LOST.search(name):
        return name
    from skillfit.read.header import Header, listing
    from skillfit.read.sources import open_table

    table = open_table(file, reading)
    titles = [title for path in reading.files for title in open_table(path, ReadOptions()).header]
    models = list(Header(table.name, table.header + titles, reading.columns).kc_models)
    bare = re.sub(r"(?is)^KC\s*\(\s*(.*?)\s*\)$", r"\1", name)

    def outline(name: str) -> str:
        return re.sub(r"(?:\?|[^\x00-\x7f])+", "?", name)

    found = [model for model in models if outline(model) == outline(bare)]
    if bare not in models and len(found) != 1:
        raise InputError(
            f'"{name}" has lost characters, and fits {len(found) or "none"} of the KC models; '
            f"type one of these as --kc-model-name: {listing(found or models)}."
        )
    return bare if bare in models else found[0]


JOBS = {"afm": run_afm, "count": run_count, "search": run_search}
