"""Cells that name several KCs."""

import re
from collections import Counter
from collections.abc import Sequence

from skillfit.read.advice import AmbiguityError
from skillfit.read.cells import MISSING

JOIN = "~~"
_QUOTED = r"""'[^']*'|"[^"]*\""""
_ENTRY = rf"{_QUOTED}|\d+(?:\.\d+)?"
# A list as Python, JSON, NumPy or R writes it.
_LIST = re.compile(
    rf"[\[{{]\s*+(?:(?:{_ENTRY})[,\s]*+)*+[\]}}]|c?\((?:(?:{_QUOTED})[,\s]*+)++\)|c\([\d, ]+\)"
)
_BRACKETED = re.compile(r"\[.*\]|\{.*\}", re.DOTALL)
_SEPARATORS = (";", "|", "\n", ",", "~", "+", "&", "/", ":", "_", " and ", " ", "-")


def split_kcs(cell: str, separator: str | None = None) -> list[str]:
    """~~ always separates. With a `separator`, so does that, and brackets round the list go."""
    if separator != JOIN and _LIST.fullmatch(cell):
        entries = re.findall(_ENTRY, cell)
        return [name for entry in entries if (name := _unquoted(entry).strip())]
    if separator and separator != JOIN:
        cell = (cell[1:-1] if _BRACKETED.fullmatch(cell) else cell).replace(separator, JOIN)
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
    if any(JOIN in cell for cell in cells):
        return
    for separator in _SEPARATORS:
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


def _joined(lists: list[list[str]], separator: str) -> list[list[str]]:
    """The more usual a character is within names, the more evidence it takes."""
    alone = {parts[0] for parts in lists if len(parts) == 1}
    uses = Counter(part for parts in lists for part in set(parts))
    several = [parts for parts in lists if len(parts) > 1]
    whole = [parts for parts in several if alone.issuperset(parts)]
    if separator in (" and ", " ", "-"):
        return whole if len(whole) >= max(2, len(several) / 2) else []
    if separator in ";|\n":
        whole = [parts for parts in several if alone.intersection(parts)]
    # Where no KC stands alone, one that comes first in one cell and later in another shows a list.
    moves = {parts[0] for parts in several} & {part for parts in several for part in parts[1:]}
    shared = [parts for parts in several if all(uses[part] > 1 for part in parts)]
    listlike = separator in ";|\n" or (moves and (separator == "," or "".join(uses).isdecimal()))
    return whole or (shared if listlike and 2 * len(shared) > len(several) else [])
