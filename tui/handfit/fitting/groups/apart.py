"""Each group's own best fit.

A few groups are searched in full, and lend their values as starts to one descent of all the others. Such a
fit is kept only if it leaves no room for a better one. Otherwise that group is searched in full too.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from handfit.errors import FitError
from handfit.fitting.breaks import breaks_of
from handfit.fitting.groups.grouped_problem import GroupedProblem
from handfit.fitting.groups.stacked import StackedDescent
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.separation import separate
from handfit.fitting.problem import Problem
from handfit.fitting.result import Fit, assemble
from handfit.fitting.sample import length
from handfit.fitting.solving import solve
from handfit.model import Values
from handfit.model.program import Program
from handfit.model.tree import Binary, Call, parameters_of, walk
from handfit.progress import Progress, stage, unwatched

FEW_GROUPS = 6
"""So few are all searched in full."""

_WAVES = ("sin", "cos", "tan", "sinc")
_LENDINGS = 8
_STEPS = 60
_LEAST_R2, _FIRM_R2, _NEAR_PERFECT_R2 = 0.8, 0.95, 0.99
_MOST_CORRELATION = 0.5


def solve_apart(problems: Mapping[str, Problem], progress: Progress = unwatched) -> dict[str, Fit | FitError]:
    found: dict[str, Fit | FitError] = {}
    lendings = _LENDINGS if len(problems) > FEW_GROUPS else 0

    def pulse(share: float) -> None:
        progress(len(found) / len(problems))

    for name, problem in problems.items():
        if name in found:
            continue
        done = len(found) / len(problems)
        try:
            found[name] = fit = solve(problem, stage(progress, done, done + 1 / len(problems)))
        except FitError as error:
            found[name] = error.with_traceback(None)
            continue
        if lendings and _can_lend(problem, fit):
            lendings -= 1
            alike = {
                other: each
                for other, each in problems.items()
                if other not in found and each.model == problem.model and len(each.sample) > len(each.free)
            }
            if alike:
                _borrow(GroupedProblem(alike), fit.values, found.__setitem__, pulse)
    return {name: found[name] for name in problems}


def _can_lend(problem: Problem, fit: Fit) -> bool:
    # An objective that takes its scale from the rows is another objective in each group.
    if fit.linear or problem.steer or problem.objective.learns_scale or is_rugged(fit.design):
        return False
    return _is_decisive(problem, fit)


def is_rugged(design: Design) -> bool:
    """A wave or a break has many minima that are nearly as good, so only a search can be sure."""
    tree = design.nonlinear_tree
    waves = (node for node in walk(tree) if isinstance(node, Call) and node.function in _WAVES)
    return any(map(parameters_of, waves)) or any(each.names for each in breaks_of(tree))


@np.errstate(all="ignore")
def _borrow(
    grouped: GroupedProblem, lent: Values, keep: Callable[[str, Fit], None], progress: Progress
) -> None:
    pooled, design = grouped.pooled, grouped.design
    vetting = _Vetting(design, progress)
    descent = StackedDescent(pooled, design, grouped.places, progress)
    starts: Sequence[Values] = [lent, {**lent, **pooled.start}] if pooled.start else [lent]
    coordinates = np.repeat([descent.batch.point(each) for each in starts], len(grouped), axis=0)
    rough = descent.run(
        descent.at(coordinates, np.resize(np.arange(len(grouped)), len(coordinates))), 1e-6, _STEPS
    )
    lowest = rough.losses.reshape(len(starts), -1).argmin(axis=0)
    rough = rough.take(lowest * len(grouped) + np.arange(len(grouped)))
    points = descent.run(rough, steps=_STEPS)
    has_arrived = np.isfinite(points.losses) & (points.losses >= rough.losses * (1 - 1e-4) - 1e-24)
    is_promising = has_arrived & ~descent.binding(points).any(axis=1)
    for index, (name, problem) in enumerate(grouped.groups.items()):
        if not is_promising[index]:
            continue
        point = points.coordinates[index]
        fit = assemble(
            problem,
            design,
            coefficients=point[: len(design.plain)],
            nonlinear=dict(zip(design.nonlinear, point[len(design.plain) :].tolist(), strict=True)),
            gradients=points.factors[index, :, :-1] * descent.unit,
            progress=progress,
        )
        if problem.objective.degenerate(problem.sample, fit.curve, len(fit.free)):
            continue
        if _is_decisive(problem, fit) and (vetted := vetting.passed(problem, fit)):
            keep(name, vetted)


class _Vetting:
    """Gives a fit its conventional form and its doubts, which takes longer than finding it did.

    A firm fit whose values have the signs and the order of one that passed unchanged would pass too.
    """

    def __init__(self, design: Design, progress: Progress) -> None:
        self._progress, nodes = progress, list(walk(design.nonlinear_tree))
        self._divisors = Program(
            [each.right for each in nodes if isinstance(each, Binary) and each.operator == "/"]
        )
        self._passed: dict[tuple[int, ...], Fit] = {}

    def passed(self, problem: Problem, fit: Fit) -> Fit | None:
        from handfit.fitting.search import finished  # brings scipy

        values = np.array([fit.values[name] for name in fit.free])
        pattern = (*np.argsort(values).tolist(), int((values < 0).sum()))
        if pattern in self._passed and self._is_as_firm(problem, fit, self._passed[pattern]):
            return fit.with_doubts_of(self._passed[pattern])
        try:
            judged = finished(problem, fit, self._progress)
        except FitError:
            return None  # the full search will say why
        if _has_doubts(judged):
            return None
        if judged.values == fit.values:
            self._passed[pattern] = judged
        return judged

    def _is_as_firm(self, problem: Problem, fit: Fit, other: Fit) -> bool:
        if fit.df < 6 or (fit.scores.r2 or 0) < _FIRM_R2 or fit.exact:
            return False
        for name in fit.design.nonlinear:
            if not (fit.stderr[name] or np.inf) < min(
                0.1 * abs(fit.values[name]), 5 * (other.stderr[name] or 0)
            ):
                return False
        divisors = self._divisors(problem.sample.variables, fit.values)
        return all(np.min(each) > 0 or np.max(each) < 0 for each in divisors)  # so it has no pole


def _has_doubts(fit: Fit) -> bool:
    from handfit.fitting.search import is_about_twins

    return not fit.trusted or not all(map(is_about_twins, fit.warnings))


def _is_decisive(problem: Problem, fit: Fit) -> bool:
    """Whether another minimum is out of the question.

    A rival would have to put some term to a better use. It cannot if every term explains more than all that
    is left, and if what is left looks like noise.
    """
    r2 = fit.scores.r2
    if fit.df < 3 or r2 is None or r2 < _LEAST_R2 or fit.steps or fit.binding or _has_doubts(fit):
        return False
    errors = {name: fit.stderr[name] for name in fit.free}
    if not all(error is not None and error < 1e6 * abs(fit.values[name]) for name, error in errors.items()):
        return False
    strengths: dict[frozenset[str], float] = {}
    for term in separate(fit.design.nonlinear_tree, fit.design.nonlinear).terms:
        shape = frozenset(parameters_of(term.columns[0]))
        t = abs(fit.values[term.amplitude]) / (errors[term.amplitude] or 1e-300)
        strengths[shape] = max(t, strengths.get(shape, 0.0))
    # A lone term explains what R² says. Of several, each explains at least its t² in variances.
    if min(strengths.values(), default=np.inf) < (max(fit.df**0.5, 5) if len(strengths) > 1 else 5):
        return False
    return (r2 > _NEAR_PERFECT_R2 and len(strengths) <= 1) or _looks_like_noise(problem, fit)


@np.errstate(all="ignore")
def _looks_like_noise(problem: Problem, fit: Fit) -> bool:
    """Whether neighbours along each variable err apart."""
    residuals = fit.objective.residuals(problem.sample, fit.curve).standardised
    residuals = residuals / length(residuals)
    in_order = (residuals[np.argsort(x, kind="stable")] for x in problem.sample.variables.values())
    return fit.exact or all(each[1:] @ each[:-1] < _MOST_CORRELATION for each in in_order)
