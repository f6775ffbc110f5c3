"""What one skill leaves unexplained, on scales that do not depend on the number of answers."""

import numpy as np

from skillfit.skills.features.names import CANDIDATES, View


def effect_sizes(view: View, shape: tuple[int, int]) -> View:
    """From the tests against noise in `view`, for a matrix of this shape.

    Were there k equal skills, the residuals' mean square would be k - 1 times the square of each
    one's strength. So the two together count skills that are too faint to be seen one by one.
    """
    short, long = sorted(shape)
    filled, count = view["matrix_filled"], np.arange(1, CANDIDATES + 1)
    z = max(np.sinh(view["matrix_dependence_left"]), 0)
    left = np.log(100 * z / (short * long * filled**2) + 0.003)
    slope = np.log(abs(view["matrix_slope_mean"]) + 0.1)
    # Baik and Silverstein: a spike s shows as the eigenvalue (1 + s)(1 + aspect / s).
    aspect = short / long
    over_edge = np.maximum(np.exp(view["adjusted_over_edge"]) - 0.05, 1)
    half = (over_edge * (1 + np.sqrt(aspect)) ** 2 - 1 - aspect) / 2
    spike = half + np.sqrt(np.maximum(half**2 - aspect, 0))
    strength = np.log(10 * spike / (short * filled) + 1e-3)
    return {
        "left": left,
        "left_by_count": left + np.log(count),
        "left_over_slope": left - 4 * slope,
        "slope": slope,
        "strength": strength,
        "unexplained": np.clip(left - 2 * strength - np.log(np.maximum(count - 1, 1)), -9, 9),
    }
