"""Separate fits of many groups from known starts, at little more than the cost of one."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from handfit.errors import FitError
from handfit.fitting.descent import Block, Descent, Stack
from handfit.fitting.group_fit import GroupFit, assemble
from handfit.fitting.linear.design import Design
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import length
from handfit.model import Values
from handfit.model.program import Program
from handfit.model.tree import divisors_of
from handfit.progress import Progress

_ITERATIONS = 60
_FIRM_R2 = 0.95


def descended_together(
    problems: Mapping[str, GroupProblem],
    design: Design,
    starts: Sequence[Sequence[Values]],
    progress: Progress,
) -> Iterator[tuple[str, GroupFit]]:
    """The groups that reach a minimum inside their limits. Each of `starts` has values for every group."""
    count = len(problems)
    descent = Descent(Stack([Block(each, design) for each in problems.values()], (), progress))
    coordinates = np.array([descent.stack.point(0, values) for start in starts for values in start])
    rough = descent.run(descent.at(coordinates, np.tile(np.arange(count), len(starts))), 1e-6, _ITERATIONS)
    lowest_start = rough.losses.reshape(len(starts), count).argmin(axis=0)
    rough = rough.take(lowest_start * count + np.arange(count))
    points = descent.run(rough, iterations=_ITERATIONS)
    has_converged = np.isfinite(points.losses) & (points.losses >= rough.losses * (1 - 1e-4) - 1e-24)
    is_promising = has_converged & ~descent.active(points).any(axis=(1, 2))
    for index, (name, problem) in enumerate(problems.items()):
        if not is_promising[index]:
            continue
        gradients = points.factors[index, 0, :, :-1] * descent.stack.units[index]
        fit = assemble(problem, design, points.coordinates[index, 0], gradients=gradients, progress=progress)
        if not problem.objective.degenerate(problem.sample, fit.curve, len(fit.free)):
            yield name, fit


class Vetting:
    """Gives a fit its conventional form and its doubts, which takes longer than finding it did.

    A firm fit whose values have the signs and the order of one that passed unchanged would pass too.
    """

    def __init__(self, design: Design, progress: Progress) -> None:
        self._divisors = Program(divisors_of(design.nonlinear_tree))
        self._progress = progress
        self._passed: dict[tuple[int, ...], GroupFit] = {}

    @np.errstate(all="ignore")
    def passed(self, problem: GroupProblem, fit: GroupFit) -> GroupFit | None:
        from handfit.fitting.search import finished

        if fit.linear or not problem.model.is_formula:  # it has no conventional form
            return fit
        values = np.array([fit.values[name] for name in fit.free])
        pattern = (*np.argsort(values).tolist(), int((values < 0).sum()))
        if pattern in self._passed and self._is_as_firm(problem, fit, self._passed[pattern]):
            return fit.with_doubts_of(self._passed[pattern])
        try:
            judged = finished(problem, fit, self._progress)
        except FitError:
            return None  # the full search will say why
        if has_doubts(judged):
            return None
        if judged.values == fit.values:
            self._passed[pattern] = judged
        return judged

    def _is_as_firm(self, problem: GroupProblem, fit: GroupFit, other: GroupFit) -> bool:
        rows = problem.objective.working(problem.sample, fit.curve)  # which the doubts are about
        misfit = length(rows.weigh(rows.y - fit.curve(rows.variables)))
        if fit.df < 6 or fit.exact or not misfit <= (1 - _FIRM_R2) ** 0.5 * rows.weighted_spread:
            return False
        for name in fit.design.nonlinear:
            most = min(0.1 * abs(fit.values[name]), 5 * (other.stderr[name] or 0))
            if not (fit.stderr[name] or np.inf) < most:
                return False
        divisors = self._divisors(problem.sample.variables, fit.values)
        return all(np.min(each) > 0 or np.max(each) < 0 for each in divisors)  # so it has no pole


def is_determined(fit: GroupFit) -> bool:
    return all(
        (error := fit.stderr[name]) is not None and error < 1e6 * abs(fit.values[name]) for name in fit.free
    )


def has_doubts(fit: GroupFit) -> bool:
    return any(note.kind != "twins" for note in fit.notes)
