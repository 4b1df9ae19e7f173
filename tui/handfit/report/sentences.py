"""Estimates, columns and predictions in words, for the report and the explorer alike."""

import math

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.results.findings import own_curve
from handfit.analysis.results.prediction import (
    Estimated,
    Prediction,
    Solutions,
    hand_prediction,
    hand_solutions,
    reading_quantity,
)
from handfit.analysis.rows.responses import response_columns
from handfit.digits import digits_to_show, number, percent, to_error
from handfit.fitting import Estimate, Interval, Inversion
from handfit.fitting.splits import Split
from handfit.model import Model
from handfit.text import listing

DOUBT = "!"  # marks a group that has a note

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
    spread = "at bound" if estimate.at_bound else no_error if error is None else to_error(error, error)
    return [_rounded(estimate), spread, interval_in_words(estimate)]


def with_error(estimate: Estimate) -> str:
    if not (error := estimate.stderr):
        return number(estimate.value, 6)
    return f"{_rounded(estimate)} ± {to_error(error, error)}"


def _rounded(estimate: Estimate) -> str:
    """By its error or its interval, whichever is finer: near a bound the error may be huge."""
    arms = [abs(end - estimate.value) for end in estimate.ci95 or () if end is not None]
    return to_error(
        estimate.value, estimate.stderr and min(estimate.stderr, max(arms, default=0) or math.inf)
    )


def columns_in(analysis: Analysis) -> str:
    columns = [
        key if key == each.name and not each.unit else _meaning(key, each)
        for key, each in analysis.binding.inputs.items()
        if key != "y" or not analysis.setup.grouping.columns
    ]
    columns += [each for each in response_columns(analysis.model) if each not in analysis.binding.inputs]
    bare_first = sorted(columns, key=lambda each: each.startswith(("x is ", "y is ")))  # not "x is day, A, B"
    return f"Columns: {', '.join(bare_first) or 'each y'}."


def parameters_in(model: Model) -> str:
    return f"Parameters: {', '.join(model.parameters) or 'none'}."


def split_in_words(split: Split, subject: str = "") -> str:
    of_what = " of the subjects" if subject else ""
    words = {
        "random": f"a random {percent(split.share)}{of_what} (seed {split.seed})",
        "last": f"the last {percent(split.share)} by {split.x or 'x'}",
        "condition": f"those with {split.text}",
        "kfold": f"each of {split.folds} folds in turn (seed {split.seed})",
        "loo": "each row in turn" if not subject else f"those of each {subject} in turn",
    }
    return words.get(split.kind, f"those of {split.text.rsplit('/', 1)[-1]}")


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


def _estimate(estimate: Estimated, y: Quantity) -> str:
    if estimate.y is None:
        return "undefined"
    digits = digits_for(estimate.y, estimate.ci95)
    intervals = [(estimate.ci95, "for the mean"), (estimate.pi95, "for a new reading")]
    known = [f"{interval_of(ends, y, digits)} {what}" for ends, what in intervals if ends]
    remark = f"95%: {listing(known)}" if known else "no interval can be given"
    return f"{y.show(estimate.y, digits)} ({remark})"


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


def interval_of(ends: Interval | None, quantity: Quantity, digits: int) -> str:
    if ends is None:
        return ""
    low, high = (
        "unbounded" if end is None else quantity.show(end) if quantity.is_date else number(end, digits)
        for end in ends
    )
    return "unbounded" if ends == (None, None) else f"{low} to {high}"


def digits_for(value: float | None, ends: Interval | None) -> int:
    value = value or 0.0
    reach = min((abs(end - value) for end in ends or () if end is not None), default=0)
    return min(digits_to_show(value, reach / 10), 10)
