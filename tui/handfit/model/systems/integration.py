"""Differential equations solved by scipy's LSODA, which turns to an implicit method where they are stiff.

The derivatives S of the states by a constant follow the sensitivity equations S' = J S + df/dconstant, where
J is the Jacobian of the rates. Many members are integrated as one banded system, so that Python's overhead
is paid once for all. A member that blows up, or takes too many steps, is undefined from there on.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.model.systems.rates import Rates

TOLERANCE = 1e-9  # relative, of a state in each step
MOST_EVALUATIONS = 40_000  # of the rates, for one solution

_SENSITIVITY_TOLERANCE = 1e-7
_NEGLIGIBLE = 1e-13  # the absolute tolerance, as a share of a state's size
_AT_A_KINK = 1e5  # by which it widens if LSODA gives up, as where a threshold starts a state off from zero
_ROUNDING = 1e-14
_BLOWN_UP = 1e15  # a rate that would move a state by so many times its size over the whole span
_ATTEMPTS = 3  # the work on members that fail is that of so many solutions, at most
_LOOSER = 1e5  # the tolerances with which members are tried one by one
_LOOSE_EVALUATIONS = 3_000


@dataclass(eq=False)
class _Failure(Exception):
    time: float
    culprits: Mask
    evaluations: int


def solve(rates: Rates, start: float, times: Floats, members: Floats, by: Sequence[int]) -> Floats:
    """The states and their derivatives by the places in `by`: shape (times, members, 1 + len(by), states).

    Among many members, derivatives are for the trials of a descent. One that fails is then undefined
    throughout, since finding how far it gets would be work lost.
    """
    found = np.full((len(times), len(members), 1 + len(by), len(rates)), np.nan)
    pending, wasted = [(np.flatnonzero(np.isfinite(members).all(axis=1)), len(times))], 0
    are_trials = bool(by) and len(members) > 1
    while pending and wasted < _ATTEMPTS * MOST_EVALUATIONS:
        which, count = pending.pop()
        if not (len(which) and count):
            continue
        try:
            found[:count, which] = _Integrator(rates, start, times[:count], members[which], by).solved()
        except _Failure as failure:
            culprits = failure.culprits.copy()
            if are_trials and not wasted:  # where one fails many may, and each would spoil another run
                culprits[~culprits] = [
                    _fails(rates, start, times, each) for each in members[which[~culprits]]
                ]
            if not are_trials:
                pending.append((which[culprits], min(int(np.searchsorted(times, failure.time)), count - 1)))
            pending.append((which[~culprits], count))
            wasted += max(failure.evaluations, MOST_EVALUATIONS // 100)
    return found


def _fails(rates: Rates, start: float, times: Floats, member: Floats) -> bool:
    try:
        _Integrator(rates, start, times[-1:], member[None], ()).integrated(_LOOSER, _LOOSE_EVALUATIONS)
    except _Failure:
        return True
    return False


class _Integrator:
    """The equations of some members' states and derivatives, in the time that has passed since the start."""

    def __init__(self, rates: Rates, start: float, times: Floats, members: Floats, by: Sequence[int]) -> None:
        self._rates, self._start, self._times, self._members, self._by = rates, start, times, members, by
        self._shape = len(members), 1 + len(by), len(rates)
        self._table, self._fill = rates.table(members, by, by_state=bool(by))
        self._own, self._by_state = self._table[:, : 1 + len(by)], self._table[:, 1 + len(by) :]
        self._time, self._evaluations, self._most = start, 0, MOST_EVALUATIONS
        self._piece = 0.0, 0.0  # the times between two switches

        # A state that starts at zero is taken to be as small as any other, or any first change.
        first, span = members[:, : len(rates)], (times[-1] - start) or 1.0
        self._fill(start, first)
        hints = np.nan_to_num(np.abs(np.hstack([first, self._table[:, 0] * span])), posinf=0)
        least = np.where(hints > 0, hints, np.inf).min(axis=1, keepdims=True)
        self._sizes = np.where(first != 0, np.abs(first), np.where(least < np.inf, least, 1.0))
        self._fastest = min(_BLOWN_UP * max(float(hints.max()), 1.0) / float(span), 1e150)

    def solved(self) -> Floats:
        """The tolerance needs each state's size. If that was guessed far too large, it is measured."""
        found = self.integrated()
        reached = np.maximum(np.abs(found[:, :, 0]).max(axis=0), np.abs(self._members[:, : len(self._rates)]))
        if not ((reached > 0) & (reached < 1e-4 * self._sizes)).any():
            return found
        self._sizes = np.where(reached > 0, reached, self._sizes)
        return self.integrated()

    def integrated(self, looser: float = 1.0, most: int = MOST_EVALUATIONS) -> Floats:
        """It starts afresh at each switch, since a step across one may fail, or miss a short pulse."""
        times, first = self._times - self._start, np.zeros(self._shape)
        first[:, 0] = self._members[:, : len(self._rates)]
        for line, place in enumerate(self._by):
            if place < len(self._rates):
                first[:, 1 + line, place] = 1.0
        self._evaluations, self._most = 0, most
        switches = self._rates.switch_times(self._members) - self._start
        ends = [0.0, *switches[(switches > 0) & (switches < times[-1])].tolist(), float(times[-1])]
        found, values = np.empty((len(times), first.size)), first.ravel()
        for begin, end in pairwise(ends):
            here = (begin <= times) & (times <= end)
            after, before = (_ROUNDING * (abs(self._start) + each) + 1e-100 for each in (begin, end))
            if end - begin > 4 * before:
                self._piece = begin + after, end - before
                asked = np.where(times[here] - begin < after, begin, times[here])
                states = self._through(values, np.r_[begin, asked, end], looser)
                found[here], values = states[1:-1], states[-1]
            else:
                found[here] = values
        return found.reshape(len(times), *self._shape)

    def _through(self, first: Floats, times: Floats, looser: float) -> Floats:
        from scipy.integrate import ODEintWarning, odeint  # late: the first screen must not wait for it

        size, units = len(self._rates), np.abs(self._members[:, self._by])
        for line, place in enumerate(self._by):
            if place < size:
                units[:, line] = self._sizes[:, place]
        relative, absolute = np.full(self._shape, _SENSITIVITY_TOLERANCE), np.empty(self._shape)
        relative[:, 0], absolute[:, 0] = TOLERANCE, _NEGLIGIBLE * self._sizes
        absolute[:, 1:] = TOLERANCE * self._sizes[:, None] / np.where(units > 0, units, 1.0)[..., None]
        distinct, places = np.unique(times, return_inverse=True)
        warnings.filterwarnings("ignore", category=ODEintWarning)  # its report says the same
        for widening in (1.0, _AT_A_KINK):
            found, report = odeint(  # type: ignore[call-overload]  # the stubs lack a tolerance for each state
                self._changes_of_one() if self._shape[:2] == (1, 1) else self._changes,
                first,
                distinct,
                Dfun=self._jacobian,
                ml=size - 1,
                mu=size - 1,
                rtol=looser * relative.ravel(),
                atol=looser * widening * absolute.ravel(),
                tcrit=times[-1:],
                mxstep=self._most,
                full_output=True,
            )
            if report["message"] == "Integration successful.":
                return np.asarray(found[places])
        raise self._stalled()

    def _changes(self, values: Floats, elapsed: float) -> Floats:
        self._time = self._start + min(max(elapsed, self._piece[0]), self._piece[1])
        self._evaluations += 1
        lines = values.reshape(self._shape)
        self._fill(self._time, lines[:, 0])
        found = self._own
        if self._by:
            found = lines @ self._by_state
            found[:, 0] = 0.0
            found += self._own
        flat = found.ravel()
        if not flat.dot(flat) < self._fastest**2:
            self._refuse_blow_up(found)
        if self._evaluations > self._most:
            raise self._stalled()
        return flat

    def _changes_of_one(self) -> Callable[[Floats, float], Floats | list[float]]:
        """The same in plain floats, since every nudge waits for it. Anything amiss is left to `_changes`."""
        rates, (first, last) = self._rates.of_one(self._members[0]), self._piece

        def changes(values: Floats, elapsed: float) -> Floats | list[float]:
            self._time = self._start + (first if elapsed < first else last if elapsed > last else elapsed)
            try:
                found = rates([*values.tolist(), self._time])
            except ZeroDivisionError:
                return self._changes(values, elapsed)
            if self._evaluations < self._most and math.hypot(*found) < self._fastest:
                self._evaluations += 1
                return found
            return self._changes(values, elapsed)

        return changes

    def _refuse_blow_up(self, found: Floats) -> None:
        """Derivatives by a tiny constant may be huge, and are wrong only if they are not finite."""
        is_sound = (np.abs(found[:, 0]) < self._fastest).all(axis=1) & np.isfinite(found).all(axis=(1, 2))
        if not is_sound.all():
            raise _Failure(self._time, np.asarray(~is_sound), self._evaluations)

    def _stalled(self) -> _Failure:
        """The blame goes to the members that move fastest."""
        speeds = np.abs(self._table[:, 0] / self._sizes).max(axis=1)
        return _Failure(self._time, ~(speeds < speeds.max() / 10), self._evaluations)

    def _jacobian(self, values: Floats, elapsed: float) -> Floats:
        """In LAPACK's banded form. J alone on the diagonal is enough for Newton's iteration to converge."""
        count, lines, size = self._shape
        table, fill = self._with_jacobian
        fill(self._time, values.reshape(self._shape)[:, 0])
        bands = np.zeros((2 * size - 1, count, lines, size))
        for column in range(size):
            bands[size - 1 - column : 2 * size - 1 - column, :, :, column] = table[:, 1 + column].T[..., None]
        return np.nan_to_num(bands.reshape(2 * size - 1, -1), posinf=0, neginf=0)

    @cached_property
    def _with_jacobian(self) -> tuple[Floats, Callable[[float, Floats], None]]:
        return self._rates.table(self._members, by_state=True)
