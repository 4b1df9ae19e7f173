"""Small drawings of a shape, without axes."""

from collections.abc import Sequence

import numpy as np

from handfit.arrays import Floats
from handfit.plot.canvas import Canvas, braille, line_dots

_BARS, _SEVEN_BIT_BARS = "▁▂▃▄▅▆▇", '_.-"'


def sparkline(shape: Sequence[float], width: int, seven_bit: bool) -> str:
    bars = _SEVEN_BIT_BARS if seven_bit else _BARS
    levels = np.round(_heights(shape, width) * (len(bars) - 1))
    return "".join(" " if np.isnan(level) else bars[int(level)] for level in levels)


def draw_sketch(canvas: Canvas, shape: Sequence[float], style: int) -> None:
    heights = _heights(shape, 2 * canvas.width + 1).clip(0.01, 0.99)
    canvas.overlay(braille(line_dots(heights, 4 * canvas.height)), style)


def _heights(shape: Sequence[float], count: int) -> Floats:
    """Evenly spaced, from 0 for the lowest to 1 for the highest."""
    y = np.asarray(shape)[np.linspace(0, len(shape) - 1, count).round().astype(int)]
    known = y[np.isfinite(y)]
    if not len(known):
        return np.full(count, np.nan)
    low, high = known.min(), known.max()
    heights = (y - low) / (high - low) if high > low else np.full(count, 0.5)
    return np.where(np.isfinite(y), heights, np.nan)
