"""Levenberg-Marquardt for any objective, within bounds and orders, from many starts at once.

Each step solves the objective's working problem, which is Fisher scoring for a likelihood. Profiles, folds,
resamples and rival starts are the points of one descent, so that numpy's overhead is paid once for all.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.batch import Batch
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.qr import lengths
from handfit.fitting.linear.separation import separate
from handfit.fitting.problem import Problem
from handfit.fitting.sample import chunk_slices
from handfit.progress import Progress, unwatched

PRECISE = 1e-13
"""A tolerance: the gain that another step must promise, in variances of one residual."""

_CELLS = 150_000  # of derivatives at a time
WALL = 1e5  # the weight of a broken constraint, against 1 for the data
RIDGE = 1e-12  # keeps a step finite where the data say nothing


@dataclass(frozen=True, eq=False)
class Points:
    """Each with the problem linearised there: moving by d changes the loss as it changes |R d - z|^2."""

    coordinates: Floats
    cases: Ints  # which of the descent's sets of rows each is fitted to
    factors: Floats  # [R z]
    losses: Floats  # in squares of the descent's unit; infinite where the curve is undefined

    def __len__(self) -> int:
        return len(self.losses)

    def take(self, which: Ints | Mask) -> Self:
        return type(self)(self.coordinates[which], self.cases[which], self.factors[which], self.losses[which])

    def put(self, which: Ints, other: Self) -> None:
        self.coordinates[which], self.factors[which] = other.coordinates, other.factors
        self.losses[which] = other.losses


Pull = Callable[[Floats, Ints], tuple[Floats, Floats]]
"""One more residual for some points, and its gradient, from their coordinates and their places in the run."""


class LocalProblem(Protocol):
    scales: Floats
    merit: Floats

    def step(self, damping: Floats, movable: Mask | bool = True) -> tuple[Floats, Floats]: ...


class Descent:
    """The sample's arrays may have a leading axis of cases. `repeats` says how often each counts each row."""

    def __init__(
        self,
        problem: Problem,
        design: Design,
        progress: Progress = unwatched,
        *,
        repeats: Floats | None = None,
        held: Collection[str] = (),
    ) -> None:
        self._held = [design.coordinates.index(name) for name in held]
        self.problem, self.design, self.batch = problem, design, Batch(design)
        self._root_repeats = None if repeats is None else np.sqrt(repeats)
        self._progress, self.row_count = progress, len(problem.sample)
        by_name = {each.name: each for each in problem.parameters}
        ends = [(by_name[name].low, by_name[name].high) for name in design.nonlinear]
        self._low, self._high = np.array([(-math.inf, math.inf)] * len(design.plain) + ends).reshape(-1, 2).T
        size, constraints = len(design.free), problem.constraints
        at_zero = {**dict.fromkeys(design.free, 0.0), **design.fixed}
        weights = [[each.weights.get(name, 0.0) for name in design.coordinates] for each in constraints]
        self._weights = np.array(weights).reshape(len(constraints), size)
        self._offsets = np.array([each.margin(at_zero) for each in constraints])
        self._normals = self._weights @ design.to_parameters(np.eye(size))

    def count_rows(self, repeats: Floats) -> None:
        self._root_repeats = np.sqrt(repeats)

    @cached_property
    def unit(self) -> float:
        """Residuals are measured in this, so that their squares stay within a float's range."""
        size = self.problem.objective.unit(self.problem.sample)
        return size if 0 < size < math.inf else 1.0

    @np.errstate(all="ignore")
    def at(self, coordinates: Floats, cases: Ints | None = None) -> Points:
        coordinates = np.clip(coordinates, self._low, self._high)
        (count, size), objective = coordinates.shape, self.problem.objective
        cases = np.zeros(count, dtype=np.intp) if cases is None else cases
        curves = self.batch.curves(coordinates)
        factors, losses = np.zeros((count, size + 1, size + 1)), np.zeros(count)
        step = max(_CELLS // (count * (size + 1)), 8 * size, 1)
        for rows in chunk_slices(len(self.problem.sample), lambda _: self._progress(0.0), step):
            chunk = self.problem.sample.take(rows).of_cases(cases)
            working = objective.steering(chunk, curves)
            block = self.batch.linearised(working.variables, coordinates)
            if self._held:
                block[:, self._held] = 0.0
            np.subtract(working.y, block[:, -1], out=block[:, -1])
            block /= self.unit if working.sigma is None else (self.unit * working.sigma)[..., None, :]
            misfit = block[:, -1]
            if not objective.has_fixed_weights:
                misfit = objective.misfit(chunk, curves) / self.unit
            if self._root_repeats is not None:
                counted = self._root_repeats[cases, rows]
                misfit = np.where(counted > 0, misfit * counted, 0.0)
                block = np.where(counted[:, None] > 0, block * counted[:, None], 0.0)
            losses += np.vecdot(misfit, misfit)
            undefined = ~np.isfinite(block.sum(axis=(1, 2)))
            block[undefined], losses[undefined] = 0.0, np.inf
            factors = np.asarray(np.linalg.qr(np.concatenate([factors, block.mT], axis=1), mode="r"))
        return Points(coordinates, cases, factors[:, :size], np.where(np.isnan(losses), np.inf, losses))

    @np.errstate(all="ignore")
    def run(
        self, start: Points, tolerance: float = PRECISE, steps: int = 200, pull: Pull | None = None
    ) -> Points:
        """Each point at the minimum below it. One where the curve is undefined stays there."""
        points = start.take(np.arange(len(start)))
        scales, damping = self.scales(points), np.zeros(len(points))
        failed = np.zeros(len(points), dtype=bool)
        moving = np.flatnonzero(np.isfinite(points.losses) & bool(self.design.free))
        for _ in range(steps):
            if not len(moving):
                break
            here = points.take(moving)
            scales[moving] = np.maximum(scales[moving] / 2, self.scales(here))
            local = self.local(here, moving, scales[moving], pull)
            step, promise = local.step(damping[moving])
            target = here.coordinates + step / local.scales
            worthwhile = (promise > tolerance * local.merit / self.row_count) & (
                target != here.coordinates
            ).any(axis=1)
            # A damped step may promise little only because it is short, so try a full one before giving up.
            retry = moving[~worthwhile & (damping[moving] > 0) & ~failed[moving]]
            damping[retry] = 0.0
            moving, step, promise = moving[worthwhile], step[worthwhile], promise[worthwhile]
            if len(moving):
                before = local.merit[worthwhile]
                trial, after = self._tried(
                    here.take(worthwhile),
                    target[worthwhile],
                    moving,
                    scales[moving],
                    before - promise / 2,
                    pull,
                )
                failed[moving] = ~(after <= before * (1 + 1e-14))
                points.put(moving[~failed[moving]], trial.take(~failed[moving]))
                # Fletcher's rule: damping that matches the curvature along the step halves the step.
                curvature, achieved = promise / np.vecdot(step, step), (before - after) / promise
                raised = damping[moving] + np.where(failed[moving], 2.0, 0.5) * curvature
                damping[moving] = np.where(achieved > 0.25, damping[moving] / 4, raised)
            moving = np.concatenate([moving, retry])
        return points

    def scales(self, points: Points) -> Floats:
        """How far one unit of each coordinate moves the residuals."""
        sizes = lengths(points.factors[..., :-1], axis=1)
        return np.where(sizes > 1e-305, sizes, 1.0)

    def local(self, points: Points, places: Ints, scales: Floats, pull: Pull | None) -> LocalProblem:
        return _Local(self, points, places, scales, pull)

    def binding(self, points: Points) -> Mask:
        """Which of the problem's constraints each point is pressed against, or beyond."""
        return self.walls(points, self.scales(points))[0] <= 1e-8 * np.sqrt(points.losses)[:, None] + 1e-14

    def breaks_constraints(self, points: Points) -> Mask:
        margins = self.walls(points, self.scales(points))[0]
        return np.asarray((margins < -1e-6 * np.sqrt(points.losses)[:, None] - 1e-12).any(axis=1))

    @np.errstate(all="ignore")
    def walls(self, points: Points, scales: Floats) -> tuple[Floats, Floats]:
        """Each constraint's distance and unit normal, in coordinates times `scales`."""
        normals = self._normals / scales[:, None]
        sizes = lengths(normals, axis=2)
        margins = self.batch.parameters(points.coordinates) @ self._weights.T + self._offsets
        return margins / sizes, normals / sizes[..., None]

    def _tried(
        self, here: Points, targets: Floats, places: Ints, scales: Floats, hoped: Floats, pull: Pull | None
    ) -> tuple[Points, Floats]:
        """The targets and their merits. Those that disappoint have their linear parameters solved again.

        That follows a curved trough as variable projection does.
        """
        trial = self.at(targets, here.cases)
        merit = self.local(trial, places, scales, pull).merit
        poor = np.flatnonzero((merit > hoped * (1 + 1e-14)) & np.isfinite(merit))
        is_futile = self._linear.all() and self.problem.objective.has_fixed_weights
        if len(poor) and self._linear.any() and not is_futile:
            local = self.local(trial.take(poor), places[poor], self.scales(trial)[poor], pull)
            step = local.step(np.zeros(len(poor)), self._linear)[0]
            mended = self.at(trial.coordinates[poor] + step / local.scales, here.cases[poor])
            mended_merit = self.local(mended, places[poor], scales[poor], pull).merit
            better = mended_merit < merit[poor]
            trial.put(poor[better], mended.take(better))
            merit[poor[better]] = mended_merit[better]
        return trial, merit

    @cached_property
    def _linear(self) -> Mask:
        amplitudes = {
            term.amplitude for term in separate(self.design.nonlinear_tree, self.design.nonlinear).terms
        }
        return np.array([name in self.design.plain or name in amplitudes for name in self.design.coordinates])


class _Local:
    """The least-squares problem for one step from each point, with columns of about unit length."""

    def __init__(
        self, descent: Descent, points: Points, places: Ints, scales: Floats, pull: Pull | None
    ) -> None:
        self.scales, self._rows, merit = scales, points.factors, points.losses
        if pull:
            residual, gradient = pull(points.coordinates, places)
            self._rows = np.concatenate([np.column_stack([gradient, -residual])[:, None], self._rows], axis=1)
            merit = merit + residual**2
        self._walls = descent.walls(points, scales) if descent.problem.constraints else None
        self._broken = penalty(self._walls[0]) if self._walls else 0.0
        self.merit = np.where(np.isfinite(self._rows.sum(axis=(1, 2)) + merit), merit + self._broken, np.inf)

    def step(self, damping: Floats, movable: Mask | bool = True) -> tuple[Floats, Floats]:
        """The step, and the gain in merit that it promises."""
        count, size = self.scales.shape
        rows = np.nan_to_num(self._rows, nan=0, posinf=0, neginf=0)
        rows[..., :-1] *= movable / self.scales[:, None]
        brakes = np.eye(size, size + 1) * np.hypot(np.sqrt(damping), RIDGE)[:, None, None]
        step, still_broken = _solved([rows, brakes]), np.zeros(count)
        if self._walls:
            margins, normals = self._walls[0], self._walls[1] * movable
            walls = WALL * np.nan_to_num(np.concatenate([normals, -margins[..., None]], axis=2))
            active = np.zeros(margins.shape, dtype=bool)
            for _ in range(3 + margins.shape[1]):
                left = margins + np.matvec(normals, step)
                if ((left < 0) == active).all():
                    break
                active = left < 0
                step = _solved([walls * active[..., None], rows, brakes])
            still_broken = penalty(margins + np.matvec(normals, step))
        change = np.matvec(rows[..., :-1], step)
        return step, np.vecdot(change, 2 * rows[..., -1] - change) + self._broken - still_broken


def penalty(margins: Floats) -> Floats:
    return np.asarray(((WALL * np.fmin(margins, 0)) ** 2).sum(axis=1))


def _solved(blocks: list[Floats]) -> Floats:
    """The least-squares solutions of the systems [A b] that the blocks stack up to."""
    factors = np.asarray(np.linalg.qr(np.concatenate(blocks, axis=1), mode="r"))
    size = factors.shape[2] - 1
    return np.asarray(
        np.linalg.solve(factors[:, :size, :size], factors[:, :size, size:])[..., 0], dtype=float
    )


def lowest_between(function: Callable[[float], float], low: float, high: float) -> tuple[float, float]:
    """Where a function of one number is least, and its value there. It is searched on a unit scale."""
    from scipy.optimize import minimize_scalar

    with np.errstate(all="ignore"):
        found = minimize_scalar(lambda share: function(low + share * (high - low)), bounds=(0, 1))
    return low + float(found.x) * (high - low), float(found.fun)
