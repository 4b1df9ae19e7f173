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
    """The nearest values that fit as well, if these ones are lost in rounding."""
    far = [name for name, value in minimum.values.items() if abs(value) > 10 * space.typical(name)[1] > 0]
    if not far or space.reduced or _is_precise(space, minimum):
        return minimum
    for name in far:
        for held in np.geomspace(
            np.copysign(space.typical(name)[1], minimum.values[name]), minimum.values[name], _PLACES
        )[:-1]:
            nearer = space.descend({**minimum.values, name: float(held)}, THOROUGH, [name])
            is_as_good = nearer and nearer.loss <= minimum.loss * (1 + _AS_GOOD / len(space.rows))
            if nearer and is_as_good and _is_precise(space, nearer):
                return nearer
    return minimum


def _is_precise(space: SearchSpace, minimum: Minimum) -> bool:
    """Whether the formula as written gives the residuals that the search's own columns do."""
    rows = space.rows
    written = rows.weigh(rows.y - space.design.model.evaluate(rows.variables, space.all_values(minimum)))
    error = squared_length(np.abs(written) - np.abs(space.whole.residuals(rows, minimum.values)))
    return error <= _PRECISION * minimum.loss + 1e6 * space.rounding
