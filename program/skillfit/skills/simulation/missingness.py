"""Which cells of a simulated matrix are observed."""

import numpy as np
from numpy.random import Generator


def observed_cells(
    rng: Generator, mechanism: str, missing: float, ability: np.ndarray, easiness: np.ndarray
) -> np.ndarray:
    """A students x items mask with about the share `missing` of its cells False."""
    students, items = len(ability), len(easiness)
    if missing == 0:
        return np.ones((students, items), dtype=bool)
    if mechanism == "booklet":
        return _booklets(rng, students, items, 1 - missing)
    chance = rng.random((students, items), dtype=np.float32)
    if mechanism == "random":
        return chance >= missing
    if mechanism == "ability":
        weight = _by_ability(rng, standardized(ability), standardized(easiness))
    else:
        weight = _by_activity(rng, students, items)
    return chance < _scaled_to_mean(rng, weight.astype(np.float32), 1 - missing)


def _booklets(rng: Generator, students: int, items: int, seen: float) -> np.ndarray:
    """Items fall into blocks, and each student gets one booklet: a fixed set of blocks."""
    layout = rng.choice(["chain", "scattered", "anchor"], p=[0.45, 0.4, 0.15])
    if layout == "anchor":
        # Block 0 is in every booklet, and one other block makes up the rest.
        count = max(2, int(np.ceil(rng.uniform(1.15, 2) / seen)))
        anchor_share = (seen * count - 1) / (count - 1)
        block = 1 + rng.permutation(items) % count
        block[rng.permutation(items)[: max(1, round(anchor_share * items))]] = 0
        contents = np.column_stack([np.ones(count, dtype=bool), np.eye(count, dtype=bool)])
    else:
        # Two blocks a booklet at the least, or no item would link one booklet to another.
        fewest = max(3, int(np.ceil(2 / seen - 1e-9)))
        counts = rng.permutation(np.arange(fewest, fewest + 14))[:7]
        count = int(counts[np.argmin(np.abs(np.round(counts * seen) / counts - seen))])
        first = np.arange(count) < round(count * seen)
        block = rng.permutation(items) % count
        if layout == "scattered":
            scattered = rng.permutation(first)
            # Evenly spaced blocks would make separate tests that share no item.
            if np.gcd.reduce(np.diff(np.flatnonzero(scattered)), initial=count) == 1:
                first = scattered
        contents = np.array([np.roll(first, shift) for shift in range(count)])
        if layout == "scattered" and rng.random() < 0.5:
            more = rng.permuted(np.tile(first, (int(rng.integers(1, 2 * count)), 1)), axis=1)
            contents = np.vstack([contents, more])
    return contents[:, block][rng.permutation(students) % len(contents)]


def _by_ability(rng: Generator, ability: np.ndarray, easiness: np.ndarray) -> np.ndarray:
    """Adaptive tests give items near a student's level; elsewhere weak students skip hard ones."""
    advantage = ability[:, None] + rng.uniform(0.3, 1) * easiness
    if rng.random() < 0.5:
        return np.exp(-0.5 * (advantage / rng.uniform(0.7, 2)) ** 2) + 0.01
    return 1 / (1 + np.exp(-rng.uniform(0.5, 2) * advantage))


def _by_activity(rng: Generator, students: int, items: int) -> np.ndarray:
    """Students differ in how much they do: here and there, or up to where they drop out."""
    activity = rng.lognormal(0, rng.uniform(0.3, 1.1), (students, 1))
    if rng.random() < 0.5:
        return activity * rng.lognormal(0, rng.uniform(0, 1), items)
    position = rng.permutation(items) / items
    return 1 / (1 + (2 * position / activity) ** 8)


def _scaled_to_mean(rng: Generator, weight: np.ndarray, mean: float) -> np.ndarray:
    """`weight` times the factor at which its values, cut off at 1, have this mean."""
    sample = rng.choice(weight.ravel(), 10_000)
    factor = 1.0
    for _ in range(40):
        factor *= mean / float(np.minimum(sample * factor, 1).mean())
    return weight * factor


def standardized(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-9)
