"""The kinds of matrix that a model was trained on, and how another lies outside them."""

from dataclasses import dataclass

import numpy as np

from skillfit.skills.features.candidates import share_correct
from skillfit.skills.learning.corpus import Sets

# Training sets are random draws, so their extremes stop a little short of their design's limits.
_SIZE_MARGIN = 1.1
_SHARE_MARGIN = 0.01


@dataclass(frozen=True)
class TrainingRange:
    """The least and greatest value of each size among the training sets."""

    students: tuple[float, float]
    items: tuple[float, float]
    missing: tuple[float, float]
    share_correct: tuple[float, float]
    answers_per_student: float
    answers_per_item: float

    @classmethod
    def of(cls, sets: Sets) -> "TrainingRange":
        """The range of these training sets."""
        students, items, missing = (
            (float(sets[name].min()), float(sets[name].max()))
            for name in ("students", "items", "missing")
        )
        per_student, per_item = (
            float(np.min((1 - sets["missing"]) * sets[name])) for name in ("items", "students")
        )
        correct = share_correct(sets["features"])
        shares = (float(correct.min()), float(correct.max()))
        return cls(students, items, missing, shares, per_student, per_item)

    def departures(self, students: int, items: int, missing: float, correct: float) -> list[str]:
        """A phrase for each way in which such a matrix lies outside the range."""
        found = [
            f"{size:,} {noun} (trained on {low:,.0f} to {high:,.0f})"
            for noun, size, (low, high) in (
                ("students", students, self.students),
                ("items", items, self.items),
            )
            if not low / _SIZE_MARGIN <= size <= high * _SIZE_MARGIN
        ]
        found += [
            f"{share:.0%} {what} (trained on {low:.0%} to {high:.0%})"
            for what, share, (low, high) in (
                ("of cells missing", missing, self.missing),
                ("correct", correct, self.share_correct),
            )
            if not low - _SHARE_MARGIN <= share <= high + _SHARE_MARGIN
        ]
        for noun, others, fewest in (
            ("a student", items, self.answers_per_student),
            ("an item", students, self.answers_per_item),
        ):
            answers = others * (1 - missing)
            if not found and answers < fewest / _SIZE_MARGIN:
                found.append(f"{answers:.1f} answers {noun} (trained on {fewest:.0f} or more)")
        return found
