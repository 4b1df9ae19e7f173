"""Each kind of layer as matplotlib's artists."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, TransformedBbox
from numpy.typing import ArrayLike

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
_CROWDED, _MANY = 200, 5_000  # rows: from which points are pale, and from which they are an image
_POINT_SIZES = (_MANY + 1, 0.3), (401, 0.6), (101, 0.75), (0, 1.0)  # from so many rows
_PALEST = 0.88  # of a scale of colours, that still shows on white
_SAMPLES = 1_501  # along a curve that has a whole figure's width


def draw_layers(plot: Axes, picture: Picture, scale: float = 1.0) -> None:
    """`scale` shrinks the points and lines of a small panel."""
    rows = {each: each.read(True) for each in picture.each_of(PointLayer)}
    count, x, y = sum(len(places.x) for places in rows.values()), picture.x, picture.y
    size = scale * next(share for fewest, share in _POINT_SIZES if count >= fewest)
    for layer in picture.layers:
        match layer:
            case PointLayer():
                _draw_points(plot, layer, rows[layer], picture, size=size, count=count)
            case Marks():
                look = _marker(layer.pen, layer.series, max(size, 0.7 * scale))
                plot.plot(placed(x, layer.x), placed(y, layer.y), zorder=4, **look)
            case LineLayer():
                places, (heights,) = _sampled(x, layer.span, scale, layer.function)
                plot.plot(places, _near(y, heights), **_stroke(layer.pen, layer.series))
            case Band(is_filled=True):
                places, edges = _sampled(x, layer.span, scale / 4, layer.edges)
                plot.fill_between(places, *edges.clip(y.at(-1), y.at(2)), **_filling(layer.series))
            case Band():
                places, edges = _sampled(x, layer.span, scale / 4, layer.edges)
                plot.plot(places, _near(y, edges).T, **_stroke(layer.pen, layer.series))
            case Misses():
                some = layer.points.read(False)
                plot.vlines(placed(x, some.x), some.y, layer.function(some.x), layer.pen.ink, linewidth=0.5)
    for line in plot.lines:
        line.set_linewidth(line.get_linewidth() * scale)
    _set_axes(plot, x, y, is_small=scale < 1)


def handle_of(layer: Layer, has_series: bool) -> Any:
    """What stands for it in a legend. Where each series has its own colour, that is grey."""
    has_bars = isinstance(layer, PointLayer) and not layer.is_background  # only then are rows labelled
    pen = replace(layer.pen, ink="grey") if layer.series or (has_series and has_bars) else layer.pen
    if isinstance(layer, Band) and layer.is_filled:
        return Patch(**_filling(None))
    if isinstance(layer, Band | LineLayer):
        return Line2D([], [], **_stroke(pen, None))
    look = _marker(pen, None)
    bar: dict[str, Any] = look | {"marker": "|", "markersize": 8, "markeredgecolor": "auto"}
    return (Line2D([], [], **bar), Line2D([], [], **look)) if has_bars else Line2D([], [], **look)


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
        up, across = (None if each is None else each[chosen] for each in (places.bars, places.x_bars))
        if count > _MANY or (up is None and across is None):
            plot.plot(x, y, **look)
        else:
            plot.errorbar(x, y, up, across, elinewidth=0.6, capsize=1.3 * size * (count <= _CROWDED), **look)


def _marker(pen: Pen, series: PlotSeries | None, scale: float = 1.0) -> dict[str, Any]:
    """Rows take the first colour of the style."""
    own = series or (PlotSeries("", 0) if pen.ink == ROWS.ink else None)
    marker = _ARROWS.get(pen.marker, pen.marker)
    if own and pen.marker == "o":  # past the last colour, each gets another shape than before
        marker = _MARKERS[(own.number + own.number // len(_MARKERS)) % len(_MARKERS)]
    return {
        "linestyle": "",
        "marker": marker,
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


def _sampled(
    axis: Axis, span: Range | None, scale: float, function: Callable[[Floats], ArrayLike]
) -> tuple[Floats, Floats]:
    """Where to draw a curve or a band's two edges, and a row of heights for each."""
    start, end = np.nan_to_num(axis.share(np.array(span)), nan=0).clip(0, 1) if span else (0, 1)
    shares = np.linspace(0 if axis.has_zero and start <= ZERO_SHARE else start, end, int(_SAMPLES * scale))
    x = axis.sample(shares)
    is_gap = abs(x - x.round()) > 0.3 if axis.levels else np.isnan(x)
    return axis.at(shares), np.atleast_2d(np.where(is_gap, np.nan, function(np.nan_to_num(x))))


def _near(axis: Axis, values: Floats) -> Floats:
    """Blank far off the plot, so that the two sides of a pole are not joined."""
    return np.where(np.abs(axis.share(values) - 0.5) < 1.5, values, np.nan)


def _set_axes(plot: Axes, x: Axis, y: Axis, is_small: bool) -> None:
    plot.set(xscale="log" if x.log else "linear", yscale="log" if y.log else "linear")
    plot.set(xlim=(float(x.at(0)), x.high), ylim=(float(y.at(0)), y.high))
    for axis, ruler, place in ((x, plot.xaxis, (BREAK_SHARE, 0.0)), (y, plot.yaxis, (0.0, BREAK_SHARE))):
        if axis.log or axis.levels or (axis.clock and axis.clock.is_date) or is_small:
            ticks = dict(axis.ticks(3 if is_small else 4 if axis.clock else 7))
            ruler.set_ticks(placed(axis, np.array([*ticks])), [*map(typeset, ticks.values())])
        else:  # with no steps of 2.5, whose decimals crowd a narrow axis
            ruler.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
        if axis.log:
            minor = [each for each in ruler.get_minorticklocs() if axis.low <= each <= axis.high]
            ruler.set_ticks([] if is_small else minor, minor=True)
            ruler.set_tick_params(which="minor", label1On=False)
        if axis.has_zero:
            box = {"facecolor": plot.get_facecolor(), "edgecolor": "none", "pad": 0}
            plot.text(
                *place, "//", transform=plot.transAxes, ha="center", va="center", bbox=box, size="small"
            )
    if y.has_zero:  # run on past the break, a curve would seem to reach zero
        above = TransformedBbox(Bbox.from_extents(0, BREAK_SHARE, 1, 1), plot.transAxes)
        for drawn in (*plot.collections, *(each for each in plot.lines if each.get_linestyle() != "None")):
            drawn.set_clip_box(above)
