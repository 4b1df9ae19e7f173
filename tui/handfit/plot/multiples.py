"""Small multiples: a plot for each group, all on the same axes."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from handfit.analysis.core import Analysis
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.subset import span
from handfit.arrays import Floats, Mask
from handfit.digits import number
from handfit.plot import kernel
from handfit.plot.arrangement import Arrangement, as_plate, in_rows
from handfit.plot.axis import Axis
from handfit.plot.canvas import BRAILLE, SERIES_STYLES, Canvas, Style, braille
from handfit.plot.curves import Function
from handfit.plot.panel import Panel, TooSmall
from handfit.plot.points import bin_points, marker_dots
from handfit.plot.scales import scene_axes

_WITH_AXES = 26, 8  # the least room in which a plot has its own ticks
_LEAST = 12, 4  # for a plot with its name; with less room than that, the plots scroll
_LEAST_WELL = 3, 1
_PLEASING = 3.2  # cells across for each one down


@dataclass(frozen=True, eq=False)
class Multiple:
    name: str
    x: Floats
    y: Floats
    curve: Function | None
    is_doubtful: bool
    style: int = Style.BEST
    names_its_y: bool = False  # as one of several y does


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


def layout_for(names: Sequence[str], width: int, height: int) -> Layout:
    if plate := as_plate(names):
        across, down = (width - 3) // plate.columns, (height - 2) // plate.rows
        if across >= _LEAST_WELL[0] and down >= _LEAST_WELL[1]:
            return Layout(plate, across, min(down, across // 2), left=3, top=1)
    arrangement = in_rows(len(names), width / max(height, 1) / _PLEASING)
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
    canvas: Canvas, layout: Layout, plots: Sequence[Multiple], axes: tuple[Axis, Axis], rows: range
) -> None:
    """Without a mark of which is selected, so that the picture can be kept while the selection moves."""
    shown = [
        (plot, *place)
        for plot, place in zip(plots, layout.arrangement.places, strict=True)
        if place[0] in rows
    ]
    if layout.has_axes:
        for plot, row, column in shown:
            with suppress(TooSmall):
                _draw_with_axes(room_of(canvas, layout, row - rows.start, column), plot, axes)
        return
    points = np.zeros((4 * canvas.height, 2 * canvas.width), dtype=bool)
    curves, styles = points.copy(), np.zeros((canvas.height, canvas.width), dtype=np.uint8)
    large = np.zeros(styles.shape, dtype=bool)
    named = 0 if layout.is_plate else 1
    width, height = layout.width - 1, layout.height - named
    for plot, row, column in shown:
        x, y = (
            layout.left + column * layout.width + named,
            layout.top + (row - rows.start) * layout.height + named,
        )
        if y + height > canvas.height:
            continue
        dots = slice(4 * y, 4 * (y + height)), slice(2 * x, 2 * (x + width))
        points[dots] = bin_points(plot.x, plot.y, axes, width, height).on_dot > 0
        if len(plot.x) <= width and height > 2:  # there is room for points that stand out from the curve
            points[dots] = marker_dots(points[dots], 2, 2)
            large[y : y + height, x : x + width] = True
        if plot.curve:
            curves[dots] = _curve_dots(plot.curve, axes, width, height)
        styles[y : y + height, x : x + width] = Style.WARNING if plot.is_doubtful else plot.style
        if named:
            canvas.put(x, y - 1, _title(plot), Style.WARNING if plot.is_doubtful else Style.PLAIN, width)
    scatter, lines = kernel.scatter(points), braille(curves)
    is_doubtful = styles == Style.WARNING
    both = np.where((scatter > BRAILLE) | (lines > 0), scatter | lines, 0).astype(np.uint32)
    is_coloured = ((lines > 0) | is_doubtful) & ~(large & (scatter > BRAILLE))
    canvas.overlay(both, np.where(is_coloured, styles, np.uint8(Style.PLAIN)))
    if layout.is_plate:
        _name_wells(canvas, layout, shown)
    end = layout.top + len(rows) * layout.height
    _name_axes(canvas.region(0, min(end, canvas.height - 1), canvas.width, 1), plots, axes, rows, layout)


def room_of(canvas: Canvas, layout: Layout, row: int, column: int) -> Canvas:
    return canvas.region(
        layout.left + column * layout.width, layout.top + row * layout.height, layout.width, layout.height
    )


def mark_selected(canvas: Canvas, layout: Layout, plot: Multiple, index: int, rows: range) -> None:
    row, column = layout.arrangement.places[index]
    room = room_of(canvas, layout, row - rows.start, column)
    if not layout.is_plate:
        room.put(1, 0, _title(plot), Style.SELECTED, room.width - 1)
        return
    room.styles[:, :-1] = Style.SELECTED
    canvas.put(
        1,
        layout.top + row * layout.height + (layout.height - 1) // 2,
        layout.arrangement.row_names[row],
        Style.SELECTED,
    )
    _name_column(canvas, layout, column, Style.SELECTED)


def _title(plot: Multiple) -> str:
    return f"{plot.name} !" if plot.is_doubtful else plot.name


def _draw_with_axes(room: Canvas, plot: Multiple, axes: tuple[Axis, Axis]) -> None:
    label = axes[1].label if room.width > 36 and not plot.names_its_y else ""
    panel = Panel(room, axes[0], replace(axes[1], label=label), title=_title(plot))
    if plot.curve:
        panel.stroke(panel.curve(plot.curve), Style.WARNING if plot.is_doubtful else plot.style)
    panel.scatter(panel.bin(plot.x, plot.y))


@np.errstate(all="ignore")
def _curve_dots(curve: Function, axes: tuple[Axis, Axis], width: int, height: int) -> Mask:
    """In each column of dots, those that the curve passes between the column's two edges."""
    edges = (1 - axes[1].share(curve(axes[0].sample(np.linspace(0, 1, 2 * width + 1))))) * 4 * height
    low, high = np.minimum(edges[:-1], edges[1:]), np.maximum(edges[:-1], edges[1:])
    middles, rows = np.floor((low + high) / 2), np.arange(4 * height)[:, None]
    return np.asarray((rows == middles) | ((rows + 0.5 > low) & (rows + 0.5 < high)))


