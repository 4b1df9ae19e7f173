"""Reads the residuals as a careful colleague would, and says what to try.

The levels of the tests add up to under one in twenty, which is how often they may speak of sound data.
"""

from collections.abc import Iterator

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.leverage import Extremes, Outlier, weighted_basis
from handfit.fitting.inference.patterns import Finding, Patterns
from handfit.fitting.sample import Sample, length
from handfit.notes import Note, Severity
from handfit.progress import Progress, unwatched

_MOST_ROWS = 10_000  # show any pattern that is large enough to matter
_BEND_LEVELS = {1: 0.005, 3: 0.003, 10: 0.002}  # by the number of curves tried at once
_LACK_OF_FIT_LEVEL, _SPREAD_LEVEL, _SERIAL_LEVEL = 0.003, 0.007, 0.006
_ROUNDING = 1e-7


@np.errstate(all="ignore")
def run_checks(
    fit: GroupFit, sample: Sample, progress: Progress = unwatched, *, among: int = 1
) -> list[Note]:
    """A group that is one `among` several of a pooled fit speaks less."""
    own = [
        each
        for each in fit.objective.notes(sample, fit.curve, fit.scatter)
        if each.severity == Severity.CHECK
    ]
    if fit.df < 2 or fit.exact or not (fit.scores.root_loss or 0) > _ROUNDING * fit.scores.root_baseline:
        return own
    if (discounted := fit.objective.discounted(sample, fit.curve)) is not None:
        places = np.flatnonzero(discounted).tolist()
        is_rest_exact = not fit.scatter.root > _ROUNDING * fit.scores.root_baseline
        in_rest = [] if is_rest_exact else _patterns(fit, sample, places, among)
        return [*in_rest, *([_discounting(places)] if places else []), *own]

    extremes = Extremes(fit, sample, progress)
    outliers = extremes.outliers(among)
    is_spread_explained = any(each.kind == "spread" for each in own)
    patterns = [
        each
        for each in _patterns(fit, sample, [each.place for each in outliers], among)
        if not (each.kind == "spread" and is_spread_explained)
    ]
    if any(each.kind in ("shape", "spread") for each in (*patterns, *own)):
        outliers = [each for each in outliers if abs(each.t) > 10]  # lesser ones are part of that pattern
    deciding = [each.place for each in outliers if each.leverage > 0.5]
    if not deciding and extremes.decides_alone():
        deciding = [extremes.most_leveraged]
    rows = [_outlying(outliers, fit.objective.advice("outlier", sample))] if outliers else []
    if deciding:
        advice = "Check it, and measure near it, or see what the fit says without it."
        rows.append(_check("influence", "The fit rests on {rows} alone.", advice).at_rows(deciding[:1]))
    return [*patterns, *rows, *own]


def _check(kind: str, finding: str, advice: str = "", **figures: object) -> Note:
    return Note(kind, Severity.CHECK, finding, figures, advice)


def _discounting(places: list[int]) -> Note:
    finding = "The fit discounts {count:#row} far from the curve: {rows}."
    return _check("outlier", finding, count=len(places), discounted=True).at_rows(places)


def _outlying(outliers: list[Outlier], advice: str) -> Note:
    t, finding = outliers[0].t, "{count:#row} lie far from the curve of the others: {rows}."
    if len(outliers) == 1:
        how_far, side = "{t:2} standard errors" if abs(t) < 1000 else "far", "above" if t > 0 else "below"
        finding = f"One row lies {how_far} {side} the curve of the others: {{rows}}."
    note = _check("outlier", finding, advice, count=len(outliers), t=abs(t))
    return note.at_rows([each.place for each in outliers])


