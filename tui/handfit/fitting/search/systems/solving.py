"""Differential equations from no start to a verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from handfit.errors import FitError
from handfit.fitting.descent import Descent, batch_of
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.design import Design
from handfit.fitting.local_fit import feasible_starts, local_fit
from handfit.fitting.objectives import LeastSquares
from handfit.fitting.problem import GroupProblem, Problem
from handfit.fitting.search.doubts import rival_note, steered_note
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
_CLOSE = 15  # in variances: a minimum so near the best on the search's rows may win on all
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
        self._spread = sum(
            self._rows.take(each).weighted_spread ** 2 for _, each in self.space.seen.responses
        )
        self._scouts: list[Scout] = []
        self._followed: list[Scout] = []
        self.minima: list[_Minimum] = []

    def explore(self) -> bool:
        """Returns whether the best minimum is beyond reasonable doubt."""
        oscillates = self.space.seen.swings > 2
        for index in range(_ROUNDS):
            self.add_round({}, positive=(0.95, 0.95, 0.7)[index % 3], by_spans=oscillates != (index % 4 == 1))
            self._done = 0.9 - 0.5 / (index + 1)
            if not self.minima and index == _ROUNDS - 1:
                self._follow(sorted(self._scouts, key=lambda each: each.loss), self._scouts)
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
        """A rough fit that explains little is often an artefact, and costs most to follow. So it waits."""
        found = self.space.scouts(held, positive=positive, by_spans=by_spans)
        self._scouts += found
        if found and (held or found[0].loss < self._spread / 2):
            self._follow(found, found if held else self._scouts)

    def _follow(self, found: Sequence[Scout], rivals: Sequence[Scout]) -> None:
        if not (finalists := self._finalists(found, rivals)):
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

    def _finalists(self, found: Sequence[Scout], rivals: Sequence[Scout]) -> list[Scout]:
        """Those that could win, given how rough they are, and are unlike any that was followed."""
        least = min((each.loss for each in rivals), default=0.0)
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
        r2 = 1 - minimum.loss / self._spread if self._spread else 0.0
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
        fit = _fit(problem, design, [problem.start if whole else started[0].values], search.space, progress)
        if not _apart(fit, best.values) or best.loss >= started[0].loss:
            return fit
        return fit.with_notes(steered_note(_apart(fit, best.values)))
    variance = best.loss / max(len(search.space.seen.rows) - len(problem.free), 1)
    others = [
        each for each in search.minima if each.loss - best.loss < _CLOSE * variance and _differ(each, best)
    ]
    rivals = [each.values for each in others if each.negatives <= best.negatives][:_FINALISTS]
    fit = _fit(problem, design, [best.values, *rivals], search.space, progress)
    return fit if is_sure else fit.with_notes(_UNCONFIRMED)


def _differ(one: _Minimum, other: _Minimum) -> bool:
    return not np.allclose([*one.values.values()], [*other.values.values()], rtol=0.01, atol=0)


def _apart(fit: GroupFit, values: Values) -> dict[str, float]:
    """Those that lie beyond the fit's errors."""
    margins = {name: 3 * (fit.stderr[name] or math.inf) + 1e-5 * abs(fit.values[name]) for name in fit.free}
    return {
        name: values[name]
        for name, margin in margins.items()
        if abs(values[name] - fit.values[name]) > margin
    }


def _fit(
    problem: GroupProblem, design: Design, starts: Sequence[Values], space: SystemSpace, progress: Progress
) -> GroupFit:
    """On every row and by the real objective, with its doubts. Of starts that end equal, the first wins."""

    def pulse(_: float) -> None:
        progress(0.9)

    fits, refusal = [], None
    for start in starts:
        try:
            fits.append(_local_fit(problem, design, start, pulse))
        except FitError as error:
            refusal = refusal or error
    if refusal and not fits:
        raise refusal
    losses = np.array([each.scores.root_loss or 0.0 for each in fits])
    fit = fits[int(np.argmax(losses <= losses.min() * (1 + 1e-6)))]
    if not (noise := fit.noise):
        return fit
    if not fit.exact:
        fit = with_looseness(fit, _rises_far_away(problem, fit, space, pulse))
    for other, loss in zip(fits, losses.tolist(), strict=True):
        is_as_good = other.exact or (loss / noise) ** 2 - (losses.min() / noise) ** 2 < AS_GOOD
        if is_as_good and not fit.notes and (values := _apart(fit, other.values)):
            return fit.with_notes(rival_note(values))
    return fit


def _local_fit(problem: GroupProblem, design: Design, start: Values, progress: Progress) -> GroupFit:
    curve = partial(design.model.evaluate, values={**start, **problem.fixed})
    is_defined = np.isfinite(problem.objective.residuals(problem.sample, curve).standardised).all()
    starts = [start] if is_defined else feasible_starts(problem, design, start, progress)
    return local_fit(problem, design, starts, progress)


def _rises_far_away(
    problem: GroupProblem, fit: GroupFit, space: SystemSpace, progress: Progress
) -> dict[str, float]:
    minimum, far = minimum_of(Problem({"": problem}), Fit({"": fit}), progress), FarValues(problem, space)

    def rise(name: str, value: float) -> float:
        assert fit.noise
        return (minimum.root_loss_holding(0, name, value) / fit.noise) ** 2 - (
            minimum.root_loss / fit.noise
        ) ** 2

    return {name: far.least_rise(fit, name, partial(rise, name)) for name in fit.design.nonlinear}


def _refuse_far_start(space: SystemSpace) -> None:
    """As when the time is a year, and the start was left at 0."""
    (first, last), equations = space.seen.elapsed[[0, -1]].tolist(), space.seen.equations
    if first > _LATEST_START * (last - first) > 0:
        name, time = equations.outputs[0], equations.start + first
        raise FitError(
            f"the states start at {equations.start:g}, long before the first row: "
            f"start them there, as in {name}({time:.12g}) = {name}0"
        )
