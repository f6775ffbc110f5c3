"""KC models from a table of items: DataShop's KC-model export, or one made in a spreadsheet."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd

from skillfit.data.kc_lists import check_separators, split_kcs
from skillfit.errors import InputError
from skillfit.read import header as names
from skillfit.read import usual_names as usual
from skillfit.read.cells import MISSING, among, numbers
from skillfit.read.header import Header, listing
from skillfit.read.options import ReadOptions
from skillfit.read.sources import open_table
from skillfit.read.table import Table

# Past this share of the items, a table was probably made for other data.
_MOST_UNMATCHED = 0.1
# The apostrophe that keeps a spreadsheet from running a name as a formula.
_GUARD = re.compile(r"^'(?=['\s]*[-=+@])")
_STEP_ID = r"[0-9a-f]{32}"
_PART_NAMES = {
    "problem_hierarchy": (names.HIERARCHY,),
    "problem": (names.PROBLEM, *usual.PROBLEM),
    "step": (names.STEP, *usual.STEP),
}


@dataclass(frozen=True, eq=False)
class KcTable:
    """`models` has a list of KCs for each item. `step_ids` pairs DataShop's IDs with items."""

    table: Table
    models: dict[str, list[list[str]]]
    step_ids: pd.DataFrame | None
    note: str


def read_kc_table(options: ReadOptions, items: pd.DataFrame, data: Header) -> KcTable:
    """Join the table to the `items` of the data, whose columns `data` describes."""
    table = open_table(options.kc_table, ReadOptions())
    header = table.meanings({})
    keys = _key_columns(header, data)
    cells = dict(zip(keys, table.read(list(keys.values())), strict=True))
    cells = {part: column for part, column in cells.items() if not among(column, [""]).all()}
    if not cells.keys() & {"problem", "step"}:
        wanted = listing(data.names[at] for at in data.item_columns().values())
        raise InputError(
            f"{table.name} has no column that names the items of {data.table}; give it the "
            f"columns {wanted}. {header.list_columns()}"
        )
    rows = pd.DataFrame(cells).astype(str)
    pairs = _match(rows, items[list(cells)])
    note = _account(table.name, data.table, pairs, rows, items[list(cells)])
    models: dict[str, list[list[str]]] = {}
    for name, kcs in _read_models(table, header, list(keys.values()), options).items():
        _check_conflicts(table, header, pairs, kcs, list(cells))
        models[name] = [[] for _ in range(len(items))]
        for row, item in pairs.itertuples(index=False):
            models[name][item] += kcs[row]
    return KcTable(table, models, _step_ids(table, header, pairs), note)


def _key_columns(header: Header, data: Header) -> dict[str, int]:
    """The table's column for each part of an item that the data have."""
    parts = data.item_columns()
    keys = {part: header.find(data.names[at], *_PART_NAMES[part]) for part, at in parts.items()}
    last = list(parts)[-1]
    if keys[last] is None:
        keys[last] = header.find(*usual.ITEM)
    if len(parts) == 1 and keys[last] is None:
        keys[last] = header.find(*_PART_NAMES["step"], *_PART_NAMES["problem"])
    return {part: at for part, at in keys.items() if at is not None}


