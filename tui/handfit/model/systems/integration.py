"""Differential equations solved by scipy's LSODA, which turns to an implicit method where they are stiff.

The derivatives S of the states by a constant follow the sensitivity equations S' = J S + df/dconstant, where
J is the Jacobian of the rates. Many members are integrated as one banded system, so that Python's overhead
is paid once for all. A member that blows up, or takes too many steps, is undefined from there on.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.model.systems.rates import Rates

TOLERANCE = 1e-9  # relative, of a state in each step
MOST_EVALUATIONS = 40_000  # of the rates, for one solution

_SENSITIVITY_TOLERANCE = 1e-7
_NEGLIGIBLE = 1e-13  # the absolute tolerance, as a share of a state's size
_BLOWN_UP = 1e20  # a rate that would move a state by so many times its size over the whole span
_ATTEMPTS = 3  # the work on members that fail is that of so many solutions, at most


@dataclass(eq=False)
class _Failure(Exception):
    time: float
    culprits: Mask
    evaluations: int


def solve(rates: Rates, start: float, times: Floats, members: Floats, by: Sequence[int]) -> Floats:
    """The states and their derivatives by the places in `by`: shape (times, members, 1 + len(by), states)."""
    found = np.full((len(times), len(members), 1 + len(by), len(rates)), np.nan)
    pending, wasted = [(np.flatnonzero(np.isfinite(members).all(axis=1)), len(times))], 0
    while pending and wasted < _ATTEMPTS * MOST_EVALUATIONS:
        which, count = pending.pop()
        if not (len(which) and count):
            continue
        try:
            found[:count, which] = _in_proportion(rates, start, times[:count], members[which], by)
        except _Failure as failure:
            reached = min(int(np.searchsorted(times, failure.time)), count - 1)
            pending += [(which[failure.culprits], reached), (which[~failure.culprits], count)]
            wasted += max(failure.evaluations, MOST_EVALUATIONS // 100)
    return found


def _in_proportion(rates: Rates, start: float, times: Floats, members: Floats, by: Sequence[int]) -> Floats:
    """The tolerance needs each state's size. That is guessed, and if it was far too large, measured."""
    first, span = members[:, : len(rates)], (times[-1] - start) or 1.0
    table, fill = rates.table(members)
    fill(start, first)
    hints = np.nan_to_num(np.abs(np.hstack([first, table[:, 0] * span])), posinf=0)
    least = np.where(hints > 0, hints, np.inf).min(axis=1, keepdims=True)
    sizes = np.where(first != 0, np.abs(first), np.where(least < np.inf, least, 1.0))
    limit = min(_BLOWN_UP * max(float(hints.max()), 1.0) / span, 1e150)
    found = _integrated(rates, start, times, members, by, sizes=sizes, limit=limit)
    reached = np.maximum(np.abs(found[:, :, 0]).max(axis=0), np.abs(first))
    if ((reached > 0) & (reached < 1e-4 * sizes)).any():
        sizes = np.where(reached > 0, reached, sizes)
        return _integrated(rates, start, times, members, by, sizes=sizes, limit=limit)
    return found


