"""Whole fits of a KC model to a log: all that the search asks of the solver."""

from dataclasses import dataclass, replace

import numpy as np

from skillfit.afm.additive import fit_afm
from skillfit.afm.blocks import Blocks
from skillfit.afm.design import Design
from skillfit.afm.layout import Layout
from skillfit.afm.likelihood import Objective
from skillfit.afm.solution import Solution
from skillfit.afm.solver import minimise
from skillfit.afm.terms import AFM_TERMS, ITEM_TERM
from skillfit.arrays import Floats, Ints, count_earlier
from skillfit.study.search.practice import Log

_LEAST_VARIANCE = 1e-8


@dataclass(frozen=True, eq=False)
class Logits:
    """`total` has a value a step, and `term` is each tag's part in it."""

    total: Floats
    term: Floats


def refit(log: Log, kc: Ints) -> Logits:
    """AFM with each link's `kc`. Students and KCs that have no fitted step are typical ones."""
    design = _design(log, kc)
    data, levels = _fitted_part(log, design)
    weights = fit_afm(data).select(levels).weights
    term = weights["intercept"][design.kc] + weights["slope"][design.kc] * design.practice
    return Logits(weights["student"][log.student] + design.to_steps(term), term)


def with_item_effects(log: Log, kc: Ints, variance: float) -> Floats:
    """Each step's P(correct) under AFM plus normal item effects of this `variance`."""
    design = _design(log, kc)
    start = fit_afm(_fitted_part(log, design)[0]).weights
    design = replace(design, item=log.item, items=log.items)
    data, levels = _fitted_part(log, design)
    terms = (*AFM_TERMS, replace(ITEM_TERM, penalty=1 / max(variance, _LEAST_VARIANCE)))
    layout = Layout(data, terms)
    found = minimise(Objective(layout), layout.vector(start))
    solution = Solution(terms, layout.named(found.weights), found.value, found.converged)
    return solution.select(levels).predict(design)


def _design(log: Log, kc: Ints) -> Design:
    kc = kc[log.link]
    sizes = int(log.student.max()) + 1, int(kc.max()) + 1
    practice = count_earlier(log.student[log.step], kc)
    return Design(log.student, np.bincount(log.step), kc, practice, *sizes)


def _fitted_part(log: Log, design: Design) -> tuple[Blocks, dict[str, Ints]]:
    fitted = log.outcome != 0
    training, levels = design.where(fitted).renumbered()
    return Blocks(training, log.outcome[fitted] > 0), levels
