"""Any number of rows reduced to a small triangle that has the same least-squares solutions."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from handfit.arrays import Floats

_NEGLIGIBLE = 1e-290
_NARROW, _TALL = 4, 8192


def stack(columns: Sequence[Any], rows: int) -> Floats:
    """Arrays and scalars as one block of shape (columns, rows), the layout that LAPACK works in."""
    block = np.empty((len(columns), rows))
    for index, column in enumerate(columns):
        block[index] = column
    return block


def triangle(blocks: Iterable[Floats], width: int) -> Floats:
    """The square R of the QR factorisation of blocks of shape (..., width, rows).

    Not finite if they are not.
    """
    factors: list[Floats] = []
    for block in blocks:
        narrow = _gram_schmidt(block) if width <= _NARROW and block.shape[-1] >= _TALL else None
        factors.append(_r(block.mT) if narrow is None else narrow)
        if len(factors) * width > 1024:
            factors = [_r(np.concatenate(factors, axis=-2))]
    if len(factors) == 1 and factors[0].shape[-2] == width:
        return factors[0]
    padding = np.zeros((*(factors[0].shape[:-2] if factors else ()), width, width))
    return _r(np.concatenate([*factors, padding], axis=-2))


def _r(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _gram_schmidt(block: Floats) -> Floats | None:
    """As accurate as LAPACK's R, and faster for a few long columns. None if a square is out of range."""
    columns = list(np.unstack(block, axis=-2))
    r = np.zeros((*block.shape[:-1], len(columns)))
    for i in range(len(columns)):
        square = np.vecdot(columns[i], columns[i])
        if not np.all((square > 1e-250) & (square < 1e250)):
            return None
        r[..., i, i] = np.sqrt(square)
        for j in range(i + 1, len(columns)):
            share = np.vecdot(columns[i], columns[j]) / square
            r[..., i, j], columns[j] = share * r[..., i, i], columns[j] - share[..., None] * columns[i]
    return r


def lengths(matrix: Floats, axis: int = 0) -> Floats:
    """Euclidean lengths, also of vectors whose squares would overflow or vanish."""
    return np.hypot.reduce(matrix, axis=axis, initial=0.0)  # type: ignore[no-any-return]


def column_scales(matrix: Floats) -> Floats:
    """What to divide each column by to remove its units."""
    sizes = lengths(matrix, axis=-2)
    return np.where(sizes > _NEGLIGIBLE, sizes, 1.0)


def pseudo_inverse(matrix: Floats) -> Floats:
    scales = column_scales(matrix)
    return np.linalg.pinv(matrix / scales, rtol=1e-15) / scales[:, None]


def null_space(matrix: Floats, tolerance: float) -> Floats:
    """The changes of the coefficients that leave the curve as it is, one per column of the result."""
    scales = column_scales(matrix)
    _, strengths, directions = np.linalg.svd(matrix / scales)
    return (directions[strengths <= tolerance] / scales).T  # type: ignore[no-any-return]
