"""The figure files show the error rates of the input, the right way up."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import skillfit
from examples import KC, OPPORTUNITY, OUTCOME, STUDENT, simulated


@pytest.fixture
def drawn(monkeypatch):
    """By file name, the lines of each panel as (opportunity, share of the panel's height)."""
    files = {}

    def read_off(figure, path, **_):
        files[path.replace("\\", "/").rpartition("/")[2]] = [
            [
                np.c_[line.get_xdata(), axes.transLimits.transform(line.get_xydata())[:, 1]]
                for line in axes.lines
            ]
            for axes in figure.axes
        ]

    monkeypatch.setattr(Figure, "savefig", read_off)
    return files


def assert_shows(line, errors, opportunity):
    expected = errors.groupby(opportunity.astype(int)).mean()[line[:, 0]]
    assert len(line) > 5
    np.testing.assert_allclose(line[:, 1], expected, atol=0.01)


def test_learning_curves_of_a_kc_and_of_groups(drawn, tmp_path):
    frame = simulated(1200, 40, 3)
    frame["Condition"] = np.where(frame[STUDENT] <= "student20", "early", "late")
    fit = skillfit.fit(frame, model="afm", group="Condition")
    fit.write(tmp_path, curves="kc2")
    wrong, own = frame[OUTCOME] != "correct", frame[KC] == "kc2"
    observed, predicted = drawn["002_kc2.png"][0]
    assert_shows(observed, wrong[own], frame[OPPORTUNITY])
    assert_shows(predicted, frame.assign(p=1 - fit.predict(frame)).p[own], frame[OPPORTUNITY])
    assert_shows(drawn["all_kcs.png"][0][0], wrong, frame[OPPORTUNITY])
    for line, group in zip(drawn["groups.png"][0], ("early", "late"), strict=True):
        assert_shows(line, wrong[frame.Condition == group], frame[OPPORTUNITY])


def test_the_curves_before_and_after_a_split(drawn, tmp_path):
    frame = simulated(4000, 100, 2, hidden_splits=1, slip=0)
    skillfit.search(frame, factors="Default", split_by="factors", cv="none").write(tmp_path)
    ((before, _), (one, _, other, _)), wrong = drawn["001_pair1.png"], frame[OUTCOME] != "correct"
    assert_shows(before, wrong, frame["Opportunity (Textbook)"])
    for line, kc in ((one, "kc1"), (other, "kc2")):
        assert_shows(line, wrong[frame[KC] == kc], frame[OPPORTUNITY])
