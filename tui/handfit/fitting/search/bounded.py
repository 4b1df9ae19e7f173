"""Starts for a fit whose lowest minimum breaks a bound or an order."""

import math
from collections.abc import Sequence

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.parameters import ParameterSpec
from handfit.fitting.problem import GroupProblem
from handfit.fitting.search.minimising import SCOUTING, STAYING, Minimum
from handfit.fitting.search.pieces import Piece
from handfit.fitting.search.space import SearchSpace, picked
from handfit.model import Values

_DRAWN = 600
_COMPLETED = 80
_KEPT = 8


def starts_within(problem: GroupProblem, space: SearchSpace, best: Values) -> list[Values]:
    """Whole sets of values: with every piece drawn afresh within its bounds, and with each piece alone."""
    limited = {name for each in problem.constraints for name in each.weights}
    choices: list[Sequence[Piece]] = [space.pieces]
    if len(space.pieces) > 1:
        choices += [[piece] for piece in space.pieces if limited.intersection(piece.parameters)]
    return [start for pieces in choices if pieces for start in _redrawn(problem, space, pieces, best)]


def with_vanished_widths(problem: GroupProblem, space: SearchSpace, best: Minimum) -> Minimum | None:
    """The minimum with each width at its bound of zero that fits as well there. None if none does.

    Either width of a Voigt profile may. Its sign makes no difference, so the search never breaks that bound.
    """
    floored = {each.name for each in problem.parameters if float(each.low) == 0}
    widths = sorted(floored & space.mirrored - set(space.roles.waves))
    if not widths or not (here := space.descend(best.values, SCOUTING)):
        return None
    zeros: list[str] = []
    for name in widths:
        held = space.descend({**here.values, name: 0.0}, SCOUTING, [*zeros, name])
        if held and held.loss <= here.loss * (1 + 0.01 / len(space.rows)) + space.rounding:
            here, zeros = held, [*zeros, name]
    return here if zeros else None


def _redrawn(
    problem: GroupProblem, space: SearchSpace, pieces: Sequence[Piece], best: Values
) -> list[Values]:
    by_name = {each.name: each for each in problem.parameters}
    dropped = {name for piece in pieces for name in piece.names}
    held = {
        name: min(max(best[name], by_name[name].low), by_name[name].high)
        for name in space.whole.names
        if name not in dropped
    }
    drawn = {
        name: _inside(values, by_name[name], space.random)
        for name, values in space.draw(pieces, held, _DRAWN).items()
    }
    losses = space.screen(held, drawn)
    picks = np.argsort(losses)[: min(_COMPLETED, int(np.isfinite(losses).sum()))]
    starts = [space.all_values(each) for each in space.descend_all(picked(held, drawn, picks), STAYING)]
    # The best few whatever their amplitudes, since a bound on one may bind, and the best that break none.
    return [*starts[:_KEPT:2], *[each for each in starts if problem.allows(each)][:_KEPT]]


def _inside(drawn: Floats, parameter: ParameterSpec, random: np.random.Generator) -> Floats:
    """A draw beyond a bound is replaced by one anywhere between two bounds, or mirrored in a lone one."""
    low, high = parameter.low, parameter.high
    if math.isfinite(high - low):
        others = random.uniform(low, high, len(drawn))
    else:
        others = 2 * (low if math.isfinite(low) else high) - drawn
    return np.where((low <= drawn) & (drawn <= high), drawn, others)
