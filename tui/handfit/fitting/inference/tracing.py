"""Follows a quantity outwards from the best fit, both ways, to the two ends of its profile interval.

A quantity is not held at a value but pulled towards it by one more residual. Wherever that descent ends
lies exactly on the profile, so a derived quantity needs no equation solved, and a bound or the edge of the
model's domain simply stops it. Both ends of every interval are points of one descent.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.descent import Descent, Points
from handfit.fitting.inference.quantities import ParameterFunction, Quantities

Interval = tuple[float | None, float | None]
"""An end that is never reached is None."""

_ROUNDS = 40
_CLOSE = 1e-3  # in standard errors
_GROWTH = 8.0
_STIFFNESS = 10.0
_NEARBY = 30  # standard errors
NEARLY_ZERO = 1e-9


@dataclass(frozen=True)
class Target:
    """A quantity whose interval is wanted."""

    function: ParameterFunction
    value: float
    error: float
    reach: float  # in standard errors
    noise: float
    low: float = -math.inf
    high: float = math.inf
    first_share: float = 1.0  # of the way to the end of the quadratic interval, for the first stride


def traced_intervals(
    descent: Descent, start: Points, targets: Sequence[Target]
) -> tuple[list[Interval], Floats]:
    """`start` has the best fit of each target. Also gives the last point of each end."""
    quantities = Quantities(descent.stack, [each.function for each in targets])
    twice = np.repeat(np.arange(len(targets)), 2)
    signs = np.resize([-1.0, 1.0], len(twice))
    traces = [
        _Trace(sign * each.value, each.error, each.reach, each.first_share)
        for each in targets
        for sign in (-1, 1)
    ]
    units = descent.stack.units[descent.blocks_of(start.cases)[:, 0]]
    noises = (np.array([each.noise for each in targets]) / units)[twice]
    _follow(descent, last := start.take(twice), quantities, traces, which=twice, signs=signs, noises=noises)
    return [
        (_end(traces[2 * place], -1.0, each.low), _end(traces[2 * place + 1], 1.0, each.high))
        for place, each in enumerate(targets)
    ], last.coordinates


def _end(trace: "_Trace", sign: float, bound: float) -> float | None:
    """An end that comes to its bound, or would never end without one, is that bound."""
    if trace.end is not None and trace.end < trace.estimate:  # the trace went astray where the loss is flat
        trace.end = None
    if trace.end is None or trace.end > sign * bound - 1e-6 * min(trace.error, abs(bound) or trace.error):
        return float(bound) if math.isfinite(bound) else None
    is_held_at_zero = abs(trace.estimate) < 1e-8 * trace.error and abs(trace.end) < 1e-4 * trace.error
    return 0.0 if is_held_at_zero else float(sign * trace.end)


@dataclass(frozen=True)
class _Place:
    value: float  # of the quantity, with the sign that makes it grow outwards
    height: float  # the root of the rise of the loss, in standard errors


class _Trace:
    """The search for one end: outwards by secants, and then within a bracket."""

    def __init__(self, estimate: float, error: float, reach: float, first_share: float) -> None:
        self.estimate, self.error, self._reach = estimate, error, reach
        self.inside = self._latest = _Place(estimate, 0.0)
        self._outside: _Place | None = None
        self.aim, self.slope = estimate + first_share * reach * error, 1 / error
        self.end: float | None = None
        self.done = False

    def arrive(self, place: _Place, at_limit: bool) -> bool:
        """Takes in where the last aim led, and chooses the next. Returns whether that is inside."""
        asked, gone = self.aim - self.inside.value, place.value - self.inside.value
        gained, run = place.height - self._latest.height, place.value - self._latest.value
        self.slope, self._latest = max(gained / run, 0.0) if run else 0.0, place
        short = self._reach - place.height
        secant = place.value + short / self.slope if self.slope else math.inf
        if abs(short) < _CLOSE:
            self.end, self.done = secant if abs(secant - place.value) < abs(gone) else place.value, True
        elif short < 0:
            self._outside = place
        elif at_limit and gone < 1e-5 * asked:
            self.end = place.value if abs(place.value) > 10 * NEARLY_ZERO * abs(self.estimate) else None
            self.done = True
        elif place.height < _CLOSE and gone < 1e-7 * asked and asked > 1e-4 * self.error:
            pass  # it takes the harder pull of a shorter stride to lift a curve off the edge of its range
        elif self._outside is None and gone < 1e-7 * min(self.error, abs(place.value)):
            # Nearby this is a wall, as when a sigmoid that has become a step meets a row. Far out it is
            # a ridge that rounding lets nobody follow.
            is_wall = place.value - self.estimate < _NEARBY * self.error
            self.end, self.done = place.value if is_wall else None, True
        elif (
            self._outside is None
            and self._is_far(place)
            and gained < min(0.02 * short, 0.3 * place.height + _CLOSE)
        ):
            self.done = True  # the loss has levelled off
        if short > 0:
            self.inside = place
        self._choose_aim(secant, max(gone, 1e-3 * asked))
        return short > 0

    def _is_far(self, place: _Place) -> bool:
        """On the way to infinity or to zero."""
        return place.value - self.estimate > 1e3 * self.error or abs(place.value) < 1e-6 * abs(self.estimate)

    def _choose_aim(self, secant: float, stride: float) -> None:
        here = self.inside.value
        if self._outside is None:
            self.aim = min(secant, here + _GROWTH * stride)
        elif (width := self._outside.value - here) < 1e-4 * min(here - self.estimate, abs(here)):
            # The loss seems to jump here, which is what a descent that went astray looks like. Try again.
            self.end, self._outside, self.aim = here, None, here + 100 * abs(width)
        else:
            self.aim = secant if here < secant < self._outside.value else here + width / 2
        if not self.aim > here:
            self.end, self.done = self.end if self.done else here, True

    def give_up(self) -> None:
        self.end = self._outside.value if self._outside else None


def _follow(
    descent: Descent,
    inside: Points,
    quantities: Quantities,
    traces: list[_Trace],
    *,
    which: Ints,
    signs: Floats,
    noises: Floats,
) -> None:
    """`noises` are in the descent's unit. `inside` keeps each trace's last point inside the interval."""
    floor = inside.losses.copy()
    for _ in range(_ROUNDS):
        if not len(active := np.flatnonzero([not trace.done for trace in traces])):
            return
        aims, strides, slopes, heights = np.array(
            [
                (t.aim, t.aim - t.inside.value, t.slope, t.inside.height)
                for t in (traces[index] for index in active)
            ]
        ).T
        stiffness = _STIFFNESS / strides
        # Aim a little beyond, by as much as the rising loss will hold the quantity back.
        targets = aims + np.minimum((heights + slopes * strides) * (slopes / stiffness) / stiffness, strides)

        def pull(
            points: Floats,
            places: Ints,
            active: Ints = active,
            targets: Floats = targets,
            stiffness: Floats = stiffness,
        ) -> tuple[Floats, Floats]:
            values, gradients = quantities.at(points, which[active[places]])
            sign, weight = signs[active[places]], noises[active[places]] * stiffness[places]
            return weight * (sign * values - targets[places]), gradients * (weight * sign)[:, None, None]

        found = descent.run(inside.take(active), tolerance=1e-5, iterations=40, penalty=pull)
        values = signs[active] * quantities.at(found.coordinates, which[active])[0]
        heights = np.sqrt(np.maximum(found.losses - floor[active], 0)) / noises[active]
        at_limit = np.asarray(descent.active(found).any(axis=(1, 2)))
        places = zip(active.tolist(), values.tolist(), heights.tolist(), at_limit.tolist(), strict=True)
        kept = np.array(
            [traces[index].arrive(_Place(value, height), limit) for index, value, height, limit in places]
        )
        inside.put(active[kept], found.take(kept))
    for trace in traces:
        if not trace.done:
            trace.give_up()
