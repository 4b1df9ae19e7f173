"""Nonlinear least squares from start to verdict."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.fitting import refusals
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.polynomial import to_float
from handfit.fitting.local_fit import feasible_starts, local_fit
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import Sample
from handfit.fitting.search import origin
from handfit.fitting.search.bounded import starts_within, with_vanished_widths
from handfit.fitting.search.convention import chosen_twin, conventional
from handfit.fitting.search.degeneracy import fit_at
from handfit.fitting.search.doubts import judged, steered_note
from handfit.fitting.search.exploration import explore, from_start
from handfit.fitting.search.finalists import finalists
from handfit.fitting.search.finishing import finished, orders_of_twins, with_twins_in_order
from handfit.fitting.search.minimising import Minimum
from handfit.fitting.search.scanning import on_every_row, scanned
from handfit.fitting.search.space import SearchSpace
from handfit.model import Model, Values
from handfit.notes import Note, Severity
from handfit.progress import Progress

_UNCONFIRMED = Note(
    "unconfirmed",
    Severity.WARNING,
    "the search reached this fit only once in several attempts, so a better one may exist",
    remedy="give starting values, or use fewer terms",
)


@np.errstate(all="ignore")
def solve_nonlinear(problem: GroupProblem, design: Design, progress: Progress) -> GroupFit:
    space = SearchSpace(design, problem.objective.stand_in(problem.sample), progress)
    started = from_start(space, problem.start) if problem.start else []
    minima = explore(space, started)
    if origin.has_unanchored_exponential(space) and _needs_another_origin(space, minima):
        raise origin.refusal(space)
    if not minima:
        raise refusals.undefined(design)
    if problem.steer and started:
        return _steered(problem, space, started[0], minima)
    minima = finalists(space, minima)
    polished = on_every_row(space, _polished(space, [minimum.values for minimum in minima]))
    values, twins = chosen_twin(space, polished.values, problem.allows)
    met = (each for each in orders_of_twins(values, twins) if not each.holds(values))
    problem = replace(problem, conventions=(*problem.conventions, *met))
    fit = _concluded(problem, space, _moved(space, polished, values), minima[1:])
    return with_twins_in_order(fit.with_notes(*twins, *([] if space.confirmed else [_UNCONFIRMED])))


def _needs_another_origin(space: SearchSpace, minima: Sequence[Minimum]) -> bool:
    """Whether measuring from the data shows a better curve, which floats cannot reach from zero."""
    design = Design(origin.from_the_data(space), space.design.fixed, space.rows, space.pulse)
    shifted = explore(SearchSpace(design, space.rows, space.pulse), [])
    if not shifted or origin.largest_exponent(space, shifted[0].values) < origin.LOST_IN_A_SUM:
        return False
    return not minima or minima[0].loss > shifted[0].loss * (1 + 1e-3) + space.rounding


def _polished(space: SearchSpace, starts: Sequence[Values]) -> Minimum:
    """The minimum below the first start at which the model is defined at every row."""
    for start in starts:
        if polished := space.polished(start):
            return polished
    raise refusals.undefined(space.design)


def _moved(space: SearchSpace, polished: Minimum, values: Values) -> Minimum:
    return polished if values == polished.values else space.at(values, every_row=True) or polished


def _steered(problem: GroupProblem, space: SearchSpace, own: Minimum, minima: Sequence[Minimum]) -> GroupFit:
    fit = _concluded(problem, space, _polished(space, [own.values]), [])
    best = minima[0]
    values = conventional(space, best.values, problem.allows)
    if best.loss >= own.loss or space.same_loss(best.loss, own.loss) or not problem.allows(values):
        return fit
    return replace(fit, notes=(steered_note(values), *fit.notes))


def _concluded(
    problem: GroupProblem, space: SearchSpace, polished: Minimum, others: Sequence[Minimum]
) -> GroupFit:
    space.reach(0.9)
    vanished = with_vanished_widths(problem, space, polished)
    starts: list[Values] = [
        space.all_values(each) for each in ([vanished] if vanished else [polished, *others])
    ]
    is_allowed = problem.allows(starts[0])
    if is_allowed and problem.objective.has_fixed_weights and not vanished:
        return judged(problem, space, fit_at(problem, space, polished), polished, others)
    if problem.steer:
        starts = [{**starts[0], **problem.start}] if not is_allowed else starts[:1]
    elif not is_allowed:
        starts += starts_within(problem, space, polished.values)
    if not problem.objective.has_fixed_weights:
        starts += feasible_starts(problem, space.design, starts[0], space.pulse)
    return finished(problem, local_fit(problem, space.design, starts, space.pulse), space.pulse)


@np.errstate(all="ignore")
def solve_auto_nonlinear(
    model: Model, sample: Sample, values: Values, auto: Sequence[str], progress: Progress
) -> dict[str, float]:
    """The auto parameters at the minimum nearest to `values`, or at the lowest one if some are missing."""
    held = {name: values.get(name, 1.0) for name in model.parameters if name not in auto}
    space = SearchSpace(Design(model, held, sample, progress), sample, progress)
    complete = all(name in values for name in space.whole.names)
    polished = space.polished(values) if complete else None
    if polished and not space.reduced:
        polished = scanned(space, polished, only_jumps=True)
    if polished is None and (minima := explore(space, from_start(space, values))):
        polished = space.polished(conventional(space, minima[0].values, lambda _: True))
    if polished is None or not all(map(math.isfinite, polished.coefficients)):
        return {}
    plain = space.design.exact_plain(polished.coefficients[: len(space.design.plain)])
    found = {name: to_float(value) for name, value in plain.items() if name not in space.design.idle}
    return found | space.nonlinear_values(polished)
