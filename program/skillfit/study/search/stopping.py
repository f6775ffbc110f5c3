"""The gain in log-likelihood that a move needs, given how many moves were tried."""

import math

from scipy.special import ndtri_exp

# The risk that a search claims any move of one kind that is not there.
RISK = 0.05
# A move is fitted exactly if its estimated gain is at least this share of what it needs.
PROMISING = 0.6


def critical_z(log_tried: float) -> float:
    """Bonferroni's one-sided normal quantile for exp(log_tried) tests."""
    return float(-ndtri_exp(math.log(RISK) - log_tried))


def gain_needed(log_tried: float) -> float:
    """A wrong model of equal size gains about N(-d, 2 d), where d is its distance from the truth.

    Whatever d is, that passes z^2 / 2 no more often than a standard normal passes z.
    """
    return critical_z(log_tried) ** 2 / 2
