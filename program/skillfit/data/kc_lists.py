"""Cells that name several KCs."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from skillfit.data.log import Log
from skillfit.read.advice import AmbiguityError
from skillfit.read.cells import MISSING, among
from skillfit.read.header import listing, loosely

JOIN = "~~"
_QUOTED = r"""'[^']*'|"[^"]*\""""
_ENTRY = rf"{_QUOTED}|\d+(?:\.\d+)?"
# A list as Python, JSON, NumPy or R writes it.
_LIST = re.compile(
    rf"[\[{{]\s*+(?:(?:u?(?:{_ENTRY})|np\.str_\((?:{_QUOTED})\))[,\s]*+)*+[\]}}]"
    rf"|(?:c|list)?\((?:(?:{_QUOTED})[,\s]*+)++\)|c\([\d, ]+\)"
)
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\([^()]*\)", re.DOTALL)
_SEPARATORS = (";", "|", "\n", ",", "~", "+", "&", "/", ":", "_")
_WITHIN_NAMES = (" and ", " AND ", " ", "-")
_OTHER_MARKS = re.compile(r"<br ?/?>|(?<=\w) ?([^\w .-]+) ?(?=\w)")
# What tells the columns of one list apart: skill1, skill_b, secondary_skill.
_PLACE = re.compile(r"\d+|primary|secondary|tertiary|main|first|second|third|[ _.][a-e]$")


def split_kcs(cell: str, separator: str | None = None) -> list[str]:
    """~~ always separates. With a `separator`, so does that, and brackets round the list go."""
    if separator != JOIN and _LIST.fullmatch(cell):
        entries = re.findall(_ENTRY, cell)
        return [name for entry in entries if (name := _unquoted(entry).strip())]
    if separator and separator != JOIN:
        cell = (cell[1:-1] if _BRACKETED.fullmatch(cell) else cell).replace(separator, JOIN)
        cell = re.sub(rf'(^|{JOIN})\s*"([^"]*)"\s*(?={JOIN}|$)', r"\1\2", cell)
    return [part.strip() for part in cell.split(JOIN) if part.strip()]


def _unquoted(entry: str) -> str:
    """JSON may spell a letter as \\u00e4."""
    name = entry[1:-1] if entry[0] in "'\"" else entry
    return re.sub(
        r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), name
    )


def check_separators(place: str, cells: Sequence[str]) -> None:
    """Refuse distinct cells that may be lists, because their parts are also used elsewhere."""
    cells = [cell for cell in cells if cell not in MISSING and not _LIST.fullmatch(cell)]
    if any(re.search(f"(?<!~){JOIN}(?!~)", cell) for cell in cells):
        return
    marks = Counter(mark[1] or mark[0] for cell in cells for mark in _OTHER_MARKS.finditer(cell))
    for separator in dict.fromkeys([*dict(marks.most_common(3)), *_SEPARATORS, *_WITHIN_NAMES]):
        if not any(separator in cell for cell in cells):
            continue
        lists = [parts for cell in cells if (parts := split_kcs(cell, separator))]
        if joined := _joined(lists, separator):
            example = separator.join(joined[0])
            raise AmbiguityError(
                f'{place} has cells such as "{example[:60]}", which may be several KCs separated '
                f'by "{separator}". If each is one KC, give "{JOIN}" as the separator instead.',
                {"kc_separator": separator},
            )


def check_further_columns(log: Log, at: int) -> None:
    """Refuse columns such as skill2, if they go on with the KCs of column `at`.

    Another KC model would fill its rows, with names of its own or with the same name on a row.
    """
    names = log.header.names
    stems = [loosely(_PLACE.sub("", name.lower())) for name in names]
    further = []
    for other in (other for other in log.other_columns if stems[other] == stems[at]):
        first, second = log.table.read([at, other])
        filled = ~among(second, MISSING)
        codes = first.categories.get_indexer(second.categories)[second.codes][filled]
        sparser = 0 < filled.sum() < 0.9 * (~among(first, MISSING)).sum()
        if ((codes >= 0).any() or sparser) and np.mean(codes == first.codes[filled]) < 0.1:
            further.append(names[other])
    if further:
        raise AmbiguityError(
            f'{log.table.name} seems to go on with the KCs of "{names[at]}" in {listing(further)}. '
            f'If only the first column counts, give "{JOIN}" as the separator instead.',
            {"columns": {"kc": "+".join([names[at], *further])}},
        )


def _joined(lists: list[list[str]], separator: str) -> list[list[str]]:
    """The more usual a character is within names, the more evidence it takes."""
    alone = {parts[0] for parts in lists if len(parts) == 1}
    uses = Counter(part for parts in lists for part in set(parts))
    several = [parts for parts in lists if len(parts) > 1]
    whole = [parts for parts in several if alone.issuperset(parts)]
    if separator in _WITHIN_NAMES:
        return whole if len(whole) >= max(2, len(several) / 2) else []
    if separator in ";|\n":
        whole = [parts for parts in several if alone.intersection(parts)]
    elif len(whole) == 1 < len(several) and separator == "_":
        whole = []
    # Where no KC stands alone, one that comes first in one cell and later in another shows a list.
    moves = {parts[0] for parts in several} & {part for parts in several for part in parts[1:]}
    shared = [parts for parts in several if all(uses[part] > 1 for part in parts)]
    # No list names a KC twice, as the name 1_1 would.
    numbered = "".join(uses).isdecimal() and all(len(set(p)) == len(p) for p in several)
    listlike = separator in ";|\n" or (
        moves and (separator == "," or (separator == "_" and numbered))
    )
    return whole or (shared if listlike and 2 * len(shared) > len(several) else [])
