"""The checks that read all the residuals together: shape, spread, subjects and serial.

One fault makes several patterns, as subjects make bends by chance. Each check allows for those found before.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.leverage import weighted_basis
from handfit.fitting.inference.patterns import Finding, Patterns
from handfit.fitting.sample import SUBJECT, Sample, length
from handfit.notes import Note, Severity
from handfit.remedies import remedy

_MOST_ROWS = 10_000  # show any pattern that is large enough to matter
_BEND_LEVELS = {1: 0.005, 3: 0.003, 10: 0.002}  # by the number of curves tried at once
_REPLICATES_LEVEL, _SUBJECTS_LEVEL, _SPREAD_LEVEL = 0.003, 0.005, 0.007
_SERIAL_LEVEL, _FILE_ORDER_LEVEL = 0.006, 0.003
_CLEARLY_BENT, _PERHAPS_BENT = 0.01, 0.1
_RESHAPE = "Look at the residuals, and try a model of another shape."


class Surroundings(NamedTuple):
    """What the table tells of the rows, besides what the fit reads."""

    labels: Mapping[str, Floats] = {}  # unused columns that may name subjects
    kinds: Mapping[str, Floats] = {}  # and those that may name groups
    x_name: str = "x"
    is_logarithm: bool = False  # y is one already, as a Cq is, so its scatter is no share of it


NOTHING_MORE = Surroundings()


class _Rows(NamedTuple):
    places: Ints
    sample: Sample
    patterns: Patterns


def pattern_checks(
    fit: GroupFit, sample: Sample, outliers: list[int], among: int, surroundings: Surroundings
) -> Iterator[Note]:
    def prepared(places: Ints) -> _Rows:
        rows = sample.take(places := np.setdiff1d(places, outliers))
        basis, residuals = weighted_basis(fit, rows), fit.objective.normal_scores(rows, fit.curve)
        weights = np.sqrt(fit.objective.working(rows, fit.curve).weights())
        return _Rows(places, rows, Patterns(basis, residuals / (length(residuals) or 1.0), weights, among))

    n, model = len(sample), fit.model
    rows = run = prepared(np.arange(0, n, -(-n // _MOST_ROWS)))
    if rows.patterns.df < 3:
        return
    if n > _MOST_ROWS:  # rows that were picked far apart are no neighbours
        run = prepared(np.arange(_MOST_ROWS) + (n - _MOST_ROWS) // 2)
    fitted = fit.curve(rows.sample.variables)
    numeric = [rows.sample.variables[key] for key in model.variables if key not in model.text_variables]
    key = model.variables[0] if len(numeric) == len(model.variables) == 1 else None
    axes, degree = (numeric, len(fit.free) - 1) if key else ([*numeric, fitted] if model.variables else [], 1)
    if SUBJECT in sample.given:  # its errors allow for any pattern within a subject
        p = _bend_of_subjects(rows.patterns, axes, degree, rows.sample.given[SUBJECT])
        yield from [_bend(p)] if p < sum(_BEND_LEVELS.values()) else []
        return

    shape = _shape(rows.patterns, axes, degree)
    serial = _serial_along(run, key, degree if shape else None) if key else None
    if serial and shape:
        shape = _shape(rows.patterns, axes, degree, serial.size)
    shape, subjects = _with_subjects(rows, axes, degree, shape, surroundings, is_serial=bool(serial))
    if not (serial or shape or subjects):
        serial = _serial_in_file(run, key)

    yield from filter(None, (shape, subjects))
    if model.variables and not shape and not subjects:
        is_bent = key and not _is_monotone(fitted[np.argsort(numeric[0])])
        yield from _spread(fit, rows, fitted, numeric[0] if is_bent else None, surroundings)
    if serial:
        yield _check(
            "serial",
            "Neighbouring rows err together (r = {r:2}, {p:p}), so the errors are too small.",
            _serial_advice(run, surroundings),
            r=serial.size,
            p=serial.p,
        )


def _check(kind: str, finding: str, advice: str, **figures: object) -> Note:
    return Note(kind, Severity.CHECK, finding, figures, advice)


def _bend(p: float) -> Note:
    return _check("shape", "The rows bend in a way that the model misses ({p:p}).", _RESHAPE, p=p)


def _shape(patterns: Patterns, axes: list[Floats], degree: int, correlation: float = 0.0) -> Note | None:
    for count, level in _BEND_LEVELS.items():
        if axes and (count == 1 or patterns.df >= 3 * count):
            p = len(axes) * min(patterns.bend(each, degree, count, min(correlation, 0.9)).p for each in axes)
            if p < level:
                return _bend(p)
    return None


def _bend_of_subjects(patterns: Patterns, axes: list[Floats], degree: int, labels: Floats) -> float:
    return min((len(axes) * patterns.bend_of_subjects(each, degree, labels).p for each in axes), default=1.0)


def _with_subjects(
    rows: _Rows, axes: list[Floats], degree: int, shape: Note | None, around: Surroundings, *, is_serial: bool
) -> tuple[Note | None, Note | None]:
    """The check of subjects, and what is left of that of the shape."""
    patterns, variables = rows.patterns, np.array(list(rows.sample.variables.values()))
    settings = np.unique(variables, axis=1, return_inverse=True)[1].ravel().astype(float)
    labels = {name: each[rows.places] for name, each in around.labels.items()}
    # A column that only names the sets of replicates is tested as they are.
    names = [name for name, each in labels.items() if _is_same_partition(each, settings)]
    labels = {name: each for name, each in labels.items() if name not in names}

    unbent = patterns
    for along in axes if shape and labels else ():
        unbent = unbent.without_bends(along, degree, 1 if unbent.df < 30 else 3)
    found = {name: unbent.together(each) for name, each in labels.items()}
    if (
        found
        and (p := len(found) * found[name := min(found, key=lambda each: found[each].p)].p) < _SUBJECTS_LEVEL
    ):
        is_bent = _bend_of_subjects(patterns, axes, degree, labels[name]) < _PERHAPS_BENT
        advice = f"If it names subjects, use {remedy('subject', name)}; else put it in the model."
        return shape if is_bent else None, _subjects("Rows with one {column}", name, p, advice)

    if not axes or (p := patterns.together(settings).p) >= _REPLICATES_LEVEL:
        return shape, None
    missed = _check(
        "shape", "The model misses the replicates by more than they scatter ({p:p}).", _RESHAPE, p=p
    )
    smoothness = min(patterns.bend_of_means(along, degree, settings).p for along in axes)
    if smoothness < _CLEARLY_BENT or is_serial or (len(variables) > 1 and not names):
        return shape or missed, None
    name = next(iter(names), around.x_name)
    advice = f"If each set is one preparation, use {remedy('subject', name)}; else try another model."
    return shape if smoothness < _PERHAPS_BENT else None, _subjects(
        "Replicates of one {column}", name, p, advice
    )


def _subjects(which: str, column: str, p: float, advice: str) -> Note:
    return _check(
        "subjects", which + " err together ({p:p}), so the errors are off.", advice, column=column, p=p
    )


def _is_same_partition(labels: Floats, others: Floats) -> bool:
    return len(np.unique(labels)) == len(np.unique(others)) == len(np.unique(labels + 1j * others))


def _spread(
    fit: GroupFit, rows: _Rows, fitted: Floats, x: Floats | None, around: Surroundings
) -> Iterator[Note]:
    heights = fitted if rows.sample.mean >= 0 else -fitted
    axes = {"the fitted value": heights, **({} if x is None else {"x": x})}
    trends = {name: rows.patterns.spread(along) for name, along in axes.items()}
    name = min(trends, key=lambda name: trends[name].p)
    if not (trend := trends[name]).p < _SPREAD_LEVEL / len(axes):
        return
    # A scatter that is a share of y grows no faster than y does.
    low, high = np.quantile(heights, [1 / 6, 5 / 6])
    may_be_share = high > max(math.sqrt(trend.size), 1.5) * low and not around.is_logarithm
    change = f"grows with {name}" if trend.size > 1 else f"shrinks as {name} grows"
    yield _check(
        "spread",
        f"The scatter {change}, by about {{factor:2}} times ({{p:p}}), so the errors are off.",
        fit.objective.advice("spread", rows.sample, bool(trend.size > 1 and name != "x" and may_be_share)),
        factor=max(trend.size, 1 / max(trend.size, 1e-9)),
        p=trend.p,
    )


def _serial_along(rows: _Rows, key: str, bent_degree: int | None) -> Finding | None:
    """A bend that was found is taken out first. Replicates have no order along x."""
    along, patterns = rows.sample.variables[key], rows.patterns
    if len(np.unique(along)) < 0.9 * len(along):
        return None
    if bent_degree is not None:
        if patterns.df < 100:
            return None
        patterns = patterns.without_bends(along, bent_degree, 2 * max(_BEND_LEVELS))
    found = patterns.serial(along)
    return found if found.p < _SERIAL_LEVEL else None


def _serial_in_file(rows: _Rows, key: str | None) -> Finding | None:
    """Unless that is the order of x. In a table sorted by y, even within groups, neighbours must be alike."""
    steps = np.diff(rows.sample.y)
    is_sorted = max((steps >= 0).mean(), (steps <= 0).mean()) > 0.9
    if is_sorted or (key and _is_monotone(rows.sample.variables[key])):
        return None
    found = rows.patterns.serial(np.arange(float(len(rows.sample))))
    return found if found.p < (_FILE_ORDER_LEVEL if key else _SERIAL_LEVEL) else None


def _serial_advice(rows: _Rows, around: Surroundings) -> str:
    """Neighbours in a file are often alike because it lists one kind after another."""
    found = {name: rows.patterns.together(each[rows.places]).p for name, each in around.kinds.items()}
    if found and found[name := min(found, key=found.__getitem__)] < _SUBJECTS_LEVEL:
        return f"They differ by {name}: fit each apart with {remedy('by', name)}, or put it in the model."
    return "Model the cycle or the drift behind that, or average runs of rows."


def _is_monotone(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())
