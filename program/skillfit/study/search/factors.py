"""What is known about items, as sets of items that a split can part from the rest."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from skillfit.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Levels:
    """`members` is (items, levels). Each level is a `value` of one of the `factors`.

    Levels that are `grouped` may also leave a KC together, if they belong to one factor.
    """

    members: sparse.csr_array
    factors: list[str]
    factor: Ints
    value: list[str]
    grouped: bool

    def among(self, items: Ints) -> tuple[Ints, sparse.csr_array]:
        """The levels that these items have, and their members as (levels, items)."""
        found = self.members[items]
        levels, level = np.unique(found.indices, return_inverse=True)
        shape = len(levels), len(items)
        return levels, sparse.csc_array((found.data, level, found.indptr), shape).tocsr()


def distinct_splits(members: sparse.csr_array, observations: Floats, least: int) -> Ints:
    """The first row for each way of parting the items, with `least` observations on each side."""
    inside = members @ observations
    usable = np.flatnonzero(np.minimum(inside, observations.sum() - inside) >= least)
    # Sums of random whole numbers tell sets apart, and a set from all but its complement.
    marks = np.random.default_rng(0).integers(2**36, size=len(observations)) * (observations > 0)
    mark = (members @ marks)[usable]
    return usable[np.sort(np.unique(np.minimum(mark, marks.sum() - mark), return_index=True)[1])]
