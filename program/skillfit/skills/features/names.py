"""The features' names, in the order of the networks' inputs.

A saved model reads as many of them as there were when it was trained. So new features go at the
end, and none is ever redefined.
"""

from collections.abc import Mapping, Sequence
from typing import Any

CANDIDATES = 16
"""The counts on offer are 1 to 16, and the last stands for 16 or more."""

View = dict[str, Any]
"""Features by name. Each has a value for the candidates 1, 2, 3... or one value for them all."""

_SPECTRUM = "excess over_edge excess_of_rest gap"
_SHAPE = "products products_z cubic kurtosis echo difficulty one_sided few_items follows_gaps"
_FACTOR_FIT = (
    "reached next_over_edge next_over_misfit misfit misfit_z gain residual last_axis weakest "
    "weakest_share negative second_item third_item fewest_items simplicity"
)
_VIEWS = (
    ("raw", f"{_SPECTRUM} {_SHAPE}"),
    ("adjusted", _SPECTRUM),
    ("logistic", "reached next_excess next_over_edge gain gain_per_item weight next_few_items"),
    ("axis", f"strength gap {_SHAPE}"),
    ("booklet", "strength over_axis gap spread"),
    ("tetrachoric", _FACTOR_FIT),
    ("phi", _FACTOR_FIT),
    ("cluster", "reached fewest_items worth worth_per_item doubt unlikeness own_variance"),
    ("cluster", "slope_sd below_best gain is_best"),
    ("candidate", "count log_count is_one per_item"),
    ("matrix", "students items filled answers_per_item answers_per_student clumping"),
    ("matrix", "unseen_pairs uneven_students uneven_items correct correct_sd correct_low"),
    ("matrix", "correct_high slope_low slope_median slope_high slope_mean slope_sd"),
    ("matrix", "slope_by_easiness skew kurtosis ability_variance dependence_left"),
    ("rotated", "largest_correlation mean_correlation own_variance own_strength own_information"),
    ("rotated", "past_2_items past_5_items breadth least_separation mean_separation simplicity"),
    ("rotated", "distinct indistinct"),
    ("trimmed", "share_1 gap_1 size_1 share_3 gap_3 size_3 share_6 gap_6"),
    ("effect", "left left_by_count left_over_slope slope strength unexplained"),
)
NAMES = tuple(f"{view}_{name}" for view, names in _VIEWS for name in names.split())


def prefixed(prefix: str, view: View) -> View:
    return {f"{prefix}_{name}": values for name, values in view.items()}


def by_name(rows: Sequence[Mapping[str, Any]]) -> View:
    """From the features of each candidate in turn."""
    return {name: [row[name] for row in rows] for name in rows[0]}
