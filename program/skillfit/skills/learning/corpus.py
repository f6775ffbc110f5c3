"""Many simulated data sets, measured in parallel and saved in batches so that work can resume."""

import hashlib
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from skillfit.parallel import Workers, run_tasks
from skillfit.skills.simulation.design import Design
from skillfit.skills.simulation.simulate import Simulated, simulate

Sets = dict[str, np.ndarray]
"""Named arrays whose first axis runs over data sets."""

_BATCH = 25
_SIMULATOR_VERSION = 2


@dataclass(frozen=True)
class Stream:
    """An endless numbered stream of data sets. Streams that differ in any field share no set.

    A mask in `observed` gives every set that size and that pattern of missing cells.
    """

    design: Design
    seed: int
    purpose: str
    observed: np.ndarray | None = None

    def draw(self, number: int) -> Simulated:
        """The data set with this number: the same whenever and wherever it is drawn."""
        rng = np.random.default_rng([int(self.fingerprint, 16), number])
        return simulate(self.design, rng, observed=self.observed)

    @cached_property
    def fingerprint(self) -> str:
        """A name that changes with anything that changes the sets."""
        settings = (_SIMULATOR_VERSION, self.design, self.seed, self.purpose)
        digest = hashlib.sha256(repr(settings).encode())
        if self.observed is not None:
            digest.update(repr(self.observed.shape).encode() + self.observed.tobytes())
        return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Measurement:
    """A function of a response matrix. `name` must change when the function's results do."""

    name: str
    function: Callable[[np.ndarray], Mapping[str, Any]]


def measure_sets(
    wanted: Sequence[tuple[Stream, int]],
    measurement: Measurement,
    *,
    workers: Workers,
    saved: Path | None,
    label: str,
) -> Sets:
    """The scenario and measurements of so many sets of each stream. `saved` batches are reused."""
    batches = {
        f"{stream.fingerprint}-{measurement.name}-{start}-{stop}.npz": (stream, range(start, stop))
        for stream, sets in wanted
        for start, stop in pairwise([*range(0, sets, _BATCH), sets])
    }
    tables = {name: table for name in batches if saved and (table := _load(saved / name))}
    pending = [name for name in batches if name not in tables]
    tasks = [(*batches[name], measurement) for name in pending]
    results = run_tasks(_measure_batch, tasks, workers=workers, label=label)
    for name, table in zip(pending, results, strict=True):
        tables[name] = table
        if saved:
            saved.mkdir(parents=True, exist_ok=True)
            np.savez(saved / name, **table)  # type: ignore[arg-type]
    ordered = [tables[name] for name in batches]
    return {column: np.concatenate([table[column] for table in ordered]) for column in ordered[0]}


def _measure_batch(stream: Stream, numbers: range, measurement: Measurement) -> Sets:
    rows = [
        {**asdict(data.scenario), **measurement.function(data.values)}
        for data in map(stream.draw, numbers)
    ]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _load(path: Path) -> Sets | None:
    """A saved batch. One that is absent, or was cut short while being written, is made again."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None
