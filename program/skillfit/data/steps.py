"""Student steps: what every job starts from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from skillfit.arrays import Ints, Mask, compact, first_of_groups, group_numbers
from skillfit.data.outcomes import UNSCORED, read_outcomes, scores
from skillfit.data.rollup import roll_up
from skillfit.data.row_order import rank_rows
from skillfit.data.split_steps import check_samples, find_split_steps
from skillfit.data.tags import Tags, read_tags
from skillfit.errors import InputError, MissingColumnError
from skillfit.read import header as names
from skillfit.read.cells import (
    among,
    in_sorted_order,
)
from skillfit.read.header import Header, choose_kc_model
from skillfit.read.options import ReadOptions
from skillfit.read.sources import Source, open_table
from skillfit.read.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Steps:
    """The steps of one export, in input order. Made by `read_steps`.

    `correct` is 1, 0 or UNSCORED. `item_parts` are the hierarchy, problem and step columns that
    the table has. Where one step fills several rows of `table`, `step_of_row` says which.
    `step_ids` has the `step_id` and `item` of each row of DataShop's KC-model export, if that was
    given as the KC table.
    """

    table: Table
    header: Header
    options: ReadOptions
    student: pd.Categorical
    correct: Ints
    item_parts: list[pd.Categorical]
    step_of_row: Ints | None
    kc_models: list[str]
    notes: tuple[str, ...]
    _columns: dict[int, pd.Categorical]
    step_ids: pd.DataFrame | None = None
    _tags: dict[str, Tags] = field(default_factory=dict)
    _added: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.correct)

    def __repr__(self) -> str:
        return (
            f"<Steps of {self.table.name}: {len(self):,} steps, {len(self.student.categories):,} "
            f"students; KC models: {names.listing(self.kc_models)}>"
        )

    @cached_property
    def first_row(self) -> Ints:
        """The table row, counted from 0, on which each step first stands."""
        return (
            np.arange(len(self)) if self.step_of_row is None else first_of_groups(self.step_of_row)
        )

    @cached_property
    def item(self) -> Ints | None:
        """A number for each item, in the sorted order of their names. None without the columns."""
        parts = [in_sorted_order(part).codes for part in self.item_parts]
        return group_numbers(*parts) if parts else None

    @cached_property
    def items(self) -> pd.DataFrame:
        """The problem_hierarchy, problem and step of each number in `item`, blank where absent."""
        examples = np.zeros(0, int) if self.item is None else first_of_groups(self.item)
        parts = zip(self.header.item_columns(), self.item_parts, strict=True)
        found = {name: np.asarray(part[examples]) for name, part in parts}
        return pd.DataFrame(found, dtype=str).reindex(columns=names.ITEM_PARTS, fill_value="")

    def has_column(self, name: str) -> bool:
        return bool(names.best_matches(name, self.header.names))

    def column(self, name: str) -> pd.Categorical:
        """A column of the input as text, with a value a step and its categories sorted.

        Letter case and punctuation in `name` do not matter.
        """
        at = self.header.named(name)
        column = self._columns[at] if at in self._columns else self.table.read([at])[at]
        return in_sorted_order(column[self.first_row])

    @cached_property
    def has_student(self) -> Mask:
        return ~among(self.student, self.table.blanks)

    @cached_property
    def rank(self) -> Ints:
        """Each step's place in the order in which the steps were done."""
        return rank_rows(self.table, self.header, self.options)[self.first_row]

    def choose_kc_model(self, name: str | None) -> str:
        """The KC model that `name` means. Without a name, the first one that has values."""
        if name is not None:
            return choose_kc_model(self.table.name, name, self.kc_models)
        if not self.kc_models:
            raise _no_kc_column(self.header)
        for model in self.kc_models:
            if self.tags(model).count.any():
                return model
        raise InputError(
            f"{self.table.name} has no KC on any row of {names.listing(self.kc_models)}; export "
            "it with a KC model that covers these steps."
        )

    def tags(self, model: str) -> Tags:
        """Worked out on first use, so that a fault in one KC model does not block the others."""
        if model not in self._tags:
            at = self.header.kc_models[model]
            kcs = [self._columns[column] for column in at.kcs]
            tags = read_tags(self.table, model, kcs, [self._columns[c] for c in at.opportunities])
            if self.step_of_row is not None:
                tags = tags.regroup(self.step_of_row[tags.step], len(self))
            self._tags[model] = (
                tags if at.opportunities else tags.counted(self.student.codes, self.rank)
            )
        return self._tags[model]

    def counts_opportunities(self, model: str) -> bool:
        """Whether the opportunities are counted here, rather than read from the file."""
        return model in self._added or not self.header.kc_models[model].opportunities

    def with_kc_model(self, name: str, kcs: Iterable[str | Sequence[str]]) -> "Steps":
        """These steps with one more KC model, or with another in the place of one so named.

        `kcs` has a KC or a list of KCs for each row of `items`. A blank or empty list means none.
        """
        tags = Tags.of_lists(kcs)
        if self.item is None or len(tags.count) != len(self.items):
            raise InputError(f"Give KCs for each of the {len(self.items):,} items.")
        return self._with_tags(name, tags.take(self.item).counted(self.student.codes, self.rank))

    def _with_tags(self, model: str, tags: Tags) -> "Steps":
        steps = replace(
            self,
            kc_models=list(dict.fromkeys([*self.kc_models, model])),
            _tags=self._tags | {model: tags},
            _added=self._added | {model},
        )
        # Keep what the cached properties have worked out.
        vars(steps).update(vars(self) | vars(steps))
        return steps

    def last_opportunities(self, model: str) -> pd.DataFrame:
        """The highest `opportunity` of each `student` at each `kc`."""
        last = self._opportunities(model).groupby(["student", "kc"], observed=True).max()
        return last.reset_index()

    def continuing(self, model: str, earlier: pd.DataFrame) -> "Steps":
        """These steps, with counted opportunities going on from earlier `last_opportunities`."""
        if not self.counts_opportunities(model):
            return self
        own, tags = self._opportunities(model), self.tags(model)
        last = earlier.set_index(["student", "kc"])["opportunity"]
        before = last.reindex(pd.MultiIndex.from_frame(own[["student", "kc"]]), fill_value=0)
        opportunity = compact(before.to_numpy(np.int64) + tags.opportunity)
        return self._with_tags(model, replace(tags, opportunity=opportunity))

    def _opportunities(self, model: str) -> pd.DataFrame:
        tags = self.tags(model)
        student = self.student[tags.step]
        return pd.DataFrame({"student": student, "kc": tags.kc, "opportunity": tags.opportunity})

    def describe_reading(self, model: str) -> list[str]:
        """Sentences on the columns, the order and the rows that a fit of this KC model uses."""
        lines = list(self.notes)
        if self.counts_opportunities(model):
            lines.append("The file has no opportunities, so they were counted.")
        if left_out := self.left_out(model):
            reasons = "; ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
            lines.append(f"Left out of the fit: {reasons}.")
        return lines

    def usable(self, model: str) -> Mask:
        """The steps that a fit of this KC model uses."""
        return (self.tags(model).count > 0) & (self.correct != UNSCORED) & self.has_student

    def left_out(self, model: str) -> dict[str, int]:
        """How many steps stay out of the fit, by the first reason that applies."""
        tagged, scored = self.tags(model).count > 0, self.correct != UNSCORED
        reasons = {
            "no KC": ~tagged,
            "no outcome of correct, incorrect or hint": tagged & ~scored,
            "no student": tagged & scored & ~self.has_student,
        }
        return {reason: int(steps.sum()) for reason, steps in reasons.items() if steps.any()}


