"""The KCs of each step under one KC model, with their opportunities."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from skillfit.arrays import (
    Ints,
    Mask,
    changes,
    compact,
    count_earlier,
    ranges,
    stable_order,
    starts_of,
)
from skillfit.data.kc_lists import JOIN, split_kcs
from skillfit.errors import InputError
from skillfit.read.advice import AmbiguityError
from skillfit.read.cells import (
    MISSING,
    among,
    categorical,
    counting_numbers,
    in_sorted_order,
    to_text,
)
from skillfit.read.limits import KCS_A_STEP, OPPORTUNITY
from skillfit.read.table import Table
from skillfit.text import counted

_RECOUNT = {"recount": True}


@dataclass(frozen=True, eq=False)
class Tags:
    """`count` has a value a step. `kc` and `opportunity` list the steps' KCs end to end."""

    count: Ints
    kc: pd.Categorical
    opportunity: Ints

    @classmethod
    def of_lists(cls, lists: Iterable[str | Sequence[str]]) -> "Tags":
        """From a KC or a list of KCs for each step. The opportunities are 0."""
        listed = [[kcs] if isinstance(kcs, str) else kcs for kcs in lists]
        distinct = [[kc for kc in dict.fromkeys(kcs) if kc] for kcs in listed]
        kc = in_sorted_order(categorical([kc for kcs in distinct for kc in kcs]))
        return cls(compact(np.array([*map(len, distinct)])), kc, np.zeros(len(kc), np.int8))

    @property
    def step(self) -> Ints:
        """The step of each entry."""
        return np.repeat(np.arange(len(self.count), dtype=np.int32), self.count)

    def take(self, steps: Ints) -> "Tags":
        entries = ranges(starts_of(self.count)[steps], self.count[steps])
        return Tags(self.count[steps], self.kc[entries], self.opportunity[entries])

    def regroup(self, step: Ints, steps: int, keep: Mask | None = None) -> "Tags":
        """Move each entry to `step`, and keep the first of each KC there."""
        entries = np.arange(len(step)) if keep is None else np.flatnonzero(keep)
        entries = entries[stable_order(step[entries], self.kc.codes[entries])]
        entries = np.sort(entries[changes(step[entries], self.kc.codes[entries])])
        entries = entries[stable_order(step[entries])]
        count = compact(np.bincount(step[entries], minlength=steps))
        return Tags(count, self.kc[entries], self.opportunity[entries])

    def counted(self, student: Ints, rank: Ints | None = None) -> "Tags":
        """Count each student's opportunities at each KC, taking the steps by `rank`."""
        step = self.step
        order = slice(None) if rank is None else stable_order(rank[step])
        opportunity = np.empty(len(step), np.int32)
        opportunity[order] = count_earlier(student[step][order], self.kc.codes[order]) + 1
        return replace(self, opportunity=compact(opportunity))


@dataclass(frozen=True, eq=False)
class _Lists:
    """The lists in a column's distinct values: how long each is, and their parts."""

    column: pd.Categorical
    lengths: Ints
    parts: pd.Categorical

    @classmethod
    def split(
        cls, column: pd.Categorical, absent: frozenset[str], separator: str | None
    ) -> "_Lists":
        lists = [
            [] if label in absent else split_kcs(label, separator)
            for label in column.categories.tolist()
        ]
        lengths = compact(np.array([len(parts) for parts in lists], np.intp))
        return cls(column, lengths, categorical([part for parts in lists for part in parts]))

    @property
    def count(self) -> Ints:
        return self.lengths[self.column.codes]

    def entries(self, count: Ints) -> pd.Categorical:
        """The first `count` parts of each row, end to end."""
        first = compact(starts_of(self.lengths))[self.column.codes]
        return self.parts[first[count > 0] if count.max(initial=0) <= 1 else ranges(first, count)]

    def repeats_a_part(self) -> bool:
        owner = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return bool(count_earlier(owner, self.parts.codes).any())


