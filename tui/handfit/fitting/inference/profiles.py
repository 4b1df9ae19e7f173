"""Profile intervals: how far a quantity can go, with all else refitted, before the loss rises too much."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats, Ints, Limit, Mask
from handfit.fitting.batch import Batch
from handfit.fitting.descent import Descent
from handfit.fitting.inference.distributions import quantile_975
from handfit.fitting.inference.tracing import NEARLY_ZERO, Interval, Target, traced_intervals
from handfit.fitting.linear.qr import lengths
from handfit.fitting.problem import Problem
from handfit.fitting.result import Fit
from handfit.fitting.sample import length
from handfit.model import Values
from handfit.model.calculus import derivative, is_linear
from handfit.model.program import Program
from handfit.model.tree import Node, Parameter, parameters_of, with_values
from handfit.progress import Progress, unwatched

_LEAST_SHARE = 0.05
MANY_ROWS = 2_000
_STRAIGHT = 5e-3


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


def on_its_branch(problem: Problem, unsigned: Values) -> Problem:
    """Keeps a parameter such as a width from passing through zero to the mirror image of the fit."""
    parameters = []
    for each in problem.parameters:
        if each.name in unsigned and not each.fixed:
            edge = Limit(NEARLY_ZERO * unsigned[each.name])
            each = (
                replace(each, low=max(each.low, edge))
                if edge > 0
                else replace(each, high=min(each.high, edge))
            )
        parameters.append(each)
    return replace(problem, parameters=tuple(parameters))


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
