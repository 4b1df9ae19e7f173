"""The iteration. Each step solves the objective's working problem: for a likelihood, Fisher scoring."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.curbs import TOLL, toll
from handfit.fitting.descent.loss import Loss, Penalty, Points, of_blocks
from handfit.fitting.descent.stack import Block, Stack
from handfit.fitting.descent.subproblem import Subproblem
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.qr import lengths
from handfit.fitting.problem import GroupProblem
from handfit.progress import Progress

PRECISE = 1e-13
"""A tolerance: the reduction that another step must predict, in variances of one residual."""

_FLUNG, _FLUNG_DAMPING = 10.0, 1e-3
_ROUNDING = 1 + 1e-14
_SHARE_OF_GAP = 2e-3
# The effort of the blocks' own descents, after each step of the whole. The next one goes on from there.
_INNER, _INNER_WHEN_PENALISED = (PRECISE, 8), (1e-5, 2)
_LAST_INNER = 20  # iterations: a block that runs away needs several to find its damping


@dataclass(frozen=True, eq=False)
class Descent(Loss):
    held: tuple[int, ...] = ()  # coordinates that no step moves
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

    def by_block(self, points: Points) -> Points:
        """As `blockwise` takes them."""
        blocks = self.blocks_of(points.cases).ravel()
        coordinates = points.coordinates.reshape(len(blocks), 1, self.stack.size)
        return self.blockwise._points(coordinates, blocks, points.factors, points.block_losses)

    def with_own_solved(self, points: Points, tolerance: float = PRECISE, iterations: int = 60) -> Points:
        return self.from_blocks(
            self.blockwise.run(self.by_block(points), tolerance, iterations), points.cases
        )

    def with_linear_solved(self, points: Points, penalty: Penalty | None = None) -> Points:
        curved = np.flatnonzero(~self.stack.is_linear.all(axis=0)).tolist()
        return replace(self, held=(*self.held, *curved), nests=False).run(points, 1e-2, 2, penalty)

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
        row_counts = of_blocks(self.stack.row_counts, self.blocks_of(points.cases)).sum(axis=1)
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
            movable = self._movable
            if self._is_nested and is_curbed:
                movable = movable & ~self._running_away(here, local)
            step, predicted = local.step(damping[moving], movable)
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
                hoped, variances = before - predicted / 2, before / row_counts[moving]
                trial, after = self._trial(here, target, moving, scales[moving], hoped, penalty)
                unpaid = here
                if self._is_nested:
                    is_free, is_poor = ~local.penalised[goes_on], after > hoped * _ROUNDING
                    trial, unpaid = self._with_blocks_descended(here, trial, is_free, is_poor, penalty)
                    after = self._subproblem(trial, moving, scales[moving], penalty).merit
                after = after - precision * np.sqrt(before)
                if is_curbed:
                    after += self._curb(unpaid, trial, scales[moving], variances)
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
                    noises = np.sqrt(variances)[:, None, None]
                    by_value = np.where(flung, noises / np.abs(here.coordinates), 0.0)
                    scales[moving] = np.maximum(scales[moving], 2 * by_value)
                    damping[moving] = np.maximum(damping[moving], _FLUNG_DAMPING * flung.any(axis=(1, 2)))
            moving = np.concatenate([moving, undamped])
        if self._is_nested and penalty and is_curbed:
            is_free = ~self._subproblem(points, np.arange(len(points)), scales, penalty).penalised
            points = self._joined(self.by_block(points), points.cases, is_free, (tolerance, _LAST_INNER))
        return points

    def _joined(self, blocks: Points, cases: Ints, is_free: Mask, effort: tuple[float, int]) -> Points:
        """As points of the whole, once the free blocks have descended by themselves."""
        free = np.flatnonzero(is_free)
        blocks.put(free, self.blockwise.run(blocks.take(free), *effort))
        return self.from_blocks(blocks, cases)

    @cached_property
    def _movable(self) -> Mask:
        return ~np.isin(np.arange(self.stack.size), self.held)

    @cached_property
    def _is_own(self) -> Mask:
        return np.arange(self.stack.size) < self.stack.own

    @property
    def _is_nested(self) -> bool:
        return self.nests and self.layout is not None and self.layout.shape[1] > 1 and self.stack.own > 0

    def _curb(self, here: Points, trial: Points, scales: Floats, variances: Floats) -> Floats:
        """What each step must gain if it is not to be a mere running away."""
        sizes, later = np.abs(here.coordinates), np.abs(trial.coordinates)
        pays = sizes * scales > np.sqrt(variances)[:, None, None]
        if (grows := ~pays & (later > 2 * sizes)).any():  # and so fades, as a flat curve's ec50 does
            before, after = (lengths(each.factors[..., :-1], axis=2) for each in (here, trial))
            pays |= grows & (later * after <= sizes * before)
        cost = variances * toll(here.coordinates * pays, trial.coordinates)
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
        is_curved, shares = self.is_curved(here.cases), steps / here.coordinates
        is_curved[..., self.stack.own :] = is_curved[..., self.stack.own :].any(axis=1, keepdims=True)
        in_logs = is_curved & by_ratio[:, None, None] & (np.abs(shares) < _FLUNG)
        return here.coordinates + np.where(in_logs, here.coordinates * np.expm1(shares), steps)

    def _flung(self, here: Points, targets: Floats, rejected: Mask) -> Mask:
        """The nonlinear coordinates that a rejected step changed by many times their value."""
        sizes, is_curved = np.abs(here.coordinates), self.is_curved(here.cases)
        is_far = (np.abs(targets - here.coordinates) > _FLUNG * sizes) & (sizes > 0)
        return np.asarray(is_far & is_curved & rejected[:, None, None])

    def _running_away(self, here: Points, local: Subproblem) -> Mask:
        """The own coordinates that would go on through infinity if they could.

        A step of the whole holds them, like an active bound. Or else it counts on a freedom that the block
        lacks, and takes a wrong slope for the shared coordinates.
        """
        wanted = replace(local, penalty=None).step(np.zeros(len(here)), self._movable & self._is_own)[0]
        is_far = np.abs(wanted / local.scales) > np.abs(here.coordinates)
        return np.asarray(is_far & self.is_curved(here.cases) & ~local.penalised[..., None])

    def _squared_lengths(self, steps: Floats) -> Floats:
        own, shared = steps[..., : self.stack.own], steps[:, 0, self.stack.own :]
        return np.asarray((own * own).sum(axis=(1, 2)) + np.vecdot(shared, shared))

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
            own, is_linear = self.stack.own, ~self.is_curved(here.cases[poor])
            is_linear[..., own:] = is_linear[..., own:].all(axis=1, keepdims=True)
            local = self._subproblem(trial.take(poor), places[poor], self.scales(trial)[poor], penalty)
            step = local.step(np.zeros(len(poor)), is_linear & self._movable)[0]
            solved = self.at(trial.coordinates[poor] + step / local.scales, here.cases[poor])
            solved_merit = self._subproblem(solved, places[poor], scales[poor], penalty).merit
            better = solved_merit < merit[poor]
            trial.put(poor[better], solved.take(better))
            merit[poor[better]] = solved_merit[better]
        return trial, merit

    def _with_blocks_descended(
        self, here: Points, trial: Points, is_free: Mask, is_poor: Mask, penalty: Penalty | None
    ) -> tuple[Points, Points]:
        """The trial, and `here` with those blocks moved too: they have paid their tolls by themselves.

        A step may fling a block that its rows barely hold, which then starts from where it was.
        """
        blockwise, blocks, own = self.blockwise, self.by_block(trial), self.stack.own
        unmoved = np.concatenate([here.coordinates[..., :own], trial.coordinates[..., own:]], axis=2)
        is_far = (np.abs(trial.coordinates) > 2 * np.abs(unmoved)).any(axis=2)
        if len(suspects := np.flatnonzero(is_free & (is_far | is_poor[:, None]))):
            stepped = blocks.take(suspects)
            before = blockwise.at(unmoved.reshape(-1, self.stack.size)[suspects], stepped.cases)
            variances = before.losses / self.stack.row_counts[before.cases]
            tolls = blockwise._curb(before, stepped, blockwise.scales(before), variances)
            is_worse = before.losses < stepped.losses + np.nan_to_num(tolls)
            blocks.put(suspects[is_worse], before.take(is_worse))
        trial = self._joined(blocks, here.cases, is_free, _INNER_WHEN_PENALISED if penalty else _INNER)
        has_paid = is_free[..., None] & self._is_own
        return trial, replace(here, coordinates=np.where(has_paid, trial.coordinates, here.coordinates))
