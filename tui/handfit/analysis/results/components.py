"""The components of a sum as they are drawn: each peak on the background, any other on the constant."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats
from handfit.model import Component, Model, Values, Variables


@dataclass(frozen=True, eq=False)
class ComponentCurve:
    components: Sequence[Component]
    values: Values
    shift: float = 0.0

    @property
    def key(self) -> Hashable:
        """Changes only when a nudge moves this curve."""
        names = [name for each in self.components for name in each.parameters]
        return tuple((name, self.values[name]) for name in names), self.shift

    @np.errstate(all="ignore")
    def __call__(self, variables: Variables) -> Floats:
        curves = [each.evaluate(variables, self.values) for each in self.components]
        return np.asarray(np.sum(curves, axis=0) + self.shift)


def component_curves(model: Model, values: Values) -> list[ComponentCurve]:
    peaks = [each for each in model.components if each.is_peak]
    others = [each for each in model.components if not each.is_peak]
    if peaks:
        stacks = [[*others, each] for each in peaks if len(peaks) > 1] + ([others] if others else [])
        return [ComponentCurve(stack, values) for stack in stacks]
    constant = values[model.constant] if model.constant else 0.0
    return [
        ComponentCurve([each], values, 0.0 if model.constant in each.parameters else constant)
        for each in others
    ]
