"""Profile intervals: how far a quantity can go, with all else refitted, before the loss has risen too much.

A quantity is not held at a value but pulled towards it by one more residual. Wherever that descent ends
lies exactly on the profile, so a derived quantity needs no equation solved, and a bound or the edge of the
model's domain simply stops it. Both ends of every interval are points of one descent.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from handfit.arrays import Floats, Ints, Limit, Mask
from handfit.fitting.batch import Batch
from handfit.fitting.descent import Descent, Points
from handfit.fitting.inference.distributions import quantile_975
from handfit.fitting.linear.qr import lengths
from handfit.fitting.problem import Problem
from handfit.fitting.result import Fit
from handfit.fitting.sample import length
from handfit.model import Values
from handfit.model.calculus import derivative, is_linear
from handfit.model.program import Program
from handfit.model.tree import Node, Parameter, parameters_of, with_values
from handfit.progress import Progress, unwatched

Interval = tuple[float | None, float | None]
"""An end that is never reached is None."""

_ROUNDS = 40
_CLOSE = 1e-3  # in standard errors
_GROWTH = 8.0
_LEAST_SHARE = 0.05
_STIFFNESS = 10.0
_NEARBY = 30  # standard errors
_NEARLY_ZERO = 1e-9
MANY_ROWS = 2_000
_STRAIGHT = 5e-3


@dataclass(frozen=True)
class Target:
    """A quantity whose interval is wanted."""

    quantity: int
    value: float
    error: float
    reach: float  # in standard errors
    noise: float
    low: float = -math.inf
    high: float = math.inf
    first_share: float = 1.0  # of the way to the end of the quadratic interval, for the first stride


class HasGradients(Protocol):
    def at(self, points: Floats, which: Ints) -> tuple[Floats, Floats]: ...


class Quantities:
    """Functions of the parameters, with their gradients by a design's coordinates."""

    def __init__(self, batch: Batch, trees: Sequence[Node]) -> None:
        self._batch, design = batch, batch.design
        trees = [with_values(tree, design.fixed) for tree in trees]
        self._count = len(trees)
        self._uses = [
            (index, design.coordinates.index(name))
            for index, tree in enumerate(trees)
            for name in parameters_of(tree)
        ]
        slopes = [
            derivative(trees[index], Parameter(design.coordinates[place])) for index, place in self._uses
        ]
        self._program = Program([*trees, *slopes])
        self._to_parameters = design.to_parameters(np.eye(len(design.free)))

    @np.errstate(all="ignore")
    def at(self, points: Floats, which: Ints) -> tuple[Floats, Floats]:
        """At each point, the quantity that `which` numbers, and its gradient."""
        columns = self._batch.parameters(points).T
        results = self._program({}, dict(zip(self._batch.design.coordinates, columns, strict=True)))
        values, gradients = np.empty(len(points)), np.zeros(points.shape)
        for index, result in enumerate(results[: self._count]):
            np.copyto(values, result, where=which == index)
        for (index, place), slope in zip(self._uses, results[self._count :], strict=True):
            np.copyto(gradients[:, place], slope, where=which == index)
        return values, gradients @ self._to_parameters


def quantities_of(fit: Fit) -> dict[str, Node]:
    """All that has an interval: the free parameters and the derived quantities."""
    return {name: Parameter(name) for name in fit.free} | {each.name: each.tree for each in fit.model.derived}


def needs_profiles(problem: Problem, fit: Fit) -> bool:
    """If not, there is no noise, or the loss is a paraboloid and the intervals follow from the errors."""
    if not fit.noise or (fit.exact and fit.scale.df is not None):
        return False
    return not fit.has_quadratic_loss or bool(problem.constraints or problem.model.derived)


@np.errstate(all="ignore")
def profile_intervals(problem: Problem, fit: Fit, progress: Progress = unwatched) -> Mapping[str, Interval]:
    """95% intervals, for the quantities whose interval is not simply so many standard errors each way."""
    if not fit.noise or not needs_profiles(problem, fit):
        return {}
    descent, trees = Descent(problem, fit.design, progress), quantities_of(fit)
    quantities, names = Quantities(descent.batch, list(trees.values())), list(trees)
    which = np.arange(len(names))
    values, gradients = quantities.at(np.tile(fit.point, (len(names), 1)), which)
    leverage = gradients @ fit.root
    errors, reach = fit.noise * lengths(leverage, axis=1), quantile_975(fit.scale.df)
    wanted = np.isfinite(values + errors) & (errors > 1e-11 * np.abs(values))
    wanted &= [
        name not in fit.runaways and fit.steps.isdisjoint(parameters_of(trees[name])) for name in names
    ]
    moves = reach * fit.noise * (leverage / lengths(leverage, axis=1)[:, None]) @ fit.root.T
    for index in np.flatnonzero(wanted).tolist():
        wanted[index] = not _is_quadratic(descent, fit, quantities, index, moves[index])
    lows = {each.name: each.low for each in problem.parameters}
    highs = {each.name: each.high for each in problem.parameters}
    curved = np.array([not is_linear(fit.model.tree, [name]) for name in fit.design.coordinates])
    targets = {
        names[index]: Target(
            quantity=index,
            value=values[index],
            error=errors[index],
            reach=reach,
            noise=fit.noise,
            low=lows.get(names[index], -math.inf),
            high=highs.get(names[index], math.inf),
            first_share=_safe_share(descent, fit, moves[index], curved),
        )
        for index in np.flatnonzero(wanted).tolist()
    }
    if not targets:
        return {}
    branch = on_its_branch(problem, {name: fit.values[name] for name in fit.unsigned})
    descent = Descent(branch, fit.design, progress, held=fit.steps)
    start = descent.at(fit.point[None]).take(np.zeros(len(targets), dtype=np.intp))
    return dict(
        zip(targets, traced_intervals(descent, start, quantities, list(targets.values())), strict=True)
    )


