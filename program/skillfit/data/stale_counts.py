"""Opportunities that were counted for other KCs than those they now stand beside.

Gaps alone show nothing, since samples and extracts have them too.
"""

import numpy as np

from skillfit.arrays import Ints, Mask, changes, group_numbers, stable_order
from skillfit.data.tags import Tags
from skillfit.read.advice import AmbiguityError

# A KC's counts are stale with this many signs, on this share of its steps.
_LEAST_SIGNS, _LEAST_SHARE = 3, 0.02
# Each KC is judged on this many of its steps at most.
_SAMPLE = 500


def check_opportunities(place: str, tags: Tags, student: Ints, named: Mask) -> None:
    """`student` and `named`, which marks the steps that have one, have a value a step."""
    student, kc, number = student.repeat(tags.count), tags.kc.codes, tags.opportunity
    if not named.all():
        student, kc, number = (part[named.repeat(tags.count)] for part in (student, kc, number))
    order = stable_order(student, kc, number)
    student, kc, number = student[order], kc[order], number[order]
    del order
    jump = np.where(changes(student, kc), number, np.diff(number, prepend=number[:1]))
    kcs = len(tags.kc.categories)
    least = np.maximum(_LEAST_SIGNS, _LEAST_SHARE * np.bincount(kc, minlength=kcs))
    stale = np.bincount(kc[jump == 0], minlength=kcs) >= least
    fault = "repeat within a student, as after a merge of KCs or of files"
    if not stale.any() and (jump > 1).any():
        stale = _filled_gaps(student, kc, number, jump > 1, kcs) >= least
        fault = "skip the numbers that another KC has, as after a split"
    if stale.any():
        raise AmbiguityError(
            f'{place} do not belong to its KCs: those of "{tags.kc.categories[np.argmax(stale)]}" '
            f"{fault}. They can be counted afresh.",
            {"recount": True},
        )


def _filled_gaps(student: Ints, kc: Ints, number: Ints, gap: Mask, kcs: int) -> Ints:
    """For each KC, how many of its gaps hold a number of a KC that it never shares one with.

    Unrelated KCs all count from 1, so they share numbers. It is 0 unless most gaps are so filled.
    """
    from scipy import sparse

    slot = group_numbers(np.r_[student, student[gap]], np.r_[number, number[gap] - 1])
    held, wanted = (
        sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), (slot.max() + 1, kcs))
        for rows, columns in ((slot[: len(kc)], kc), (slot[len(kc) :], kc[gap]))
    )
    filled = np.zeros(kcs, np.intp)
    gaps = np.bincount(kc[gap], minlength=kcs)
    held_by_kc, wanted_by_kc = held.tocsc(), wanted.tocsc()
    for one in np.flatnonzero(gaps >= _LEAST_SIGNS):
        own, missed = (
            m.indices[m.indptr[one] : m.indptr[one + 1]] for m in (held_by_kc, wanted_by_kc)
        )
        apart = np.bincount(held[own[:_SAMPLE]].indices, minlength=kcs) == 0
        fillers = held[missed[:_SAMPLE]]
        share = (fillers @ apart).mean()
        filled[one] = gaps[one] * (share >= 0.9)
    return filled
