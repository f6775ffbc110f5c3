"""From steps to what a search works on: each item's KCs, its factors, and the log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from skillfit.arrays import Ints, Mask, changes, ranges, runs, stable_order, starts_of
from skillfit.data.outcomes import UNSCORED
from skillfit.data.steps import Steps
from skillfit.data.tags import Tags
from skillfit.errors import InputError
from skillfit.read.cells import MISSING, among, in_sorted_order
from skillfit.read.header import best_matches, listing
from skillfit.study.search.factors import Levels
from skillfit.study.search.practice import Log
from skillfit.study.search.splits import DATA

# A column describes items unless more than this share of their further steps, and more than a
# few, say something else.
_MOST_DISAGREEMENT, _FEW_STEPS = 0.1, 10
_NAMES = {"step": "step name", "problem": "problem name", "problem_hierarchy": "problem hierarchy"}
_WORD = r"[^\W_]+"


@dataclass(frozen=True, eq=False)
class ItemTags:
    """`tags` has a row an item. `overruled` steps say something else than most of their item's."""

    tags: Tags
    overruled: int


def tags_of_items(steps: Steps, name: str, tags: Tags) -> ItemTags:
    """Each item's commonest KCs or values, leaving blank steps aside."""
    item = require_items(steps)
    # A sum of random whole numbers stands for a set.
    marks = np.random.default_rng(0).integers(1, 2**32, len(tags.kc.categories))
    mark = np.bincount(tags.step, marks[tags.kc.codes], len(item)).astype(np.int64)
    order = stable_order(item, mark)
    starts, sizes = runs(item[order], mark[order])
    example = order[starts]
    votes = sizes * (mark[example] > 0)
    ranked = stable_order(item[example], votes.max() - votes)
    won = ranked[changes(item[example][ranked])]
    disagreeing = votes.sum() - votes[won].sum()
    further = votes.sum() - np.count_nonzero(votes[won])
    if disagreeing > max(_MOST_DISAGREEMENT * further, _FEW_STEPS):
        raise InputError(
            f'"{name}" does not describe items: on {disagreeing:,} steps of {steps.table.name} it '
            "differs from other steps with the same problem and step name. A search needs one "
            "value for each item; choose another KC model or factor, or give one with --kc-table."
        )
    tags = tags.take(example[won])
    return ItemTags(replace(tags, kc=in_sorted_order(tags.kc)), int(len(item) - sizes[won].sum()))


def require_items(steps: Steps) -> Ints:
    if steps.item is None:
        raise InputError(
            f"{steps.table.name} has no problem, step or item column, so its KCs cannot be "
            "split; name one with --item-column."
        )
    return steps.item


def make_log(steps: Steps, tags: Tags) -> Log:
    """`tags` has a row an item, so its KCs are the log's links."""
    item = require_items(steps)
    kept: Mask = (tags.count[item] > 0) & steps.has_student
    rows = stable_order(steps.student.codes, steps.rank)
    rows = rows[kept[rows]]
    item, correct = item[rows], steps.correct[rows]
    outcome = np.where(correct == UNSCORED, 0, 2 * correct - 1).astype(np.int8)
    count = tags.count[item]
    step, link = np.arange(len(rows)).repeat(count), ranges(starts_of(tags.count)[item], count)
    return Log(steps.student.codes[rows], item, outcome, step, link, len(tags.count))


def factor_levels(steps: Steps, factors: Sequence[str]) -> Levels | None:
    """The KCs of each KC model that is named, and the values of each other column."""
    found = dict(_factor(steps, name) for name in factors)
    by_item = {name: tags_of_items(steps, name, tags).tags for name, tags in found.items()}
    return _levels(
        len(steps.items), [(name, t.step, t.kc) for name, t in by_item.items()], grouped=True
    )


def _factor(steps: Steps, name: str) -> tuple[str, Tags]:
    models = steps.kc_models
    if best_matches(name, models) or best_matches(name, [f"KC ({model})" for model in models]):
        model = steps.choose_kc_model(name)
        return f"KC ({model})" if model == DATA else model, steps.tags(model)
    if not steps.has_column(name):
        raise InputError(
            f'The factor "{name}" is neither a KC model nor a column of {steps.table.name}. Its KC '
            f"models are {listing(models)}, and its columns are {listing(steps.header.names)}."
        )
    column = steps.column(name)
    if column.equals(steps.student):
        raise InputError(f'"{name}" describes students. A factor has to describe items.')
    given = ~among(column, MISSING)
    # In moves.csv, DATA means that no factor was used.
    name = f"column {name}" if name == DATA else name
    return name, Tags(given.astype(np.int8), column[given], np.zeros(given.sum(), np.int8))


def name_levels(steps: Steps) -> Levels | None:
    """The names that several items share, and the words in them."""
    found = []
    for column, factor in _NAMES.items():
        whole = steps.items[column]
        words = whole.str.findall(_WORD).explode()
        named = pd.concat([whole[whole != ""], words.dropna()]).rename("value").reset_index()
        named = named.drop_duplicates()
        named = named[named["value"].duplicated(keep=False)]
        values = pd.Categorical(named["value"], named["value"].unique())
        found.append((factor, named["index"].to_numpy(), values))
    return _levels(len(steps.items), found, grouped=False)


def _levels(
    items: int, found: Sequence[tuple[str, Ints, pd.Categorical]], grouped: bool
) -> Levels | None:
    """Each factor comes with pairs of an item and a value."""
    blocks = [
        sparse.coo_array(
            (np.ones(len(item), bool), (item, value.codes)), (items, len(value.categories))
        )
        for _, item, value in found
    ]
    values = [text for _, _, value in found for text in value.categories.tolist()]
    if not values:
        return None
    factor = np.arange(len(found)).repeat([block.shape[1] for block in blocks])
    return Levels(sparse.hstack(blocks, "csr"), [f[0] for f in found], factor, values, grouped)
