"""Each item's observed and predicted error, and how much harder it is than its KCs' others."""

import numpy as np
import pandas as pd

from skillfit.afm.posterior import Posterior
from skillfit.arrays import Floats, changes, first_of_groups, repeated, stable_order, sum_by
from skillfit.data.kc_lists import JOIN
from skillfit.study.sample import Sample
from skillfit.study.tables import Z_95


def item_table(sample: Sample, probability: Floats, fit: Posterior) -> pd.DataFrame:
    """`sample` has items, and `fit` their effects. `difficulty` is in logits, and shrunken.

    An item whose steps differ in their KCs is listed with those of its first step.
    """
    design, item = sample.design, sample.design.item
    assert item is not None and sample.items is not None
    examples = design.take(first_of_groups(item))
    names = pd.Series(np.array(sample.kcs, object)[examples.kc])
    if not examples.single_kc:
        of_item = repeated(examples.kc_count)
        names = (names + JOIN).groupby(of_item).sum().str.removesuffix(JOIN)
    order, steps = stable_order(item, design.student), np.bincount(item)
    difficulty, margin = -fit.solution.weights["item"], Z_95 * fit.errors["item"]
    return sample.items.assign(
        kc=names.astype(str),
        students=np.bincount(item[order[changes(item[order], design.student[order])]]),
        observations=steps,
        error_rate=1 - sum_by(item, sample.correct) / steps,
        predicted_error_rate=1 - sum_by(item, probability) / steps,
        difficulty=difficulty,
        difficulty_low=difficulty - margin,
        difficulty_high=difficulty + margin,
    )
