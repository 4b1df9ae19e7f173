"""Points that fit well enough for an interval to hold them, though no trace leads there.

An inactive compound is a step down above its doses, or a step up below them, and nothing in between. A firm
fit's other minima are reported as rivals. Those of a weak fit are not, so its intervals must reach them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.descent import Points
from handfit.fitting.inference.tracing import Tracer

_MOST_BLOCKS = 30_000  # of all the points of one case


@dataclass(eq=False)
class Gaps:
    scattered: Callable[[int], Floats]  # a block's own coordinates, all over their range
    weak: set[int]  # blocks
    _minima: dict[int, Floats] = field(default_factory=dict)

    def beyond(self, tracer: Tracer, ends: Ints) -> Iterator[tuple[int, Floats, float]]:
        """For some of these traces: the furthest such point, and how far beyond the end it lies."""
        descent, cases = tracer.descent, tracer.best.cases[ends]
        for case in np.unique(cases).tolist():
            own = ends[cases == case].tolist()
            starts = [*self._other_minima(tracer, own[0]), *(p for at in own for p in _wrapped(tracer, at))]
            if not 0 < len(starts) * len(tracer.last[0]) <= _MOST_BLOCKS:
                continue
            found = descent.with_linear_solved(descent.at(np.array(starts), np.full(len(starts), case)))
            losses = descent.feasible_losses(found) + descent.false_gains(found)
            for index in own:
                yield from _furthest(tracer, index, found.take(losses < tracer.cuts[index]))

    def _other_minima(self, tracer: Tracer, index: int) -> Iterator[Floats]:
        """The best fit, with one weak block in another minimum."""
        best, blockwise = tracer.best.take(np.array([index])), tracer.descent.blockwise
        own, room = blockwise.stack.own, tracer.cuts[index] - best.losses[0]
        for slot, block in enumerate(tracer.descent.blocks_of(best.cases)[0].tolist()):
            if block not in self._minima and block in self.weak and len(drawn := self.scattered(block)):
                starts = np.c_[drawn, np.tile(best.coordinates[0, slot, own:], (len(drawn), 1))]
                found = blockwise.with_linear_solved(blockwise.at(starts, np.full(len(starts), block)))
                found = blockwise.run(found, 1e-2, 12)
                self._minima[block] = found.coordinates[found.losses < best.block_losses[0, slot] + room, 0]
            for minimum in self._minima.get(block, ()):
                point = best.coordinates[0].copy()
                point[slot] = minimum
                yield point


def _wrapped(tracer: Tracer, index: int) -> list[Floats]:
    """A negative estimate that is open below may go on among the positive values, as a Ki does."""
    trace, below = tracer.traces[index], index - 1
    if trace.sign < 0 or trace.inside.value > 0 or tracer.traces[below].end is not None:
        return []
    return [np.where(tracer.is_far(below), -tracer.last[below], tracer.last[below])]


def _furthest(tracer: Tracer, index: int, inside: Points) -> Iterator[tuple[int, Floats, float]]:
    """A positive estimate keeps its lower end, which is what is wanted of it, though it may wrap as well."""
    trace = tracer.traces[index]
    values = np.array([place.value for place in tracer.places(inside, np.full(len(inside), index))])
    margins = np.nan_to_num(values - trace.end, posinf=0)
    # Values grow outwards, so downwards they have the opposite sign.
    margins[(values > 0) & (trace.sign < 0 and trace.estimate < 0)] = 0.0
    if margins.max(initial=0.0) > 0:
        yield index, inside.coordinates[margins.argmax()], float(margins.max())
