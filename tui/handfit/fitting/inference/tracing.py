"""Follows a quantity outwards from the best fit, both ways, to the two ends of its profile interval.

A quantity is not held at a value but drawn towards it by a quadratic penalty. Wherever that descent ends lies
exactly on the profile, so a derived quantity needs no equation solved, and a bound or the edge of the model's
domain simply stops it. Both ends of every interval are points of one descent.
"""

from collections.abc import Sequence

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.descent import Descent, Penalty, Points
from handfit.fitting.inference.quantities import Quantities
from handfit.fitting.inference.trace import Interval, Place, Target, Trace

_ROUNDS, _ITERATIONS = 40, 20
_STIFFNESS = 10.0
_NEAR_OVERFLOW = 1e250
_FAR = 20  # times its estimate
_FELT, _MUCH_COARSER = 1e-3, 100  # rounding, over the noise and over that of the best fit


class Tracer:
    """Traces are numbered: the lower end of the first target, its upper end, and so on."""

    def __init__(self, descent: Descent, best: Points, targets: Sequence[Target]) -> None:
        """`best` has the best fit of each target."""
        self.descent = descent
        self.quantities = Quantities(descent.stack, [each.function for each in targets])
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
    def intervals(self) -> list[Interval | None]:
        """None for one with an end that cannot be relied on."""
        ends = [None if each.end is None else each.sign * each.end + 0.0 for each in self.traces]
        unreliable = {index // 2 for index, each in enumerate(self.traces) if each.is_unreliable}
        pairs = enumerate(zip(ends[::2], ends[1::2], strict=True))
        return [None if target in unreliable else pair for target, pair in pairs]

    def follow(self) -> None:
        """Takes the traces to their ends, each along the minimum that it is in."""
        which = np.arange(len(self.traces))
        for _ in range(_ROUNDS):
            if not len(which := which[[not self.traces[index].done for index in which]]):
                return
            traces = [self.traces[index] for index in which]
            aims, values, pulls = np.array([(each.aim, each.inside.value, each.pull) for each in traces]).T
            strides = aims - values
            stiffness = _STIFFNESS / strides
            # Aim a little beyond, by as much as the rising loss will hold the quantity back.
            aims += np.minimum(pulls / stiffness / stiffness, strides)
            starts, penalty = self._predicted(which, aims, stiffness), self.penalty(which, aims, stiffness)
            found = self.descent.run(starts, 1e-5, _ITERATIONS, penalty, self.cuts[which])
            on_constraint = np.asarray(self.descent.active(found).any(axis=(1, 2))).tolist()
            is_lost, is_inside = np.zeros((2, len(which)), dtype=bool)
            if len(long := self._long(which)):
                is_lost[long] = self.is_lost_in_rounding(found.coordinates[long], which[long])
            places = self.places(found, which)
            for index, trace in enumerate(traces):
                if is_lost[index]:
                    trace.open()
                else:
                    is_inside[index] = trace.arrive(places[index], on_constraint[index])
            self._before[which[is_inside]] = self.inside.coordinates[which[is_inside]]
            self.inside.put(which[is_inside], found.take(is_inside))
            is_at_end = is_inside | [each.has_arrived for each in traces]
            self.last[which[is_at_end]] = found.coordinates[is_at_end]
        for trace in (self.traces[index] for index in which if not self.traces[index].done):
            trace.give_up()

    def adopt(self, other: "Tracer") -> None:
        """Takes the finished traces of another as its first ones."""
        first = np.arange(len(other.traces))
        self.traces[: len(first)] = other.traces
        self.inside.put(first, other.inside)
        self.last[first] = self._before[first] = other.last

    def lead(self, leaders: Ints) -> None:
        """A quantity that moves with one of these finished traces starts from its end."""
        others = np.flatnonzero([not each.done for each in self.traces])
        signs, best = self._signs[others], self.best.coordinates[others]
        gradients = self.quantities.at(best, others // 2)[1]
        for leader in leaders.tolist():
            end = self.descent.at(self.last[[leader]], self.best.cases[[leader]])
            ends = np.broadcast_to(end.coordinates, best.shape)
            values = signs * self.quantities.at(ends, others // 2)[0]
            # One that set out the other way has passed a pole.
            is_outwards = signs * (gradients * (ends - best)).sum(axis=(1, 2)) > 0
            for index, value in zip(others[is_outwards].tolist(), values[is_outwards].tolist(), strict=True):
                if self.traces[index].head_for(value, self.traces[leader]):
                    self.inside.put(np.array([index]), end)

    def resume(self, index: int, point: Points, place: Place, stride: float) -> None:
        """Sets a trace to go on from another minimum."""
        self.traces[index].resume(place, stride)
        self.inside.put(np.array([index]), point)
        self.last[index] = self._before[index] = point.coordinates[0]

    def placed(self, starts: Floats, which: Ints, penalty: Penalty) -> Points:
        """With a parameter put at its aim, and the linear ones solved."""
        descent, own, everyone = self.descent, self.descent.stack.own, np.arange(len(which))
        misses, gradients = penalty(starts, everyone)
        gradients[..., own:] = gradients[..., own:].sum(axis=1, keepdims=True)
        sizes = (gradients[..., :own] ** 2).sum(axis=(1, 2)) + (gradients[:, 0, own:] ** 2).sum(axis=1)
        shares = np.where(self.quantities.is_affine[which // 2], misses / sizes, 0.0)
        points = descent.at(starts - np.nan_to_num(gradients * shares[:, None, None]), self.best.cases[which])
        return descent.with_linear_solved(points, penalty)

    def is_far(self, index: int) -> Mask:
        """The nonlinear coordinates that may be on their way through infinity at a trace's last point."""
        is_huge = np.abs(self.last[index]) > _FAR * np.abs(self.best.coordinates[index])
        return np.asarray(is_huge & self.descent.is_curved(self.best.cases[[index]])[0])

    def merits(self, points: Points, penalty: Penalty) -> Floats:
        misses = penalty(points.coordinates, np.arange(len(points)))[0]
        return np.nan_to_num(self.descent.feasible_losses(points) + misses**2, nan=np.inf, posinf=np.inf)

    def _long(self, which: Ints) -> Ints:
        return np.flatnonzero([self.traces[index].is_long for index in which])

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
        points = self.placed(guesses, some[whose], penalty)
        merits = self.merits(points, penalty)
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

    def is_lost_in_rounding(self, coordinates: Floats, which: Ints) -> Mask:
        """Far out a curve can be the difference of huge numbers, and its loss is then no guide."""
        cases, rounding = self.best.cases[which], self.descent.rounding
        if (is_lost := (here := rounding(coordinates, cases)) > _FELT * self._noises[which]).any():
            is_lost &= here > _MUCH_COARSER * rounding(self.best.coordinates[which], cases)
        largest = np.maximum(_NEAR_OVERFLOW, 1e6 * np.abs(self.best.coordinates[which]))
        return np.asarray(is_lost | (np.abs(coordinates) > largest).any(axis=(1, 2)))

    def places(self, points: Points, which: Ints) -> list[Place]:
        values = self._signs[which] * self.quantities.at(points.coordinates, which // 2)[0]
        heights = np.sqrt(np.maximum(points.losses - self.best.losses[which], 0)) / self._noises[which]
        return list(map(Place, values.tolist(), heights.tolist()))