def _patterns(fit: GroupFit, sample: Sample, outliers: list[int], among: int) -> Iterator[Note]:
    n, model = len(sample), fit.model
    rows, patterns = _prepared(
        fit, sample, np.setdiff1d(np.arange(0, n, -(-n // _MOST_ROWS)), outliers), among
    )
    if not model.variables or patterns.df < 3:
        return
    fitted = fit.curve(rows.variables)
    numeric = [rows.variables[key] for key in model.variables if key not in model.text_variables]
    is_single = len(numeric) == len(model.variables) == 1
    axes, degree = (numeric, len(fit.free) - 1) if is_single else ([*numeric, fitted], 1)
    shape = _shape(patterns, rows, axes, degree)
    run = rows, patterns
    if n > _MOST_ROWS:  # rows that were picked far apart are no neighbours
        start = (n - _MOST_ROWS) // 2
        run = _prepared(fit, sample, np.setdiff1d(np.arange(start, start + _MOST_ROWS), outliers), among)
    serial = _serial(*run, model.variables[0] if is_single else None, degree if shape else None)
    if serial and shape:
        shape = _shape(patterns, rows, axes, degree, serial.size)
    if shape:
        yield shape
    else:
        is_bent = is_single and not _is_monotone(fitted[np.argsort(numeric[0])])
        yield from _spread(
            fit,
            rows,
            patterns,
            {
                "the fitted value": fitted if rows.mean >= 0 else -fitted,
                **({"x": numeric[0]} if is_bent else {}),
            },
        )
    if serial:
        yield _check(
            "serial",
            "Neighbouring rows err together (r = {r:2}, {p:p}), so the errors are too small.",
            "Model the cycle or the drift behind that, or average runs of rows.",
            r=serial.size,
            p=serial.p,
        )


def _spread(fit: GroupFit, rows: Sample, patterns: Patterns, axes: dict[str, Floats]) -> Iterator[Note]:
    trends = {name: patterns.spread(along) for name, along in axes.items()}
    name = min(trends, key=lambda name: trends[name].p)
    if (trend := trends[name]).p < _SPREAD_LEVEL / len(axes):
        change = f"grows with {name}" if trend.size > 1 else f"shrinks as {name} grows"
        yield _check(
            "spread",
            f"The scatter {change}, by about {{factor:2}} times ({{p:p}}), so the errors are off.",
            fit.objective.advice("spread", rows, trend.size > 1 and name != "x"),
            factor=max(trend.size, 1 / max(trend.size, 1e-9)),
            p=trend.p,
        )


def _serial(rows: Sample, patterns: Patterns, key: str | None, bent_degree: int | None) -> Finding | None:
    """Along the variable `key`, or else in the file's order. A bend that was found is taken out first."""
    along = rows.variables[key] if key else np.arange(float(len(rows)))
    # Among replicates, and in a table that is sorted by y, the file's order would make neighbours alike.
    if len(np.unique(along)) < 0.9 * len(along) or (not key and _is_monotone(rows.y)):
        return None
    if bent_degree is not None:
        if not key or patterns.df < 100:
            return None
        patterns = patterns.without_bends(along, bent_degree, 2 * max(_BEND_LEVELS))
    found = patterns.serial(along)
    return found if found.p < _SERIAL_LEVEL else None


def _shape(
    patterns: Patterns, rows: Sample, axes: list[Floats], degree: int, correlation: float = 0.0
) -> Note | None:
    advice = "Look at the residuals, and try a model of another shape."
    for count, level in _BEND_LEVELS.items():
        if count == 1 or patterns.df >= 3 * count:
            p = min(patterns.bend(along, degree, count, min(correlation, 0.9)).p for along in axes) * len(
                axes
            )
            if p < level:
                return _check("shape", "The rows bend in a way that the model misses ({p:p}).", advice, p=p)
    if (p := patterns.lack_of_fit(np.array(list(rows.variables.values()))).p) < _LACK_OF_FIT_LEVEL:
        return _check(
            "shape", "The model misses the replicates by more than they scatter ({p:p}).", advice, p=p
        )
    return None


def _prepared(fit: GroupFit, sample: Sample, places: Ints, among: int) -> tuple[Sample, Patterns]:
    rows = sample.take(places)
    basis, residuals = weighted_basis(fit, rows), fit.objective.normal_scores(rows, fit.curve)
    weights = np.sqrt(fit.objective.working(rows, fit.curve).weights())
    return rows, Patterns(basis, residuals / (length(residuals) or 1.0), weights, among)


def _is_monotone(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())
