"""What a fit means, in plain sentences. They say what goes with what, and never what causes what."""

import math
from collections.abc import Iterator

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.results.findings import Findings, own_curve
from handfit.analysis.results.prediction import (
    Estimated,
    Prediction,
    Solutions,
    hand_prediction,
    hand_solutions,
    reading_quantity,
)
from handfit.digits import digits_to_show, number, p_equals, percent, rung_near, squared, to_error
from handfit.fitting import Estimate, Interval, Inversion, LeastSquares, Sample
from handfit.fitting.splits import Split
from handfit.notes import Severity
from handfit.text import counted, listing

_STRENGTHS = ((0.9, "very strong"), (0.7, "strong"), (0.4, "moderate"), (0.1, "weak"), (0.0, "very weak"))


def strength(r: float) -> str:
    """How closely the rows follow a straight line. It says nothing of whether that could be chance."""
    return next(word for least, word in _STRENGTHS if abs(r) >= least)


def interval_in_words(estimate: Estimate) -> str:
    """Each end to the place of the error's third digit, unless it is far smaller or far larger."""

    def end(value: float | None) -> str:
        if value is None:
            return "open"
        if (
            estimate.stderr
            and abs(value) >= 0.1 * estimate.stderr
            and abs(value - estimate.value) < 1e3 * estimate.stderr
        ):
            return to_error(value, min(estimate.stderr, abs(value - estimate.value) or math.inf))
        return number(value, min(digits_to_show(value, value - estimate.value), 10) - 1)

    return " to ".join(map(end, estimate.ci95)) if estimate.ci95 else ""


def estimate_cells(estimate: Estimate, no_error: str) -> list[str]:
    """The value, its error and its interval, as a table has them."""
    error = estimate.stderr
    if estimate.fixed or (error is None and estimate.ci95 is None):
        return [number(estimate.value, 7), "fixed" if estimate.fixed else no_error, ""]
    spread = "at bound" if estimate.at_bound else to_error(error, error)
    return [to_error(estimate.value, error), spread, interval_in_words(estimate)]


def names_in(analysis: Analysis) -> str:
    """Which names are columns and which are parameters."""
    inputs = analysis.binding.inputs
    columns = [
        key if key == each.name and not each.unit else _meaning(key, each) for key, each in inputs.items()
    ]
    return f"Columns: {', '.join(columns)}. Parameters: {', '.join(analysis.model.parameters) or 'none'}."


def split_in_words(split: Split) -> str:
    words = {
        "random": f"a random {percent(split.share)} (seed {split.seed})",
        "last": f"the last {percent(split.share)} by {split.x or 'x'}",
        "condition": f"those with {split.text}",
        "kfold": f"each of {split.folds} folds in turn (seed {split.seed})",
        "loo": "each row in turn",
    }
    return words.get(split.kind, f"those of {split.text.rsplit('/', 1)[-1]}")


def meaning(findings: Findings) -> Iterator[str]:
    analysis = findings.analysis
    if analysis.model.slope and analysis.binding.x:
        yield from _line(findings, analysis.binding.x, analysis.model.slope)
    elif analysis.binding.several and findings.fit.linear:
        yield "Each coefficient compares rows that are alike in the other predictors."
    for key, levels in analysis.rows.levels.items():
        yield f"Each level of {key} is compared with {levels[0]}."
    if law := findings.power_law:
        yield f"As a power law: {law.y} = {number(law.factor)}*{law.x}^{number(law.exponent)}"
    yield from _size_of_errors(findings)
    if worst := findings.worst_miss:
        side, y = "above" if worst[1] > 0 else "below", analysis.binding.response
        yield f"The largest miss is {worst[0]}, which lies {y.show_change(abs(worst[1]))} {side} the curve."
    yield from _against_the_mean(findings)
    if findings.intervals.are_profiled:
        yield (
            "Each interval holds the values that fit nearly as well once all else is refitted, so it can be "
            "lopsided. Trust it over the error and p, which take the model to be linear near the fit."
        )


def prediction_in_words(analysis: Analysis, prediction: Prediction) -> str:
    x, y = analysis.binding.x, analysis.binding.response
    assert x is not None
    text = f"At {x.name} = {x.show(prediction.x, 10)}, {y.name} is {_estimate(prediction.fitted, y)}."
    if prediction.original:
        (name,) = y.columns
        original = Quantity(name, (name,), unit=analysis.table.column(name).unit)
        text += f" As a median, {name} is {_estimate(prediction.original, original)}."
    if hand_model := own_curve(analysis):
        text += f" {_own(analysis)} gives {y.show(hand_prediction(hand_model, prediction.x))}."
    return f"{text} This is an extrapolation." if prediction.extrapolated else text


def solutions_in_words(analysis: Analysis, result: Solutions) -> str:
    text, x = _best_solutions(analysis, result), analysis.binding.x
    if x is None or (hand_model := own_curve(analysis)) is None:
        return text
    found = [x.show(each) for each in hand_solutions(hand_model, result.reading)]
    return f"{text} {_own(analysis)} gives {listing(found, 4) or 'none'}."


def _own(analysis: Analysis) -> str:
    return "Your line" if analysis.model.slope else "Your curve"


def _best_solutions(analysis: Analysis, result: Solutions) -> str:
    x, y = analysis.binding.x, reading_quantity(analysis)
    assert x is not None
    opening = f"For {y.name} = {y.show(result.reading, 10)}"
    if not result.found:
        return f"{opening} there is none: the curve never gets there."
    if len(result.found) == 1:
        return f"{opening}, {x.name} is {_solution(result.found[0], x)}."
    each = "; ".join(_solution(found, x) for found in result.found)
    return f"{opening}, {x.name} has {len(result.found)} solutions: {each}."


