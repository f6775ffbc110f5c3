"""A model in the first stored format gives the answers that it gave when it was saved."""

import numpy as np
import pytest
from skill_examples import plain_2pl

from examples import ROOT
from skillfit import count_skills

MODEL = ROOT / "test" / "test_data" / "skill_model_format_1.json"


@pytest.mark.parametrize(
    ("size", "missing", "probabilities", "methods"),
    [
        ((300, 20, 2), 0, [0.09585, 0.70897, 0.12684], [2, 4, 4, 2, 2, 2, 2, 3, 7, 2, 2, 2, 3, 3]),
        (
            (300, 160, 3),
            0.5,
            [0.06408, 0.0947, 0.81201],
            [3, 51, 51, 19, 35, 15, 1, 3, 3, 3, 2, 3, 3, 3],
        ),
    ],
)
def test_its_network_and_paper_learners_answer_as_before(size, missing, probabilities, methods):
    result = count_skills(plain_2pl(*size, seed=0, missing=missing), model=MODEL)
    np.testing.assert_allclose(result.posterior[:3], probabilities, atol=1e-3)
    assert result.methods["skills"].tolist() == methods


def test_it_still_reads_every_item_of_a_sparse_matrix():
    with pytest.warns(UserWarning, match="1,400 items"):
        result = count_skills(plain_2pl(60, 2500, 2, seed=0, missing=0.95), model=MODEL)
    np.testing.assert_allclose(result.posterior[:3], [0.587, 0.15973, 0.12603], atol=5e-3)
