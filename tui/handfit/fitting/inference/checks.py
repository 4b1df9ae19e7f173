"""Reads the residuals as a careful colleague would, and says what to try.

The levels of the tests add up to under one in twenty, which is how often they may speak of sound data.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.digits import number, p_equals
from handfit.fitting.inference import noise_advice
from handfit.fitting.inference.leverage import Extremes, Outlier, weighted_basis
from handfit.fitting.inference.patterns import Finding, Patterns
from handfit.fitting.objectives.robust import ScaledRobust
from handfit.fitting.problem import Problem
from handfit.fitting.result import Fit
from handfit.fitting.sample import Sample, length
from handfit.progress import Progress, unwatched
from handfit.text import counted, listing

CheckKind = Literal["shape", "spread", "outlier", "influence", "serial", "bars"]

_MOST_ROWS = 10_000  # show any pattern that is large enough to matter
_BEND_LEVELS = {1: 0.005, 3: 0.003, 10: 0.002}  # by the number of curves tried at once
_LACK_OF_FIT_LEVEL, _SPREAD_LEVEL, _SERIAL_LEVEL = 0.003, 0.007, 0.006
_ROUNDING = 1e-7
_MOST_NAMED = 1_000
LEAST_P = 1e-15  # that a check quotes


@dataclass(frozen=True)
class Check:
    kind: CheckKind
    text: str
    places: tuple[int, ...] = ()  # in the sample


@np.errstate(all="ignore")
def run_checks(
    problem: Problem,
    fit: Fit,
    name_of: Callable[[int], str] = str,
    progress: Progress = unwatched,
    *,
    among: int = 1,
) -> list[Check]:
    """`name_of` names the row at a place in the sample. One `among` several groups of a fit speaks less."""
    sample = problem.sample
    about_bars = noise_advice.about_roots_as_bars(fit, sample) or fit.objective.check_scale(fit.scatter)
    bars = [Check("bars", about_bars)] if about_bars else []
    bars += _on_the_edge(fit, sample, name_of)
    if fit.df < 2 or fit.exact or not (fit.scores.root_loss or 0) > _ROUNDING * fit.scores.root_baseline:
        return bars
    if (discounted := fit.objective.discounted(sample, fit.curve)) is not None:
        places = np.flatnonzero(discounted).tolist()
        is_rest_exact = isinstance(fit.objective, ScaledRobust) and fit.objective.is_stand_in
        in_rest = [] if is_rest_exact else _patterns(fit, sample, places, among)
        return [*in_rest, *([_discounting(places, name_of)] if places else [])]
    extremes = Extremes(fit, sample, progress)
    outliers = extremes.outliers(among)
    patterns = list(_patterns(fit, sample, [each.place for each in outliers], among))
    if text := noise_advice.about_whole_numbers(fit, sample):
        patterns = [Check("spread", text), *(each for each in patterns if each.kind != "spread")]
    if any(each.kind in ("shape", "spread") for each in patterns):
        outliers = [each for each in outliers if abs(each.t) > 10]  # lesser ones are part of that pattern
    deciding = [each.place for each in outliers if each.leverage > 0.5]
    if not deciding and extremes.decides_alone():
        deciding = [extremes.most_leveraged]
    rows = [_outlying(outliers, name_of, noise_advice.for_outliers(fit))] if outliers else []
    if deciding:
        advice = "Check it, and measure near it, or see what the fit says without it."
        rows.append(
            Check("influence", f"The fit rests on {name_of(deciding[0])} alone. {advice}", (deciding[0],))
        )
    return [*patterns, *rows, *bars]


def _on_the_edge(fit: Fit, sample: Sample, name_of: Callable[[int], str]) -> Iterator[Check]:
    if places := np.flatnonzero(fit.objective.pressed(sample, fit.curve)).tolist():
        edges = listing([f"{each:g}" for each in np.unique(sample.y[places])])
        yield Check(
            "influence",
            f"At {_named(places, name_of)} the curve is held at {edges}, since a mean cannot go beyond that. "
            "So the errors and p are rough: go by the intervals, or choose a model that cannot cross it.",
            tuple(places[:_MOST_NAMED]),
        )


def _discounting(places: list[int], name_of: Callable[[int], str]) -> Check:
    text = f"The fit discounts {counted(len(places), 'row')} far from the curve: {_named(places, name_of)}."
    return Check("outlier", text, tuple(places[:_MOST_NAMED]))


def _named(places: Sequence[int], name_of: Callable[[int], str]) -> str:
    names = [name_of(place) for place in places[:6]]
    return listing(names if len(places) <= 6 else [*names, f"{len(places) - 6:,} more"])


def _outlying(outliers: list[Outlier], name_of: Callable[[int], str], advice: str) -> Check:
    places = tuple(each.place for each in outliers)
    if len(outliers) == 1:
        far, side = number(abs(outliers[0].t), 2), "above" if outliers[0].t > 0 else "below"
        how_far = f"{far} standard errors" if abs(outliers[0].t) < 1000 else "far"
        text = f"One row lies {how_far} {side} the curve of the others: {name_of(places[0])}. Check it"
    else:
        names = _named(places, name_of)
        text = f"{len(places):,} rows lie far from the curve of the others: {names}. Check them"
    return Check("outlier", f"{text} for a mistake{advice}.", places)


def _patterns(fit: Fit, sample: Sample, outliers: list[int], among: int) -> Iterator[Check]:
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
        yield Check(
            "serial",
            f"Neighbouring rows err together (r = {number(serial.size, 2)}, {p_equals(serial.p, LEAST_P)}), "
            "so the errors are too small. Model the cycle or the drift behind that, or average runs of rows.",
        )


def _spread(fit: Fit, rows: Sample, patterns: Patterns, axes: dict[str, Floats]) -> Iterator[Check]:
    trends = {name: patterns.spread(along) for name, along in axes.items()}
    name = min(trends, key=lambda name: trends[name].p)
    if (trend := trends[name]).p < _SPREAD_LEVEL / len(axes):
        change = f"grows with {name}" if trend.size > 1 else f"shrinks as {name} grows"
        factor = number(max(trend.size, 1 / max(trend.size, 1e-9)), 2)
        yield Check(
            "spread",
            f"The scatter {change}, by about {factor} times ({p_equals(trend.p, LEAST_P)}), "
            "so the errors are off. "
            + noise_advice.for_changing_spread(fit, rows, trend.size > 1 and name != "x"),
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
) -> Check | None:
    advice = "Look at the residuals, and try a model of another shape."
    for count, level in _BEND_LEVELS.items():
        if count == 1 or patterns.df >= 3 * count:
            p = min(patterns.bend(along, degree, count, min(correlation, 0.9)).p for along in axes) * len(
                axes
            )
            if p < level:
                return Check(
                    "shape",
                    f"The rows bend in a way that the model misses ({p_equals(p, LEAST_P)}). {advice}",
                )
    if (p := patterns.lack_of_fit(np.array(list(rows.variables.values()))).p) < _LACK_OF_FIT_LEVEL:
        return Check(
            "shape",
            f"The model misses the replicates by more than they scatter ({p_equals(p, LEAST_P)}). {advice}",
        )
    return None


def _prepared(fit: Fit, sample: Sample, places: Ints, among: int) -> tuple[Sample, Patterns]:
    rows = sample.take(places)
    basis, residuals = weighted_basis(fit, rows), fit.objective.normal_scores(rows, fit.curve)
    weights = np.sqrt(fit.objective.working(rows, fit.curve).weights())
    return rows, Patterns(basis, residuals / (length(residuals) or 1.0), weights, among)


def _is_monotone(values: Floats) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())
