"""Nonlinear least squares from start to verdict."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.errors import FitError
from handfit.fitting import refusals
from handfit.fitting.group_fit import GroupFit, assemble
from handfit.fitting.jumps import jump_positions
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.polynomial import to_float
from handfit.fitting.linear.qr import triangle
from handfit.fitting.local_fit import feasible_starts, local_fit
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import Sample
from handfit.fitting.search import origin
from handfit.fitting.search.bounded import starts_within, with_vanished_widths
from handfit.fitting.search.convention import chosen_twin, conventional, in_rising_order
from handfit.fitting.search.doubts import judged, steered_note
from handfit.fitting.search.exploration import explore, from_start
from handfit.fitting.search.finalists import finalists
from handfit.fitting.search.minimising import STAYING, Minimum
from handfit.fitting.search.retreat import within_precision
from handfit.fitting.search.runaways import has_escaped
from handfit.fitting.search.scanning import on_every_row, scanned
from handfit.fitting.search.space import SearchSpace, picked
from handfit.fitting.search.structure import in_order
from handfit.model import Model, Values
from handfit.model.program import compute
from handfit.notes import Note, Severity
from handfit.progress import Progress
from handfit.text import listing

_SINGULAR = 1e-12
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
    fit = _concluded(problem, space, within_precision(space, _moved(space, polished, values)), minima[1:])
    return _with_twins_in_order(fit.with_notes(*twins, *([] if space.confirmed else [_UNCONFIRMED])))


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
        return judged(problem, space, _fit(problem, space, polished), polished, others)
    if problem.steer:
        starts = [{**starts[0], **problem.start}] if not is_allowed else starts[:1]
    elif not is_allowed:
        starts += starts_within(problem, space, polished.values)
    if not problem.objective.has_fixed_weights:
        starts += feasible_starts(problem, space.design, starts[0], space.pulse)
    return finished(problem, local_fit(problem, space.design, starts, space.pulse), space.pulse)


@np.errstate(all="ignore")
def finished(problem: GroupProblem, fit: GroupFit, progress: Progress) -> GroupFit:
    """A fit that a descent found, in its conventional form and with its doubts."""
    working = problem.objective.working(problem.sample, fit.curve)
    space = SearchSpace(fit.design, working, progress)
    if not fit.active and not problem.steer:
        fit = _in_conventional_form(problem, space, fit)
    elif not problem.steer:
        fit = _with_pieces_in_order(problem, space, fit)
    return _with_twins_in_order(_judged_in_place(problem, space, fit))


def _with_twins_in_order(fit: GroupFit) -> GroupFit:
    pairs = [(note.figures["first"], note.figures["second"]) for note in fit.notes if note.kind == "twins"]
    conventions = dict.fromkeys(
        [*fit.structure.conventions, *(in_order(fit.values, *each) for each in pairs)]
    )
    return replace(fit, structure=replace(fit.structure, conventions=tuple(conventions)))


def _in_conventional_form(problem: GroupProblem, space: SearchSpace, fit: GroupFit) -> GroupFit:
    own = {name: fit.values[name] for name in space.whole.names}
    values, twins = chosen_twin(space, own, problem.allows)
    if values != own and (solved := space.at(values, every_row=True)):
        twin = local_fit(problem, space.design, [space.all_values(solved)], space.pulse)
        fit = twin if (twin.scores.root_loss or 0) <= (fit.scores.root_loss or 0) * (1 + 1e-6) else fit
    return fit.with_notes(*twins)


def _with_pieces_in_order(problem: GroupProblem, space: SearchSpace, fit: GroupFit) -> GroupFit:
    """At a limit the amplitudes cannot be solved again, so whole pieces trade places."""
    ordered = in_rising_order(space, fit.values)
    if ordered == fit.values or not problem.allows(ordered):
        return fit
    twin = local_fit(problem, space.design, [ordered], space.pulse)
    return twin if (twin.scores.root_loss or 0) <= (fit.scores.root_loss or 0) * (1 + 1e-6) else fit


def _judged_in_place(problem: GroupProblem, space: SearchSpace, fit: GroupFit) -> GroupFit:
    """The fit is a least-squares minimum of its working problem, once what is at a limit is held there."""
    held = problem.fixing({name: fit.values[name] for name in fit.at_bound})
    if fit.at_bound:
        design = Design(problem.model, held.fixed, space.sample, space.pulse)
        if not design.nonlinear or design.idle:
            return fit
        space = SearchSpace(design, space.sample, space.pulse)
    solved = space.at(fit.values, every_row=True)
    return fit.with_doubts_of(judged(held, space, fit, solved, [])) if solved else fit


def _fit(problem: GroupProblem, space: SearchSpace, polished: Minimum) -> GroupFit:
    design, sample = space.design, space.sample
    gains = (compute(gain, {}, polished.values) for piece in space.pieces for gain in piece.log_gains)
    if any(abs(gain) > origin.LARGEST_EXPONENT for gain in gains):
        raise origin.refusal(space)
    nonlinear = space.nonlinear_values(polished)
    blocks = (
        chunk.weigh(design.gradients(chunk.variables, nonlinear)) for chunk in sample.chunks(space.pulse)
    )
    gradients = triangle(blocks, len(design.free))
    if not np.isfinite(gradients).all() or not np.isfinite(polished.coefficients).all():
        raise _degenerate(space, polished, list(design.nonlinear))
    if names := refusals.unidentifiable(design, gradients, _SINGULAR):
        if jump_positions(names, design, sample, nonlinear):
            return local_fit(problem, design, [space.all_values(polished)], space.pulse)
        if _is_redundant(space):
            raise refusals.indistinguishable(design, sample, names)
        if len(names) == len(design.free) or len(sample) <= len(design.free):
            raise _degenerate(space, polished, names)
    fit = assemble(
        problem,
        design,
        np.r_[polished.coefficients[: len(design.plain)], [nonlinear[name] for name in design.nonlinear]],
        gradients=gradients,
        singular=_SINGULAR,
        progress=space.pulse,
    )
    if fit.exact and (idle := _idle(space, polished)):
        raise refusals.indistinguishable(design, sample, idle)
    if names and fit.exact:
        raise _degenerate(space, polished, names)
    return replace(fit, runaways=frozenset(names))


def _idle(space: SearchSpace, polished: Minimum) -> list[str]:
    """The parameters of pieces whose amplitude is only rounding, as when y is constant."""
    names: list[str] = []
    for piece in space.pieces:
        rest = space.at(polished.values, pieces=space.others(piece))
        if piece.terms and rest and rest.loss <= space.rounding:
            names += [name for name in piece.names if name not in rest.values]
    return names


def _is_redundant(space: SearchSpace) -> bool:
    """Whether some parameters can stand in for each other at any values, as in a*b*x."""
    design, rows = space.design, space.rows
    if not space.pieces:
        return True
    drawn = space.draw(space.pieces, {}, 64)
    starts = picked({}, drawn, np.argsort(space.screen({}, drawn))[:32:4])
    for solved in space.descend_all(starts, STAYING):
        gradients = design.gradients(rows.variables, space.nonlinear_values(solved))
        reduced = triangle([gradients], len(design.free))
        if np.isfinite(reduced).all() and not refusals.unidentifiable(design, reduced, 100 * _SINGULAR):
            return False
    return True


def _degenerate(space: SearchSpace, polished: Minimum, names: Sequence[str]) -> FitError:
    """The model is sound, but these data push it to a limit in which it loses a parameter."""
    failure = f"the data cannot determine {listing(names)}"
    for name, value in polished.values.items():
        if name in names and has_escaped(space, name, value):
            cause = f"{name} runs away: the fit keeps improving as it grows"
            return FitError(f"{cause}, so {failure}; fix it, or choose a simpler model")
    cause = "the fit runs away to a limit of the model, such as a spike, a step or a straight line"
    return FitError(f"{failure}: {cause}; fix a parameter, or choose a simpler model")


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
