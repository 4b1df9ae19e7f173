"""Auto parameters: their best values, given the others."""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.qr import column_scales, stack, triangle
from handfit.fitting.linear.separation import LinearTerm, separate
from handfit.fitting.local_fit import lowest_local_minimum
from handfit.fitting.parameters import parameters_for
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import CHUNK_ROWS, Sample
from handfit.model import Model, Values
from handfit.model.program import Program
from handfit.progress import Progress, unwatched


class _Direct(NamedTuple):
    terms: tuple[LinearTerm, ...]
    columns: Program
    """The terms' columns, then the offset."""
    radians: Program


@lru_cache(maxsize=64)
def _direct(model: Model, auto: tuple[str, ...]) -> _Direct | None:
    separation = separate(model.tree, auto)
    if separation.nonlinear:
        return None
    columns = [column for term in separation.terms for column in term.columns]
    radians = Program([term.radians for term in separation.terms])
    return _Direct(separation.terms, Program([*columns, separation.offset]), radians)


def _in_order(model: Model, auto: Collection[str]) -> tuple[str, ...]:
    return tuple(name for name in model.parameters if name in auto)


def auto_is_direct(problem: GroupProblem, auto: Collection[str]) -> bool:
    """Whether one small solve is enough: the parameters are linear, counting an amplitude with its phase."""
    return (
        problem.objective.has_fixed_weights
        and _direct(problem.model, _in_order(problem.model, auto)) is not None
    )


def solve_auto(
    problem: GroupProblem, values: Values, auto: Collection[str], progress: Progress = unwatched
) -> dict[str, float]:
    """All values, with the auto ones at their best. Failing that they stay as given, or are 1."""
    model, sample = problem.model, problem.objective.stand_in(problem.sample)
    names = _in_order(model, auto)
    solved = {name: values.get(name, 1.0) for name in model.parameters}
    if not names or not len(sample):
        return solved
    if direct := _direct(model, names):
        found = _solve(direct, sample, solved, progress)
    elif not model.is_formula:
        if len(sample) < len(names):  # they have no best values, and each step towards some is costly
            return solved
        found = {}
    else:
        from handfit.fitting.search import solve_auto_nonlinear

        found = solve_auto_nonlinear(model, sample, values, names, progress)
    least_squares = solved | found if all(map(math.isfinite, found.values())) else solved
    held = replace(problem, parameters=parameters_for(model)).fixing(
        {name: value for name, value in solved.items() if name not in names}
    )
    if (direct or model.is_formula) and problem.objective.has_fixed_weights and held.allows(least_squares):
        return least_squares
    design = Design(model, held.fixed, sample, progress)
    lowest = lowest_local_minimum(held, design, [least_squares, solved], progress)
    if lowest is None:
        return solved
    descent, found_point = lowest
    values = descent.stack.values(0, found_point.coordinates[0, 0])
    return solved | {
        each.name: min(max(values[each.name], each.low), each.high)
        for each in held.parameters
        if not each.fixed
    }


@np.errstate(all="ignore")
def _solve(direct: _Direct, sample: Sample, values: Values, progress: Progress) -> dict[str, float]:
    def block(chunk: Sample) -> Floats:
        *columns, offset = direct.columns(chunk.variables, values)
        return chunk.weigh(stack([*columns, chunk.y - offset], len(chunk)))

    if len(sample) <= CHUNK_ROWS // 16:
        system = block(sample).T
    else:
        width = 1 + sum(len(term.columns) for term in direct.terms)
        system = triangle(map(block, sample.chunks(progress)), width)
    if not np.isfinite(system).all():
        return {}
    scales = column_scales(system[:, :-1])
    coefficients = (np.linalg.lstsq(system[:, :-1] / scales, system[:, -1], rcond=1e-14)[0] / scales).tolist()
    found: dict[str, float] = {}
    for term, radians in zip(direct.terms, direct.radians({}, values), strict=True):
        found |= term.values([coefficients.pop(0) for _ in term.columns], float(radians))
    return found
