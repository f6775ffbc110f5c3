"""The paper's four regressions: random forest and XGBoost, without and with the rules' answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skillfit.parallel import Workers, run_tasks
from skillfit.skills.learning.corpus import Sets

LEARNERS = {
    "RF": "Random forest",
    "RF_rules": "Random forest with the rules' answers",
    "XGB": "XGBoost",
    "XGB_rules": "XGBoost with the rules' answers",
}
FOLDS = 10

_SHARED = {"objective": "reg:squarederror", "max_bin": 64, "nthread": 1, "verbosity": 0}
_FOREST = {"num_parallel_tree": 100, "eta": 1, "subsample": 0.632, "lambda": 0, "max_depth": 14}
_BOOSTING = {"eta": 0.08, "subsample": 0.8, "colsample_bytree": 0.6}
_GRIDS: dict[str, list[dict[str, Any]]] = {
    "RF": [
        _FOREST | {"colsample_bynode": share, "min_child_weight": leaf}
        for share in (0.33, 0.67)
        for leaf in (2, 5)
    ],
    "XGB": [
        _BOOSTING | {"max_depth": depth, "min_child_weight": leaf}
        for depth, leaf in ((4, 1), (6, 1), (6, 8), (9, 8))
    ],
}
_MOST_ROUNDS = {"RF": 1, "XGB": 400}


@dataclass(frozen=True)
class PaperLearner:
    """`trees` is XGBoost's JSON text. `settings` are those that cross-validation chose."""

    name: str
    settings: dict[str, Any]
    trees: str

    def predict(self, sets: Sets) -> np.ndarray:
        """The regression's value for each set, rounded, and at least 1."""
        import xgboost

        booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(self.trees.encode()))
        values = booster.inplace_predict(_predictors(self.name, sets))
        return np.maximum(np.rint(values), 1).astype(int)


def train_paper_learners(sets: Sets, *, seed: int, workers: Workers) -> list[PaperLearner]:
    """Tune each learner by the RMSE of 10-fold cross-validation, then fit it to all the sets."""
    tasks = [(name, _predictors(name, sets), sets["skills"], seed) for name in LEARNERS]
    return list(run_tasks(_tuned, tasks, workers=workers, label="Tuning the paper's learners"))


def _predictors(name: str, sets: Sets) -> np.ndarray:
    with_rules = name.endswith("_rules")
    return np.hstack([sets["paper"], sets["rules"]]) if with_rules else sets["paper"]


def _tuned(name: str, predictors: np.ndarray, skills: np.ndarray, seed: int) -> PaperLearner:
    import xgboost

    family = name.removesuffix("_rules")
    data = xgboost.DMatrix(predictors, label=skills, nthread=1)
    shared = _SHARED | {"seed": seed}
    # The sets are independent draws, so dealing them out in turn gives random folds.
    fold = np.arange(len(skills)) % FOLDS
    folds = [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in range(FOLDS)]
    trials = []
    for settings in _GRIDS[family]:
        history = xgboost.cv(
            shared | settings,
            data,
            _MOST_ROUNDS[family],
            folds=folds,
            early_stopping_rounds=15,
        )
        errors = np.asarray(history["test-rmse-mean"])
        trials.append((float(errors.min()), int(errors.argmin()) + 1, settings))
    error, rounds, settings = min(trials, key=lambda trial: trial[0])
    booster = xgboost.train(shared | settings, data, rounds)
    chosen = settings | {"rounds": rounds, "cv_rmse": error}
    return PaperLearner(name, chosen, bytes(booster.save_raw("json")).decode())
