"""The damped linear least-squares problem for one step from each point.

A broken bound or order adds a steep quadratic penalty. The step guesses which are active, solves, and guesses
again until the set holds still.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.descent.block_triangle import BlockTriangle

RIDGE = 1e-12  # keeps a step finite where the data say nothing
_CONSTRAINT_WEIGHT = 1e5  # against 1 for the data


@dataclass(frozen=True, eq=False)
class Subproblem:
    """Steps are in coordinates times `scales`, in which the columns have about unit length."""

    factors: Floats  # [R z] of each block
    shared_rows: Floats  # [R z] of whatever else bears on the shared coordinates
    losses: Floats
    scales: Floats
    constraints: tuple[Floats, Floats] | None  # each one's margin and unit normal, by block
    penalty: tuple[Floats, Floats] | None  # one more residual, and its gradient

    @cached_property
    def merit(self) -> Floats:
        merit = self.losses + self._violation
        if self.penalty:
            residual, gradient = self.penalty
            merit = np.where(np.isfinite(gradient.sum(axis=(1, 2))), merit + residual**2, np.inf)
        return np.where(np.isnan(merit), np.inf, merit)

    @cached_property
    def penalised(self) -> Mask:
        """For each point, the blocks whose own coordinates the penalty acts on."""
        if self.penalty is None:
            return np.zeros(self.scales.shape[:2], dtype=bool)
        return np.asarray(self.penalty[1][..., : self._own].any(axis=2))

    def step(self, damping: Floats, movable: Mask) -> tuple[Floats, Floats]:
        """The step, and the reduction of the merit that it predicts."""
        count, blocks, size = self.scales.shape
        own, shared, stretch = self._own, size - self._own, movable / self.scales
        rows, shared_rows = self.factors.copy(), self.shared_rows.copy()
        rows[..., :-1] *= stretch[:, :, None]
        shared_rows[..., :-1] *= stretch[:, :1, own:]
        coupling = None
        if self.penalty:
            residual, gradient = self.penalty
            gradient = gradient * stretch
            if not np.isfinite(gradient.sum() + residual.sum()):
                residual, gradient = (np.where(np.isfinite(each), each, 0.0) for each in (residual, gradient))
            if blocks == 1:
                row = np.concatenate([gradient, -residual[:, None, None]], axis=2)
                rows = np.concatenate([row[:, None], rows], axis=2)
            else:
                coupling = residual, gradient

        weight = np.hypot(np.sqrt(damping), RIDGE)[:, None, None]
        own_damping = np.repeat((np.eye(own, size + 1) * weight)[:, None], blocks, axis=1)
        damped = np.concatenate([shared_rows, np.eye(shared, shared + 1) * weight], axis=1)
        triangle = BlockTriangle.of(np.concatenate([rows, own_damping], axis=2), damped)
        step, still_violated = _solved(triangle, coupling), np.zeros(count)
        active = np.zeros((count, 1, 1), dtype=bool)
        if self.constraints:
            margins, normals = self.constraints[0], self.constraints[1] * movable[..., None, :]
            for _ in range(3 + margins.shape[2]):
                is_broken = margins + np.matvec(normals, step) < 0
                if (is_broken == active).all():
                    break
                active = is_broken
                equations = np.concatenate([normals, -margins[..., None]], axis=3)
                penalties = _CONSTRAINT_WEIGHT * np.where(active[..., None], equations, 0.0)
                triangle = BlockTriangle.of(np.concatenate([penalties, rows, own_damping], axis=2), damped)
                step = _solved(triangle, coupling)
        if self.constraints:
            still_violated = _violation(margins + np.matvec(normals, step))

        predicted = _reduction(rows, step).sum(axis=1) + self._violation - still_violated
        if shared_rows.shape[1]:
            predicted += _reduction(shared_rows, step[:, 0, own:])
        if coupling:
            change = (coupling[1] * step).sum(axis=(1, 2))
            predicted -= change * (2 * coupling[0] + change)
        # The penalty lets a step pass an active bound slightly, but clipping takes that gain away again.
        predicted[active.any(axis=(1, 2)) & (predicted < 2 * self.losses / _CONSTRAINT_WEIGHT**2)] = 0.0
        return step, predicted

    @property
    def _own(self) -> int:
        return int(self.scales.shape[2] - self.shared_rows.shape[2] + 1)

    @cached_property
    def _violation(self) -> Floats | float:
        return _violation(self.constraints[0]) if self.constraints else 0.0


def _solved(triangle: BlockTriangle, coupling: tuple[Floats, Floats] | None) -> Floats:
    """A residual that couples several blocks is taken in by the formula of Sherman and Morrison."""
    own, shared = triangle.own[..., -1], triangle.shared[..., -1]
    if coupling:
        residual, gradient = coupling
        own_part, shared_part = triangle.whitened(gradient)
        reached = residual + (own_part * own).sum(axis=(1, 2)) + np.vecdot(shared_part, shared)
        share = reached / (1 + (own_part**2).sum(axis=(1, 2)) + np.vecdot(shared_part, shared_part))
        own, shared = own - own_part * share[:, None, None], shared - shared_part * share[:, None]
    return triangle.solved(own, shared)


def _reduction(rows: Floats, step: Floats) -> Floats:
    change = np.matvec(rows[..., :-1], step)
    return np.asarray(np.vecdot(change, 2 * rows[..., -1] - change))


def _violation(margins: Floats) -> Floats:
    return np.asarray(((_CONSTRAINT_WEIGHT * np.fmin(margins, 0)) ** 2).sum(axis=(1, 2)))
