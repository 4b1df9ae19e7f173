"""Confirms the closed ends of a weak fit's intervals.

A trace follows one minimum, and another may reach further: a sigmoid that is a step between other doses, or a
constant that has passed through infinity. So the quantity is held just beyond each end, and all else is
refitted from many starts. If any refit stays inside, the trace goes on from there.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.inference.trace import Trace
from handfit.fitting.inference.tracing import Tracer

_ROUNDS, _ROUNDS_FOR_ALL = 10, 2
_NEARLY_QUADRATIC = 1.5  # the ratio within which a firm fit's ends lie to the quadratic ones
_LEVEL, _MOST_LEVEL = 0.01, 4  # an end that goes on so often without rising by so many errors is open
_BEYOND = 0.01  # of the distance over which the profile rises
_MOST_STARTS, _FEWEST_STARTS, _FINALISTS = 48, 4, 3
_COMPUTED_STARTS = 9  # each costs an integration
_EFFORT = 2e7  # for each case: starts times rows times coordinates squared
_FAR = 20  # times its estimate, from which a coordinate may be on its way through infinity


def confirm_ends(
    tracer: Tracer, scattered: Callable[[int], Floats], rugged: Collection[int], first: Sequence[int]
) -> set[int]:
    """Returns the targets for which that did not settle.

    `scattered` gives a case's starts all over its range, with NaN for what stays as it is at the end. The
    cases in `rugged` are confirmed however quadratic they look. It begins with the targets in `first`.
    """
    cases = tracer.best.cases
    is_firm = [_is_nearly_quadratic(each) for each in tracer.traces]
    weak = np.unique(cases[np.isin(cases, list(rugged)) | np.logical_not(is_firm)])
    starts_of = {case: scattered(case) for case in weak.tolist()}
    suspects, level = np.flatnonzero(np.isin(cases, weak)), Counter[int]()
    suspects = suspects[np.isin(suspects // 2, first)]
    for done in range(1, _ROUNDS + 1):
        suspects = suspects[[tracer.traces[index].is_closed_by_the_data for index in suspects]]
        if not len(suspects):
            return set()
        which, starts, margins = [], [], []
        for case in np.unique(cases[suspects]).tolist():
            for index, own in _starts(tracer, case, suspects[cases[suspects] == case], starts_of[case]):
                for margin in _margins(tracer.traces[index]):
                    which += [index] * len(own)
                    margins += [margin] * len(own)
                    starts.append(own)
        overturned = (
            _overturned(tracer, np.array(which), np.concatenate(starts), np.array(margins)) if which else []
        )
        for index in overturned:
            trace = tracer.traces[index]
            level[index] = (
                level[index] + 1 if trace.inside.height < trace.before_restart.height + _LEVEL else 0
            )
            if level[index] >= _MOST_LEVEL:
                trace.open()
        tracer.follow()
        # The new minimum is a new start for the other ends too.
        suspects = (
            np.flatnonzero(np.isin(cases, cases[overturned]))
            if done < _ROUNDS_FOR_ALL
            else np.array(overturned, dtype=np.intp)
        )
    return {index // 2 for index in overturned if tracer.traces[index].is_closed_by_the_data}


def _is_nearly_quadratic(trace: Trace) -> bool:
    if not trace.is_closed_by_the_data:
        return trace.end is not None
    assert trace.end is not None
    return (
        1 / _NEARLY_QUADRATIC < (trace.end - trace.estimate) / (trace.reach * trace.error) < _NEARLY_QUADRATIC
    )


def _starts(tracer: Tracer, case: int, suspects: Ints, scattered: Floats) -> list[tuple[int, Floats]]:
    """For each end: the best fit, mirror images through infinity, the other ends, the scattered starts."""
    stack, others = tracer.descent.stack, np.flatnonzero(tracer.best.cases == case)
    rows = np.maximum(stack.row_counts[tracer.descent.blocks_of(np.array([case]))], 32).sum()
    if (count := int(_EFFORT / (len(suspects) * rows * stack.size**2))) < _FEWEST_STARTS:
        suspects = suspects[[not _is_nearly_quadratic(tracer.traces[index]) for index in suspects]]
    count = min(max(count, _FEWEST_STARTS), _COMPUTED_STARTS if stack.precision else _MOST_STARTS)
    best, is_curved = (
        tracer.best.coordinates[others[0]],
        ~stack.is_linear[tracer.descent.blocks_of(np.array([case]))[0]],
    )
    ends = tracer.last[others[:: 1 + 3 * len(others) // count]]
    found = []
    for index in suspects.tolist():
        own = tracer.last[index]
        is_far = is_curved & (np.abs(own) > _FAR * np.abs(best))
        mirrored = (
            [np.where(is_far, -size * best, own) for size in (_FAR / 4, 5 * _FAR)] if is_far.any() else []
        )
        found.append(
            (
                index,
                np.array([best, *mirrored, *ends, *np.where(np.isnan(scattered), own, scattered)][:count]),
            )
        )
    return found


def _overturned(tracer: Tracer, which: Ints, starts: Floats, margins: Floats) -> list[int]:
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
            tracer.resume(index, points.take(np.array([finalist])), place, 10 * _margins(trace)[0])
    return overturned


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
