"""Dealing steps into folds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from skillfit.arrays import Ints, compact, first_of_groups, group_numbers, renumbering, stable_order
from skillfit.data.steps import Steps
from skillfit.settings import CV_TYPES
from skillfit.study.sample import Sample


@dataclass(frozen=True, eq=False)
class Split:
    """One repeat of one kind of cross-validation: a fold, from 0, for each step of the sample."""

    cv_type: str
    repeat: int
    fold: Ints
    folds: int


@dataclass(frozen=True, eq=False)
class _Units:
    """What is dealt out whole. Each of `strata` has a number a unit."""

    word: str
    of_step: Ints
    strata: Sequence[Ints] = ()

    @property
    def count(self) -> int:
        return int(self.of_step.max()) + 1


class Dealer:
    """Deals the splits that all `samples` share. `skipped` says why a kind cannot run.

    Units are numbered by their names, so the folds do not depend on the order of the rows.
    """

    def __init__(
        self, steps: Steps, samples: Sequence[Sample], kinds: Collection[str], folds: int, seed: int
    ) -> None:
        self.folds, self.seed = folds, seed
        self.units: dict[str, _Units] = {}
        self.skipped: dict[str, str] = {}
        sample = samples[0]
        item = None if not kinds or steps.item is None else steps.item[sample.rows]
        place = _places(sample, item) if {"unstratified", "stratified"} & set(kinds) else None
        for cv_type in kinds:
            if cv_type == "student":
                units = _Units("students", sample.design.student)
            elif cv_type == "item":
                if item is None:
                    self.skipped[cv_type] = "the file has no problem, step or item column"
                    continue
                item = renumbering(item, int(item.max()) + 1)[item]
                strata = sorted((_kc_of_items(other, item) for other in samples), key=np.max)
                units = _Units("items", item, strata)
            else:
                assert place is not None
                outcome = np.empty(len(place), np.int8)
                outcome[place] = sample.correct
                units = _Units("steps", place, [outcome] if cv_type == "stratified" else [])
            if units.count < folds:
                needed = f"{folds} folds need {folds} {units.word}"
                verb = "is" if units.count == 1 else "are"
                self.skipped[cv_type] = f"{needed}, and there {verb} only {units.count}"
            else:
                self.units[cv_type] = units

    def splits(self, repeats: Mapping[str, int], after: int = 0) -> list[Split]:
        """Each kind's repeats, except for the first `after`."""
        splits = []
        for cv_type, units in self.units.items():
            for repeat in range(after + 1, repeats.get(cv_type, 0) + 1):
                random = np.random.default_rng([self.seed, CV_TYPES.index(cv_type), repeat])
                fold = _deal(units.count, units.strata, self.folds, random)[units.of_step]
                splits.append(Split(cv_type, repeat, fold, self.folds))
        return splits


def make_splits(
    steps: Steps, samples: Sequence[Sample], repeats: Mapping[str, int], folds: int, seed: int
) -> tuple[list[Split], dict[str, str]]:
    """All splits at once, and for each kind that cannot run, the reason."""
    dealer = Dealer(steps, samples, repeats, folds, seed)
    return dealer.splits(repeats), dealer.skipped


def _deal(size: int, strata: Sequence[Ints], folds: int, random: np.random.Generator) -> Ints:
    """Shuffle, gather each stratum together, and deal in turn."""
    order = random.permutation(size)
    if strata:
        keys = (compact(random.permutation(int(key.max()) + 1))[key[order]] for key in strata)
        order = order[stable_order(*keys)]
    fold = np.empty(size, np.int16)
    fold[order] = np.tile(np.arange(folds, dtype=np.int16), size // folds + 1)[:size]
    return compact(fold)


def _places(sample: Sample, item: Ints | None) -> Ints:
    """Each step's place when sorted by student, item and practice."""
    design = sample.design
    practice = compact(design.to_steps(design.practice.astype(np.int64)))
    order = stable_order(design.student, *([] if item is None else [item]), practice)
    place = np.empty(len(order), np.int32)
    place[order] = np.arange(len(order), dtype=np.int32)
    return place


def _kc_of_items(sample: Sample, item: Ints) -> Ints:
    """Each item's rarest KC, which has most to lose from a fold. Numbered by their first item."""
    design = sample.design
    rarity = compact(np.argsort(np.argsort(np.bincount(design.kc), kind="stable")))
    rarest = np.full(int(item.max()) + 1, rarity.max())
    np.minimum.at(rarest, design.to_tags(item), rarity[design.kc])
    return group_numbers(first_of_groups(rarest)[rarest])
