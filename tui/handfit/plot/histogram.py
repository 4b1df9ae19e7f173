"""Many values piled up along an axis."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.plot.axis import Axis
from handfit.plot.canvas import Canvas, Style, glyphs_of
from handfit.plot.panel import LegendEntry, Panel
from handfit.text import counted

_LEAST_TOP = 8  # so that the first few values are small blocks, with room to pile up
_LEAST_BARS = 12
_MARGIN = 5  # for the ticks of y, so that the bars do not shift as they grow


def draw_pile(
    canvas: Canvas, values: Floats, flagged: Mask, x: Axis, *, title: str, legend: Sequence[LegendEntry]
) -> Panel:
    """A bar to each column. One in which most values are `flagged` has a look of its own."""
    shares, columns = x.share(values), max(canvas.width - _MARGIN - 2, 1)
    top = max(int(np.histogram(shares, columns, (0, 1))[0].max()), _LEAST_TOP) * 1.05
    y = Axis(0, top, is_exact=True)
    panel = Panel(canvas, replace(x, is_exact=True), y, title=title, legend=legend, margin=_MARGIN)
    shares = panel.x.share(values)
    counts, flagged_counts = (
        np.histogram(each, panel.width, (0, 1))[0] for each in (shares, shares[flagged])
    )
    is_flagged = 2 * flagged_counts > counts
    eighths = np.ceil(counts / panel.y.high * 8 * panel.height).astype(int)
    filled = np.clip(eighths - 8 * np.arange(panel.height)[::-1, None], 0, 8)
    plain = glyphs_of("\0..::####" if canvas.seven_bit else "\0▁▂▃▄▅▆▇█")[filled]
    filling = _flagged_filling(canvas)
    apart = plain if filling == "█" else np.where(filled > 0, ord(filling), 0)
    panel.shade(np.where(is_flagged, 0, plain).astype(np.uint32), Style.GUIDE)
    panel.shade(np.where(is_flagged, apart, 0).astype(np.uint32), Style.RESIDUAL)
    if outside := len(values) - int(counts.sum()):
        panel.note(f"{counted(outside, 'draw')} not shown")
    return panel


def flagged_look(canvas: Canvas, meaning: str) -> LegendEntry:
    return _flagged_filling(canvas), meaning, Style.RESIDUAL


def _flagged_filling(canvas: Canvas) -> str:
    """Without colour, a bar is told apart by its filling."""
    return "X" if canvas.seven_bit else "█" if canvas.colour else "▒"


def draw_side_histogram(canvas: Canvas, counts: Ints) -> None:
    """`counts` has a figure for each row. Few values in many rows are pooled, or would make a comb."""
    rows = max(len(counts) // max(2 * math.isqrt(int(counts.sum())), _LEAST_BARS), 1)
    counts = np.add.reduceat(counts, np.arange(0, len(counts), rows)).repeat(rows)[: len(counts)]
    most = max(int(counts.max()), 1)
    for row, count in enumerate(counts.tolist()):
        whole, half = divmod(-(-count * 2 * (canvas.width - 1) // most), 2)
        canvas.put(0, row, "█" * whole + ("▌" if half else ""), Style.RESIDUAL)
