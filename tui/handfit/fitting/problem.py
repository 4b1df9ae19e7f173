"""All that a fit depends on: a model, its parameters, the rows, and how misfit is measured."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from handfit.arrays import Limit
from handfit.fitting.objectives import LeastSquares, Objective
from handfit.fitting.sample import Sample
from handfit.model import Model, Values

_NO_FLOOR, _NO_CEILING = Limit(-math.inf), Limit(math.inf)
_LEAST_SQUARES = LeastSquares()


@dataclass(frozen=True)
class Parameter:
    name: str
    start: float | None = None  # tried besides the search; for a fixed parameter, its value
    fixed: bool = False
    low: Limit = _NO_FLOOR
    high: Limit = _NO_CEILING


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
        starts = start or {}
        parameters = tuple(Parameter(name, starts.get(name)) for name in model.parameters)
        return cls(model, sample, parameters, objective, steer).fixing(fixed or {})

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
