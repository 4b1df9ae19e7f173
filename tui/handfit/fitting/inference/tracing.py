"""Follows a quantity outwards from the best fit, both ways, to the two ends of its profile interval.

A quantity is not held at a value but drawn towards it by a quadratic penalty. Wherever that descent ends lies
exactly on the profile, so a derived quantity needs no equation solved, and a bound or the edge of the model's
domain simply stops it. Both ends of every interval are points of one descent.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.descent import Descent, Penalty, Points
from handfit.fitting.inference.quantities import Function, Quantities

Interval = tuple[float | None, float | None]
"""An end that is never reached is None."""

_ROUNDS, _ITERATIONS = 40, 20
_LONG = 3  # strides, which a firm fit's traces do not take
_CLOSE = 1e-3  # in standard errors
_GROWTH = 8.0
_CREEP, _MOST_CREEPS = 0.3, 5
_MOST_DOUBTS, _MOST_JUMPS = 1, 1
_STIFFNESS = 10.0
_FELT, _MUCH_COARSER = 1e-3, 100  # rounding, over the noise and over that of the best fit
_NEARBY, _FAR = 30, 100  # standard errors
_VANISHING, _NEARLY_ZERO = 1e-3, 1e-8  # of the estimate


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
        self._jumps = 0
        self._doubts = 0  # strides in a row that foretold no crossing before the place outside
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
            self.give_up()
        elif (
            self._outside is None
            and self._is_far(place)
            and gained < min(0.02 * short, 0.3 * place.height + _CLOSE)
        ):
            self.done = True  # the loss has levelled off
        self._creeps = self._creeps + 1 if short > 0 and gone < _CREEP * asked else 0
        if short > 0:
            self.inside = place
        self._doubts = self._doubts + 1 if short > 0 and self._outside and secant > self._outside.value else 0
        if self._creeps >= _MOST_CREEPS and not self.done:
            self.give_up()
        if not self.done:
            self._choose_aim(secant, max(gone, 1e-3 * asked))
        return short > 0

    def give_up(self) -> None:
        """One that got only a short way is taken to end there, for the restarts to overturn.

        Nearby the loss may jump, as when a sigmoid that has become a step meets a row. Far out it is rounding
        or overflow that stops a trace.
        """
        here = self.inside.value
        is_nearby = here - self.estimate < _NEARBY * self.error and abs(here) >= _VANISHING * abs(
            self.estimate
        )
        self._end, self.done = (self._outside or self.inside).value if is_nearby else None, True

    def open(self) -> None:
        self._end, self.done = None, True

    def _is_far(self, place: Place) -> bool:
        """On the way to infinity or to zero."""
        return place.value - self.estimate > _FAR * self.error or abs(place.value) < 1e-6 * min(
            abs(self.estimate), 1.0
        )

    def _choose_aim(self, secant: float, stride: float) -> None:
        here = self.inside.value
        if self._outside is None:
            self.aim = min(secant, here + _GROWTH * stride)
        elif (width := self._outside.value - here) < 1e-4 * min(here - self.estimate, abs(here)):
            # The loss seems to jump here, which is what a descent that went astray looks like. Try again.
            self._jumps += 1
            if self._jumps > _MOST_JUMPS:
                self.give_up()
            self._outside, self.aim = None, here + 100 * abs(width)
        elif self._doubts == _MOST_DOUBTS:
            self.aim, self._outside = self._outside.value, None  # from nearer, it may well be inside
        else:
            self.aim = secant if here < secant < self._outside.value else here + width / 2
        if not self.aim > here:
            self.give_up()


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
        self._before = self.last.copy()  # the point inside before the last
        self.cuts = self.best.losses + (self._noises * [each.reach for each in self.traces]) ** 2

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
            starts, penalty = self._predicted(which, aims, stiffness), self.penalty(which, aims, stiffness)
            found = self.descent.run(starts, 1e-5, _ITERATIONS, penalty, self.cuts[which])
            on_constraint = np.asarray(self.descent.active(found).any(axis=(1, 2))).tolist()
            places, (is_lost, is_inside) = self.places(found, which), np.zeros((2, len(which)), dtype=bool)
            if len(long := self._long(which)):
                is_lost[long] = self.is_lost_in_rounding(found.take(long), which[long])
            for index, trace in enumerate(traces):
                if is_lost[index]:
                    trace.give_up()
                else:
                    is_inside[index] = trace.arrive(places[index], on_constraint[index])
            self._before[which[is_inside]] = self.inside.coordinates[which[is_inside]]
            self.inside.put(which[is_inside], found.take(is_inside))
            is_at_end = is_inside | [each.has_arrived for each in traces]
            self.last[which[is_at_end]] = found.coordinates[is_at_end]
        for trace in (each for each in self.traces if not each.done):
            trace.give_up()

    def resume(self, index: int, point: Points, place: Place, stride: float) -> None:
        """Sets a trace to go on from another minimum."""
        self.traces[index].resume(place, stride)
        self.inside.put(np.array([index]), point)
        self.last[index] = self._before[index] = point.coordinates[0]

    def placed(self, starts: Floats, which: Ints, penalty: Penalty) -> tuple[Points, Floats]:
        """With a parameter put at its aim and the linear ones solved, and the merits of those points."""
        descent, own, everyone = self.descent, self.descent.stack.own, np.arange(len(which))
        misses, gradients = penalty(starts, everyone)
        gradients[..., own:] = gradients[..., own:].sum(axis=1, keepdims=True)
        sizes = (gradients[..., :own] ** 2).sum(axis=(1, 2)) + (gradients[:, 0, own:] ** 2).sum(axis=1)
        shares = np.where(self.quantities.is_affine[which // 2], misses / sizes, 0.0)
        points = descent.at(starts - np.nan_to_num(gradients * shares[:, None, None]), self.best.cases[which])
        curved = np.flatnonzero(~descent.stack.is_linear.all(axis=0)).tolist()
        points = replace(descent, held=tuple(curved), nests=False).run(points, 1e-2, 2, penalty)
        return points, self.merits(points, penalty)

    def merits(self, points: Points, penalty: Penalty) -> Floats:
        misses = penalty(points.coordinates, np.arange(len(points)))[0]
        return np.nan_to_num(self.descent.feasible_losses(points) + misses**2, nan=np.inf, posinf=np.inf)

    def _long(self, which: Ints) -> Ints:
        return np.flatnonzero([self.traces[index].strides >= _LONG for index in which])

    def _predicted(self, which: Ints, aims: Floats, stiffness: Floats) -> Points:
        """Where to start each stride. A long trace is extrapolated, if that gives a better start.

        The valleys along which parameters run away are curved, but mostly straight in logarithms.
        """
        starts = self.inside.take(which)
        if not len(long := self._long(which)):
            return starts
        some, aims, stiffness = which[long], aims[long], stiffness[long]
        before, here = self._before[some], self.inside.coordinates[some]
        was, now = (self._signs[some] * self.quantities.at(each, some // 2)[0] for each in (before, here))
        evenly = ((aims - now) / (now - was))[:, None, None]
        by_ratio = (np.log(aims / now) / np.log(now / was))[:, None, None]
        guesses = np.array(
            [
                here + evenly * (here - before),
                here * (here / before) ** evenly,
                here * (here / before) ** by_ratio,
            ]
        )
        guesses = np.where(np.isfinite(guesses), guesses, here).reshape(-1, *here.shape[1:])
        whose = np.tile(np.arange(len(some)), len(guesses) // len(some))
        penalty = self.penalty(some[whose], aims[whose], stiffness[whose])
        points, merits = self.placed(guesses, some[whose], penalty)
        best = merits.reshape(-1, len(some)).argmin(axis=0) * len(some) + np.arange(len(some))
        is_better = merits[best] < self.cuts[some] + self._noises[some] ** 2
        starts.put(long[is_better], points.take(best[is_better]))
        return starts

    def penalty(self, which: Ints, aims: Floats, stiffness: Floats) -> Penalty:
        """For points of these traces. At a distance of 1/stiffness from its aim it adds one variance."""
        signs, weights = self._signs[which], self._noises[which] * stiffness

        def residuals(coordinates: Floats, places: Ints) -> tuple[Floats, Floats]:
            values, gradients = self.quantities.at(coordinates, which[places] // 2)
            sign, weight = signs[places], weights[places]
            return weight * (sign * values - aims[places]), gradients * (weight * sign)[:, None, None]

        return residuals

    def is_lost_in_rounding(self, points: Points, which: Ints) -> Mask:
        """Far out a curve can be the difference of huge numbers, and its loss is then no guide."""
        rounding = self._rounding(points)
        if (is_lost := rounding > _FELT * self._noises[which]).any():
            is_lost &= rounding > _MUCH_COARSER * self._rounding(self.best.take(which))
        return is_lost

    def _rounding(self, points: Points) -> Floats:
        stack, blocks = self.descent.stack, self.descent.blocks_of(points.cases)
        by_block = stack.rounding(points.coordinates.reshape(blocks.size, stack.size), blocks.ravel())
        return np.asarray(by_block.reshape(blocks.shape).max(axis=1))

    def places(self, points: Points, which: Ints) -> list[Place]:
        values = self._signs[which] * self.quantities.at(points.coordinates, which // 2)[0]
        heights = np.sqrt(np.maximum(points.losses - self.best.losses[which], 0)) / self._noises[which]
        return list(map(Place, values.tolist(), heights.tolist()))
