"""The moves of a search as tables, with their items and their curves."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skillfit.arrays import sum_by
from skillfit.study.curves import wilson_interval
from skillfit.study.search.held_out import Fold, recurrences
from skillfit.study.search.moves import Move
from skillfit.study.search.practice import Log

_MOVE_COLUMNS = [
    *("move", "kc", "by", "bic_change", "evidence", "number", "values", "one_kc", "other_kc"),
    *("gain", "gain_needed", "folds_found", "folds"),
]


def move_tables(
    moves: Sequence[Move], folds: Sequence[Fold], names: np.ndarray, log: Log, links: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """`names` has each KC's name, and `links` each link's item. A move's `number` joins them.

    A move's `kc` is the one that is split or that a merge makes. `one_kc` and `other_kc` are its
    parts.
    """
    rows = [_row(number, move, folds, names) for number, move in enumerate(moves, 1)]
    return {
        "moves": pd.DataFrame(rows, columns=_MOVE_COLUMNS),
        "move_items": _items(moves, names, log, links),
        "move_curves": _curves(moves, names),
    }


def _row(number: int, move: Move, folds: Sequence[Fold], names: np.ndarray) -> tuple[Any, ...]:
    reason, (whole,) = move.reason, min(move.before, move.after, key=len)
    return (
        *(move.kind, names[whole], reason.by, move.bic_change, reason.evidence, number),
        *(", ".join(reason.values), *(names[side.kc] for side in move.sides)),
        *(reason.gain, reason.needed, recurrences(move, folds), len(folds)),
    )


def _items(moves: Sequence[Move], names: np.ndarray, log: Log, links: pd.DataFrame) -> pd.DataFrame:
    outcome = log.outcome[log.step]
    seen, wrong = (sum_by(log.link, steps, len(links)) for steps in (outcome != 0, outcome < 0))
    links = links.assign(observations=seen.astype(int), error_rate=pd.Series(wrong) / seen)
    sides = [(number, side) for number, move in enumerate(moves, 1) for side in move.sides]
    sizes = [len(side.links) for _, side in sides]
    items = links.iloc[np.concatenate([[], *(side.links for _, side in sides)]).astype(int)]
    items.insert(0, "number", np.repeat([number for number, _ in sides], sizes))
    items.insert(1, "kc", np.repeat(names[[side.kc for _, side in sides]], sizes))
    return items.reset_index(drop=True)


def _curves(moves: Sequence[Move], names: np.ndarray) -> pd.DataFrame:
    """The predictions are those of the move's own fit, with the students held fixed."""

    def points() -> Iterator[tuple[Any, ...]]:
        for number, move in enumerate(moves, 1):
            for when, kcs in (("before", move.before), ("after", move.after)):
                for kc, sums in kcs.items():
                    for opportunity, (seen, wrong, predicted) in enumerate(sums.T.tolist(), 1):
                        if seen:
                            rates = wrong / seen, predicted / seen
                            yield number, when, names[kc], opportunity, int(seen), *rates

    place, rates = ["number", "when", "kc", "opportunity"], ["error_rate", "afm_error_rate"]
    table = pd.DataFrame(points(), columns=[*place, "students", *rates])
    low, high = wilson_interval(*table[["error_rate", "students"]].to_numpy(float).T)
    return table.assign(error_low=low, error_high=high)
