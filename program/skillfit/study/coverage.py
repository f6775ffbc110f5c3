"""Which KC models of a file can be compared on the same steps."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from skillfit.arrays import Mask
from skillfit.data.steps import Steps
from skillfit.errors import InputError
from skillfit.study.sample import select_sample

COMPARED = "compared"
SPARSE, EMPTY = "set aside: too few steps in common", "left out: no usable step"


@dataclass(frozen=True, eq=False)
class Coverage:
    """All `compared` KC models cover the steps in `rows`. Only some cover `lost` others."""

    compared: list[str]
    sparse: list[str]
    empty: list[str]
    rows: Mask
    lost: int
    table: pd.DataFrame


def usable_steps(steps: Steps) -> Iterator[tuple[str, Mask]]:
    """Those of each KC model that can be read. A fault in one matters only once it is chosen."""
    for kc_model in steps.kc_models:
        with suppress(InputError):
            yield kc_model, steps.usable(kc_model)


def find_common_steps(steps: Steps, kc_models: list[str], min_coverage: float) -> Coverage:
    """Add KC models, best covered first, while enough of the first one's steps stay in common."""
    steps.require_outcomes()
    counts = {model: int(steps.usable(model).sum()) for model in kc_models}
    widest = max(kc_models, key=lambda model: counts[model])
    rows = covered = select_sample(steps, widest).rows
    status = {}
    for model in sorted(kc_models, key=lambda model: -counts[model]):
        usable = steps.usable(model)
        enough = (rows & usable).sum() >= max(min_coverage * counts[widest], 1)
        status[model] = COMPARED if enough else SPARSE if counts[model] else EMPTY
        if enough:
            rows, covered = rows & usable, covered | usable
    common = int(rows.sum())
    table = [
        {
            "kc_model": model,
            "usable_steps": counts[model],
            "steps_lost": counts[model] - common if status[model] == COMPARED else float("nan"),
            "status": status[model],
        }
        for model in kc_models
    ]
    compared, sparse, empty = (
        [m for m in kc_models if status[m] == s] for s in (COMPARED, SPARSE, EMPTY)
    )
    return Coverage(compared, sparse, empty, rows, int(covered.sum()) - common, pd.DataFrame(table))


def choose_kc_models(
    files: list[Steps], wanted: tuple[str, ...], first_only: bool
) -> list[list[str]]:
    """Each file's KC models to compare. A name need not be in every file, but must be in one."""
    if not wanted:
        firsts = [[steps.choose_kc_model(None)] for steps in files]
        return firsts if first_only else [steps.kc_models for steps in files]
    found = [{name: _find(steps, name) for name in wanted} for steps in files]
    for name in wanted:
        if not any(models[name] for models in found):
            files[0].choose_kc_model(name)
    for steps, models in zip(files, found, strict=True):
        if not any(models.values()):
            steps.choose_kc_model(wanted[0])
    return [list(dict.fromkeys(filter(None, models.values()))) for models in found]


def _find(steps: Steps, name: str) -> str | None:
    try:
        return steps.choose_kc_model(name)
    except InputError:
        return None
