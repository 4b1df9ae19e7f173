"""x from a reading of y, with the interval where the prediction band holds the reading."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.bands import ONE_READING, MeanBand, Readings, bands
from handfit.fitting.inference.crossings import Misses, Traced, crossings, roots
from handfit.fitting.inference.trace import Interval
from handfit.model.program import compute
from handfit.model.tree import Call, variables_of, walk
from handfit.progress import Progress, unwatched

_POINTS = 2001
_POINTS_PER_RADIAN = 5
_MAX_POINTS = 400_000
_DECADES_OUTSIDE = 15
_FEW_SOLUTIONS, _THINNING = 2, 16
_NEAR_A_SOLUTION = np.outer([-1, 1], np.logspace(-4, 0, 13)).ravel()  # in spans of the rows


class Inversion(NamedTuple):
    x: float
    ci95: Interval | None
    """An unbounded end is None."""
    extrapolated: bool


def invert(
    fit: GroupFit,
    key: str,
    reading: float,
    data_range: tuple[float, float],
    readings: Readings = ONE_READING,
    mean_band: MeanBand | None = None,
) -> list[Inversion]:
    """Every x at which the curve has this value; for a periodic one, the first 500 in and near the data."""
    return invert_each(fit, key, [reading], data_range, [readings], mean_band)[0]


@np.errstate(all="ignore")
def invert_each(
    fit: GroupFit,
    key: str,
    levels: Sequence[float],
    data_range: tuple[float, float],
    readings: Sequence[Readings],
    mean_band: MeanBand | None = None,
    progress: Progress = unwatched,
) -> list[list[Inversion]]:
    """Each level is the mean of its own `readings`. Many take little longer than one."""
    traced_for = _tracing(fit, key, *data_range)
    alike: defaultdict[tuple[Traced, Hashable], list[int]] = defaultdict(list)
    for number, (level, own) in enumerate(zip(levels, readings, strict=True)):
        alike[traced_for(level), tuple(map(frozenset, own))].append(number)
    found: dict[int, list[Inversion]] = {}
    for (traced, _), numbers in alike.items():
        size = max(_MAX_POINTS // len(traced.grid), 1)
        for first in range(0, len(numbers), size):
            progress(len(found) / len(levels))
            batch = numbers[first : first + size]
            aims = np.array([levels[number] for number in batch], float)
            theirs = [readings[number] for number in batch]
            outside = _outside_band(fit, key, aims, theirs, mean_band, traced.grid[:1])
            found.update(zip(batch, _inversions(traced, aims, data_range, outside), strict=True))
    return [found[number] for number in range(len(levels))]


def _inversions(
    traced: Traced, levels: Floats, data_range: tuple[float, float], outside: Misses | None
) -> list[list[Inversion]]:
    low, high = data_range
    traces = [traced.including(traced.turning_points(level)) for level in levels]
    solutions, slack = roots(traces, levels, 1e-6 * (high - low)), 1e-9 * (high - low)
    intervals: dict[tuple[int, float], Interval] = {}
    if outside and any(solutions):
        grids = [_thinned(each.grid, own, low, high) for each, own in zip(traces, solutions, strict=True)]
        intervals = _intervals(outside, grids, solutions)
    return [
        [Inversion(x, intervals.get((number, x)), not low - slack <= x <= high + slack) for x in own]
        for number, own in enumerate(solutions)
    ]


def _outside_band(
    fit: GroupFit,
    key: str,
    levels: Floats,
    readings: Sequence[Readings],
    mean_band: MeanBand | None,
    anywhere: Floats,
) -> Misses | None:
    """How far a level lies outside its band; None if there is no band. All have as many readings."""
    known = [
        {role: np.array([own[place][role] for own in readings]) for role in given}
        for place, given in enumerate(readings[0])
    ]
    first_alike = np.array([readings.index(own) for own in readings])
    inside_the_edge = np.where(np.isin(levels, fit.objective.mean_range), 1e-9, 0.0)

    def band_at(x: Floats, whose: Ints) -> tuple[Floats, Floats] | None:
        given = [{role: values[whose] for role, values in each.items()} for each in known]
        found = bands(fit, {key: x}, given, mean_band({key: x}) if mean_band else None)
        return found.pi95 or (found.ci95 if fit.objective.inverts_the_mean else None)

    def outside(x: Floats, whose: Ints) -> Floats:
        # Levels share most of their grids, and those with the same readings have the same band there.
        _, distinct, back = np.unique(x + 1j * first_alike[whose], return_index=True, return_inverse=True)
        band = band_at(x[distinct], whose[distinct])
        assert band is not None
        beyond = np.maximum(band[0][back] - levels[whose], levels[whose] - band[1][back])
        # A count of 0 lies on its band, and so in it.
        return np.where(beyond == 0, -inside_the_edge[whose], beyond)

    return outside if band_at(anywhere, np.zeros(1, np.int64)) is not None else None


@np.errstate(all="ignore")
def on_the_standards_branch(
    fit: GroupFit, key: str, found: list[Inversion], data_range: tuple[float, float]
) -> list[Inversion]:
    """The solutions among the standards; else those that the curve goes on to without a pole or a turn."""

    def is_reached(x: float) -> bool:
        edge = min(max(x, data_range[0]), data_range[1])
        steps = np.diff(fit.curve({key: edge + (x - edge) * np.r_[0, np.geomspace(1e-9, 1, 400)]}))
        rounding = 1e-9 * np.abs(steps).max()
        return bool((steps >= -rounding).all() or (steps <= rounding).all())

    return [each for each in found if not each.extrapolated] or [each for each in found if is_reached(each.x)]


def _grid(fit: GroupFit, key: str, low: float, high: float) -> Floats:
    span = high - low or abs(high) or 1.0
    inside = np.linspace(low, low + span, _POINTS)
    if radians := _radians(fit, key, inside):
        margin = span * max(0.1, math.pi / radians)
        count = min(_MAX_POINTS, _POINTS + int(_POINTS_PER_RADIAN * radians))
        return np.linspace(low - margin, low + span + margin, count)
    steps = span * np.logspace(-4, _DECADES_OUTSIDE, 40 * (_DECADES_OUTSIDE + 4))
    magnitudes = np.logspace(-300, 300, 1201)
    # A narrow peak or a pole lies at the value of some parameter, or at its negative.
    marks = np.array([fit.values[name] for name in fit.design.nonlinear] + list(fit.design.fixed.values()))
    near = span * np.logspace(-9, 0, 46)
    around = (np.r_[0.0, marks, -marks][:, None] + np.r_[0.0, near, -near]).ravel()
    grid: Floats = np.unique(np.r_[inside, low - steps, high + steps, magnitudes, -magnitudes, around])
    return grid[np.isfinite(grid)]


def _tracing(fit: GroupFit, key: str, low: float, high: float) -> Callable[[float], Traced]:
    """Gives the curve on a grid that suits a level."""

    def curve(x: Floats) -> Floats:
        return fit.curve({key: x})

    if not fit.model.is_integrated:
        traced = Traced.on(curve, _grid(fit, key, low, high))
        traced = traced.including(traced.domain_edges())
        return lambda _: traced
    # Far times cost differential equations many steps, and are tried only if no near one will do.
    start = fit.model.system.start if fit.model.system else low
    shares = np.union1d(np.linspace(0, 2, _POINTS), np.logspace(-9, 0, 200))
    near = Traced.on(curve, start + (high - start) * shares)
    far = cache(lambda: near.including(start + (high - start) * np.logspace(0, 4, 400)))
    return lambda level: near if (near.heights <= level).any() and (near.heights >= level).any() else far()


def _thinned(grid: Floats, solutions: list[float], low: float, high: float) -> Floats:
    """A band takes far longer to find than the curve, and about a few solutions it needs no fine grid."""
    if len(solutions) > _FEW_SOLUTIONS:
        return grid
    near = np.add.outer(solutions, (high - low) * _NEAR_A_SOLUTION).ravel()
    return np.unique(np.concatenate([grid[::_THINNING], grid[-1:], near]))


def _radians(fit: GroupFit, key: str, x: Floats) -> float:
    """How far the fastest wave in the model turns over `x`."""
    angles = [
        compute(node.operand, {key: x}, fit.values)
        for node in walk(fit.model.tree)
        if isinstance(node, Call) and node.function in ("sin", "cos", "tan") and variables_of(node)
    ]
    steps = [np.abs(np.diff(angle)) for angle in angles]
    return max((float(step[np.isfinite(step)].sum()) for step in steps), default=0.0)


def _intervals(
    outside: Misses, grids: Sequence[Floats], solutions: Sequence[list[float]]
) -> dict[tuple[int, float], Interval]:
    """The stretch around each solution of each level over which the level is not outside its band."""
    sizes = list(map(len, grids))
    on_grids = outside(np.concatenate(grids), np.repeat(np.arange(len(grids)), sizes))
    is_out = np.split(~(on_grids <= 0), np.cumsum(sizes)[:-1])
    whose, x = np.repeat(np.arange(len(grids)), list(map(len, solutions))), np.concatenate(solutions)
    has_width = ~(outside(x, whose) >= 0)  # the band of an exact fit has none
    # For each end, the last point in the band and the first beyond it.
    last, beyond = np.column_stack([x, x]), np.full((len(x), 2), np.nan)
    for row in np.flatnonzero(has_width):
        grid = grids[whose[row]]
        split = np.searchsorted(grid, x[row])
        for side, way in enumerate((np.arange(split)[::-1], np.arange(split, len(grid)))):
            if len(stops := np.flatnonzero(is_out[whose[row]][way])):
                last[row, side] = grid[way[stops[0] - 1]] if stops[0] else x[row]
                beyond[row, side] = grid[way[stops[0]]]
    rows, sides = np.nonzero(~np.isnan(beyond))
    last, beyond = last[rows, sides], beyond[rows, sides]
    found = crossings(outside, whose[rows], last, beyond)
    # With no crossing, the band holds the reading up to where the curve ends, or to where floats do.
    is_within_floats = np.abs(last) < 1e30 * np.where(x[rows], np.abs(x[rows]), 1.0)
    ends = np.where(has_width, np.nan, [x, x]).T
    ends[rows, sides] = np.where(np.isnan(found) & is_within_floats, last, found)
    ends[np.abs(ends) < 1e-30 * np.abs(x)[:, None]] = 0.0  # where a power of x underflows
    return {
        (number, at): (None if math.isnan(low) else low, None if math.isnan(high) else high)
        for number, at, (low, high) in zip(whose.tolist(), x.tolist(), ends.tolist(), strict=True)
    }
