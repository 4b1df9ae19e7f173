"""Rows as a scatter. numpy thins them to one for each dot of the screen, and plotext draws those."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.plot import kernel
from handfit.plot.axis import Axis
from handfit.plot.canvas import SERIES_STYLES, Canvas, Glyphs, Style, Styles, glyphs_of, per_cell

GROUP_GLYPHS = "•△□◆▽■"

_CHUNK = 1 << 17
_CELLS_PER_LARGE_POINT = 8  # with fewer cells to a row than this, points are single dots
_FEW = 64
_DENSE = 24  # rows in the fullest cell, from which cells are shaded by density


@dataclass(frozen=True, eq=False)
class Cloud:
    """Binning touches no figure of plotext's, so a worker may do it. Drawing is for the main thread."""

    on_dot: Ints  # the number of rows on each dot, four high and two wide to a cell
    groups: Ints | None  # the commonest group of each dot
    outside: int  # rows that are off the axes
    moves: bool = False  # with every nudge, so that each cell it covers costs bytes on the link

    @cached_property
    def in_cell(self) -> Ints:
        return per_cell(self.on_dot)

    @cached_property
    def count(self) -> int:
        return int(self.in_cell.sum())

    @cached_property
    def large_points(self) -> bool:
        """Whether there is room for a block of dots to each row, on the plot and where the rows are."""
        if self.count * _CELLS_PER_LARGE_POINT > self.in_cell.size:
            return False
        if self.count <= _FEW or self.moves:
            return self.count <= _FEW
        rows, columns = np.nonzero(self.in_cell)
        patches = len(np.unique(rows // 2 * self.in_cell.size + columns // 4))
        return self.count <= 5 * patches

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """The highest and the lowest occupied dot of each column of dots; top > bottom if there is none."""
        occupied, height = self.on_dot > 0, len(self.on_dot)
        any_row = occupied.any(axis=0)
        top = np.where(any_row, occupied.argmax(axis=0), height)
        return top, np.where(any_row, height - 1 - occupied[::-1].argmax(axis=0), -1)

    @cached_property
    def solid(self) -> Mask:
        """Cells deep in a crowd with no gap left, where a curve could not be seen among the points."""
        full = per_cell(self.on_dot > 0) >= 7
        padded = np.pad(full, ((1, 1), (0, 0)))
        return np.asarray(full & (padded[:-2] | padded[2:]) & (self.in_cell >= 16))

    @cached_property
    def piled_up(self) -> int:
        """How many rows lie in the fullest patch of two cells by three."""
        rows = self.in_cell[:-1] + self.in_cell[1:]
        return int((rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]).max(initial=0))

    def look_on(self, canvas: Canvas) -> tuple[Glyphs, Styles]:
        """Dots where the terminal has them. Without colour, groups need a glyph each instead."""
        if self.groups is not None and (canvas.seven_bit or not canvas.colour):
            occupied = self.in_cell > 0
            return glyphs_of(GROUP_GLYPHS)[self._cell_groups] * occupied, self._styles
        glyphs = self._ascii if canvas.seven_bit else self._braille
        if canvas.colour or self.large_points or self._is_dense:
            return glyphs, self._styles
        # Only weight can set a curve apart from the dots around it.
        return glyphs, np.where(self._styles == Style.BOLD, Style.PLAIN, Style.DIM).astype(np.uint8)

    @cached_property
    def _is_dense(self) -> bool:
        return bool(self.in_cell.max() >= _DENSE) and not self.large_points

    @cached_property
    def _markers(self) -> Mask:
        """A dot with many rows on it grows, so that a pile looks heavier than one row."""
        occupied = self.on_dot > 0
        usual = float(np.median(self.on_dot[occupied])) if self.count else 1.0
        sizes: list[tuple[float, tuple[int, int]]]  # from so many rows, so many dots high and wide
        if self.large_points:
            sizes = [(1, (2, 2)), (2, (3, 2)), (4, (3, 3)), (10, (4, 4))]
        else:
            sizes = [(1, (1, 1)), (2 * usual, (2, 1)), (4 * usual, (2, 2))]
        markers = np.zeros_like(occupied)
        for least, size in sizes:
            markers |= marker_dots(self.on_dot >= least, *size)
        return markers

    @cached_property
    def _braille(self) -> Glyphs:
        return kernel.scatter(self._markers)

    @cached_property
    def _ascii(self) -> Glyphs:
        weight = np.digitize(self.in_cell, [1, 2, 3, max(8, self.in_cell.max() / 2)])
        if self.large_points:
            return glyphs_of("\0oO8#")[weight]
        upper_half = np.arange(len(self.on_dot))[:, None] % 4 < 2
        high = (weight == 1) & (per_cell(self.on_dot * upper_half) > 0)
        return np.where(high, ord("'"), glyphs_of("\0.:o#")[weight]).astype(np.uint32)

    @cached_property
    def _cell_groups(self) -> Ints:
        """The group with most rows in each cell, or else that of a marker which reaches into it."""
        assert self.groups is not None
        weights = []
        for group in range(int(self.groups.max()) + 1):
            rows = self.on_dot * (self.groups == group)
            weights.append(16 * per_cell(rows) + per_cell(marker_dots(rows > 0, 4, 4)))
        return np.asarray(np.argmax(weights, axis=0))

    @cached_property
    def _styles(self) -> Styles:
        if self.groups is not None:
            return np.array(SERIES_STYLES, dtype=np.uint8)[self._cell_groups]
        most = int(self.in_cell.max())
        edges = [0.1 * most, 0.5 * most] if self._is_dense else [0, 4]
        shades = np.array([Style.DIM, Style.PLAIN, Style.BOLD], dtype=np.uint8)
        return shades[np.digitize(self.in_cell, edges)]


def bin_points(
    x: Floats, y: Floats, axes: tuple[Axis, Axis], width: int, height: int, groups: Floats | None = None
) -> Cloud:
    """`groups` numbers each point's group; those past the last glyph share it."""
    kinds = 1 if groups is None else len(GROUP_GLYPHS)
    counts = np.zeros(kinds * 8 * width * height, dtype=np.int64)
    for start in range(0, len(x), _CHUNK):
        rows = slice(start, start + _CHUNK)
        across, up = axes[0].share(x[rows]), axes[1].share(y[rows])
        inside = is_inside(across, up)
        dots = cell_of(1 - up[inside], 4 * height) * (2 * width) + cell_of(across[inside], 2 * width)
        if groups is not None:
            dots += np.fmin(groups[rows][inside], kinds - 1).astype(np.intp) * (8 * width * height)
        counts += np.bincount(dots, minlength=len(counts))
    grid = counts.reshape(kinds, 4 * height, 2 * width)
    commonest = None if groups is None else grid.argmax(axis=0)
    return Cloud(grid.sum(axis=0), commonest, len(x) - int(counts.sum()))


def is_inside(across: Floats, up: Floats) -> Mask:
    return (across >= 0) & (across <= 1) & (up >= 0) & (up <= 1)


def cell_of(shares: Floats, cells: int) -> Ints:
    return np.minimum((shares * cells).astype(np.intp), cells - 1)


def marker_dots(centres: Mask, high: int, wide: int) -> Mask:
    """A block of dots about each centre."""
    rows, columns = np.nonzero(centres)
    dots = np.zeros_like(centres)
    for down in range(-((high - 1) // 2), high // 2 + 1):
        for right in range(-((wide - 1) // 2), wide // 2 + 1):
            dots[(rows + down).clip(0, len(dots) - 1), (columns + right).clip(0, dots.shape[1] - 1)] = True
    return dots
