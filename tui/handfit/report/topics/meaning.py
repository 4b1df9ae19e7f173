"""What a fit means, in plain sentences. They say what goes with what, and never what causes what."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from handfit.analysis.cache import KEY_ROWS, Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.results.uncertainty import intervals
from handfit.analysis.rows.listing import row_label
from handfit.digits import digits_to_show, number, p_equals, percent, rung_near, squared
from handfit.fitting import Sample
from handfit.notes import Note, Severity
from handfit.report.document import Text
from handfit.report.part import Part
from handfit.report.result import Fields, Item, Placement, Section
from handfit.report.sentences import strength
from handfit.report.topics.scores import mean_only
from handfit.text import counted


class _PowerLaw(NamedTuple):
    y: str
    x: str
    factor: float
    exponent: float


def in_plain_words(part: Part) -> Iterator[Item]:
    law = None if part.fit.pooling else _power_law(part.first)
    yield Fields({"power_law": law and law._asdict()})
    if "" in part.groups:
        sentences = [*_gist(part, law), *(_lesson(part) if part.is_full else ())]
        yield Section(Placement.MEANING, list(map(Text, sentences)), "What it means")


def _gist(part: Part, law: _PowerLaw | None) -> Iterator[str]:
    """What an expert too would want said."""
    analysis = part.first
    if analysis.model.slope and analysis.binding.x:
        yield from _trend(part, analysis.binding.x, analysis.model.slope)
    for key, levels in analysis.rows.levels.items():
        yield f"Each level of {key} is compared with {levels[0]}."
    if law:
        yield f"As a power law: {law.y} = {number(law.factor)}*{law.x}^{number(law.exponent)}"
    if not analysis.model.variables and analysis.objective.is_ordinary and (s := analysis.best.noise):
        y, mean = analysis.binding.response, float(analysis.best.curve({"x": np.zeros(1)})[0])
        ends = f"{y.show(mean - 1.96 * s)} to {y.show(mean + 1.96 * s)}"
        yield f"The mean ± 1.96 S is {ends}. For differences, those are the limits of agreement."
    if not analysis.best.df:
        rows = counted(analysis.best.scores.n, "row")
        yield f"With {rows} and as many parameters, no error can be estimated."
    yield from (each.text for each in _notes_on_scatter(analysis) if each.severity == Severity.REMARK)


def _lesson(part: Part) -> Iterator[str]:
    analysis = part.first
    if analysis.model.slope and analysis.model.constant and analysis.binding.x:
        yield from _line(analysis, analysis.binding.x, analysis.model.slope, analysis.model.constant)
    elif analysis.binding.several and analysis.best.linear:
        yield "Each coefficient compares rows that are alike in the other predictors."
    yield from _size_of_misses(analysis)
    yield from _against_the_mean(part)
    if intervals(analysis).are_profiled:
        yield (
            "Each interval holds the values that fit nearly as well once all else is refitted, so it can be "
            "lopsided. Trust it over the error and p, which take the model to be linear near the fit."
        )


def _trend(part: Part, x: Quantity, slope_name: str) -> Iterator[str]:
    analysis = part.first
    y, slope = analysis.binding.response, analysis.best.values[slope_name]
    low, high = analysis.rows.train.ranges[analysis.model.variables[0]]
    stride = 1.0 if 2 <= high - low <= 200 else rung_near((high - low) / 5 or 1)
    yield (
        f"Where {x.name} is higher by {x.show_change(stride)}, {y.name} is on average "
        f"{'higher' if slope >= 0 else 'lower'} by {y.show_change(abs(slope) * stride)}."
    )
    least, most = intervals(analysis).parameters[slope_name].ci95 or (None, None)
    if least is not None and most is not None and least <= 0 <= most and not part.are_errors_off:
        yield "A slope of 0 lies within the 95% interval, so these rows may show no trend at all."


def _line(analysis: Analysis, x: Quantity, slope_name: str, constant: str) -> Iterator[str]:
    y, train, values = analysis.binding.response, analysis.rows.train, analysis.best.values
    key = analysis.model.variables[0]
    low, high = train.ranges[key]
    at_zero = (
        f"The intercept, {y.show(values[constant])}, is the fitted {y.name} where {x.name} is {x.show(0)}"
    )
    digits = digits_to_show(high, (high - low) / 100)
    reach = f"the rows span {x.show(low, digits)} to {x.show(high, digits)}"
    yield f"{at_zero}." if low <= 0 <= high else f"{at_zero}. That is an extrapolation: {reach}."
    r = analysis.r
    if r is not None and not analysis.fixed and analysis.objective.is_ordinary and len(train) > 1:
        sx, sy = (each / math.sqrt(len(train) - 1) for each in _spreads(analysis))
        yield (
            f"The slope is r*sy/sx = {number(r)}*{number(sy)}/{number(sx)} = {number(values[slope_name])}, "
            f"and the line runs through the point of means ({number(train.means[key], digits)}, "
            f"{number(train.sample.mean)}). The strength of the correlation r: {strength(r)}."
        )


@cached("scoring", "rows_key")
def _spreads(analysis: Analysis) -> Work[tuple[float, float]]:
    sample = analysis.rows.train.sample
    along = Sample({}, sample.variables[analysis.model.variables[0]])
    return analysis.one_pass(lambda: (along.spread, sample.spread))


@cached("scoring", "fit_key")
def _notes_on_scatter(analysis: Analysis) -> Work[list[Note]]:
    fit, sample = analysis.best, analysis.rows.train.sample
    return analysis.one_pass(lambda: list(fit.objective.notes(sample, fit.curve, fit.scatter)))


def _size_of_misses(analysis: Analysis) -> Iterator[str]:
    fit, train = analysis.best, analysis.rows.train
    y, (low, high) = analysis.binding.response, train.y_range
    if (s := fit.scores.s(len(fit.free))) is not None and high > low:
        digits = digits_to_show(high, (high - low) / 100)
        yield (
            f"A typical row misses the curve by S = {y.show_change(s)}, which is "
            f"{number(100 * s / (high - low), 2)}% of the range of {y.name} "
            f"({y.show(low, digits)} to {y.show(high, digits)})."
        )
    if fit.exact or len(train) > 10 * KEY_ROWS:  # among very many rows one always misses widely
        return
    residuals = fit.objective.residuals(train.sample, fit.curve).raw
    place = int(np.argmax(np.abs(residuals)))
    name = row_label(analysis.table, analysis.workspace.extras.label, int(train.rows[place]))
    miss = residuals[place]
    side = "above" if miss > 0 else "below"
    yield f"The largest miss is {name}, which lies {y.show_change(abs(float(miss)))} {side} the curve."


def _against_the_mean(part: Part) -> Iterator[str]:
    analysis, fit = part.first, part.fit.first
    r2, test = fit.scores.r2, mean_only(analysis)
    if r2 is None:
        yield f"{analysis.binding.response.name} does not vary, so R² is undefined."
    elif analysis.model.variables:
        gain = f"removes {percent(r2)} of that" if r2 >= 0 else "does worse than that"
        if test.p is not None and not part.are_errors_off:
            gain += f" (F = {number(test.f)}, {p_equals(test.p)})"
        label, baseline = fit.objective.loss_label, squared(fit.scores.root_baseline)
        article = "an" if label == "SSE" else "a"
        yield f"Guessing the mean gives {article} {label} of {baseline}. The model {gain}."


def _power_law(analysis: Analysis) -> _PowerLaw | None:
    """A straight line between two logarithms, wherever the logarithms were written."""
    binding, model = analysis.binding, analysis.model
    x, key, y = binding.x, binding.x_key, binding.response.expression
    if not (y and y.log_base and x and key and len(x.columns) == 1 and x.levels is None):
        return None
    if len(model.parameters) > 2 or not model.is_linear(model.parameters):
        return None
    column, along = x.columns[0], x.as_expression()
    raw = np.array([1.0, 2.0, 4.0, 8.0])
    with np.errstate(all="ignore"):
        logs = analysis.best.curve({key: along.evaluate({column: raw})}) * math.log(y.log_base)
        exponents, factor = np.diff(logs) / math.log(2), np.exp(logs[0])
    if not 0 < factor < math.inf or not np.allclose(exponents, exponents[0], rtol=1e-9, atol=0):
        return None
    return _PowerLaw(y.inner.text, column, float(factor), float(exponents[0]))
