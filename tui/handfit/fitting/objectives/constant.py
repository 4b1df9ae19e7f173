"""Every y scatters alike: least squares. It also looks for signs in y that another noise model is wanted."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from handfit.fitting.objectives.objective import Objective
from handfit.fitting.objectives.scale import Scatter
from handfit.fitting.sample import Curve, Sample
from handfit.notes import Note, Severity
from handfit.remedies import remedy

COUNTS, _RELATIVE, _PROPORTION = (remedy("noise", each) for each in ("counts", "relative", "proportion"))
ROBUST_ADVICE = f"Check for a mistake, or discount wild rows with {remedy('noise', 'robust')}."
_ENOUGH_ROWS = 10_000


@dataclass(frozen=True)
class LeastSquares(Objective):
    kind = noise = "constant"
    about = "every y scatters alike: least squares"
    is_ordinary = True

    def notes(self, sample: Sample, curve: Curve, scatter: Scatter) -> Iterator[Note]:
        rows = sample.thinned(_ENOUGH_ROWS)
        if len(rows) < 8 or not _are_counts(rows) or not np.ptp(fitted := curve(rows.variables)):
            return
        dispersion = float(np.mean((rows.y - fitted) ** 2 / np.maximum(fitted, 0.5)))
        if rows.y.max() == 1:
            finding = "y is all zeros and ones, which cannot scatter alike."
            yield Note("spread", Severity.CHECK, finding, remedy=f"Fit their probability with {_PROPORTION}.")
        elif rows.y.min() <= 3 and fitted.max() > 3 * fitted.min() and 0.4 < dispersion < 3:
            finding = "y looks like small counts, whose scatter grows with their mean."
            yield Note("spread", Severity.CHECK, finding, remedy=f"If so, use {COUNTS}.")

    def advice(self, kind: str, sample: Sample, grows_with_y: bool = False) -> str:
        if kind == "outlier":
            return ROBUST_ADVICE
        if grows_with_y and _are_counts(sample.thinned(_ENOUGH_ROWS)):
            return f"If y counts events, use {COUNTS}; else try {_RELATIVE}."
        if not grows_with_y or not sample.y.all():
            return f"Give error bars with {remedy('sigma')}."
        return f"Try {_RELATIVE}."


def _are_counts(rows: Sample) -> bool:
    return bool((rows.y >= 0).all() and (rows.y == np.round(rows.y)).all())
