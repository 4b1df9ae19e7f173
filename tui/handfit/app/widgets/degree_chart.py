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
from handfit.plot.canvas import Canvas, Glyphs, Style
from handfit.plot.panel import Panel

_TRAIN, _TEST, _YOU = ("•", "train", Style.PLAIN), ("○", "test", Style.GUIDE), ("◉", "you", Style.HAND)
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
    panel = Panel(
        canvas,
        Axis(-0.3, last + 0.3, "degree", whole_numbers=True),
        Axis(*padded(low, high, log, margin=0.08), f"{name}, log" if log else name, log),
        legend=[_TRAIN, _TEST, _YOU],
    )
    degrees = np.arange(last + 1.0)
    panel.shade(panel.upright(degree), Style.HAND)
    for column, (_, _, style) in enumerate((_TRAIN, _TEST)):
        panel.stroke(_joined(panel, degrees, errors[:, column]), style)
    for column, (glyph, _, style) in enumerate((_TRAIN, _TEST)):
        panel.marks(degrees, errors[:, column], glyph, style)
    panel.marks(np.full(2, degree), here, _YOU[0], _YOU[2])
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


def _joined(panel: Panel, degrees: Floats, errors: Floats) -> Glyphs:
    """Straight from point to point, on either kind of axis."""
    heights = panel.y.share(errors)
    return panel.curve(lambda x: panel.y.at(np.interp(x, degrees, heights, left=np.nan, right=np.nan)))
