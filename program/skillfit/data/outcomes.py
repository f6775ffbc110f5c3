"""What an outcome word means."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from skillfit.arrays import Floats, Ints, Mask, group_numbers
from skillfit.errors import InputError
from skillfit.read.advice import AmbiguityError
from skillfit.read.cells import MISSING, among, apply, numbers
from skillfit.read.header import listing
from skillfit.read.options import ReadOptions, listed
from skillfit.read.table import Table

CORRECT, INCORRECT, HINT, UNSCORED, STRANGE = 1, 0, 2, -1, -2
WORDS = {CORRECT: "correct", INCORRECT: "incorrect", HINT: "hint", UNSCORED: "unknown"}
# The share of a log's rows that may have unknown outcomes, which stay out of the fit.
RARE = 0.01

_USUAL = {
    **dict.fromkeys(("correct", "ok", "right", "1", "true", "t"), CORRECT),
    **dict.fromkeys(("incorrect", "error", "bug", "wrong", "0", "false", "f"), INCORRECT),
    **dict.fromkeys(("unknown", "study", *(word.lower() for word in MISSING)), UNSCORED),
}
_HINT = re.compile(
    r"((initial|next|previous)[ _-])?(hint|help)([ _-](request|msg|level[ _-]change))?"
)
_MEANINGS = {"correct": CORRECT, "incorrect": INCORRECT, "missing": UNSCORED}
# What other words probably mean; the first match counts. This only ever becomes advice.
_GUESSES = (
    ("missing", r"skip|omit|blank|missing|pending|ungraded|not (answ|reach|att|scor|grad)"),
    ("missing", r"no (answer|response)|unanswered|^[-?*\u2013]+$|^#"),
    ("incorrect", r"incorre|wrong|fail|partial|almost|fals|faux|fout|\berr|\bbad|reject|^miss$"),
    ("incorrect", r"\b(not|nicht)\b|^(no |non|un|in|on)(?=.?(corr|pass|succ|solv|valid|met|juis))"),
    ("incorrect", r"^(n|no|nein|non|x|[\u2717\u2718\u274c])$"),
    ("correct", r"\b(no|without|w/o) ?(hint|help)|un(aided|assisted|helped|hinted)"),
    ("incorrect", r"hint|help|timeout|timed out|gave ?up"),
    ("correct", r"corre|right|pass|succe|solved|good|valid|accept|richtig|wahr|vrai|juste|verdad"),
    ("correct", r"^(y|yes|ja|oui|si|[+\u2713\u2714\u2705])$"),
)
_MISSING_NUMBER = re.compile(r"-\d+|9+[6-9]|9")
_MOST_NAMED = 8
# With this many right answers and blanks, it is no accident that none is wrong.
_MANY = 50


def _plain(word: str) -> str:
    """Lower case, and 1.0, 1,00 or 1E+00 as 1."""
    text = unicodedata.normalize("NFKC", word).strip().lower()
    number = _number(text)
    return text if number is None else f"{number + 0:.12g}"


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", ".").removesuffix("%"))
    except ValueError:
        return None
    return number if np.isfinite(number) and text.isascii() else None


class OutcomeWords:
    """A word counts only as a whole. The user's codes come first, and then the threshold."""

    def __init__(self, options: ReadOptions) -> None:
        self._own: dict[str, int] = {}
        self._threshold = options.correct_from
        for meaning, given in options.codes.items():
            for word in map(_plain, listed(given)):
                if self._own.setdefault(word, _MEANINGS[meaning]) != _MEANINGS[meaning]:
                    raise InputError(f'The code "{word}" is given two meanings; keep one.')

    def __call__(self, text: str) -> int:
        word = _plain(text)
        if word in self._own:
            return self._own[word]
        if self._threshold is not None and (number := _number(word)) is not None:
            return CORRECT if number >= self._threshold else INCORRECT
        return _USUAL.get(word, HINT if _HINT.fullmatch(word) else STRANGE)


def read_outcomes(
    table: Table, at: int, student: pd.Categorical, options: ReadOptions, allowed: float = RARE
) -> tuple[Ints, list[str]]:
    """CORRECT, INCORRECT, HINT or UNSCORED for each row, and a note on any unknown values.

    Unknown values are refused past the `allowed` share of the rows, or if they stand beside one
    known outcome only: then they are the file's own way to say right or wrong.
    """
    column = table.column(at)
    outcomes = apply(column, OutcomeWords(options), np.int8)
    strange = outcomes == STRANGE
    if not strange.any():
        blank = among(column, [""]).sum()
        only_right = blank >= _MANY and not options.codes and _known(outcomes) == {CORRECT}
        if only_right and (outcomes == CORRECT).sum() >= _MANY:
            raise AmbiguityError(
                f'"{table.header[at]}" in {table.name} has {blank:,} blanks and no wrong answer. '
                "Say whether a blank means incorrect or missing.",
                {"codes": {"incorrect": ("",)}},
            )
        return outcomes, []
    words, private = _unknown_words(column, strange, student)
    found = f"{strange.sum():,} of {len(strange):,} rows have an unknown outcome"
    if strange.mean() > allowed or len(_known(outcomes)) < 2:
        place = f'{table.place(int(np.argmax(strange)))}: {found} in "{table.header[at]}"'
        items = table.read(list(table.meanings(options.columns).item_columns().values()))
        item = group_numbers(*(part.codes for part in items)) if items else np.zeros_like(outcomes)
        least = least_points(item, numbers(column))
        raise unknown_codes(place, words, outcomes, float(strange.mean()), private, least)
    outcomes[strange] = UNSCORED
    return outcomes, [f"{found} ({_name(words, private)}), and count as having none."]