def read_tags(
    table: Table,
    model: str,
    kcs: list[pd.Categorical],
    opportunities: list[pd.Categorical],
    separator: str | None = None,
) -> Tags:
    """Each row's KCs, from one or several KC columns. Opportunities are 0 where none is given."""
    if opportunities and len(opportunities) != len(kcs):
        raise AmbiguityError(
            f"{table.name} has {len(kcs)} KC and {len(opportunities)} Opportunity columns for "
            f'"{model}". Give each KC column its own, or have them counted afresh.',
            _RECOUNT,
        )
    given: list[pd.Categorical | None] = [*opportunities] or [None] * len(kcs)
    parts = [
        _read_column(table, model, *columns, separator) for columns in zip(kcs, given, strict=True)
    ]
    tags = parts[0]
    if len(parts) > 1:
        kc = union_categoricals([part.kc for part in parts])
        joined = Tags(tags.count, kc, np.concatenate([part.opportunity for part in parts]))
        tags = joined.regroup(np.concatenate([part.step for part in parts]), len(tags.count))
    _check_count(table, model, tags.count)
    return replace(tags, kc=in_sorted_order(tags.kc))


def _check_count(table: Table, model: str, count: Ints) -> None:
    table.refuse(
        count > KCS_A_STEP,
        f'a step in "{model}" is past the limit of {KCS_A_STEP} KCs; use a coarser KC model.',
    )


def _read_column(
    table: Table,
    model: str,
    kcs: pd.Categorical,
    opportunities: pd.Categorical | None,
    separator: str | None,
) -> Tags:
    # A KC may really be called NA. It is one if it has an opportunity.
    separator = separator or (None if opportunities is None else JOIN)
    names = _Lists.split(kcs, MISSING if opportunities is None else table.blanks, separator)
    count = names.count
    _check_count(table, model, count)
    if opportunities is None:
        opportunity: Ints = np.zeros(count.sum(), np.int8)
    else:
        given = _Lists.split(opportunities, MISSING, separator)
        count = count * ~(among(kcs, MISSING) & (given.count == 0))
        _check_lengths(table, model, count, given.count)
        entries = given.entries(count)
        opportunity = _read_opportunities(
            model,
            entries,
            lambda at: table.place(int(np.searchsorted(count.cumsum(), at, "right"))),
        )
    tags = Tags(count, names.entries(count), opportunity)
    return tags.regroup(tags.step, len(count)) if names.repeats_a_part() else tags


def _check_lengths(table: Table, model: str, kcs: Ints, opportunities: Ints) -> None:
    unequal = (kcs > 0) & (kcs != opportunities)
    if unequal.any():
        row = int(np.argmax(unequal))
        cause = (
            f"{table.place(row)}: {counted(kcs[row], 'KC')} but {opportunities[row]} "
            f'opportunit{"y" if opportunities[row] == 1 else "ies"} in "{model}"'
        )
        if table.may_be_cut_off(row, len(kcs)):
            fix = "the file is cut off mid-line, so download it again or delete that line"
            raise InputError(f"{cause}; {fix}.")
        raise AmbiguityError(f"{cause}. Export it again, or have them counted afresh.", _RECOUNT)


def _read_opportunities(model: str, entries: pd.Categorical, place: Callable[[int], str]) -> Ints:
    values = counting_numbers(to_text(entries.categories))
    valid = (values >= 1) & (values <= OPPORTUNITY) & (values == np.floor(values))
    bad = ~valid[entries.codes]
    if bad.any():
        at = int(np.argmax(bad))
        number = values[entries.codes[at]]
        cause = f'{place(at)}: the opportunity in "{model}" is'
        if listed := re.fullmatch(r"\d+ ?([^\w\s.]|_) ?\d+(?: ?\1 ?\d+)*", entries[at]):
            raise AmbiguityError(f"{cause} a list without {JOIN}.", {"kc_separator": listed[1]})
        raise AmbiguityError(
            f"{cause} {'text' if np.isnan(number) else f'{number:g}'}, not a whole number from 1 "
            f"to {OPPORTUNITY:,}. Mend it, or have them counted afresh.",
            _RECOUNT,
        )
    return compact(np.where(valid, values, 0).astype(np.int64))[entries.codes]
