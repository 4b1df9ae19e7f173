"""Many values piled up along an axis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.plot.axis import Axis
from handfit.plot.canvas import Canvas, Style, glyphs_of
from handfit.plot.panel import LegendEntry, Panel
from handfit.plot.points import cell_of
from handfit.text import counted

_LEAST_TOP = 8  # so that the first few values are small blocks, with room to pile up
_MARGIN = 5  # for the ticks of y, so that the bars do not shift as they grow


def draw_pile(
    canvas: Canvas, values: Floats, flagged: Mask, x: Axis, *, title: str, legend: Sequence[LegendEntry]
) -> Panel:
    """A bar to each column. One in which most values are `flagged` has a look of its own."""
    columns = canvas.width - _MARGIN - 2
    shares = x.share(values)
    inside = (shares >= 0) & (shares <= 1)
    places = cell_of(shares[inside], max(columns, 1))
    counts = np.bincount(places, minlength=max(columns, 1))
    top = max(int(counts.max()), _LEAST_TOP) * 1.05
    panel = Panel(
        canvas,
        replace(x, is_exact=True),
        Axis(0, top, is_exact=True),
        title=title,
        legend=legend,
        margin=_MARGIN,
    )
    shares = panel.x.share(values)
    inside = (shares >= 0) & (shares <= 1)
    counts = np.bincount(places := cell_of(shares[inside], panel.width), minlength=panel.width)
    is_flagged = 2 * np.bincount(places[flagged[inside]], minlength=panel.width) > counts
    eighths = np.ceil(counts / panel.y.high * 8 * panel.height).astype(int)
    filled = np.clip(eighths - 8 * np.arange(panel.height)[::-1, None], 0, 8)
    plain = glyphs_of("\0..::####" if canvas.seven_bit else "\0▁▂▃▄▅▆▇█")[filled]
    filling = _flagged_filling(canvas)
    apart = plain if filling == "█" else np.where(filled > 0, ord(filling), 0)
    panel.shade(np.where(is_flagged, 0, plain).astype(np.uint32), Style.GUIDE)
    panel.shade(np.where(is_flagged, apart, 0).astype(np.uint32), Style.RESIDUAL)
    if not inside.all():
        panel.note(f"{counted(int((~inside).sum()), 'draw')} not shown")
    return panel


def flagged_look(canvas: Canvas, meaning: str) -> LegendEntry:
    return _flagged_filling(canvas), meaning, Style.RESIDUAL


def _flagged_filling(canvas: Canvas) -> str:
    """Without colour, a bar is told apart by its filling."""
    return "X" if canvas.seven_bit else "█" if canvas.colour else "▒"


def mark_value(panel: Panel, value: float, glyph: str, style: int) -> None:
    """An upright line behind the bars, under a glyph in the top row."""
    line = panel.upright(value)
    panel.shade(line * (panel.area.glyphs == ord(" ")), style)
    if cell := panel.cell(value, panel.y.high):
        panel.area.put(*cell, glyph, style)