def read_steps(
    source: Source,
    *,
    kc_models: Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    codes: Mapping[str, object] | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    part: str | None = None,
) -> Steps:
    """Read a student-step rollup, a transaction export or a plain log, from a path or DataFrame.

    `kc_models` limits the reading to those KC models. See ReadOptions for the other options:

        read_steps("log.csv", columns={"student": "user", "kc": "skill", "outcome": "correct"})
    """
    options = ReadOptions(columns or {}, codes or {}, encoding, date_order, part)
    return load_steps(source, options, [kc_models] if isinstance(kc_models, str) else kc_models)


def as_steps(steps: "Steps | Source") -> Steps:
    return steps if isinstance(steps, Steps) else read_steps(steps)


def load_steps(
    source: "Source | Table", options: ReadOptions, kc_models: Sequence[str] | None = None
) -> Steps:
    """The outcome column may be absent, since a saved model can predict without it."""
    table = open_table(source, options)
    header = Header(table.name, table.header, options.columns)
    if header.holds_transactions:
        table, options = roll_up(table, options), ReadOptions()
        header = Header(table.name, table.header, {})
    student = header.require(header.role("student", names.STUDENT), names.STUDENT, "student")
    outcome = header.outcome_column()
    models = list(header.kc_models)
    if kc_models:
        if not models:
            raise _no_kc_column(header)
        models = list(dict.fromkeys(choose_kc_model(table.name, m, models) for m in kc_models))
    items = header.item_columns().values()
    wanted = [student, outcome, *items, header.find(names.VIEW), header.find("Sample")]
    for model in models:
        wanted += header.kc_models[model].kcs + header.kc_models[model].opportunities
    columns = table.read([at for at in wanted if at is not None])
    rows = len(columns[student])
    if not rows:
        raise InputError(f"{table.name} has a header but no rows; export it again.")
    correct: Ints = np.full(rows, UNSCORED, np.int8)
    if outcome is not None:
        correct = scores(read_outcomes(table, columns[outcome], options.codes))
    identity = [columns[student], *(columns[at] for at in items)]
    check_samples(table, header, columns, identity)
    step_of_row = find_split_steps(table, header, columns, identity, correct)
    notes, first = table.notes, slice(None) if step_of_row is None else first_of_groups(step_of_row)
    student_column, *item_parts = (column[first] for column in identity)
    if len(table.header) - 1 in columns and table.may_be_cut_off(rows - 1, rows):
        notes += (
            f"Row {rows:,}, the last, has all its cells but no line break. If the file was cut "
            "off there, its last cell may be incomplete.",
        )
    if step_of_row is not None:
        notes += (f"{rows:,} rows, one for each KC of a step, make {len(student_column):,} steps.",)
    return Steps(
        table,
        header,
        options,
        in_sorted_order(student_column),
        correct[first],
        item_parts,
        step_of_row,
        models,
        notes,
        columns,
    )


def _no_kc_column(header: Header) -> InputError:
    return MissingColumnError(
        f'{header.table} has no "KC (model)" column; export it from DataShop with a KC model, or '
        f"name the KC column with --kc-column. Its columns are {names.listing(header.names)}."
    )
