"""What a model keeps of students' practice, so that counts can go on."""

import zlib

import numpy as np
import pandas as pd

from skillfit.afm.terms import FAILURES, SUCCESSES
from skillfit.arrays import ranges, runs, stable_order
from skillfit.data.outcomes import UNSCORED
from skillfit.data.steps import Steps

# Two logs begin alike if this share of students x KCs agree in their first few outcomes.
_AGREEMENT, _OPENING = 0.95, 8


def history_of(steps: Steps, kc_model: str) -> pd.DataFrame:
    """A row for each student and KC: the first and last opportunity, and the outcomes' counts.

    `first_item` (a checksum, 0 without items) and `first_outcomes` (a bit each) show whether
    another file begins with the same steps.
    """
    tags = steps.tags(kc_model)
    student = steps.student.codes[tags.step]
    order = stable_order(student, tags.kc.codes, tags.opportunity)
    starts, lengths = runs(student[order], tags.kc.codes[order])
    first, correct = order[starts], steps.correct[tags.step[order]]
    place = np.minimum(ranges(np.zeros_like(starts), lengths), _OPENING).astype(np.uint16)
    first_item = np.zeros(len(starts), np.uint16)
    if steps.item is not None:
        codes, items = pd.factorize(steps.item[tags.step[first]])
        names = steps.items.iloc[items].itertuples(index=False)
        sums = [zlib.crc32("".join(name).encode()) % 65_535 + 1 for name in names]
        first_item = np.array(sums, np.uint16)[codes]
    table = {
        "student": steps.student[tags.step[first]],
        "kc": tags.kc[first],
        "first_opportunity": tags.opportunity[first],
        "opportunity": tags.opportunity[order[starts + lengths - 1]],
        SUCCESSES: np.add.reduceat(correct == 1, starts, dtype=np.int32),
        FAILURES: np.add.reduceat(correct == 0, starts, dtype=np.int32),
        "first_item": first_item,
        "first_outcomes": np.bitwise_or.reduceat((correct == 1) << place, starts).astype(np.uint8),
    }
    return pd.DataFrame(table)


def carried_over(steps: Steps, kc_model: str, fitted: pd.DataFrame) -> pd.DataFrame:
    """The rows of the `fitted` history whose practice these steps continue.

    Opportunities from the file show that themselves. Counted ones all start at 1, so those
    continue unless the steps begin as the fitted ones did, and thus hold that practice again.
    """
    both = fitted.merge(history_of(steps, kc_model), on=["student", "kc"], suffixes=("", "_new"))
    if not steps.starts_counts(kc_model):
        return both[both["first_opportunity_new"] > both["opportunity"]]
    signs = []
    if both["first_item"].any() and both["first_item_new"].any():
        signs.append(both["first_item"] == both["first_item_new"])
    if (steps.correct != UNSCORED).any():
        own = both["opportunity"].astype(int) - both["first_opportunity"] + 1
        compared = 2 ** np.minimum(own, both["opportunity_new"]).clip(0, _OPENING) - 1
        signs.append((both["first_outcomes"] ^ both["first_outcomes_new"]) & compared == 0)
    signs = signs or [both["opportunity"] == both["opportunity_new"]]
    return both[:0] if all(sign.mean() >= _AGREEMENT for sign in signs) else both
