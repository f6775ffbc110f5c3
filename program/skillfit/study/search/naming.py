"""Readable names for the KCs that moves make."""

from collections.abc import Sequence
from itertools import count

import pandas as pd

from skillfit.data.tags import JOIN
from skillfit.study.search.moves import DIFFICULTY, MERGE, Move
from skillfit.study.search.splits import DATA

_PART, _REST = " / ", "other"
_OPPOSITE = {"harder": "easier", "easier": "harder"}
_LONGEST_PART, _LONGEST_NAME = 50, 120


def name_kcs(start: Sequence[str], moves: Sequence[Move], links: pd.DataFrame) -> list[str]:
    """The name of every KC by its number. KCs that stand together never share one.

    `links` has the problem and step of each link.
    """
    names, standing = list(start), set(start)
    for move in moves:
        old = [names[kc] for kc in move.before]
        standing -= set(old)
        for wanted in _new_names(move, old, links):
            numbered = (wanted if n == 1 else f"{wanted} ({n})" for n in count(1))
            names.append(next(name for name in numbered if name not in standing))
            standing.add(names[-1])
    return names


def _new_names(move: Move, old: list[str], links: pd.DataFrame) -> list[str]:
    reason, stem = move.reason, old[0]
    if move.kind == MERGE:
        return [_tidy(" + ".join(old), _LONGEST_NAME)]
    if reason.by != DATA:
        stem = stem.removesuffix(_PART + _REST)
        rest = _telling(reason.by, [reason.rest]) if reason.rest else _REST
        parts = [_telling(reason.by, reason.values), rest]
    elif reason.evidence == DIFFICULTY:
        parts = [reason.values[0], _OPPOSITE[reason.values[0]]]
    else:
        typical = links.iloc[[side.links[side.steps.argmax()] for side in move.sides]]
        parts = ("like " + typical["problem"] + " " + typical["step"]).tolist()
    return [stem + _PART + _tidy(part, _LONGEST_PART) for part in parts]


def _telling(factor: str, values: Sequence[str]) -> str:
    """A value such as 2 or b says little without its factor."""
    vague = all(len(value) < 3 or not any(map(str.isalpha, value)) for value in values)
    return f"{factor} " * vague + ", ".join(values)


def _tidy(text: str, longest: int) -> str:
    """One line, without the mark that joins a step's KCs."""
    text = " ".join(text.replace(JOIN, " ").split())
    return text if len(text) <= longest else text[: longest - 3].rstrip() + "..."
