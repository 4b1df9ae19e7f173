"""Brings a fit that has run away back to where its formula can still be computed.

Far enough out, `bottom + (top - bottom)*share` is the difference of two huge numbers, and only rounding is
left.
"""

import numpy as np

from handfit.fitting.sample import squared_length
from handfit.fitting.search.minimising import THOROUGH, Minimum
from handfit.fitting.search.space import SearchSpace

_PRECISION = 1e-14  # of the loss
_AS_GOOD = 1e-4  # in variances
_PLACES = 12


def within_precision(space: SearchSpace, minimum: Minimum) -> Minimum:
    """If these values are lost in rounding: the nearest that fit as well, or else the least affected."""
    far = [name for name, value in minimum.values.items() if abs(value) > space.typical(name)[1] > 0]
    harmless = _PRECISION * minimum.loss + 1e6 * space.rounding
    if not far or space.reduced or (least := _rounding(space, minimum)) <= harmless:
        return minimum
    best = minimum
    for name in far:
        nearest = np.copysign(space.typical(name)[1], minimum.values[name])
        for held in np.geomspace(nearest, minimum.values[name], _PLACES)[:-1]:
            nearer = space.descend({**minimum.values, name: float(held)}, THOROUGH, [name])
            is_as_good = nearer and nearer.loss <= minimum.loss * (1 + _AS_GOOD / len(space.rows))
            if nearer and is_as_good and (error := _rounding(space, nearer)) < least:
                best, least = nearer, error
            if least <= harmless:
                return best
    return best


def _rounding(space: SearchSpace, minimum: Minimum) -> float:
    """The squared difference of the formula's residuals, as written, from those of the search's columns."""
    rows = space.rows
    written = rows.weigh(rows.y - space.design.model.evaluate(rows.variables, space.all_values(minimum)))
    error = squared_length(np.abs(written) - np.abs(space.whole.residuals(rows, minimum.values)))
    return error if np.isfinite(error) else np.inf
