"""A grid of character cells, each with a style. Whatever is put on it is plain text."""

import textwrap
import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len, get_character_cell_size

from handfit.arrays import Floats, Ints, Mask
from handfit.sevenbit import to_ascii
from handfit.text import inert

Glyphs = NDArray[np.uint32]  # code points; in a layer, 0 is see-through
Styles = NDArray[np.uint8]
StyledText = tuple[str, int]
CanvasShape = tuple[int, int, bool, bool]  # the arguments of `Canvas.blank`

SPACE = ord(" ")
BRAILLE = 0x2800
DOT_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]], dtype=np.uint32)
WIDE_TAIL = 0  # on a canvas, the second cell of a double-width character


class Style(IntEnum):
    PLAIN = 0
    DIM = 1
    BOLD = 2
    HAND = 3
    BEST = 4
    RESIDUAL = 5
    GUIDE = 6
    KEY = 7
    WARNING = 8
    SELECTED = 9
    RESIDUAL_AREA = 10
    BAND = 11
    NOTE = 12  # what a plot cannot show, and rows set aside
    COMPONENT = 13  # of a sum
    SERIES = 14  # and the next seven, for groups that have no order
    RAMP = 22  # and the next eleven, from low to high


COVERS = 128  # added to a style: a curve or a mark lies behind this glyph
FILLED = 64  # added to a style: its colour is the cell's background
SERIES_STYLES = [Style.SERIES + index for index in range(8)]
DISTINCT_STYLES = [*SERIES_STYLES[:2], *SERIES_STYLES[3:]]  # from plain text and points, as the third is not
RAMP_STYLES = [Style.RAMP + index for index in range(12)]


class Canvas:
    def __init__(self, glyphs: Glyphs, styles: Styles, seven_bit: bool, colour: bool) -> None:
        self.glyphs, self.styles = glyphs, styles
        self.seven_bit, self.colour = seven_bit, colour  # what the terminal can show
        self.height, self.width = glyphs.shape

    @classmethod
    def blank(cls, width: int, height: int, seven_bit: bool = False, colour: bool = True) -> "Canvas":
        shape = max(height, 0), max(width, 0)
        return cls(np.full(shape, SPACE, dtype=np.uint32), np.zeros(shape, dtype=np.uint8), seven_bit, colour)

    @property
    def shape(self) -> CanvasShape:
        return self.width, self.height, self.seven_bit, self.colour

    def region(self, x: int, y: int, width: int, height: int) -> "Canvas":
        """A window onto the same cells."""
        x, y = max(x, 0), max(y, 0)
        window = slice(y, y + max(height, 0)), slice(x, x + max(width, 0))
        return Canvas(self.glyphs[window], self.styles[window], self.seven_bit, self.colour)

    def split_rows(self, at: int) -> tuple["Canvas", "Canvas"]:
        """What lies above this row, and the rest."""
        return self.region(0, 0, self.width, at), self.region(0, at, self.width, self.height)

    def split_columns(self, at: int) -> tuple["Canvas", "Canvas"]:
        return self.region(0, 0, at, self.height), self.region(at, 0, self.width, self.height)

    def paste(self, other: "Canvas") -> None:
        """One of the same size."""
        self.glyphs[:], self.styles[:] = other.glyphs, other.styles

    def clear(self) -> None:
        self.glyphs[:], self.styles[:] = SPACE, Style.PLAIN

    def measure(self, text: str) -> int:
        return len(_cells(text, self.seven_bit))

    def put(self, x: int, y: int, text: str, style: int = Style.PLAIN, room: int | None = None) -> int:
        """Write from x, ending in an ellipsis if there is too little room. Returns the next free x."""
        room = self.width - x if room is None else min(room, self.width - x)
        if not 0 <= y < self.height or x < 0 or room <= 0:
            return x
        cells = _cells(text, self.seven_bit)
        if len(cells) > room:
            cut_in_half = room > 1 and cells[room - 1] == WIDE_TAIL
            cells = cells[:room].copy()
            cells[-1 - cut_in_half :] = ord("~" if self.seven_bit else "…")
        end = x + len(cells)
        self.glyphs[y, x:end] = cells
        self.styles[y, x:end] = style
        return end

    def put_right(
        self, end: int, y: int, text: str, style: int = Style.PLAIN, room: int | None = None
    ) -> int:
        """Write so as to stop short of `end`. Returns where the text begins."""
        start = max(end - min(self.measure(text), end if room is None else room), 0)
        self.put(start, y, text, style, end - start)
        return start

    def put_lines(self, x: int, y: int, lines: Iterable[StyledText]) -> None:
        for row, (text, style) in enumerate(lines, y):
            self.put(x, row, text, style)

    def wrap(self, text: str, width: int) -> tuple[str, ...]:
        return _wrapped(text, max(width, 4), self.seven_bit)

    def overlay(self, layer: Glyphs, style: int | Styles) -> None:
        drawn = layer != 0
        if self.seven_bit:
            layer = _ascii_layer(layer, style)
        np.copyto(self.glyphs, layer, where=drawn)
        np.copyto(self.styles, np.asarray(style, dtype=np.uint8), where=drawn)

    def lines(self) -> list[str]:
        return [text_of(row).rstrip() for row in self.glyphs]


