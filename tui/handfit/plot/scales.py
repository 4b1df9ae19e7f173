"""How an analysis maps to a picture: the two axes of its scatter."""

import numpy as np

from handfit.analysis.cache import Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.results.plot_space import PlotSpace, plot_space, plotted_subsets
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.model.presets.naming import find_preset
from handfit.plot.axis import Axis, padded
from handfit.workspace import Range


def scene_axes(analysis: Analysis, space: PlotSpace) -> tuple[Axis, Axis]:
    """They depend on the rows and the zoom alone, so they hold still while you nudge."""
    extras, look = analysis.workspace.extras, analysis.workspace.look
    return (
        _axis(analysis, space, "x", log=is_log_x(analysis) and not space.levels, zoom=look.zoom_x),
        _axis(analysis, space, "y", log=extras.log_y, zoom=look.zoom_y),
    )


def is_log_x(analysis: Analysis) -> bool:
    """Doses span decades, so a preset in the dose has a log axis unless told otherwise."""
    extras = analysis.workspace.extras
    return extras.log_x or (not extras.linear_x and _x_is_dose(analysis))


@cached("drawing", "all_rows_key")
def _x_is_dose(analysis: Analysis) -> Work[bool]:
    model = analysis.model
    preset = find_preset(model.preset, model.own_presets) if model.preset and not model.components else None
    return done(bool(preset and preset.for_log_x) and plot_space(analysis).x_range[0] >= 0)


def _axis(analysis: Analysis, space: PlotSpace, which: str, *, log: bool, zoom: Range | None) -> Axis:
    if which == "x":
        (low, high), label, quantity, levels = space.x_range, space.x_label, space.x, space.levels
    else:
        (low, high), label, quantity, levels = space.y_range, space.y_label, space.y, None
    log, has_zero = log and high > 0, False
    if log and low <= 0:
        low, has_zero = _positive_end(analysis, which, high)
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
        is_exact=bool(zoom),
        spanned=None if zoom else (0.0 if has_zero else low, high),
    )


@cached("drawing", "all_rows_key", "workspace.look.predictor")
def _positive_end(analysis: Analysis, which: str, high: float) -> Work[tuple[float, bool]]:
    """The least positive value of any row on the plot, and whether there is a zero."""
    subsets, space = plotted_subsets(analysis), plot_space(analysis)

    def values(subset: Subset) -> Floats:
        return subset.sample.y if which == "y" else space.horizontal(subset, lambda: subset.sample.y)

    def run() -> tuple[float, bool]:
        each = [values(subset) for subset in subsets]
        least = min(float(np.min(found, where=found > 0, initial=high)) for found in each)
        return least, any((found == 0).any() for found in each)

    return analysis.one_pass(run)
