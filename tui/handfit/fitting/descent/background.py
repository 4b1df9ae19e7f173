"""A checked shortcut for disturbing one group of a shared fit, as a profile or a left-out row does.

Refitting all groups for each would cost their number squared. So the others' loss is first taken as quadratic
in the shared coordinates. Where that turns out not to hold, the caller refits them all.
"""

from collections.abc import Iterable

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.descent.levenberg_marquardt import Descent
from handfit.fitting.descent.loss import Points
from handfit.fitting.descent.stack import Stack

_CELL = 0.25  # in standard errors; of the points in one cell, the furthest is checked for all
_PROBE = 0.1  # likewise
_MOST_RATIO = 3.0
_BLOCKS_AT_ONCE = 20_000


class Background:
    """Each group's loss as a quadratic in the shared coordinates, once its own have adjusted."""

    @np.errstate(all="ignore")
    def __init__(self, whole: Descent, minimum: Points, noise: float) -> None:
        """`noise` is in the stack's unit."""
        self._whole, self._minimum, self._noise, own = whole, minimum, noise, whole.stack.own
        triangle, scales = whole.triangle(minimum), whole.scales(minimum)[0, 0, own:]
        self._centre = minimum.coordinates[0, 0, own:]
        self._whitening = triangle.shared[0, :, :-1] * scales  # makes the whole's curvature the identity
        self._to_shared = np.linalg.inv(self._whitening)
        self._slopes = self._slopes_at(minimum)[0]
        ends = triangle.ends[0, ..., :-1] @ np.linalg.inv(triangle.shared[0, :, :-1])
        self._curvatures = self._corrected(ends.mT @ ends)

        curvatures, directions = np.linalg.eigh(self._curvatures.sum(axis=0) - self._curvatures)
        roots = np.sqrt(np.maximum(curvatures, 1e-12))
        targets = np.matvec(directions.mT, self._slopes.sum(axis=0) - self._slopes) / roots
        rows = roots[..., None] * directions.mT @ self._whitening
        self._others = np.concatenate([rows, targets[..., None]], axis=2)

    def _slopes_at(self, points: Points) -> Floats:
        """Minus half the gradient of each group's loss, by the whitened shared coordinates."""
        factors = points.factors[..., self._whole.stack.own :, self._whole.stack.own :]
        return np.asarray(np.matvec(factors[..., :-1].mT, factors[..., -1]) @ self._to_shared)

    def _corrected(self, linearised: Floats) -> Floats:
        """The curvatures by the slopes on either side: where a model fits badly, its linearisation errs.

        At a kink or a bound those slopes mislead, and give curvatures that are out of all proportion.
        """
        if not (count := len(self._centre)):
            return linearised
        step = _PROBE * self._noise
        probes = self._centre + step * np.vstack([-self._to_shared.T, self._to_shared.T])
        slopes = self._slopes_at(self._refitted(probes, self._minimum.coordinates[0]))
        measured = np.nan_to_num(slopes[:count] - slopes[count:]).transpose(1, 0, 2) / (2 * step)
        measured = (measured + measured.mT) / 2
        others, expected = (each.sum(axis=0) - each for each in (measured, linearised))
        margins = np.linalg.eigvalsh(
            np.array([others - expected / _MOST_RATIO, _MOST_RATIO * expected - others])
        )
        return measured if (margins > 0).all() else linearised

    def _refitted(self, shared: Floats, start: Floats) -> Points:
        whole, starts = self._whole, np.repeat(start[None], len(shared), axis=0)
        starts[..., whole.stack.own :] = shared[:, None]
        return whole.with_own_solved(whole.at(starts), 1e-9, 20)

    def descent(self, stack: Stack, groups: Ints) -> Descent:
        """In which each block stands for one of these groups, beside the quadratic of all the others."""

        def others(shared: Floats, blocks: Ints) -> Floats:
            rows = self._others[groups[blocks]]
            rows[..., -1] -= np.matvec(rows[..., :-1], shared - self._centre)
            return rows

        return Descent(stack, background=others if stack.shared else None)

    @np.errstate(all="ignore")
    def holds(
        self, coordinates: Floats, groups: Ints, tolerance: float, rivals: Iterable[Floats] = ()
    ) -> Mask:
        """Whether, at these points of one group each, the others' loss is right to so many variances.

        `rivals` are points of the whole at which some groups are in other minima.
        """
        own = self._whole.stack.own
        if not len(self._centre) or not len(groups):
            return np.ones(len(groups), dtype=bool)
        shared = coordinates[:, 0, own:]
        moves = np.nan_to_num((shared - self._centre) @ self._whitening.T / self._noise)
        order = np.argsort(-np.vecdot(moves, moves), kind="stable")
        cells = np.floor(moves[order] / _CELL)
        _, furthest, cell_of = np.unique(cells, axis=0, return_index=True, return_inverse=True)
        probes, at_once = shared[order[furthest]], max(_BLOCKS_AT_ONCE // len(self._slopes), 1)
        runs, starts = (
            np.split(probes, range(at_once, len(probes), at_once)),
            [*self._minimum.coordinates, *rivals],
        )
        errors = np.vstack([np.min([self._errors(run, start) for start in starts], axis=0) for run in runs])
        cell_of = cell_of.ravel()[np.argsort(order)]
        return np.asarray(
            np.abs(errors.sum(axis=1)[cell_of] - errors[cell_of, groups]) < tolerance * self._noise**2
        )

    def _errors(self, shared: Floats, start: Floats) -> Floats:
        """By how much each group's real loss exceeds its quadratic, at each of these shared values."""
        real = self._refitted(shared, start).block_losses - self._minimum.block_losses
        moves = ((shared - self._centre) @ self._whitening.T)[:, None]
        return np.asarray(real - np.vecdot(np.matvec(self._curvatures, moves) - 2 * self._slopes, moves))
