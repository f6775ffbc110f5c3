"""One simulated course as a plain log, and a user who does what a refusal says."""

import shlex

import click
import numpy as np
import pandas as pd
import pytest

import skillfit
from skillfit.cli.reading import with_reading, with_response_reading
from skillfit.data.loading import load_steps
from skillfit.data.responses import read_responses

KCS = ["area", "ratio", "slope", "add_fractions"]
# Answers come a minute or more apart, over the night in which New York's clocks go back.
START = pd.Timestamp("2024-11-03 05:30", tz="UTC")


def course(students=14, seed=0):
    """Each student answers 24 items in an order of their own, and 6 of them again a week later.

    `skill` holds lists, since every third item has two KCs.
    """
    random, rows = np.random.default_rng(seed), []
    for student in range(students):
        items = [*random.permutation(24), *random.choice(24, 6, replace=False)]
        seconds = np.cumsum(random.integers(60, 200, 30)) + 7 * 86_400 * (np.arange(30) >= 24)
        for turn, item in enumerate(items):
            kcs = [KCS[item % 4], KCS[(item + 1) % 4]][: 1 + (item % 3 == 0)]
            time = START + pd.Timedelta(seconds=int(seconds[turn]))
            correct = int(random.random() < 0.4 + turn / 80)
            rows.append((f"s{student:02}", f"q{item}", kcs, time, correct))
    return pd.DataFrame(rows, columns=["user", "item", "skill", "time", "correct"])


def joined(log, separator="~~"):
    return log.assign(skill=log.skill.map(separator.join))


def truth(log):
    """Each answer's student, outcome and KCs with their opportunities, worked out with pandas."""
    entries = log.sort_values("time").reset_index(drop=True).explode("skill")
    entries["pair"] = list(
        zip(entries.skill, entries.groupby(["user", "skill"]).cumcount() + 1, strict=True)
    )
    answers = entries.groupby(level=0).agg({"user": "first", "correct": "first", "pair": sorted})
    return sorted(answers.to_numpy().tolist())


def answers_of(steps, kc_model=None):
    """The same, as skillfit read them."""
    tags, pairs = steps.tags(steps.choose_kc_model(kc_model)), [[] for _ in range(len(steps))]
    for step, kc, opportunity in zip(tags.step, tags.kc, tags.opportunity.tolist(), strict=True):
        pairs[step].append((kc, opportunity))
    return sorted(
        map(list, zip(steps.student, steps.correct.tolist(), map(sorted, pairs), strict=True))
    )


def _options(flags, decorator):
    command = click.command()(decorator(lambda reading: reading))
    return command.main(shlex.split(flags), standalone_mode=False)


def read_log(source, flags=""):
    steps = load_steps(source, _options(flags, with_reading))
    steps.require_outcomes()
    return answers_of(steps)


def read_matrix(source, flags=""):
    return read_responses(source, _options(flags, with_response_reading)).values


def advice(read, source, flags="", match=None):
    """The options at the end of the refusal."""
    with pytest.raises(skillfit.InputError, match=match) as refusal:
        read(source, flags)
    _, found, options = str(refusal.value).rpartition(" Add --")
    assert found, refusal.value
    return f"--{options}"
