"""What a model must beat: held-out steps predicted by plain means of the training folds."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from skillfit.arrays import Floats, Ints, Mask
from skillfit.study.folds import Split
from skillfit.study.sample import Sample
from skillfit.study.scores import MEASURES
from skillfit.study.tally import EXACT_STEPS, Tally, pool, tally_groups, tally_steps

OVERALL_MEAN, KC_MEAN, ITEM_MEAN = "overall mean", "KC mean", "item mean"


def baseline_table(sample: Sample, splits: Sequence[Split]) -> pd.DataFrame:
    """Pooled and averaged as the models' scores are.

    A KC or item that the training folds lack gets the overall mean, and a step with several KCs
    the mean of their means.
    """
    rows = [
        (name, split.cv_type, *pool(tallies).score[: len(MEASURES)])
        for split in splits
        for name, tallies in _tallies(sample, split).items()
    ]
    table = pd.DataFrame(rows, columns=["baseline", "cv_type", *MEASURES])
    means = table.groupby(["baseline", "cv_type"], sort=False, as_index=False).mean()
    return means.sort_values(
        "baseline", key=lambda names: pd.factorize(names)[0], kind="stable", ignore_index=True
    )


def _tallies(sample: Sample, split: Split) -> dict[str, list[Tally]]:
    design, correct = sample.design, sample.correct
    everything = _counts(split.fold, split.folds, correct)
    trained = everything.sum(axis=0) - everything
    overall = trained[:, 1] / trained.sum(axis=1)
    found = {OVERALL_MEAN: [tally_groups(overall, *everything.T)]}
    fold = design.to_tags(split.fold)
    by_kc = _means(design.kc, design.to_tags(correct), fold, overall)
    if design.single_kc:
        found[KC_MEAN] = [tally_groups(mean, *held_out.T) for mean, held_out in by_kc]
    else:
        means = np.array([mean for mean, _ in by_kc])
        probability = design.to_steps(means[fold, design.kc]) / design.kc_count
        found[KC_MEAN] = [tally_steps(probability, correct, len(design) <= EXACT_STEPS)]
    if sample.item is not None:
        by_item = _means(sample.item, correct, split.fold, overall)
        found[ITEM_MEAN] = [tally_groups(mean, *held_out.T) for mean, held_out in by_item]
    return found


def _means(
    level: Ints, correct: Mask, fold: Ints, overall: Floats
) -> Iterator[tuple[Floats, Ints]]:
    """For each fold, the levels' means in the other folds, and their counts in this one."""
    size = int(level.max()) + 1
    totals = _counts(level, size, correct)
    for number, fallback in enumerate(overall):
        at = np.flatnonzero(fold == number)
        held_out = _counts(level[at], size, correct[at])
        wrong, right = (totals - held_out).T
        seen = wrong + right
        yield np.divide(right, seen, out=np.full(size, fallback), where=seen > 0), held_out


def _counts(level: Ints, size: int, correct: Mask) -> Ints:
    """A row a level: its wrong and its right answers."""
    cell = np.multiply(level, 2, dtype=np.intp)
    cell += correct
    return np.bincount(cell, minlength=2 * size).reshape(size, 2)
