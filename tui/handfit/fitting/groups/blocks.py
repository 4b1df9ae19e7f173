"""The linear algebra of a shared fit, in which a group's own parameters meet only that group's rows.

A group's coordinates are turned so that its own come first and the shared ones last. The triangle of its rows
then ends in what the group says of the shared ones once its own have adjusted, and those ends are stacked.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.qr import lengths


class Sharing:
    """A joint vector holds the shared coordinates once, and then each member's own."""

    def __init__(self, design: Design, shared: Collection[str]) -> None:
        plain, turn = len(design.plain), np.eye(len(design.free))
        # A plain parameter is a mix of coordinates. Sharing it is sharing that direction among them.
        mixes = design.basis.to_parameters[[name in shared for name in design.plain]]
        if 0 < len(mixes) < plain:
            turn[:plain, :plain] = np.linalg.qr((mixes / lengths(mixes, axis=1)[:, None]).T, "complete")[0]
        is_shared = [*(np.arange(plain) < len(mixes)), *(name in shared for name in design.nonlinear)]
        self.order = np.argsort(is_shared, kind="stable")
        self.rotation: Floats = turn[:, self.order]
        """The design's coordinates are `rotation @ turned`."""
        self.shared = int(np.count_nonzero(is_shared))
        self.own = len(is_shared) - self.shared

    def spread(self, joint: Floats, members: int) -> Floats:
        """Joint vectors as each member's turned coordinates, shape (vectors, members, coordinates)."""
        shared = np.broadcast_to(joint[:, None, : self.shared], (len(joint), members, self.shared))
        return np.concatenate([joint[:, self.shared :].reshape(len(joint), members, self.own), shared], 2)

    def joined(self, own: Floats, shared: Floats) -> Floats:
        """`own` may still end in the shared coordinates, which are ignored."""
        return np.hstack([shared, own[..., : self.own].reshape(len(own), own.shape[1] * self.own)])

    def summed(self, gradients: Floats) -> Floats:
        """A gradient by each member's design coordinates as one by the joint vector."""
        turned = gradients @ self.rotation
        return self.joined(turned, turned[..., self.own :].sum(axis=1))


@dataclass(frozen=True, eq=False)
class BlockTriangle:
    """Least-squares systems [R z], reduced. The first axis counts the systems, and the second the members."""

    own: Floats  # (systems, members, own, own + shared + 1)
    ends: Floats  # (systems, members, shared, shared + 1)
    shared: Floats  # (systems, shared, shared + 1)

    @classmethod
    def of(cls, rows: Floats, shared_rows: Floats) -> Self:
        """`rows` are each member's, in turned coordinates. `shared_rows` bear on the shared ones alone."""
        (count, members), size, shared = rows.shape[:2], rows.shape[3] - 1, shared_rows.shape[2] - 1
        own, triangles = size - shared, np.asarray(np.linalg.qr(rows, mode="r"))
        ends = triangles[:, :, own:size, own:]
        stacked = np.concatenate([ends.reshape(count, members * shared, shared + 1), shared_rows], axis=1)
        return cls(triangles[:, :, :own], ends, np.asarray(np.linalg.qr(stacked, mode="r"))[:, :shared])

    def solved(self, own: Floats, shared: Floats) -> tuple[Floats, Floats]:
        """d for R d = z."""
        size = own.shape[2]
        shared = _solved(self.shared[..., :-1], shared)
        return _solved(self.own[..., :size], own - np.matvec(self.own[..., size:-1], shared[:, None])), shared

    def whitened(self, own: Floats, shared: Floats) -> tuple[Floats, Floats]:
        """w for Rᵀ w = g."""
        size = own.shape[2]
        own = _solved(self.own[..., :size].mT, own)
        left = shared - np.matvec(self.own[..., size:-1].mT, own).sum(axis=1)
        return own, _solved(self.shared[..., :-1].mT, left)

    def roots(self) -> Floats:
        """Each member's rows of R⁻¹ in the first system. Two members have only the last columns in common."""
        members, own, size = *self.own.shape[1:3], self.own.shape[3] - 1
        triangles = np.zeros((members, size, size))
        triangles[:, :own], triangles[:, own:, own:] = self.own[0, ..., :-1], self.shared[0, :, :-1]
        return np.asarray(np.linalg.inv(triangles), dtype=float)


def _solved(triangles: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.linalg.solve(triangles, vectors[..., None])[..., 0], dtype=float)
