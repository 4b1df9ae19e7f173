"""The rows of the parameter table, and the bounds and orders that they imply."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from handfit.model import Model, Values, quote
from handfit.model.calculus import derivative
from handfit.model.program import compute
from handfit.model.tree import Parameter, divisors_of, parameters_of
from handfit.model.tree import label_of as label_of
from handfit.model.tree import split_label as split_label

_APART = 1e-4


class ParameterSpec(NamedTuple):
    """One name in one group."""

    name: str
    start: float | None = None  # tried besides the search; for a fixed parameter, its value
    fixed: bool = False
    low: float = -math.inf
    high: float = math.inf
    shared: bool = False  # it has one value in all the groups that share it


@dataclass(frozen=True)
class Constraint:
    """A bound or an order: a sum of parameters that must not be negative."""

    text: str
    weights: Values = field(hash=False)
    offset: float = 0.0

    def margin(self, values: Values) -> float:
        return self.offset + sum(weight * values[name] for name, weight in self.weights.items())

    def meeting(self, values: Values, name: str) -> float:
        """The value of one parameter that meets it exactly."""
        return -self.margin({**values, name: 0.0}) / self.weights[name] + 0.0

    def kept_apart(self, values: Values) -> "Constraint":
        """For a curve that is 0/0 where two values meet, and mere rounding close by.

        They are positive if unknown.
        """
        weights = {
            name: each * (1 - math.copysign(_APART, values.get(name, 1.0)) * (each > 0))
            for name, each in self.weights.items()
        }
        return replace(self, weights=weights)

    def holds(self, values: Values, tolerance: float = 1e-12) -> bool:
        size = sum(abs(weight * values[name]) for name, weight in self.weights.items())
        return self.margin(values) >= -tolerance * size


def parameters_for(model: Model, start: Values | None = None) -> tuple[ParameterSpec, ...]:
    ends = {bound.name: (bound.low, bound.high) for bound in model.bounds}
    return tuple(
        ParameterSpec(name, (start or {}).get(name), False, *ends.get(name, (-math.inf, math.inf)))
        for name in model.parameters
    )


def constraints_of(model: Model, parameters: Sequence[ParameterSpec] = ()) -> Iterator[Constraint]:
    for each in parameters or parameters_for(model):
        if each.low > -math.inf:
            yield Constraint(f"{quote(each.name)} ≥ {each.low:.12g}", {each.name: 1.0}, -each.low)
        if each.high < math.inf:
            yield Constraint(f"{quote(each.name)} ≤ {each.high:.12g}", {each.name: -1.0}, each.high)
    divisors = divisors_of(model.tree)
    for order in model.orders:
        zeros = dict.fromkeys(parameters_of(order.margin), 0.0)
        weights = {
            name: float(compute(derivative(order.margin, Parameter(name)), {}, zeros)) for name in zeros
        }
        constraint = Constraint(order.text, weights, float(compute(order.margin, {}, zeros)))
        yield constraint.kept_apart({}) if order.margin in divisors else constraint