def _meaning(key: str, quantity: Quantity) -> str:
    label = f"{quantity.name} ({quantity.unit})" if quantity.clock else quantity.label
    return label if key == quantity.name else f"{key} is {label}"


def _line(findings: Findings, x: Quantity, slope_name: str) -> Iterator[str]:
    analysis, values = findings.analysis, findings.fit.values
    y, train, constant = analysis.binding.response, analysis.rows.train, analysis.model.constant
    key = analysis.model.variables[0]
    slope, (low, high) = values[slope_name], train.ranges[key]
    stride = 1.0 if 2 <= high - low <= 200 else rung_near((high - low) / 5 or 1)
    yield (
        f"Where {x.name} is higher by {x.show_change(stride)}, {y.name} is on average "
        f"{'higher' if slope >= 0 else 'lower'} by {y.show_change(abs(slope) * stride)}."
    )
    least, most = findings.intervals.parameters[slope_name].ci95 or (None, None)
    if least is not None and most is not None and least <= 0 <= most:
        yield "A slope of 0 lies within the 95% interval, so these rows may show no trend at all."
    if constant is None:
        return
    at_zero = (
        f"The intercept, {y.show(values[constant])}, is the fitted {y.name} where {x.name} is {x.show(0)}"
    )
    digits = digits_to_show(high, (high - low) / 100)
    reach = f"the rows span {x.show(low, digits)} to {x.show(high, digits)}"
    yield f"{at_zero}." if low <= 0 <= high else f"{at_zero}. That is an extrapolation: {reach}."
    r = analysis.r
    if r is not None and not analysis.fixed and analysis.objective == LeastSquares() and len(train) > 1:
        along = Sample({}, train.sample.variables[key])
        spreads = analysis.measure(
            ("spreads", analysis.rows_key), lambda: (along.spread, train.sample.spread)
        )
        sx, sy = (each / math.sqrt(len(train) - 1) for each in spreads)
        yield (
            f"The slope is r*sy/sx = {number(r)}*{number(sy)}/{number(sx)} = {number(slope)}, and the line "
            f"runs through the point of means ({number(train.means[key], digits)}, "
            f"{number(train.sample.mean)}). The strength of the correlation r: {strength(r)}."
        )


def _size_of_errors(findings: Findings) -> Iterator[str]:
    analysis, fit = findings.analysis, findings.fit
    y, (low, high) = analysis.binding.response, analysis.rows.train.y_range
    if (s := fit.scores.s(len(fit.free))) is None:
        yield f"With {counted(fit.scores.n, 'row')} and as many parameters, no error can be estimated."
    elif high > low:
        digits = digits_to_show(high, (high - low) / 100)
        yield (
            f"A typical row misses the curve by S = {y.show_change(s)}, which is "
            f"{number(100 * s / (high - low), 2)}% of the range of {y.name} "
            f"({y.show(low, digits)} to {y.show(high, digits)})."
        )
    notes = fit.objective.notes(analysis.rows.train.sample, fit.curve, fit.scatter)
    yield from (each.text for each in notes if each.severity == Severity.REMARK)


def _against_the_mean(findings: Findings) -> Iterator[str]:
    r2, mean_only = findings.fit.scores.r2, findings.mean_only
    if r2 is None:
        yield f"{findings.analysis.binding.response.name} does not vary, so R² is undefined."
    elif findings.analysis.model.variables:
        gain = f"removes {percent(r2)} of that" if r2 >= 0 else "does worse than that"
        test = "" if mean_only.p is None else f" (F = {number(mean_only.f)}, {p_equals(mean_only.p)})"
        label, baseline = findings.fit.objective.loss_label, squared(findings.fit.scores.root_baseline)
        article = "an" if label == "SSE" else "a"
        yield f"Guessing the mean gives {article} {label} of {baseline}. The model {gain}{test}."


def _estimate(estimate: Estimated, y: Quantity) -> str:
    if estimate.y is None:
        return "undefined"
    digits = digits_for(estimate.y, estimate.ci95)
    intervals = [(estimate.ci95, "for the mean"), (estimate.pi95, "for a new reading")]
    known = [f"{interval_of(ends, y, digits)} {what}" for ends, what in intervals if ends]
    return y.show(estimate.y, digits) + (f" (95%: {listing(known)})" if known else "")


def _solution(found: Inversion, x: Quantity) -> str:
    digits = digits_for(found.x, found.ci95)
    remarks = [f"95%: {interval_of(found.ci95, x, digits)}" if found.ci95 else "no interval is defined"]
    if found.ci95:
        low, high = found.ci95
        if low is None or high is None:
            remarks.append("the curve is too flat to pin it down")
        elif max(found.x - low, high - found.x) > 1.5 * min(found.x - low, high - found.x):
            remarks.append("lopsided")
    if found.extrapolated:
        remarks.append("an extrapolation")
    return f"{x.show(found.x, digits)} ({', '.join(remarks)})"


def interval_of(ends: Interval, quantity: Quantity, digits: int) -> str:
    low, high = (
        "unbounded" if end is None else quantity.show(end) if quantity.is_date else number(end, digits)
        for end in ends
    )
    return "unbounded" if ends == (None, None) else f"{low} to {high}"


def digits_for(value: float, ends: Interval | None) -> int:
    reach = min((abs(end - value) for end in ends or () if end is not None), default=0)
    return min(digits_to_show(value, reach / 10), 10)
