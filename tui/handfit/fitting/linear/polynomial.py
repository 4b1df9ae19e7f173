"""Trees expanded, in exact fractions, into polynomials in their atoms: parts such as x or log(x)."""

import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction

from handfit.model.program import compute
from handfit.model.tree import Binary, Negate, Node, variables_of

Monomial = tuple[tuple[int, int], ...]
"""(index of an atom, power) pairs; () is the constant."""

Polynomial = dict[Monomial, Fraction]

_MAX_TERMS = 256
_MAX_POWER = 30


class Expander:
    """Expands with each atom written as centre + scale*t, so that the polynomials are in the t's."""

    def __init__(self, frame: Callable[[Node], tuple[float, float]]) -> None:
        self._frame = frame
        self.atoms: dict[Node, tuple[float, float]] = {}
        """Each atom's centre and scale, in the order of their indexes."""

    def expand(self, node: Node) -> Polynomial:
        if not variables_of(node) and math.isfinite(value := float(compute(node, {}, {}))):
            return {(): Fraction(value)} if value else {}
        expanded = self._arithmetic(node)
        return self._atom(node) if expanded is None else expanded

    def _arithmetic(self, node: Node) -> Polynomial | None:
        match node:
            case Negate(operand):
                return combine({}, Fraction(-1), self.expand(operand))
            case Binary("+" | "-" as operator, left, right):
                return combine(self.expand(left), Fraction(1 if operator == "+" else -1), self.expand(right))
            case Binary("*", left, right):
                return _product(self.expand(left), self.expand(right))
            case Binary("/", left, right) if divisor := _constant(right):
                return combine({}, 1 / Fraction(divisor), self.expand(left))
            case Binary("^", base, exponent) if (count := _constant(exponent)) in range(1, _MAX_POWER + 1):
                factor = self.expand(base)
                result: Polynomial | None = factor
                for _ in range(int(count) - 1):
                    result = None if result is None else _product(result, factor)
                return result
        return None

    def _atom(self, node: Node) -> Polynomial:
        if node not in self.atoms:
            self.atoms[node] = self._frame(node)
        centre, scale = self.atoms[node]
        varying: Polynomial = {((list(self.atoms).index(node), 1),): Fraction(scale)}
        return {(): Fraction(centre), **varying} if centre else varying


def _constant(node: Node) -> float:
    """The value of a tree without variables, or 0 for any other."""
    value = math.nan if variables_of(node) else float(compute(node, {}, {}))
    return value if math.isfinite(value) else 0.0


def combine(first: Polynomial, multiple: Fraction, second: Polynomial) -> Polynomial:
    """first + multiple*second."""
    total = dict(first)
    for monomial, coefficient in second.items():
        total[monomial] = total.get(monomial, 0) + multiple * coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _product(first: Polynomial, second: Polynomial) -> Polynomial | None:
    """None where it would be too long to be worth having."""
    if len(first) * len(second) > _MAX_TERMS:
        return None
    total: Polynomial = {}
    for left, coefficient in first.items():
        shifted = {
            tuple(sorted((Counter(dict(left)) + Counter(dict(right))).items())): value
            for right, value in second.items()
        }
        total = combine(total, coefficient, shifted)
    return total


def degree(monomial: Monomial) -> int:
    return sum(power for _, power in monomial)


def to_float(value: Fraction) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
