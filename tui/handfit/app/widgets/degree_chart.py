"""Overfitting as a picture: training and test error against a polynomial's degree."""

from functools import partial

import numpy as np

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.results.comparison import scored_degree
from handfit.arrays import Floats
from handfit.fitting import Scores
from handfit.model import MAX_DEGREE
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import Canvas, Style
from handfit.plot.curves import through
from handfit.plot.layers import Layer, LineLayer, Marks, Pen, Picture
from handfit.plot.scene import draw_picture

_FEWEST_DEGREES = 5
_WIDE_RANGE = 8  # errors that differ by more than this factor get a log axis

Errors = tuple[float, float]  # on the training rows and on the test rows


def has_degree_chart(analysis: Analysis) -> bool:
    return analysis.model.degree is not None and not analysis.fixed and not analysis.model.text_variables


def errors_of(train: Scores | None, test: Scores | None) -> Errors:
    on_train, on_test = (scores.error() if scores else None for scores in (train, test))
    return np.nan if on_train is None else on_train, np.nan if on_test is None else on_test


def draw_degree_chart(
    analysis: Analysis, canvas: Canvas, hand_errors: Errors | None, *, names_best: bool
) -> None:
    """The errors of each degree's best fit. Without `hand_errors`, you are at this degree's."""
    degree = analysis.model.degree or 0
    last = max(min(max(degree + 2, _FEWEST_DEGREES), MAX_DEGREE, len(analysis.rows.train) - 2), degree)
    errors, is_complete = _errors_by_degree(analysis, last)
    here = errors[degree] if hand_errors is None else np.array(hand_errors)
    # An exact fit has no place on a log axis, and a wild one must not flatten the rest.
    usual = errors[errors > 1e-9 * errors[0, 0]]
    low, high = (float(usual.min()), float(usual.max())) if len(usual) else (1.0, 1.0)
    high = float(np.fmax.reduce([min(high, 1e3 * low), *here]))
    log = high > _WIDE_RANGE * low
    name = "RMSE" if analysis.objective.is_ordinary else "error"
    name += " of all groups" if analysis.is_grouped else ""
    x = Axis(-0.3, last + 0.3, "degree", whole_numbers=True)
    y = Axis(*padded(low, high, log, margin=0.08), f"{name}, log" if log else name, log)
    layers = (
        *_joined_points(errors[:, 0], y, Pen("•", Style.PLAIN), "train"),
        *_joined_points(errors[:, 1], y, Pen("○", Style.GUIDE), "test"),
        Marks(pen=Pen("◉", Style.HAND), label="you", x=np.full(2, degree), y=here),
    )
    panel = draw_picture(canvas, Picture(x, y, layers), analysis.cache)
    panel.upright(degree, Style.HAND)
    if not is_complete:
        panel.note("fitting…")
    elif names_best and np.isfinite(errors[:, 1]).any():
        panel.note(f"{np.nanargmin(errors[:, 1])} tests best")


def _errors_by_degree(analysis: Analysis, last: int) -> tuple[Floats, bool]:
    """One degree at a time, so that a large table is not copied for all of them at once."""
    errors = np.full((last + 1, 2), np.nan)
    for degree in range(last + 1):
        if (result := if_ready(partial(scored_degree, analysis, degree))) is None:
            return errors, False
        errors[degree] = errors_of(result.train, result.test)
    return errors, True


def _joined_points(errors: Floats, axis: Axis, pen: Pen, label: str) -> tuple[Layer, Layer]:
    """Straight from point to point, on either kind of axis."""
    degrees = np.arange(float(len(errors)))
    shares = through(degrees, axis.share(errors))
    line = LineLayer(pen=Pen.thin(pen.style), function=lambda x: axis.at(shares(x)))
    return line, Marks(pen=pen, label=label, x=degrees, y=errors)
