"""Counting the skills in one matrix, for the library and the command alike."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from skillfit.data.responses import read_responses
from skillfit.jobs.count_held_out import against_shuffled_labels
from skillfit.jobs.count_options import CountOptions
from skillfit.jobs.summary import Summary
from skillfit.progress import announce
from skillfit.read.options import ReadOptions, listed
from skillfit.report.count.findings import count_summary
from skillfit.report.count.results import write_count_results
from skillfit.report.display import Displayed
from skillfit.report.folder import output_folder
from skillfit.report.record import describe_run, write_record
from skillfit.settings import Destination
from skillfit.skills.cautions import outside_training
from skillfit.skills.count import Count
from skillfit.skills.learning.model import SkillModel, chosen_model

_STAGE = "Counting skills"


class SkillCount(Displayed, Count):
    """What `count_skills` returns. Its tables are DataFrames, made when first asked for.

    Attributes:
        skills: The recommended number of skills.
        range: The fewest and most skills of the 90% range.
        probabilities: The probability of each number.
        methods: The answer of every method.
        item_skills: Each item's skill and loadings.
        groups: The grouping: its `skills` with their reliability and stability, and its
            `dependent_items`.
        kc_model_check: Whether the grouping beats shuffled labels as a KC model.
        warnings: Reasons to doubt the answer.

    >>> list(skillfit.count_skills(steps).group_items(2).items)
    ['item', 'skill', 'loading_1', 'loading_2']
    """

    @cached_property
    def kc_model_check(self) -> pd.DataFrame | None:
        """For a log with two or more skills: the grouping's held-out RMSE, and shuffled labels'."""
        return against_shuffled_labels(self.groups)

    def write(
        self,
        out: str | Path,
        *,
        skills: int | None = None,
        plot_formats: str | Sequence[str] = "png",
        table_formats: str | Sequence[str] = (),
        force: bool = False,
    ) -> None:
        """Write the report and the files of `skillfit count`.

        Args:
            out: The folder, which is made if need be.
            skills: Group the items into this many skills, and not the recommended number.
            plot_formats: Any of "png", "svg" and "pdf". With none, no figure is drawn.
            table_formats: "markdown" or "latex", for copies of the main tables.
            force: Replace files that skillfit did not write.

        >>> skillfit.count_skills(steps).write("results", plot_formats=())
        """
        plots, tables = listed(plot_formats), listed(table_formats)
        options = CountOptions(skills=skills, plot_formats=plots, table_formats=tables)
        with output_folder(
            Destination(Path(out), force), "count", (), options.presentation
        ) as folder:
            write_results(folder, self, options)

    def _parts(self) -> tuple[str, list[str], list[pd.DataFrame]]:
        return (
            f"SkillCount: {self.summary}",
            self.warnings,
            [self.probabilities[self.posterior >= 0.001]],
        )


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

    >>> result = skillfit.count_skills(steps)
    >>> result.range[0] <= result.skills <= result.range[1]
    True
    """
    chosen = chosen_model(model)
    result = SkillCount.of(read_responses(source, ReadOptions(**reading)), chosen)
    for caution in outside_training(result.responses.values, result.measured, chosen):
        warnings.warn(caution, stacklevel=2)
    return result


def run(file: Path, out: Destination, options: CountOptions) -> Summary:
    """Write skill_count.csv, item_skills.csv, report.html and their companions into `out`."""
    with output_folder(out, "count", [file], options.presentation) as folder:
        model = chosen_model(options.model)
        responses = read_responses(file, options.reading)
        announce(_STAGE, 0, 3)
        result = SkillCount.of(responses, model)
        return write_results(folder, result, options).pointing_to(out)


def write_results(folder: Path, result: SkillCount, options: CountOptions) -> Summary:
    announce(_STAGE, 1, 3)
    groups = result.group_items(options.skills)
    doubts = result.warnings + groups.warnings
    announce(_STAGE, 2, 3)
    check = against_shuffled_labels(groups) if options.skills else result.kc_model_check
    record = describe_run("count", {result.responses.name: result.responses.checksum}, options)
    write_count_results(folder, result, groups, check, record, options.presentation)
    write_record(folder, record | {"warnings": doubts})
    announce(_STAGE, 3, 3)
    return Summary(count_summary(result, groups, check), tuple(doubts))
