"""Starts all over a model's range, for a refit that must not stay in the best fit's minimum."""

from dataclasses import replace

import numpy as np

from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.design import Design
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import length
from handfit.fitting.search.exploration import promising
from handfit.fitting.search.minimising import STAYING
from handfit.fitting.search.space import SearchSpace, picked
from handfit.fitting.solving.one_group import units_of
from handfit.model import Values
from handfit.progress import Progress

_DRAWN, _KEPT = 600, 28
_ROWS = 2_000
_WEAK = 0.1  # an error, as a share of its estimate


def _beyond_infinity(problem: GroupProblem, fit: GroupFit) -> list[Values]:
    """With no pieces to draw: each weak parameter with its other sign, if the curves meet at infinity."""
    variables = problem.sample.thinned(_ROWS).variables

    def times(name: str, factor: float) -> Values:
        return {**fit.values, name: factor * fit.values[name]}

    def is_joined(name: str) -> bool:
        below, above = (fit.model.evaluate(variables, times(name, factor)) for factor in (-1e4, 1e4))
        return length(above - below) < 0.1 * length(above)

    weak = (name for name in problem.own if (fit.stderr[name] or np.inf) > _WEAK * abs(fit.values[name]))
    return [times(name, -3) for name in weak if is_joined(name)]


@np.errstate(all="ignore")
def scattered_starts(problem: GroupProblem, fit: GroupFit, progress: Progress) -> list[Values]:
    """Each piece of a sum is drawn afresh in turn.

    The best draw of each niche comes first, and then some others.
    """
    if not problem.model.is_formula:
        return _beyond_infinity(problem, fit)
    rows = problem.objective.stand_in(problem.sample.thinned(_ROWS))
    y_unit, sigma_unit = units_of(rows)
    rows = replace(rows, y=rows.y / y_unit, sigma=None if rows.sigma is None else rows.sigma / sigma_unit)
    # What is shared is held. That can break a symmetry: with given plateaus, either sign of a slope is new.
    shared = {name: fit.values[name] for name in problem.free if name not in problem.own}
    is_plain = not shared or y_unit != 1
    design = fit.design if is_plain else Design(problem.model, {**problem.fixed, **shared}, rows, progress)
    space = SearchSpace(design, rows, progress)
    by_rank: list[tuple[int, Values]] = []
    for piece in space.pieces:
        held = {
            name: fit.values[name] for name in space.whole.names if name not in piece.names or name in shared
        }
        if held.keys() >= set(piece.names):
            continue
        drawn = space.draw([piece], held, _DRAWN)
        drawn = {
            name: np.copysign(each, fit.values[name]) if name in space.mirrored else each
            for name, each in drawn.items()
        }
        losses, count = space.screen(held, drawn), max(_KEPT // len(space.pieces), 2)
        sparse = np.arange(count) + (np.linspace(0, 1, count) ** 2 * (len(losses) // 3)).astype(int)
        picks = list(
            dict.fromkeys([*promising(drawn, losses)[: 2 * count // 3], *np.argsort(losses)[sparse[::-1]]])
        )
        for rank, solved in enumerate(space.descend_all(picked(held, drawn, picks[:count]), STAYING)):
            # In other units the amplitudes are left to be solved again.
            by_rank.append(
                (rank, {**fit.values, **solved.values} if y_unit != 1 else space.all_values(solved))
            )
    return [values for _, values in sorted(by_rank, key=lambda each: each[0])]
