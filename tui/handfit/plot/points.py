"""Rows as a scatter: counted on each dot of the screen, and drawn by those counts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.plot.axis import Axis
from handfit.plot.canvas import Canvas, Glyphs, Style, Styles, braille, glyphs_of, per_cell

SHAPES = "•△□◆▽■◇◁"  # of series; more than these are numbered
FEW_ROWS = 120  # have room for the shapes of their series

_PILED_SHAPES = {"•": "●", "△": "▲", "□": "▣", "◆": "❖", "▽": "▼", "■": "█", "◇": "◈", "◁": "◀"}
_CHUNK = 1 << 17
_DENSE = 24  # rows in the fullest cell, from which cells are shaded by density


@dataclass(frozen=True, eq=False)
class Cloud:
    """Any thread may make one."""

    on_dot: Ints  # the number of rows on each dot, four high and two wide to a cell
    outside: int  # rows that are off the axes
    series: Ints | None = None  # the commonest of each cell
    looks: Sequence[tuple[str, int]] = ()  # the shape and the style of each series
    has_shapes: bool = False  # or else series differ only in colour
    must_be_round: bool | None = None  # to match another plot

    @cached_property
    def in_cell(self) -> Ints:
        return per_cell(self.on_dot)

    @cached_property
    def count(self) -> int:
        return int(self.in_cell.sum())

    @cached_property
    def is_round(self) -> bool:
        """Whether there is room for a round point to a cell, which no curve can be taken for. Else, dots."""
        if self.must_be_round is not None:
            return self.must_be_round
        return self.count <= max(1.2 * self.in_cell.size, FEW_ROWS)

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """The highest and the lowest occupied cell of each column; top > bottom if there is none."""
        occupied, height = self.in_cell > 0, len(self.in_cell)
        any_row = occupied.any(axis=0)
        top = np.where(any_row, occupied.argmax(axis=0), height)
        return top, np.where(any_row, height - 1 - occupied[::-1].argmax(axis=0), -1)

    @cached_property
    def piled_up(self) -> int:
        """How many rows lie in the fullest patch of two cells by three."""
        rows = self.in_cell[:-1] + self.in_cell[1:]
        return int((rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]).max(initial=0))

    def look_on(self, canvas: Canvas) -> tuple[Glyphs, Styles]:
        if self.series is not None and self.has_shapes:
            return self._shapes[not canvas.seven_bit and self.count <= FEW_ROWS], self._styles
        if canvas.seven_bit:
            return self._ascii, self._styles
        return self._round if self.is_round else self._dots, self._styles

    @cached_property
    def _shapes(self) -> tuple[Glyphs, Glyphs]:
        """Alike for any number of rows, and filled where they pile up."""
        shapes = "".join(shape for shape, _ in self.looks)
        single, piled = (
            glyphs_of(each)[self.series] * (self.in_cell > 0)
            for each in (shapes, shapes.translate(str.maketrans(_PILED_SHAPES)))
        )
        return single, np.where(self.in_cell > 1, piled, single)

    @cached_property
    def _round(self) -> Glyphs:
        usual = float(np.median(self.in_cell[self.in_cell > 0])) if self.count > FEW_ROWS else 1.0
        return glyphs_of("\0•●")[np.digitize(self.in_cell, [1, 2 * usual + 1])]

    @cached_property
    def _dots(self) -> Glyphs:
        """A dot with many rows on it grows, so that a pile looks heavier than one row."""
        occupied = self.on_dot > 0
        usual = float(np.median(self.on_dot[occupied])) if self.count else 1.0
        piles = marker_dots(self.on_dot >= 2 * usual, 2, 1) | marker_dots(self.on_dot >= 4 * usual, 2, 2)
        return braille(occupied | piles)

    @cached_property
    def _ascii(self) -> Glyphs:
        weight = np.digitize(self.in_cell, [1, 2, 3, max(8, self.in_cell.max() / 2)])
        return glyphs_of("\0ooO#" if self.is_round else "\0.:o#")[weight]

    @cached_property
    def _styles(self) -> Styles:
        if self.series is not None:
            return np.array([style for _, style in self.looks], dtype=np.uint8)[self.series]
        most = int(self.in_cell.max())
        shades = np.array([Style.DIM, Style.PLAIN, Style.BOLD], dtype=np.uint8)
        edges = [0, 2] if self.is_round else [0.1 * most, 0.5 * most] if most >= _DENSE else [4, 12]
        return shades[np.digitize(self.in_cell, edges)]


def bin_points(
    places: Iterable[tuple[Floats, Floats, Ints | int]],
    axes: tuple[Axis, Axis],
    width: int,
    height: int,
    looks: Sequence[tuple[str, int]] = (),
) -> Cloud:
    """Each of `places` is x, y and the number among `looks` of all of them or of each."""
    cells, total = width * height, 0
    on_dot, by_series = np.zeros(8 * cells, dtype=np.int64), np.zeros(len(looks) * cells, dtype=np.int64)
    for x, y, series in places:
        total += len(x)
        for start in range(0, len(x), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            across, up = axes[0].share(x[chunk]), axes[1].share(y[chunk])
            inside = is_inside(across, up)
            rows, columns = cell_of(1 - up[inside], 4 * height), cell_of(across[inside], 2 * width)
            on_dot += np.bincount(rows * (2 * width) + columns, minlength=len(on_dot))
            if looks:
                own = series if isinstance(series, int) else series[chunk][inside]
                codes = own * cells + rows // 4 * width + columns // 2
                by_series += np.bincount(codes, minlength=len(by_series))
    commonest = by_series.reshape(-1, height, width).argmax(axis=0) if looks else None
    return Cloud(on_dot.reshape(4 * height, 2 * width), total - int(on_dot.sum()), commonest, looks)


def is_inside(across: Floats, up: Floats) -> Mask:
    return (across >= 0) & (across <= 1) & (up >= 0) & (up <= 1)


def cell_of(shares: Floats, cells: int) -> Ints:
    return np.minimum((shares * cells).astype(np.intp), cells - 1)


def marker_dots(centres: Mask, high: int, wide: int) -> Mask:
    """The block of dots that each centre lies in. It never reaches into another cell."""
    blocks = centres.reshape(len(centres) // high, high, -1, wide).any(axis=(1, 3))
    return np.asarray(blocks).repeat(high, axis=0).repeat(wide, axis=1)
