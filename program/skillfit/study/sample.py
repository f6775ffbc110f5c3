"""The steps that one KC model is fitted to, as arrays."""

from dataclasses import dataclass, replace

import numpy as np

from skillfit.afm.design import Design
from skillfit.arrays import Mask
from skillfit.data.steps import Steps
from skillfit.errors import InputError

BASELINE = "(no KCs)"


@dataclass(frozen=True, eq=False)
class Sample:
    """`rows` marks the sample among all steps. Only its own students and KCs are numbered."""

    kc_model: str
    rows: Mask
    design: Design
    correct: Mask
    students: list[str]
    kcs: list[str]

    def without_kcs(self) -> "Sample":
        """The baseline: student intercepts and one common intercept, with no learning."""
        zeros = np.zeros(len(self.design), np.int8)
        design = Design(self.design.student, zeros + 1, zeros, zeros, self.design.students, 1)
        return replace(self, kc_model=BASELINE, design=design, kcs=[BASELINE])


def tagged_design(steps: Steps, kc_model: str) -> tuple[Design, Mask]:
    """The design of all steps that have a KC, and which steps those are."""
    tags = steps.tags(kc_model)
    tagged = tags.count > 0
    sizes = len(steps.student.categories), len(tags.kc.categories)
    student, count = steps.student.codes[tagged], tags.count[tagged]
    return Design(student, count, tags.kc.codes, tags.opportunity - 1, *sizes), tagged


def select_sample(steps: Steps, kc_model: str, rows: Mask | None = None) -> Sample:
    """The usable steps, or those of them in `rows`."""
    steps.require_outcomes()
    rows = steps.usable(kc_model) if rows is None else rows
    if not rows.any():
        reasons = ", ".join(f"{n:,} with {why}" for why, n in steps.left_out(kc_model).items())
        raise InputError(
            f'{steps.table.name} has no usable step for "{kc_model}" ({reasons}); choose another '
            "KC model, or export the data again."
        )
    design, tagged = tagged_design(steps, kc_model)
    design, students, kcs = design.where(rows[tagged]).renumbered()
    return Sample(
        kc_model,
        rows,
        design,
        (steps.correct == 1)[rows],
        steps.student.categories[students >= 0].tolist(),
        steps.tags(kc_model).kc.categories[kcs >= 0].tolist(),
    )
