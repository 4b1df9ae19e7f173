"""The loss of a stack at many points: its value, its linearisation and its constraints there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.descent.block_triangle import BlockTriangle
from handfit.fitting.descent.stack import Stack
from handfit.fitting.descent.subproblem import RIDGE, Subproblem
from handfit.fitting.linear.qr import lengths

_Array = TypeVar("_Array", Floats, Ints, Mask)

Penalty = Callable[[Floats, Ints], tuple[Floats, Floats]]
"""One more residual for some points, and its gradient, from their coordinates and their places in the run."""


@dataclass(frozen=True, eq=False)
class Points:
    """Each with its blocks linearised there: moving by d changes the loss as it changes |R d - z|^2."""

    coordinates: Floats
    cases: Ints
    factors: Floats  # [R z]
    block_losses: Floats  # in squares of the stack's unit; infinite where the curve is undefined
    losses: Floats

    def __len__(self) -> int:
        return len(self.losses)

    def take(self, which: Ints | Mask) -> Self:
        return type(self)(*(each[which] for each in vars(self).values()))

    def put(self, which: Ints, other: Self) -> None:
        for own, new in zip(vars(self).values(), vars(other).values(), strict=True):
            own[which] = new


@dataclass(frozen=True, eq=False)
class Loss:
    """A point belongs to a case, which is a row of `layout`. Without a layout, each block is a case."""

    stack: Stack
    layout: Ints | None = None
    background: Callable[[Floats, Ints], Floats] | None = None
    """More rows [R z] that bear on the shared coordinates, from those and the cases."""

    def blocks_of(self, cases: Ints) -> Ints:
        return cases[:, None] if self.layout is None else self.layout[cases]

    def is_curved(self, cases: Ints) -> Mask:
        """The nonlinear coordinates of these cases' blocks."""
        return ~of_blocks(self.stack.is_linear, self.blocks_of(cases))

    @np.errstate(all="ignore")
    def at(self, coordinates: Floats, cases: Ints | None = None) -> Points:
        """Points of one block may come without the axis of blocks."""
        stack, count = self.stack, len(coordinates)
        cases = np.zeros(count, dtype=np.intp) if cases is None else cases
        blocks = self.blocks_of(cases)
        coordinates = coordinates.reshape(*blocks.shape, stack.size)
        if stack.offsets.size:
            coordinates = np.clip(coordinates, of_blocks(stack.low, blocks), of_blocks(stack.high, blocks))
        factors, losses = stack.linearised(coordinates.reshape(blocks.size, stack.size), blocks.ravel())
        return self._points(coordinates, cases, factors, losses)

    def from_blocks(self, blocks: Points, cases: Ints) -> Points:
        coordinates = blocks.coordinates.reshape(*self.blocks_of(cases).shape, self.stack.size)
        return self._points(coordinates, cases, blocks.factors, blocks.losses)

    def scales(self, points: Points) -> Floats:
        """How far one unit of each coordinate moves the residuals."""
        sizes, own = lengths(points.factors[..., :-1], axis=2), self.stack.own
        if self.stack.shared:
            others = lengths(self._shared_rows(points.coordinates, points.cases)[..., :-1], axis=1)
            sizes[..., own:] = np.hypot(lengths(sizes[..., own:], axis=1), others)[:, None]
        # One that moves nothing is scaled by its size, or else a huge value would pass for a precise one.
        return np.where(sizes > 1e-305, sizes, 1 / np.maximum(np.abs(points.coordinates), 1.0))

    def triangle(self, points: Points) -> BlockTriangle:
        """Undamped, in coordinates times `scales`. A held coordinate is taken as known."""
        size, rows = self.stack.size, points.factors.copy()
        rows[..., :-1] /= self.scales(points)[:, :, None]
        weights = np.where(of_blocks(self.stack.is_held, self.blocks_of(points.cases)), 1.0, RIDGE)
        rows = np.concatenate([rows, np.eye(size, size + 1) * weights[..., None]], axis=2)
        return BlockTriangle.of(rows, np.zeros((len(points), 0, self.stack.shared + 1)))

    def rounding(self, coordinates: Floats, cases: Ints) -> Floats:
        """How far it may move a residual at each point, in the stack's unit."""
        blocks = self.blocks_of(cases)
        by_block = self.stack.rounding(coordinates.reshape(blocks.size, self.stack.size), blocks.ravel())
        return np.asarray(by_block.reshape(blocks.shape).max(axis=1))

    @np.errstate(all="ignore")
    def false_gains(self, points: Points) -> Floats:
        """About the most that rounding could have taken off each point's loss."""
        if self.stack.is_linear.all():
            return np.zeros(len(points))
        gains: Floats = 2 * np.sqrt(points.losses) * self.rounding(points.coordinates, points.cases)
        return np.nan_to_num(gains)

    def active(self, points: Points) -> Mask:
        """For each point and block, which of its problem's constraints it lies on, or beyond."""
        margins = self._constraints(points, self.scales(points))[0]
        return np.asarray(margins <= 1e-8 * np.sqrt(points.losses)[:, None, None] + 1e-14)

    def is_infeasible(self, points: Points) -> Mask:
        margins = self._constraints(points, self.scales(points))[0]
        return np.asarray((margins < -1e-6 * np.sqrt(points.losses)[:, None, None] - 1e-12).any(axis=(1, 2)))

    def feasible_losses(self, points: Points) -> Floats:
        return np.where(self.is_infeasible(points), np.inf, points.losses)

    def _points(self, coordinates: Floats, cases: Ints, factors: Floats, losses: Floats) -> Points:
        count, blocks, size = coordinates.shape
        losses = losses.reshape(count, blocks)
        total = losses.sum(axis=1)
        if self.background:
            total += (self._shared_rows(coordinates, cases)[..., -1] ** 2).sum(axis=1)
        return Points(coordinates, cases, factors.reshape(count, blocks, size, size + 1), losses, total)

    def _shared_rows(self, coordinates: Floats, cases: Ints) -> Floats:
        if self.background is None:
            return np.zeros((len(cases), 0, self.stack.shared + 1))
        return self.background(coordinates[:, 0, self.stack.own :], cases)

    @np.errstate(all="ignore")
    def _constraints(self, points: Points, scales: Floats) -> tuple[Floats, Floats]:
        """Each constraint's margin and unit normal, in coordinates times `scales`."""
        blocks = self.blocks_of(points.cases)
        normals = of_blocks(self.stack.normals, blocks)
        margins = np.matvec(normals, points.coordinates) + of_blocks(self.stack.offsets, blocks)
        normals = normals / scales[:, :, None]
        sizes = np.maximum(lengths(normals, axis=3), 1e-305)
        return margins / sizes, normals / sizes[..., None]

    def _subproblem(
        self, points: Points, places: Ints, scales: Floats, penalty: Penalty | None
    ) -> Subproblem:
        return Subproblem(
            points.factors,
            self._shared_rows(points.coordinates, points.cases),
            points.losses,
            scales,
            self._constraints(points, scales) if self.stack.offsets.size else None,
            penalty(points.coordinates, places) if penalty else None,
        )


def of_blocks(by_block: _Array, blocks: Ints) -> _Array:
    """The cases of a lone block all have its entry."""
    return by_block.take(blocks, axis=0, mode="clip")
