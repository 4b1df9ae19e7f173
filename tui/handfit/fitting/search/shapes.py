"""What a piece is by its behaviour at the rows, however it is spelt: whether a peak, and how wide."""

from collections.abc import Iterator, Sequence

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.search.pieces import Piece
from handfit.fitting.search.space import SearchSpace
from handfit.model import Values
from handfit.model.calculus import derivative
from handfit.model.program import Numbers, compute
from handfit.model.tree import Parameter

_PROBED_ROWS = 64
_SHARE_OF_PEAKS = 0.25
_SPLIT_RATIO = 1.6


def plausible(space: SearchSpace, piece: Piece, values: Numbers) -> Mask | None:
    """For a piece that is often a peak, the candidates with which it is one. None for any other piece.

    In a*exp(-k*(x - c)^2) a negative k gives a wall at the data's edge, in a background's place.
    """
    if (
        not piece.columns
        or space.roles.positions.isdisjoint(piece.names)
        or set(piece.names) & set(space.roles.waves)
    ):
        return None
    rows = np.linspace(0, len(space.rows) - 1, _PROBED_ROWS).astype(np.intp)
    variables = {key: column[rows] for key, column in space.rows.variables.items()}
    heights = np.abs(
        compute(
            piece.columns[0], variables, {name: np.reshape(values[name], (-1, 1)) for name in piece.names}
        )
    )
    if heights.shape[1] != len(rows):
        return None
    highest, ends = heights[:, 1:-1].max(axis=1), np.maximum(heights[:, 0], heights[:, -1])
    if np.mean(ends < highest / 2) < _SHARE_OF_PEAKS:
        return None
    return np.asarray(np.isfinite(highest) & (ends <= highest))


def splits(space: SearchSpace, new: Piece, placed: Sequence[Piece], values: Values) -> Iterator[Values]:
    """Starts in which a placed piece of the same shape is parted in two: side by side, or wide and narrow."""
    for old in (piece for piece in placed if piece.shape == new.shape and piece.columns):
        pairs = [
            (ours, theirs) for ours, theirs in zip(new.names, old.names, strict=True) if ours not in values
        ]
        copied = {**values, **{ours: values[theirs] for ours, theirs in pairs}}
        for ours, theirs in pairs:
            value = values[theirs]
            if theirs in space.roles.positions:
                shift = 0.4 * _width(space, old, theirs, values)
                yield {**copied, theirs: value - shift, ours: value + shift}
            elif theirs not in space.roles.waves and theirs not in space.roles.phases:
                yield {**copied, theirs: value / _SPLIT_RATIO, ours: value * _SPLIT_RATIO}


def _width(space: SearchSpace, piece: Piece, position: str, values: Values) -> float:
    """The move that would change the piece by as much as its own size, at its present rate."""

    def size(result: Floats) -> float:
        return float(np.linalg.norm(np.nan_to_num(result, posinf=0, neginf=0)))

    column, variables = piece.columns[0], space.rows.variables
    rate = size(compute(derivative(column, Parameter(position)), variables, values))
    return size(compute(column, variables, values)) / rate if rate else 0.0
