"""From a file or a DataFrame to steps."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from skillfit.arrays import Ints
from skillfit.data.answers import Answers
from skillfit.data.kc_table import read_kc_table
from skillfit.data.log import Log, missing_columns
from skillfit.data.outcomes import RARE, UNSCORED, read_outcomes, scores
from skillfit.data.rollup import roll_up
from skillfit.data.selection import select_rows
from skillfit.data.steps import Steps
from skillfit.errors import InputError
from skillfit.read import header as names
from skillfit.read.advice import advising_at_once
from skillfit.read.cells import in_sorted_order
from skillfit.read.header import choose_kc_model
from skillfit.read.options import ReadOptions, listed
from skillfit.read.sources import Source, open_table
from skillfit.read.table import Table


def read_steps(
    source: Source, *, kc_models: str | Sequence[str] | None = None, **reading: Any
) -> Steps:
    """Read a student-step rollup, a transaction export or a plain log.

    A file that can be read in two ways raises an InputError, which names the options to give.

    Args:
        source: A path or a DataFrame.
        kc_models: Read only these KC models.
        reading: Any of the options below.

    Keyword Args:
        columns: Names of columns by role: student, kc, outcome, item and order.
        codes: Outcome values by meaning: correct, incorrect and missing.
        correct_from: The lowest score that counts as correct.
        where: The rows to read, as {"Class": "A"} or ["Class=A", "Unit!=Pretest"].
        kc_table: A path or DataFrame with items and their KCs. Its KC models come first.
        kc_separator: What stands between the KCs of one cell, besides ~~.
        recount: True counts opportunities afresh. False takes the file's without a check.
        attempts: "first" leaves out retries, and "all" keeps them.
        duplicates: "drop" or "keep" rows that repeat an earlier row.
        file_order: "all" takes the rows as they stand, and "ties" does so for equal times.
        date_order: "mdy" or "dmy", for dates that can be read both ways.
        encoding: The name of a codec, for text that is neither Unicode nor Western Windows.
        part: The member of a zip file or the sheet of a workbook.

    Returns:
        The steps, which any number of fits can share.

    >>> log = {"who": ["a", "a", "b"], "skill": "add", "mark": [0.5, 1, 0]}
    >>> import pandas as pd
    >>> columns = {"student": "who", "outcome": "mark"}
    >>> skillfit.read_steps(pd.DataFrame(log), columns=columns, correct_from=1).correct.tolist()
    [0, 1, 0]
    """
    wanted = None if kc_models is None else listed(kc_models)
    steps = load_steps(source, ReadOptions(**reading), wanted)
    if any(map(steps.counts_opportunities, steps.kc_models)):
        # Now, while the file is surely still there. A fault comes up again where order matters.
        with suppress(InputError):
            _ = steps.rank
    return steps


def as_steps(steps: "Steps | Source") -> Steps:
    return steps if isinstance(steps, Steps) else read_steps(steps)


def load_steps(
    source: "Source | Table",
    options: ReadOptions,
    kc_models: Sequence[str] | None = None,
    also: Sequence[str] = (),
) -> Steps:
    """The outcome column may be absent, since a saved model can predict without it.

    `also` names columns that will be asked for later, which spares them a pass over the file.
    """
    first = kc_models[0] if kc_models else None
    with advising_at_once(options, lambda more: load_steps(source, more, kc_models).check(first)):
        source = open_table(source, options)
        return build_steps(source, options, kc_models or None, also=also)


def build_steps(
    table: Table,
    options: ReadOptions,
    kc_models: Sequence[str] | None,
    strict: bool = False,
    also: Sequence[str] = (),
) -> Steps:
    """None stands for all KC models. If `strict`, even one unknown outcome is refused."""
    reload = partial(load_steps, table, kc_models=kc_models)
    log, notes = _read_log(table, options, kc_models, strict, also)
    answers = Answers(log)
    steps = Steps(
        answers.table,
        log.header,
        options,
        in_sorted_order(log.student[answers.rows]),
        log.correct[answers.rows],
        [part[answers.rows] for part in log.item_parts],
        answers.answer_of_row,
        list(log.header.kc_models),
        (*notes, *answers.notes),
        answers,
        reload,
    )
    if options.kc_table is not None:
        return _with_kc_table(steps, kc_models)
    return replace(steps, kc_models=_chosen(table.name, kc_models, steps.kc_models))


def _chosen(table: str, wanted: Sequence[str] | None, models: list[str]) -> list[str]:
    if not (wanted and models):
        return models
    return list(dict.fromkeys(choose_kc_model(table, name, models) for name in wanted))


def _read_log(
    table: Table,
    options: ReadOptions,
    kc_models: Sequence[str] | None,
    strict: bool,
    also: Sequence[str],
) -> tuple[Log, list[str]]:
    if table.meanings(options.columns).holds_transactions:
        table, options = roll_up(table, options), ReadOptions()
    else:
        table = select_rows(table, options.where)
    header = table.meanings(options.columns)
    student, outcome = header.student_column(), header.outcome_column()
    if student is None:
        roles = ("student", *["kc"] * (options.kc_table is None), "outcome")
        raise missing_columns(table, header, options, roles)
    wanted = [student, outcome, *header.item_columns().values(), header.find(names.VIEW)]
    if options.kc_table is None and kc_models != []:
        for model in _chosen(table.name, kc_models, list(header.kc_models)):
            wanted += header.kc_models[model].kcs + header.kc_models[model].opportunities
    later = [at for name in also for at in names.best_matches(name, table.header)]
    rows = len(table.read([at for at in wanted + later if at is not None])[0])
    if not rows:
        raise InputError(f"{table.name} has a header but no rows; export it again.")
    outcomes: Ints = np.full(rows, UNSCORED, np.int8)
    notes = list(table.notes)
    if outcome is not None:
        allowed = 0 if strict else RARE
        outcomes, unknown = read_outcomes(table, outcome, table.column(student), options, allowed)
        notes += unknown
    if len(table.header) - 1 in wanted and table.may_be_cut_off(rows - 1, rows):
        notes.append(
            f"Row {rows:,}, the last, has all its cells but no line break. If the file was cut "
            "off there, its last cell may be incomplete."
        )
    return Log(table, header, options, table.column(student), scores(outcomes)), notes


def _with_kc_table(steps: Steps, kc_models: Sequence[str] | None) -> Steps:
    if steps.item is None:
        raise missing_columns(steps.table, steps.header, steps.options, ("item",))
    joined = read_kc_table(steps.options, steps.items, steps.header)
    notes = [joined.note]
    if replaced := [model for model in joined.models if model in steps.kc_models]:
        notes.append(f"Its {names.listing(replaced)} takes the place of the file's own.")
    models = _chosen(
        steps.table.name, kc_models, list(dict.fromkeys([*joined.models, *steps.kc_models]))
    )
    for model in models:
        if model in joined.models:
            steps = steps.with_kc_model(model, joined.models[model])
    return replace(
        steps,
        kc_models=models,
        notes=(*steps.notes, *notes),
        step_ids=joined.step_ids,
        kc_table=joined.table,
    )
