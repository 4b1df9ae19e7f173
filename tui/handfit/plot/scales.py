"""How an analysis maps to a picture: the two axes of its scatter, and the looks of its groups."""

import numpy as np

from handfit.analysis.core import Analysis
from handfit.analysis.results.plot_space import PlotSpace, plotted_subsets
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.data import Column
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import SERIES_STYLES, Canvas
from handfit.plot.panel import LegendEntry
from handfit.plot.points import GROUP_GLYPHS
from handfit.workspace import Range


def scene_axes(analysis: Analysis, space: PlotSpace) -> tuple[Axis, Axis]:
    """They depend on the rows and the zoom alone, so they hold still while you nudge."""
    extras, look = analysis.workspace.extras, analysis.workspace.look
    return (
        _axis(analysis, space, "x", log=extras.log_x and not space.levels, zoom=look.zoom_x),
        _axis(analysis, space, "y", log=extras.log_y, zoom=look.zoom_y),
    )


def groups_of(analysis: Analysis, subset: Subset) -> Floats | None:
    """Each row's group for colouring. A test file's groups are its own, so it is not coloured."""
    column = _colours(analysis)
    if column is None or subset.table.fingerprint != analysis.table.fingerprint:
        return None
    return column.values[subset.rows]


def group_names(analysis: Analysis) -> list[str]:
    column = _colours(analysis)
    names = list(column.levels[: len(GROUP_GLYPHS) + 1]) if column else []
    if len(names) > len(GROUP_GLYPHS):
        names[len(GROUP_GLYPHS) - 1 :] = ["others"]
    return names


def group_legend(analysis: Analysis, canvas: Canvas) -> list[LegendEntry]:
    glyphs = "⠶" * len(GROUP_GLYPHS) if canvas.colour and not canvas.seven_bit else GROUP_GLYPHS
    return list(zip(glyphs, group_names(analysis), SERIES_STYLES, strict=False))


def _colours(analysis: Analysis) -> Column | None:
    name = analysis.workspace.extras.colour
    column = analysis.table.find(name) if name else None
    return column if column and column.kind == "text" else None


def _axis(analysis: Analysis, space: PlotSpace, which: str, *, log: bool, zoom: Range | None) -> Axis:
    if which == "x":
        (low, high), label, quantity, levels = space.x_range, space.x_label, space.x, space.levels
    else:
        (low, high), label, quantity, levels = space.y_range, space.y_label, space.y, None
    log, has_zero = log and high > 0, False
    if log and low <= 0:
        low, has_zero = _positive_end(analysis, space, which, high)
    if zoom and zoom[0] < zoom[1] and (zoom[1] > 0 or not log):
        start = min(low, zoom[1] / 10) if log and zoom[0] <= 0 else zoom[0]
        limits, has_zero = padded(start, zoom[1], log, margin=0), has_zero and zoom[0] <= 0
    else:
        through_origin = analysis.model.slope and not analysis.model.constant
        limits = padded(0.0 if through_origin and not log and 0 < low < high - low else low, high, log)
    return Axis(
        *limits,
        label=f"{label}, log scale" if log else label,
        log=log,
        clock=quantity.clock if quantity else None,
        levels=levels,
        has_zero=has_zero,
    )


def _positive_end(analysis: Analysis, space: PlotSpace, which: str, high: float) -> tuple[float, bool]:
    """The least positive value of any row on the plot, and whether there is a zero."""
    subsets = plotted_subsets(analysis)

    def values(subset: Subset) -> Floats:
        return subset.sample.y if which == "y" else space.horizontal(subset, lambda: subset.sample.y)

    def run() -> tuple[float, bool]:
        each = [values(subset) for subset in subsets]
        least = min(float(np.min(found, where=found > 0, initial=high)) for found in each)
        return least, any((found == 0).any() for found in each)

    return analysis.measure(("least positive", analysis.all_rows_key, space.key, which), run)
