"""Which columns of a wide matrix hold items, and whether its rows are students at all."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from skillfit.arrays import Ints
from skillfit.data.outcomes import STRANGE
from skillfit.errors import InputError
from skillfit.read.advice import AmbiguityError
from skillfit.read.header import best_matches, listing, loosely

_NO_ITEM = re.compile(
    r"group|sex|gender|female|male|age|class|school|section|condition|treatment|treated|attempt"
    r"|booklet|form|weight|total.*|sum.*|score|grade.*|passed|wave"
)
_STUDENT_LIKE = re.compile(r"(s|stu|student|pupil|learner|user|person|examinee)\d+")
_ITEM_LIKE = re.compile(r"(i|q|item|question|task|problem)s?(id|name|\d.*)?")
_UNNAMED = re.compile(r"(v|x|col|column|unnamed)?\d*")
# An item has no more distinct codes than this, blanks included.
_MOST_CODES = 6


def matching(table: str, patterns: Sequence[str], titles: list[str]) -> list[int]:
    """The columns that have one of the names, or fit one of the patterns with *."""
    found: set[int] = set()
    for pattern in patterns:
        wild = re.sub(r"[?\[]", r"[\g<0>]", pattern.casefold())
        fits = [at for at, title in enumerate(titles) if fnmatchcase(title.casefold(), wild)]
        if not (columns := fits if "*" in pattern else best_matches(pattern, titles)):
            raise InputError(f'{table} has no column that fits "{pattern}".')
        found.update(columns)
    return sorted(found)


def check_item_columns(table: str, titles: list[str], codes: Ints, outcomes: Ints) -> None:
    """Refuse columns that stand out among the items: by their values, or by their names."""
    distinct = 1 + (np.diff(np.sort(codes[:2000], axis=0), axis=0) != 0).sum(axis=0)
    strange, answered = (outcomes == STRANGE).any(axis=0), (outcomes >= 0).any(axis=0)
    varied = distinct > max(_MOST_CODES, 2 * np.median(distinct))
    other = strange & (varied | ~answered)
    if (~other).sum() < 3:
        return
    stems = [re.sub(r"\d+", "*", title) for title in titles]
    stem, count = Counter(np.array(stems)[~other].tolist()).most_common(1)[0]
    patterned = "*" in stem and count >= 0.75 * (~other).sum()
    numbered = np.mean(["*" in own for own in stems]) >= 0.9
    for at, title in enumerate(titles):
        odd = bool(title) and "*" not in stems[at] and (patterned or numbered)
        other[at] = (other[at] or odd or bool(_NO_ITEM.fullmatch(loosely(title)))) and not (
            patterned and stems[at] == stem
        )
    if not other.any() or not all(np.array(titles)[other]):
        return
    names = tuple(dict.fromkeys(np.array(titles)[other].tolist()))
    kept = list(dict.fromkeys(np.array(titles)[~other].tolist()))
    pattern = kept[0] if len(kept) == 1 else stem
    fits = (len(names) > 2 or len(kept) == 1) and matching(
        table, [pattern], titles
    ) == np.flatnonzero(~other).tolist()
    raise AmbiguityError(
        f"{table} has columns that do not look like items: {listing(names)}. Drop them, or choose "
        'the columns to keep, where "*" keeps all.',
        {"keep_columns": (pattern,)} if fits else {"drop_columns": names},
    )


def check_orientation(table: str, titles: list[str], corner: str, labels: Sequence[str]) -> None:
    """Refuse a matrix whose rows may be items. `labels` are the rows' names, blank if unknown."""

    def mostly(form: re.Pattern[str], names: Sequence[str]) -> bool:
        return sum(bool(form.fullmatch(loosely(name))) for name in names[:200]) > 0.9 * len(
            names[:200]
        )

    if mostly(_ITEM_LIKE, titles) or mostly(_STUDENT_LIKE, labels):
        return
    named = mostly(_ITEM_LIKE, [corner]) or mostly(_ITEM_LIKE, labels)
    unnamed = mostly(_UNNAMED, titles) or mostly(re.compile(r"\D+"), titles)
    wide = len(titles) >= 3 * len(labels) and len(labels) < 100
    if named or (mostly(_STUDENT_LIKE, titles) and len(titles) > len(labels)) or (unnamed and wide):
        raise AmbiguityError(
            f"{table} has {len(labels):,} rows and {len(titles):,} columns, and its rows may be "
            "items. Say whether they are items or students.",
            {"rows_are": "items"},
        )
