"""What a table lacks to be DataShop's student-step file for one KC model."""

import numpy as np
import pandas as pd

from skillfit.arrays import Floats
from skillfit.data.rollup import kc_columns
from skillfit.data.steps import Steps
from skillfit.read import header as names
from skillfit.read.cells import categorical
from skillfit.read.header import KcColumns, qualified


def added_columns(
    steps: Steps, kc_model: str, error_rate: Floats
) -> dict[str, pd.Categorical | np.ndarray]:
    """Columns to add to `steps.table` or to replace in it, with a value for each of its rows."""
    header, own = steps.header, steps.header.kc_models.get(kc_model, KcColumns())
    added: dict[str, pd.Categorical | np.ndarray] = {}
    if header.find(names.STUDENT) is None:
        added[names.STUDENT] = steps.student
    if header.find(names.FIRST_ATTEMPT) is None:
        added[names.FIRST_ATTEMPT] = categorical(["", "incorrect", "correct"])[steps.correct + 1]
    if steps.counts_opportunities(kc_model):
        kcs, opportunities, _ = kc_columns(kc_model, steps.tags(kc_model)).values()
        for kind, columns, cells in (
            (names.KC, own.kcs, kcs),
            (names.OPPORTUNITY, own.opportunities, opportunities),
        ):
            titles = [header.names[at] for at in columns if names.is_qualified(header.names[at])]
            added |= dict.fromkeys(titles or [qualified(kind, kc_model)], categorical(cells))
    predicted = [header.names[at] for at in own.predictions]
    added |= dict.fromkeys(predicted or [qualified(names.PREDICTION, kc_model)], error_rate)
    rows = slice(None) if steps.step_of_row is None else steps.step_of_row
    return {name: column[rows] for name, column in added.items()}
