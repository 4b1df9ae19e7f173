"""From starts to a finished fit by descent alone, for any objective and within bounds and orders."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from handfit.arrays import Mask
from handfit.errors import FitError
from handfit.fitting import refusals
from handfit.fitting.descent import Descent, Points, batch_of
from handfit.fitting.group_fit import GroupFit, assemble
from handfit.fitting.jumps import centre_jumps, jump_positions
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.qr import null_space
from handfit.fitting.objectives import LeastSquares
from handfit.fitting.parameters import Constraint
from handfit.fitting.problem import GroupProblem
from handfit.model import Values
from handfit.notes import Note, Severity
from handfit.progress import Progress
from handfit.text import listing

_ROWS_FOR_RIVALS = 5_000
_SINGULAR = 1e-12
_BESIDE = 1e-3


def lowest_local_minimum(
    problem: GroupProblem, design: Design, starts: Sequence[Values], progress: Progress
) -> tuple[Descent, Points] | None:
    """The lowest of the minima below the starts. None if the curve is undefined at all of them."""
    coordinates = np.array([batch_of(design).point(each) for each in starts])
    if len(starts) > 1:
        scout = Descent.of(problem.on(problem.sample.thinned(_ROWS_FOR_RIVALS)), design, progress)
        rivals = scout.run(scout.at(coordinates), tolerance=1e-4, iterations=40)
        coordinates = rivals.coordinates[
            np.argsort(scout.feasible_losses(rivals) + scout.false_gains(rivals), kind="stable")
        ]
    descent = Descent.of(problem, design, progress)
    for start in coordinates:
        found = descent.run(descent.at(start[None]))
        if np.isfinite(descent.feasible_losses(found)[0]):
            return descent, found
    return None


def feasible_starts(problem: GroupProblem, design: Design, start: Values, progress: Progress) -> list[Values]:
    """Starts whose curves are drawn towards the mean of y, where a likelihood is defined if anywhere."""
    rows = problem.objective.stand_in(problem.sample.thinned(_ROWS_FOR_RIVALS))
    shares = np.array([[0.05], [0.4], [0.97]])
    blends = replace(rows, y=rows.y + shares * (float(rows.y.mean()) - rows.y))
    descent = Descent.of(replace(problem, sample=blends, objective=LeastSquares()), design, progress)
    batch = batch_of(design)
    starts = descent.at(np.tile(batch.point(start), (len(shares), 1)), np.arange(len(shares)))
    return [batch.values(point) for point in descent.run(starts, 1e-2, iterations=15).coordinates[:, 0]]


@np.errstate(all="ignore")
def local_fit(
    problem: GroupProblem, design: Design, starts: Sequence[Values], progress: Progress
) -> GroupFit:
    if (lowest := lowest_local_minimum(problem, design, starts, progress)) is None:
        raise _no_start(problem, design)
    (descent, found), batch = lowest, batch_of(design)
    curves, unit = batch.curves(found.coordinates[:, 0]), descent.stack.units[0]
    if why := problem.objective.degenerate(problem.sample, lambda rows: curves(rows)[0], len(design.free)):
        raise refusals.AtRows(*why)
    singular = max(_SINGULAR, math.sqrt(design.model.precision) / 30)
    found = _off_a_fold(descent, found, singular)
    names = refusals.unidentifiable(design, found.factors[0, 0, :, :-1] * unit, singular)
    if jumps := jump_positions(names, design, problem.sample, batch.values(found.coordinates[0, 0])):
        descent = Descent.of(problem, design, progress, held=jumps)
        found = centre_jumps(descent, found)
    point, gradients = found.coordinates[0, 0], found.factors[0, 0, :, :-1] * unit
    values = batch.values(point)
    active = active_constraints(problem, descent.active(found)[0, 0], jumps, values)
    if names := [name for name in refusals.unidentifiable(design, gradients, singular) if name not in jumps]:
        if places := np.flatnonzero(
            problem.objective.at_edge(problem.sample, lambda rows: curves(rows)[0])
        ).tolist():
            raise refusals.separated(names, places)
        refusal = refusals.indistinguishable(design, problem.sample, names)
        if active:
            raise FitError(
                f"the fit ends at the limit {listing([each.text for each in active])}, and there {refusal}"
            )
        if not _has_run_away(problem, design, progress):
            raise refusal
    fit = assemble(
        problem,
        design,
        point,
        gradients=gradients,
        jumps=jumps,
        singular=singular if names else 0.0,
        progress=progress,
    )
    return on_active_constraints(replace(fit, runaways=frozenset(names)), active)


def _has_run_away(problem: GroupProblem, design: Design, progress: Progress) -> bool:
    """Whether the rows would determine every parameter at other values."""
    if not (design.nonlinear and design.model.is_formula and len(design.free) < len(problem.sample)):
        return False
    from handfit.fitting.search import SearchSpace, is_redundant

    return not is_redundant(SearchSpace(design, problem.objective.stand_in(problem.sample), progress))


def _off_a_fold(descent: Descent, found: Points, singular: float) -> Points:
    """A point just beside a minimum whose derivatives are dependent only at that very point.

    So they are where two rates that could trade places are equal. The parameters are determined all the same.
    """
    blind, point = null_space(found.factors[0, 0, :, :-1], singular), found.coordinates[0, 0]
    if blind.shape[1] != 1 or descent.stack.is_linear.all():
        return found
    move = _BESIDE * blind[:, 0] / np.abs(blind[:, 0] / point).max()
    beside = descent.at(point + np.array([move, -move]))
    for index, loss in enumerate(descent.feasible_losses(beside)):
        is_regular = not null_space(beside.factors[index, 0, :, :-1], 10 * singular).size
        if is_regular and loss <= found.losses[0] * (1 + _BESIDE / descent.stack.row_counts[0]):
            return beside.take(np.array([index]))
    return found


def active_constraints(
    problem: GroupProblem, is_active: Mask, jumps: frozenset[str], values: Values
) -> list[Constraint]:
    """A jump has no slope by which to judge how near its bound is, so it must be on it."""
    found = (each for each, binds in zip(problem.constraints, is_active, strict=False) if binds)
    return [each for each in found if not (each.weights.keys() <= jumps and each.margin(values) > 0)]


def on_active_constraints(fit: GroupFit, active: Sequence[Constraint], own: Collection[str] = ()) -> GroupFit:
    """The penalty leaves a constraint slightly broken. One parameter meets it: one of `own`, if it can."""
    if not active:
        return fit
    values = dict(fit.values)
    for each in active:
        name = min((name for name in each.weights if name in fit.free), key=lambda name: name not in own)
        values[name] = each.meeting(values, name)
    finding = "the fit ends at the limit {limits}: the data would go beyond it"
    note = Note("bound", Severity.WARNING, finding, {"limits": tuple(each.text for each in active)})
    return replace(fit, values=values, active=tuple(active)).with_notes(note)


def _no_start(problem: GroupProblem, design: Design) -> FitError:
    if must := problem.objective.curve_must:
        return refusals.OutOfRange(
            f"the curve must {must} at every row, and none was found that does: choose another model"
        )
    if not problem.constraints:
        return refusals.undefined(design)
    limits = listing([each.text for each in problem.constraints])
    return FitError(
        f"the model is undefined at some rows wherever it was tried with {limits}: widen the limits"
    )
