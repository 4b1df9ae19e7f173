"""From starts to a finished fit by descent alone, for any objective and within bounds and orders."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from handfit.errors import FitError
from handfit.fitting import refusals
from handfit.fitting.descent import Descent, Points
from handfit.fitting.linear.design import Design
from handfit.fitting.objectives import LeastSquares
from handfit.fitting.problem import Constraint, Problem
from handfit.fitting.result import Fit, assemble
from handfit.fitting.steps import settled, steps_among
from handfit.model import Values
from handfit.progress import Progress
from handfit.text import listing

_ROWS_FOR_RIVALS = 5_000
_ENTANGLED = 1e-12


def lowest_below(descent: Descent, starts: Sequence[Values], progress: Progress) -> Points | None:
    """The lowest of the minima below the starts. None if the curve is undefined at all of them."""
    problem, coordinates = descent.problem, np.array([descent.batch.point(each) for each in starts])
    if len(starts) > 1:
        scout = Descent(problem.on(problem.sample.thinned(_ROWS_FOR_RIVALS)), descent.design, progress)
        rivals = scout.run(scout.at(coordinates), tolerance=1e-4, steps=40)
        order = np.argsort(np.where(scout.breaks_constraints(rivals), np.inf, rivals.losses), kind="stable")
        coordinates = rivals.coordinates[order]
    for start in coordinates:
        found = descent.run(descent.at(start[None]))
        if np.isfinite(found.losses[0]) and not descent.breaks_constraints(found)[0]:
            return found
    return None


def flattened(problem: Problem, design: Design, start: Values, progress: Progress) -> list[Values]:
    """Starts whose curves are drawn towards the mean of y, where a likelihood is defined if anywhere."""
    rows = problem.objective.stand_in(problem.sample.thinned(_ROWS_FOR_RIVALS))
    shares = np.array([[0.05], [0.4], [0.97]])
    blends = replace(rows, y=rows.y + shares * (float(rows.y.mean()) - rows.y))
    descent = Descent(replace(problem, sample=blends, objective=LeastSquares()), design, progress)
    starts = descent.at(np.tile(descent.batch.point(start), (len(shares), 1)), np.arange(len(shares)))
    return [descent.batch.values(point) for point in descent.run(starts, 1e-2, steps=15).coordinates]


@np.errstate(all="ignore")
def descended(problem: Problem, design: Design, starts: Sequence[Values], progress: Progress) -> Fit:
    descent = Descent(problem, design, progress)
    if (found := lowest_below(descent, starts, progress)) is None:
        raise _no_start(problem, design)
    curves = descent.batch.curves(found.coordinates)
    if why := problem.objective.degenerate(problem.sample, lambda rows: curves(rows)[0], len(design.free)):
        raise refusals.AtRows(*why)
    names = refusals.entangled(design, found.factors[0, :, :-1] * descent.unit, _ENTANGLED)
    if steps := steps_among(names, design, problem.sample, descent.batch.values(found.coordinates[0])):
        descent = Descent(problem, design, progress, held=steps)
        found = settled(descent, found, steps)
    point, gradients = found.coordinates[0], found.factors[0, :, :-1] * descent.unit
    values = descent.batch.values(point)
    binding = tuple(
        each
        for each, binds in zip(problem.constraints, descent.binding(found)[0], strict=True)
        # A step has no slope by which to judge how near a limit is.
        if binds and not (set(each.weights) <= set(steps) and each.margin(values) > 0)
    )
    texts = listing([each.text for each in binding])
    if names := [name for name in refusals.entangled(design, gradients, _ENTANGLED) if name not in steps]:
        refusal = refusals.indistinguishable(design, problem.sample, names)
        raise FitError(f"the fit ends at the limit {texts}, and there {refusal}") if binding else refusal
    fit = assemble(
        problem,
        design,
        coefficients=point[: len(design.plain)],
        nonlinear={name: values[name] for name in design.nonlinear},
        gradients=gradients,
        steps=steps,
        progress=progress,
    )
    return at_limits(fit, binding)


def at_limits(fit: Fit, binding: Sequence[Constraint], first: Collection[str] = ()) -> Fit:
    """The descent stops a hair beyond a constraint. One parameter meets it: one of `first`, if it can."""
    values = dict(fit.values)
    for each in binding:
        name = min((name for name in each.weights if name in fit.free), key=lambda name: name not in first)
        values[name] = each.meeting(values, name)
    texts = listing([each.text for each in binding])
    warnings = (f"the fit ends at the limit {texts}: the data would go beyond it",) if binding else ()
    return replace(fit, values=values, binding=tuple(binding), warnings=warnings)


def _no_start(problem: Problem, design: Design) -> FitError:
    if must := problem.objective.curve_must:
        return FitError(
            f"the curve must {must} at every row, and none was found that does: choose another model"
        )
    if not problem.constraints:
        return refusals.undefined(design)
    limits = listing([each.text for each in problem.constraints])
    return FitError(
        f"the model is undefined at some rows wherever it was tried with {limits}: widen the limits"
    )
