"""Any number of rows reduced to a small triangle that has the same least-squares solutions."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from handfit.arrays import Floats

_NEGLIGIBLE = 1e-290
TALL = 2_000  # rows
_WELL_CONDITIONED, _ILL_CONDITIONED = 30, 1e4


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
        factors.append(r_factor(block))
        if len(factors) * width > 1024:
            factors = [_r(np.concatenate(factors, axis=-2))]
    if len(factors) == 1 and factors[0].shape[-2] == width:
        return factors[0]
    padding = np.zeros((*(factors[0].shape[:-2] if factors else ()), width, width))
    return _r(np.concatenate([*factors, padding], axis=-2))


def _r(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def r_factor(block: Floats) -> Floats:
    """Of one block. A tall one goes by Cholesky's factor of its cross products, in a fraction of the time.

    That squares the condition number. Unless this is small, a second round on the nearly orthonormal columns
    wins the digits back (CholeskyQR2), and if it is large the block is left to Householder's method.
    """
    columns, r = block, np.eye(block.shape[-2])
    for _ in range(2 if block.shape[-1] >= TALL else 0):
        with np.errstate(all="ignore"):
            products = columns @ columns.mT
        squares = np.diagonal(products, axis1=-2, axis2=-1)
        if not np.all((squares > 1e-250) & (squares < 1e250)):
            break
        try:
            lower = np.linalg.cholesky(products)
        except np.linalg.LinAlgError:
            break
        inverse = np.linalg.inv(lower / np.sqrt(squares)[..., None])
        if not (condition := np.abs(inverse).max(initial=0.0)) < _ILL_CONDITIONED:
            break
        r = lower.mT @ r
        if condition < _WELL_CONDITIONED:
            return r
        columns = inverse / np.sqrt(squares)[..., None, :] @ columns
    return _r(block.mT)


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
