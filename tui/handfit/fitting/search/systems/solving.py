"""Differential equations from no start to a verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from handfit.errors import FitError
from handfit.fitting import refusals
from handfit.fitting.descent import Descent, batch_of
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.qr import triangle
from handfit.fitting.local_fit import feasible_starts, local_fit
from handfit.fitting.objectives import LeastSquares
from handfit.fitting.problem import GroupProblem, Problem
from handfit.fitting.search.runaways import AS_GOOD, FarValues, with_looseness
from handfit.fitting.search.systems.scouting import Scout, SystemSpace
from handfit.fitting.solving.joint_minimum import minimum_of
from handfit.model import Values
from handfit.model.systems.integration import MOST_EVALUATIONS
from handfit.notes import Note, Severity
from handfit.progress import Progress

_ROUNDS = 6
_FINALISTS = 4
_ROUGHNESS = 0.005  # about the error of a rough solution, as a share of y's spread
_APART = 0.25  # in coordinates, which are logarithms
_LATEST_START = 20  # spans of the rows, before the first of them

_UNCONFIRMED = Note(
    "unconfirmed",
    Severity.WARNING,
    "the search cannot be sure of this fit, so a better one may exist",
    remedy="check the equations, or give starting values",
)


@dataclass(frozen=True, eq=False)
class _Minimum:
    values: Values
    loss: float
    scout: Scout  # that led to it

    @property
    def negatives(self) -> int:
        return sum(value < 0 for value in self.values.values())


class _Search:
    """The minima of the precise solution on the search's rows, by least squares."""

    def __init__(self, problem: GroupProblem, design: Design, progress: Progress) -> None:
        self.space = SystemSpace(problem, lambda _: progress(self._done))
        self._done, self._design, self._rows = 0.0, design, self.space.seen.rows
        plain = replace(problem, sample=self._rows, objective=LeastSquares())
        self._descent = Descent.of(plain, design, lambda _: progress(self._done))
        self._scouts: list[Scout] = []
        self._followed: list[Scout] = []
        self.minima: list[_Minimum] = []

    def explore(self) -> bool:
        """Returns whether the best minimum is beyond reasonable doubt."""
        oscillates = self.space.seen.swings > 2
        for index in range(_ROUNDS):
            self.add_round({}, positive=(0.95, 0.95, 0.7)[index % 3], by_spans=oscillates != (index % 4 == 1))
            self._done = 0.9 - 0.5 / (index + 1)
            if not self.minima:
                continue
            best = self.minima[0]
            repeats = sum(each.loss <= best.scout.loss * (1 + 2 / len(self._rows)) for each in self._scouts)
            correlation, r2 = self._misfit(best)
            if repeats >= 2 and r2 > 0.8 and correlation < 0.2:
                return True
            if repeats >= 3 and r2 > 0.9 and index >= 2:
                return True
        return bool(self.minima) and repeats >= 3 and (r2 > 0.8 or correlation < 0.4)

    def add_round(self, held: Values, *, positive: float, by_spans: bool) -> None:
        found = self.space.scouts(held, positive=positive, by_spans=by_spans)
        self._scouts += found
        if not (finalists := self._finalists(found, is_rivalled=not held)):
            return
        batch, descent = batch_of(self._design), self._descent
        starts = np.array([batch.point(each.values) for each in finalists])
        points = descent.run(descent.at(starts), 1e-4, 20)
        losses = descent.feasible_losses(points) * descent.stack.units[0] ** 2
        self._followed += finalists
        for scout, point, loss in zip(finalists, points.coordinates[:, 0], losses.tolist(), strict=True):
            if math.isfinite(loss):
                self.minima.append(_Minimum(batch.values(point), loss, scout))
        self.minima.sort(key=lambda each: each.loss)

    def equals(self) -> list[_Minimum]:
        """Those that fit as well as the best: with fewer negative values first, and then the faster."""
        rounding = (1e-7 * self._rows.weighted_spread) ** 2
        lowest = self.minima[0].loss * (1 + 1e-3 / len(self._rows)) + rounding
        equal = [each for each in self.minima if each.loss <= lowest]
        return sorted(equal, key=lambda each: (each.negatives, [-value for value in each.values.values()]))

    def _finalists(self, found: Sequence[Scout], is_rivalled: bool) -> list[Scout]:
        """Those that could win, given how rough they are, and are unlike any that was followed."""
        least = min((each.loss for each in (self._scouts if is_rivalled else found)), default=0.0)
        margin = least * (1.2 + 10 / len(self._rows)) + (_ROUGHNESS * self._rows.weighted_spread) ** 2
        chosen: list[Scout] = []
        for scout in found:
            others = (each for each in (*self._followed, *chosen) if each.loss <= 1.02 * scout.loss)
            is_new = all(np.abs(scout.point - each.point).max() > _APART for each in others)
            if (
                is_new
                and (scout.loss <= margin or not self.minima)
                and len(chosen) < (_FINALISTS if scout.loss <= margin else 1)
            ):
                chosen.append(scout)
        return chosen

    def _misfit(self, minimum: _Minimum) -> tuple[float, float]:
        """The correlation of neighbouring residuals, and R² against the mean of each response."""
        rows, seen = self._rows, self.space.seen
        residuals = rows.weigh(rows.y - self._design.model.evaluate(rows.variables, minimum.values))
        spread = sum(rows.take(among).weighted_spread ** 2 for _, among in seen.responses)
        r2 = 1 - minimum.loss / spread if spread else 0.0
        return 0.0 if r2 > 1 - 1e-8 else seen.correlation(residuals), r2


