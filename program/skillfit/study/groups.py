"""Differences between groups of students, in starting point and in learning rate."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from skillfit.afm.blocks import Blocks
from skillfit.afm.laplace import fit_mixed, penalised
from skillfit.afm.layout import Layout
from skillfit.afm.posterior import overall_loadings
from skillfit.afm.solution import Solution
from skillfit.afm.terms import OVERALL, PRACTICE, STUDENT, Term, terms_of
from skillfit.arrays import Floats, first_of_groups, sum_by
from skillfit.data.steps import Steps
from skillfit.errors import InputError
from skillfit.read.cells import in_sorted_order
from skillfit.settings import IAFM
from skillfit.study.model import check_size
from skillfit.study.sample import Sample

MOST_GROUPS, LEAST_STUDENTS = 12, 3
STARTING_POINT, LEARNING_RATE = "intercept", "slope"


def groups_of(steps: Steps, sample: Sample, column: str) -> pd.Categorical:
    """The group of each of the sample's students. A blank cell takes its student's group."""
    student, cells = sample.design.student, steps.column(column)[sample.rows]
    filled = np.flatnonzero(~cells.isin(steps.table.blanks))
    pairs = pd.DataFrame({"student": student[filled], "group": cells.codes[filled]})
    counts = np.bincount(pairs.drop_duplicates()["student"], minlength=sample.design.students)
    for bad, fault in ((counts > 1, "several values"), (counts == 0, "no value")):
        if bad.any():
            raise InputError(
                f'--group needs one value for each student, and "{column}" has {fault} for '
                f"{bad.sum():,} of {len(bad):,}; choose another column, or rows with --where."
            )
    groups = in_sorted_order(cells[filled[first_of_groups(student[filled])]])
    sizes = np.bincount(groups.codes)
    if not 2 <= len(sizes) <= MOST_GROUPS or sizes.min() < LEAST_STUDENTS:
        raise InputError(
            f"--group compares 2 to {MOST_GROUPS} groups of at least {LEAST_STUDENTS} students, "
            f'and "{column}" makes {len(sizes):,}, the smallest with {sizes.min():,}; choose '
            "another column, or rows with --where."
        )
    return groups


def compare_groups(sample: Sample, groups: pd.Categorical) -> pd.DataFrame:
    """Each group against the first, from iAFM with a fixed intercept and slope for each.

    `p_value` has Holm's adjustment for all the differences together.
    """
    from statsmodels.stats.multitest import multipletests

    design, sizes = sample.design, np.bincount(groups.codes)
    check_size(IAFM, design)
    practice, covariates = design.covariate(PRACTICE, STUDENT), {}
    rows = [(at, term) for at in range(1, len(sizes)) for term in (STARTING_POINT, LEARNING_RATE)]
    for at, term in rows:
        member = groups.codes[design.student] == at
        covariates[f"{term} {at}"] = member * (practice if term == LEARNING_RATE else 1.0)
    added = tuple(Term(name, OVERALL, name, penalty=1e-6) for name in covariates)
    sample = replace(sample, design=replace(design, step_covariates=covariates))
    data = Blocks(sample.design, sample.correct)
    solution = fit_mixed(data, terms_of(IAFM, design.item is not None) + added, exact_value=False)
    estimate = np.concatenate([solution.weights[name] for name in covariates])
    error = _errors(sample, data, solution, sizes[groups.codes])[-len(added) :]
    group = np.array([at for at, _ in rows])
    # Welch's degrees of freedom, for groups whose students vary alike.
    shares = 1 / np.array([sizes[group], sizes[0].repeat(len(group))])
    freedom = shares.sum(axis=0) ** 2 / (shares**2 / (1 / shares - 1)).sum(axis=0)
    margin = stdtrit(freedom, 0.975) * error
    table = {
        "group": groups.categories[group],
        "versus": groups.categories[0],
        "term": [term for _, term in rows],
        "estimate": estimate,
        "se": error,
        "low": estimate - margin,
        "high": estimate + margin,
        "p_value": multipletests(2 * stdtr(freedom, -np.abs(estimate) / error), method="holm")[1],
        "students": sizes[group],
        "versus_students": sizes[0],
        "converged": solution.converged,
    }
    return pd.DataFrame(table)


def with_groups(fixed_effects: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    term = groups["term"] + ": " + groups["group"] + " - " + groups["versus"]
    rows = groups.assign(model="iAFM with groups", term=term)[fixed_effects.columns]
    return pd.concat([fixed_effects, rows], ignore_index=True)


def _errors(sample: Sample, data: Blocks, solution: Solution, peers: np.ndarray) -> Floats:
    """Of the fixed effects: the model's own or, where larger, a sandwich estimate by student.

    A student's influence is H^-1 times the gradient of that student's steps and penalty. It is
    raised by n / (n - 1), as leaving the student out of a group of n `peers` would.
    """
    layout, design = Layout(data, solution.terms), sample.design
    objective, weights = penalised(layout, solution.covariances), layout.vector(solution.weights)
    loadings = overall_loadings(layout, objective.expand(weights).hessian)
    residual = solution.predict(design) - sample.correct
    pull, errors = layout.part(objective.pull(weights), STUDENT), []
    for at, column in enumerate(loadings[:, layout.slices[OVERALL]].T @ loadings):
        along = replace(solution, weights=layout.named(column)).logits(design)[0]
        influence = sum_by(design.student, residual * along)
        influence += (pull * layout.part(column, STUDENT)).sum(axis=0)
        sandwich = np.square(influence * peers / (peers - 1)).sum()
        errors.append(max(sandwich, column[layout.slices[OVERALL]][at]) ** 0.5)
    return np.array(errors)
