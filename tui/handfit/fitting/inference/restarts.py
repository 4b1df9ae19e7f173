"""Confirms the closed ends of a weak fit's intervals.

A trace follows one minimum, and another may reach further: a sigmoid that is a step between other doses, or a
constant that has passed through infinity. So the quantity is held just beyond each end, and all else is
refitted from many starts. If any refit stays inside, the trace goes on from there.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.descent import Stack
from handfit.fitting.inference.gaps import Gaps
from handfit.fitting.inference.trace import Trace
from handfit.fitting.inference.tracing import Tracer

_ROUNDS, _ROUNDS_FOR_ALL = 10, 2
_NEARLY_QUADRATIC = 1.5  # the ratio within which a firm fit's ends lie to the quadratic ones
_LEVEL, _MOST_LEVEL = 0.01, 4  # an end that goes on so often without rising by so many errors is open
_BEYOND = 0.01  # of the distance over which the profile rises
_MOST_STARTS, _FEWEST_STARTS, _FINALISTS = 48, 4, 3
_COMPUTED_STARTS = 9  # each costs an integration
_EFFORT = 2e7  # for each case: starts times rows times coordinates squared
_MOST_DRAWS = 3_000  # of all blocks, for one end of a shared quantity
_MIRRORED = (5, 100)  # times its estimate, on the other side of infinity

Hints = Sequence[Floats | None]
"""For each trace, where its block ended when that was traced alone."""


@dataclass(eq=False)
class Restarts:
    scattered: Callable[[int], Floats]  # a block's own coordinates, all over their range
    doubted: set[int]
    """The blocks that may have other minima. A case with one is confirmed however quadratic it looks."""
    gaps: Gaps

    def confirm(self, tracer: Tracer, hints: Hints) -> None:
        """An end that is still overturned in the last round is marked as unsettled."""
        cases, blocks = tracer.best.cases, tracer.descent.blocks_of(tracer.best.cases)
        weak = blocks[[not _is_nearly_quadratic(each) for each in tracer.traces]]
        self.doubted.update(np.unique(weak).tolist())
        suspects: Ints = np.flatnonzero(np.isin(blocks, [*self.doubted]).any(axis=1))
        moved, level = suspects, Counter[int]()
        for done in range(1, _ROUNDS + 1):
            suspects = suspects[[tracer.traces[index].is_closed_by_the_data for index in suspects]]
            which, starts, margins = [], [], []
            for case in np.unique(cases[suspects]).tolist():
                for index, own in self._starts(tracer, suspects[cases[suspects] == case], moved, hints):
                    for margin in _margins(tracer.traces[index]):
                        which += [index] * len(own)
                        margins += [margin] * len(own)
                        starts.append(own)
            for index, start, margin in self.gaps.beyond(tracer, np.intersect1d(suspects, moved)):
                if margin > 20 * _margins(tracer.traces[index])[0]:
                    which, starts, margins = [*which, index], [*starts, start[None]], [*margins, margin]
            if not which:
                return
            moved = _overturned(tracer, np.array(which), np.concatenate(starts), np.array(margins))
            for index in moved.tolist():
                trace = tracer.traces[index]
                has_risen = trace.inside.height >= trace.before_restart.height + _LEVEL
                level[index] = 0 if has_risen else level[index] + 1
                if level[index] >= _MOST_LEVEL:
                    trace.open()
            tracer.follow()
            # The new minimum is a new start for the other ends too.
            suspects = np.flatnonzero(np.isin(cases, cases[moved])) if done < _ROUNDS_FOR_ALL else moved
        for index in moved.tolist():
            tracer.traces[index].is_unsettled = True

    def _starts(
        self, tracer: Tracer, suspects: Ints, moved: Ints, hints: Hints
    ) -> Iterator[tuple[int, Floats]]:
        """For each end of one case, the likeliest first. One that has stood tries only those that moved."""
        stack, case = tracer.descent.stack, tracer.best.cases[suspects[:1]]
        blocks, others = tracer.descent.blocks_of(case)[0], np.flatnonzero(tracer.best.cases == case)
        cost = np.maximum(stack.row_counts[blocks], 32).sum() * stack.size**2
        cost *= len(blocks) if stack.own else 1  # a start is new in one block, and descends in all
        count = int(_EFFORT / (len(suspects) * cost))
        if count < _FEWEST_STARTS < len(suspects):
            suspects = suspects[[not _is_nearly_quadratic(tracer.traces[index]) for index in suspects]]
        count = min(max(count, _FEWEST_STARTS), _most_starts(stack))
        best, new = tracer.best.coordinates[others[0]], np.intersect1d(others, moved)
        ends, new_ends = (tracer.last[each[:: 1 + 3 * len(each) // count]] for each in (others, new))
        for index in suspects.tolist():
            if index not in new:
                yield index, new_ends
                continue
            end = tracer.last[index]
            is_far = tracer.is_far(index)
            mirrored = [np.where(is_far, -size * best, end) for size in _MIRRORED if is_far.any()]
            likely, drawn = self._with_other_own(tracer, index, blocks, hints[index])
            yield index, np.array([*likely, best, *mirrored, *ends, *islice(drawn, count)][:count])

    def _with_other_own(
        self, tracer: Tracer, index: int, blocks: Ints, hint: Floats | None
    ) -> tuple[list[Floats], Iterable[Floats]]:
        """An end with other own coordinates in its quantity's blocks: likely ones, and scattered ones."""
        end, own = tracer.last[index], tracer.descent.stack.own
        slopes = tracer.quantities.at(end[None], np.array([index // 2]))[1][0, :, :own]
        if not (slots := np.flatnonzero(slopes.any(axis=1)).tolist() if len(blocks) > 1 else [0]):
            return [self._with_blocks_searched(tracer, index)], ()

        def changed(slot: int, coordinates: Floats) -> Floats:
            point: Floats = end.copy()
            point[slot, :own] = coordinates[:own]
            return point

        def drawn() -> Iterator[Floats]:
            for rank in zip_longest(*(self.scattered(blocks[slot]) for slot in slots)):
                yield from (changed(*each) for each in zip(slots, rank, strict=True) if each[1] is not None)

        return [] if hint is None else [changed(slots[0], hint)], drawn()

    def _with_blocks_searched(self, tracer: Tracer, index: int) -> Floats:
        """The end of a shared quantity. Given the shared values, each block can seek its minimum alone."""
        blockwise, stack, end = tracer.descent.blockwise, tracer.descent.stack, np.array(tracer.last[index])
        count = min(_most_starts(stack), _MOST_DRAWS // len(self.doubted))
        draws = [(block, own) for block in sorted(self.doubted) for own in self.scattered(block)[:count]]
        if not draws:
            return end
        blocks = np.array([block for block, _ in draws])
        starts = np.hstack([[own for _, own in draws], end[blocks, stack.own :]])
        found = blockwise.run(blockwise.with_linear_solved(blockwise.at(starts, blocks)), 1e-3, 20)
        losses = blockwise.feasible_losses(found) + blockwise.false_gains(found)
        lowest = blockwise.at(end, np.arange(len(end))).losses
        for block, loss, point in zip(blocks, losses, found.coordinates[:, 0], strict=True):
            if loss < lowest[block]:
                lowest[block], end[block] = loss, point
        return end


def _most_starts(stack: Stack) -> int:
    return _COMPUTED_STARTS if stack.precision else _MOST_STARTS


def _is_nearly_quadratic(trace: Trace) -> bool:
    if not trace.is_closed_by_the_data:
        return trace.end is not None
    assert trace.end is not None
    return (
        1 / _NEARLY_QUADRATIC < (trace.end - trace.estimate) / (trace.reach * trace.error) < _NEARLY_QUADRATIC
    )


def _overturned(tracer: Tracer, which: Ints, starts: Floats, margins: Floats) -> Ints:
    """The traces for which some start ends inside, beyond their end. They are set to go on from there."""
    descent, traces = tracer.descent, [tracer.traces[index] for index in which]
    ends = np.array([each.end for each in traces], dtype=float)
    aims, stiffness = ends + margins, 2 / margins
    penalty = tracer.penalty(which, aims, stiffness)

    points = descent.run(tracer.placed(starts, which, penalty), 1e-2, 8, penalty)

    merits = tracer.merits(points, penalty)
    contests = np.cumsum(
        np.r_[0, (np.diff(which) != 0) | (np.diff(margins) != 0)]
    )  # one for each end and aim
    order = np.lexsort((merits, contests))
    ranks = np.arange(len(order)) - np.searchsorted(contests, contests)
    kept = order[ranks < _FINALISTS]
    penalty = tracer.penalty(which[kept], aims[kept], stiffness[kept])
    points = descent.run(points.take(kept), 1e-5, 60, penalty, tracer.cuts[which[kept]])

    overturned: list[int] = []
    places, losses = tracer.places(points, which[kept]), descent.feasible_losses(points)
    losses[tracer.is_lost_in_rounding(points.coordinates, which[kept])] = np.inf
    furthest_first = np.lexsort((losses, -margins[kept]))
    for finalist in furthest_first[np.isfinite(losses[furthest_first])].tolist():
        start, place = kept[finalist], places[finalist]
        index, trace = int(which[start]), traces[start]
        if (
            index not in overturned
            and place.height < trace.reach
            and place.value > ends[start] + margins[start] / 4
        ):
            overturned.append(index)
            tracer.resume(
                index,
                points.take(np.array([finalist])),
                place,
                max(10 * _margins(trace)[0], margins[start] / 10),
            )
    return np.array(overturned, dtype=np.intp)


def _margins(trace: Trace) -> list[float]:
    """How far beyond its end to look. One that stalled well inside is also tried where it was heading."""
    assert trace.end is not None
    distance, here, before = trace.end - trace.estimate or trace.error, trace.inside, trace.before_restart
    rising = trace.reach / trace.slope if trace.slope else 0.0
    near = _BEYOND * min(distance, max(abs(trace.end), rising) or distance)
    gained, short = here.height - before.height, trace.reach - here.height
    if trace.has_arrived or gained <= 0:
        return [near] if trace.has_arrived else [near, 20 * near]
    far = min(0.9 * short * (here.value - before.value) / gained, distance)
    return [near, far] if far > 2 * near else [near]
