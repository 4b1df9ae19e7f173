"""Sticks, squares, error bars and contours as layers. Places are given as shares of the axes."""

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.plot.canvas import Glyphs, braille, glyphs_of
from handfit.plot.points import Cloud, cell_of

_STICK_SPACING = 3  # cells
_CONTOURS = 8


def sticks(cloud: Cloud, curve: Floats) -> Glyphs:
    """From the curve to the farthest points of each column. `curve` is its height in each.

    Among many points, sticks side by side would merge into a wall, so only the outermost points get one.
    """
    height, width = cloud.in_cell.shape
    drawn = np.zeros((height, width), dtype=bool)
    level, (top, bottom) = _dot_rows(curve, height), cloud.ends
    for ends, outwards in ((top, -1), (bottom, 1)):
        chosen = (top <= bottom) & ~np.isnan(curve)
        if cloud.count > width:
            chosen &= _greatest_of_each(outwards * ends, _STICK_SPACING)
        drawn |= _between(np.minimum(ends, level), np.maximum(ends, level), height) & chosen
    layer = drawn * np.uint32(ord("│"))
    layer[0, drawn[0] & (level < 0)], layer[-1, drawn[-1] & (level >= height)] = glyphs_of("↑↓")
    return layer


def error_bars(
    across: Floats, lows: Floats, highs: Floats, width: int, height: int, glyphs: str = "│┬┴"
) -> Glyphs:
    """`glyphs` are the bar and its caps. One that stays within a cell is hidden by its point."""
    inside = (across >= 0) & (across <= 1) & (highs > 0) & ~(lows > 1)
    columns = cell_of(across[inside], width)
    tops, bottoms = _dot_rows(highs[inside], height), _dot_rows(lows[inside], height)
    columns, tops, bottoms = (each[tops < bottoms] for each in (columns, tops, bottoms))
    edges = np.zeros((height + 1, width), dtype=np.int64)
    np.add.at(edges, (tops.clip(0, None), columns), 1)
    np.add.at(edges, ((bottoms + 1).clip(None, height), columns), -1)
    layer = (np.cumsum(edges, axis=0)[:-1] > 0) * np.uint32(ord(glyphs[0]))
    for ends, cap in zip((tops, bottoms), glyphs[1:], strict=True):
        capped = (ends >= 0) & (ends < height)
        layer[ends[capped], columns[capped]] = ord(cap)
    return layer


def sideways_bars(up: Floats, lefts: Floats, rights: Floats, width: int, height: int) -> Glyphs:
    return error_bars(1 - up, 1 - rights, 1 - np.nan_to_num(lefts, nan=-1), height, width, "─├┤").T


def squares(
    across: Floats, up: Floats, fitted: Floats, rising: Mask, width: int, height: int
) -> tuple[Glyphs, Glyphs]:
    """The outlines and the insides of a square on each residual. Dots are about as tall as they are wide.

    A square lies on the side where the curve leaves it clear, and a small one lies on top of a large one.
    """
    outlines, insides = np.zeros((2, 4 * height, 2 * width), dtype=bool)
    shown = (across >= 0) & (across <= 1) & np.isfinite(up) & np.isfinite(fitted)
    columns, leftwards = cell_of(across[shown], 2 * width), ((up > fitted) == rising)[shown]
    tops, bottoms = np.sort([_dot_rows(up[shown], 4 * height), _dot_rows(fitted[shown], 4 * height)], axis=0)
    for index in np.argsort(tops - bottoms, kind="stable").tolist():
        column, top, side = int(columns[index]), int(tops[index]), int(bottoms[index] - tops[index])
        fits_left, fits_right = column >= side, column + side < 2 * width
        left = column - side if fits_left and (leftwards[index] or not fits_right) else column
        whole, inner = _block(top, left, side + 1), _block(top + 1, left + 1, side - 1)
        outlines[whole], insides[whole], outlines[inner] = True, True, False
    return braille(outlines), _stippled(insides)


@np.errstate(all="ignore")
def contours(heights: Floats, width: int, height: int) -> tuple[Glyphs, list[tuple[int, int, float]]]:
    """Of a function of two variables, given on a grid; and for each, a cell that it crosses and its height.

    They are evenly spaced in the root of the rise, so that those of a bowl are evenly spaced rings.
    """
    known = np.isfinite(heights)
    if not known.any() or not (step := np.quantile(np.sqrt(heights[known] - heights[known].min()), 0.9)):
        return np.zeros((height, width), dtype=np.uint32), []
    least, step = float(heights[known].min()), float(step) / min(_CONTOURS, max(height // 3, 3))
    fine = _resampled(_resampled(np.where(known, heights - least, np.nan), 4 * height).T, 2 * width).T
    bands = np.fmin(np.floor(np.sqrt(fine) / step), _CONTOURS + 2)
    rises = np.diff(bands, axis=1, prepend=bands[:, :1])
    edges = (rises != 0) | (np.diff(bands, axis=0, prepend=bands[:1]) != 0)
    floor = int(np.unravel_index(np.nanargmin(fine), fine.shape)[1])
    steps = np.diff(bands[:, floor])
    labels = [
        (floor // 2, (row + 1) // 4, least + (step * float(bands[row : row + 2, floor].max())) ** 2)
        for row in np.flatnonzero(steps == -1).tolist()
    ]
    return braille(edges), labels


def _resampled(grid: Floats, rows: int) -> Floats:
    """Linearly between the centres of its rows."""
    places = ((np.arange(rows) + 0.5) * len(grid) / rows - 0.5).clip(0, len(grid) - 1)
    above, share = places.astype(np.intp), (places % 1)[:, None]
    return np.asarray(grid[above] * (1 - share) + grid[np.minimum(above + 1, len(grid) - 1)] * share)


def filled_band(lows: Floats, highs: Floats, height: int) -> Glyphs:
    """What lies between two curves, given at each column of dots."""
    drawn = _between(_dot_rows(highs, 4 * height), _dot_rows(lows, 4 * height), 4 * height)
    return _stippled(drawn & np.isfinite(highs))


def _dot_rows(shares: Floats, dots: int) -> Ints:
    """Counted from the top. What a log axis cannot show lies below it."""
    return np.floor(np.clip(1 - np.nan_to_num(shares, nan=-3), -3, 4) * dots).astype(np.intp)


def _greatest_of_each(values: Ints, run: int) -> Mask:
    runs = np.pad(values, (0, -len(values) % run), mode="edge").reshape(-1, run)
    greatest: Mask = np.arange(run) == runs.argmax(axis=1)[:, None]
    return greatest.ravel()[: len(values)]


def _stippled(dots: Mask) -> Glyphs:
    """Every other dot, so that an area is lighter than the points and lines on it."""
    rows, columns = np.ogrid[: dots.shape[0], : dots.shape[1]]
    return braille(dots & ((rows + columns) % 2 == 0))


def _between(tops: Ints, bottoms: Ints, dots: int) -> Mask:
    rows = np.arange(dots)[:, None]
    return (rows >= tops) & (rows <= bottoms)


def _block(top: int, left: int, side: int) -> tuple[slice, slice]:
    return slice(max(top, 0), max(top + side, 0)), slice(max(left, 0), max(left + side, 0))
