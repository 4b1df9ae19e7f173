"""The best fit of one group by itself, from no start or from a near one."""

import math
from collections.abc import Iterable
from dataclasses import replace

from handfit.errors import FitError
from handfit.fitting import refusals
from handfit.fitting.descent import Descent
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.direct import solve_linear
from handfit.fitting.linear.separation import separate
from handfit.fitting.local_fit import feasible_starts, local_fit
from handfit.fitting.objectives import LeastSquares
from handfit.fitting.objectives.censored import Censored, is_beyond
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import Sample
from handfit.fitting.solving.likeliest_scale import (
    ScaledMinimum,
    at_likeliest_scale,
    first_scale,
    refuse_unmeasured,
    unmeasured,
)
from handfit.fitting.solving.s_estimate import rows_for_starts, s_estimates
from handfit.model import Values
from handfit.model.calculus import derivative
from handfit.model.tree import ZERO, Number, Parameter, divide, multiply, sum_of, with_values
from handfit.progress import Progress, unwatched

_ORDINARY = 1e60  # the search squares its residuals, so numbers beyond this or its inverse are rescaled


def solve_group(problem: GroupProblem, progress: Progress = unwatched) -> GroupFit:
    """The best fit that a search finds, or FitError when none exists."""
    design = _design(problem, progress)
    if isinstance(problem.objective, Censored):
        return _defined(_censored(problem, problem.objective, design, progress))
    if problem.objective.learns_scale:
        return _robust(problem, design, progress)
    if not design.nonlinear:
        return _defined(_linear(problem, design, progress))
    if problem.model.is_integrated:
        from handfit.fitting.search.systems.solving import solve_system

        return _defined(solve_system(problem, design, progress))
    if not problem.model.is_formula:  # nothing is known of it that a search could use
        start = {**dict.fromkeys(problem.free, 1.0), **problem.start}
        return _defined(local_fit(problem, design, [start], progress))
    if (units := units_of(problem.sample)) != (1, 1):
        return _defined(_in_units(problem, design, *units, progress))
    from handfit.fitting.search import solve_nonlinear  # late, so that a line does not wait for it

    return _defined(solve_nonlinear(problem, design, progress))


def refit_group(problem: GroupProblem, start: Values, progress: Progress = unwatched) -> GroupFit:
    """The minimum that one descent reaches from `start`. The objective is that of an earlier fit."""
    design = _design(problem, progress)
    if not design.nonlinear and problem.objective.has_fixed_weights:
        return _defined(_linear(problem, design, progress))
    return _defined(local_fit(problem, design, [start], progress))


def _design(problem: GroupProblem, progress: Progress) -> Design:
    sample = problem.sample
    if len(sample) < max(1, len(problem.free)):
        raise refusals.too_few_rows(len(sample), len(problem.free))
    design = Design(problem.model, problem.fixed, sample, progress)
    if design.idle:
        raise refusals.indistinguishable(design, sample, list(design.idle))
    return design


def _linear(problem: GroupProblem, design: Design, progress: Progress) -> GroupFit:
    objective = problem.objective
    if objective.has_fixed_weights:
        fit = solve_linear(problem, design, progress)
        return fit if problem.allows(fit.values) else local_fit(problem, design, [fit.values], progress)
    stand_in = replace(problem, sample=objective.stand_in(problem.sample), objective=LeastSquares())
    start = solve_linear(stand_in, design, progress).values
    return local_fit(problem, design, [start, *feasible_starts(problem, design, start, progress)], progress)


def _robust(problem: GroupProblem, design: Design, progress: Progress) -> GroupFit:
    """Least-squares fits give the first starts, the S estimate the next, and the bisquare ends it."""
    plain = replace(problem, objective=LeastSquares())
    starts = [fit.values for fit in _fits_to(plain, rows_for_starts(problem.sample), progress)]
    (estimate,) = s_estimates([problem], design, [starts], progress)
    return descended(estimate.scaling(problem), design, estimate.values, progress)


def _fits_to(problem: GroupProblem, samples: Iterable[Sample], progress: Progress) -> list[GroupFit]:
    """Those that exist. If none does, it says why."""
    fits, errors = [], []
    for rows in samples:
        try:
            fits.append(solve_group(problem.on(rows), progress))
        except FitError as error:
            errors.append(error)
    if not fits:
        raise errors[-1]
    return fits


