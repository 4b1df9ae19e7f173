"""A function as a layer: broken at gaps and poles, with an arrow where it leaves the plot."""

from collections.abc import Callable

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.plot import kernel
from handfit.plot.axis import Axis
from handfit.plot.canvas import BRAILLE, DOT_BITS, Glyphs
from handfit.plot.points import cell_of
from handfit.workspace import Range

Function = Callable[[Floats], Floats]

_SAMPLES_PER_CELL = 8  # four to a dot, so that a fast wave fills its envelope and does not alias
_STEEP = 3  # a jump of this many dots between samples may be a pole
_FAR = 1e9  # dots
# For each of a cell's 256 patterns: which dots it has, and its dots moved down within the cell and out of it.
_HAS_DOT = np.arange(256)[:, None, None] & DOT_BITS > 0
_DOUBLED = np.arange(256, dtype=np.uint32) | (_HAS_DOT[:, :-1] * DOT_BITS[1:]).sum((1, 2), np.uint32)
_SPILLING = (_HAS_DOT[:, -1] * DOT_BITS[0]).sum(axis=1).astype(np.uint32)


def curve_layer(
    function: Function,
    x: Axis,
    y: Axis,
    width: int,
    height: int,
    arrows: bool = True,
    is_unbroken: bool = False,
) -> Glyphs:
    top = 4 * height

    def heights(shares: Floats) -> Floats:
        places = x.sample(shares)
        values = np.where(np.isnan(places), np.nan, function(places))
        dots = y.share(values) * top
        return np.clip(np.where(values <= 0, -_FAR, dots) if y.log else dots, -_FAR, _FAR)

    with np.errstate(all="ignore"):
        shares = np.linspace(0, 1, _SAMPLES_PER_CELL * width + 1)
        dots = heights(shares)
        if not is_unbroken:
            shares, dots = _break_at_poles(heights, shares, dots, top)
        side = np.where(dots > top, 1, np.where(dots < 0, -1, 0))
        defined = ~np.isnan(dots)
        joined = np.r_[False, defined[1:] & defined[:-1] & ((side[1:] != side[:-1]) | (side[1:] == 0))]
        leads_on = np.r_[joined[1:], False]
        shown = joined | leads_on | (defined & (side == 0))
        keep = shown & (~(joined & leads_on) | _corners(dots, joined & leads_on))
    layer = kernel.strokes(shares[keep] * 2 * width, dots[keep], joined[keep], width, height)
    if arrows:
        # Leaving through a corner, in the margin beyond the points, needs no arrow.
        exits = shown & (side != 0) & (abs(shares - 0.5) < 0.46) if shown.any() else _middle_of(defined)
        for direction, row, arrow in ((1, 0, "↑"), (-1, -1, "↓")):
            layer[row, cell_of(shares[exits & (side == direction)], width)] = ord(arrow)
    return layer


def level(height: float) -> Function:
    return lambda x: np.full(len(x), height)


def through(x: Floats, y: Floats) -> Function:
    """Straight from point to point, and no further."""
    return lambda at: np.interp(at, x, y, left=np.nan, right=np.nan)


def within(function: Function, span: Range | None) -> Function:
    if span is None:
        return function
    return lambda x: np.where((x >= span[0]) & (x <= span[1]), function(x), np.nan)


def heavy(layer: Glyphs) -> Glyphs:
    """With a second dot under each."""
    dots = (layer - BRAILLE) * (layer > BRAILLE)
    below = np.zeros_like(dots)
    below[1:] = _SPILLING[dots[:-1]]
    dots = _DOUBLED[dots] | below
    return np.where((dots > 0) & ((layer == 0) | (layer > BRAILLE)), dots + BRAILLE, layer)


def dotted(layer: Glyphs) -> Glyphs:
    """Every other dot across and down, for a curve that must stay in the background without colour."""
    dots = layer & int(DOT_BITS[::2, 0].sum() + DOT_BITS[1::2, 1].sum())
    return np.where((layer > BRAILLE) & (dots > 0), dots + BRAILLE, 0).astype(np.uint32)


def _break_at_poles(heights: Function, shares: Floats, dots: Floats, top: int) -> tuple[Floats, Floats]:
    """Halve each steep segment. A jump that does not shrink is a break, and each branch runs up to it."""
    rise = np.diff(np.clip(dots, -1, top + 1))
    turns = rise[1:] * rise[:-1] < -1e-12
    spikes = np.concatenate([[False], turns[1:] & turns[:-1], [False]])  # a weak pole shows only as this
    steep = np.flatnonzero((np.abs(rise) > _STEEP) | spikes)
    if not len(steep):
        return shares, dots
    left, right, at_left, at_right = shares[steep], shares[steep + 1], dots[steep], dots[steep + 1]
    for _ in range(24):
        middle, jump = (left + right) / 2, np.abs(at_right - at_left)
        at_middle = heights(middle)
        first_half = ~(np.abs(at_middle - at_left) < np.abs(at_right - at_middle))
        left, at_left = np.where(first_half, left, middle), np.where(first_half, at_left, at_middle)
        right, at_right = np.where(first_half, middle, right), np.where(first_half, at_middle, at_right)
        broken = ~(np.abs(at_right - at_left) < _STEEP)
        if not (broken | (np.abs(at_right - at_left) > jump)).any():
            return shares, dots
    places = np.repeat(steep[broken] + 1, 3)
    new_shares = np.column_stack([left, left, right])[broken].ravel()
    new_dots = np.column_stack([at_left, np.full(len(left), np.nan), at_right])[broken].ravel()
    return np.insert(shares, places, new_shares), np.insert(dots, places, new_dots)


def _corners(dots: Floats, inner: Mask) -> Mask:
    """The samples that a chord cannot skip without straying by a fraction of a dot. A line has none."""
    bend = np.zeros(len(dots))
    bend[1:-1] = np.abs(np.diff(dots, 2))
    bend = np.where(inner & np.isfinite(bend), bend, 0)
    if bend.max() < 1e-6:
        return np.zeros(len(dots), dtype=bool)
    turned = np.floor(np.cumsum(np.sqrt(bend)))
    corners: Mask = np.diff(turned, prepend=0) > 0
    corners[:: 2 * _SAMPLES_PER_CELL] = True
    return corners


def _middle_of(defined: Mask) -> Mask:
    middle = np.zeros(len(defined), dtype=bool)
    places = np.flatnonzero(defined)
    middle[places[len(places) // 2 :][:1]] = True
    return middle
