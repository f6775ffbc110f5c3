"""The paper's evaluation: every method on unseen sets of the named designs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from skillfit.parallel import Workers
from skillfit.skills.count import RECOMMENDED
from skillfit.skills.learning.model import SkillModel
from skillfit.skills.learning.scoring import Scores
from skillfit.skills.learning.training import Corpus, held_out_answers, train_model
from skillfit.skills.simulation.presets import PRESETS

SAME_SETS = "network_on_same_sets"
"""The recommending network, trained from scratch on only the sets that the paper's learners get."""


def evaluate(
    model: SkillModel,
    tests: Sequence[str],
    *,
    sets: int,
    training_sets: int,
    with_rules: bool,
    seed: int,
    workers: Workers,
    saved: Path | None,
) -> Scores:
    """Test `model`, and perhaps the rules and learners trained on `training_sets` of each test."""
    tables = []
    # The learners to compare with are those trained here, not any that came with the model.
    model = replace(model, paper_learners=[])
    for test in dict.fromkeys(tests):
        corpus = Corpus(PRESETS[test], seed, workers, saved)
        models = {RECOMMENDED: model}
        if with_rules and training_sets:
            models[SAME_SETS] = train_model(
                corpus, training_sets, from_scratch=True, paper_learners=True
            )
        tables.append(held_out_answers(test, corpus, sets, models, with_rules=with_rules))
    return Scores(pd.concat(tables, ignore_index=True))
