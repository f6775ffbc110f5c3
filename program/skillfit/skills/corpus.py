"""Many simulated data sets, measured in parallel and saved in batches so that work can resume."""

import hashlib
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skillfit.parallel import Workers, run_tasks
from skillfit.skills.presets import Mixture
from skillfit.skills.simulate import Simulated, simulate

Table = dict[str, np.ndarray]
"""Named arrays whose first axis runs over data sets."""

_BATCH = 50
_SIMULATOR_VERSION = 1


@dataclass(frozen=True)
class Corpus:
    """An endless numbered series of data sets. Series with different `purpose` share no set.

    A mask in `observed` gives every set that size and that pattern of missing cells.
    """

    mixture: Mixture
    seed: int
    purpose: str
    observed: np.ndarray | None = None

    def draw(self, number: int) -> Simulated:
        """The data set with this number: the same whenever and wherever it is drawn."""
        rng = np.random.default_rng([self.seed, zlib.crc32(self.purpose.encode()), number])
        shares = np.array([share for share, _ in self.mixture])
        _, design = self.mixture[rng.choice(len(shares), p=shares / shares.sum())]
        return simulate(design, rng, observed=self.observed)

    def fingerprint(self) -> str:
        """A name that changes with anything that changes the sets."""
        settings = (_SIMULATOR_VERSION, self.mixture, self.seed, self.purpose)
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
    corpus: Corpus,
    sets: int,
    measurement: Measurement,
    *,
    workers: Workers,
    saved: Path | None,
    label: str,
) -> Table:
    """The scenario and measurements of the first `sets` sets. Batches in `saved` are reused."""
    batches = [range(start, min(start + _BATCH, sets)) for start in range(0, sets, _BATCH)]
    prefix = f"{corpus.fingerprint()}-{measurement.name}"

    def path(batch: range) -> Path | None:
        return saved and saved / f"{prefix}-{batch.start}-{batch.stop}.npz"

    tables = {batch: table for batch in batches if (table := _load(path(batch)))}
    pending = [batch for batch in batches if batch not in tables]
    tasks = [(corpus, batch, measurement) for batch in pending]
    results = run_tasks(_measure_batch, tasks, workers=workers, label=label)
    for batch, table in zip(pending, results, strict=True):
        tables[batch] = table
        _save(path(batch), table)
    return joined([tables[batch] for batch in batches])


def joined(tables: list[Table]) -> Table:
    """The sets of several tables, one after another."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _measure_batch(corpus: Corpus, batch: range, measurement: Measurement) -> Table:
    rows = [
        {**asdict(data.scenario), **measurement.function(data.values)}
        for data in map(corpus.draw, batch)
    ]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _load(path: Path | None) -> Table | None:
    """A saved batch. One that is absent, or was cut short while being written, is made again."""
    if path is None:
        return None
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        return None


def _save(path: Path | None, table: Table) -> None:
    if path is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **table)  # type: ignore[arg-type]
