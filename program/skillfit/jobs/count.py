"""Counting the skills in one matrix, for the library and the command alike."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skillfit.data.responses import read_responses
from skillfit.jobs.count_options import CountOptions
from skillfit.jobs.summary import Summary
from skillfit.progress import announce
from skillfit.read.options import ReadOptions
from skillfit.report.count.findings import count_summary
from skillfit.report.count.results import write_count_results
from skillfit.report.folder import output_folder
from skillfit.report.record import describe_run, write_record
from skillfit.settings import Destination, Presentation
from skillfit.skills.cautions import outside_training
from skillfit.skills.count import Count
from skillfit.skills.grouping.groups import ItemGroups
from skillfit.skills.learning.model import SkillModel, chosen_model

_STAGE = "Counting skills"


class SkillCount(Count):
    """What `count_skills` returns. Its tables are DataFrames, made when first asked for.

    Attributes:
        skills: The recommended number of skills.
        range: The fewest and most skills of the 90% range.
        probabilities: The probability of each number.
        methods: The answer of every method.
        item_skills: Each item's skill and loadings.
        groups: The grouping: its `skills` with their reliability and stability, and its
            `dependent_items`.
        warnings: Reasons to doubt the answer.

    >>> result = skillfit.count_skills("responses.csv")  # doctest: +SKIP
    >>> result.item_skills, result.group_items(4).items  # doctest: +SKIP
    """

    def write(
        self,
        out: str | Path,
        *,
        skills: int | None = None,
        plots: bool = True,
        plot_formats: Sequence[str] = CountOptions.plot_formats,
        table_formats: Sequence[str] = (),
        force: bool = False,
    ) -> None:
        """Write the report and the files of `skillfit count`.

        Args:
            out: The folder, which is made if need be.
            skills: Group the items into this many skills, and not the recommended number.
            plots: Whether to draw the figures.
            plot_formats: Some of "png", "svg" and "pdf".
            table_formats: "markdown" or "latex", for copies of the main tables.
            force: Replace files that skillfit did not write.

        >>> skillfit.count_skills("responses.csv").write("results")  # doctest: +SKIP
        """
        formats = tuple(plot_formats), tuple(table_formats)
        with output_folder(
            Destination(Path(out), force), "count", (), Presentation(plots, *formats)
        ) as folder:
            _fill(folder, self, CountOptions(None, skills, ReadOptions(), plots, *formats))

    def __repr__(self) -> str:
        return "\n".join([f"SkillCount: {self.summary}", *self.warnings])


def count_skills(
    source: Any, *, model: str | Path | SkillModel | None = None, **reading: Any
) -> SkillCount:
    """Estimate the number of latent skills in right and wrong answers.

    Args:
        source: A path, a DataFrame, the result of `read_steps`, or a students x items array
            with NaN for missing.
        model: The output of `skillfit train`. Without it the shipped model answers.
        **reading: How to read the source, as for `read_steps`: `columns`, `codes` and so on.

    Returns:
        The count, its probabilities and the grouping of the items. A matrix outside the model's
        training also raises a UserWarning.

    >>> result = skillfit.count_skills("responses.csv", codes={"missing": 9})  # doctest: +SKIP
    >>> result.skills, result.range  # doctest: +SKIP
    (3, (3, 4))
    """
    chosen = chosen_model(model)
    result = SkillCount.of(read_responses(source, ReadOptions(**reading)), chosen)
    for caution in outside_training(result.responses.values, result.measured, chosen):
        warnings.warn(caution, stacklevel=2)
    return result


def run(file: Path, out: Destination, options: CountOptions) -> Summary:
    """Write skill_count.csv, item_skills.csv, report.html and their companions into `out`."""
    shown = Presentation(options.plots, options.plot_formats, options.table_formats)
    with output_folder(out, "count", [file], shown) as folder:
        model = chosen_model(options.model)
        responses = read_responses(file, options.reading)
        announce(_STAGE, 0, 3)
        result = SkillCount.of(responses, model)
        groups = _fill(folder, result, options)
    doubts = (*result.warnings, *groups.warnings)
    return Summary(count_summary(result, groups), doubts).pointing_to(out)


def _fill(folder: Path, result: SkillCount, options: CountOptions) -> ItemGroups:
    announce(_STAGE, 1, 3)
    groups = result.group_items(options.skills)
    announce(_STAGE, 2, 3)
    record = describe_run("count", {result.responses.name: result.responses.checksum}, options)
    write_count_results(
        folder,
        result,
        groups,
        record,
        plot_formats=options.plot_formats if options.plots else (),
        table_formats=options.table_formats,
    )
    write_record(folder, record | {"warnings": result.warnings + groups.warnings})
    announce(_STAGE, 3, 3)
    return groups
