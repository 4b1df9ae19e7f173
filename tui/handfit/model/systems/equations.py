"""Differential equations as a `Routine`. Its operands are the time, each starting value, and the constants.

Rows and trials that agree in all but the time lie on one solution, which is integrated once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.model.systems import integration, rough
from handfit.model.systems.rates import Rates

_MEMBERS_AT_ONCE, _MEMBERS_WITH_JUMPS = 200, 12  # each one's jump restarts the integration of all
_CELLS_AT_ONCE = 2_000_000
_DIFFERENCE = 1e-5  # a relative step


@dataclass(frozen=True)
class DifferentialEquations:
    outputs: tuple[str, ...]  # the states
    rates: Rates
    start: float  # the time of the starting values; before it there is no solution
    grid: tuple[float, ...] = ()  # with these steps, the solution is only rough

    @property
    def precision(self) -> float:
        return 1e-6 if self.rates.has_moving_jumps else integration.TOLERANCE

    @np.errstate(all="ignore")
    def __call__(self, operands: Sequence[Floats], by: Sequence[int]) -> Floats:
        time, *given = (np.asarray(each, dtype=float) for each in operands)
        members, member_of = _distinct(given)
        time, member_of = np.broadcast_arrays(time, member_of)
        places = tuple(index - 1 for index in by if index)
        found = np.full((*time.shape, 1 + len(places), len(self.outputs)), np.nan)
        is_defined = (time >= self.start) & (time < math.inf)

        most = _MEMBERS_WITH_JUMPS if self.rates.has_moving_jumps else _MEMBERS_AT_ONCE
        most = len(members) if self.grid else most
        at_once = min(most, _CELLS_AT_ONCE // math.prod(found.shape[-3:]) + 1)
        for first in range(0, len(members), at_once):
            here = is_defined & (first <= member_of) & (member_of < first + at_once)
            if here.any():
                times, time_of = np.unique(time[here], return_inverse=True)
                some = members[first : first + at_once]
                solved = _solved(self, times.tobytes(), some.tobytes(), len(some), places)
                found[here] = solved[time_of, member_of[here] - first]

        found = np.moveaxis(found, (-1, -2), (0, 1))
        if 0 in by:
            rates = np.broadcast_arrays(*self.rates.at(time, list(found[:, 0]), given), time)[:-1]
            found = np.insert(found, 1 + by.index(0), rates, axis=1)
        return found

    def solve(self, times: Floats, members: Floats, by: Sequence[int]) -> Floats:
        """At rising times. The shape is (times, members, 1 + len(by), states)."""
        if by and (self.grid or self.rates.has_moving_jumps):
            return self._by_differences(times, members, by)
        if self.grid:
            return rough.solve(self.rates, np.array(self.grid), times, members)[:, :, None]
        return integration.solve(self.rates, self.start, times, members, by)

    def _by_differences(self, times: Floats, members: Floats, by: Sequence[int]) -> Floats:
        """A member and its neighbours take the same steps, so most of their errors cancel."""
        sizes = np.abs(members[:, by])
        largest_start = np.abs(members[:, : len(self.outputs)]).max(axis=1, keepdims=True)
        steps = _DIFFERENCE * np.where(sizes > 0, sizes, 1e-3 * np.where(largest_start > 0, largest_start, 1))
        neighbours = np.repeat(members[:, None], 1 + len(by), axis=1)
        neighbours[:, 1 + np.arange(len(by)), by] += steps
        found = self.solve(times, neighbours.reshape(-1, members.shape[1]), ())
        found = found.reshape(len(times), len(members), 1 + len(by), -1)
        found[:, :, 1:] = (found[:, :, 1:] - found[:, :, :1]) / steps[..., None]
        return found


@lru_cache(maxsize=16)
def _solved(
    equations: DifferentialEquations, times: bytes, members: bytes, count: int, by: tuple[int, ...]
) -> Floats:
    """Each response asks for the same solution in turn."""
    return equations.solve(np.frombuffer(times), np.frombuffer(members).reshape(count, -1), by)


def _distinct(operands: Sequence[Floats]) -> tuple[Floats, Ints]:
    """The distinct combinations of these arrays' values, and for each cell the number of its own.

    Parameters vary along one axis and columns along another, so each shape is sorted by itself.
    """
    codes = np.zeros((), dtype=np.intp)
    for shape in {each.shape for each in operands if each.size > 1}:
        alike = np.array([each.ravel() for each in operands if each.shape == shape])
        order, own = np.lexsort(alike), np.zeros(alike.shape[1], dtype=np.intp)
        own[order[1:]] = np.cumsum((alike[:, order[1:]] != alike[:, order[:-1]]).any(axis=0))
        codes = codes * (own.max() + 1) + own.reshape(shape)
    codes, *spread = np.broadcast_arrays(codes, *operands)
    _, firsts, member_of = np.unique(codes, return_index=True, return_inverse=True)
    return np.array([each.flat[firsts] for each in spread]).T, member_of.reshape(codes.shape)
