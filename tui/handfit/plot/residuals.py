"""Residuals as a cloud, with their histogram on the same vertical axis."""

from dataclasses import dataclass

import numpy as np

from handfit.analysis.part import Part
from handfit.analysis.projection import Curve, Projection
from handfit.arrays import Floats, Ints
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


def largest_residual(part: Part, curve: Curve) -> float:
    """Never less than rounding error, so that a perfect fit shows as flat and not as noise."""
    with np.errstate(all="ignore"):
        sizes = np.abs(part.sample.y - curve(part.sample.variables))
    return min(max(float(np.max(sizes, where=np.isfinite(sizes), initial=0)), 100 * _rounding(part)), 1e300)


def spread_of(
    part: Part, curve: Curve, along: Projection | None, panel: Panel, groups: Floats | None
) -> Spread:
    """Against the projection's x, or without one against ŷ."""
    fitted = curve(part.sample.variables)
    with np.errstate(all="ignore"):
        residuals = part.sample.y - fitted
    x = along.horizontal(part, lambda: fitted) if along else fitted
    cloud = bin_points(x, residuals, (panel.x, panel.y), panel.width, panel.height, groups)
    counts, _ = np.histogram(residuals[np.isfinite(residuals)], panel.height, (panel.y.low, panel.y.high))
    above, below = int((residuals > _rounding(part)).sum()), int((residuals < -_rounding(part)).sum())
    on = int((np.abs(residuals) <= _rounding(part)).sum())
    return Spread(cloud, counts[::-1], above, below, on, len(part) - cloud.count)


def draw_histogram(canvas: Canvas, counts: Ints) -> None:
    most = max(int(counts.max()), 1)
    for row, count in enumerate(counts.tolist()):
        halves = -(-count * 2 * (canvas.width - 1) // most)
        canvas.put(0, row, "█" * (halves // 2) + "▌" * (halves % 2), Style.RESIDUAL)


def _rounding(part: Part) -> float:
    return 1e-13 * max(*map(abs, part.y_range), 1e-280)
