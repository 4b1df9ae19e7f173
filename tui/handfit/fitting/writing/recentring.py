"""A curve rewritten in (x - x0), for data so far from zero that the plain form cancels its own digits."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from handfit.fitting.linear.polynomial import Expander, Polynomial, combine, degree, to_float
from handfit.fitting.linear.separation import WAVES
from handfit.fitting.sample import Sample
from handfit.model import Model, Values
from handfit.model.calculus import derivative
from handfit.model.program import compute
from handfit.model.tree import (
    ONE,
    ZERO,
    Binary,
    Call,
    Node,
    Number,
    Parameter,
    Variable,
    add,
    factors_of,
    multiply,
    parameters_of,
    power,
    product_of,
    rewrite,
    subtract,
    sum_of,
    terms_of,
    variables_of,
    without,
)


def _round_origin(low: float, high: float) -> float:
    """A round number at or a little below `low`."""
    step = 10.0 ** math.floor(math.log10(high - low))
    return float(f"{math.floor(low / step) * step:.15g}")


def far_centres(model: Model, sample: Sample) -> dict[str, float]:
    """An x0 for each variable whose distance from zero exceeds its spread."""
    centres = {}
    for key in (key for key in model.variables if key not in model.text_variables):
        low, high = float(sample.variables[key].min()), float(sample.variables[key].max())
        if 0 < high - low < min(abs(low), abs(high)):
            centres[key] = _round_origin(low, high)
    return centres


def linear_in(node: Node) -> tuple[Variable, Node] | None:
    """The variable and the slope of a tree that is a straight line in one variable."""
    keys = variables_of(node)
    if len(keys) != 1:
        return None
    slope = derivative(node, Variable(keys[0]))
    return None if slope == ZERO or variables_of(slope) else (Variable(keys[0]), slope)


def recentred(model: Model, exact: Mapping[str, Fraction], centres: Values) -> tuple[Node, Values]:
    """The same curve as another tree, with values for its parameters."""
    writer = _Recentrer({name: to_float(value) for name, value in exact.items()}, centres)
    columns = {name: derivative(model.tree, Parameter(name)) for name in model.parameters}
    plain = {name: column for name, column in columns.items() if not parameters_of(column)}
    rest = [(sign, writer.term(term)) for sign, term in terms_of(without(model.tree, plain)) if term != ZERO]
    return sum_of(writer.polynomial(plain, exact) + rest), writer.values


class _Recentrer:
    def __init__(self, values: dict[str, float], centres: Values) -> None:
        self.values, self._centres = values, centres

    def polynomial(
        self, columns: Mapping[str, Node], exact: Mapping[str, Fraction]
    ) -> list[tuple[int, Node]]:
        expander = Expander(
            lambda atom: (self._centres.get(atom.key, 0.0) if isinstance(atom, Variable) else 0.0, 1.0)
        )
        total: Polynomial = {}
        for name, column in columns.items():
            total = combine(total, exact[name], expander.expand(column))
        shifted = [subtract(atom, Number(centre)) for atom, (centre, _) in expander.atoms.items()]
        terms = []
        for monomial in sorted(total, key=degree):
            factors = [power(shifted[atom], Number(float(count))) for atom, count in monomial]
            terms.append((1, product_of((1, f) for f in [self._number(to_float(total[monomial])), *factors])))
        return terms

    def term(self, term: Node) -> Node:
        """Moves into the amplitude what an exponential factor has reached at x0."""
        size: Node = ONE
        shapes = []
        for exponent, factor in factors_of(rewrite(term, self._wave)):
            line = (
                self._line(factor.operand) if isinstance(factor, Call) and factor.function == "exp" else None
            )
            if line or not variables_of(factor):
                size = Binary(
                    "*" if exponent > 0 else "/", size, Call("exp", Number(line[1])) if line else factor
                )
            if variables_of(factor):
                shapes.append((exponent, Call("exp", line[0]) if line else factor))
        return product_of([(1, self._number(compute(size, {}, self.values))), *shapes])

    def _wave(self, node: Node) -> Node | None:
        if isinstance(node, Call) and node.function in WAVES and (line := self._line(node.operand)):
            return Call(node.function, add(line[0], self._number(math.remainder(line[1], math.tau))))
        return None

    def _line(self, node: Node) -> tuple[Node, float] | None:
        """A straight line as slope*(x - x0), and its height at x0."""
        line = linear_in(node)
        if line is None or line[0].key not in self._centres:
            return None
        variable, centre = line[0], self._centres[line[0].key]
        height = float(compute(node, {variable.key: np.array(centre)}, self.values))
        slope = self._number(compute(line[1], {}, self.values))
        return (
            (multiply(slope, subtract(variable, Number(centre))), height) if math.isfinite(height) else None
        )

    def _number(self, value: float) -> Node:
        """A number that is rounded with the parameters, unlike the formula's own."""
        name = f"\0{len(self.values)}"
        self.values[name] = float(value)
        return Parameter(name)
