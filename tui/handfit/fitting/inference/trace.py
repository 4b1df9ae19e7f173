"""The search for one end of a profile interval: where to aim next, and when to stop."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from handfit.fitting.inference.quantities import Function

Interval = tuple[float | None, float | None]
"""An end that is never reached is None."""

_CLOSE = 1e-3  # in standard errors
_GROWTH = 8.0
_LONG_STRIDES, _LONG_ERRORS = 3, 5
_WELL_OUT = 0.5  # of the first stride
_CREEP, _MOST_CREEPS = 0.3, 5
_MOST_DOUBTS, _MOST_JUMPS, _MOST_MISJUDGED = 1, 1, 2
_NEARBY, _FAR = 30, 100  # standard errors
_SHRUNK, _VANISHING, _BY_RATIOS, _NEARLY_ZERO = 0.7, 1e-3, 1e-4, 1e-8  # of the estimate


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
    usual: float = 0.0  # a size below which it is not far out, however long it took to get there
    divides: bool = False  # the curve has it in a divisor, so the loss may peak near zero


class Place(NamedTuple):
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
        self._usual, self._divides, self._is_led = target.usual, target.divides, False
        self.inside, self.strides = Place(self.estimate, 0.0), 0
        self._misjudged = 0  # places that seemed outside, and proved inside when tried again
        self._is_retrying = self.is_unsettled = False
        self.resume(self.inside, target.first_share * min(self.reach, target.reach) * target.error)
        self._stop_short_of_zero()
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

    @property
    def is_unreliable(self) -> bool:
        """Restarts kept overturning it, or its descents kept stopping short in a long valley."""
        return self.is_closed_by_the_data and (self.is_unsettled or self._misjudged > _MOST_MISJUDGED)

    @property
    def was_restarted(self) -> bool:
        return self.before_restart != (self.estimate, 0.0)

    @property
    def is_long(self) -> bool:
        """It goes further than a firm fit's traces do."""
        is_far_out = self.strides > 1 and self.aim - self.estimate > _LONG_ERRORS * self.error
        return self.strides >= _LONG_STRIDES or is_far_out

    @property
    def pull(self) -> float:
        """Half the slope of the loss that is expected at its aim, in variances."""
        height = self.inside.height + self.slope * (self.aim - self.inside.value)
        return self.slope * (self.reach if self._is_led else height)

    def head_for(self, value: float, leader: "Trace") -> bool:
        """Before its first stride: aims at the value that it has at the leader's end, if that is well out."""
        distance = value - self.estimate
        least = (self.aim - self.estimate) * (1.0 if self._is_led else _WELL_OUT)  # the furthest leader wins
        if not least < distance < math.inf:
            return False
        self.aim, self._is_led = value, True
        self.slope = leader.slope * (leader._latest.value - leader.estimate) / distance
        return True

    def arrive(self, place: Place, on_constraint: bool) -> bool:
        """Takes in where the last aim led, and chooses the next. Returns whether that is inside."""
        self.strides, self._is_led = self.strides + 1, False
        asked, gone = self.aim - self.inside.value, place.value - self.inside.value
        gained, run = place.height - self._latest.height, place.value - self._latest.value
        self.slope, self._latest = max(gained / run, 0.0) if run else 0.0, place
        short = self.reach - place.height
        if self._is_retrying and short > 0:
            self._misjudged += 1
        self._is_retrying = False
        secant = place.value + short / self.slope if self.slope else math.inf
        is_near = abs(secant - place.value) < min(abs(gone), 0.01 * (place.value - self.estimate))
        if abs(short) < (_CLOSE if is_near else _CLOSE / 100):
            self._end, self.done, self.has_arrived = secant if is_near else place.value, True, True
        elif short < 0:
            if self._outside and 2 * place.value > self.aim + self._outside.value:
                secant = math.inf  # it overshoots its aim, and would do so again: halve the bracket
            self._outside = place
        elif on_constraint and gone < 1e-5 * asked:
            self._end = place.value if abs(place.value) > _NEARLY_ZERO * abs(self.estimate) else None
            self.done = True
        elif self._balks_at_zero(place, gone):
            self.inside, self.aim = place, place.value / 100
            return True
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
        is_nearby = here - self.estimate < _NEARBY * self.error
        is_nearby &= abs(here) >= _VANISHING * abs(self.estimate)
        self._end, self.done = (self._outside or self.inside).value if is_nearby else None, True

    def open(self) -> None:
        self._end, self.done = None, True

    def _balks_at_zero(self, place: Place, gone: float) -> bool:
        """It was aimed across zero, and must go on by ratios."""
        is_on_its_way = self._is_shrinking(place.value) and self._outside is None and not self._is_far(place)
        return is_on_its_way and self.aim > 0 and gone < -place.value

    def _stop_short_of_zero(self) -> None:
        """A huge Ki of either sign may fit, and a stride from one to the other would miss the lower end."""
        if self._divides and self.inside.value < -_BY_RATIOS * min(abs(self.estimate), 1.0):
            self.aim = min(self.aim, self.inside.value / 30)

    def _is_shrinking(self, value: float) -> bool:
        """It is well on its way to zero. A runaway that comes back passes many powers of ten."""
        return _SHRUNK * self.estimate < value < 0

    def _is_far(self, place: Place) -> bool:
        """On the way to infinity or to zero."""
        is_huge = place.value - self.estimate > _FAR * self.error and abs(place.value) > self._usual
        return is_huge or abs(place.value) < 1e-6 * min(abs(self.estimate), 1.0)

    def _choose_aim(self, secant: float, stride: float) -> None:
        here = self.inside.value
        if self._outside is None:
            self.aim = min(secant, here + _GROWTH * stride)
            if self._is_shrinking(here):
                self.aim = min(self.aim, here + 2 * abs(here))
            self._stop_short_of_zero()
        elif (width := self._outside.value - here) < 1e-4 * min(here - self.estimate, abs(here)):
            # The loss seems to jump here, which is what a descent that went astray looks like. Try again.
            self._jumps += 1
            if self._jumps > _MOST_JUMPS:
                self.give_up()
            self._outside, self.aim = None, here + 100 * abs(width)
        elif self._doubts == _MOST_DOUBTS:
            self.aim, self._outside = self._outside.value, None  # from nearer, it may well be inside
            self._is_retrying = True
        else:
            self.aim = secant if here < secant < self._outside.value else here + width / 2
        if not self.aim > here:
            self.give_up()
