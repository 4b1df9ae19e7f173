"""Choosing among minima when the search saw only some of the rows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.search.minimising import STAYING, Minimum
from handfit.fitting.search.space import SearchSpace
from handfit.fitting.search.spectrum import strongest_frequencies
from handfit.model import Values
from handfit.model.program import compute
from handfit.model.tree import Node

_CLOSE = 25.0
"""In variances of the noise: losses closer than this are a draw."""


def finalists(space: SearchSpace, minima: Sequence[Minimum]) -> list[Minimum]:
    """The minima that can still be best once every row is counted, the likeliest first."""
    if not space.reduced:
        return list(minima)
    margin = minima[0].loss * (1 + _CLOSE / len(space.rows))
    close = [minima[0], *(v for v in minima[1:] if v.loss < margin and not space.is_alias(v.values))]
    if len(close) == 1:
        return close
    depths = {minimum: _depth(space, minimum.values) for minimum in [*close, *_retuned(space, minima[0])]}
    ranked = sorted(depths, key=depths.__getitem__)
    return [v for v in ranked if depths[v] <= depths[ranked[0]] * (1 + _CLOSE / len(space.sample))]


def _depth(space: SearchSpace, values: Values) -> float:
    """Over every row."""
    solved = space.at(values, every_row=True)
    return solved.promised_loss if solved else math.inf


def _retuned(space: SearchSpace, best: Minimum) -> Iterator[Minimum]:
    """The minimum with each wave moved to the strongest frequency left in all the rows.

    A wave that is weak or brief can be lost in the noise of the search's rows, and plain in the rest.
    """
    # Amplitudes from all the rows, since those of a chance wave in a few would put it into the residuals.
    if not space.roles.waves or not (minimum := space.at(best.values, every_row=True)):
        return
    for name, (frequency, carrier) in space.roles.waves.items():
        extent = compute(carrier, space.rows.variables, {})
        peaks = strongest_frequencies(_residuals(space, minimum, carrier), extent, space.limit(carrier))
        now, doubled = (
            compute(frequency, {}, {**minimum.values, name: k * minimum.values[name]}) for k in (1, 2)
        )
        for peak in peaks[:1]:
            # The parameter is the frequency to some power: 1 for itself, -1 for a period.
            ratio = np.abs(peak / now) ** (1 / np.log2(np.abs(np.divide(doubled, now))))
            values = {**minimum.values, name: minimum.values[name] * float(ratio)}
            yield from space.descend_all([values], STAYING)


def _residuals(space: SearchSpace, minimum: Minimum, carrier: Node) -> Iterator[tuple[Floats, Floats]]:
    design, values = space.design, space.nonlinear_values(minimum)
    for chunk in space.sample.chunks(space.pulse):
        curve = design.curve(chunk.variables, minimum.coefficients[: len(design.plain)], values)
        yield compute(carrier, chunk.variables, {}), chunk.weigh(chunk.weigh(chunk.y - curve))
