"""Simulated matrices for the tests of skill counting."""

import numpy as np

from skillfit.skills.simulation.design import Design
from skillfit.skills.simulation.simulate import simulate

CLEAR = Design().changed(
    {
        "students": 600,
        "items": 30,
        "skills": 3,
        "slopes": [1.2, 2],
        "correlation": 0.2,
        "missing": 0,
    }
)


def example(seed=0, **settings):
    """A set with three clear skills, unless `settings` say otherwise."""
    return simulate(CLEAR.changed(settings), np.random.default_rng(seed))


def plain_2pl(students, items, skills, *, seed, missing=0.0):
    """Simple-structure data that owe nothing to the package's simulator. Item j has skill j % k."""
    rng = np.random.default_rng(seed)
    ability = rng.multivariate_normal(np.zeros(skills), 0.7 * np.eye(skills) + 0.3, students)
    logit = ability[:, np.arange(items) % skills] * rng.uniform(1, 2, items) + rng.normal(
        size=items
    )
    values = (rng.logistic(size=logit.shape) < logit).astype(float)
    values[rng.random(values.shape) < missing] = np.nan
    return values


def with_passages(students, items, skills, passages, *, spread, missing=0.0, seed=0):
    """As `plain_2pl`, but the items of each passage share a normal effect of this SD."""
    rng = np.random.default_rng(seed)
    ability = rng.multivariate_normal(np.zeros(skills), 0.7 * np.eye(skills) + 0.3, students)
    logit = ability[:, np.arange(items) % skills] * rng.uniform(1, 2, items)
    for passage in passages:
        logit[:, passage] += rng.normal(0, spread, (students, 1))
    values = (rng.logistic(size=logit.shape) < logit + rng.normal(0, 0.7, items)).astype(float)
    values[rng.random(values.shape) < missing] = np.nan
    return values
