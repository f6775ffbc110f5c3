"""The honest score: the whole search, repeated without each fold of students."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import expit

from skillfit.arrays import Floats, Ints, Mask, sum_by
from skillfit.study.folds import Split
from skillfit.study.scores import mean_score, paired_difference
from skillfit.study.search.greedy import find_moves
from skillfit.study.search.moves import DIFFICULTY, Move
from skillfit.study.search.practice import Log
from skillfit.study.search.refit import refit, with_item_effects
from skillfit.study.search.splits import Scope
from skillfit.study.tally import EXACT_STEPS, FoldScore, RepeatScore, tally_steps

START, RESULT, ITEM_EFFECTS = CANDIDATES = "start", "result", "start with item effects"


@dataclass(frozen=True, eq=False)
class Fold:
    """`kcs` are those of the fold's `SearchPath`. `scores` are by candidate."""

    kcs: dict[str, Ints]
    scores: dict[str, FoldScore]


def search_fold(log: Log, kc: Ints, scope: Scope, students: Mask) -> Fold:
    """The held-out `students` lose their outcomes, and are predicted as the average student."""
    training = replace(log, outcome=np.where(students[log.student], 0, log.outcome))
    tested = training.outcome != log.outcome
    path = find_moves(training, kc, scope)
    result = refit(training, path.kcs[DIFFICULTY]) if path.moves else path.start

    def score(chance: Floats) -> FoldScore:
        chance, correct = chance[tested], log.outcome[tested] > 0
        by_student = sum_by(log.student[tested], (chance - correct) ** 2, len(students))
        return FoldScore(tally_steps(chance, correct, len(tested) <= EXACT_STEPS), by_student)

    with_items = with_item_effects(training, kc, path.item_variance)
    chances = expit(path.start.total), expit(result.total), with_items
    return Fold(path.kcs, {c: score(p) for c, p in zip(CANDIDATES, chances, strict=True)})


def held_out_table(splits: Sequence[Split], folds: Sequence[Fold], steps: Ints) -> pd.DataFrame:
    """Each candidate's RMSE, and that minus the start's.

    `folds` are those of all `splits`, and `steps` counts each student's scored steps.
    """

    def repeats(name: str) -> list[RepeatScore]:
        scores = (fold.scores[name] for fold in folds)
        return [RepeatScore.of(name, split, list(islice(scores, split.folds))) for split in splits]

    rows = []
    for candidate in CANDIDATES if folds else ():
        own, start = repeats(candidate), repeats(START)
        gap = paired_difference(own, start, steps)
        rows.append((candidate, mean_score(own), gap.rmse_difference, gap.low, gap.high))
    return pd.DataFrame(rows, columns=["candidate", "rmse", "difference", "low", "high"])


def recurrences(move: Move, folds: Sequence[Fold]) -> int:
    """The folds that came to the same on the same kind of evidence."""
    return sum(move.holds_in(fold.kcs[move.reason.evidence]) for fold in folds)
