"""A fitted model with its names and statistics, and its use on any steps."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skillfit.afm.blocks import cut_blocks
from skillfit.afm.design import Design
from skillfit.afm.likelihood import expand
from skillfit.afm.parameters import Parameters, predict
from skillfit.afm.solver import Solution, fit_students
from skillfit.arrays import Floats, Mask
from skillfit.data.steps import Steps
from skillfit.errors import InputError
from skillfit.read.header import listing
from skillfit.study.sample import BASELINE, Sample, tagged_design


@dataclass(frozen=True, eq=False)
class Model:
    """`name` is AFM or AFM+S. `stats` is the model's line of model_fit.csv."""

    kc_model: str
    name: str
    students: list[str]
    kcs: list[str]
    parameters: Parameters
    stats: dict[str, Any]


def describe_fit(sample: Sample, name: str, solution: Solution) -> Model:
    """DataShop's statistics, whose log-likelihood includes the penalty."""
    parameters, observations = solution.parameters, len(sample.design)
    count = len(parameters.theta) + parameters.kc_weights.size + parameters.slips
    count -= sample.kc_model == BASELINE
    errors = predict(sample.design, parameters)
    errors -= sample.correct
    stats = {
        "kc_model": sample.kc_model,
        "model": name,
        "log_likelihood": -solution.objective,
        "unpenalized_log_likelihood": parameters.penalty - solution.objective,
        "aic": 2 * count + 2 * solution.objective,
        "bic": count * math.log(observations) + 2 * solution.objective,
        "parameters": count,
        "observations": observations,
        "rmse": math.sqrt(np.square(errors, out=errors).mean()),
        "converged": solution.converged,
        "students": len(sample.students),
        "kcs": len(sample.kcs) - (sample.kc_model == BASELINE),
    }
    return Model(sample.kc_model, name, sample.students, sample.kcs, parameters, stats)


@dataclass(frozen=True, eq=False)
class AppliedModel:
    """A model laid over some steps by name. `parameters` follow the steps' own numbering."""

    steps: Steps
    kc_model: str
    design: Design
    tagged: Mask
    parameters: Parameters
    student_seen: Mask
    kc_seen: Mask

    def probabilities(self, theta: Floats | None = None) -> Floats:
        """P(correct) for each step, NaN where it has no KC."""
        parameters = (
            self.parameters if theta is None else Parameters(theta, self.parameters.weights)
        )
        probabilities = np.full(len(self.tagged), np.nan)
        if len(self.design):
            probabilities[self.tagged] = predict(self.design, parameters)
        return probabilities

    @property
    def unseen_students(self) -> int:
        named = ~self.steps.student.categories.isin(self.steps.table.blanks)
        return int((~self.student_seen & named).sum())

    @property
    def unseen_kcs(self) -> list[str]:
        return self.steps.tags(self.kc_model).kc.categories[~self.kc_seen].tolist()

    def has_unseen_kc(self) -> Mask:
        unseen = np.zeros(len(self.tagged), bool)
        if not self.kc_seen.all():
            unseen[self.tagged] = self.design.to_steps(1.0 * ~self.kc_seen[self.design.kc]) > 0
        return unseen

    def new_students(self) -> tuple[pd.DataFrame, Floats]:
        """A table of the unseen students who have outcomes, with the KCs held fixed.

        Also each step's P(correct) with those intercepts, NaN for other students.
        """
        student = self.steps.student
        rows = self.steps.usable(self.kc_model) & ~self.student_seen[student.codes]
        counts = np.bincount(student.codes[rows], minlength=self.design.students)
        theta = error = np.zeros(len(counts))
        if rows.any():
            data = cut_blocks(self.design.where(rows[self.tagged]), self.steps.correct[rows] == 1)
            fitted = fit_students(data, Parameters(theta, self.parameters.weights)).parameters
            theta, error = (
                fitted.theta,
                expand(data, fitted, expected=True).hessian.students ** -0.5,
            )
        new = np.flatnonzero(counts)
        table = {
            "student": student.categories[new],
            "intercept": theta[new],
            "intercept_se": error[new],
            "observations": counts[new],
        }
        adapted = np.where(counts[student.codes] > 0, self.probabilities(theta), np.nan)
        return pd.DataFrame(table), adapted


def apply_model(model: Model, steps: Steps, kc_model: str | None = None) -> AppliedModel:
    """`kc_model` is the steps' name for the model's KC model, where that differs."""
    kc_model = steps.choose_kc_model(kc_model or model.kc_model)
    design, tagged = tagged_design(steps, kc_model)
    students = pd.Index(model.students).get_indexer(steps.student.categories)
    kcs = pd.Index(model.kcs).get_indexer(steps.tags(kc_model).kc.categories)
    if len(kcs) and (kcs < 0).all():
        raise InputError(
            f'None of the KCs of "{kc_model}" in {steps.table.name} is in the model, which has '
            f"{listing(model.kcs, 3)}; use the KC model that it was fitted to."
        )
    parameters = model.parameters.select(students, kcs)
    return AppliedModel(steps, kc_model, design, tagged, parameters, students >= 0, kcs >= 0)
