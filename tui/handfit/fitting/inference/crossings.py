"""Where a curve meets each of many levels. A grid brackets the places, and all are narrowed together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats, Ints

Height = Callable[[Floats], Floats]
Misses = Callable[[Floats, Ints], Floats]
"""How far a curve is from its aim at each x. The numbers say whose aim each x is held against."""

_MAX_SOLUTIONS = 500
_MAX_TURNS_REFINED = 200


@dataclass(frozen=True, eq=False)
class Traced:
    """A curve at rising values of x."""

    curve: Height
    grid: Floats
    heights: Floats

    @classmethod
    def on(cls, curve: Height, grid: Floats) -> "Traced":
        return cls(curve, grid, curve(grid))

    def including(self, x: Floats) -> "Traced":
        return Traced.on(self.curve, np.union1d(self.grid, x)) if len(x) else self

    def domain_edges(self) -> Floats:
        """The last points at which the curve is defined, so that a root beside an edge has a bracket."""
        defined = ~np.isnan(self.heights)
        changes = np.flatnonzero(defined[:-1] != defined[1:])
        good, bad = self.grid[changes + ~defined[changes]], self.grid[changes + defined[changes]]
        for _ in range(60 if len(changes) else 0):
            middle = (good + bad) / 2
            holds = ~np.isnan(self.curve(middle))
            good, bad = np.where(holds, middle, good), np.where(holds, bad, middle)
        return good

    def turning_points(self, level: float) -> Floats:
        """The tops of the bends that come near the level, where two roots can hide between grid points."""
        from scipy.optimize import minimize_scalar

        misses = self.heights - level
        distance = np.abs(misses)
        before, here, after = distance[:-2], distance[1:-1], distance[2:]
        close = np.flatnonzero((here < before) & (here <= after) & (2 * here < np.maximum(before, after)))
        found = []
        for index in close[:_MAX_TURNS_REFINED]:
            left, width = self.grid[index], self.grid[index + 2] - self.grid[index]
            if (sign := np.sign(misses[index])) == np.sign(misses[index + 2]):
                share = minimize_scalar(
                    lambda t, left=left, width=width, sign=sign: (
                        sign * float(self.curve(np.array([left + t * width]))[0] - level)
                    ),
                    bounds=(0, 1),
                    options={"xatol": 1e-10},
                ).x
                found.append(left + share * width)
        return np.array(found)


def roots(traces: Sequence[Traced], levels: Floats, resolution: float) -> list[list[float]]:
    """For each level, in rising order. The traces are of one curve, each on the grid that suits its level."""
    found: list[list[float]] = []
    brackets = []
    for number, traced in enumerate(traces):
        grid, misses = traced.grid, traced.heights - levels[number]
        signs = np.sign(misses)
        for index in np.flatnonzero(signs[:-1] * signs[1:] < 0)[:_MAX_SOLUTIONS]:
            brackets.append((number, *grid[index : index + 2], np.abs(misses[index : index + 2]).min()))
        found.append(_exact_hits(grid, misses, resolution))

    def miss(x: Floats, whose: Ints) -> Floats:
        return traces[0].curve(x) - levels[whose]

    if brackets:
        whose, left, right, at_the_ends = map(np.array, zip(*brackets, strict=True))
        x = crossings(miss, whose, left, right)
        met = ~np.isnan(x)
        x, whose, at_the_ends = x[met], whose[met], at_the_ends[met]
        # The sign also changes at a pole or a jump, but there the curve does not come near the level.
        reach, off = np.maximum(resolution, 1e-9 * np.abs(x)), np.abs(miss(x, whose))
        beside = np.minimum(np.abs(miss(x + reach, whose)), np.abs(miss(x - reach, whose)))
        is_root = (off <= at_the_ends) & ~(off > 0.2 * beside)
        for number, root in zip(whose[is_root], x[is_root].tolist(), strict=True):
            found[number].append(root)
    return list(map(sorted, found))


def _exact_hits(grid: Floats, misses: Floats, resolution: float) -> list[float]:
    """A long run of exact zeros is a curve lying flat on the level, which picks no x."""
    edges = np.flatnonzero(np.diff(misses == 0, prepend=False, append=False))
    runs = (grid[start:stop] for start, stop in edges.reshape(-1, 2))
    return [float(run[np.abs(run).argmin()]) for run in runs if run[-1] - run[0] <= resolution]


def crossings(miss: Misses, whose: Ints, one_end: Floats, other_end: Floats) -> Floats:
    """Where the miss changes sign between each pair of ends. NaN if it does not, or has a gap there."""
    from scipy.optimize.elementwise import find_root

    if not len(whose):
        return np.empty(0)
    has_gap = np.zeros(len(whose), bool)

    def at(x: Floats, pairs: Ints) -> Floats:
        misses = miss(x, whose[pairs])
        has_gap[pairs] |= np.isnan(misses)
        return np.nan_to_num(np.clip(misses, -1e300, 1e300))  # a zero ends the search of that pair

    ends = np.minimum(one_end, other_end), np.maximum(one_end, other_end)
    found = find_root(at, ends, args=(np.arange(len(whose)),), tolerances={"fatol": 0}, maxiter=100)
    return np.where(has_gap, np.nan, found.x)
