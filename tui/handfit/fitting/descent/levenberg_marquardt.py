"""The iteration. Each step solves the objective's working problem: for a likelihood, Fisher scoring."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.curbs import TOLL, toll
from handfit.fitting.descent.block_triangle import BlockTriangle
from handfit.fitting.descent.stack import Block, Stack
from handfit.fitting.descent.subproblem import RIDGE, Subproblem
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.qr import lengths
from handfit.fitting.problem import GroupProblem
from handfit.progress import Progress

_Array = TypeVar("_Array", Floats, Ints, Mask)

PRECISE = 1e-13
"""A tolerance: the reduction that another step must predict, in variances of one residual."""

_FLUNG, _FLUNG_DAMPING = 10.0, 1e-3
_ROUNDING = 1 + 1e-14
_SHARE_OF_GAP = 2e-3
# The effort of the blocks' own descents, after each step of the whole. The next one goes on from there.
_INNER, _INNER_WHEN_PENALISED = (PRECISE, 8), (1e-5, 2)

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
class Descent:
    """A point belongs to a case, which is a row of `layout`. Without a layout, each block is a case."""

    stack: Stack
    layout: Ints | None = None
    held: tuple[int, ...] = ()  # coordinates that no step moves
    background: Callable[[Floats, Ints], Floats] | None = None
    """More rows [R z] that bear on the shared coordinates, from those and the cases."""
    nests: bool = field(default=True, kw_only=True)
    """After each step, several blocks descend by themselves, so that an awkward one holds up no other."""

    @classmethod
    def of(
        cls, problem: GroupProblem, design: Design, progress: Progress, held: frozenset[str] = frozenset()
    ) -> Self:
        """Of one group, whose rows may have a leading axis of cases."""
        return cls(Stack([Block(problem, design, held)], (), progress))

    @classmethod
    def of_all(cls, stack: Stack) -> Self:
        """With one case, which has every block."""
        return cls(stack, np.arange(len(stack.blocks))[None])

    @cached_property
    def blockwise(self) -> "Descent":
        """Moves each block's own coordinates alone."""
        return Descent(self.stack, held=(*self.held, *range(self.stack.own, self.stack.size)))

    def blocks_of(self, cases: Ints) -> Ints:
        return cases[:, None] if self.layout is None else self.layout[cases]

    @np.errstate(all="ignore")
    def at(self, coordinates: Floats, cases: Ints | None = None) -> Points:
        """Points of one block may come without the axis of blocks."""
        stack, count = self.stack, len(coordinates)
        cases = np.zeros(count, dtype=np.intp) if cases is None else cases
        blocks = self.blocks_of(cases)
        coordinates = coordinates.reshape(*blocks.shape, stack.size)
        if stack.offsets.size:
            coordinates = np.clip(coordinates, _of(stack.low, blocks), _of(stack.high, blocks))
        factors, losses = stack.linearised(coordinates.reshape(blocks.size, stack.size), blocks.ravel())
        return self._points(coordinates, cases, factors, losses)

    def by_block(self, points: Points) -> Points:
        """As `blockwise` takes them."""
        blocks = self.blocks_of(points.cases).ravel()
        coordinates = points.coordinates.reshape(len(blocks), 1, self.stack.size)
        return self.blockwise._points(coordinates, blocks, points.factors, points.block_losses)

    def from_blocks(self, blocks: Points, cases: Ints) -> Points:
        coordinates = blocks.coordinates.reshape(*self.blocks_of(cases).shape, self.stack.size)
        return self._points(coordinates, cases, blocks.factors, blocks.losses)

    def with_own_solved(self, points: Points, tolerance: float = PRECISE, iterations: int = 60) -> Points:
        return self.from_blocks(
            self.blockwise.run(self.by_block(points), tolerance, iterations), points.cases
        )

    @np.errstate(all="ignore")
    def run(
        self,
        start: Points,
        tolerance: float = PRECISE,
        iterations: int = 200,
        penalty: Penalty | None = None,
        cuts: Floats | None = None,
    ) -> Points:
        """Each point at the minimum below it. One where the curve is undefined stays there.

        With `cuts`, all that matters of a point far from its cut is on which side its loss lies.
        """
        points = start.take(np.arange(len(start)))
        scales, damping = self.scales(points), np.zeros(len(points))
        row_counts = _of(self.stack.row_counts, self.blocks_of(points.cases)).sum(axis=1)
        rejected, by_ratio = np.zeros((2, len(points)), dtype=bool)
        moving = np.flatnonzero(np.isfinite(points.losses) & self._movable.any())
        # A computed curve has an error of its own. No step chases that, and none is rejected for it.
        precision = self.stack.precision
        tolerance = max(tolerance, precision / 10)
        is_curbed = not self.stack.is_linear.all()
        for _ in range(iterations):
            if not len(moving):
                break
            here = points.take(moving)
            scales[moving] = np.maximum(scales[moving] / 2, self.scales(here))
            local = self._subproblem(here, moving, scales[moving], penalty)
            step, predicted = local.step(damping[moving], self._movable, own_are_solved=self._is_nested)
            target = self._moved(here, step / local.scales, by_ratio[moving])
            goes_on = predicted > tolerance * local.merit / row_counts[moving] + precision**2
            if is_curbed:  # damping cannot get a runaway past its toll
                goes_on &= ~rejected[moving] | (predicted > TOLL / 10 * local.merit / row_counts[moving])
            if cuts is not None:
                goes_on &= predicted > _SHARE_OF_GAP * np.abs(here.losses - cuts[moving])
            goes_on &= (target != here.coordinates).any(axis=(1, 2))
            # A damped step may predict little only because it is short, so try a full one before giving up.
            undamped = moving[~goes_on & (damping[moving] > 0) & ~rejected[moving]]
            damping[undamped] = 0.0
            moving, step, predicted = moving[goes_on], step[goes_on], predicted[goes_on]
            if len(moving):
                here, target, before = here.take(goes_on), target[goes_on], local.merit[goes_on]
                trial, after = self._trial(
                    here, target, moving, scales[moving], before - predicted / 2, penalty
                )
                after = after - precision * np.sqrt(before)
                if is_curbed:
                    after += self._curb(here, trial, scales[moving], before / row_counts[moving])
                rejected[moving] = ~(after <= before * _ROUNDING)
                points.put(moving[~rejected[moving]], trial.take(~rejected[moving]))
                # Fletcher's rule: damping that matches the curvature along the step halves the step.
                curvature, gain_ratio = predicted / self._squared_lengths(step), (before - after) / predicted
                raised = damping[moving] + np.where(rejected[moving], 2.0, 0.5) * curvature
                damping[moving] = np.where(gain_ratio > 0.25, damping[moving] / 4, raised)
                by_ratio[moving] ^= ~(gain_ratio > 0.75)
                if rejected[moving].any():
                    flung = self._flung(here, target, rejected[moving])
                    # The slope has all but vanished, as on a sigmoid's plateau. Scale by the value instead.
                    noises = np.sqrt(before / row_counts[moving])[:, None, None]
                    by_value = np.where(flung, noises / np.abs(here.coordinates), 0.0)
                    scales[moving] = np.maximum(scales[moving], 2 * by_value)
                    damping[moving] = np.maximum(damping[moving], _FLUNG_DAMPING * flung.any(axis=(1, 2)))
            moving = np.concatenate([moving, undamped])
        return points

    def scales(self, points: Points) -> Floats:
        """How far one unit of each coordinate moves the residuals."""
        sizes, own = lengths(points.factors[..., :-1], axis=2), self.stack.own
        if self.stack.shared:
            others = lengths(self._shared_rows(points.coordinates, points.cases)[..., :-1], axis=1)
            sizes[..., own:] = np.hypot(lengths(sizes[..., own:], axis=1), others)[:, None]
        return np.where(sizes > 1e-305, sizes, 1.0)

    def triangle(self, points: Points) -> BlockTriangle:
        """Undamped, in coordinates times `scales`. A held coordinate is taken as known."""
        size, rows = self.stack.size, points.factors.copy()
        rows[..., :-1] /= self.scales(points)[:, :, None]
        weights = np.where(_of(self.stack.is_held, self.blocks_of(points.cases)), 1.0, RIDGE)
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

    @cached_property
    def _movable(self) -> Mask:
        return ~np.isin(np.arange(self.stack.size), self.held)

    @property
    def _is_nested(self) -> bool:
        return self.nests and self.layout is not None and self.layout.shape[1] > 1 and self.stack.own > 0

    def _curb(self, here: Points, trial: Points, scales: Floats, variances: Floats) -> Floats:
        """What each step must gain if it is not to be a mere running away."""
        are_felt = np.abs(here.coordinates) * scales > np.sqrt(variances)[:, None, None]
        cost = variances * toll(here.coordinates * are_felt, trial.coordinates)
        now = self.false_gains(trial)
        if len(coarse := np.flatnonzero(now > TOLL * variances)):
            cost[coarse] += np.maximum(now[coarse] - self.false_gains(here.take(coarse)), 0)
        return cost

    def _moved(self, here: Points, steps: Floats, by_ratio: Mask) -> Floats:
        """`by_ratio` takes a step in the logarithms of the nonlinear coordinates.

        A valley that curves is often straight in those, so a point changes over whenever a step disappoints.
        """
        if not by_ratio.any():
            return here.coordinates + steps
        is_curved, shares = ~_of(self.stack.is_linear, self.blocks_of(here.cases)), steps / here.coordinates
        is_curved[..., self.stack.own :] = is_curved[..., self.stack.own :].any(axis=1, keepdims=True)
        in_logs = is_curved & by_ratio[:, None, None] & (np.abs(shares) < _FLUNG)
        return here.coordinates + np.where(in_logs, here.coordinates * np.expm1(shares), steps)

    def _flung(self, here: Points, targets: Floats, rejected: Mask) -> Mask:
        """The nonlinear coordinates that a rejected step changed by many times their value."""
        sizes, is_curved = np.abs(here.coordinates), ~_of(self.stack.is_linear, self.blocks_of(here.cases))
        is_far = (np.abs(targets - here.coordinates) > _FLUNG * sizes) & (sizes > 0)
        return np.asarray(is_far & is_curved & rejected[:, None, None])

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

    def _squared_lengths(self, steps: Floats) -> Floats:
        own, shared = steps[..., : self.stack.own], steps[:, 0, self.stack.own :]
        return np.asarray((own * own).sum(axis=(1, 2)) + np.vecdot(shared, shared))

    @np.errstate(all="ignore")
    def _constraints(self, points: Points, scales: Floats) -> tuple[Floats, Floats]:
        """Each constraint's margin and unit normal, in coordinates times `scales`."""
        blocks = self.blocks_of(points.cases)
        normals = _of(self.stack.normals, blocks)
        margins = np.matvec(normals, points.coordinates) + _of(self.stack.offsets, blocks)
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

    def _trial(
        self,
        here: Points,
        targets: Floats,
        places: Ints,
        scales: Floats,
        hoped: Floats,
        penalty: Penalty | None,
    ) -> tuple[Points, Floats]:
        """The targets and their merits. Those that disappoint have their linear parameters solved again.

        That follows a curved valley as variable projection does.
        """
        trial = self.at(targets, here.cases)
        merit = self._subproblem(trial, places, scales, penalty).merit
        poor = np.flatnonzero((merit > hoped * _ROUNDING) & np.isfinite(merit))
        if len(poor) and not self.stack.is_quadratic and self.stack.is_linear.any():
            own, is_linear = self.stack.own, _of(self.stack.is_linear, self.blocks_of(here.cases[poor]))
            is_linear[..., own:] = is_linear[..., own:].all(axis=1, keepdims=True)
            local = self._subproblem(trial.take(poor), places[poor], self.scales(trial)[poor], penalty)
            step = local.step(np.zeros(len(poor)), is_linear & self._movable)[0]
            solved = self.at(trial.coordinates[poor] + step / local.scales, here.cases[poor])
            solved_merit = self._subproblem(solved, places[poor], scales[poor], penalty).merit
            better = solved_merit < merit[poor]
            trial.put(poor[better], solved.take(better))
            merit[poor[better]] = solved_merit[better]
        if not self._is_nested:
            return trial, merit

        is_free = ~self._subproblem(trial, places, scales, penalty).penalised.ravel()
        blocks = self.by_block(trial)
        if not (merit <= hoped * _ROUNDING).all():  # a step may fling a block that its rows barely hold
            unmoved = trial.coordinates.copy()
            unmoved[..., : self.stack.own] = here.coordinates[..., : self.stack.own]
            before = self.by_block(self.at(unmoved, here.cases))
            nearer = np.flatnonzero(is_free & (before.losses < blocks.losses))
            blocks.put(nearer, before.take(nearer))
        free = np.flatnonzero(is_free)
        blocks.put(
            free, self.blockwise.run(blocks.take(free), *(_INNER_WHEN_PENALISED if penalty else _INNER))
        )
        trial = self.from_blocks(blocks, here.cases)
        return trial, self._subproblem(trial, places, scales, penalty).merit


def _of(by_block: _Array, blocks: Ints) -> _Array:
    """The cases of a lone block all have its entry."""
    return by_block.take(blocks, axis=0, mode="clip")
