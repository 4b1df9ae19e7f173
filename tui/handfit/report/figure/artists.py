"""Each kind of layer as matplotlib's artists."""

from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox, TransformedBbox

from handfit.arrays import Floats
from handfit.plot.axis import BREAK_SHARE, ZERO_SHARE, Axis
from handfit.plot.layers import (
    Band,
    Layer,
    LineLayer,
    Marks,
    Misses,
    Pen,
    Picture,
    Places,
    PlotSeries,
    PointLayer,
)
from handfit.plot.row_marks import ROWS
from handfit.report.figure.wording import typeset
from handfit.workspace import Range

_MARKERS = "o^sDvPX<"
_UP = np.array([(0, 9), (5, 1), (1, 1), (1, -9), (-1, -9), (-1, 1), (-5, 1), (0, 9)])
_ARROWS = {"↑": _UP, "↓": -_UP}  # matplotlib has none
_DASHES = "-", (0, (5, 1.2)), (0, (5, 1, 1, 1)), (0, (2, 1))  # so that curves differ in grey too
_CROWDED, _MANY = 200, 5_000  # rows: from which points are smaller, and from which they are an image
_PALEST = 0.88  # of a scale of colours, that still shows on white
_SAMPLES = 1_501  # along a curve that has a whole figure's width


def draw_layers(plot: Axes, picture: Picture, scale: float = 1.0) -> None:
    """`scale` shrinks the points and lines of a small panel."""
    rows = {each: each.read(True) for each in picture.layers if isinstance(each, PointLayer)}
    count = sum(len(places.x) for places in rows.values())
    size = scale * (
        0.3 if count > _MANY else 0.6 if count > 2 * _CROWDED else 0.75 if count > _CROWDED / 2 else 1
    )
    y = picture.y
    for layer in picture.layers:
        if isinstance(layer, PointLayer):
            _draw_points(plot, layer, rows[layer], picture, size=size, count=count)
        elif isinstance(layer, Marks):
            look = _marker(layer.pen, layer.series, max(size, 0.7 * scale))
            plot.plot(placed(picture.x, layer.x), placed(y, layer.y), zorder=4, **look)
        elif isinstance(layer, LineLayer):
            x, places = _samples(picture.x, layer.span, scale)
            plot.plot(
                places, _near(y, x, layer.function(np.nan_to_num(x))), **_stroke(layer.pen, layer.series)
            )
        elif isinstance(layer, Band):
            x, places = _samples(picture.x, layer.span, scale / 4)
            low, high = (np.where(np.isnan(x), np.nan, edge) for edge in layer.edges(np.nan_to_num(x)))
            if layer.is_filled:
                low, high = (np.clip(edge, float(y.at(-1)), float(y.at(2))) for edge in (low, high))
                plot.fill_between(places, low, high, **_filling(layer.series))
            else:
                plot.plot(
                    places, _near(y, x, low), places, _near(y, x, high), **_stroke(layer.pen, layer.series)
                )
        elif isinstance(layer, Misses):
            some = layer.points.read(False)
            plot.vlines(
                placed(picture.x, some.x), some.y, layer.function(some.x), layer.pen.ink, linewidth=0.5
            )
    for line in plot.lines:
        line.set_linewidth(line.get_linewidth() * scale)
    _set_axes(plot, picture.x, y, ticks=7 if scale == 1 else 3)


def handle_of(layer: Layer, has_series: bool) -> Any:
    """What stands for it in a legend. Where each series has its own colour, that is grey."""
    pen = (
        replace(layer.pen, ink="grey")
        if layer.series or (has_series and isinstance(layer, PointLayer) and not layer.is_background)
        else layer.pen
    )
    if isinstance(layer, Band) and layer.is_filled:
        return Patch(**_filling(None))
    if isinstance(layer, Band | LineLayer):
        return Line2D([], [], **_stroke(pen, None))
    point = Line2D([], [], **_marker(pen, None))
    if isinstance(layer, PointLayer) and not layer.is_background:
        return Line2D(
            [], [], linestyle="", marker="|", markersize=8, markeredgewidth=0.6, color=point.get_color()
        ), point
    return point


def series_handle(series: PlotSeries, has_curve: bool) -> Line2D:
    look = _marker(ROWS, series)
    return Line2D([], [], **(look | _stroke(ROWS, series) if has_curve else look))


def colour_of(series: PlotSeries) -> Any:
    if series.shade is not None:
        return matplotlib.colormaps[matplotlib.rcParams["image.cmap"]](_PALEST * series.shade)
    colours = matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", ["black"])
    return colours[series.number % len(colours)]


def placed(axis: Axis, values: Floats) -> Floats:
    """On a broken log axis, zero is drawn at a small positive number."""
    return np.where(values == 0, axis.at(ZERO_SHARE), values) if axis.has_zero else values