def _integrated(
    rates: Rates,
    start: float,
    times: Floats,
    members: Floats,
    by: Sequence[int],
    *,
    sizes: Floats,
    limit: float,
) -> Floats:
    from scipy.integrate import ODEintWarning, odeint  # late, since the first screen must not wait for it

    system = _Sensitivities(rates, members, by, start=start, sizes=sizes, limit=limit)
    first = np.zeros(system.shape)
    first[:, 0] = members[:, : len(rates)]
    units = np.abs(members[:, by])
    for line, place in enumerate(by):
        if place < len(rates):
            first[:, 1 + line, place], units[:, line] = 1.0, sizes[:, place]
    relative, absolute = np.full(system.shape, _SENSITIVITY_TOLERANCE), np.empty(system.shape)
    relative[:, 0], absolute[:, 0] = TOLERANCE, _NEGLIGIBLE * sizes
    absolute[:, 1:] = TOLERANCE * sizes[:, None] / np.where(units > 0, units, 1.0)[..., None]

    # No step may pass a switch, nor go from one to the next, or it could miss a short pulse.
    switches = rates.switch_times(members)
    switches = np.r_[start, switches[(start < switches) & (switches < times[-1])], times[-1]]
    stops = np.unique(np.r_[switches[1:], (switches[1:-2] + switches[2:-1]) / 2]) - start
    elapsed = np.unique(np.r_[0.0, times - start, stops])
    if len(elapsed) == 1:
        return first[None]
    warnings.filterwarnings("ignore", category=ODEintWarning)  # its report says the same
    found, report = odeint(  # type: ignore[call-overload]  # the stubs lack a tolerance for each state
        system.rates,
        first.ravel(),
        elapsed,
        Dfun=system.jacobian,
        ml=len(rates) - 1,
        mu=len(rates) - 1,
        rtol=relative.ravel(),
        atol=absolute.ravel(),
        tcrit=stops,
        mxstep=MOST_EVALUATIONS,
        full_output=True,
    )
    if report["message"] != "Integration successful.":
        raise system.stalled()
    return np.asarray(found[np.searchsorted(elapsed, times - start)]).reshape(len(times), *system.shape)


class _Sensitivities:
    """The equations of the states and of their derivatives, in the time that has passed since the start."""

    def __init__(
        self, rates: Rates, members: Floats, by: Sequence[int], *, start: float, sizes: Floats, limit: float
    ) -> None:
        self.shape = len(members), 1 + len(by), len(rates)
        self._table, self._fill = rates.table(members, by, by_state=bool(by))
        self._own, self._by_state = self._table[:, : 1 + len(by)], self._table[:, 1 + len(by) :]
        self._rates, self._members, self._sizes = rates, members, sizes
        self._start, self._limit, self._evaluations, self._time = start, limit, 0, start

    def rates(self, values: Floats, elapsed: float) -> Floats:
        self._time = self._start + elapsed
        self._evaluations += 1
        lines = values.reshape(self.shape)
        self._fill(self._time, lines[:, 0])
        found = self._own
        if self.shape[1] > 1:
            found = lines @ self._by_state
            found[:, 0] = 0.0
            found += self._own
        flat = found.ravel()
        if not flat.dot(flat) < self._limit**2:
            self._refuse_blow_up(found)
        if self._evaluations > MOST_EVALUATIONS:
            raise self.stalled()
        return flat

    def _refuse_blow_up(self, found: Floats) -> None:
        """Derivatives by a tiny constant may be huge, and are wrong only if they are not finite."""
        is_sound = (np.abs(found[:, 0]) < self._limit).all(axis=1) & np.isfinite(found).all(axis=(1, 2))
        if not is_sound.all():
            raise _Failure(self._time, np.asarray(~is_sound), self._evaluations)

    def stalled(self) -> _Failure:
        """The blame goes to the members that move fastest."""
        speeds = np.abs(self._table[:, 0] / self._sizes).max(axis=1)
        return _Failure(self._time, ~(speeds < speeds.max() / 10), self._evaluations)

    def jacobian(self, values: Floats, elapsed: float) -> Floats:
        """In LAPACK's banded form. J alone on the diagonal is enough for Newton's iteration to converge."""
        count, lines, size = self.shape
        table, fill = self._with_jacobian
        fill(self._start + elapsed, values.reshape(self.shape)[:, 0])
        bands = np.zeros((2 * size - 1, count, lines, size))
        for column in range(size):
            bands[size - 1 - column : 2 * size - 1 - column, :, :, column] = table[:, 1 + column].T[..., None]
        return np.nan_to_num(bands.reshape(2 * size - 1, -1), posinf=0, neginf=0)

    @cached_property
    def _with_jacobian(self) -> tuple[Floats, Callable[[float, Floats], None]]:
        return self._rates.table(self._members, by_state=True)