def _safe_share(descent: Descent, fit: Fit, move: Floats, curved: Mask) -> float:
    """The share of `move` that carries no nonlinear parameter across zero.

    There may be a pole at zero, as `x/k` has, and a trace that jumps it ends on a worse branch.
    """
    here, there = descent.batch.parameters(np.array([fit.point, fit.point + move]))
    shares = np.abs(here / (there - here))[curved]
    return max(float(np.min(shares[shares < 1], initial=2.0)) / 2, _LEAST_SHARE)


def traced_intervals(
    descent: Descent, start: Points, quantities: HasGradients, targets: Sequence[Target]
) -> list[Interval]:
    """`start` has the best fit of each target."""
    twice = np.repeat(np.arange(len(targets)), 2)
    signs = np.resize([-1.0, 1.0], len(twice))
    traces = [
        _Trace(sign * each.value, each.error, each.reach, each.first_share)
        for each in targets
        for sign in (-1, 1)
    ]
    which = np.array([each.quantity for each in targets])[twice]
    noises = np.array([each.noise for each in targets])[twice] / descent.unit
    _follow(descent, start.take(twice), quantities, traces, which=which, signs=signs, noises=noises)
    return [
        (_end(traces[2 * place], -1.0, each.low), _end(traces[2 * place + 1], 1.0, each.high))
        for place, each in enumerate(targets)
    ]


def on_its_branch(problem: Problem, unsigned: Values) -> Problem:
    """Keeps a parameter such as a width from passing through zero to the mirror image of the fit."""
    parameters = []
    for each in problem.parameters:
        if each.name in unsigned and not each.fixed:
            edge = Limit(_NEARLY_ZERO * unsigned[each.name])
            each = (
                replace(each, low=max(each.low, edge))
                if edge > 0
                else replace(each, high=min(each.high, edge))
            )
        parameters.append(each)
    return replace(problem, parameters=tuple(parameters))


def _end(trace: "_Trace", sign: float, bound: float) -> float | None:
    """An end that comes to its bound, or would never end without one, is that bound."""
    if trace.end is not None and trace.end < trace.estimate:  # the trace went astray where the loss is flat
        trace.end = None
    if trace.end is None or trace.end > sign * bound - 1e-6 * min(trace.error, abs(bound) or trace.error):
        return float(bound) if math.isfinite(bound) else None
    is_held_at_zero = abs(trace.estimate) < 1e-8 * trace.error and abs(trace.end) < 1e-4 * trace.error
    return 0.0 if is_held_at_zero else float(sign * trace.end)


def _is_quadratic(descent: Descent, fit: Fit, quantities: Quantities, index: int, move: Floats) -> bool:
    """Whether the curve and the quantity are straight along `move`, to the ends of the quadratic interval."""
    problem, batch = descent.problem, descent.batch

    has_many_rows = len(problem.sample) >= MANY_ROWS
    if not fit.has_quadratic_loss and not has_many_rows:
        return False
    points = fit.point + np.array([[-1.0], [0.0], [1.0]]) * move
    if fit.binding or not all(problem.allows(batch.values(point)) for point in points):
        return False
    below, here, above = quantities.at(points, np.full(3, index))[0]
    if not abs(below + above - 2 * here) <= (_STRAIGHT if has_many_rows else 1e-9) * abs(above - below):
        return False
    if fit.has_quadratic_loss:
        return True
    rows = problem.objective.working(problem.sample.thinned(2 * MANY_ROWS), fit.curve)
    below, here, above = rows.weigh(batch.curves(points)(rows.variables))
    return bool(length(below + above - 2 * here) <= _STRAIGHT * length(above - below))


@dataclass(frozen=True)
class _Place:
    value: float  # of the quantity, with the sign that makes it grow outwards
    height: float  # the root of the rise of the loss, in standard errors


