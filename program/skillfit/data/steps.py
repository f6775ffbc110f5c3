"""Student steps: what every job starts from."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd

from skillfit.arrays import Ints, Mask, compact, first_of_groups, group_numbers
from skillfit.data.answers import Answers
from skillfit.data.kc_lists import check_further_columns, check_separators
from skillfit.data.log import Log, missing_columns
from skillfit.data.near_names import describe_near_names
from skillfit.data.outcomes import UNSCORED
from skillfit.data.rollup import RolledTable
from skillfit.data.stale_counts import check_opportunities
from skillfit.data.tags import Tags, read_tags
from skillfit.errors import InputError
from skillfit.read import header as names
from skillfit.read.advice import advising_at_once
from skillfit.read.cells import among, in_sorted_order
from skillfit.read.header import Header, choose_kc_model
from skillfit.read.options import ReadOptions
from skillfit.read.table import SelectedRows, Table
from skillfit.text import counted


@dataclass(frozen=True, eq=False, repr=False)
class Steps:
    """The steps of one export, in input order. Made by `read_steps`.

    `correct` is 1, 0 or UNSCORED. `item_parts` are the hierarchy, problem and step columns that
    the table has. `table` has the rows that were kept, and where one step fills several of them,
    `step_of_row` says which. `step_ids` has the `step_id` and `item` of each row of DataShop's
    KC-model export, if that was given as `kc_table`.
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
    _answers: Answers
    _reload: Callable[[ReadOptions], "Steps"]
    kc_table: Table | None = None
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

    @property
    def _log(self) -> Log:
        return self._answers.log

    @property
    def checksums(self) -> dict[str, str | None]:
        """The SHA-256 of each file that was read, by its name."""
        return {table.name: table.checksum for table in (self.table, self.kc_table) if table}

    @property
    def other_columns(self) -> list[int]:
        """The columns of `table` that have no role."""
        return self._log.other_columns

    @property
    def is_timed(self) -> bool:
        """Whether a time or a counter says when the steps were done."""
        return self._answers.order.when is not None

    @property
    def first_row(self) -> Ints:
        """The row of the input, counted from 0, on which each step first stands."""
        return self._log.table.input_rows(self._rows)

    @property
    def _rows(self) -> Ints:
        return np.arange(len(self._log.correct))[self._answers.rows]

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
        return any(names.best_matches(name, table.header) for table, _ in self._sources())

    def column(self, name: str) -> pd.Categorical:
        """A column of the input as text, with a value a step and its categories sorted.

        Letter case and punctuation in `name` do not matter.
        """
        having = [found for found in self._sources() if names.best_matches(name, found[0].header)]
        table, rows = (having or self._sources())[0]
        return in_sorted_order(table.column(table.meanings({}).named(name))[rows])

    def columns(self, wanted: Sequence[str]) -> dict[str, pd.Categorical]:
        """Those of the `wanted` columns that the input has, read in one pass."""
        table = self._log.table
        table.read([at for name in wanted for at in names.best_matches(name, table.header)])
        return {name: self.column(name) for name in wanted if self.has_column(name)}

    def _sources(self) -> list[tuple[Table, Ints | slice]]:
        """A column that a rollup lacks is taken from each step's first transaction."""
        table, rows = self._log.table, self._answers.rows
        more = [(table.transactions, table.first[rows])] if isinstance(table, RolledTable) else []
        return [(table, rows), *more]

    @cached_property
    def has_student(self) -> Mask:
        return ~among(self.student, self.table.blanks)

    @cached_property
    def rank(self) -> Ints:
        """Each step's place in the order in which its student worked."""
        return self._answers.order.rank[self._answers.rows]

    def check_order(self, step: Ints, group: Ints) -> None:
        """Refuse if the file leaves open how a student's steps within a group follow each other."""
        order = self._answers.order
        if order.doubt:
            order.check(self._rows[step], self.correct[step], self.student.codes[step], group)

    def require_outcomes(self) -> None:
        if self.header.outcome_column() is None:
            self._refuse_missing_columns()
        if (self.correct == UNSCORED).all():
            raise InputError(
                f"{self.table.name} has no outcomes, so there is nothing to fit. To predict its "
                "steps, fit a file that has outcomes and give its model to skillfit predict."
            )

    def _refuse_missing_columns(self) -> NoReturn:
        roles = ("outcome",) if self.kc_models else ("kc", "outcome")
        with self._advising(None):
            raise missing_columns(self.table, self.header, self.options, roles)

    def _advising(self, model: str | None) -> AbstractContextManager[None]:
        return advising_at_once(self.options, lambda more: self._reload(more).check(model))

    def check(self, model: str | None) -> None:
        """Raise what a use of this KC model, or of the default one, would."""
        self.tags(self.choose_kc_model(model))

    def choose_kc_model(self, name: str | None) -> str:
        """The KC model that `name` means. Without a name, the first one that has values."""
        if not self.kc_models:
            self._refuse_missing_columns()
        if name is not None:
            return choose_kc_model(self.table.name, name, self.kc_models)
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
            with self._advising(model):
                self._tags[model] = self._read_tags(model)
        return self._tags[model]

    def _read_tags(self, model: str) -> Tags:
        at, options, counts = (
            self.header.kc_models[model],
            self._log.options,
            self.counts_opportunities(model),
        )
        kcs, separator = self.table.read(at.kcs), options.kc_separator
        if not (separator or at.opportunities) and len(kcs) == 1:
            place = f'"{self.header.names[at.kcs[0]]}" in {self.table.name}'
            check_separators(place, kcs[0].categories.tolist())
            check_further_columns(self._log, at.kcs[0])
        given = [] if counts else self.table.read(at.opportunities)
        tags = read_tags(self.table, model, kcs, given, separator)
        if self.step_of_row is not None:
            tags = tags.regroup(self.step_of_row[tags.step], len(self))
        if counts:
            return self._counted(tags)
        if options.recount is None:
            place = f'The opportunities of "{model}" in {self.table.name}'
            check_opportunities(place, tags, self.student.codes, self.has_student)
        return tags

    def _counted(self, tags: Tags) -> Tags:
        self.check_order(tags.step, tags.kc.codes)
        return tags.counted(self.student.codes, self.rank)

    def counts_opportunities(self, model: str) -> bool:
        """Whether the opportunities are counted here, rather than read from the file."""
        if model in self._added or self._log.options.recount:
            return True
        return not self.header.kc_models[model].opportunities

    def starts_counts(self, model: str) -> bool:
        """Whether opportunities start from 1 with this file, as they also do in a rollup of it."""
        return self.counts_opportunities(model) or isinstance(self._log.table, RolledTable)

    def with_kc_model(self, name: str, kcs: Iterable[str | Sequence[str]]) -> "Steps":
        """These steps with one more KC model, or with another in the place of one so named.

        `kcs` has a KC or a list of KCs for each row of `items`. A blank or empty list means none.
        """
        tags = Tags.of_lists(kcs)
        if self.item is None or len(tags.count) != len(self.items):
            raise InputError(f"Give KCs for each of the {len(self.items):,} items.")
        return self._with_tags(name, self._counted(tags.take(self.item)))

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

    def continuing(self, model: str, earlier: pd.DataFrame) -> "Steps":
        """These steps, going on from the last `opportunity` of each `student` at each `kc`."""
        if not self.starts_counts(model):
            return self
        tags, last = self.tags(model), earlier.set_index(["student", "kc"])["opportunity"]
        own = pd.MultiIndex.from_arrays([self.student[tags.step], tags.kc])
        before = last.reindex(own, fill_value=0)
        opportunity = compact(before.to_numpy(np.int64) + tags.opportunity)
        return self._with_tags(model, replace(tags, opportunity=opportunity))

    def describe_reading(self, model: str) -> list[str]:
        """Sentences on the columns, the order and the rows that a fit of this KC model uses."""
        usable, read = self.usable(model), self._log.table
        rows = len(read.keep) if isinstance(read, SelectedRows) else len(self._log.correct)
        if self.step_of_row is not None:
            usable = usable[self.step_of_row]
        own = model in self.header.kc_models and not (self.kc_table and model in self._added)
        lines = [self.describe_columns(model if own else None), *self.notes]
        lines += describe_near_names(self.student.categories, self.tags(model).kc.categories)
        if self.counts_opportunities(model):
            lines.append(f"Opportunities were counted {self._answers.order.basis}.")
        elif not self.starts_counts(model):
            lines.append("Opportunities come from the file.")
        if (self.correct == UNSCORED).all():
            return [*lines, f"The file has {counted(rows, 'row')} and no outcomes to score."]
        lines.append(f"{usable.sum():,} of {counted(rows, 'row')} can be used.")
        if left_out := self.left_out(model):
            reasons = "; ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
            lines.append(f"Left out of the fit: {reasons}.")
        return lines

    def describe_columns(self, model: str | None) -> str:
        header = self.header
        roles: dict[str, Sequence[int | None]] = {
            "student": [header.student_column()],
            "KC": [] if model is None else header.kc_models[model].kcs,
            "outcome": [header.outcome_column()],
            "item": list(header.item_columns().values()),
        }
        found = (
            f"{role} "
            + " + ".join(dict.fromkeys(f'"{header.names[at]}"' for at in columns if at is not None))
            for role, columns in roles.items()
            if columns and None not in columns
        )
        return f"Columns: {', '.join(found)}."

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
