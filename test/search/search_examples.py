"""Simulated courses whose true KCs are known, and how to judge what a search made of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

DECOYS = [f"decoy {number}" for number in range(1, 6)]


@dataclass(frozen=True)
class Course:
    """Each student goes through the items `passes` times, and does the share `done` of them.

    A step strays about `shuffle` places from the course's order. An item that was seen before
    is easier by `memory`. Students vary by `talent_sd` between KCs and by `pace_sd` in the log of
    their slopes, and leave a KC after `mastery` correct answers in a row.
    """

    students: int = 300
    kcs: int = 4
    items: int = 12
    item_sd: float = 0.8
    slopes: tuple[float, float] = (0.15, 0.35)
    slip: float = 0
    shuffle: float = np.inf
    passes: int = 1
    done: float = 1
    memory: float = 0
    talent_sd: float = 0
    pace_sd: float = 0
    mastery: int = 0

    def steps(self, seed):
        """KC models: "True", "Lumped", which joins the first two KCs, and "Halved".

        The column "hidden" tells the first two apart. The decoys and the names say nothing.
        """
        random = np.random.default_rng(seed)
        kc = random.permutation(np.arange(self.kcs).repeat(self.items))
        steps = self._answer(random, kc)
        half = pd.Series(kc).groupby(kc).cumcount() % 2
        by_item = {
            "Problem Name": [f"p{number:03}" for number in range(len(kc))],
            "Step Name": "answer",
            "KC (True)": [f"k{k}" for k in kc],
            "KC (Lumped)": [f"k{max(k, 1)}" for k in kc],
            "KC (Halved)": [f"k{k or '0' + 'ab'[h]}" for k, h in zip(kc, half, strict=True)],
            "hidden": np.where(kc < 2, kc, random.integers(2, size=len(kc))),
            **{decoy: random.integers(2, size=len(kc)) for decoy in DECOYS},
        }
        table = pd.DataFrame(by_item).iloc[steps.item].reset_index(drop=True)
        table.insert(0, "Anon Student Id", [f"learner{number:04}" for number in steps.student])
        table.insert(3, "First Attempt", np.where(steps.correct, "correct", "incorrect"))
        return table

    def _answer(self, random, kc):
        tasks = np.tile(np.arange(len(kc)), self.passes)
        place = np.arange(len(tasks)) / self.shuffle + random.normal(
            size=(self.students, len(tasks))
        )
        item = tasks[place.argsort(axis=1)].ravel()
        student = np.arange(self.students).repeat(len(tasks))
        steps = pd.DataFrame({"student": student, "item": item, "kc": kc[item]})
        steps = steps[random.random(len(steps)) < self.done]
        student, item, own = steps.to_numpy().T
        ease = random.uniform(-1.5, 0, self.kcs)[kc] + random.normal(0, self.item_sd, len(kc))
        talent = random.normal(0, self.talent_sd, (self.students, self.kcs))
        talent += random.normal(size=(self.students, 1))
        pace = random.lognormal(0, self.pace_sd, self.students)
        slope = random.uniform(*self.slopes, self.kcs)[own] * pace[student]
        logit = talent[student, own] + ease[item] + slope * steps.groupby([student, own]).cumcount()
        logit += self.memory * steps.duplicated(["student", "item"])
        steps["correct"] = random.random(len(steps)) < (1 - self.slip) / (1 + np.exp(-logit))
        if not self.mastery:
            return steps
        errors = (~steps.correct).groupby([student, own]).cumsum()
        mastered = steps.correct.groupby([student, own, errors]).cumsum() >= self.mastery
        return steps[mastered.groupby([student, own]).cumsum() - mastered == 0]


def adjusted_rand_index(one, other):
    """Hubert and Arabie's, for two labellings of the same things."""
    table = pd.crosstab(np.asarray(one), np.asarray(other)).to_numpy()
    both, rows, columns, everything = (
        np.sum(n * (n - 1) / 2) for n in (table, table.sum(1), table.sum(0), table.sum())
    )
    chance = rows * columns / everything
    return (both - chance) / ((rows + columns) / 2 - chance)


def recovery(steps, found, kcs=("k0", "k1")):
    """How well the result's KCs match the true ones, on the items of `kcs`."""
    true = steps.groupby("Problem Name")["KC (True)"].first()
    result = found.kc_table.set_index("Problem Name")["KC (Search)"][true.index]
    return adjusted_rand_index(true[true.isin(kcs)], result[true.isin(kcs)])
