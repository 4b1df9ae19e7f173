"""x from a reading of y, with the interval where the prediction band holds the reading."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.bands import ONE_READING, MeanBand, Readings, bands
from handfit.model.program import compute
from handfit.model.tree import Call, variables_of, walk

Curve = Callable[[Floats], Floats]

_POINTS = 2001
_POINTS_PER_RADIAN = 5
_MAX_POINTS = 400_000
_MAX_SOLUTIONS = 500
_MAX_TURNS_REFINED = 200
_DECADES_OUTSIDE = 15
_FEW_SOLUTIONS, _THINNING = 2, 16


@dataclass(frozen=True)
class Inversion:
    x: float
    ci95: tuple[float | None, float | None] | None
    """An unbounded end is None."""
    extrapolated: bool


@np.errstate(all="ignore")
def invert(
    fit: GroupFit,
    key: str,
    reading: float,
    data_range: tuple[float, float],
    readings: Readings = ONE_READING,
    mean_band: MeanBand | None = None,
) -> list[Inversion]:
    """Every x at which the curve has this value; for a periodic one, the first 500 in and near the data."""

    def miss(x: Floats) -> Floats:
        return fit.curve({key: x}) - reading

    def band_at(x: Floats) -> tuple[Floats, Floats] | None:
        found = bands(fit, {key: x}, readings, mean_band({key: x}) if mean_band else None)
        return found.pi95 or (found.ci95 if fit.objective.inverts_the_mean else None)

    inside_the_edge = 1e-9 if reading in fit.objective.mean_range else 0.0

    def outside_band(x: Floats) -> Floats:
        band = band_at(x)
        if band is None:
            return np.full(len(x), np.nan)
        beyond = np.maximum(band[0] - reading, reading - band[1])
        return np.where(beyond == 0, -inside_the_edge, beyond)  # a count of 0 lies on its band, and so in it

    low, high = data_range
    if fit.model.is_integrated:
        grid = _times(fit, miss, low, high)
    else:
        grid = _grid(fit, key, low, high)
        grid = np.union1d(grid, _domain_edges(miss, grid))
    grid = np.union1d(grid, _turning_points(miss, grid))
    roots = _roots(miss, grid, 1e-6 * (high - low))
    grid = _thinned(grid, roots, low, high)
    has_band = band_at(grid[:1]) is not None
    outside, slack = outside_band(grid), 1e-9 * (high - low)
    return [
        Inversion(
            x,
            _interval(outside_band, grid, outside, x) if has_band else None,
            not low - slack <= x <= high + slack,
        )
        for x in roots
    ]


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


def _times(fit: GroupFit, miss: Curve, low: float, high: float) -> Floats:
    """Of differential equations. Far times cost many steps, and are tried only if no near one will do."""
    start = fit.model.system.start if fit.model.system else low
    near = start + (high - start) * np.union1d(np.linspace(0, 2, _POINTS), np.logspace(-9, 0, 200))
    misses = miss(near)
    if (misses <= 0).any() and (misses >= 0).any():
        return near
    return np.union1d(near, start + (high - start) * np.logspace(0, 4, 400))


def _thinned(grid: Floats, roots: list[float], low: float, high: float) -> Floats:
    """A band takes far longer to find than the curve, and about a few solutions it needs no fine grid."""
    if len(roots) > _FEW_SOLUTIONS:
        return grid
    near = np.add.outer(roots, (high - low) * np.outer([-1, 1], np.logspace(-4, 0, 13)).ravel()).ravel()
    return np.unique(np.r_[grid[::_THINNING], grid[-1], near])


def _radians(fit: GroupFit, key: str, x: Floats) -> float:
    """How far the fastest wave in the model turns over `x`."""
    angles = [
        compute(node.operand, {key: x}, fit.values)
        for node in walk(fit.model.tree)
        if isinstance(node, Call) and node.function in ("sin", "cos", "tan") and variables_of(node)
    ]
    steps = [np.abs(np.diff(angle)) for angle in angles]
    return max((float(step[np.isfinite(step)].sum()) for step in steps), default=0.0)


def _at(curve: Curve, x: float) -> float:
    return float(curve(np.array([x]))[0])


def _domain_edges(curve: Curve, grid: Floats) -> Floats:
    """The last points at which the curve is defined, so that a root beside an edge has a bracket."""
    defined = ~np.isnan(curve(grid))
    changes = np.flatnonzero(defined[:-1] != defined[1:])
    good, bad = grid[changes + ~defined[changes]], grid[changes + defined[changes]]
    for _ in range(60 if len(changes) else 0):
        middle = (good + bad) / 2
        holds = ~np.isnan(curve(middle))
        good, bad = np.where(holds, middle, good), np.where(holds, bad, middle)
    return good


def _turning_points(curve: Curve, grid: Floats) -> Floats:
    """The tops of the bends that come close to zero, where two roots can hide between grid points."""
    from scipy.optimize import minimize_scalar

    distance = np.abs(curve(grid))
    before, here, after = distance[:-2], distance[1:-1], distance[2:]
    close = np.flatnonzero((here < before) & (here <= after) & (2 * here < np.maximum(before, after)))
    found = []
    for index in close[:_MAX_TURNS_REFINED]:
        left, width = grid[index], grid[index + 2] - grid[index]
        sign = np.sign(_at(curve, left))
        if sign == np.sign(_at(curve, left + width)):
            share = minimize_scalar(
                lambda t, left=left, width=width, sign=sign: sign * _at(curve, left + t * width),
                bounds=(0, 1),
                options={"xatol": 1e-10},
            ).x
            found.append(left + share * width)
    return np.array(found)


def _crossing(curve: Curve, left: float, right: float) -> float | None:
    from scipy.optimize import brentq

    try:
        tolerance = max(1e-15 * abs(right - left), 1e-320)
        return float(
            brentq(lambda x: np.clip(_at(curve, x), -1e300, 1e300), left, right, xtol=tolerance, disp=False)
        )
    except ValueError:  # the curve has a gap between the two
        return None


def _roots(curve: Curve, grid: Floats, resolution: float) -> list[float]:
    values = curve(grid)
    roots = []
    for index in np.flatnonzero(np.sign(values[:-1]) * np.sign(values[1:]) < 0)[:_MAX_SOLUTIONS]:
        root, ends = _crossing(curve, grid[index], grid[index + 1]), np.abs(values[index : index + 2])
        # The sign also changes at a pole or a jump, but there the curve does not come near zero.
        if root is not None and abs(_at(curve, root)) <= ends.min() and _is_smooth(curve, root, resolution):
            roots.append(root)
    # A long run of exact zeros is a curve lying flat on the reading, which picks no x.
    for start, stop in np.flatnonzero(np.diff(np.r_[False, values == 0, False])).reshape(-1, 2):
        zeros = grid[start:stop]
        if zeros[-1] - zeros[0] <= resolution:
            roots.append(float(zeros[np.abs(zeros).argmin()]))
    return sorted(roots)


def _is_smooth(curve: Curve, x: float, resolution: float) -> bool:
    reach = max(resolution, 1e-9 * abs(x))
    return not abs(_at(curve, x)) > 0.1 * abs(_at(curve, x + reach) - _at(curve, x - reach))


def _interval(curve: Curve, grid: Floats, outside: Floats, x: float) -> tuple[float | None, float | None]:
    """The stretch around x over which `curve` is not positive. `outside` is its values on the grid."""
    if _at(curve, x) >= 0:
        return x, x  # the band of an exact fit has no width
    split = int(np.searchsorted(grid, x))
    lower = _end(curve, grid[:split][::-1], outside[:split][::-1], x)
    return lower, _end(curve, grid[split:], outside[split:], x)


def _end(curve: Curve, path: Floats, outside: Floats, x: float) -> float | None:
    stops = np.flatnonzero(~(outside <= 0))
    if not len(stops):
        return None
    last = float(path[stops[0] - 1]) if stops[0] else x
    end = _crossing(curve, last, path[stops[0]])
    # Otherwise the band holds the reading up to where the curve ends, or to where floats do.
    return end if end is not None else last if abs(last) < 1e30 * (abs(x) or 1.0) else None
