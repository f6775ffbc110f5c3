"""Whether another seed could change the order of two candidates."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from skillfit.study.scores import fold_gaps, repeat_gaps
from skillfit.study.tally import RepeatScore

_CONFIDENCE = 0.995
# RMSEs that are surely this close are equal for any purpose, and more repeats would be wasted.
_NEGLIGIBLE = 5e-5
_FEWEST_REPEATS, _MOST_REPEATS = 4, 64
# A candidate's repeats hold at most this many tags between them, unless they are the fewest.
_TAGS_A_CANDIDATE = 500_000


def next_repeats(done: int, tags: int) -> int:
    """Twice as many, within the limits. That is `done` itself once no more are allowed."""
    most = min(max(_TAGS_A_CANDIDATE // tags, _FEWEST_REPEATS), _MOST_REPEATS)
    return min(max(2 * done, _FEWEST_REPEATS), most)


def is_settled(rival: Sequence[RepeatScore], leader: Sequence[RepeatScore]) -> bool:
    """Whether the rival is surely behind on the splits that both have, or surely as good as equal.

    A single repeat is judged by its folds. They vary more than repeats do, so that errs on the
    side of going on.
    """
    gaps = repeat_gaps(rival, leader)
    gaps = gaps if len(gaps) > 1 else fold_gaps(rival, leader)
    margin = stdtrit(len(gaps) - 1, _CONFIDENCE) * gaps.std(ddof=1) / np.sqrt(len(gaps))
    return bool(gaps.mean() > margin or abs(gaps.mean()) + margin < _NEGLIGIBLE)
