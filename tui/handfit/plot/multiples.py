"""Small multiples: a plot for each group, all on the same axes."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from handfit.analysis.cache import Cache
from handfit.arrays import Mask
from handfit.digits import number
from handfit.plot.arrangement import Arrangement, as_plate, in_rows
from handfit.plot.axis import Axis
from handfit.plot.canvas import Canvas, Style, braille, per_cell
from handfit.plot.curves import Function, within
from handfit.plot.layers import LineLayer, Picture, PointLayer
from handfit.plot.panel import TooSmall
from handfit.plot.points import bin_points
from handfit.plot.scene import draw_picture

_WITH_AXES = 26, 8  # the least room in which a plot has its own ticks
_LEAST = 12, 4  # for a plot with its name; with less room than that, the plots scroll
_ROOMY = 18, 10  # lower plots hide their pattern, so they share one row if each gets this width
_LEAST_WELL = 3, 1
_PLEASING = 3.2  # cells across for each one down


@dataclass(frozen=True)
class Layout:
    """How the plots lie on a canvas of some size."""

    arrangement: Arrangement
    width: int  # of one plot, with the gap after it
    height: int
    left: int = 0
    top: int = 0

    @property
    def is_plate(self) -> bool:
        return bool(self.arrangement.row_names)

    @property
    def has_axes(self) -> bool:
        return not self.is_plate and self.width >= _WITH_AXES[0] and self.height >= _WITH_AXES[1]

    def within(self, names: Sequence[str], rows: range) -> list[str]:
        return [name for name, (row, _) in zip(names, self.arrangement.places, strict=True) if row in rows]

    def height_of(self, rows: range) -> int:
        """With the line that names the axes, where the plots have none."""
        return self.top + len(rows) * self.height + (not self.has_axes)


def layout_for(names: Sequence[str], width: int, height: int) -> Layout:
    if plate := as_plate(names):
        across, down = (width - 3) // plate.columns, (height - 2) // plate.rows
        if across >= _LEAST_WELL[0] and down >= _LEAST_WELL[1]:
            return Layout(plate, across, min(down, across * 2 // 3), left=3, top=1)
    arrangement = in_rows(len(names), width / max(height, 1) / _PLEASING)
    if height // arrangement.rows < _ROOMY[1] and width // len(names) >= _ROOMY[0]:
        arrangement = Arrangement([(0, index) for index in range(len(names))])
    layout = Layout(arrangement, width // arrangement.columns, height // arrangement.rows)
    if layout.has_axes:
        return layout
    columns = max(min(arrangement.columns, width // _LEAST[0]), 1)
    arrangement = Arrangement([divmod(index, columns) for index in range(len(names))])
    return Layout(arrangement, width // columns, max((height - 1) // arrangement.rows, _LEAST[1]))


def rows_in_view(layout: Layout, height: int, selected: int) -> range:
    """Of the arrangement: the page that holds the selected plot."""
    room = max((height - layout.top - (not layout.has_axes)) // layout.height, 1)
    first = layout.arrangement.places[selected][0] // room * room
    return range(first, min(first + room, layout.arrangement.rows))


def draw_multiples(
    canvas: Canvas,
    layout: Layout,
    pictures: Mapping[str, Picture],
    doubtful: Collection[str],
    rows: range,
    cache: Cache,
) -> None:
    """`pictures` are those in these rows. None is marked as selected, so that the drawing can be kept."""
    places = [place for place in layout.arrangement.places if place[0] in rows]
    for (name, picture), (row, column) in zip(pictures.items(), places, strict=True):
        room, is_doubtful = room_of(canvas, layout, row - rows.start, column), name in doubtful
        if layout.has_axes:
            label = picture.y.label if room.width > 36 and name not in picture.y.label else ""
            plain = replace(picture, y=replace(picture.y, label=label), has_legend=False)
            with suppress(TooSmall):
                draw_picture(room, plain, cache, title=_title(name, is_doubtful))
        elif layout.is_plate:
            _draw_miniature(room.region(0, 0, room.width - 1, room.height), picture, is_doubtful)
            room.put(layout.width - 1, 0, "!" * is_doubtful, Style.WARNING)
        else:
            _draw_miniature(room.region(1, 1, room.width - 1, room.height - 1), picture, is_doubtful)
            room.put(1, 0, _title(name, is_doubtful), Style.WARNING if is_doubtful else Style.PLAIN)
    if layout.is_plate:
        for column in range(layout.arrangement.columns):
            _name_column(canvas, layout, column, Style.DIM)
        for row in range(layout.arrangement.rows):
            _name_row(canvas, layout, row, Style.DIM)
    if not layout.has_axes:
        line = canvas.region(0, min(layout.height_of(rows), canvas.height) - 1, canvas.width, 1)
        _name_axes(line, next(iter(pictures.values())), rows, layout)


def _draw_miniature(room: Canvas, picture: Picture, is_doubtful: bool) -> None:
    """Only the rows and the leading curves, in dots."""
    if not (room.width and room.height):
        return
    axes, style = (picture.x, picture.y), int(Style.BEST)
    read = [
        each.read(True) for each in picture.layers if isinstance(each, PointLayer) and not each.is_background
    ]
    cloud = bin_points([(each.x, each.y, 0) for each in read], axes, room.width, room.height)
    curves = np.zeros(cloud.on_dot.shape, dtype=bool)
    for line in picture.layers:
        if isinstance(line, LineLayer) and line.pen.weight >= 1:
            curves |= _curve_dots(within(line.function, line.span), axes, room.width, room.height)
            style = line.style
    room.overlay(braille(cloud.on_dot > 0), Style.WARNING if is_doubtful else Style.PLAIN)
    room.overlay(
        braille(curves | (cloud.on_dot > 0)) * (per_cell(curves) > 0), Style.WARNING if is_doubtful else style
    )
    if (
        cloud.count <= room.width and room.height > 2
    ):  # there is room for points that stand out from the curve
        room.overlay((cloud.in_cell > 0) * np.uint32(ord("•")), Style.PLAIN)


def room_of(canvas: Canvas, layout: Layout, row: int, column: int) -> Canvas:
    return canvas.region(
        layout.left + column * layout.width, layout.top + row * layout.height, layout.width, layout.height
    )


def mark_selected(
    canvas: Canvas, layout: Layout, name: str, is_doubtful: bool, index: int, rows: range
) -> None:
    row, column = layout.arrangement.places[index]
    room = room_of(canvas, layout, row - rows.start, column)
    if not layout.is_plate:
        room.put(1, 0, _title(name, is_doubtful), Style.SELECTED, room.width - 1)
        return
    room.styles[:, :-1] = Style.SELECTED
    _name_row(canvas, layout, row, Style.SELECTED)
    _name_column(canvas, layout, column, Style.SELECTED)


def _title(name: str, is_doubtful: bool) -> str:
    return f"{name} !" if is_doubtful else name


@np.errstate(all="ignore")
def _curve_dots(curve: Function, axes: tuple[Axis, Axis], width: int, height: int) -> Mask:
    """In each column of dots, those that the curve passes between the column's two edges."""
    edges = (1 - axes[1].share(curve(axes[0].sample(np.linspace(0, 1, 2 * width + 1))))) * 4 * height
    low, high = np.minimum(edges[:-1], edges[1:]), np.maximum(edges[:-1], edges[1:])
    middles, rows = np.floor((low + high) / 2), np.arange(4 * height)[:, None]
    return np.asarray((rows == middles) | ((rows + 0.5 > low) & (rows + 0.5 < high)))


def _name_row(canvas: Canvas, layout: Layout, row: int, style: int) -> None:
    name = layout.arrangement.row_names[row]
    canvas.put(1, layout.top + row * layout.height + (layout.height - 1) // 2, name, style)


def _name_column(canvas: Canvas, layout: Layout, column: int, style: int) -> None:
    name = layout.arrangement.column_names[column]
    canvas.put(layout.left + column * layout.width + (layout.width - 1 - len(name)) // 2, 0, name, style)


def _name_axes(line: Canvas, picture: Picture, rows: range, layout: Layout) -> None:
    def reach(axis: Axis) -> str:
        ends = [
            axis.clock.format(each) if axis.clock else number(each, 3)
            for each in axis.spanned or (axis.low, axis.high)
        ]
        return f"{axis.label} {ends[0]} to {ends[1]}"

    count = layout.arrangement.rows
    page = f"rows {rows.start + 1} to {rows.stop} of {count}" if len(rows) < count else ""
    end = line.put_right(line.width - 1, 0, page, Style.NOTE)
    line.put(1, 0, f"Each plot: {reach(picture.x)} across, {reach(picture.y)} up", Style.DIM, end - 2)
