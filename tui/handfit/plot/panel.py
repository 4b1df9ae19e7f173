"""A framed plot on a canvas, onto which layers are laid from the bottom up."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from handfit.arrays import Floats
from handfit.plot import kernel
from handfit.plot.axis import Axis
from handfit.plot.canvas import SPACE, Canvas, Glyphs, Style
from handfit.plot.curves import Function, curve_layer
from handfit.plot.points import cell_of
from handfit.sevenbit import to_ascii
from handfit.text import inert

LegendEntry = tuple[str, str, int]  # glyphs, meaning, style

_ROWS_AROUND = 4  # two of the frame, the ticks, and the name of x
_SMALLEST = 16, 6


class TooSmall(Exception):
    """No plot fits in this little room."""


class Panel:
    def __init__(self, canvas: Canvas, x: Axis, y: Axis, title: str = "") -> None:
        if canvas.width < _SMALLEST[0] or canvas.height < _SMALLEST[1]:
            raise TooSmall
        self.canvas, self.x, self.y = canvas, x, y
        frame, left = _frame(canvas.width, canvas.height - 1, x, y, canvas.seven_bit)
        canvas.glyphs[:-1], canvas.styles[:-1] = frame.glyphs, frame.styles
        self.width, self.height = canvas.width - left - 2, canvas.height - _ROWS_AROUND
        self.area = canvas.region(left + 1, 1, self.width, self.height)
        self._title_end = left + 1
        for text, style in ((title, Style.BOLD), (y.label, Style.PLAIN)):
            if text:
                room = canvas.width - 1 - self._title_end
                self._title_end = canvas.put(
                    self._title_end, 0, f" {_shortened(text, room - 2)} ", style, room
                )
        self._name_x = max(left + 1 + (self.width - canvas.measure(x.label)) // 2, 0)
        canvas.put(self._name_x, canvas.height - 1, _shortened(x.label, canvas.width - self._name_x))

    @property
    def key(self) -> tuple[Axis, Axis, int, int]:
        """What a layer drawn for this panel depends on."""
        return self.x, self.y, self.width, self.height

    @property
    def column_centres(self) -> Floats:
        return self.x.at((np.arange(self.width) + 0.5) / self.width)

    def curve(self, function: Function, arrows: bool = True) -> Glyphs:
        return curve_layer(function, *self.key, arrows)

    def level(self, value: float, style: Style) -> None:
        """A dashed horizontal line."""
        if cell := self.cell(float(self.x.at(0.5)), value):
            self.area.put(0, cell[1], "╌" * self.width, style)

    def cell(self, x: float, y: float) -> tuple[int, int] | None:
        across, up = float(self.x.share(x)), float(self.y.share(y))
        if not (0 <= across <= 1 and 0 <= up <= 1):
            return None
        return min(int(across * self.width), self.width - 1), min(
            int((1 - up) * self.height), self.height - 1
        )

    def mark(self, x: float, y: float, glyph: str, style: int) -> None:
        if cell := self.cell(x, y):
            self.area.put(*cell, glyph, style)

    def marks(self, x: Floats, y: Floats, glyph: str, style: int) -> None:
        across, up = self.x.share(x), self.y.share(y)
        inside = (across >= 0) & (across < 1) & (up > 0) & (up <= 1)
        layer = np.zeros((self.height, self.width), dtype=np.uint32)
        layer[cell_of(1 - up[inside], self.height), cell_of(across[inside], self.width)] = ord(glyph)
        self.area.overlay(layer, style)

    def legend(self, entries: Sequence[LegendEntry]) -> None:
        """On the top edge while there is room, then on either side of the name of x."""
        canvas, bottom = self.canvas, self.canvas.height - 1
        name_end = self._name_x + canvas.measure(self.x.label)
        gaps = [
            [0, self._title_end + 1, canvas.width - 1],
            [bottom, 0, self._name_x],
            [bottom, name_end + 1, canvas.width],
        ]
        placed: list[list[LegendEntry]] = [[], [], []]
        for entry in entries:
            size = canvas.measure(_legend_text(entry))
            for gap, chosen in zip(gaps, placed, strict=True):
                if size <= gap[2] - gap[1]:
                    gap[2] -= size
                    chosen.append(entry)
                    break
        for (row, start, free_end), chosen in zip(gaps, placed, strict=True):
            x = free_end if start else 0
            for entry in chosen:
                x = canvas.put(x, row, _legend_text(entry), entry[2])


def _shortened(name: str, room: int) -> str:
    """Cut in the middle, since a long name ends in its unit."""
    return name if len(name) <= room or room < 16 else f"{name[: room - 11]}…{name[-8:]}"


def _legend_text(entry: LegendEntry) -> str:
    return f" {entry[0]} {entry[1]} " if entry[0] else f" {entry[1]} "


@lru_cache(maxsize=8)
def _frame(width: int, height: int, x: Axis, y: Axis, seven_bit: bool) -> tuple[Canvas, int]:
    """The frame, and the column of its left edge."""
    rows = height - _ROWS_AROUND + 1
    down = _placed(y, y.ticks(min(max(rows // 3 + 1, 3), 9)), max(width // 3, 5))
    columns = width - max((len(label) for _, label in down), default=1) - 2
    count = min(columns // 7, 12)
    while (
        (ticks := x.ticks(count)) and count > 2 and len(ticks) * (max(len(t) for _, t in ticks) + 3) > columns
    ):
        count -= 1
    longest = max(columns // len(ticks) - 1, 3) if x.levels and ticks else columns // 2
    glyphs = kernel.frame(width, height, _placed(x, ticks, longest), down)
    frame = Canvas.blank(width, height, seven_bit)
    frame.overlay(np.where(glyphs == SPACE, 0, glyphs).astype(np.uint32), Style.DIM)
    frame.styles[glyphs < 128] = Style.PLAIN
    return frame, int(np.argmax(glyphs[0] != SPACE))


def _placed(axis: Axis, ticks: list[tuple[float, str]], longest: int) -> kernel.Ticks:
    """A number cut short would be another number, so it is left out; a name is only shortened."""
    labels = [(float(axis.share(value)), to_ascii(inert(label))) for value, label in ticks]
    return tuple((share, label[:longest]) for share, label in labels if axis.levels or len(label) <= longest)
