"""QR factors of a bordered block-diagonal system: each block's own columns, and the columns that all share.

A block's triangle ends in what its rows say of the shared coordinates once its own have adjusted. Those ends
are stacked, and reduced to one more triangle.
"""

from typing import NamedTuple, Self

import numpy as np

from handfit.arrays import Floats, Ints

_SINGULAR = 1e-10  # among columns of unit length


class BlockTriangle(NamedTuple):
    """Least-squares systems [R z]. Vectors run over (systems, blocks, coordinates)."""

    own: Floats  # (systems, blocks, own, own + shared + 1)
    ends: Floats  # (systems, blocks, shared, shared + 1)
    shared: Floats  # (systems, shared, shared + 1)

    @classmethod
    def of(cls, rows: Floats, shared_rows: Floats) -> Self:
        """`rows` are each block's. `shared_rows` bear on the shared coordinates alone."""
        systems, blocks, _, width = rows.shape
        size, shared = width - 1, shared_rows.shape[2] - 1
        own, triangles = size - shared, _triangles(rows)
        ends = triangles[:, :, own:size, own:]
        stacked = np.concatenate([ends.reshape(systems, blocks * shared, shared + 1), shared_rows], axis=1)
        return cls(triangles[:, :, :own], ends, _triangles(stacked)[:, :shared] if shared else stacked[:, :0])

    def solved(self, own: Floats, shared: Floats) -> Floats:
        """d for R d = z, where z comes in two parts."""
        size = own.shape[2]
        if not shared.shape[1]:
            return _solved(self.own[..., :size], own)
        shared = _solved(self.shared[..., :-1], shared)[:, None]
        own = _solved(self.own[..., :size], own - np.matvec(self.own[..., size:-1], shared))
        return np.concatenate([own, np.repeat(shared, own.shape[1], axis=1)], axis=2)

    def whitened(self, gradient: Floats) -> tuple[Floats, Floats]:
        """The two parts of w for Rᵀ w = g. The shared part of g is the sum of the blocks'."""
        size = self.own.shape[2]
        own = _solved(self.own[..., :size].mT, gradient[..., :size])
        left = (gradient[..., size:] - np.matvec(self.own[..., size:-1].mT, own)).sum(axis=1)
        return own, _solved(self.shared[..., :-1].mT, left)

    def roots(self) -> Floats:
        """Each block's rows of R⁻¹ in the first system. Two blocks have only the last columns in common."""
        _, blocks, own, width = self.own.shape
        triangles = np.zeros((blocks, width - 1, width - 1))
        triangles[:, :own], triangles[:, own:, own:] = self.own[0, ..., :-1], self.shared[0, :, :-1]
        return np.asarray(np.linalg.inv(triangles), dtype=float)

    def nullities(self) -> tuple[Ints, Ints]:
        """How many directions the rows leave undetermined: among each block's own, and among the shared."""
        return _nullity(self.own[..., : self.own.shape[2]]), _nullity(self.shared[..., :-1])


def _nullity(triangles: Floats) -> Ints:
    return np.asarray((np.linalg.svd(triangles, compute_uv=False) < _SINGULAR).sum(axis=-1))


def _triangles(rows: Floats) -> Floats:
    return np.asarray(np.linalg.qr(rows, mode="r"))


def _solved(triangles: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.linalg.solve(triangles, vectors[..., None])[..., 0], dtype=float)
