"""The profile of one parameter as a curve to draw."""

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.fit import Fit
from handfit.fitting.inference.quantities import Argument, ParameterFunction, Quantities
from handfit.fitting.inference.trace import Interval
from handfit.fitting.problem import Problem
from handfit.fitting.solving.joint_minimum import minimum_of
from handfit.model.tree import Parameter
from handfit.progress import Progress

_POINTS = 12  # on either side
_BEYOND = 1.4  # how far past the interval it goes
_OPEN = 6  # in standard errors, where the interval has no end
_STIFFNESS = 100.0
_MANY_ROWS = 20_000


@np.errstate(all="ignore")
def trace_profile(
    problem: Problem, fit: Fit, group: str, name: str, ends: Interval, progress: Progress
) -> tuple[Floats, Floats] | None:
    """Rising values of the parameter, and the loss at each with all else refitted."""
    part = next(each for each in fit.parts if group in each.groups)
    own, block = part.groups[group], list(part.groups).index(group)
    value, error, least = own.values[name], own.stderr[name], part.scores.loss
    if not (error and own.noise and least):
        return None
    reaches = [
        side * _OPEN * error if end is None else end - value for side, end in zip((-1, 1), ends, strict=True)
    ]
    shares = np.linspace(0, _BEYOND, _POINTS + 1)[1:]
    targets = value + np.r_[reaches[0] * shares[::-1], 0.0, reaches[1] * shares]
    if part.scores.n > _MANY_ROWS:  # then it is a parabola, to the width of a dot
        return targets, least + ((targets - value) / error * own.noise) ** 2
    minimum, first = minimum_of(problem, part, progress), np.zeros(len(targets), dtype=np.intp)
    quantity = Quantities(
        minimum.stack, [ParameterFunction(Parameter(name), (Argument(name, block, block),))]
    )
    unit = minimum.stack.units[0]
    weight = _STIFFNESS * own.pooled_noise / unit / error

    def penalty(points: Floats, places: Ints) -> tuple[Floats, Floats]:
        values, gradients = quantity.at(points, first[places])
        return weight * (values - targets[places]), weight * gradients

    found = minimum.descent.run(minimum.found.take(first), tolerance=1e-3, iterations=60, penalty=penalty)
    values = quantity.at(found.coordinates, first)[0]
    order = np.argsort(values)
    return values[order], found.losses[order] * unit**2
