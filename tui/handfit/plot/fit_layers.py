"""What a curve adds to a scatter besides itself: a square on each residual, and its 95% bands."""

from functools import partial

import numpy as np

from handfit.analysis.results.plot_space import PlotSpace
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats, Ints
from handfit.fitting import Curve, GroupFit, bands
from handfit.plot.canvas import Glyphs, Style
from handfit.plot.overlays import filled_band, squares
from handfit.plot.panel import Panel

_SOME_SQUARES = 9
ALL_SQUARES = 24  # with more rows than this, only some get a square


def draw_squares(panel: Panel, space: PlotSpace, subset: Subset, curve: Curve) -> None:
    rows, line = subset.thinned, space.line(curve)
    x, y = space.points(rows, curve)
    across = panel.x.share(x)
    if len(rows) > ALL_SQUARES:
        chosen = _spread_out(across, min(max(panel.width // 6, 3), _SOME_SQUARES))
        x, y, across = x[chosen], y[chosen], across[chosen]
        panel.note(f"{len(chosen)} of {len(subset):,} squares")
    if panel.y.log:
        panel.note("log y distorts areas")
    fitted, further = line(x), line(panel.x.at(across + 0.05))
    up, level = panel.y.share(y), panel.y.share(fitted)
    outlines, insides = squares(across, up, level, further > fitted, panel.width, panel.height)
    panel.shade(insides, Style.RESIDUAL_AREA)
    panel.stroke(outlines, Style.RESIDUAL)


def _spread_out(across: Floats, count: int) -> Ints:
    """The rows nearest to evenly spaced places along the axis."""
    places = (np.arange(count) + 0.5) / count
    return np.unique(np.nan_to_num(np.abs(across - places[:, None]), nan=np.inf).argmin(axis=1))


def band_layers(panel: Panel, space: PlotSpace, best: GroupFit) -> tuple[Glyphs, Glyphs]:
    """The confidence band is filled, and the prediction band is a line on either side."""

    def edge(end: int, x: Floats) -> Floats:
        interval = bands(best, space.variables(x)).pi95
        return np.full(len(x), np.nan) if interval is None else np.asarray(interval[end])

    edges = panel.curve(partial(edge, 0), arrows=False) | panel.curve(partial(edge, 1), arrows=False)
    inner = bands(best, space.variables(panel.dot_columns)).ci95
    if inner is None:
        return np.zeros_like(edges), edges
    return filled_band(panel.y.share(inner[0]), panel.y.share(inner[1]), panel.height), edges