def _draw_points(
    plot: Axes, layer: PointLayer, places: Places, picture: Picture, *, size: float, count: int
) -> None:
    """`count` is of all the points on the plot. In a crowd they are pale, so that a curve stands out."""
    for code, series in enumerate(layer.palette or [layer.series]):
        chosen = slice(None) if places.codes is None else places.codes == code
        look = _marker(layer.pen, series, size)
        look["alpha"] = 0.3 if count > _MANY else 0.6 if count > _CROWDED else 1
        look["rasterized"], look["zorder"] = count > _MANY, 0.5 if layer.is_background else 2.2
        x, y = placed(picture.x, places.x[chosen]), placed(picture.y, places.y[chosen])
        bars = [
            None if each is None or count > _MANY else each[chosen] for each in (places.bars, places.x_bars)
        ]
        if all(each is None for each in bars):
            plot.plot(x, y, **look)
        else:
            plot.errorbar(
                x, y, bars[0], bars[1], elinewidth=0.6, capsize=1.3 * size * (count <= _CROWDED), **look
            )


def _marker(pen: Pen, series: PlotSeries | None, scale: float = 1.0) -> dict[str, Any]:
    """Rows take the first colour of the style."""
    own = series or (PlotSeries("", 0) if pen.ink == ROWS.ink else None)
    number = 0 if not own else own.number + own.number // len(_MARKERS)
    return {
        "linestyle": "",
        "marker": _MARKERS[number % len(_MARKERS)]
        if own and pen.marker == "o"
        else _ARROWS.get(pen.marker, pen.marker),
        "markersize": matplotlib.rcParams["lines.markersize"] * pen.weight * scale,
        "markeredgewidth": 0.6,
        "markeredgecolor": "auto" if pen.is_hollow or pen.marker != "o" else "none",
        "fillstyle": "none" if pen.is_hollow else "full",
        "color": colour_of(own) if own else pen.ink,
    }


def _stroke(pen: Pen, series: PlotSeries | None) -> dict[str, Any]:
    """The fitted curve lies above the points, which would hide it where they are dense."""
    is_main = pen.weight >= 1
    has_own_dashes = is_main and series and series.shade is None
    return {
        "color": colour_of(series) if series else pen.ink,
        "linestyle": _DASHES[series.number % len(_DASHES)] if series and has_own_dashes else pen.dashes,
        "linewidth": matplotlib.rcParams["lines.linewidth"] * pen.weight,
        "zorder": 3 if is_main else 1.5,
    }


def _filling(series: PlotSeries | None) -> dict[str, Any]:
    return {"color": colour_of(series) if series else "black", "alpha": 0.17, "linewidth": 0}


def _samples(axis: Axis, span: Range | None, scale: float) -> tuple[Floats, Floats]:
    """Where to evaluate a curve, and where to draw those values."""
    start, end = np.nan_to_num(axis.share(np.array(span)), nan=0).clip(0, 1) if span else (0, 1)
    shares = np.linspace(0 if axis.has_zero and start <= ZERO_SHARE else start, end, int(_SAMPLES * scale))
    x = axis.sample(shares)
    return np.where(abs(x - x.round()) > 0.3, np.nan, x) if axis.levels else x, axis.at(shares)


def _near(axis: Axis, x: Floats, values: Floats) -> Floats:
    """Blank far off the plot, so that the two sides of a pole are not joined."""
    return np.where((np.abs(axis.share(values) - 0.5) < 1.5) & ~np.isnan(x), values, np.nan)


def _set_axes(plot: Axes, x: Axis, y: Axis, ticks: int) -> None:
    for axis, ruler, set_scale in ((x, plot.xaxis, plot.set_xscale), (y, plot.yaxis, plot.set_yscale)):
        if axis.log:
            set_scale("log")
        is_small = ticks < 7
        if axis.log or axis.levels or (axis.clock and axis.clock.is_date) or is_small:
            found = axis.ticks(min(ticks, 4) if axis.clock else ticks)
            ruler.set_ticks(
                placed(axis, np.array([value for value, _ in found])), [typeset(text) for _, text in found]
            )
            ruler.set_tick_params(which="minor", label1On=False)
    plot.set(xlim=(float(x.at(0)), x.high), ylim=(float(y.at(0)), y.high))
    for axis, ruler, place in ((x, plot.xaxis, (BREAK_SHARE, 0.0)), (y, plot.yaxis, (0.0, BREAK_SHARE))):
        if axis.log:
            ruler.set_ticks(
                [each for each in ruler.get_minorticklocs() if axis.low <= each <= axis.high and ticks == 7],
                minor=True,
            )
        if axis.has_zero:
            box = {"facecolor": plot.get_facecolor(), "edgecolor": "none", "pad": 0}
            plot.text(
                *place, "//", transform=plot.transAxes, ha="center", va="center", bbox=box, size="small"
            )
    if y.has_zero:  # run on past the break, a curve would seem to reach zero
        above = TransformedBbox(Bbox.from_extents(0, BREAK_SHARE, 1, 1), plot.transAxes)
        for drawn in (*plot.collections, *(each for each in plot.lines if each.get_linestyle() != "None")):
            drawn.set_clip_box(above)
