"""Sticks, squares, error bars and shaded maps as layers. Places are given as shares of the axes."""

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.plot.canvas import Glyphs, braille, glyphs_of
from handfit.plot.points import Cloud, cell_of

_STICK_SPACING = 6  # dots
_SHADES = " ·:░▒"
_SHARES = (0.05, 0.2, 0.45, 0.75)  # of a map that lies below each shade


def sticks(cloud: Cloud, curve: Floats) -> Glyphs:
    """From the curve to the farthest points of each column of dots. `curve` is its height in each.

    Among many points, sticks side by side would merge into a wall, so only the outermost points get one.
    """
    dots = len(cloud.on_dot)
    drawn = np.zeros(cloud.on_dot.shape, dtype=bool)
    level, (top, bottom) = _dot_rows(curve, dots), cloud.ends
    for ends, outwards in ((top, -1), (bottom, 1)):
        chosen = (top <= bottom) & ~np.isnan(curve)
        if not cloud.large_points:
            chosen &= _greatest_of_each(outwards * ends, _STICK_SPACING)
        drawn |= _between(np.minimum(ends, level), np.maximum(ends, level), dots) & chosen
    return braille(drawn)


def error_bars(across: Floats, lows: Floats, highs: Floats, width: int, height: int) -> Glyphs:
    inside = (across >= 0) & (across <= 1) & (highs > 0) & ~(lows > 1)
    columns = cell_of(across[inside], 2 * width)
    tops, bottoms = _dot_rows(highs[inside], 4 * height), _dot_rows(lows[inside], 4 * height)
    edges = np.zeros((4 * height + 1, 2 * width), dtype=np.int64)
    np.add.at(edges, (tops.clip(0, None), columns), 1)
    np.add.at(edges, ((bottoms + 1).clip(None, 4 * height), columns), -1)
    dots = np.cumsum(edges, axis=0)[:-1] > 0
    for ends in (tops, bottoms):
        capped = (ends >= 0) & (ends < 4 * height) & (bottoms - tops > 3)
        for side in (-1, 1):
            dots[ends[capped], (columns[capped] + side).clip(0, 2 * width - 1)] = True
    return braille(dots)


def sideways_bars(up: Floats, lefts: Floats, rights: Floats, width: int, height: int) -> Glyphs:
    inside = (up >= 0) & (up <= 1) & (rights > 0) & ~(lefts > 1)
    dots = np.zeros((4 * height, 2 * width), dtype=bool)
    starts, stops = (cell_of(np.nan_to_num(ends[inside]).clip(0, 1), 2 * width) for ends in (lefts, rights))
    for row, start, stop in zip(cell_of(1 - up[inside], 4 * height), starts, stops, strict=True):
        dots[row, start : stop + 1] = True
    return braille(dots)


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


def shaded_map(heights: Floats, width: int, height: int) -> Glyphs:
    """A function of two variables, given on a grid, as bands of shading."""
    rows = ((np.arange(height) + 0.5) * heights.shape[0] / height).astype(int)
    columns = ((np.arange(width) + 0.5) * heights.shape[1] / width).astype(int)
    known = np.isfinite(heights)
    edges = np.quantile(heights[known], _SHARES) if known.any() else np.zeros(len(_SHARES))
    bands = np.digitize(np.where(known, heights, np.inf), edges, right=True)
    return np.asarray(glyphs_of(_SHADES)[bands[np.ix_(rows, columns)]], dtype=np.uint32)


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
