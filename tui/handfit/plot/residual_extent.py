"""What a plot of residuals must hold."""

from dataclasses import dataclass

import numpy as np

from handfit.analysis.rows.subset import Subset, span
from handfit.fitting import Curve, Objective
from handfit.workspace import Range


@dataclass(frozen=True)
class Extent:
    reach: float  # the largest residual; never less than rounding error, so that a perfect fit looks flat
    fitted: Range
    kind: str  # of the objective's residuals; empty if they are y − ŷ


def extent_of(subset: Subset, objective: Objective, curve: Curve) -> Extent:
    found = objective.residuals(subset.sample, curve)
    standardised = found.standardised is not found.raw and not np.array_equal(found.standardised, found.raw)
    least = 1e-6 if standardised else 100 * rounding_of(subset)
    sizes = np.abs(found.standardised)
    reach = float(np.max(sizes, where=np.isfinite(sizes), initial=least))
    return Extent(min(reach, 1e300), span(found.fitted), objective.residual_kind if standardised else "")


def rounding_of(subset: Subset) -> float:
    """The largest residual that is only rounding error."""
    return 1e-13 * max(*map(abs, subset.y_range), 1e-280)
