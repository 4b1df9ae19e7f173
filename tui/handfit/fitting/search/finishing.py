"""A fit that a descent found, brought to its conventional form and given its doubts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.design import Design
from handfit.fitting.local_fit import local_fit
from handfit.fitting.parameters import Constraint
from handfit.fitting.problem import GroupProblem
from handfit.fitting.search.convention import chosen_twin, in_rising_order
from handfit.fitting.search.doubts import judged
from handfit.fitting.search.space import SearchSpace
from handfit.fitting.search.structure import in_order
from handfit.model import Values
from handfit.notes import Note
from handfit.progress import Progress


@np.errstate(all="ignore")
def finished(problem: GroupProblem, fit: GroupFit, progress: Progress) -> GroupFit:
    working = problem.objective.working(problem.sample, fit.curve)
    space = SearchSpace(fit.design, working, progress)
    if not fit.active and not problem.steer:
        fit = _in_conventional_form(problem, space, fit)
    elif not problem.steer:
        fit = _with_pieces_in_order(problem, space, fit)
    return with_twins_in_order(_judged_in_place(problem, space, fit))


def with_twins_in_order(fit: GroupFit) -> GroupFit:
    conventions = dict.fromkeys([*fit.structure.conventions, *orders_of_twins(fit.values, fit.notes)])
    return replace(fit, structure=replace(fit.structure, conventions=tuple(conventions)))


def orders_of_twins(values: Values, notes: Sequence[Note]) -> list[Constraint]:
    pairs = [(note.figures["first"], note.figures["second"]) for note in notes if note.kind == "twins"]
    return [in_order(values, *each).kept_apart(values) for each in pairs]


def _in_conventional_form(problem: GroupProblem, space: SearchSpace, fit: GroupFit) -> GroupFit:
    own = {name: fit.values[name] for name in space.whole.names}
    values, twins = chosen_twin(space, own, problem.allows)
    if values != own and (solved := space.at(values, every_row=True)):
        fit = _if_as_good(problem, space, fit, space.all_values(solved))
    return fit.with_notes(*twins)


def _with_pieces_in_order(problem: GroupProblem, space: SearchSpace, fit: GroupFit) -> GroupFit:
    """At a limit the amplitudes cannot be solved again, so whole pieces trade places."""
    ordered = in_rising_order(space, fit.values)
    is_new = ordered != fit.values and problem.allows(ordered)
    return _if_as_good(problem, space, fit, ordered) if is_new else fit


def _if_as_good(problem: GroupProblem, space: SearchSpace, fit: GroupFit, other_form: Values) -> GroupFit:
    twin = local_fit(problem, space.design, [other_form], space.pulse)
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
