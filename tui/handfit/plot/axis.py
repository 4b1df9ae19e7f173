"""An axis: its limits, its scale and its round ticks."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from handfit.arrays import Floats
from handfit.data import Clock
from handfit.digits import digits_to_show, magnitude, next_rung, number, rung_near

_LIMIT = 1e300
_SLACK = 0.1  # of a cell
_SLIGHT_WASTE, _GREAT_WASTE, _TRIM = 0.12, 0.22, 0.025  # of an axis, for the sake of even ticks
# Where a log axis has a place for zero: that place, the break after it, and the start of the scale proper.
ZERO_SHARE, BREAK_SHARE, _LOG_SHARE = 0.025, 0.075, 0.13


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    label: str = ""
    log: bool = False
    clock: Clock | None = None
    levels: tuple[str, ...] | None = None
    whole_numbers: bool = False  # no tick falls between them
    has_zero: bool = False  # a log axis that is broken, to give zero a place before `low`
    is_exact: bool = False  # its limits were chosen, and do not give way
    spanned: tuple[float, float] | None = None  # by the rows, where there is room to name only that

    def share(self, values: Floats | float) -> Floats:
        """0 at the low end and 1 at the high. What a log axis cannot show is NaN."""
        with np.errstate(all="ignore"):
            if not self.log:
                return np.asarray((values - self.low) / (self.high - self.low))
            logs = np.log(np.where(np.asarray(values) > 0, values, np.nan))
            shares = (logs - math.log(self.low)) / (math.log(self.high) - math.log(self.low))
            if not self.has_zero:
                return shares
            on_scale = np.where(shares < 0, -1.0, _LOG_SHARE + (1 - _LOG_SHARE) * shares)
            return np.where(np.asarray(values) == 0, ZERO_SHARE, on_scale)

    def at(self, shares: Floats | float) -> Floats:
        shares = np.asarray(shares)
        if self.has_zero:
            shares = (shares - _LOG_SHARE) / (1 - _LOG_SHARE)
        if self.log:
            logs = math.log(self.low) * (1 - shares) + math.log(self.high) * shares
            return np.exp(np.clip(logs, -690, 690))
        return self.low + shares * (self.high - self.low)

    def sample(self, shares: Floats) -> Floats:
        """Where to evaluate a curve: as `at`, but 0 around the place of zero and NaN across the break."""
        if not self.has_zero:
            return self.at(shares)
        return np.where(shares < 2 * ZERO_SHARE, 0.0, np.where(shares < _LOG_SHARE, np.nan, self.at(shares)))

    def ticks(self, count: int) -> list[tuple[float, str]]:
        """About `count` ticks, and no more."""
        count = max(count, 2)
        if self.levels is not None:
            ticks = [(float(index), name) for index, name in enumerate(self.levels)]
        elif self.log and self.high > 8 * self.low:
            ticks = _log_ticks(self.low, self.high, count)
        elif self.whole_numbers:
            ticks = _round_ticks(self.low, self.high, min(2 * count, int(self.high - self.low) + 1))
        elif self.clock:
            ticks = self.clock.ticks(self.low, self.high, count)
        else:
            ticks = _round_ticks(self.low, self.high, count)
        inside = [tick for tick in ticks if self.low <= tick[0] <= self.high]
        return [(0.0, "0"), *inside] if self.has_zero else inside


def holding(axis: Axis, low: float, high: float) -> Axis:
    """Widened to show these values, unless it is exact."""
    if axis.is_exact or (axis.log and low <= 0):
        low = axis.low
    if axis.is_exact or (axis.low <= low and high <= axis.high):
        return axis
    start, end = padded(min(low, axis.low), max(high, axis.high), axis.log, margin=0.03)
    start, end = start if low < axis.low else axis.low, end if high > axis.high else axis.high
    return replace(axis, low=start, high=end)


def spanning(first: Axis, *others: Axis) -> Axis:
    """The first, from the lowest end of any to the highest."""
    axes = first, *others
    return replace(first, low=min(each.low for each in axes), high=max(each.high for each in axes))


@dataclass(frozen=True)
class Ruler:
    """An axis as it lies on character cells."""

    axis: Axis
    ticks: list[tuple[float, str]]
    cells: int
    waste: float = 0.0  # the share of the room that even ticks cost


def ruler_for(axis: Axis, cells: int, count: int) -> Ruler:
    """Even ticks lie a whole number of cells apart: the axis is stretched, or if exact takes fewer cells.

    It has fewer ticks than `count` where that wastes much less of the room.
    """
    found = [_evened(axis, cells, axis.ticks(each)) for each in (count, count * 2 // 3, count // 2)]
    best = min(
        found, key=lambda each: max(each.waste, _SLIGHT_WASTE if len(each.ticks) > 2 else _GREAT_WASTE)
    )
    if not (axis.is_exact and best.waste):
        return best
    fewer = min(math.ceil(cells * (1 - best.waste) + 2 * _SLACK), cells)
    return _evened(
        axis, fewer, [tick for tick in best.ticks if not tick[0] or axis.low <= tick[0] <= axis.high]
    )


def _evened(axis: Axis, cells: int, ticks: list[tuple[float, str]]) -> Ruler:
    start = _LOG_SHARE * cells * axis.has_zero
    places = axis.share(np.array([value for value, _ in ticks[axis.has_zero :]])) * cells - start
    gaps, room = np.diff(places), cells - start
    if len(gaps) < 2 or np.ptp(gaps) > 1e-3 * gaps[0]:
        return Ruler(axis, ticks, cells)
    if gaps[0] < 2:
        return _evened(axis, cells, [*ticks[: axis.has_zero], *ticks[axis.has_zero :: 2]])
    may_trim = axis.spanned and not axis.has_zero  # it has a margin around the rows
    scale = math.floor(gaps[0] * (1 + _TRIM if may_trim else 1 - _SLACK / room)) / gaps[0]
    # The first tick goes to the middle of a cell, as near as leaves the spare room even at both ends.
    spare, first = room * (1 - scale), start + scale * places[0]
    shift = float(np.clip(math.floor(first + spare / 2) + 0.5 - first, *sorted((0.2 * spare, 0.7 * spare))))
    # On the edge of a cell, rounding would decide where each tick goes.
    if abs((first + shift + 0.5) % 1 - 0.5) < _SLACK / 10:
        shift += _SLACK / 5
    low, high = axis.at((start + (np.array([0, room]) - shift) / scale) / cells).tolist()
    wider = replace(axis, low=low, high=high)
    more = (wider.ticks(len(ticks) + extra) for extra in (2, 1))
    with_same_step = (
        each for each in more if len(each) > len(ticks) and set(pairwise(ticks)) <= set(pairwise(each))
    )
    inside = [tick for tick in ticks if 0 <= wider.share(tick[0]) <= 1]
    return Ruler(wider, next(with_same_step, inside), cells, 1 - scale)


def padded(low: float, high: float, log: bool = False, margin: float = 0.04) -> tuple[float, float]:
    """Limits with a margin, and never so close that the numbers between them run out."""
    if log:
        low, high = padded(math.log(low), math.log(high), margin=margin)
        return math.exp(max(low, -690)), math.exp(min(high, 690))
    low, high = min(max(low, -_LIMIT), _LIMIT), max(min(high, _LIMIT), -_LIMIT)
    size = max(abs(low), abs(high))
    room = max(margin * (high - low), 1e-13 * size, 1e-290) if high > low else 0.1 * size or 1.0
    return low - room, high + room


def _round_ticks(low: float, high: float, count: int) -> list[tuple[float, str]]:
    def multiples(step: float) -> range:
        return range(math.ceil(low / step), math.floor(high / step) + 1)

    step = rung_near((high - low) / count / 2)
    while len(multiples(step)) > count and len(multiples(next_rung(step, 1))) >= 2:
        step = next_rung(step, 1)
    digits = digits_to_show(max(abs(low), abs(high)), step)
    return [(index * step, number(index * step, digits)) for index in multiples(step)]


def _log_ticks(low: float, high: float, count: int) -> list[tuple[float, str]]:
    powers = range(magnitude(low), magnitude(high) + 1)
    values = [float(f"{lead}e{power}") for power in powers for lead in (1, 2, 5)]
    values = [value for value in values if low <= value <= high]
    decades = [value for value in values if f"{value:e}"[0] == "1"]
    if len(values) > count and len(decades) >= 2:
        values = decades[:: math.ceil(len(decades) / count)]
    return [(value, number(value)) for value in values]
