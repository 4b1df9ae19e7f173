"""The intervals of many samples side by side, each of which holds the true value or misses it."""

import numpy as np

from handfit.analysis.results.experiment import Experiment
from handfit.arrays import Floats, Ints
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import Canvas, Glyphs, Style, braille
from handfit.plot.panel import LegendEntry, Panel

_FEWEST_RUNGS = 60  # before they stand further apart
_MARGIN = 6  # for the ticks of y
_ERRORS_SHOWN = 6  # either side of the truth, so that the axis holds still
_TRUTH: LegendEntry = ("⠒⠒", "true", Style.BOLD)
_HOLDS: LegendEntry = ("│", "holds it", Style.GUIDE)
_MISSES: LegendEntry = ("×", "misses", Style.WARNING)


def draw_ladder(canvas: Canvas, found: Experiment, name: str, half_widths: Floats) -> None:
    """Of the last samples, a whole number of columns apart."""
    columns = max(canvas.width - _MARGIN - 2, 1)
    spacing = max(columns // _FEWEST_RUNGS, 1)
    numbers = np.arange(len(found))[-(columns // spacing) :]
    estimates, half_widths, truth = found.figures[name][numbers], half_widths[numbers], found.truth[name]
    reach = _ERRORS_SHOWN * (found.fit.stderr.get(name) or 0.0)
    which = f"samples {numbers[0] + 1:,} to {len(found):,}" if len(found) > 1 else "samples"
    panel = Panel(
        canvas,
        Axis(0, 1, which, levels=(f"{max(len(found) - len(numbers), 0) + 1:,}",), is_exact=True),
        Axis(*padded(truth - reach, truth + reach, margin=0), name),
        title="95% intervals",
        legend=[_TRUTH, _HOLDS, _MISSES],
        margin=_MARGIN,
    )
    places = np.minimum(np.arange(len(numbers)) * spacing + spacing // 2, panel.width - 1)
    level = panel.curve(lambda x: np.full(len(x), truth))
    lows, highs = estimates - half_widths, estimates + half_widths
    misses = (lows > truth) | (highs < truth)
    holding, missing = (_bars(panel, places[each], lows[each], highs[each]) for each in (~misses, misses))
    # They share cells, so that a bar is seen to cross the line or to stop short of it.
    for layer, plain, style in (
        (level, "-", _TRUTH[2]),
        (holding, "|", _HOLDS[2]),
        (missing, "!", _MISSES[2]),
    ):
        glyphs = ord(plain) if canvas.seven_bit else holding | level | missing
        panel.shade(np.where(layer > 0, glyphs, 0).astype(np.uint32), style)
    if canvas.seven_bit:
        panel.shade(np.where((level > 0) & (holding > 0), ord("+"), 0).astype(np.uint32), _TRUTH[2])
    for place, is_above in zip(places[misses], lows[misses] > truth, strict=True):
        panel.area.put(int(place), 0 if is_above else panel.height - 1, _MISSES[0], _MISSES[2])


def _bars(panel: Panel, places: Ints, lows: Floats, highs: Floats) -> Glyphs:
    rows = 4 * panel.height
    heights = panel.y.at(1 - (np.arange(rows) + 0.5) / rows)[:, None]
    dots = np.zeros((rows, 2 * panel.width), dtype=np.bool_)
    dots[:, 2 * places] = (lows <= heights) & (heights <= highs)
    return braille(dots)
