"""Rows as layers. numpy bins them to the grid, so the cost of drawing does not grow with the rows."""

from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.plot.axis import Axis
from handfit.plot.canvas import SERIES_STYLES, Glyphs, Style, Styles, braille, glyphs_of

GROUP_GLYPHS = "•▲◦◆▼■"
_CHUNK = 1 << 17
_CROWDED = 2.6  # points to a cell, past which whole glyphs hide too much
_MOST_GLYPHS = 1_200
_HANDFUL = 1.6  # points to a column, up to which every one is drawn over the curves


@dataclass(frozen=True, eq=False)
class Cloud:
    glyphs: Glyphs
    styles: Styles
    foreground: Glyphs  # the points that are drawn over the curves
    top: Ints  # each column's highest and lowest occupied row; top > bottom where there is none
    bottom: Ints
    count: int  # of the points inside the axes


def bin_points(
    x: Floats, y: Floats, axes: tuple[Axis, Axis], width: int, height: int, groups: Floats | None = None
) -> Cloud:
    """`groups` numbers each point's group; those past the last glyph share it."""
    kinds = 1 if groups is None else len(GROUP_GLYPHS)
    counts = np.zeros(kinds * 8 * width * height, dtype=np.int64)
    for start in range(0, len(x), _CHUNK):
        rows = slice(start, start + _CHUNK)
        across, up = axes[0].share(x[rows]), axes[1].share(y[rows])
        inside = (across >= 0) & (across < 1) & (up > 0) & (up <= 1)
        dots = cell_of(1 - up[inside], 4 * height) * (2 * width) + cell_of(across[inside], 2 * width)
        if groups is not None:
            dots += np.fmin(groups[rows][inside], kinds - 1).astype(np.intp) * (8 * width * height)
        counts += np.bincount(dots, minlength=len(counts))
    grid = counts.reshape(kinds, 4 * height, 2 * width)
    by_group = sum(grid[:, row::4, column::2] for row in range(4) for column in range(2))
    in_cell = np.sum(by_group, axis=0)
    occupied = in_cell > 0
    few = in_cell.sum() <= min(_CROWDED * occupied.sum(), _MOST_GLYPHS) or in_cell.sum() <= _HANDFUL * width
    commonest = np.argmax(by_group, axis=0) if groups is not None else np.zeros_like(in_cell)
    glyphs = glyphs_of(GROUP_GLYPHS)[commonest] * occupied if few else braille(grid.sum(axis=0) > 0)
    if groups is not None:
        styles = np.array(SERIES_STYLES, dtype=np.uint8)[commonest]
    else:
        styles = np.zeros(in_cell.shape, dtype=np.uint8) if few else _shades(in_cell)
    top = np.where(occupied.any(axis=0), occupied.argmax(axis=0), height)
    bottom = np.where(occupied.any(axis=0), height - 1 - occupied[::-1].argmax(axis=0), -1)
    count = int(in_cell.sum())
    # A curve must stay in sight through a thick crowd, and must not wholly hide a thin one.
    thin = bottom - top < 3
    in_front = thin & (np.arange(width) % 2 == 0) | (count <= _HANDFUL * width)
    return Cloud(glyphs, styles, glyphs * in_front, top, bottom, count)


def sticks(cloud: Cloud, curve_shares: Floats) -> Glyphs:
    """One bar to a column, from the curve to the farthest points. `curve_shares` is its height in each."""
    height = len(cloud.glyphs)
    curve = np.floor(np.clip(1 - curve_shares, -1, 2) * height)
    rows = np.arange(height)[:, None]
    between = (rows >= np.minimum(cloud.top, curve)) & (rows <= np.maximum(cloud.bottom, curve))
    return _bars(between & (cloud.top <= cloud.bottom))


def error_bars(across: Floats, lows: Floats, highs: Floats, width: int, height: int) -> Glyphs:
    """From shares of the axes. A bar shorter than its point's glyph is not drawn."""
    inside = (across >= 0) & (across < 1) & (highs > 0) & ~(lows > 1)
    columns = cell_of(across[inside], width)
    tops, bottoms = (cell_of(1 - np.clip(np.nan_to_num(end[inside]), 0, 1), height) for end in (highs, lows))
    edges = np.zeros((height + 1, width), dtype=np.int64)
    np.add.at(edges, (tops, columns), 1)
    np.add.at(edges, (bottoms + 1, columns), -1)
    covered = np.cumsum(edges, axis=0)[:height] > 0
    above, below = np.zeros_like(covered), np.zeros_like(covered)
    above[1:], below[:-1] = covered[:-1], covered[1:]
    return np.asarray(glyphs_of("\0┬┴│")[below + 2 * above] * covered, dtype=np.uint32)


def squares(across: Floats, up: Floats, fitted: Floats, width: int, height: int) -> Glyphs:
    """A square on each residual, from shares of the axes. Dots are about as tall as they are wide."""
    dots = np.zeros((4 * height, 2 * width), dtype=bool)
    shown = (across >= 0) & (across < 1) & np.isfinite(up) & np.isfinite(fitted)
    ends = np.floor(np.clip(1 - np.array([up[shown], fitted[shown]]), -3, 4) * 4 * height).astype(int)
    for column, top, bottom in zip(
        cell_of(across[shown], 2 * width).tolist(), *np.sort(ends, axis=0).tolist(), strict=True
    ):
        side = bottom - top
        left = column if column + side < 2 * width else column - side
        for row in (top, bottom):
            if 0 <= row < 4 * height:
                dots[row, max(left, 0) : left + side + 1] = True
        for edge in (left, left + side):
            if edge >= 0 and bottom >= 0:
                dots[max(top, 0) : bottom + 1, edge] = True
    return braille(dots)


def cell_of(shares: Floats, cells: int) -> Ints:
    return np.minimum((shares * cells).astype(np.intp), cells - 1)


def _bars(drawn: Mask) -> Glyphs:
    return np.asarray(drawn * np.uint32(ord("│")), dtype=np.uint32)


def _shades(in_cell: Ints) -> Styles:
    """Dim, plain and bold by density, once the dots themselves are too full to show it."""
    most = int(in_cell.max())
    if most < 24:
        return np.zeros(in_cell.shape, dtype=np.uint8)
    levels = np.array([Style.DIM, Style.PLAIN, Style.BOLD], dtype=np.uint8)
    return levels[np.digitize(in_cell, [0.1 * most, 0.5 * most])]
