"""Finds the parameters that can be solved exactly once the others are chosen."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from handfit.model.calculus import derivative, is_linear
from handfit.model.tree import (
    ZERO,
    Call,
    Node,
    Parameter,
    factors_of,
    mentions,
    multiply,
    negate,
    product_of,
    variables_of,
    without,
)

WAVES = ("sin", "cos")


class LinearTerm(NamedTuple):
    """A linear parameter and what it multiplies.

    With a phase there are two columns, since a*sin(u + p) = a*cos(p)*sin(u) + a*sin(p)*cos(u).
    """

    amplitude: str
    columns: tuple[Node, ...]
    phase: str | None = None
    radians: Node = ZERO
    """How far one unit of the phase turns the wave."""
    angle: Node = ZERO
    """The wave's argument when the phase is zero."""

    def values(self, coefficients: Sequence[float], radians: float) -> dict[str, float]:
        if self.phase is None:
            return {self.amplitude: coefficients[0]}
        turn = math.atan2(coefficients[1], coefficients[0])
        return {self.amplitude: math.hypot(*coefficients), self.phase: turn / radians if radians else 0.0}


class Separation(NamedTuple):
    """The model as the sum of its terms and an offset. Both may depend on the `nonlinear` parameters."""

    terms: tuple[LinearTerm, ...]
    offset: Node
    nonlinear: tuple[str, ...]


def separate(tree: Node, free: Sequence[str]) -> Separation:
    linear = _most_linear(tree, free)
    others = [name for name in free if name not in linear]
    terms: list[LinearTerm] = []
    for name in linear:
        column = derivative(tree, Parameter(name))
        waves = ((phase, wave) for phase in others if (wave := _wave(name, column, phase)))
        usable = (wave for phase, wave in waves if _only_in(phase, name, linear, tree))
        terms.append(next(usable, LinearTerm(name, (column,))))
    phases = {term.phase for term in terms}
    return Separation(tuple(terms), without(tree, linear), tuple(n for n in others if n not in phases))


def _most_linear(tree: Node, free: Sequence[str]) -> list[str]:
    """A large jointly linear set. In a*(b*f + c*g) it has b and c; of equals, it has the outer factor."""
    alone = [name for name in free if is_linear(tree, [name])]
    if is_linear(tree, alone):
        return alone
    sets = []
    for first in alone:
        chosen = [first]
        for name in alone:
            if name != first and is_linear(tree, [*chosen, name]):
                chosen.append(name)
        sets.append([name for name in alone if name in chosen])
    return max(sets, key=lambda names: (len(names), -mentions(without(tree, names), free)))


def _only_in(phase: str, amplitude: str, linear: Collection[str], tree: Node) -> bool:
    others = [name for name in linear if name != amplitude]
    elsewhere = [without(tree, linear), *(derivative(tree, Parameter(name)) for name in others)]
    return mentions(tree, [phase]) == 1 and not any(mentions(inner, [phase]) for inner in elsewhere)


def _wave(amplitude: str, column: Node, phase: str) -> LinearTerm | None:
    factors = factors_of(column)
    for index, (exponent, factor) in enumerate(factors):
        if exponent < 0 or not isinstance(factor, Call) or factor.function not in WAVES:
            continue
        radians = derivative(factor.operand, Parameter(phase))
        if radians != ZERO and not variables_of(radians) and not mentions(radians, [phase]):
            angle = without(factor.operand, [phase])
            ahead = Call("cos", angle) if factor.function == "sin" else negate(Call("sin", angle))
            envelope = product_of(factors[:index] + factors[index + 1 :])
            columns = multiply(envelope, Call(factor.function, angle)), multiply(envelope, ahead)
            return LinearTerm(amplitude, columns, phase, radians, angle)
    return None
