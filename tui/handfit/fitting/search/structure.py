"""What a search learns of the parameters, and the conventional form as constraints on every refit."""

import math
from collections.abc import Iterator
from itertools import pairwise

from handfit.fitting.group_fit import GroupFit, Structure
from handfit.fitting.parameters import Constraint
from handfit.fitting.problem import GroupProblem
from handfit.fitting.search.convention import UPPER_AND_LOWER
from handfit.fitting.search.pieces import Piece, alike, swapped
from handfit.fitting.search.space import SearchSpace
from handfit.model import Values, quote
from handfit.model.program import compute
from handfit.model.tree import parameters_of

_NEARLY_ZERO = 1e-9  # of the estimate; a width may not be zero itself


def structure_of(problem: GroupProblem, space: SearchSpace, fit: GroupFit) -> Structure:
    terms = [term for piece in space.pieces for term in piece.terms]
    radians = {**space.roles.phases, **{term.phase: term.radians for term in terms if term.phase}}
    rates = {
        name: abs(float(compute(tree, {}, {}))) for name, tree in radians.items() if not parameters_of(tree)
    }
    searched = (piece for piece in space.pieces if is_searched(space, piece))
    return Structure(
        positions=frozenset(space.roles.positions),
        periods={name: math.tau / rate for name, rate in rates.items() if rate},
        searched_amplitudes=frozenset(term.amplitude for piece in searched for term in piece.terms),
        usual={name: space.typical(name)[0] for name in space.whole.names},
        conventions=tuple(dict.fromkeys(_conventions(problem, space, fit.values))),
    )


def is_searched(space: SearchSpace, piece: Piece) -> bool:
    return any(name in space.roles.positions or name in space.roles.waves for name in piece.names)


def in_order(values: Values, first: str, second: str) -> Constraint:
    """That two parameters keep the order that they have."""
    lower, upper = sorted((first, second), key=values.__getitem__)
    return Constraint(f"{quote(upper)} ≥ {quote(lower)}", {upper: 1.0, lower: -1.0})


def _conventions(problem: GroupProblem, space: SearchSpace, values: Values) -> Iterator[Constraint]:
    """One for each change of the values that leaves the curve as it is."""
    for name in (each for each in space.whole.names if each in space.mirrored and values[each]):
        levels = _levels_turned_by(space, values, name)
        yield in_order(values, *levels) if levels else _keeping_sign(values, name, _NEARLY_ZERO)
    for piece in space.pieces:
        yield from (_keeping_sign(values, term.amplitude, 0.0) for term in piece.terms if term.phase)
    for pieces in alike(space.pieces):
        keys = {
            next((name for name in each.names if name in space.roles.positions), each.names[0]): each
            for each in pieces
        }
        for first, second in pairwise(sorted(keys, key=values.__getitem__)):
            # The user's limits may tell them apart already.
            if problem.allows(swapped(values, keys[first].parameters, keys[second].parameters)):
                yield in_order(values, first, second)


def _keeping_sign(values: Values, name: str, least_share: float) -> Constraint:
    sign = math.copysign(1.0, values[name])
    return Constraint(
        f"{quote(name)} {'≥' if sign > 0 else '≤'} 0", {name: sign}, -least_share * abs(values[name])
    )


def _levels_turned_by(space: SearchSpace, values: Values, name: str) -> tuple[str, str] | None:
    """`top` and `bottom`, if changing this sign turns a sigmoid over.

    Then the sign says which way it goes.
    """
    free = {each.lower(): each for each in space.design.free}
    pairs = [(free[up], free[down]) for up, down in UPPER_AND_LOWER if up in free and down in free]
    if not pairs or not (flipped := space.at({**values, name: -values[name]})):
        return None
    turned = space.all_values(flipped)
    return next(
        ((up, down) for up, down in pairs if (turned[up] > turned[down]) != (values[up] > values[down])), None
    )
