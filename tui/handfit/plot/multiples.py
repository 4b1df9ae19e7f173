"""Small multiples: a plot for each group, all on the same axes."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from handfit.analysis.cache import Cache
from handfit.digits import number
from handfit.plot.arrangement import Arrangement, Place, as_plate, in_columns, in_rows
from handfit.plot.axis import Axis
from handfit.plot.canvas import Canvas, Style, braille, line_dots, per_cell
from handfit.plot.curves import within
from handfit.plot.layers import LineLayer, Picture
from handfit.plot.panel import TooSmall
from handfit.plot.points import bin_points
from handfit.plot.scene import draw_picture

_WITH_AXES = 26, 8  # the least room in which a plot has its own ticks
_LEAST = 12, 4  # for a plot with its name; with less room than that, the plots scroll
_ROOMY = 18, 10  # lower plots hide their pattern, so they share one row if each gets this width
_LEAST_WELL = 3, 1
_PLATE_MARGIN = 3  # for the letters of its rows
_PLEASING = 3.2  # cells across for each one down


@dataclass(frozen=True)
class Layout:
    """How the plots of some groups lie on a canvas of some size."""

    names: Sequence[str]
    arrangement: Arrangement
    width: int  # of one plot, with the gap after it
    height: int
    page: range | None = None  # the rows that are in view, if not all

    @property
    def is_plate(self) -> bool:
        return bool(self.arrangement.row_names)

    @property
    def has_axes(self) -> bool:
        return not self.is_plate and self.width >= _WITH_AXES[0] and self.height >= _WITH_AXES[1]

    @property
    def rows(self) -> range:
        return self.page or range(self.arrangement.rows)

    @cached_property
    def places(self) -> dict[str, Place]:
        """Of the plots in view."""
        rows, places = self.rows, zip(self.names, self.arrangement.places, strict=True)
        return {name: (row - rows.start, column) for name, (row, column) in places if row in rows}

    @property
    def lines(self) -> int:
        """With a plate's column numbers, and the line that names the axes where the plots have none."""
        return self.is_plate + len(self.rows) * self.height + (not self.has_axes)

    def scrolled_to(self, index: int, height: int) -> Self:
        """To the page that holds this plot."""
        room = max((height - self.is_plate - (not self.has_axes)) // self.height, 1)
        first = self.arrangement.places[index][0] // room * room
        return replace(self, page=range(first, min(first + room, self.arrangement.rows)))

    def room_of(self, canvas: Canvas, name: str) -> Canvas:
        row, column = self.places[name]
        left, top = (_PLATE_MARGIN, 1) if self.is_plate else (0, 0)
        return canvas.region(left + column * self.width, top + row * self.height, self.width, self.height)


def layout_for(names: Sequence[str], width: int, height: int) -> Layout:
    if plate := as_plate(names):
        across, down = (width - _PLATE_MARGIN) // plate.columns, (height - 2) // plate.rows
        if across >= _LEAST_WELL[0] and down >= _LEAST_WELL[1]:
            return Layout(names, plate, across, min(down, across * 2 // 3))
    grid = in_rows(len(names), width / max(height, 1) / _PLEASING)
    if height // grid.rows < _ROOMY[1] and width // len(names) >= _ROOMY[0]:
        grid = in_columns(len(names), len(names))
    if (layout := Layout(names, grid, width // grid.columns, height // grid.rows)).has_axes:
        return layout
    grid = in_columns(len(names), max(min(grid.columns, width // _LEAST[0]), 1))
    return Layout(names, grid, width // grid.columns, max((height - 1) // grid.rows, _LEAST[1]))


def draw_multiples(
    canvas: Canvas, layout: Layout, pictures: Mapping[str, Picture], doubtful: Collection[str], cache: Cache
) -> None:
    """None is marked as selected, so that the drawing can be kept."""
    for name in layout.places:
        room, picture, is_doubtful = layout.room_of(canvas, name), pictures[name], name in doubtful
        title = _title(name, is_doubtful)
        if layout.has_axes:
            y = replace(picture.y, label="") if room.width <= 36 or name in picture.y.label else picture.y
            with suppress(TooSmall):
                draw_picture(room, replace(picture, y=y, has_legend=False, title=title), cache)
        elif layout.is_plate:
            _draw_miniature(room.region(0, 0, room.width - 1, room.height), picture, is_doubtful)
            room.put(layout.width - 1, 0, "!" * is_doubtful, Style.WARNING)
            _name_well(canvas, layout, name, Style.DIM)
        else:
            _draw_miniature(room.region(1, 1, room.width, room.height), picture, is_doubtful)
            room.put(1, 0, title, Style.WARNING if is_doubtful else Style.PLAIN)
    if not layout.has_axes:
        line = canvas.region(0, min(layout.lines, canvas.height) - 1, canvas.width, 1)
        _name_axes(line, picture, layout)


def mark_selected(canvas: Canvas, layout: Layout, name: str, is_doubtful: bool) -> None:
    room = layout.room_of(canvas, name)
    if layout.is_plate:
        room.styles[:, :-1] = Style.SELECTED
        _name_well(canvas, layout, name, Style.SELECTED)
    else:
        room.put(1, 0, _title(name, is_doubtful), Style.SELECTED, room.width - 1)


def _title(name: str, is_doubtful: bool) -> str:
    return f"{name} !" if is_doubtful else name


@np.errstate(all="ignore")
def _draw_miniature(room: Canvas, picture: Picture, is_doubtful: bool) -> None:
    """Only the rows and the leading curves, in dots."""
    if not (room.width and room.height):
        return
    read = [each.read(True) for each in picture.points]
    cloud = bin_points(
        [(each.x, each.y, 0) for each in read], (picture.x, picture.y), room.width, room.height
    )
    points, curves, style = cloud.on_dot > 0, np.zeros(cloud.on_dot.shape, dtype=bool), int(Style.BEST)
    edges = picture.x.sample(np.linspace(0, 1, 2 * room.width + 1))
    for line in (each for each in picture.each_of(LineLayer) if each.is_leading):
        curves |= line_dots(picture.y.share(within(line.function, line.span)(edges)), 4 * room.height)
        style = line.style
    room.overlay(braille(points), Style.WARNING if is_doubtful else Style.PLAIN)
    room.overlay(braille(curves | points) * (per_cell(curves) > 0), Style.WARNING if is_doubtful else style)
    if 2 * cloud.count <= room.width and room.height > 2:  # there is room for points that stand out
        room.overlay((cloud.in_cell > 0) * np.uint32(ord("•")), Style.PLAIN)


def _name_well(canvas: Canvas, layout: Layout, name: str, style: int) -> None:
    """At the edges of the plate."""
    row, column = layout.places[name]
    letter, figure = layout.arrangement.row_names[row], layout.arrangement.column_names[column]
    canvas.put(1, 1 + row * layout.height + (layout.height - 1) // 2, letter, style)
    canvas.put(
        _PLATE_MARGIN + column * layout.width + (layout.width - 1 - len(figure)) // 2, 0, figure, style
    )


def _name_axes(line: Canvas, picture: Picture, layout: Layout) -> None:
    def reach(axis: Axis) -> str:
        written = axis.clock.format if axis.clock else lambda end: number(end, 3)
        low, high = axis.spanned or (axis.low, axis.high)
        return f"{axis.label}, {written(low)} to {written(high)}"

    rows, count = layout.rows, layout.arrangement.rows
    page = f"rows {rows.start + 1} to {rows.stop} of {count}" if len(rows) < count else ""
    end = line.put_right(line.width - 1, 0, page, Style.NOTE)
    line.put(1, 0, f"Each plot: x is {reach(picture.x)}; y is {reach(picture.y)}", Style.DIM, end - 2)
