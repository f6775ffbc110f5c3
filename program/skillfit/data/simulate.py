"""Simulated DataShop exports with known parameters, made in batches so that any size fits."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skillfit.arrays import Ints, compact, count_earlier, ranges, runs
from skillfit.data.rollup import kc_columns
from skillfit.data.tags import Tags
from skillfit.read import header as names
from skillfit.read.cells import categorical, to_text
from skillfit.read.header import qualified
from skillfit.read.table import Table, batch_rows
from skillfit.read.times import as_timestamps
from skillfit.settings import SimulationOptions

TRUE_MODEL, UNSPLIT_MODEL = "Default", "Textbook"
_START, _SECONDS_A_STEP, _SECONDS_AN_ATTEMPT = 1_704_096_000, 60, 20
_KCS_A_UNIT = 10
_OUTCOMES = ("incorrect", "correct", "hint")
_SHAPES = ("circle", "square", "triangle", "rectangle", "trapezoid", "pentagon", "hexagon", "kite")
_TASKS = ("perimeter", "area")


def _named(prefix: str, numbers: Ints, most: int) -> pa.Array:
    digits = pc.utf8_lpad(to_text(numbers + 1), len(str(most)), "0")
    return pc.binary_join_element_wise(prefix, digits, "")


def _joined(*words: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*words, " ")


def _shapes(kc: Ints) -> pa.Array:
    """Each pair of KCs has a shape. When the shapes run out, they are numbered."""
    lap, shape = np.divmod(kc // 2, len(_SHAPES))
    words = pa.array(_SHAPES).take(shape)
    return pc.if_else(lap > 0, _joined(words, _named("type ", lap, 1)), words)


def _tasks(kc: Ints) -> pa.Array:
    return pa.array(_TASKS).take(kc % 2)


class SimulatedExport(Table):
    """Students drawn from AFM+S, under the KC model "Default".

    Abilities are N(0, 1), intercepts U(-1.5, 1), slopes U(0.05, 0.4), and all KCs slip alike. On
    steps with several KCs the weights are smaller, so that the sums stay in that range. Each
    student works on a run of neighbouring KCs, in random order. Further KC models merge the KCs
    at random. Items differ from their KC by N(0, item_sd^2).

    A hidden split is a pair of KCs, the easier practised in the first half of the course and the
    harder in the second. The KC model "Textbook", which then comes first, takes them for one.
    """

    def __init__(self, design: SimulationOptions) -> None:
        self.design, self.name = design, "The simulation"
        random = np.random.default_rng([design.seed, 0])
        # A stream of their own, so that more students meet the same KCs.
        self.theta = np.random.default_rng([design.seed, 2]).normal(size=design.students)
        shrink = 2 / (1 + design.kcs_per_step)
        self.intercept = random.uniform(-1.5, 1, design.kcs) * shrink
        self.slope = random.uniform(0.05, 0.4, design.kcs) * shrink
        pairs = self.intercept[: 2 * design.hidden_splits].reshape(-1, 2)
        pairs[:] = np.sort(pairs)[:, ::-1]
        kcs = np.arange(design.kcs)
        self.kc_names = categorical(self._name_kcs(kcs))
        self.items = self._draw_items(random)
        self.easiness = np.random.default_rng([design.seed, 3]).normal(
            0, design.item_sd, len(self.items.count)
        )
        self.kc_models = {TRUE_MODEL: self.kc_names}
        if design.hidden_splits:
            both = _shapes(kcs) if design.geometry else _named("pair", kcs // 2, design.kcs)
            unsplit = pc.if_else(kcs < pairs.size, both, self._name_kcs(kcs))
            self.kc_models = {UNSPLIT_MODEL: categorical(unsplit)} | self.kc_models
        for number in range(1, design.kc_models):
            groups = max(design.kcs // (1 + number % 4 + (number % 4 == 0)), 1)
            self.kc_models[f"Merged {number}"] = self.kc_names[random.permutation(kcs) % groups]
        self.header = [name for name, _ in self._draw(0, 1)]

    def _name_kcs(self, kc: Ints) -> pa.Array:
        if self.design.geometry:
            return _joined(_shapes(kc), _tasks(kc))
        return _named("kc", kc, self.design.kcs)

    def _name_items(self, item: Ints) -> tuple[pa.Array, pa.Array]:
        """Their problems and steps."""
        if self.design.geometry:
            kc, number = np.divmod(item, self.design.items_per_kc)
            return _joined(_shapes(kc), to_text(number + 1)), _joined("find the", _tasks(kc))
        return _named("problem", item, len(self.items.count)), pa.repeat("answer", len(item))

    def _draw_items(self, random: np.random.Generator) -> Tags:
        """An item has its own KC and up to kcs_per_step - 1 of the ten or so after it."""
        design = self.design
        own = np.arange(design.kcs).repeat(design.items_per_kc)
        count = random.integers(1, design.kcs_per_step + 1, len(own))
        place = ranges(np.zeros_like(count), count)
        stride = random.integers(
            1, max(min(design.kcs - 1, 10) // max(design.kcs_per_step - 1, 1), 1) + 1, len(own)
        )
        kc = (own.repeat(count) + place * stride.repeat(count)) % design.kcs
        return Tags(compact(count), self.kc_names[kc], np.zeros(len(kc), np.int8))

    @property
    def true_kcs(self) -> pd.DataFrame:
        curves = {"kc": self.kc_names.tolist(), "intercept": self.intercept, "slope": self.slope}
        return pd.DataFrame(curves).assign(slip_probability=self.design.slip)

    @property
    def true_students(self) -> pd.DataFrame:
        everyone = _named("student", np.arange(len(self.theta)), len(self.theta))
        return pd.DataFrame({"student": everyone.to_pylist(), "intercept": self.theta})

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        design, rows = self.design, 0
        students = max(batch_rows(len(self.header)) * design.students // design.steps, 1)
        for first in range(0, design.students, students):
            drawn = self._draw(first, min(first + students, design.students), rows)
            rows += len(drawn[0][1])
            yield [to_text(drawn[at][1]) for at in columns]

    def _draw(self, first: int, stop: int, rows_before: int = 0) -> list[tuple[str, pa.Array]]:
        design, random = self.design, np.random.default_rng([self.design.seed, 1, first])
        counts = np.diff(np.arange(first, stop + 1) * design.steps // design.students)
        student = np.arange(first, stop).repeat(counts)
        kc = random.integers(design.kcs, size=stop - first).repeat(counts)
        kc = (kc + random.integers(design.kcs_per_student or design.kcs, size=len(kc))) % design.kcs
        place = ranges(np.zeros_like(counts), counts)
        late = 2 * place >= counts.repeat(counts)
        kc = np.where(kc < 2 * design.hidden_splits, kc - kc % 2 + late, kc)
        item = kc * design.items_per_kc + random.integers(design.items_per_kc, size=len(kc))
        tags = self.items.take(item).counted(student)
        learnt = self.intercept[tags.kc.codes] + self.slope[tags.kc.codes] * (tags.opportunity - 1)
        logit = self.theta[student] + self.easiness[item] + np.bincount(tags.step, learnt)
        correct = random.random(len(kc)) < (1 - design.slip) / (1 + np.exp(-logit))
        outcome = np.where(correct, 1, 2 * (random.random(len(kc)) < 0.2))
        time = _START + _SECONDS_A_STEP * place
        unit = _named("", kc // _KCS_A_UNIT, design.kcs // _KCS_A_UNIT + 1)
        problem, step = self._name_items(item)
        shared = [
            (names.STUDENT, _named("student", student, design.students)),
            (names.PROBLEM, problem),
            (names.VIEW, to_text(count_earlier(student, item) + 1)),
            (names.STEP, step),
        ]
        models = {}
        for name, merged in self.kc_models.items():
            renamed = Tags(tags.count, merged[tags.kc.codes], tags.opportunity)
            models[name] = renamed.regroup(tags.step, len(kc)).counted(student)
        layout = _as_transactions if design.transactions else _as_steps
        columns = layout(shared, unit, outcome, time, models, design.kcs_per_step)
        row = to_text(rows_before + 1 + np.arange(len(columns[0][1])))
        return [("Row", row), *columns]


Named = list[tuple[str, pa.Array]]


def _as_steps(
    shared: Named, unit: pa.Array, outcome: Ints, time: Ints, models: dict[str, Tags], _: int
) -> Named:
    """Every step ends in a correct attempt."""
    attempts = 1 + (outcome != 1)
    start, first, last = (as_timestamps(time + n * _SECONDS_AN_ATTEMPT) for n in (0, 1, attempts))
    duration, none = to_text(attempts * _SECONDS_AN_ATTEMPT), pa.repeat(".", len(time))
    correct = outcome == 1
    student, *step = (cells for _, cells in shared)
    cells = [
        *(pa.repeat("All Data", len(time)), student),
        *(_joined("Unit", unit), *step, start, first, last, last),
        *(duration, pc.if_else(correct, duration, none), pc.if_else(correct, none, duration)),
        *(pa.array(_OUTCOMES).take(outcome), to_text(1 * (outcome == 0))),
        *(to_text(1 * (outcome == 2)), pa.repeat("1", len(time)), none),
    ]
    columns = list(zip(names.STEP_COLUMNS, cells, strict=True))
    for model, tags in models.items():
        columns += kc_columns(model, tags).items()
    return columns


def _as_transactions(
    shared: Named, unit: pa.Array, outcome: Ints, time: Ints, models: dict[str, Tags], width: int
) -> Named:
    attempts = 1 + (outcome != 1)
    step, attempt = np.arange(len(time)).repeat(attempts), ranges(np.ones_like(attempts), attempts)
    words = pa.array([word.upper() for word in _OUTCOMES])
    columns = [
        *((name, cells.take(step)) for name, cells in (*shared, ("Level (Unit)", unit))),
        ("Time", as_timestamps(time[step] + attempt * _SECONDS_AN_ATTEMPT)),
        ("Duration (sec)", pa.repeat(str(_SECONDS_AN_ATTEMPT), len(step))),
        ("Problem Start Time", as_timestamps(time[step])),
        ("Attempt At Step", to_text(attempt)),
        (names.OUTCOME, words.take(np.where(attempt == 1, outcome[step], 1))),
    ]
    for model, tags in models.items():
        starts, counts = (part[step] for part in runs(tags.step))
        for place in range(width):
            cells = to_text(
                tags.kc.take(np.where(place < counts, starts + place, -1), allow_fill=True)
            )
            columns.append((qualified(names.KC, model), cells))
    return columns