def least_points(item: Ints, points: Floats) -> float | None:
    """The least that an item is worth, if each gives all of its points or none."""
    worth = pd.Series(points[points > 0]).groupby(item[points > 0])
    return float(worth.min().min()) if len(worth) > 1 and worth.nunique().max() == 1 else None


def _known(outcomes: Ints) -> set[int]:
    return {outcome for outcome in (CORRECT, INCORRECT) if (scores(outcomes) == outcome).any()}


def _unknown_words(
    column: pd.Categorical, strange: Mask, student: pd.Categorical
) -> tuple[list[str], list[str]]:
    """All of them, and those that could be personal: text of one student, unless a plain word."""
    users = pd.Series(student.codes[strange]).groupby(column[strange], observed=True).nunique()
    stray = strange.mean() < 0.5

    def is_code(word: str) -> bool:
        if _number(word) is not None:
            return stray or word not in student.categories
        plain = guess(word) is not None and len(word.split()) <= 3
        return stray and word not in student.categories and (plain or word.isalpha())

    private = [word for word in users.index[users == 1] if not is_code(word)]
    return users.index.tolist(), private if len(student.categories) > 1 or len(users) > 2 else []


def _can_be_shown(word: str) -> bool:
    if (number := _number(word)) is not None:
        return abs(number) < 1000
    return bool(re.fullmatch(r"[^@\d]{1,40}\d{0,2}[^@\d]{0,12}|\d\d? ?/ ?\d\d?", word))


def _name(words: Sequence[str], private: Sequence[str]) -> str:
    shown = [word for word in sorted(words) if _can_be_shown(word)]
    if private or len(shown) < len(words) or len(words) > _MOST_NAMED:
        hidden = set(private)
        shown = [w for w in shown if w not in hidden and _number(w) is not None]
        examples = f", such as {listing(shown[:3])}" if shown else ""
        return f"{len(words):,} different value{'s' * (len(words) > 1)}{examples}"
    return listing(shown)


def guess(word: str) -> str | None:
    """The likely meaning of a word: correct, incorrect or missing."""
    if points := re.fullmatch(r"(\d+) ?/ ?(\d+)", word):
        return "correct" if points[1] == points[2] else "incorrect"
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\w)[_-]", " ", word).lower()
    return next((meaning for meaning, form in _GUESSES if re.search(form, spaced)), None)


def unknown_codes(
    place: str,
    words: Sequence[str],
    outcomes: Ints,
    share: float,
    private: Sequence[str] = (),
    threshold: float | None = None,
) -> InputError:
    """The refusal of `words`, which fill `share` of the cells, beside other `outcomes`."""
    cause, known = f"{place}: {_name(words, private)}.", _known(outcomes)
    words = sorted({_plain(word) if _number(word) is not None else word for word in words})
    meanings = {word: guess(word) for word in words if _number(word) is None}
    # On a longer scale, 9 is a score like any other.
    if len(words) - len(meanings) <= 6:
        meanings |= {word: "missing" for word in words if _MISSING_NUMBER.fullmatch(word)}
    if share <= RARE and len(known) == 2:
        meanings |= {word: "missing" for word in words if (_number(word) or 0) > 2}
    marks = {word: float(word) for word in words if word not in meanings}
    too_many = len(meanings) > _MOST_NAMED or max(marks.values(), default=0) >= 1000
    if private or too_many or not all(map(_can_be_shown, meanings)):
        return InputError(
            f"{cause} Outcomes are correct, incorrect and hint, or 1 and 0; check that this is "
            "the right column, and mend those cells."
        )
    advice: dict[str, object] = {}
    if list(marks) == ["2"] and known == {CORRECT}:
        # Of 1 and 2, either may mean correct. That is usually the more frequent.
        twos_lead = share > (outcomes == CORRECT).mean()
        meanings |= {"2": "correct", "1": "incorrect"} if twos_lead else {"2": "incorrect"}
    elif list(marks) == ["2"]:
        meanings["2"] = "correct"
    elif marks:
        advice["correct_from"] = threshold or max(1.0, *marks.values())
        cause += " A threshold says from which score on an answer counts as correct."
    elif (
        len(known) < 2
        and (sign := {"-1", "-"} & meanings.keys())
        and len(meanings) + len(known) == 2
    ):
        # Beside 0, -1 is how Access and Visual Basic write true.
        meanings[sign.pop()] = "correct" if known == {INCORRECT} else "incorrect"
    absent = [m for m in ("correct", "incorrect") if _MEANINGS[m] not in known and not marks]
    absent = [meaning for meaning in absent if meaning not in meanings.values()]
    codes: dict[str, tuple[str, ...]] = {}
    for word, meaning in meanings.items():
        meaning = meaning or (absent.pop(0) if absent else "missing")
        codes[meaning] = (*codes.get(meaning, ()), word)
    return AmbiguityError(
        f"{cause} Say what the values mean; what follows is a guess, so check it.",
        {"codes": codes} | advice,
    )


def scores(outcomes: Ints) -> Ints:
    """1 for correct, 0 for incorrect or a hint, and UNSCORED for the rest."""
    return np.where(outcomes == HINT, np.int8(INCORRECT), outcomes)
