"""Residuals as a cloud, with their histogram on the same vertical axis."""

from dataclasses import dataclass

import numpy as np

from handfit.analysis.results.plot_space import PlotSpace
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats, Ints
from handfit.fitting import Curve, Objective
from handfit.plot.canvas import Canvas, Style
from handfit.plot.panel import Panel
from handfit.plot.points import Cloud, bin_points


@dataclass(frozen=True, eq=False)
class Spread:
    cloud: Cloud
    counts: Ints  # in each text row, from the top
    above: int
    below: int
    on: int
    outside: int


def largest_residual(subset: Subset, objective: Objective, curve: Curve) -> float:
    """Never less than rounding error, so that a perfect fit shows as flat and not as noise."""
    sizes = np.abs(objective.residuals(subset.sample, curve).raw)
    return min(max(float(np.max(sizes, where=np.isfinite(sizes), initial=0)), 100 * _rounding(subset)), 1e300)


def spread_of(
    subset: Subset,
    objective: Objective,
    curve: Curve,
    along: PlotSpace | None,
    panel: Panel,
    groups: Floats | None,
) -> Spread:
    """Against the plot's x, or without one against ŷ."""
    found = objective.residuals(subset.sample, curve)
    fitted, residuals = found.fitted, found.raw
    x = along.horizontal(subset, lambda: fitted) if along else fitted
    cloud = bin_points(x, residuals, (panel.x, panel.y), panel.width, panel.height, groups)
    counts, _ = np.histogram(residuals[np.isfinite(residuals)], panel.height, (panel.y.low, panel.y.high))
    above, below = int((residuals > _rounding(subset)).sum()), int((residuals < -_rounding(subset)).sum())
    on = int((np.abs(residuals) <= _rounding(subset)).sum())
    return Spread(cloud, counts[::-1], above, below, on, len(subset) - cloud.count)


def draw_histogram(canvas: Canvas, counts: Ints) -> None:
    most = max(int(counts.max()), 1)
    for row, count in enumerate(counts.tolist()):
        halves = -(-count * 2 * (canvas.width - 1) // most)
        canvas.put(0, row, "█" * (halves // 2) + "▌" * (halves % 2), Style.RESIDUAL)


def _rounding(subset: Subset) -> float:
    return 1e-13 * max(*map(abs, subset.y_range), 1e-280)
