"""The profile of one parameter as a curve to draw."""

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.descent import Descent
from handfit.fitting.inference.profiles import Quantities
from handfit.fitting.inference.tracing import Interval
from handfit.fitting.problem import Problem
from handfit.fitting.result import Fit
from handfit.model.tree import Parameter
from handfit.progress import Progress

_POINTS = 12  # on either side
_BEYOND = 1.4  # how far past the interval it goes
_OPEN = 6  # in standard errors, where the interval has no end
_STIFFNESS = 100.0
_MANY_ROWS = 20_000


@np.errstate(all="ignore")
def trace_profile(
    problem: Problem, fit: Fit, name: str, ends: Interval, progress: Progress
) -> tuple[Floats, Floats] | None:
    """Rising values of the parameter, and the loss at each with all else refitted."""
    value, error, least = fit.values[name], fit.stderr[name], fit.scores.loss
    if not (error and fit.noise and least):
        return None
    reaches = [
        side * _OPEN * error if end is None else end - value for side, end in zip((-1, 1), ends, strict=True)
    ]
    shares = np.linspace(0, _BEYOND, _POINTS + 1)[1:]
    targets = value + np.r_[reaches[0] * shares[::-1], 0.0, reaches[1] * shares]
    if len(problem.sample) > _MANY_ROWS:  # then it is a parabola, to the width of a dot
        return targets, least + ((targets - value) / error * fit.noise) ** 2
    descent = Descent(problem, fit.design, progress, held=fit.steps)
    quantity, weight = (
        Quantities(descent.batch, [Parameter(name)]),
        _STIFFNESS * fit.noise / descent.unit / error,
    )

    def pull(points: Floats, places: Ints) -> tuple[Floats, Floats]:
        values, gradients = quantity.at(points, np.zeros(len(points), dtype=np.intp))
        return weight * (values - targets[places]), weight * gradients

    start = descent.at(fit.point[None]).take(np.zeros(len(targets), dtype=np.intp))
    found = descent.run(start, tolerance=1e-3, steps=60, pull=pull)
    values = quantity.at(found.coordinates, np.zeros(len(targets), dtype=np.intp))[0]
    order = np.argsort(values)
    return values[order], found.losses[order] * descent.unit**2