@np.errstate(all="ignore")
def solve_system(problem: GroupProblem, design: Design, progress: Progress) -> GroupFit:
    search = _Search(problem, design, progress)
    _refuse_far_start(search.space)
    if problem.start:
        search.add_round(problem.start, positive=0.95, by_spans=False)
    started = search.minima[:1]
    is_sure = search.explore()
    if not search.minima:
        raise FitError(
            "the equations blow up, are undefined, or need more than "
            f"{MOST_EVALUATIONS:,} steps wherever they were tried: check them, or give starting values"
        )
    best = search.equals()[0]
    if problem.steer and started:
        whole = problem.start.keys() == set(problem.free)
        fit = _fit(problem, design, problem.start if whole else started[0].values, search.space, progress)
        if not _apart(fit, best) or best.loss >= started[0].loss:
            return fit
        finding = "a better fit exists, with {values}: this one stays near your starting values"
        return fit.with_notes(Note("steered", Severity.WARNING, finding, {"values": _apart(fit, best)}))
    fit = _fit(problem, design, best.values, search.space, progress)
    variance = best.loss / max(len(search.space.seen.rows) - len(problem.free), 1)
    for other in search.minima if not fit.notes else ():
        is_as_good = other.loss - best.loss < AS_GOOD * variance and other.negatives <= best.negatives
        if is_as_good and (values := _apart(fit, other)):
            finding = "another fit is about as good, with {values}: the data cannot choose between them"
            fit = fit.with_notes(Note("rival", Severity.WARNING, finding, {"values": values}))
            break
    return fit if is_sure else fit.with_notes(_UNCONFIRMED)


def _apart(fit: GroupFit, other: _Minimum) -> dict[str, float]:
    """Its values that lie beyond the fit's errors."""
    return {
        name: other.values[name]
        for name in fit.free
        if abs(other.values[name] - fit.values[name])
        > 3 * (fit.stderr[name] or math.inf) + 1e-5 * abs(fit.values[name])
    }


def _fit(
    problem: GroupProblem, design: Design, start: Values, space: SystemSpace, progress: Progress
) -> GroupFit:
    """On every row and by the real objective, with its doubts."""

    def pulse(_: float) -> None:
        progress(0.9)

    starts = [start]
    residuals = problem.objective.residuals(
        problem.sample, partial(design.model.evaluate, values={**start, **problem.fixed})
    )
    if not np.isfinite(residuals.standardised).all():
        starts += feasible_starts(problem, design, start, pulse)
    fit = local_fit(problem, design, starts, pulse)
    rows = (problem.objective.working(each, fit.curve) for each in problem.sample.chunks())
    gradients = triangle(
        (each.weigh(design.gradients(each.variables, fit.values)) for each in rows), len(fit.free)
    )
    if names := refusals.unidentifiable(design, gradients, math.sqrt(design.model.precision) / 30):
        raise refusals.indistinguishable(design, problem.sample, names)
    if not (noise := fit.noise) or fit.exact:
        return fit
    minimum, far = minimum_of(Problem({"": problem}), Fit({"": fit}), pulse), FarValues(problem, space)

    def rise(name: str, value: float) -> float:
        return (minimum.root_loss_holding(0, name, value) / noise) ** 2 - (minimum.root_loss / noise) ** 2

    rises = {name: far.least_rise(fit, name, partial(rise, name)) for name in design.nonlinear}
    return with_looseness(fit, rises)


def _refuse_far_start(space: SystemSpace) -> None:
    """As when the time is a year, and the start was left at 0."""
    (first, last), equations = space.seen.elapsed[[0, -1]].tolist(), space.seen.equations
    if first > _LATEST_START * (last - first) > 0:
        name, time = equations.outputs[0], equations.start + first
        raise FitError(
            f"the states start at {equations.start:g}, long before the first row: "
            f"start them there, as in {name}({time:.12g}) = {name}0"
        )
