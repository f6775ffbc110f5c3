"""The steps that one KC model is fitted to, as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from skillfit.afm.design import Design
from skillfit.afm.terms import ITEM, KC, STUDENT
from skillfit.arrays import Ints, Mask
from skillfit.data.steps import Steps
from skillfit.errors import InputError

BASELINE = "(no KCs)"


@dataclass(frozen=True, eq=False)
class Sample:
    """`rows` marks the sample among all steps. Only its own students and KCs are numbered.

    The design has items only where a model is to have item effects. `items` then names them.
    """

    steps: Steps
    kc_model: str
    rows: Mask
    design: Design
    correct: Mask
    students: list[str]
    kcs: list[str]
    items: pd.DataFrame | None = None

    @cached_property
    def item(self) -> Ints | None:
        """Each step's number among the file's items."""
        item = self.steps.item
        return item if item is None or self.rows.all() else item[self.rows]

    def with_items(self) -> "Sample":
        """With items in the design, if the file has any."""
        if self.item is None or self.items is not None:
            return self
        steps = self.steps
        design, numbers = replace(self.design, item=self.item, items=len(steps.items)).renumbered()
        items = steps.items[numbers[ITEM] >= 0].reset_index(drop=True)
        return replace(self, design=design, items=items)

    def without_kcs(self) -> "Sample":
        """The baseline: student intercepts and one common intercept, with no learning."""
        zeros = np.zeros(len(self.design), np.int8)
        design = Design(self.design.student, zeros + 1, zeros, zeros, self.design.students, 1)
        return replace(self, kc_model=BASELINE, design=design, kcs=[BASELINE], items=None)


def tagged_design(steps: Steps, kc_model: str) -> tuple[Design, Mask]:
    """The design of all steps that have a KC, and which steps those are."""
    tags = steps.tags(kc_model)
    tagged = tags.count > 0
    sizes = len(steps.student.categories), len(tags.kc.categories)
    student, count = steps.student.codes[tagged], tags.count[tagged]
    return Design(student, count, tags.kc.codes, tags.opportunity - 1, *sizes), tagged


def select_sample(
    steps: Steps, kc_model: str, rows: Mask | None = None, *, item_effects: bool = False
) -> Sample:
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
    design, numbers = design.where(rows[tagged]).renumbered()
    sample = Sample(
        steps,
        kc_model,
        rows,
        design,
        (steps.correct == 1)[rows],
        steps.student.categories[numbers[STUDENT] >= 0].tolist(),
        steps.tags(kc_model).kc.categories[numbers[KC] >= 0].tolist(),
    )
    if item_effects and sample.item is None:
        raise InputError(
            f"Item effects need items, and {steps.table.name} has no problem or step column; name "
            "the items' column with --item-column."
        )
    return sample.with_items() if item_effects else sample
