"""The only door to plotext, and the only use of its private names.

plotext aborts the whole process on a coordinate that is not finite or lies far off the canvas, so `strokes`
takes nothing on trust. A figure is not thread-safe: call this from one thread.
"""

from functools import cache
from typing import Any

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.plot.canvas import BRAILLE, Glyphs, glyphs_of

Ticks = tuple[tuple[float, str], ...]

_INSIDE = 0.002  # of a cell: how far within the edge a clipped point is put


def strokes(x: Floats, y: Floats, joined: Mask, width: int, height: int) -> Glyphs:
    """A braille layer of points in dots from the bottom left, each joined or not to the one before."""
    finite = np.isfinite(x) & np.isfinite(y)
    joined = (joined & np.r_[False, finite[:-1]])[finite]
    if not finite.any():
        return np.zeros((height, width), dtype=np.uint32)
    columns = np.clip(x[finite] / 2, _INSIDE, width - _INSIDE)
    rows = np.clip(height - y[finite] / 4, _INSIDE, height - _INSIDE)
    # These are the steps of figure.build() that draw a signal. The rest of it, and figure.signal(), which
    # copies the marker for every point, would take most of a key's time.
    inner = _plotext()._signal
    signal, marker = inner.signal.signal_class(len(rows)), _plotext().marker("braille")
    for index, (column, row, join) in enumerate(
        zip(columns.tolist(), rows.tolist(), joined.tolist(), strict=True)
    ):
        signal._append_point(column, row, marker)
        if join:
            signal._set_connected(index, True)
    signal._plot()
    points = signal._get_points().select_in_matrix(width, height)
    points.squash(inner.grid.grid(width, height))
    matrix = _plotext().matrix(width, height)
    matrix._insert_points(points)
    layer = _cells(matrix, width, height)
    return np.asarray(layer * (layer > BRAILLE), dtype=np.uint32)


def frame(width: int, height: int, x_ticks: Ticks, y_ticks: Ticks) -> Glyphs:
    """A box with ticks placed by share of each axis. Labels must be printable ASCII."""
    figure = _new_figure(width, height)
    for axis, ticks in (("x", x_ticks), ("y", y_ticks)):
        ruler = figure.ruler(axis)
        ruler.lim(0, 1)
        ruler.alignment(lim="edge")
        # plotext cannot take a blank label, and with no ticks at all it would change the box's size.
        places, labels = zip(*(ticks or ((0.5, "?"),)), strict=True)
        ruler.ticks([min(max(at, 1e-6), 1 - 1e-6) for at in places], [text.strip() or "?" for text in labels])
    return _cells(figure.build(), width, height).copy()


def _cells(matrix: Any, width: int, height: int) -> Glyphs:
    return glyphs_of(matrix.string(colorless=True).replace("\n", "")).reshape(height, width)


def _new_figure(width: int, height: int) -> Any:
    # plotext has no public way to make a second figure, but each terminal object owns one.
    terminal = type(_plotext().terminal)()
    terminal.limit(False, False)
    terminal._master.plot_size(width, height)
    return terminal._master


@cache
def _plotext() -> Any:
    import plotext  # slow, and `handfit fit` seldom needs it

    return plotext
