"""A picture's layers in character cells. Only those that a nudge moves are drawn again."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from handfit.analysis.cache import Cache, Work, cached, done
from handfit.arrays import Floats
from handfit.plot.canvas import Canvas, Glyphs, Style, StyledText, braille
from handfit.plot.curves import dotted, heavy, within
from handfit.plot.layers import Band, Caption, LineLayer, Marks, Misses, Picture, PointLayer
from handfit.plot.overlays import filled_band, squares, sticks
from handfit.plot.panel import LegendEntry, Panel
from handfit.plot.points import SHAPES
from handfit.plot.scatter import Scatter, Scattered, has_shapes
from handfit.text import counted

_SHARED_MARGIN = 7  # for the ticks of y, so that residuals stand exactly under their points
_LEAST_WITH_RESIDUALS = 16  # rows
_MOST_HEAVY = 4  # curves; more would run together
_SOME_SQUARES = 9
_ALL_SQUARES = 24  # with more rows than this, only some get a square


def draw_picture(
    canvas: Canvas, picture: Picture, cache: Cache, *, margin: int = 0, like: Panel | None = None
) -> Panel:
    """`like` is a plot beside it, whose kind of points it takes."""
    canvas = _above_captions(canvas, picture)
    legend = legend_of(picture, canvas)
    panel = Panel(canvas, picture.x, picture.y, title=picture.title, legend=legend, margin=margin)
    is_round = like.cloud.is_round if like and like.cloud else None
    scatter = partial(Scatter, panel=panel, cache=cache, is_round=is_round)
    if behind := [each for each in picture.each_of(PointLayer) if each.is_background]:
        panel.shade(braille(scatter(behind).binned().cloud.on_dot > 0), Style.DIM)
    for band in picture.each_of(Band):
        panel.shade(_Tracing(band, panel, cache).glyphs(), band.style)
    points, is_faint = picture.points, False
    found = scatter(points).binned() if points else None
    for bars in found.bars if found else ():
        panel.stroke(bars, Style.DIM)
    for misses in picture.each_of(Misses):
        if misses.shape == "squares":
            _draw_squares(panel, misses)
            is_faint |= misses.points.count > _ALL_SQUARES
        else:
            heights = panel.y.share(misses.function(panel.columns()))
            panel.stroke(sticks(scatter([misses.points]).binned().cloud, heights), misses.style)
    lines = picture.each_of(LineLayer)
    has_room = sum(each.is_leading for each in lines) <= _MOST_HEAVY
    for line in lines:
        glyphs = _Tracing(line, panel, cache, is_heavy=line.is_leading and has_room).glyphs()
        gives_way = line.is_background and found and found.cloud.is_round  # among dots it would be lost
        (panel.shade if gives_way else panel.stroke)(glyphs, line.style)
    if found:
        panel.scatter(found.cloud, faint=is_faint)
    outside = 0
    for each in picture.each_of(Marks):
        outside += each.are_rows * panel.marks(each.x, each.y, each.pen.glyph, each.style, on_top=each.on_top)
    if found:
        _note_the_unseen(panel, found, outside + found.cloud.outside, points[0].noun)
    return panel


def draw_over_residuals(canvas: Canvas, picture: Picture, residuals: Picture | None, cache: Cache) -> Panel:
    """Returns the upper plot."""
    canvas = _above_captions(canvas, picture)
    picture = replace(picture, layers=tuple(each for each in picture.layers if not isinstance(each, Caption)))
    if not residuals or canvas.height < _LEAST_WITH_RESIDUALS:
        return draw_picture(canvas, picture, cache)
    upper, lower = canvas.split_rows(canvas.height - max(canvas.height // 3, 7))
    unnamed = replace(picture, x=replace(picture.x, label=""))
    panel = draw_picture(upper, unnamed, cache, margin=_SHARED_MARGIN)
    residuals = replace(residuals, x=picture.x, has_legend=False)
    draw_picture(lower, residuals, cache, margin=panel.margin, like=panel)
    return panel


def legend_of(picture: Picture, canvas: Canvas) -> list[LegendEntry]:
    """Of many series, only the first, the last and the selected are named."""
    if not picture.has_legend:
        return []
    entries: list[LegendEntry] = [(each.pen.glyph, each.label, each.pen.style) for each in picture.labelled]
    series = picture.series
    if series and series[0].title:
        entries.append(("", f"{series[0].title}:", series[0].style))
    for each in series:
        glyph = "▸" * each.is_selected + (each.shape if has_shapes(canvas, picture.points) else "●")
        is_named = len(series) <= len(SHAPES) or each.is_selected or each in (series[0], series[-1])
        entries.append((glyph, each.name, each.style) if is_named else (f" {glyph}", "", each.style))
    return entries


def _note_the_unseen(panel: Panel, found: Scattered, outside: int, noun: str) -> None:
    cloud = found.cloud
    if found.is_sample:
        panel.note("a sample…")
    elif outside:
        panel.note(f"{counted(outside, noun)} off the axes")
    elif cloud.piled_up > max(cloud.count / 2, 10) and not panel.x.levels:
        is_skewed = any(not each.log and abs(each.low) < each.high / 5 for each in (panel.x, panel.y))
        panel.note(f"{cloud.piled_up:,} in one spot{': try log axes' if is_skewed else ''}")


@dataclass(frozen=True, eq=False)
class _Tracing:
    """A curve or a band, with all that its cells depend on."""

    layer: LineLayer | Band
    panel: Panel
    cache: Cache
    is_heavy: bool = False

    def glyphs(self) -> Glyphs:
        return self._traced() if self.layer.key is None else self._kept()

    @property
    def key(self) -> Hashable:
        layer = self.layer
        return layer.key, layer.style, layer.span, self.is_heavy, self.panel.key, self.panel.area.shape

    @cached("drawing", "key", keep=128)
    def _kept(self) -> Work[Glyphs]:
        return done(self._traced())

    def _traced(self) -> Glyphs:
        layer, panel = self.layer, self.panel
        if isinstance(layer, Band):
            return _band(layer, panel)
        arrows = not (layer.span and layer.key)  # only a curve that is being moved can get lost
        glyphs = panel.curve(within(layer.function, layer.span), arrows, layer.is_unbroken)
        if panel.area.seven_bit:
            return glyphs
        if layer.style == Style.COMPONENT and not panel.area.colour:
            return dotted(glyphs)
        return heavy(glyphs) if self.is_heavy else glyphs


def _band(band: Band, panel: Panel) -> Glyphs:
    low, high = within(lambda x: band.edges(x)[0], band.span), within(lambda x: band.edges(x)[1], band.span)
    if band.is_filled:
        x = panel.columns(per_cell=2)
        return filled_band(panel.y.share(low(x)), panel.y.share(high(x)), panel.height)
    return dotted(panel.curve(low, arrows=False) | panel.curve(high, arrows=False))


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


def _above_captions(canvas: Canvas, picture: Picture) -> Canvas:
    """Draws them at the foot, where they hide no point, and returns the rest of the room."""
    lines, most = caption_lines(picture, canvas.width), max(canvas.height // 3, 1)
    if len(lines) > most:
        lines[most - 1 :] = [(f"and {len(lines) - most + 1} more lines", Style.NOTE)]
    room, foot = canvas.split_rows(canvas.height - len(lines))
    foot.put_lines(1, 0, lines)
    return room


def caption_lines(picture: Picture, width: int) -> list[StyledText]:
    return [(text, each.style) for each in picture.each_of(Caption) for text in each.in_rows(width - 2)]
