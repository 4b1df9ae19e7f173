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
    """The square R of the QR factorisation of blocks of shape (width, rows). Not finite if they are not."""
    factors: list[Floats] = []
    for block in blocks:
        narrow = _gram_schmidt(block) if width <= _NARROW and block.shape[1] >= _TALL else None
        factors.append(_r(block.T) if narrow is None else narrow)
        if len(factors) * width > 1024:
            factors = [_r(np.vstack(factors))]
    if len(factors) == 1 and len(factors[0]) == width:
        return factors[0]
    return _r(np.vstack([*factors, np.zeros((width, width))]))


def _r(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _gram_schmidt(block: Floats) -> Floats | None:
    """As accurate as LAPACK's R, and faster for a few long columns. None if a square is out of range."""
    columns, r = list(block), np.zeros((len(block), len(block)))
    for i in range(len(columns)):
        square = columns[i] @ columns[i]
        if not 1e-250 < square < 1e250:
            return None
        r[i, i] = np.sqrt(square)
        for j in range(i + 1, len(columns)):
            share = columns[i] @ columns[j] / square
            r[i, j], columns[j] = share * r[i, i], columns[j] - share * columns[i]
    return r


def lengths(matrix: Floats, axis: int = 0) -> Floats:
    """Euclidean lengths, also of vectors whose squares would overflow or vanish."""
    return np.hypot.reduce(matrix, axis=axis, initial=0.0)  # type: ignore[no-any-return]


def column_scales(matrix: Floats) -> Floats:
    """What to divide each column by to remove its units."""
    sizes = lengths(matrix)
    return np.where(sizes > _NEGLIGIBLE, sizes, 1.0)


def pseudo_inverse(matrix: Floats) -> Floats:
    scales = column_scales(matrix)
    return np.linalg.pinv(matrix / scales, rtol=1e-15) / scales[:, None]


def null_space(matrix: Floats, tolerance: float) -> Floats:
    """The changes of the coefficients that leave the curve as it is, one per column of the result."""
    scales = column_scales(matrix)
    _, strengths, directions = np.linalg.svd(matrix / scales)
    return (directions[strengths <= tolerance] / scales).T  # type: ignore[no-any-return]