def text_of(cells: Glyphs) -> str:
    return cells.tobytes().decode("utf-32-le").replace("\0", "")


def glyphs_of(text: str) -> Glyphs:
    return np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)


def braille(dots: NDArray[np.bool_]) -> Glyphs:
    """A layer from a grid of dots, four high and two wide to a cell."""
    cells = dots.reshape(dots.shape[0] // 4, 4, dots.shape[1] // 2, 2)
    bits = np.zeros((cells.shape[0], cells.shape[2]), dtype=np.uint32)
    for (row, column), bit in np.ndenumerate(DOT_BITS):
        bits += cells[:, row, :, column] * bit
    return np.where(bits > 0, bits + BRAILLE, 0).astype(np.uint32)


def line_dots(heights: Floats, rows: int) -> Mask:
    """In each column of dots, those that a line passes. `heights` are shares, at the columns' edges."""
    edges, places = (1 - heights) * rows, np.arange(rows)[:, None]
    low, high = np.minimum(edges[:-1], edges[1:]), np.maximum(edges[:-1], edges[1:])
    return np.asarray((places == np.floor((low + high) / 2)) | ((places + 0.5 > low) & (places + 0.5 < high)))


def per_cell(dots: Ints | Mask) -> Ints:
    """The sum over each cell's eight dots."""
    rows = dots[0::4].astype(np.intp) + dots[1::4] + dots[2::4] + dots[3::4]
    return np.asarray(rows[:, 0::2] + rows[:, 1::2])


@lru_cache(maxsize=4096)
def _cells(text: str, seven_bit: bool) -> Glyphs:
    text = inert(text)
    if seven_bit or text.isascii():
        return glyphs_of(to_ascii(text))
    composed = unicodedata.normalize("NFC", text)
    return glyphs_of(
        "".join(char.ljust(size, "\0") for char in composed if (size := get_character_cell_size(char)))
    )


@lru_cache(maxsize=512)
def _wrapped(text: str, width: int, seven_bit: bool) -> tuple[str, ...]:
    text = inert(text, keep="\n")
    lines: list[str] = []
    for paragraph in (to_ascii(text) if seven_bit else text).split("\n"):
        # textwrap counts characters, so leave room for those that take two cells.
        room = max(width - max(cell_len(paragraph) - len(paragraph), 0), width // 2)
        lines += textwrap.wrap(paragraph, room, break_on_hyphens=False) or [""]
    return tuple(lines)


def _ascii_layer(layer: Glyphs, style: int | Styles) -> Glyphs:
    codes, places = np.unique(layer, return_inverse=True)
    as_curve = style if isinstance(style, int) else Style.PLAIN
    plain = [ord(_ascii_glyph(int(code), as_curve)) for code in codes]
    return np.array(plain, dtype=np.uint32)[places].reshape(layer.shape)


@lru_cache(maxsize=4096)
def _ascii_glyph(code: int, style: int) -> str:
    if not BRAILLE < code < BRAILLE + 256:
        return to_ascii(chr(code or SPACE))[0]
    rows, columns = np.nonzero(DOT_BITS & (code - BRAILLE))
    if style in (Style.BEST, Style.COMPONENT):
        return "=" if style == Style.BEST else "'"
    if style in (Style.BAND, Style.RESIDUAL_AREA):
        return "~" if style == Style.BAND else ","
    if np.ptp(rows) <= 1:
        return '"--_'[round(rows.mean())]
    if style not in (Style.RESIDUAL, Style.DIM):
        lean = (rows - rows.mean()) @ columns
        return "/" if lean < 0 else "\\" if lean > 0 else "!"
    is_corner = np.ptp(columns) > 0 and len(rows) < 8
    return "+" if is_corner else "|"
