"""Learning curves as DataShop defines them: a step counts once for each of its KCs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from skillfit.arrays import Floats, Ints, changes, repeated, stable_order
from skillfit.settings import MODEL_STEMS
from skillfit.study.sample import Sample
from skillfit.study.tables import Z_95, stack


def rate_column(model: str) -> str:
    return f"{MODEL_STEMS[model]}_error_rate"


def learning_curves(sample: Sample, probabilities: Mapping[str, Floats]) -> pd.DataFrame:
    """`probabilities` has each model's P(correct) for the sample's steps.

    The overall curve comes first, with a blank KC.
    """
    design = sample.design
    student = design.to_tags(design.student)
    overall = _points(sample, probabilities, student, np.zeros(len(student), np.int8), [""])
    by_kc = _points(sample, probabilities, student, design.kc, sample.kcs)
    return pd.concat([overall, by_kc], ignore_index=True)


def _points(
    sample: Sample,
    probabilities: Mapping[str, Floats],
    student: Ints,
    curve: Ints,
    names: list[str],
) -> pd.DataFrame:
    """`curve` numbers the curve among `names` on which each KC of each step counts."""
    design = sample.design
    order = stable_order(curve, design.practice, student)
    opens = changes(curve[order], design.practice[order])
    starts = np.flatnonzero(opens)
    steps = np.diff(starts, append=len(order))
    step = repeated(design.kc_count)[order]

    def mean(per_step: np.ndarray) -> Floats:
        return np.add.reduceat(per_step[step], starts, dtype=float) / steps

    observed = mean(~sample.correct)
    low, high = wilson_interval(observed, steps)
    points = {
        "kc": pd.Index(names)[curve[order[starts]]],
        "opportunity": design.practice[order[starts]].astype(np.int64) + 1,
        "students": np.add.reduceat(opens | changes(student[order]), starts, dtype=np.int64),
        "observations": steps,
        "error_rate": observed,
        "error_low": low,
        "error_high": high,
    }
    points |= {
        rate_column(model): 1 - mean(probability) for model, probability in probabilities.items()
    }
    return pd.DataFrame(points)


def group_curves(
    sample: Sample, probabilities: Mapping[str, Floats], group: pd.Categorical
) -> pd.DataFrame:
    """Each group's `learning_curves`, under a first column `group`. A step may have no group."""
    curves = {}
    for code, name in enumerate(group.categories):
        if (own := group.codes == code).any():
            part = replace(sample, design=sample.design.where(own), correct=sample.correct[own])
            curves[name] = learning_curves(part, {m: p[own] for m, p in probabilities.items()})
    return stack(curves, "group")


def wilson_interval(share: Floats, count: Ints) -> tuple[Floats, Floats]:
    """(p + z^2/2n +- z sqrt(p(1-p)/n + z^2/4n^2)) / (1 + z^2/n), at 95%."""
    pull = Z_95**2 / count
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + sign * margin) / (1 + pull) for sign in (-1, 1))
    return low.clip(0, share), high.clip(share, 1)
