"""The only door to plotext, and the only use of its private names.

plotext aborts the whole process on a coordinate that is not finite or lies far off the canvas, so `strokes`
takes nothing on trust. A figure is not thread-safe: call this from one thread.
"""

import sys
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.plot.canvas import BRAILLE, SPACE, Glyphs, glyphs_of

Ticks = tuple[tuple[float, str], ...]


def strokes(x: Floats, y: Floats, joined: Mask, width: int, height: int) -> Glyphs:
    """A braille layer of points in dots from the bottom left, each joined or not to the one before."""
    finite = np.isfinite(x) & np.isfinite(y)
    joined = (joined & np.r_[False, finite[:-1]])[finite]
    x, y = np.clip(x[finite], 0.01, 2 * width - 0.01), np.clip(y[finite], 0.01, 4 * height - 0.01)
    if not len(x):
        return np.zeros((height, width), dtype=np.uint32)
    figure = _bare_figure(width, height)
    figure.clear.data()
    # figure.signal() copies the marker for every point, which takes six times as long as this.
    signal, marker = _plotext()._signal.signal.signal_class(len(x)), _plotext().marker("braille")
    for index, (across, up, join) in enumerate(zip(x.tolist(), y.tolist(), joined.tolist(), strict=True)):
        signal._append_point(across, up, marker)
        signal._set_connected(index, join)
    signal._set_marker(marker)
    figure.draw(signal)
    layer = _cells(figure, width, height)
    return np.where((layer == SPACE) | (layer == BRAILLE), 0, layer).astype(np.uint32)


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
    return _cells(figure, width, height).copy()


def _cells(figure: Any, width: int, height: int) -> Glyphs:
    text = figure.build().string(colorless=True).replace("\n", "")
    return glyphs_of(text).reshape(height, width)


@lru_cache(maxsize=4)
def _bare_figure(width: int, height: int) -> Any:
    figure = _new_figure(width, height)
    figure.axes(False)
    for axis, dots in (("x", 2 * width), ("y", 4 * height)):
        ruler = figure.ruler(axis)
        ruler.lim(0, dots)
        ruler.frequency(0)
        ruler.alignment(lim="edge")
    return figure


def _new_figure(width: int, height: int) -> Any:
    # plotext has no public way to make a second figure, but each terminal object owns one.
    terminal = type(_plotext().terminal)()
    terminal.limit(False, False)
    terminal._master.plot_size(width, height)
    return terminal._master


@cache
def _plotext() -> Any:
    # More than half of plotext's import goes on typesetting its own docstrings, which nobody here reads.
    manual = ModuleType("plotext._doc.doc")
    vars(manual)["docs"] = None
    sys.modules.setdefault(manual.__name__, manual)
    import plotext

    return plotext
