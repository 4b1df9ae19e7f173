"""A plot on a canvas: its axes, its legend, and the rules by which its layers share a cell.

A cell has one glyph and one style. Lay the layers in this order: `shade`, `stroke`, `scatter`, `marks`.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from handfit.arrays import Floats
from handfit.plot import kernel
from handfit.plot.axis import BREAK_SHARE, Axis, Ruler, ruler_for
from handfit.plot.canvas import BRAILLE, COVERS, SPACE, Canvas, CanvasShape, Glyphs, Style
from handfit.plot.curves import Function, curve_layer
from handfit.plot.points import Cloud, cell_of, is_inside
from handfit.sevenbit import to_ascii
from handfit.text import inert

LegendEntry = tuple[str, str, int]  # glyphs, meaning, style

_ROWS_BELOW = 3  # the axis, its ticks and its name
_SMALLEST = 16, 6
_IS_BACKGROUND = np.isin(np.arange(256), [Style.RESIDUAL, Style.BAND, Style.DIM, Style.COMPONENT])


class TooSmall(Exception):
    """No plot fits in this little room."""


class Panel:
    def __init__(
        self,
        canvas: Canvas,
        x: Axis,
        y: Axis,
        *,
        title: str = "",
        legend: Sequence[LegendEntry] = (),
        margin: int = 0,
    ) -> None:
        """`margin` is the least room for the ticks of y, so that one plot can stand exactly over another."""
        if canvas.width < _SMALLEST[0] or canvas.height < _SMALLEST[1]:
            raise TooSmall
        self.canvas = canvas
        empty, self.margin, across, up = _empty_plot(canvas.shape, (x, y), title, tuple(legend), margin)
        canvas.paste(empty)
        self.top = canvas.height - _ROWS_BELOW - up.cells
        self.x, self.y, self.width, self.height = across.axis, up.axis, across.cells, up.cells
        self.area = canvas.region(self.margin + 1, self.top, self.width, self.height)
        self._strokes = np.zeros((self.height, self.width), dtype=np.uint32)
        self.has_points = np.zeros((self.height, self.width), dtype=bool)
        self.cloud: Cloud | None = None  # once it is drawn
        self.covered_marks = 0
        self._notes: list[str] = []

    @property
    def key(self) -> tuple[Axis, Axis, int, int]:
        """What a layer drawn for this panel depends on."""
        return self.x, self.y, self.width, self.height

    def columns(self, per_cell: int = 1) -> Floats:
        """The x of each column of cells, or with 2 of each column of dots."""
        return self.x.sample((np.arange(per_cell * self.width) + 0.5) / (per_cell * self.width))

    def curve(self, function: Function, arrows: bool = True, is_unbroken: bool = False) -> Glyphs:
        return curve_layer(function, *self.key, arrows, is_unbroken)

    def behind(self, layer: Glyphs, style: int) -> None:
        """In the cells that are still free."""
        self.shade(layer * (self.area.glyphs == SPACE), style)

    def upright(self, x: float, style: int) -> None:
        """A dotted vertical line, behind all that is drawn."""
        if cell := self.cell(x, float(self.y.at(0.5))):
            self.behind((np.arange(self.width) == cell[0]) * np.uint32(ord("┊")), style)

    def shade(self, layer: Glyphs, style: int) -> None:
        """A background, which gives up any cell that something else needs."""
        self.area.overlay(layer, style)

    def stroke(self, layer: Glyphs, style: int) -> None:
        """A line. Its dots join those of earlier lines in the same style, and it covers any other."""
        shared = (self._strokes > BRAILLE) & (layer > BRAILLE) & (self.area.styles == style)
        layer = layer | self._strokes * shared
        np.copyto(self._strokes, layer, where=layer > 0)
        self.area.overlay(layer, style)

    def scatter(self, cloud: Cloud, *, faint: bool = False) -> None:
        """Few points all stay in sight. A curve is cut through a crowd, so that it can be followed.

        Faint points take the style of any shading that they lie on, so that it still reads as one area.
        """
        glyphs, styles = cloud.look_on(self.area)
        beneath, occupied = self.area.styles, glyphs > 0
        on_curve = occupied & (self._strokes > BRAILLE) & ~_IS_BACKGROUND[beneath]
        if faint:
            styles = np.where(self.area.glyphs == SPACE, np.uint8(Style.DIM), beneath)
        is_spread = 2 * np.count_nonzero(occupied.any(axis=0)) > self.width  # unlike replicates at a few x
        if cloud.count > 2 * self.width and is_spread:
            # Rows that hug the curve would all be lost under it, so there they take turns with it.
            is_hugging = np.count_nonzero(on_curve) > 0.6 * np.count_nonzero(occupied)
            glyphs = glyphs * ~(on_curve & (np.arange(self.width) % 3 > 0) if is_hugging else on_curve)
        self.area.overlay(glyphs, styles)
        self.has_points |= glyphs > 0
        self.cloud = cloud

    def cell(self, x: float, y: float) -> tuple[int, int] | None:
        across, up = float(self.x.share(x)), float(self.y.share(y))
        if not (0 <= across <= 1 and 0 <= up <= 1):
            return None
        column, row = int(across * self.width), int((1 - up) * self.height)
        return min(column, self.width - 1), min(row, self.height - 1)

    def mark(self, x: float, y: float, glyph: str, style: int) -> None:
        """One glyph over whatever is there, such as a cursor."""
        if cell := self.cell(x, y):
            self.area.put(*cell, glyph, style)

    def marks(self, x: Floats, y: Floats, glyph: str, style: int, *, on_top: bool = False) -> int:
        """A glyph at each place, or under points a line. Returns how many are off the axes."""
        across, up = self.x.share(x), self.y.share(y)
        inside = is_inside(across, up)
        cells = cell_of(1 - up[inside], self.height), cell_of(across[inside], self.width)
        covered = self.has_points[cells] & (not on_top)
        code = ord(to_ascii(glyph)[0] if self.area.seven_bit else glyph)
        self.area.glyphs[cells] = np.where(covered, self.area.glyphs[cells], code)
        self.area.styles[cells] = np.where(covered, style + COVERS, style)
        self.covered_marks += int(covered.sum())
        return len(x) - int(inside.sum())

    def note(self, text: str) -> None:
        """Says what the picture cannot show, at the end of the row that names x."""
        self._notes.append(text)
        _name_x(self.canvas, self.x.label, 2 * (self.margin + 1) + self.width, self._notes)


def draw_legend(canvas: Canvas, entries: Sequence[LegendEntry], taken: int = 0) -> int:
    """At the right of the first row, after `taken` columns, and in more rows if need be. Returns how many."""
    rows: list[list[tuple[str, int]]] = [[]]
    room = canvas.width - 1 - taken
    for is_group, run in groupby(entries, lambda entry: entry[2] >= Style.SERIES):
        texts = [
            (" ".join(filter(None, (" ", glyphs, _shortened(meaning, 28)))) if meaning else glyphs, style)
            for glyphs, meaning, style in run
        ]
        together = sum(canvas.measure(text) for text, _ in texts) if is_group else 0
        for text, style in texts:
            if canvas.measure(text) > room or room < together < canvas.width:
                rows.append([])
                room = canvas.width - 1
            rows[-1].append((text, style))
            room, together = room - canvas.measure(text), 0
    for row, texts in enumerate(rows):
        end = canvas.width - 1
        for text, style in reversed(texts):
            end = canvas.put_right(end, row, text, style)
    return min(len(rows), canvas.height)


def _shortened(name: str, room: int) -> str:
    """Cut in the middle, since a long name ends in its unit."""
    return name if len(name) <= room or room < 16 else f"{name[: room - 11]}…{name[-8:]}"


@lru_cache(maxsize=32)
def _empty_plot(
    room: CanvasShape, axes: tuple[Axis, Axis], title: str, legend: tuple[LegendEntry, ...], margin: int
) -> tuple[Canvas, int, Ruler, Ruler]:
    """All that no nudge changes. The rest of what it returns is as for `_frame`."""
    canvas, (x, y) = Canvas.blank(*room), axes
    end = canvas.put(1, 0, f"{title}  ", Style.BOLD) if title else 1
    end = canvas.put(end, 0, _shortened(y.label, canvas.width - end - 1))
    top = draw_legend(canvas.region(0, 0, canvas.width, canvas.height - _SMALLEST[1] + 1), legend, end)
    frame, left, across, up = _frame(canvas.width, canvas.height - top - 1, x, y, margin, canvas.seven_bit)
    canvas.region(0, canvas.height - 1 - frame.height, frame.width, frame.height).paste(frame)
    _name_x(canvas, x.label, 2 * (left + 1) + across.cells)
    return canvas, left, across, up


def _name_x(canvas: Canvas, label: str, width: int, notes: Sequence[str] = ()) -> None:
    """In the last row: in the middle of `width`, unless the notes need the room."""
    row = canvas.region(0, canvas.height - 1, canvas.width - 1, 1)
    row.clear()
    length, end = row.measure(label), row.width
    if notes:
        end = row.put_right(end, 0, "; ".join(notes), Style.NOTE, end - min(length, 8) - 3) - 2
    start = max(min((width - length) // 2, end - length), 1)
    row.put(start, 0, _shortened(label, end - start), room=end - start)


@lru_cache(maxsize=16)
def _frame(
    width: int, height: int, x: Axis, y: Axis, margin: int, seven_bit: bool
) -> tuple[Canvas, int, Ruler, Ruler]:
    """The frame with its ticks, the column of its upright, and the axes as they lie on its cells."""
    up = ruler_for(y, height - 2, min(max((height - 2) // 3 + 1, 3), 9))
    rows, height = up.cells, up.cells + 2
    down = _placed(up.axis, up.ticks, max(width // 3, 5))
    labels = max((len(label) for _, label in down), default=1)
    left = max(labels + 1, min(margin, width // 3))
    columns = width - left - 2
    count = min(columns // 7, 12)
    while count > 2 and _room_for(x.ticks(count)) > columns:
        count -= 1
    across = ruler_for(x, columns, count)
    x, ticks, columns = across.axis, across.ticks, across.cells
    longest = max(columns // len(ticks) - 1, 3) if x.levels and ticks else columns // 2
    # plotext draws a box. Its top and right edges go, which leaves the top row to the legend.
    glyphs = kernel.frame(columns + labels + 2, height + 1, _placed(x, ticks, longest), down)[1:]
    glyphs[:-1, -1] = SPACE
    frame = Canvas.blank(width, height, seven_bit)
    axes = frame.region(left - labels, 0, columns + labels + 2, height)
    axes.overlay(glyphs, Style.DIM)
    axes.styles[glyphs < 128] = Style.PLAIN
    if x.has_zero:
        frame.put(left + int(BREAK_SHARE * columns) + 1, rows, "//")
    if y.has_zero:
        frame.put(left, min(int((1 - BREAK_SHARE) * rows), rows - 2), "≈")
    return frame, left, across, up


def _room_for(ticks: list[tuple[float, str]]) -> int:
    return len(ticks) * (max((len(label) for _, label in ticks), default=0) + 3)


def _placed(axis: Axis, ticks: list[tuple[float, str]], longest: int) -> kernel.Ticks:
    """A number cut short would be another number, so it is left out; a name is only shortened."""
    labels = [(float(axis.share(value)), to_ascii(inert(label))) for value, label in ticks]
    return tuple((share, label[:longest]) for share, label in labels if axis.levels or len(label) <= longest)
