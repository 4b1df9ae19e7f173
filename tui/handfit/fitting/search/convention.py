"""One conventional form among the values that give the same curve.

Symmetries are not derived but tried: a change of sign, a swap or a shift of phase is kept if the residuals
stay the same once the linear parameters have been solved again.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from handfit.fitting.sample import squared_length
from handfit.fitting.search.minimising import Minimum
from handfit.fitting.search.pieces import Piece
from handfit.fitting.search.space import SearchSpace
from handfit.model import Values
from handfit.model.program import compute
from handfit.model.tree import Node

_UPPER_AND_LOWER = (("top", "bottom"), ("max", "min"), ("high", "low"), ("upper", "lower"))


def conventional(space: SearchSpace, values: Values) -> Values:
    """Positive widths, frequencies and amplitudes, phases within a turn, and like pieces in rising order."""
    residuals = space.whole.residuals(space.rows, values)
    allowed = 1e-10 * squared_length(residuals) + 1e6 * space.rounding

    def same_curve(other: Values) -> bool:
        space.pulse(0.0)
        return squared_length(space.whole.residuals(space.rows, other) - residuals) <= allowed

    oddness = _oddness(space, values)
    for _ in range(2 * len(values)):
        options = ((_oddness(space, other), other) for other in filter(same_curve, _moves(space, values)))
        if not (better := next((option for option in options if option[0] < oddness), None)):
            break
        oddness, values = better
    ordered = _in_rising_order(space, values)
    return ordered if same_curve(ordered) else values


def _moves(space: SearchSpace, values: Values) -> Iterator[Values]:
    for piece in space.pieces:
        phases = [name for name in piece.names if name in space.roles.phases]
        flips = [(name,) for name in piece.names] + [
            pair for pair in itertools.combinations(piece.names, 2) if min(values[name] for name in pair) < 0
        ]
        for flip in [(), *flips]:
            flipped = {**values, **{name: -values[name] for name in flip}}
            if flip:
                yield flipped
            for name in phases:
                half_turn = math.pi / np.abs(compute(space.roles.phases[name], {}, flipped))
                if 0 < half_turn < math.inf:
                    for shift in (0.0, half_turn):
                        yield {**flipped, name: math.remainder(flipped[name] + shift, 2 * half_turn)}
        for first, second in itertools.combinations(piece.names, 2):
            yield {**values, first: values[second], second: values[first]}


def _oddness(space: SearchSpace, values: Values) -> tuple[float, ...]:
    """Smaller for the more conventional form; earlier entries matter more."""
    local = space.whole.linearise(space.rows, values, space.pulse)
    if local is None:
        return (math.inf,)
    everything = space.nonlinear_values(Minimum(values, local))
    by_name = {name.lower(): value for name, value in everything.items()}
    phases = space.roles.phases
    amplitudes = [term.amplitude for piece in space.pieces for term in piece.terms]
    return (
        # A sigmoid can be turned over, and the names that the user gave its levels say which way is up.
        sum(by_name[up] < by_name[down] for up, down in _UPPER_AND_LOWER if {up, down} <= by_name.keys()),
        sum(value < 0 for name, value in values.items() if name not in phases),
        sum(everything[name] < 0 for name in amplitudes),
        sum(abs(values[name]) for name in phases),
        *(-value for name, value in values.items() if name not in phases),
    )


def _in_rising_order(space: SearchSpace, values: Values) -> Values:
    alike: dict[tuple[Node, ...], list[Piece]] = {}
    for piece in space.pieces:
        alike.setdefault(piece.shape, []).append(piece)
    ordered = dict(values)
    for pieces in alike.values():
        # Peaks go by their position, whichever parameter the formula mentions first.
        keys = sorted(
            (
                [values[name] for name in piece.names if name in space.roles.positions],
                [values[n] for n in piece.names],
            )
            for piece in pieces
        )
        for piece, (_, own) in zip(pieces, keys, strict=True):
            ordered.update(zip(piece.names, own, strict=True))
    return ordered