class _Trace:
    """The search for one end: outwards by secants, and then within a bracket."""

    def __init__(self, estimate: float, error: float, reach: float, first_share: float) -> None:
        self.estimate, self.error, self._reach = estimate, error, reach
        self.inside = self._latest = _Place(estimate, 0.0)
        self._outside: _Place | None = None
        self.aim, self.slope = estimate + first_share * reach * error, 1 / error
        self.end: float | None = None
        self.done = False

    def arrive(self, place: _Place, at_limit: bool) -> bool:
        """Takes in where the last aim led, and chooses the next. Returns whether that is inside."""
        asked, gone = self.aim - self.inside.value, place.value - self.inside.value
        gained, run = place.height - self._latest.height, place.value - self._latest.value
        self.slope, self._latest = max(gained / run, 0.0) if run else 0.0, place
        short = self._reach - place.height
        secant = place.value + short / self.slope if self.slope else math.inf
        if abs(short) < _CLOSE:
            self.end, self.done = secant if abs(secant - place.value) < abs(gone) else place.value, True
        elif short < 0:
            self._outside = place
        elif at_limit and gone < 1e-5 * asked:
            self.end = place.value if abs(place.value) > 10 * _NEARLY_ZERO * abs(self.estimate) else None
            self.done = True
        elif place.height < _CLOSE and gone < 1e-7 * asked and asked > 1e-4 * self.error:
            pass  # it takes the harder pull of a shorter stride to lift a curve off the edge of its range
        elif self._outside is None and gone < 1e-7 * min(self.error, abs(place.value)):
            # Nearby this is a wall, as when a sigmoid that has become a step meets a row. Far out it is
            # a ridge that rounding lets nobody follow.
            is_wall = place.value - self.estimate < _NEARBY * self.error
            self.end, self.done = place.value if is_wall else None, True
        elif (
            self._outside is None
            and self._is_far(place)
            and gained < min(0.02 * short, 0.3 * place.height + _CLOSE)
        ):
            self.done = True  # the loss has levelled off
        if short > 0:
            self.inside = place
        self._choose_aim(secant, max(gone, 1e-3 * asked))
        return short > 0

    def _is_far(self, place: _Place) -> bool:
        """On the way to infinity or to zero."""
        return place.value - self.estimate > 1e3 * self.error or abs(place.value) < 1e-6 * abs(self.estimate)

    def _choose_aim(self, secant: float, stride: float) -> None:
        here = self.inside.value
        if self._outside is None:
            self.aim = min(secant, here + _GROWTH * stride)
        elif (width := self._outside.value - here) < 1e-4 * min(here - self.estimate, abs(here)):
            # The loss seems to jump here, which is what a descent that went astray looks like. Try again.
            self.end, self._outside, self.aim = here, None, here + 100 * abs(width)
        else:
            self.aim = secant if here < secant < self._outside.value else here + width / 2
        if not self.aim > here:
            self.end, self.done = self.end if self.done else here, True

    def give_up(self) -> None:
        self.end = self._outside.value if self._outside else None


def _follow(
    descent: Descent,
    inside: Points,
    quantities: HasGradients,
    traces: list[_Trace],
    *,
    which: Ints,
    signs: Floats,
    noises: Floats,
) -> None:
    """`noises` are in the descent's unit. `inside` keeps each trace's last point inside the interval."""
    floor = inside.losses.copy()
    for _ in range(_ROUNDS):
        if not len(active := np.flatnonzero([not trace.done for trace in traces])):
            return
        aims, strides, slopes, heights = np.array(
            [
                (t.aim, t.aim - t.inside.value, t.slope, t.inside.height)
                for t in (traces[index] for index in active)
            ]
        ).T
        stiffness = _STIFFNESS / strides
        # Aim a little beyond, by as much as the rising loss will hold the quantity back.
        targets = aims + np.minimum((heights + slopes * strides) * (slopes / stiffness) / stiffness, strides)

        def pull(
            points: Floats,
            places: Ints,
            active: Ints = active,
            targets: Floats = targets,
            stiffness: Floats = stiffness,
        ) -> tuple[Floats, Floats]:
            values, gradients = quantities.at(points, which[active[places]])
            sign, weight = signs[active[places]], noises[active[places]] * stiffness[places]
            return weight * (sign * values - targets[places]), gradients * (weight * sign)[:, None]

        found = descent.run(inside.take(active), tolerance=1e-5, steps=40, pull=pull)
        values = signs[active] * quantities.at(found.coordinates, which[active])[0]
        heights = np.sqrt(np.maximum(found.losses - floor[active], 0)) / noises[active]
        at_limit = np.count_nonzero(descent.binding(found), axis=1) > 0
        places = zip(active.tolist(), values.tolist(), heights.tolist(), at_limit.tolist(), strict=True)
        kept = np.array(
            [traces[index].arrive(_Place(value, height), limit) for index, value, height, limit in places]
        )
        inside.put(active[kept], found.take(kept))
    for trace in traces:
        if not trace.done:
            trace.give_up()
