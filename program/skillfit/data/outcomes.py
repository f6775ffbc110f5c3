"""What an outcome word means."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from skillfit.arrays import Ints
from skillfit.errors import InputError
from skillfit.read.cells import (
    MISSING,
    apply,
)
from skillfit.read.header import listing
from skillfit.read.table import Table

CORRECT, INCORRECT, HINT, UNSCORED, STRANGE = 1, 0, 2, -1, -2
WORDS = {CORRECT: "correct", INCORRECT: "incorrect", HINT: "hint", UNSCORED: "unknown"}

_USUAL = {
    **dict.fromkeys(("correct", "ok", "1", "true", "t"), CORRECT),
    **dict.fromkeys(("incorrect", "error", "bug", "0", "false", "f"), INCORRECT),
    **dict.fromkeys(("unknown", "study", *(word.lower() for word in MISSING)), UNSCORED),
}
_MEANINGS = {"correct": CORRECT, "incorrect": INCORRECT, "missing": UNSCORED}
CODE_OPTIONS = "--correct-code, --incorrect-code and --missing-code"


def _plain(word: object) -> str:
    """Lower case, and 1.0, 1,00 or 1E+00 as 1."""
    text = str(word).strip().lower()
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return text
    return str(int(number)) if number.is_integer() and text.isascii() else text


class OutcomeWords:
    """DataShop's folding of outcomes, with the user's own codes taking precedence."""

    def __init__(self, codes: Mapping[str, object]) -> None:
        own: dict[str, int] = {}
        for meaning, given in codes.items():
            for word in map(_plain, given if isinstance(given, list | tuple | set) else [given]):
                if own.setdefault(word, _MEANINGS[meaning]) != _MEANINGS[meaning]:
                    raise InputError(f'The code "{word}" is given two meanings; keep one.')
        self._words = _USUAL | own

    def __call__(self, text: str) -> int:
        word = _plain(text)
        return self._words.get(word, HINT if "hint" in word or "help" in word else STRANGE)


def name_words(words: list[str]) -> str:
    """Words for a message. Many or long values may be students' answers, which stay private."""
    if len(words) > 6 or any(len(word) > 12 for word in words):
        return f"{len(words):,} different values"
    return listing(sorted(words))


def read_outcomes(table: Table, column: pd.Categorical, codes: Mapping[str, object]) -> Ints:
    """CORRECT, INCORRECT, HINT or UNSCORED for each row.

    A few strange words are left unscored. Where they are most rows, or stand beside one known
    outcome only, they are the file's own way to say right or wrong, and a fit would mislead.
    """
    meaning = OutcomeWords(codes)
    outcomes = apply(column, meaning, np.int8)
    strange = outcomes == STRANGE
    one_sided = not ((outcomes == CORRECT).any() and (scores(outcomes) == INCORRECT).any())
    if strange.any() and (one_sided or strange.sum() > (outcomes >= 0).sum()):
        words = name_words([label for label in column.categories if meaning(label) == STRANGE])
        table.refuse(
            strange,
            f"{strange.sum():,} of {len(strange):,} rows have an unknown outcome ({words}). Use "
            f"correct, incorrect and hint, or say what the values mean with {CODE_OPTIONS}.",
        )
    outcomes[strange] = UNSCORED
    return outcomes


def scores(outcomes: Ints) -> Ints:
    """1 for correct, 0 for incorrect or a hint, and UNSCORED for the rest."""
    return np.where(outcomes == HINT, np.int8(INCORRECT), outcomes)
