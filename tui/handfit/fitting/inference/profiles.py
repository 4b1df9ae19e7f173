"""From the quantities whose intervals are wanted to their traced and confirmed ends, for any number of
groups.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.breakpoints import breakpoints_of
from handfit.fitting.descent import Descent, Points
from handfit.fitting.descent.background import Background
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.quantities import CurveHeight
from handfit.fitting.inference.restarts import confirm_ends
from handfit.fitting.inference.trace import Interval, Target
from handfit.fitting.inference.tracing import Tracer
from handfit.fitting.problem import Problem
from handfit.fitting.solving.joint_minimum import JointMinimum, minimum_of
from handfit.model.tree import Parameter
from handfit.progress import Progress

_BACKGROUND_TOLERANCE = 0.01  # in variances, which moves an end by a thousandth of its distance
_MOST_SCATTERED = 8  # groups
_BLOCKS_AT_ONCE = 10_000


class Profile(NamedTuple):
    interval: Interval | None  # None if its ends could not be confirmed
    ends: Floats  # the design's coordinates at each, of the group that the quantity belongs to


@np.errstate(all="ignore")
def profiles(
    problem: Problem, fit: Fit, targets: Sequence[tuple[int | None, Target]], progress: Progress
) -> list[Profile]:
    """Each target comes with the place of its group in the fit, or None if it is of several.

    A group's own quantity moves only that group, for as long as the background of the others holds.
    """
    if not targets:
        return []
    minimum, found = minimum_of(problem, fit, progress), dict[int, Profile]()
    stack, whole, every = minimum.stack, minimum.descent, np.arange(len(fit.groups))
    background = Background(whole, minimum.found, targets[0][1].noise / stack.units[0])
    singly = background.descent(stack, every)
    best = singly.from_blocks(whole.by_block(minimum.found), every)

    own = [index for index, (group, _) in enumerate(targets) if group is not None]
    for some in _runs(own, _BLOCKS_AT_ONCE):
        groups = np.array([targets[index][0] for index in some])
        tracer, unsettled = _traced(
            minimum, fit, singly, best.take(groups), [_alone(targets[each][1]) for each in some], progress
        )
        holds = background.holds(tracer.last, np.repeat(groups, 2), _BACKGROUND_TOLERANCE).reshape(-1, 2)
        for place, profile in enumerate(_profiles_of(tracer, unsettled, groups, 0 * groups)):
            if holds[place].all() and (profile.interval or not fit.shared):
                found[some[place]] = profile

    rest = [index for index in range(len(targets)) if index not in found]
    leading = [index for index in rest if _is_one_of(targets[index][1], fit.shared)]
    for some in _runs(rest, _BLOCKS_AT_ONCE // len(every)):
        some = sorted({*some, *leading})
        groups = np.array([targets[index][0] or 0 for index in some])
        tracer, unsettled = _traced(
            minimum, fit, whole, minimum.found.take(0 * groups), [targets[each][1] for each in some], progress
        )
        found |= zip(some, _profiles_of(tracer, unsettled, groups, groups), strict=True)
    return [found[index] for index in range(len(targets))]


def _runs(indices: list[int], length: int) -> list[list[int]]:
    return [indices[first : first + max(length, 1)] for first in range(0, len(indices), max(length, 1))]


def _traced(
    minimum: JointMinimum,
    fit: Fit,
    descent: Descent,
    best: Points,
    targets: Sequence[Target],
    progress: Progress,
) -> tuple[Tracer, set[int]]:
    stack, fits = minimum.stack, list(fit.groups.values())

    def scattered(case: int) -> Floats:
        """Each start has one group's own parameters drawn afresh. Among many at once that is of no use."""
        from handfit.fitting.search import scattered_starts

        groups, ranked = descent.blocks_of(np.array([case]))[0], []
        for slot, group in enumerate(groups.tolist() if len(groups) <= _MOST_SCATTERED else ()):
            own = fits[group]
            starts = () if own.linear else scattered_starts(stack.blocks[group].problem, own, progress)
            for rank, values in enumerate(starts):
                point = np.full((len(groups), stack.size), np.nan)
                point[slot, : stack.own] = stack.point(group, values)[: stack.own]
                ranked.append((rank, point))
        points = [point for _, point in sorted(ranked, key=lambda each: each[0])]
        return np.reshape(points, (-1, len(groups), stack.size))

    tracer = Tracer(descent, best, targets)
    leading = [place for place, each in enumerate(targets) if _is_one_of(each, fit.shared)]
    are_many = len(fits) > _MOST_SCATTERED
    if leading and are_many:  # among few, the strides of all at once cost no more than those of one
        tracer.lead(np.array([2 * place + side for place in leading for side in (0, 1)]))
    tracer.follow()
    rugged = {case for case, each in enumerate(fits) if _has_other_minima(each)}
    # If the groups' own parameters are linear, any other minimum is one of the shared parameters, and shows
    # in their profiles. Among many groups those go first, and the rest only if one of them is overturned.
    are_enough = are_many and stack.is_linear[:, : stack.own].all()
    first = leading if are_enough and 0 < len(leading) == stack.shared else range(len(targets))
    unsettled = set() if stack.is_linear.all() else confirm_ends(tracer, scattered, rugged, first)
    return tracer, unsettled | {index // 2 for index, each in enumerate(tracer.traces) if each.is_unreliable}


def _is_one_of(target: Target, names: Sequence[str]) -> bool:
    return not isinstance(target.function, CurveHeight) and target.function.tree in [*map(Parameter, names)]


def _has_other_minima(fit: GroupFit) -> bool:
    """The search has met one, or the curve has a break, and so one for each gap that this may lie in."""
    return any(each.kind == "rival" for each in fit.notes) or bool(breakpoints_of(fit.design.nonlinear_tree))


def _profiles_of(tracer: Tracer, unsettled: set[int], groups: Ints, slots: Ints) -> list[Profile]:
    rotation, ends = (
        tracer.descent.stack.rotation,
        tracer.last.reshape(len(groups), 2, *tracer.last.shape[1:]),
    )
    return [
        Profile(
            None if place in unsettled else interval, ends[place, :, slots[place]] @ rotation(groups[place]).T
        )
        for place, interval in enumerate(tracer.intervals)
    ]


def _alone(target: Target) -> Target:
    """For points that have only its group's block."""
    function = target.function
    if isinstance(function, CurveHeight):
        return replace(target, function=function._replace(slot=0))
    arguments = tuple(each._replace(slot=0) for each in function.arguments)
    return replace(target, function=function._replace(arguments=arguments))