def descended(problem: GroupProblem, design: Design, start: Values, progress: Progress) -> GroupFit:
    """The minimum below a start that needs no search, in its conventional form and with its doubts."""
    return _defined(_finished(problem, local_fit(problem, design, [start], progress), progress))


def _censored(problem: GroupProblem, objective: Censored, design: Design, progress: Progress) -> GroupFit:
    """One start leaves out the readings beyond a limit, and one takes the limits for readings."""
    sample, plain = problem.sample, replace(problem, objective=objective.measured)
    if not (beyond := is_beyond(sample)).any():
        fit = solve_group(plain, progress)
        size = fit.scatter.root / math.sqrt(len(sample))
        return replace(fit, objective=objective.settled(size or first_scale(objective, sample, fit).s))
    if beyond.all() and problem.free:
        raise unmeasured(problem.free)
    starts = _fits_to(plain, (rows.thinned(5_000) for rows in (sample.take(~beyond), sample)), progress)
    scaled = objective if objective.s else first_scale(objective, sample, starts[-1])
    problem, values = replace(problem, objective=scaled), [each.values for each in starts]
    fit = local_fit(problem, design, values, progress)
    if objective.s:  # it is a refit, which keeps the scale
        refuse_unmeasured(fit, sample)
        return _finished(problem, fit, progress)

    def likeliest_from(start: GroupFit) -> ScaledMinimum:
        descent = Descent.of(replace(problem, objective=start.objective), start.design, progress, start.jumps)
        return at_likeliest_scale(descent, descent.at(start.point[None]), progress)

    likeliest = likeliest_from(fit)
    problem = replace(problem, objective=likeliest.objective(0))
    start = likeliest.descent.stack.values(0, likeliest.found.coordinates[0, 0])
    fit = local_fit(problem, design, [start], progress)
    refuse_unmeasured(fit, sample)
    finished = _finished(problem, fit, progress)
    # In its conventional form it has other coordinates, which move in another way.
    return (likeliest if finished.values == fit.values else likeliest_from(finished)).with_errors(0, finished)


def _finished(problem: GroupProblem, fit: GroupFit, progress: Progress) -> GroupFit:
    if not fit.design.nonlinear or not problem.model.is_formula:
        return fit
    from handfit.fitting.search import finished

    return finished(problem, fit, progress)


def units_of(sample: Sample) -> tuple[float, float]:
    """For y and for sigma: its size if that is extreme, else 1."""

    def unit(size: float) -> float:
        return size if size and not 1 / _ORDINARY < size < _ORDINARY else 1.0

    largest = max(-float(sample.y.min()), float(sample.y.max()))
    return unit(largest), 1.0 if sample.sigma is None else unit(float(sample.sigma.min()))


def _in_units(
    problem: GroupProblem, design: Design, y_unit: float, sigma_unit: float, progress: Progress
) -> GroupFit:
    """Searches with y and the linear parameters divided by y's unit, and finishes as the user wrote it."""
    sample, tree = problem.sample, with_values(problem.model.tree, problem.fixed)
    separation = separate(tree, problem.free)
    linear = [term.amplitude for term in separation.terms]
    if separation.offset != ZERO:
        terms = [multiply(Parameter(name), derivative(tree, Parameter(name))) for name in linear]
        tree = sum_of((1, term) for term in (*terms, divide(separation.offset, Number(y_unit))))
    model = replace(problem.model, tree=tree, bounds=(), orders=())
    rows = Sample(
        sample.variables, sample.y / y_unit, None if sample.sigma is None else sample.sigma / sigma_unit
    )
    scaled = GroupProblem.of(model, rows)
    from handfit.fitting.search import solve_nonlinear

    found = solve_nonlinear(scaled, _design(scaled, progress), progress)
    start = {name: value * y_unit if name in linear else value for name, value in found.values.items()}
    return local_fit(problem, design, [start], progress).with_doubts_of(found)


def _defined(fit: GroupFit) -> GroupFit:
    if fit.scores.root_loss is None or not all(map(math.isfinite, fit.values.values())):
        raise refusals.undefined(fit.design)
    return fit
