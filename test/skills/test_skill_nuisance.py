"""The shipped model does not count what real answers have besides skills.

These matrices owe nothing to the package's simulator.
"""

import numpy as np
import pytest
from skill_examples import with_passages

from skillfit import count_skills


def answered(logit, rng):
    return 1.0 * (rng.logistic(size=logit.shape) < logit)


@pytest.mark.parametrize("skills", [1, 3])
@pytest.mark.parametrize("students", [500, 2000, 16_000])
def test_passages_are_not_skills_however_many_students_answer(students, skills):
    passages = np.arange(24 * skills).reshape(-1, skills).T.reshape(-1, 4)
    values = with_passages(students, 24 * skills, skills, passages, spread=0.8)
    assert count_skills(values).skills == skills


def test_a_very_strong_skewed_trait_with_small_topics_is_one_skill():
    rng = np.random.default_rng(0)
    trait = np.sinh(np.arcsinh(rng.normal(size=(3000, 1))) + 0.4)
    topics = rng.normal(0, 0.7, (3000, 8))[:, rng.integers(8, size=28)]
    logit = rng.uniform(2, 4, 28) * (trait - rng.normal(0.7, 0.5, 28)) + topics
    assert count_skills(answered(logit, rng)).skills == 1


@pytest.mark.parametrize("skills", [1, 3])
def test_learning_during_a_log_is_not_a_skill(skills):
    rng = np.random.default_rng(0)
    unit = np.arange(240) // 20
    ability = rng.multivariate_normal(np.zeros(skills), 0.7 * np.eye(skills) + 0.3, 1200)
    time = np.argsort(np.argsort(np.arange(12) + rng.normal(0, 3, (1200, 12))))[:, unit] / 12
    logit = ability[:, np.arange(240) % skills] * rng.uniform(0.8, 1.8, 240) + rng.normal(size=240)
    values = answered(logit + rng.normal(1.2, 0.6, (1200, 1)) * (time - 0.5), rng)
    values[time > rng.uniform(0.1, 1, (1200, 1))] = np.nan
    assert count_skills(values).skills == skills


def test_the_answer_leaves_three_items_for_each_skill():
    values = with_passages(2000, 8, 4, [], spread=0)
    result = count_skills(values)
    assert result.posterior[2:].sum() == 0
    assert "2 is the most that 8 items can show" in " ".join(result.warnings)
