"""The minimum of a function of one number."""

from collections.abc import Callable

import numpy as np


def lowest_between(function: Callable[[float], float], low: float, high: float) -> tuple[float, float]:
    """Where it is least, and its value there. It is searched on a unit scale."""
    from scipy.optimize import minimize_scalar

    with np.errstate(all="ignore"):
        found = minimize_scalar(lambda share: function(low + share * (high - low)), bounds=(0, 1))
    return low + float(found.x) * (high - low), float(found.fun)
