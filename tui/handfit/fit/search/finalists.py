"""Choosing among valleys when the search saw only some of the rows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from handfit.arrays import Floats
from handfit.fit.search.descent import Valley
from handfit.fit.search.spectrum import strongest_frequencies
from handfit.fit.search.terrain import Terrain
from handfit.model import Values
from handfit.model.program import compute
from handfit.model.tree import Node

_CLOSE = 25.0
"""In variances of the noise: losses closer than this are a draw."""


def finalists(terrain: Terrain, valleys: Sequence[Valley]) -> list[Valley]:
    """The valleys that can still be best once every row is counted, the likeliest first."""
    if not terrain.reduced:
        return list(valleys)
    margin = valleys[0].loss * (1 + _CLOSE / len(terrain.rows))
    close = [valleys[0], *(v for v in valleys[1:] if v.loss < margin and not terrain.is_alias(v.values))]
    if len(close) == 1:
        return close
    depths = {valley: _depth(terrain, valley.values) for valley in [*close, *_retuned(terrain, valleys[0])]}
    ranked = sorted(depths, key=depths.__getitem__)
    return [v for v in ranked if depths[v] <= depths[ranked[0]] * (1 + _CLOSE / len(terrain.sample))]


def _depth(terrain: Terrain, values: Values) -> float:
    """The loss over every row that one more step promises, which costs one pass instead of a descent."""
    local = terrain.whole.linearise(terrain.sample, values, terrain.pulse)
    return math.inf if local is None else local.loss - Valley(values, local).step()[1]


def _retuned(terrain: Terrain, valley: Valley) -> Iterator[Valley]:
    """The valley with each wave moved to the strongest frequency left in all the rows.

    A wave that is weak or brief can be lost in the noise of the search's rows, and plain in the rest.
    """
    local = (
        terrain.whole.linearise(terrain.sample, valley.values, terrain.pulse) if terrain.roles.waves else None
    )
    if local is None:
        return
    # Amplitudes from all the rows, since those of a chance wave in a few would put it into the residuals.
    valley = Valley(valley.values, local)
    for name, (frequency, carrier) in terrain.roles.waves.items():
        extent = compute(carrier, terrain.rows.variables, {})
        peaks = strongest_frequencies(_residuals(terrain, valley, carrier), extent, terrain.limit(carrier))
        now, doubled = (
            compute(frequency, {}, {**valley.values, name: k * valley.values[name]}) for k in (1, 2)
        )
        for peak in peaks[:1]:
            # The parameter is the frequency to some power: 1 for itself, -1 for a period.
            ratio = np.abs(peak / now) ** (1 / np.log2(np.abs(np.divide(doubled, now))))
            values = {**valley.values, name: valley.values[name] * float(ratio)}
            if local := terrain.whole.linearise(terrain.rows, values, terrain.pulse):
                yield Valley(values, local)


def _residuals(terrain: Terrain, valley: Valley, carrier: Node) -> Iterator[tuple[Floats, Floats]]:
    form, values = terrain.form, terrain.shaping_values(valley)
    for chunk in terrain.sample.chunks(terrain.pulse):
        curve = form.curve(chunk.variables, valley.local.coefficients[: len(form.plain)], values)
        yield compute(carrier, chunk.variables, {}), chunk.weigh(chunk.weigh(chunk.y - curve))
