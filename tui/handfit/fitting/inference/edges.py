"""The checks of the ends of y's range: readings that pile up there, and a curve that is held there."""

import math
from collections.abc import Iterator

import numpy as np

from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.distributions import chi2_p
from handfit.fitting.inference.leverage import weighted_basis
from handfit.fitting.objectives.censored import is_beyond
from handfit.fitting.sample import Sample
from handfit.notes import Note, Severity
from handfit.remedies import remedy

_LEVEL = 0.001  # at each end
_FEWEST_PILED = 3
_MOST_ROWS = 10_000
_REFERENCE_VALUES = (0, 1, 100)  # which the controls of normalised data have by definition
_LEAST_LEVERAGE = 1e-4


def clipped(fit: GroupFit, sample: Sample, among: int) -> Iterator[Note]:
    """More readings at the highest or the lowest value than rounding would put there."""
    if fit.objective.is_discrete:
        return
    beyond = is_beyond(sample)
    for word, end in (("highest", float(sample.y.max())), ("lowest", float(sample.y.min()))):
        places = np.flatnonzero((sample.y == end) & ~beyond)
        if len(places) < _FEWEST_PILED:
            continue
        is_one_setting = not any(np.ptp(each[places]) for each in sample.variables.values())
        if is_one_setting and end in _REFERENCE_VALUES:
            continue
        # Poisson's chance of so many more beside the first.
        p = 1 - chi2_p(2 * _expected_at(fit, sample, end), 2 * (len(places) - 1))
        advice = f"If that is the limit of the instrument, state it with {remedy('limits')}."
        if end == 0 and word == "lowest" and (sample.y == np.round(sample.y)).all():
            advice = (
                f"If y counts events, use {remedy('noise', 'counts')}; if 0 is a limit, {remedy('limits')}."
            )
        if p * among < _LEVEL:
            yield Note(
                "clipped",
                Severity.CHECK,
                f"{{count:#reading}} are piled at the {word} value, {{value:7}}, "
                "so the fit and its errors are off.",
                {"count": len(places), "value": end, "p": p},
                advice,
            ).at_rows(places.tolist())


def _expected_at(fit: GroupFit, sample: Sample, value: float) -> float:
    """How many readings the fit would have rounded to this value, by the finest step between any two."""
    from scipy.special import ndtr

    rows = sample.thinned(_MOST_ROWS)
    steps, fitted = np.diff(np.unique(rows.y)), fit.curve(rows.variables)
    given = rows.given if rows.sigma is None else {**rows.given, "sigma": rows.sigma}
    if not len(steps) or (sigma := fit.objective.reading_sigma(fitted, given)) is None or not fit.noise:
        return math.inf
    # The step beside the pile counts too, since a logarithm or a rounding to so many digits stretches it.
    step = max(float(steps.min()), float(steps[:3].min() if value <= rows.y.min() else steps[-3:].min()) / 4)
    below, above = (ndtr((value + each * step - fitted) / (fit.noise * sigma)) for each in (-0.5, 0.5))
    return float(np.nansum(above - below)) * len(sample) / len(rows)


def held_at_edge(fit: GroupFit, sample: Sample) -> Iterator[Note]:
    """A tail that only fades away is at the edge too, but no change of the parameters would move it."""
    places = np.flatnonzero(fit.objective.at_edge(sample, fit.curve))
    if not len(places):
        return
    leverages = (weighted_basis(fit, sample.take(places)) ** 2).sum(axis=0)
    if held := places[leverages > _LEAST_LEVERAGE / len(places)].tolist():
        yield Note(
            "influence",
            Severity.CHECK,
            "At {rows} the curve is held at {edges}, since a mean cannot go beyond that. So the errors and p "
            "are rough.",
            {"edges": tuple(f"{each:g}" for each in np.unique(sample.y[held])), "count": len(held)},
            "Go by the intervals, or choose a model that cannot cross it.",
        ).at_rows(held)
