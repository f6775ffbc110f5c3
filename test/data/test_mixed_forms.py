"""A course in any mix of untidy forms gives the clean result, at once or after one refusal."""

import json

import numpy as np
import pandas as pd
import pytest
from course import advice, course, read_log, truth

import skillfit

COURSE = course()
CLEAN = truth(COURSE)

OUTCOMES = [
    ("0", "1"),
    ("FALSE", "TRUE"),
    ("Wrong", "Correct"),
    ("no", "yes"),
    ("Incorrect", "Correct (no hint)"),
    ("INITIAL_HINT", "OK"),
    ("failed", "passed"),
    ("0.5", "1"),
    ("40", "100"),
    ("-1", "1"),
]
TIMES = [
    lambda t: f"{t:%Y-%m-%d %H:%M:%S}",
    lambda t: f"{t:%Y%m%dT%H%M%SZ}",
    lambda t: t.ctime(),
    lambda t: t.tz_convert("America/New_York").isoformat(),
    lambda t: f"{t.tz_convert('America/New_York'):%Y-%m-%d %H:%M:%S %Z}",
    lambda t: f"{t.tz_convert('America/New_York'):%a %b %d %Y %H:%M:%S GMT%z (Eastern Time)}",
    lambda t: f"{t:%m/%d/%Y %I:%M:%S %p}",
    lambda t: f"{t:%d.%m.%Y %H:%M:%S}",
    lambda t: f"{t.timestamp():.0f}",
    lambda t: f"{1000 * t.timestamp():,.0f}",
]
LISTS = ["~~".join, ";".join, " | ".join, ", ".join, "+".join, str, json.dumps, None]
NAMES = [
    {},
    {
        "user": "Student ID",
        "item": "Activity ID",
        "skill": "Objective Title",
        "time": "Date Created",
    },
    {"user": "learner_code", "skill": "topic", "correct": "grade", "time": "answered_when"},
]


def with_retries(log, numbered):
    again = log[log.correct == 0].assign(correct=1, time=lambda f: f.time + pd.Timedelta("9s"))
    if numbered:
        log, again = log.assign(attempt=1), again.assign(attempt=2)
    return pd.concat([log, again]).sort_values(["user", "time"], ignore_index=True)


def untidy(random):
    def pick(choices):
        return choices[random.integers(len(choices))]

    log = pick([lambda f: f, lambda f: with_retries(f, True), lambda f: with_retries(f, False)])(
        COURSE
    )
    join = pick(LISTS)
    log = log.assign(skill=log.skill.map(join)) if join else log.explode("skill")
    log = pd.concat([log, log.sample(frac=pick([0, 0, 0.02, 0.3]), random_state=random)])
    log = pick(
        [
            lambda f: f.sort_values(["user", "time"]),
            lambda f: f.sort_values("time", ascending=False),
            lambda f: f.sort_values(["skill", "time"]),
            lambda f: f.sample(frac=1, random_state=random),
        ]
    )(log)
    log = log.assign(time=log.time.map(pick(TIMES)), correct=np.array(pick(OUTCOMES))[log.correct])
    return log.rename(columns=pick(NAMES)).reset_index(drop=True), pick([False, True]), pick(",;\t")


@pytest.mark.parametrize("seed", range(120))
def test_the_clean_result_or_advice_that_leads_to_it(seed, tmp_path):
    log, index, separator = untidy(np.random.default_rng(seed))
    log.to_csv(path := tmp_path / "log.csv", index=index, sep=separator)
    try:
        found = read_log(path)
    except skillfit.InputError:
        found = read_log(path, advice(read_log, path))
    assert found == CLEAN
