"""Residuals as a scatter about zero, with their histogram on the same vertical axis."""

import math
from dataclasses import dataclass

import numpy as np

from handfit.analysis.rows.subset import Subset, span
from handfit.arrays import Ints
from handfit.fitting import Curve, Objective
from handfit.plot.canvas import Canvas, Style
from handfit.workspace import Range


@dataclass(frozen=True)
class Extent:
    """What the axes must hold."""

    reach: float  # the largest residual; never less than rounding error, so that a perfect fit looks flat
    fitted: Range
    kind: str  # of the objective's residuals; empty if they are y − ŷ


_LEAST_BARS = 12


def extent_of(subset: Subset, objective: Objective, curve: Curve) -> Extent:
    found = objective.residuals(subset.sample, curve)
    standardised = found.standardised is not found.raw and not np.array_equal(found.standardised, found.raw)
    least = 1e-6 if standardised else 100 * _rounding(subset)
    sizes = np.abs(found.standardised)
    reach = float(np.max(sizes, where=np.isfinite(sizes), initial=least))
    return Extent(min(reach, 1e300), span(found.fitted), objective.residual_kind if standardised else "")


def sides_of(subset: Subset, objective: Objective, curve: Curve) -> tuple[int, int, int]:
    """How many rows lie above the curve, below it and on it."""
    raw, rounding = objective.residuals(subset.sample, curve).raw, _rounding(subset)
    return int((raw > rounding).sum()), int((raw < -rounding).sum()), int((np.abs(raw) <= rounding).sum())


def draw_histogram(canvas: Canvas, counts: Ints) -> None:
    """`counts` has a figure for each row of the canvas.

    Few values in many rows are pooled, or make a comb.
    """
    rows = max(len(counts) // max(2 * math.isqrt(int(counts.sum())), _LEAST_BARS), 1)
    counts = np.add.reduceat(counts, np.arange(0, len(counts), rows)).repeat(rows)[: len(counts)]
    most = max(int(counts.max()), 1)
    for row, count in enumerate(counts.tolist()):
        whole, half = divmod(-(-count * 2 * (canvas.width - 1) // most), 2)
        canvas.put(0, row, "█" * whole + ("▌" if half else ""), Style.RESIDUAL)


def _rounding(subset: Subset) -> float:
    return 1e-13 * max(*map(abs, subset.y_range), 1e-280)
