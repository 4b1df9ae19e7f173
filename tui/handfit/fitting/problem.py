"""All that a fit depends on: a model, its parameters, the rows, and how misfit is measured."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from handfit.arrays import Limit
from handfit.fitting.objectives import LeastSquares, Objective
from handfit.fitting.sample import Sample
from handfit.model import Model, Values, quote
from handfit.model.calculus import derivative
from handfit.model.program import compute
from handfit.model.tree import Parameter as Name
from handfit.model.tree import parameters_of

_NO_FLOOR, _NO_CEILING = Limit(-math.inf), Limit(math.inf)
_LEAST_SQUARES = LeastSquares()


@dataclass(frozen=True)
class Parameter:
    name: str
    start: float | None = None  # tried besides the search; for a fixed parameter, its value
    fixed: bool = False
    low: Limit = _NO_FLOOR
    high: Limit = _NO_CEILING
    group: str | None = None  # in a fit of several groups, the one whose own it is

    @property
    def label(self) -> str:
        return self.name if self.group is None else f"{self.name}[{self.group}]"


@dataclass(frozen=True, eq=False)
class Constraint:
    """A bound or an order: a sum of parameters that must not be negative."""

    text: str
    weights: Values
    offset: float

    def margin(self, values: Values) -> float:
        return self.offset + sum(weight * values[name] for name, weight in self.weights.items())

    def meeting(self, values: Values, name: str) -> float:
        """The value of one parameter that meets it exactly."""
        return -self.margin({**values, name: 0.0}) / self.weights[name] + 0.0

    def holds(self, values: Values) -> bool:
        size = sum(abs(weight * values[name]) for name, weight in self.weights.items())
        return self.margin(values) >= -1e-12 * size


@dataclass(frozen=True)
class Problem:
    model: Model
    sample: Sample
    parameters: tuple[Parameter, ...]
    objective: Objective = _LEAST_SQUARES
    steer: bool = False  # stay in the minimum nearest to the starts, and warn if another is lower

    @classmethod
    def of(
        cls,
        model: Model,
        sample: Sample,
        objective: Objective = _LEAST_SQUARES,
        *,
        fixed: Values | None = None,
        start: Values | None = None,
        steer: bool = False,
    ) -> Self:
        return cls(model, sample, parameters_for(model, start), objective, steer).fixing(fixed or {})

    def fixing(self, values: Values) -> Self:
        parameters = tuple(
            replace(each, start=float(values[each.name]), fixed=True) if each.name in values else each
            for each in self.parameters
        )
        return replace(self, parameters=parameters)

    def on(self, sample: Sample) -> Self:
        return replace(self, sample=sample)

    @cached_property
    def fixed(self) -> dict[str, float]:
        return {each.name: each.start for each in self.parameters if each.fixed and each.start is not None}

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.parameters if not each.fixed)

    @property
    def start(self) -> dict[str, float]:
        return {
            each.name: each.start for each in self.parameters if not each.fixed and each.start is not None
        }

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        """Those that a free parameter can break."""
        everything = _constraints(self.model, self.parameters)
        return tuple(each for each in everything if not each.weights.keys() <= self.fixed.keys())

    def allows(self, values: Values) -> bool:
        """Judges the constraints whose parameters all have values."""
        known = {**values, **self.fixed}
        return all(each.holds(known) for each in self.constraints if each.weights.keys() <= known.keys())


def parameters_for(model: Model, start: Values | None = None) -> tuple[Parameter, ...]:
    ends = {bound.name: (Limit(bound.low), Limit(bound.high)) for bound in model.bounds}
    return tuple(
        Parameter(name, (start or {}).get(name), False, *ends.get(name, (_NO_FLOOR, _NO_CEILING)))
        for name in model.parameters
    )


def constraints_of(model: Model) -> tuple[Constraint, ...]:
    return tuple(_constraints(model, parameters_for(model)))


def _constraints(model: Model, parameters: tuple[Parameter, ...]) -> Iterator[Constraint]:
    for each in parameters:
        if each.low > -math.inf:
            yield Constraint(f"{quote(each.name)} ≥ {each.low:.12g}", {each.name: 1.0}, -each.low)
        if each.high < math.inf:
            yield Constraint(f"{quote(each.name)} ≤ {each.high:.12g}", {each.name: -1.0}, each.high)
    for order in model.orders:
        zeros = dict.fromkeys(parameters_of(order.margin), 0.0)
        weights = {name: float(compute(derivative(order.margin, Name(name)), {}, zeros)) for name in zeros}
        yield Constraint(order.text, weights, float(compute(order.margin, {}, zeros)))
