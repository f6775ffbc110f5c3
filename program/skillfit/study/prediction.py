"""A fitted model laid over any steps, by the names of their students, KCs and items."""

from dataclasses import dataclass, replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from skillfit.afm.blocks import Blocks
from skillfit.afm.design import Design
from skillfit.afm.laplace import penalised
from skillfit.afm.layout import Layout
from skillfit.afm.outcome_counts import with_outcome_counts
from skillfit.afm.own_blocks import invert_each
from skillfit.afm.solution import Solution
from skillfit.afm.solver import minimise
from skillfit.afm.terms import ITEM, KC, STUDENT
from skillfit.arrays import Floats, Ints, Mask
from skillfit.data.steps import Steps
from skillfit.errors import InputError
from skillfit.read.header import listing
from skillfit.settings import PFA
from skillfit.study.history import carried_over
from skillfit.study.model import Model
from skillfit.study.sample import tagged_design
from skillfit.study.tables import column_of

NO_COUNTS = (
    "A model of format 1 does not hold its students' earlier practice, so known students start "
    "again at opportunity 1. Fit the model again, or give their earlier steps too."
)


@dataclass(frozen=True, eq=False)
class AppliedModel:
    """`solution` follows the steps' own numbering. `seen` marks the levels that the model knows.

    `continued` is the number of students whose counts go on from the fitted ones, or None if the
    model does not hold those.
    """

    steps: Steps
    kc_model: str
    design: Design
    tagged: Mask
    solution: Solution
    seen: dict[str, Mask]
    continued: int | None

    def probabilities(self) -> Floats:
        """P(correct) for each step, NaN where it has no KC."""
        probabilities = np.full(len(self.tagged), np.nan)
        probabilities[self.tagged] = self.solution.predict(self.design)
        return probabilities

    @property
    def unseen_students(self) -> int:
        named = ~self.steps.student.categories.isin(self.steps.table.blanks)
        return int((~self.seen[STUDENT] & named).sum())

    @property
    def unseen_kcs(self) -> list[str]:
        return self.steps.tags(self.kc_model).kc.categories[~self.seen[KC]].tolist()

    @property
    def restarts_counts(self) -> bool:
        """Whether known students start again at opportunity 1, for want of their counts."""
        counted = self.steps.starts_counts(self.kc_model)
        return self.continued is None and counted and bool(self.seen[STUDENT].any())

    def has_unseen_kc(self) -> Mask:
        unseen = np.zeros(len(self.tagged), bool)
        if not self.seen[KC].all():
            unseen[self.tagged] = self.design.to_steps(1.0 * ~self.seen[KC][self.design.kc]) > 0
        return unseen

    def new_students(self) -> tuple[pd.DataFrame, Floats]:
        """A table of the unseen students who have outcomes, with all else held fixed.

        Also each step's P(correct) with those estimates, NaN for other students.
        """
        student, terms = self.steps.student, self.solution.terms_of(STUDENT)
        rows = self.steps.usable(self.kc_model) & ~self.seen[STUDENT][student.codes]
        counts = np.bincount(student.codes[rows], minlength=self.design.students)
        solution = self.solution
        variances: Floats = np.zeros((len(terms), len(counts)))
        if rows.any():
            data = Blocks(self.design.where(rows[self.tagged]), self.steps.correct[rows] == 1)
            solution, variances = _fit_students(data, solution)
        new = np.flatnonzero(counts)
        table = pd.DataFrame({"student": student.categories[new]})
        for term, variance in zip(terms, variances, strict=True):
            table[column_of(term)] = solution.weights[term.name][new]
            table[f"{column_of(term)}_se"] = np.sqrt(variance[new])
        table.insert(3, "observations", counts[new])
        adapted = replace(self, solution=solution).probabilities()
        return table, np.where(counts[student.codes] > 0, adapted, np.nan)


def _fit_students(data: Blocks, solution: Solution) -> tuple[Solution, Floats]:
    """With their variances. They start at the average student, and are drawn towards it."""
    layout = Layout(data, solution.terms)
    objective, start = penalised(layout, solution.covariances), layout.vector(solution.weights)
    objective.hold(start, *layout.groupings.keys() - {STUDENT})
    objective.centre = start
    weights = minimise(objective, start).weights
    own = objective.expand(weights, expected=True).hessian[STUDENT,]
    return replace(solution, weights=layout.named(weights)), invert_each(own)[0].diagonal().T


def apply_model(
    model: Model, steps: Steps, kc_model: str | None = None, history: pd.DataFrame | None = None
) -> AppliedModel:
    """`kc_model` is the steps' name for the model's KC model, and `history` its fitted practice."""
    kc_model = steps.choose_kc_model(kc_model or model.kc_model)
    levels = {
        STUDENT: _positions(model.students, steps.student.categories),
        KC: _positions(model.kcs, steps.tags(kc_model).kc.categories),
    }
    if len(levels[KC]) and (levels[KC] < 0).all():
        raise InputError(
            f'None of the KCs of "{kc_model}" in {steps.table.name} is in the model, which has '
            f"{listing(model.kcs, 3)}; use the KC model that it was fitted to."
        )
    earlier, continued = None, None if history is None else 0
    matters = model.name == PFA or steps.starts_counts(kc_model)
    if history is not None and matters and len(levels[KC]):
        earlier = carried_over(steps, kc_model, history)
        if continued := earlier["student"].nunique():
            steps = steps.continuing(kc_model, earlier)
    design, tagged = tagged_design(steps, kc_model)
    if model.name == PFA:
        design = with_outcome_counts(design, steps.correct[tagged])
        if earlier is not None and continued:
            design = _counts_added(design, steps, kc_model, earlier)
    if model.items is not None:
        if steps.item is None:
            raise InputError(
                f"The model has item effects, and {steps.table.name} has no problem or step "
                "column; name the items' column with --item-column."
            )
        design = replace(design, item=steps.item[tagged], items=len(steps.items))
        known, own = map(pd.MultiIndex.from_frame, (model.items, steps.items))
        levels[ITEM] = known.get_indexer(own)
    seen = {grouping: at >= 0 for grouping, at in levels.items()}
    solution = model.solution.select(levels)
    return AppliedModel(steps, kc_model, design, tagged, solution, seen, continued)


def _positions(known: list[str], names: pd.Index) -> Ints:
    """-1 for an unseen name. Cells are read in Unicode's NFC, but not headers or format 1."""
    position = {normalize("NFC", name): at for at, name in enumerate(known)}
    return np.array([position.get(normalize("NFC", name), -1) for name in names], np.intp)


def _counts_added(design: Design, steps: Steps, kc_model: str, earlier: pd.DataFrame) -> Design:
    tags = steps.tags(kc_model)
    pairs = pd.MultiIndex.from_arrays([steps.student[tags.step], tags.kc])
    before = earlier.set_index(["student", "kc"])[list(design.tag_covariates)]
    before = before.reindex(pairs, fill_value=0)
    counts = {name: own + before[name].to_numpy() for name, own in design.tag_covariates.items()}
    return replace(design, tag_covariates=counts)
