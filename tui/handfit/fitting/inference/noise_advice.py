"""Signs in y itself that another noise model is wanted."""

import numpy as np

from handfit.fitting.objectives import LeastSquares, WeightedLeastSquares
from handfit.fitting.objectives.error_bars import are_roots_of_counts
from handfit.fitting.result import Fit
from handfit.fitting.sample import Sample
from handfit.remedies import remedy

_FEW_COUNTS = 30
_COUNTS, _RELATIVE, _PROPORTION = (remedy("noise", each) for each in ("counts", "relative", "proportion"))


def about_whole_numbers(fit: Fit, sample: Sample) -> str:
    """A sentence, if least squares is being used on successes or on small counts."""
    rows = sample.thinned(10_000)
    if fit.objective != LeastSquares() or not fit.model.variables or len(rows) < 8 or not _are_counts(rows):
        return ""
    if rows.y.max() == 1:
        return (
            f"y is all zeros and ones, which cannot scatter alike. Fit their probability with {_PROPORTION}."
        )
    fitted = fit.curve(rows.variables)
    dispersion = float(np.mean((rows.y - fitted) ** 2 / np.maximum(fitted, 0.5)))
    if rows.y.min() <= 3 and fitted.max() > 3 * fitted.min() and 0.4 < dispersion < 3:
        return f"y looks like small counts, whose scatter grows with their mean. If so, use {_COUNTS}."
    return ""


def about_roots_as_bars(fit: Fit, sample: Sample) -> str:
    if not isinstance(fit.objective, WeightedLeastSquares) or not are_roots_of_counts(sample):
        return ""
    if np.quantile(sample.thinned(10_000).y, 0.1) >= _FEW_COUNTS:
        return ""
    return f"The root of a small count is a poor error bar: it pulls the curve too low. Use {_COUNTS}."


def for_changing_spread(fit: Fit, sample: Sample, grows_with_size: bool) -> str:
    if fit.objective != LeastSquares():
        return "Try another noise model."
    if grows_with_size and _are_counts(sample.thinned(10_000)):
        return f"If y counts events, use {_COUNTS}; else try {_RELATIVE}."
    if not grows_with_size or not sample.y.all():
        return f"Give error bars with {remedy('sigma')}."
    return f"Try {_RELATIVE}."


def for_outliers(fit: Fit) -> str:
    takes_robust = type(fit.objective) in (LeastSquares, WeightedLeastSquares)
    return (
        f", or discount wild rows with {remedy('noise', 'robust')}"
        if takes_robust
        else " before you exclude any"
    )


def _are_counts(rows: Sample) -> bool:
    return bool((rows.y >= 0).all() and (rows.y == np.round(rows.y)).all())
