"""A picture's layers in character cells. Only those that a nudge moves are drawn again."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from handfit.analysis.cache import CHANGE_ROWS, KEY_ROWS, Cache, Work, cached, done, if_ready
from handfit.arrays import Floats
from handfit.plot.canvas import Canvas, Glyphs, Style, braille
from handfit.plot.curves import dotted, heavy, within
from handfit.plot.layers import (
    Band,
    Caption,
    Layer,
    LineLayer,
    Marks,
    Misses,
    Picture,
    Places,
    PlotSeries,
    PointLayer,
)
from handfit.plot.overlays import error_bars, filled_band, sideways_bars, squares, sticks
from handfit.plot.panel import LegendEntry, Panel
from handfit.plot.points import FEW_ROWS, SHAPES, Cloud, bin_points
from handfit.text import counted

L = TypeVar("L", bound=Layer)

SHARED_MARGIN = 7  # for the ticks of y, so that residuals stand exactly under their points
_MOST_HEAVY = 4  # curves; more would run together
_SOME_SQUARES = 9
_ALL_SQUARES = 24  # with more rows than this, only some get a square
_SPARSER = 6  # every point of a moving stand-in costs bytes on the link


@dataclass(frozen=True, eq=False)
class _OnPanel:
    """Layers, with all that their drawing depends on."""

    layers: Sequence[Layer]
    panel: Panel
    cache: Cache
    is_round: bool | None = None

    @property
    def key(self) -> Hashable:
        area = self.panel.area
        own = [
            (each.key, each.pen, each.series and each.series.style, getattr(each, "span", None))
            for each in self.layers
        ]
        return *own, self.panel.key, self.is_round, area.seven_bit, area.colour


@dataclass(frozen=True, eq=False)
class Scattered:
    cloud: Cloud
    bars: list[Glyphs]
    is_sample: bool = False  # that stands in until a worker has binned all the rows


def draw_picture(
    canvas: Canvas,
    picture: Picture,
    cache: Cache,
    *,
    title: str = "",
    margin: int = 0,
    like: Panel | None = None,
) -> Panel:
    """`like` is a plot beside it, whose kind of points it takes."""
    canvas = above_captions(canvas, picture)
    legend = legend_of(picture, canvas) if picture.has_legend else []
    panel = Panel(canvas, picture.x, picture.y, title=title, legend=legend, margin=margin)
    on_panel = partial(
        _OnPanel, panel=panel, cache=cache, is_round=like.cloud.is_round if like and like.cloud else None
    )

    def each_of(kind: type[L]) -> list[L]:
        return [each for each in picture.layers if isinstance(each, kind)]

    if behind := [each for each in each_of(PointLayer) if each.is_background]:
        panel.shade(braille(_scattered(on_panel(behind)).cloud.on_dot > 0), Style.DIM)
    for band in each_of(Band):
        panel.shade(_traced(on_panel([band])), band.style)
    points = [each for each in each_of(PointLayer) if not each.is_background]
    found = _scattered(on_panel(points)) if points else None
    for bars in found.bars if found else ():
        panel.stroke(bars, Style.DIM)
    for misses in each_of(Misses):
        if misses.shape == "squares":
            _draw_squares(panel, misses)
        else:
            heights = panel.y.share(
                misses.function(panel.x.sample((np.arange(panel.width) + 0.5) / panel.width))
            )
            panel.stroke(sticks(_scattered(on_panel([misses.points])).cloud, heights), misses.style)
    lines = each_of(LineLayer)
    if sum(each.pen.weight >= 1 for each in lines) > _MOST_HEAVY:
        lines = [replace(each, pen=replace(each.pen, weight=each.pen.weight / 2)) for each in lines]
    for line in lines:
        gives_way = line.is_background and found and found.cloud.is_round  # among dots it would be lost
        (panel.shade if gives_way else panel.stroke)(_traced(on_panel([line])), line.style)
    if found:
        is_faint = any(
            each.shape == "squares" and each.points.count > _ALL_SQUARES for each in each_of(Misses)
        )
        panel.scatter(found.cloud, faint=is_faint)
    outside = 0
    for each in each_of(Marks):
        outside += each.are_rows * panel.marks(each.x, each.y, each.pen.glyph, each.style, on_top=each.on_top)
    if found:
        _note_the_unseen(panel, found, outside + found.cloud.outside, points[0].noun)
    return panel


def draw_over_residuals(canvas: Canvas, picture: Picture, residuals: Picture | None, cache: Cache) -> Panel:
    """Returns the upper plot."""
    canvas = above_captions(canvas, picture)
    picture = replace(picture, layers=tuple(each for each in picture.layers if not isinstance(each, Caption)))
    below = room_for_residuals(canvas)
    if not (residuals and below):
        return draw_picture(canvas, picture, cache)
    unnamed = replace(picture, x=replace(picture.x, label=""))
    panel = draw_picture(
        canvas.region(0, 0, canvas.width, canvas.height - below), unnamed, cache, margin=SHARED_MARGIN
    )
    draw_picture(
        canvas.region(0, canvas.height - below, canvas.width, below),
        residuals,
        cache,
        margin=panel.margin,
        like=panel,
    )
    return panel


def room_for_residuals(canvas: Canvas) -> int:
    """In rows, under the fit."""
    return max(canvas.height // 3, 8) if canvas.height >= 16 else 0


def legend_of(picture: Picture, canvas: Canvas) -> list[LegendEntry]:
    """Of many series, only the first, the last and the selected are named."""
    entries: list[LegendEntry] = [(each.pen.glyph, each.label, each.pen.style) for each in picture.labelled]
    series = picture.series
    has_shapes = _has_shapes(canvas, picture.layers)
    if series and series[0].title:
        entries.append(("", f"{series[0].title}:", series[0].style))
    for each in series:
        glyph = "▸" * each.is_selected + (each.shape if has_shapes else "●")
        is_named = len(series) <= len(SHAPES) or each.is_selected or each in (series[0], series[-1])
        entries.append((glyph, each.name, each.style) if is_named else (f" {glyph}", "", each.style))
    return entries


def _has_shapes(canvas: Canvas, layers: Sequence[Layer]) -> bool:
    """Whether series differ in shape too. In a crowd that would hide the curves, so colour has to do."""
    points = [each for each in layers if isinstance(each, PointLayer) and not each.is_background]
    if len(points) == 1 and not points[0].palette:
        return False
    rows = sum(each.count for each in points if each.noun == "row")
    return canvas.seven_bit or not canvas.colour or rows <= FEW_ROWS


def _note_the_unseen(panel: Panel, found: Scattered, outside: int, noun: str) -> None:
    cloud = found.cloud
    if found.is_sample:
        panel.note("a sample…")
    elif outside:
        panel.note(f"{counted(outside, noun)} off the axes")
    elif cloud.piled_up > max(cloud.count / 2, 10) and not panel.x.levels:
        is_skewed = any(not each.log and abs(each.low) < each.high / 5 for each in (panel.x, panel.y))
        panel.note(f"{cloud.piled_up:,} in one spot{': try log axes' if is_skewed else ''}")


def _traced(drawing: _OnPanel) -> Glyphs:
    return _trace(drawing) if drawing.layers[0].key is None else _kept_trace(drawing)


@cached("drawing", "key", keep=128)
def _kept_trace(drawing: _OnPanel) -> Work[Glyphs]:
    return done(_trace(drawing))


def _trace(drawing: _OnPanel) -> Glyphs:
    (layer,), panel = drawing.layers, drawing.panel
    if isinstance(layer, LineLayer):
        is_heavy = layer.pen.weight >= 1
        arrows = not (layer.span and layer.key)
        glyphs = panel.curve(within(layer.function, layer.span), arrows, layer.is_unbroken)
        if panel.area.seven_bit:
            return glyphs
        if layer.style == Style.COMPONENT and not panel.area.colour:
            return dotted(glyphs)
        return heavy(glyphs) if is_heavy else glyphs
    assert isinstance(layer, Band)
    edges = layer.edges
    low, high = within(lambda x: edges(x)[0], layer.span), within(lambda x: edges(x)[1], layer.span)
    if layer.is_filled:
        x = panel.dot_columns
        return filled_band(panel.y.share(low(x)), panel.y.share(high(x)), panel.height)
    return dotted(panel.curve(low, arrows=False) | panel.curve(high, arrows=False))


def _scattered(drawing: _OnPanel) -> Scattered:
    moves = any(isinstance(each, PointLayer) and each.moves for each in drawing.layers)
    whole = if_ready(partial(_moving_points if moves else _still_points, drawing))
    return whole or _bin(drawing, whole=False)


@cached("drawing", "key", keep=32)
def _still_points(drawing: _OnPanel) -> Work[Scattered]:
    return Work(lambda _: _bin(drawing), slow=_count(drawing) > CHANGE_ROWS)


@cached("drawing", "key", keep=3, follows_keys=True)
def _moving_points(drawing: _OnPanel) -> Work[Scattered]:
    return Work(lambda _: _bin(drawing), slow=_count(drawing) > KEY_ROWS)


def _count(drawing: _OnPanel) -> int:
    return sum(each.count for each in drawing.layers if isinstance(each, PointLayer))


def _bin(drawing: _OnPanel, whole: bool = True) -> Scattered:
    panel, layers = drawing.panel, [each for each in drawing.layers if isinstance(each, PointLayer)]
    series: list[PlotSeries] = list(layers[0].palette) or [each.series for each in layers if each.series]
    binned, bars = [], []
    for index, layer in enumerate(layers):
        places = layer.read(whole)
        some = slice(None, None, _SPARSER if layer.moves and not whole else 1)
        binned.append((places.x[some], places.y[some], index if places.codes is None else places.codes[some]))
        bars += _bars(panel, places)
    looks = [(each.shape, each.style) for each in series] if len(series) >= len(layers) else []
    cloud = bin_points(binned, (panel.x, panel.y), panel.width, panel.height, looks)
    is_round = drawing.is_round if whole else False
    return Scattered(
        replace(cloud, has_shapes=_has_shapes(panel.area, layers), must_be_round=is_round), bars, not whole
    )


def _bars(panel: Panel, places: Places) -> list[Glyphs]:
    """Side by side they would be a wall, so of many only some are drawn."""
    if len(places.x) > KEY_ROWS or (places.bars is None and places.x_bars is None):
        return []
    across, size = panel.x.share(places.x), (panel.width, panel.height)
    some = np.arange(len(across))
    if len(some) > panel.width:
        some = np.unique(np.floor(across * panel.width / 3), return_index=True)[1]
    x, y, found = places.x[some], places.y[some], []
    if places.x_bars is not None:
        ends = panel.x.share(x - places.x_bars[some]), panel.x.share(x + places.x_bars[some])
        found.append(sideways_bars(panel.y.share(y), *ends, *size))
    if places.bars is not None:
        ends = panel.y.share(y - places.bars[some]), panel.y.share(y + places.bars[some])
        found.append(error_bars(across[some], *ends, *size))
    return found


def _draw_squares(panel: Panel, misses: Misses) -> None:
    places, line, count = misses.points.read(False), misses.function, misses.points.count
    x, y, across = places.x, places.y, panel.x.share(places.x)
    if len(x) > _ALL_SQUARES:
        chosen = _spread_out(across, min(max(panel.width // 6, 3), _SOME_SQUARES))
        x, y, across = x[chosen], y[chosen], across[chosen]
        panel.note(f"{len(chosen)} of {count:,} squares")
    if panel.y.log:
        panel.note("log y distorts areas")
    fitted, further = line(x), line(panel.x.at(across + 0.05))
    up, level = panel.y.share(y), panel.y.share(fitted)
    outlines, insides = squares(across, up, level, further > fitted, panel.width, panel.height)
    panel.shade(insides, Style.RESIDUAL_AREA)
    panel.stroke(outlines, misses.style)


def _spread_out(across: Floats, count: int) -> list[int]:
    """The rows nearest to evenly spaced places along the axis."""
    places = (np.arange(count) + 0.5) / count
    return sorted(set(np.nan_to_num(np.abs(across - places[:, None]), nan=np.inf).argmin(axis=1).tolist()))


def above_captions(canvas: Canvas, picture: Picture) -> Canvas:
    """Draws them at the foot, where they hide no point, and returns the rest of the room."""
    lines, most = caption_lines(canvas, picture), max(canvas.height // 3, 1)
    if len(lines) > most:
        lines[most - 1 :] = [(f"and {len(lines) - most + 1} more lines", Style.NOTE)]
    for row, (text, style) in enumerate(lines, canvas.height - len(lines)):
        canvas.put(1, row, text, style)
    return canvas.region(0, 0, canvas.width, canvas.height - len(lines)) if lines else canvas


def caption_lines(canvas: Canvas, picture: Picture) -> list[tuple[str, int]]:
    captions = (each for each in picture.layers if isinstance(each, Caption))
    return [(text, each.style) for each in captions for text in each.in_rows(canvas.width - 2)]
