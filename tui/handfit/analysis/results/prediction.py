"""y from x and x from a reading of y, by the best fit and by your own curve."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.inputs.binding import Binding
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.errors import InputError
from handfit.fitting import GroupFit, Interval, Inversion, bands, invert
from handfit.fitting.inference.bands import Ends, MeanBand, profiled_band, profiled_means
from handfit.model import Variables
from handfit.progress import Progress
from handfit.remedies import remedy


class Estimated(NamedTuple):
    y: float | None
    ci95: Interval | None
    pi95: Interval | None


class Prediction(NamedTuple):
    x: float  # NaN with several predictors
    fitted: Estimated
    original: Estimated | None  # back-transformed, where y is a transform of one column
    extrapolated: bool


class Solutions(NamedTuple):
    reading: float
    level: float  # the reading as the formula's left side transforms it
    found: tuple[Inversion, ...]


def predictor(analysis: Analysis) -> tuple[str, Quantity]:
    key, x = analysis.binding.x_key, analysis.binding.x
    if key is None or x is None or x.levels is not None:
        raise InputError(
            "This needs a model of one numeric predictor, such as line. For several, list the rows to "
            f"predict in a file, and give it with {remedy('predict_file')}."
        )
    return key, x


def reading_quantity(analysis: Analysis) -> Quantity:
    """What a reading is of: y as chosen, before the formula's left side transforms it."""
    return analysis.binding.chosen.get("y", analysis.binding.response)


@cached("predicting", "fit_key", keep=128)
def predict(analysis: Analysis, x: float) -> Work[Prediction]:
    key, run = predictor(analysis)[0], predicting(analysis)
    return Work(
        lambda progress: run({key: np.array([x])}, progress)[0], slow=not analysis.best.has_quadratic_loss
    )


def predicting(analysis: Analysis) -> Callable[[Variables, Progress], list[Prediction]]:
    """A plain function, so that a worker can use it."""
    part, group, binding, train = analysis.part, analysis.group.name, analysis.binding, analysis.rows.train
    problem = analysis.problem_of(part.groups)

    def run(variables: Variables, progress: Progress) -> list[Prediction]:
        means = profiled_means(problem, part, group, variables, progress)
        return _predictions(part.groups[group], binding, train, variables, means)

    return run


@cached("profiling the curve", "fit_key")
def mean_band(analysis: Analysis) -> Work[MeanBand | None]:
    """What x is read off with."""
    part = analysis.part
    problem, group = analysis.problem_of(part.groups), analysis.group.name
    return Work(
        lambda progress: profiled_band(problem, part, group, progress),
        slow=not analysis.best.has_quadratic_loss,
    )


def _predictions(
    fit: GroupFit, binding: Binding, train: Subset, variables: Variables, means: Ends
) -> list[Prediction]:
    band, transform = bands(fit, variables, mean=means), binding.response.expression
    nothing = (np.full(len(band.y), np.nan),) * 2
    figures = np.column_stack([band.y, *(band.ci95 or nothing), *(band.pi95 or nothing)])
    figures[np.isnan(list(variables.values())).any(axis=0)] = np.nan
    original = transform.inverse(figures) if transform else None
    outside = np.any(
        [(variables[key] < low) | (variables[key] > high) for key, (low, high) in train.ranges.items()],
        axis=0,
    )
    return [
        Prediction(
            x=float(variables[binding.x_key][row]) if binding.x_key else math.nan,
            fitted=_estimated(figures[row]),
            original=None if original is None else _estimated(original[row]),
            extrapolated=bool(outside[row]),
        )
        for row in range(len(figures))
    ]


@cached("predicting", "fit_key", keep=128)
def solutions(analysis: Analysis, reading: float) -> Work[Solutions]:
    predictor(analysis)  # refuses a model that has no one x
    return _solutions(analysis, analysis.best, reading, mean_band(analysis))


def hand_prediction(hand_model: HandModel, x: float) -> float | None:
    with np.errstate(all="ignore"):
        y = float(hand_model.when_final().curve({predictor(hand_model.analysis)[0]: np.array([x])})[0])
    return y if np.isfinite(y) else None


@cached("predicting", "key", keep=128)
def hand_solutions(hand_model: HandModel, reading: float) -> Work[list[float]]:
    analysis, values = hand_model.analysis, hand_model.when_final().values
    moved = replace(analysis.best, coefficients=analysis.best.coefficients_at(values), values=values)
    work = _solutions(analysis, moved, reading, None)
    return Work(lambda progress: [each.x for each in work.run(progress).found], work.slow)


def _solutions(analysis: Analysis, fit: GroupFit, reading: float, band: MeanBand | None) -> Work[Solutions]:
    key, train, left = predictor(analysis)[0], analysis.rows.train, analysis.model.response
    level = reading
    if len(left.variables) == 1:
        level = float(left.evaluate({left.variables[0]: np.array([reading])})[0])

    def run() -> Solutions:
        found = invert(fit, key, level, train.ranges[key], mean_band=band) if np.isfinite(level) else []
        return Solutions(reading, level, tuple(found))

    return analysis.one_pass(run)


def _estimated(figures: Floats) -> Estimated:
    """From y and the ends of both intervals. A falling transform turns an interval round."""
    y, *ends = (float(each) if np.isfinite(each) else None for each in figures)

    def interval(low: float | None, high: float | None) -> Interval | None:
        if y is None or (low is None and high is None):
            return None
        if y in (low, high):  # on the edge of the mean's range
            return (low, high) if low is None or high is None or low <= high else (high, low)
        below = [end for end in (low, high) if end is not None and end <= y]
        above = [end for end in (low, high) if end is not None and end >= y]
        # Both ends on one side means that the interval crossed a pole of the transform, as with 1/y.
        return max(below, default=None), min(above, default=None)

    return Estimated(y, interval(*ends[:2]), interval(*ends[2:]))
