"""Follows a quantity outwards from the best fit, both ways, to the two ends of its profile interval.

A quantity is not held at a value but drawn towards it by a quadratic penalty. Wherever that descent ends lies
exactly on the profile, so a derived quantity needs no equation solved, and a bound or the edge of the model's
domain simply stops it. Both ends of every interval are points of one descent.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.descent import Descent, Penalty, Points
from handfit.fitting.inference.quantities import Function, Quantities

Interval = tuple[float | None, float | None]
"""An end that is never reached is None."""

_ROUNDS = 40
_CLOSE = 1e-3  # in standard errors
_GROWTH = 8.0
_CREEP, _MOST_CREEPS = 0.3, 5
_STIFFNESS = 10.0
_HUGE = 1e12  # times the noise
_NEARBY = 30  # standard errors
_NEARLY_ZERO = 1e-8  # of the estimate


@dataclass(frozen=True)
class Target:
    """A quantity whose interval is wanted."""

    function: Function
    value: float
    error: float
    reach: float  # in standard errors
    noise: float
    low: float = -math.inf
    high: float = math.inf
    first_share: float = 1.0  # of the way to the end of the quadratic interval, for the first stride
    stretches: tuple[float, float] = (1.0, 1.0)  # of `reach`, down and up, as `GroupFit.stretches` gives them


@dataclass(frozen=True)
class Place:
    value: float  # of the quantity, with the sign that makes it grow outwards
    height: float  # the root of the rise of the loss, in standard errors


class Trace:
    """The search for one end: outwards by secants, and then within a bracket. Its values grow outwards."""

    def __init__(self, target: Target, sign: float) -> None:
        self.sign, self.estimate, self.error, self.reach = (
            sign,
            sign * target.value,
            target.error,
            target.reach * target.stretches[sign > 0],
        )
        self._bound = target.high if sign > 0 else -target.low
        self.inside, self.strides = Place(self.estimate, 0.0), 0
        self.resume(self.inside, target.first_share * min(self.reach, target.reach) * target.error)
        self.slope = 1 / target.error

    def resume(self, inside: Place, stride: float) -> None:
        self.before_restart = self.inside
        self.inside = self._latest = inside
        self._outside: Place | None = None
        self.aim, self.slope, self.done = inside.value + stride, 0.0, False
        self._end: float | None = None
        self._creeps = 0  # strides in a row that fell far short
        self.has_arrived = False  # at the height that it was looking for

    @property
    def end(self) -> float | None:
        """An end that comes to its bound, or would never end without one, is that bound."""
        end, bound = self._end, self._bound
        has_strayed = end is not None and end < self.estimate  # where the loss is flat
        if end is None or has_strayed or end > bound - 1e-6 * min(self.error, abs(bound) or self.error):
            return float(bound) if math.isfinite(bound) else None
        is_held_at_zero = abs(self.estimate) < 1e-8 * self.error and abs(end) < 1e-4 * self.error
        return 0.0 if is_held_at_zero else end

    @property
    def is_closed_by_the_data(self) -> bool:
        return self.end is not None and self.end < self._bound

    def arrive(self, place: Place, on_constraint: bool) -> bool:
        """Takes in where the last aim led, and chooses the next. Returns whether that is inside."""
        self.strides += 1
        asked, gone = self.aim - self.inside.value, place.value - self.inside.value
        gained, run = place.height - self._latest.height, place.value - self._latest.value
        self.slope, self._latest = max(gained / run, 0.0) if run else 0.0, place
        short = self.reach - place.height
        secant = place.value + short / self.slope if self.slope else math.inf
        is_near = abs(secant - place.value) < min(abs(gone), 0.01 * (place.value - self.estimate))
        if abs(short) < (_CLOSE if is_near else _CLOSE / 100):
            self._end, self.done, self.has_arrived = secant if is_near else place.value, True, True
        elif short < 0:
            self._outside = place
        elif on_constraint and gone < 1e-5 * asked:
            self._end = place.value if abs(place.value) > _NEARLY_ZERO * abs(self.estimate) else None
            self.done = True
        elif place.height < _CLOSE and gone < 1e-7 * asked and asked > 1e-4 * self.error:
            pass  # it takes the stiffer penalty of a shorter stride to lift a curve off the edge of its range
        elif self._outside is None and gone < 1e-7 * min(self.error, abs(place.value)):
            # Nearby the loss jumps, as when a sigmoid that has become a step meets a row. Far out this is a
            # valley that rounding lets nobody follow.
            is_jump = place.value - self.estimate < _NEARBY * self.error
            self._end, self.done = place.value if is_jump else None, True
        elif (
            self._outside is None
            and self._is_far(place)
            and gained < min(0.02 * short, 0.3 * place.height + _CLOSE)
        ):
            self.done = True  # the loss has levelled off
        self._creeps = self._creeps + 1 if short > 0 and gone < _CREEP * asked else 0
        if short > 0:
            self.inside = place
        if self._creeps >= _MOST_CREEPS and not self.done:
            self.give_up()
        self._choose_aim(secant, max(gone, 1e-3 * asked))
        return short > 0

    def give_up(self) -> None:
        """One that has crept only a short way is taken to end there, for the restarts to overturn."""
        is_nearby = self.inside.value - self.estimate < _NEARBY * self.error
        self._end = self._outside.value if self._outside else self.inside.value if is_nearby else None
        self.done = True

    def open(self) -> None:
        self._end, self.done = None, True

    def _is_far(self, place: Place) -> bool:
        """On the way to infinity or to zero."""
        return place.value - self.estimate > 1e3 * self.error or abs(place.value) < 1e-6 * min(
            abs(self.estimate), 1.0
        )

    def _choose_aim(self, secant: float, stride: float) -> None:
        here = self.inside.value
        if self._outside is None:
            self.aim = min(secant, here + _GROWTH * stride)
        elif (width := self._outside.value - here) < 1e-4 * min(here - self.estimate, abs(here)):
            # The loss seems to jump here, which is what a descent that went astray looks like. Try again.
            self._end, self._outside, self.aim = (
                self._end if self.done else here,
                None,
                here + 100 * abs(width),
            )
        else:
            self.aim = secant if here < secant < self._outside.value else here + width / 2
        if not self.aim > here:
            self._end, self.done = self._end if self.done else here, True


class Tracer:
    """Traces are numbered: the lower end of the first target, its upper end, and so on."""

    def __init__(self, descent: Descent, best: Points, targets: Sequence[Target]) -> None:
        """`best` has the best fit of each target."""
        self.descent, self.quantities = (
            descent,
            Quantities(descent.stack, [each.function for each in targets]),
        )
        self.traces = [Trace(each, sign) for each in targets for sign in (-1.0, 1.0)]
        self.best = best.take(np.arange(len(self.traces)) // 2)
        self.inside = best.take(np.arange(len(self.traces)) // 2)
        """Each trace's last point inside the interval."""
        units = descent.stack.units[descent.blocks_of(best.cases)[:, 0]]
        self._noises = np.repeat([each.noise for each in targets] / units, 2)
        self._signs = np.array([each.sign for each in self.traces])
        self.last = self.inside.coordinates.copy()
        """Each trace's last point, which is at its end if it has one."""

    @property
    def intervals(self) -> list[Interval]:
        ends = [None if each.end is None else each.sign * each.end + 0.0 for each in self.traces]
        return list(zip(ends[::2], ends[1::2], strict=True))

    def follow(self) -> None:
        """Takes every trace to its end, along the minimum that it is in."""
        for _ in range(_ROUNDS):
            if not len(which := np.flatnonzero([not each.done for each in self.traces])):
                return
            traces = [self.traces[index] for index in which]
            aims, values, heights, slopes = np.array(
                [(each.aim, each.inside.value, each.inside.height, each.slope) for each in traces]
            ).T
            strides = aims - values
            stiffness = _STIFFNESS / strides
            # Aim a little beyond, by as much as the rising loss will hold the quantity back.
            aims += np.minimum((heights + slopes * strides) * (slopes / stiffness) / stiffness, strides)
            found = self.descent.run(self.inside.take(which), 1e-5, 40, self.penalty(which, aims, stiffness))
            on_constraint = np.asarray(self.descent.active(found).any(axis=(1, 2))).tolist()
            places, is_lost = self.places(found, which), self.is_lost_in_rounding(found, which)
            is_inside = np.zeros(len(which), dtype=bool)
            for index, trace in enumerate(traces):
                if is_lost[index]:
                    trace.give_up()
                else:
                    is_inside[index] = trace.arrive(places[index], on_constraint[index])
            self.inside.put(which[is_inside], found.take(is_inside))
            is_at_end = is_inside | [
                abs(each.reach - place.height) < _CLOSE for each, place in zip(traces, places, strict=True)
            ]
            self.last[which[is_at_end]] = found.coordinates[is_at_end]
        for trace in (each for each in self.traces if not each.done):
            trace.give_up()

    def penalty(self, which: Ints, aims: Floats, stiffness: Floats) -> Penalty:
        """For points of these traces. At a distance of 1/stiffness from its aim it adds one variance."""
        signs, weights = self._signs[which], self._noises[which] * stiffness

        def residuals(coordinates: Floats, places: Ints) -> tuple[Floats, Floats]:
            values, gradients = self.quantities.at(coordinates, which[places] // 2)
            sign, weight = signs[places], weights[places]
            return weight * (sign * values - aims[places]), gradients * (weight * sign)[:, None, None]

        return residuals

    def is_lost_in_rounding(self, points: Points, which: Ints) -> Mask:
        """Far out a curve can be the difference of huge numbers, and its loss is then a staircase.

        That shows when the firmest linear coordinate moves by a standard error, which should add a variance.
        """
        stack, is_lost = self.descent.stack, np.zeros(len(which), dtype=bool)
        is_linear = stack.is_linear[self.descent.blocks_of(points.cases)]
        is_huge = is_linear & (np.abs(points.coordinates) > _HUGE * self._noises[which, None, None])
        if len(
            far := np.flatnonzero(np.any(is_huge, axis=(1, 2)) & np.any(is_linear & ~is_huge, axis=(1, 2)))
        ):
            some, noises = points.take(far), self._noises[which[far]]
            sizes = np.linalg.norm(some.factors[..., :-1], axis=-2) * (is_linear & ~is_huge)[far]
            sizes[..., stack.own :] = 0.0
            is_firmest = (sizes == sizes.max(axis=(1, 2), keepdims=True)) & (sizes > 0)
            move = np.where(is_firmest, noises[:, None, None] / sizes, 0.0)
            rises = sum(self.descent.at(some.coordinates + way * move, some.cases).losses for way in (-1, 1))
            ratios = (rises / 2 - some.losses) / noises**2 / is_firmest.sum(axis=(1, 2))
            is_lost[far] = (ratios < 0.2) | (ratios > 5)
        return is_lost

    def places(self, points: Points, which: Ints) -> list[Place]:
        values = self._signs[which] * self.quantities.at(points.coordinates, which // 2)[0]
        heights = np.sqrt(np.maximum(points.losses - self.best.losses[which], 0)) / self._noises[which]
        return list(map(Place, values.tolist(), heights.tolist()))