def _name_wells(canvas: Canvas, layout: Layout, shown: Sequence[tuple[Multiple, int, int]]) -> None:
    for column in range(layout.arrangement.columns):
        _name_column(canvas, layout, column, Style.DIM)
    for row, name in enumerate(layout.arrangement.row_names):
        canvas.put(1, layout.top + row * layout.height + (layout.height - 1) // 2, name, Style.DIM)
    for plot, row, column in shown:
        if plot.is_doubtful:
            room_of(canvas, layout, row, column).put(layout.width - 1, 0, "!", Style.WARNING)


def _name_column(canvas: Canvas, layout: Layout, column: int, style: int) -> None:
    name = layout.arrangement.column_names[column]
    canvas.put(layout.left + column * layout.width + (layout.width - 1 - len(name)) // 2, 0, name, style)


def _name_axes(
    line: Canvas, plots: Sequence[Multiple], axes: tuple[Axis, Axis], rows: range, layout: Layout
) -> None:
    def reach(axis: Axis, values: list[Floats]) -> str:
        low, high = span(np.concatenate(values))
        shown = max(low, axis.low), min(high, axis.high)
        ends = [axis.clock.format(each) if axis.clock else number(each, 3) for each in shown]
        return f"{axis.label} {ends[0]} to {ends[1]}"

    count = layout.arrangement.rows
    page = f"rows {rows.start + 1} to {rows.stop} of {count}" if len(rows) < count else ""
    end = line.put_right(line.width - 1, 0, page, Style.NOTE)
    across, up = reach(axes[0], [each.x for each in plots]), reach(axes[1], [each.y for each in plots])
    line.put(1, 0, f"Each plot: {across} across, {up} up", Style.DIM, end - 2)


def multiples_of(analysis: Analysis, doubtful: Collection[str]) -> list[Multiple]:
    """Each group with its best fit."""
    fits, plots = analysis.fit.groups, []
    has_several_y = bool(analysis.setup.grouping.columns)
    for index, group in enumerate(analysis.groups):
        style = SERIES_STYLES[index] if len(analysis.groups) <= len(SERIES_STYLES) else Style.BEST
        x = y = np.empty(0)
        line, fit = None, fits.get(group.name)
        if rows := analysis.all_rows.get(group.name):
            space = plot_space(analysis.of_group(group.name))
            x, y = space.points(rows.train, fit.curve if fit else None)
            line = space.line(fit.curve) if fit else None
        is_doubtful = group.name in doubtful or fit is None
        plots.append(Multiple(group.name, x, y, line, is_doubtful, style, names_its_y=has_several_y))
    return plots


def common_axes(analysis: Analysis) -> tuple[Axis, Axis]:
    first = analysis.of_group(next(iter(analysis.all_rows), ""))
    return scene_axes(first, plot_space(first))