def _match(rows: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """Pairs of `row` and `item`. What is not spelt alike may still match once respelt."""

    def join(rows: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
        return rows.reset_index(names="row").merge(items.reset_index(names="item"))[["row", "item"]]

    if "problem_hierarchy" in rows:
        # DataShop writes "(Unit) Area" in this table, and "Unit Area" in the data.
        rows, items = (
            f.replace({"problem_hierarchy": "[()]"}, "", regex=True) for f in (rows, items)
        )
    alike = join(rows, items)
    rows, items = rows.drop(alike["row"]), items.drop(alike["item"])
    if rows.empty or items.empty:
        return alike
    respelt = items.map(_unformatted)
    # Two names that respell alike cannot be told apart.
    spellings = (~items.duplicated()).groupby([respelt[part] for part in respelt]).transform("sum")
    return pd.concat(
        [alike, join(rows.map(_unformatted), respelt[spellings == 1])], ignore_index=True
    )


def _unformatted(name: str) -> str:
    """Without what a spreadsheet changes: the guard before a formula, zeros, case and spaces."""
    name = " ".join(_GUARD.sub("", unicodedata.normalize("NFKC", name)).split()).casefold()
    return f"{float(name):.15g}" if re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+", name) else name


def _account(
    table: str, data: str, pairs: pd.DataFrame, rows: pd.DataFrame, items: pd.DataFrame
) -> str:
    """Rows to spare are natural where the data are a sample, unless items lack rows as well."""
    spare, lacking = rows.drop(pairs["row"]), items.drop(pairs["item"])
    note = (
        f"{table} matches {len(items) - len(lacking):,} of the {len(items):,} items of {data}; "
        f"{len(lacking):,} items have no row, and {len(spare):,} of its {len(rows):,} rows no item."
    )
    shares = len(lacking) / len(items), len(spare) / len(rows)
    if shares[0] > _MOST_UNMATCHED or (shares[0] and shares[1] > _MOST_UNMATCHED):
        one, other = (listing(map(" / ".join, f.to_numpy()[:2])) for f in (lacking, spare))
        raise InputError(
            f"{note} The data have {one}{f', and the table has {other}' * len(spare[:1])}. Check "
            "that both come from one data set. An item that has no KC needs a row with a blank KC."
        )
    return note


def _read_models(
    table: Table, header: Header, keys: list[int], options: ReadOptions
) -> dict[str, list[list[str]]]:
    """The KCs on each row, by KC model. DataShop's empty template column is no model."""
    columns = {name: model.kcs for name, model in header.kc_models.items()}
    for name, (first, *_) in columns.items():
        # pandas numbers the repeats of "KC", and people the columns of further KCs.
        columns[name] = (
            columns[name] if names.is_qualified(header.names[first]) else header.find_all(name)
        )
    if not columns:
        skipped = keys + header.like(["Step ID", "", "Row", *_PART_NAMES])
        others = [at for at in range(len(header.names)) if at not in skipped]
        numbered = [at for at in others if re.fullmatch(r"(?i)(kc|skill)\W*\d+", header.names[at])]
        if (marks := _read_q_matrix(table, others)) is not None:
            return {PurePath(table.name).stem: marks}
        if numbered or len(others) == 1:
            columns = {"KC" if numbered else header.names[others[0]].strip(): numbered or others}
    table.read([at for group in columns.values() for at in group])
    models = {name: _read_lists(table, group, options) for name, group in columns.items()}
    models = {name: kcs for name, kcs in models.items() if any(kcs)}
    if not models:
        raise InputError(
            f'{table.name} has no KC in a column such as "KC (My model)". {header.list_columns()}'
        )
    return models


def _read_q_matrix(table: Table, columns: list[int]) -> list[list[str]] | None:
    """A column for each KC, with 1 for the items that need it."""
    cells = table.read(columns)
    marks = [np.where(among(column, MISSING), 0, numbers(column)) for column in cells]
    if len(columns) < 2 or not np.isin(marks, (0, 1)).all():
        return None
    return [
        [table.header[columns[at]] for at in np.flatnonzero(row)] for row in np.transpose(marks)
    ]


def _read_lists(table: Table, columns: list[int], options: ReadOptions) -> list[list[str]]:
    cells = [[_GUARD.sub("", cell) for cell in column] for column in table.read(columns)]
    if not options.kc_separator and len(columns) == 1 and "Step ID" not in table.header:
        check_separators(f'"{table.header[columns[0]]}" in {table.name}', sorted(set(cells[0])))
    return [
        [kc for cell in row if cell not in MISSING for kc in split_kcs(cell, options.kc_separator)]
        for row in zip(*cells, strict=True)
    ]


def _check_conflicts(
    table: Table, header: Header, pairs: pd.DataFrame, kcs: list[list[str]], parts: list[str]
) -> None:
    """Several rows of one item add up, unless the table says that they are different steps."""
    finer = [header.find(*_PART_NAMES[part]) for part in _PART_NAMES if part not in parts]
    columns = table.read([at for at in (header.find("Step ID"), *finer) if at is not None])
    if not columns or not pairs["item"].duplicated().any():
        return
    steps: dict[int, dict[tuple[int, ...], set[str]]] = {}
    for row, item in pairs.itertuples(index=False):
        step = tuple(column.codes[row] for column in columns)
        steps.setdefault(item, {}).setdefault(step, set()).update(kcs[row])
    for item, found in steps.items():
        if len({frozenset(own) for own in found.values()}) > 1:
            raise InputError(
                f"{table.place(int(pairs['row'][pairs['item'] == item].max()))}: the data cannot "
                "tell this step from an earlier one that has other KCs; give both the same KCs."
            )


def _step_ids(table: Table, header: Header, pairs: pd.DataFrame) -> pd.DataFrame | None:
    """Only whole IDs count: a spreadsheet turns one of nothing but digits into a number."""
    if (at := header.find("Step ID")) is None:
        return None
    ids = pd.DataFrame(
        {"step_id": np.asarray(table.column(at)[pairs["row"]]), "item": pairs["item"]}
    )
    ids = ids[ids["step_id"].str.fullmatch(_STEP_ID)].drop_duplicates(ignore_index=True)
    return ids if len(ids) else None
