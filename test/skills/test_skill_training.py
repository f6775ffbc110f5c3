"""Training, resuming, model files, the paper's learners and the measures of accuracy."""

import json

import numpy as np
import pandas as pd
import pytest
from skill_examples import CLEAR

from skillfit.errors import InputError
from skillfit.parallel import Workers
from skillfit.skills.learning import corpus, model, paper_learners
from skillfit.skills.learning.corpus import Measurement, Stream, measure_sets
from skillfit.skills.learning.scoring import Scores
from skillfit.skills.learning.training import FEATURES, Corpus, held_out_answers, train_model
from skillfit.skills.simulation.presets import BROAD

SMALL = CLEAR.changed({"students": 300, "items": 16, "skills": [1, 3]})
HERE = Workers(1)


@pytest.fixture(scope="module")
def small_corpus(tmp_path_factory):
    return Corpus(((1, SMALL),), 0, HERE, tmp_path_factory.mktemp("saved"))


@pytest.mark.parametrize("from_scratch", [False, True])
def test_a_trained_model_is_accurate_and_the_same_from_the_same_seed(
    small_corpus, from_scratch, tmp_path
):
    first, second = (
        train_model(small_corpus, 200, from_scratch=from_scratch, paper_learners=False)
        for _ in range(2)
    )
    assert first.to_json() == second.to_json()
    (tmp_path / model.MODEL_FILE).write_text(first.to_json())
    models = {"trained": first, "loaded": model.load_model(tmp_path)}
    answers = held_out_answers("small", small_corpus, 50, models, with_rules=False)
    assert Scores(answers).accuracy()["correct"].min() >= 0.9
    assert answers["high"].max() == 3
    trained, loaded = answers["probability"].to_numpy().reshape(2, -1)
    np.testing.assert_allclose(loaded, trained, atol=1e-3)


def test_an_interrupted_run_resumes_where_it_stopped(tmp_path):
    calls = []

    def share_correct(values):
        calls.append(values)
        if len(calls) == 60:
            raise KeyboardInterrupt
        return {"mean": values.mean()}

    def run(saved):
        series, measurement = Stream(SMALL, 0, "train"), Measurement("mean", share_correct)
        return measure_sets([(series, 85)], measurement, workers=HERE, saved=saved, label="")

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path)
    whole, cut_short = sorted(tmp_path.iterdir())
    cut_short.write_bytes(whole.read_bytes()[:500])
    resumed = run(tmp_path)
    assert len(calls) == 60 + 85 - 25
    np.testing.assert_equal(resumed, run(None))


def test_saved_sets_are_not_reused_for_another_design_seed_or_pattern():
    mask = np.ones((30, 8), dtype=bool)
    other = SMALL.changed({"guessing": 0.2})
    series = [
        Stream(SMALL, 0, "train"),
        Stream(other, 0, "train"),
        Stream(SMALL, 1, "train"),
        Stream(SMALL, 0, "test"),
        Stream(SMALL, 0, "train", mask),
        Stream(SMALL, 0, "train", mask.T),
    ]
    assert len({each.fingerprint for each in series}) == len(series)


def test_two_workers_measure_what_one_does(monkeypatch):
    monkeypatch.setattr(corpus, "_BATCH", 5)
    one, two = (
        measure_sets([(Stream(SMALL, 0, "train"), 12)], FEATURES, workers=w, saved=None, label="")
        for w in (HERE, Workers(2))
    )
    np.testing.assert_equal(one, two)


def test_a_design_with_one_answer_is_refused():
    with pytest.raises(InputError, match="only one answer, 3"):
        train_model(Corpus(((1, CLEAR),), 0, HERE), 100, from_scratch=True, paper_learners=False)


def test_only_the_learners_with_rules_can_use_them():
    rng = np.random.default_rng(0)

    def sets(count):
        skills = rng.integers(1, 6, count)
        return {"skills": skills, "rules": skills[:, None], "paper": rng.random((count, 1))}

    learners, unseen = paper_learners.train_paper_learners(sets(80), seed=0, workers=HERE), sets(99)
    right = {each.name: np.mean(each.predict(unseen) == unseen["skills"]) for each in learners}
    assert min(right["RF_rules"], right["XGB_rules"]) > 0.6
    assert max(right["RF"], right["XGB"]) < 0.4
    errors = {each.name: each.settings["cv_rmse"] for each in learners}
    assert errors["XGB_rules"] < 0.6 < 1.2 < errors["XGB"]


def test_the_papers_measures_by_hand():
    answers = pd.DataFrame(
        {
            "test": "t",
            "method": ["recommended"] * 4 + ["XGB"] * 4,
            "deviation": [0, 0, 0, -1, 0, 0, 3, -1],
            "missing": [0, 0, 0.9, 0.9] * 2,
        }
    ).assign(students=9, items=9, skills=4, probability=0.5, covered=1.0, low=3, high=4)
    table = Scores(answers).accuracy().set_index("method")
    columns = ["sets", "correct", "under", "over", "bias", "precision"]
    assert table.loc["XGB", columns].tolist() == [4, 0.5, 0.25, 0.25, 0.5, 1]
    assert table.loc["recommended", "errors_over_best_paper_learner"] == 0.5
    levels = Scores(answers).accuracy_by_factor().query("factor == 'missing' and method == 'XGB'")
    assert levels[["level", "correct"]].to_numpy().tolist() == [[0, 1], [0.9, 0]]


def test_the_shipped_model_is_small_and_was_trained_on_the_broad_preset():
    assert model.SHIPPED.stat().st_size < 10_000_000
    training = model.load_model(model.SHIPPED).training
    assert training["from_scratch"]
    assert not training["matched"]
    recorded = [(each.pop("share"), CLEAR.changed(each)) for each in map(dict, training["designs"])]
    assert tuple(recorded) == BROAD


def with_header(**changes):
    return json.dumps(json.loads(model.SHIPPED.read_text()) | changes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda text: text[:5000], "damaged"),
        (lambda text: text.replace('"temperature":', '"temperature":1'), "damaged"),
        (lambda _: "", "damaged"),
        (lambda _: "[1]", "damaged"),
        (lambda _: '{"kcs": []}', "no saved model"),
        (lambda _: with_header(format_version=99), "newer skillfit"),
        (lambda _: with_header(measures_version=99), "newer skillfit"),
    ],
)
def test_a_bad_model_file_gets_a_clear_error(tmp_path, content, message):
    (tmp_path / "m.json").write_text(content(model.SHIPPED.read_text()))
    with pytest.raises(InputError, match=f"m.json.*{message}"):
        model.load_model(tmp_path / "m.json")


def test_an_absent_model_file(tmp_path):
    with pytest.raises(InputError, match="cannot be opened"):
        model.load_model(tmp_path)
