"""Whether practice on one thing goes with success on another, for all pairs at once."""

import numpy as np
from scipy import sparse

from skillfit.arrays import Floats, Ints, runs, sum_by

# The table of earlier practice has at most this many cells.
_CELLS = 5_000_000


def carry_over(
    position: Ints, label: Ints, labels: int, count: Floats, residual: Floats, weight: Floats
) -> Floats:
    """(labels, labels) z scores, symmetric, of adding one label's count to the other's steps.

    The arguments are in the log's order, and `position` starts from 0 with each student. Each
    label is allowed its own intercept and its own slope on `count`. For a large table, a
    student's practice is brought up to date only every few steps.
    """
    stride = -(-len(label) * labels // _CELLS)
    # Row 0 stands for all steps that have nothing before them.
    opens = (position % stride == 0) & (position > 0)
    row = np.cumsum(opens)
    rows = int(row[-1]) + 1
    starts, sizes = runs(np.arange(len(position)) - position)
    counted = row < row[starts + sizes - 1].repeat(sizes)
    done = np.bincount((row[counted] + 1) * labels + label[counted], minlength=rows * labels)
    earlier = done.reshape(rows, labels).cumsum(axis=0, dtype=float)
    earlier[1:] -= earlier[row[starts].repeat(sizes)[opens]]
    row[position < stride] = 0

    total = sum_by(label, weight, labels) + 1e-9
    count = count - (sum_by(label, weight * count, labels) / total)[label]
    spread = sum_by(label, weight * count**2, labels) + 1e-9
    level, slope = sum_by(label, residual, labels), sum_by(label, residual * count, labels)
    residual = residual - weight * ((level / total)[label] + (slope / spread)[label] * count)

    cells = sparse.coo_array((weight, (label, row)), (labels, rows))

    def sums(values: Floats, table: Floats) -> Floats:
        cells.data = values
        return np.asarray(cells @ table)

    score = sums(residual, earlier)
    variance = sums(weight, earlier**2) - sums(weight, earlier) ** 2 / total[:, None]
    variance -= sums(weight * count, earlier) ** 2 / spread[:, None]
    # The 1 keeps pairs that were hardly ever practised together from scoring by rounding.
    z = (score + score.T) / np.sqrt(np.maximum(variance + variance.T, 0) + 1)
    np.fill_diagonal(z, 0)
    return np.asarray(z)
