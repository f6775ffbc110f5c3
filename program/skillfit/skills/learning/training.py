"""The paper's general operation: simulate data like yours, learn from it, and test on more."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from skillfit.errors import InputError
from skillfit.parallel import Workers
from skillfit.skills.features.candidates import VERSION, informative_part, measure
from skillfit.skills.features.names import CANDIDATES
from skillfit.skills.learning.corpus import Measurement, Sets, Stream, measure_sets
from skillfit.skills.learning.model import SkillModel, shipped_model
from skillfit.skills.learning.paper_learners import train_paper_learners
from skillfit.skills.learning.recommender import train_recommender
from skillfit.skills.learning.scoring import answer_table
from skillfit.skills.learning.training_range import TrainingRange
from skillfit.skills.rules.correlations import correlate
from skillfit.skills.rules.criteria import apply_rules
from skillfit.skills.rules.paper_features import paper_features
from skillfit.skills.simulation.design import most_skills
from skillfit.skills.simulation.presets import Mixture

FEWEST_SETS = 50


def _network_features(values: np.ndarray) -> dict[str, np.ndarray]:
    return {"features": measure(values).table}


def _rules_and_paper_features(values: np.ndarray) -> dict[str, list[float]]:
    correlations = correlate(informative_part(values))
    return {
        "rules": list(apply_rules(correlations).values()),
        "paper": list(paper_features(correlations).values()),
    }


FEATURES = Measurement(f"features{VERSION}", _network_features)
PAPER = Measurement("paper2", _rules_and_paper_features)


@dataclass(frozen=True)
class Corpus:
    """Where data sets come from. Measured batches are kept in `saved`, and reused from there."""

    mixture: Mixture
    seed: int
    workers: Workers
    saved: Path | None = None
    observed: np.ndarray | None = None

    def measured(self, purpose: str, sets: int, *, with_rules: bool) -> Sets:
        """So many "train" or "test" sets, design by design, each design with its share."""
        shares = np.cumsum([share for share, _ in self.mixture])
        counts = np.diff(np.round(shares / shares[-1] * sets), prepend=0)
        wanted = [
            (Stream(design, self.seed, purpose, self.observed), int(count))
            for (_, design), count in zip(self.mixture, counts, strict=True)
        ]
        table: Sets = {}
        stages = [(FEATURES, "Simulating")] + [(PAPER, "Applying the rules to")] * with_rules
        for measurement, verb in stages:
            label = f"{verb} {sets:,} {purpose} sets"
            table |= measure_sets(
                wanted, measurement, workers=self.workers, saved=self.saved, label=label
            )
        return table


def train_model(
    corpus: Corpus, sets: int, *, from_scratch: bool, paper_learners: bool
) -> SkillModel:
    """Adapt the shipped networks to these sets, or train new ones; the paper's learners too."""
    if sets < FEWEST_SETS:
        raise InputError(f"Training needs at least {FEWEST_SETS} sets, not {sets}.")
    _check_counts_vary(corpus.mixture)
    table = corpus.measured("train", sets, with_rules=paper_learners)
    start = None if from_scratch else shipped_model().recommender
    record = {
        "sets": sets,
        "seed": corpus.seed,
        "from_scratch": from_scratch,
        "matched": corpus.observed is not None,
        "designs": [{"share": share} | asdict(design) for share, design in corpus.mixture],
    }
    recommender = train_recommender(table, seed=corpus.seed, start=start)
    model = SkillModel(recommender, TrainingRange.of(table), record)
    if not paper_learners:
        return model
    learners = train_paper_learners(table, seed=corpus.seed, workers=corpus.workers)
    return replace(model, paper_learners=learners)


def held_out_answers(
    test: str, corpus: Corpus, sets: int, models: dict[str, SkillModel], *, with_rules: bool
) -> pd.DataFrame:
    """What the models, their paper learners and perhaps the rules say of sets new to them all."""
    learners = [learner for model in models.values() for learner in model.paper_learners]
    table = corpus.measured("test", sets, with_rules=with_rules or bool(learners))
    recommenders = {name: model.recommender for name, model in models.items()}
    return answer_table(test, table, recommenders, learners)


def _check_counts_vary(mixture: Mixture) -> None:
    fewest = min(design.skills[0] for _, design in mixture)
    most = max(min(design.skills[1], most_skills(design.items[1])) for _, design in mixture)
    if fewest >= min(most, CANDIDATES):
        raise InputError(
            f"This design allows only one answer, {min(fewest, CANDIDATES)}, so there is nothing "
            'to learn; widen "skills" or allow more items.'
        )
