"""From the quantities whose intervals are wanted to their traced and confirmed ends, for any number of
groups.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.breakpoints import breakpoints_of
from handfit.fitting.descent.background import Background
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.gaps import Gaps
from handfit.fitting.inference.quantities import CurveHeight
from handfit.fitting.inference.restarts import Restarts
from handfit.fitting.inference.trace import Interval, Target
from handfit.fitting.inference.tracing import Tracer
from handfit.fitting.problem import Problem
from handfit.fitting.solving.joint_minimum import JointMinimum, minimum_of
from handfit.model.tree import Parameter
from handfit.progress import Progress

_BACKGROUND_TOLERANCE = 0.01  # in variances, which moves an end by a thousandth of its distance
_FEW_GROUPS = 8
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
    profiler = _Profiler(minimum_of(problem, fit, progress), fit, targets, progress)
    own = [index for index, (group, _) in enumerate(targets) if group is not None]
    for some in _runs(own, _BLOCKS_AT_ONCE):
        profiler.trace_alone(some)
    profiler.trace_shared()
    profiler.forget_where_background_fails()
    rest = [index for index in range(len(targets)) if index not in profiler.found]
    for some in _runs(rest, _BLOCKS_AT_ONCE // len(fit.groups)):
        profiler.trace_together(some)
    return [profiler.found[index] for index in range(len(targets))]


class _Profiler:
    """The steps of `profiles`. Targets go by their index."""

    def __init__(
        self,
        minimum: JointMinimum,
        fit: Fit,
        targets: Sequence[tuple[int | None, Target]],
        progress: Progress,
    ) -> None:
        self.found: dict[int, Profile] = {}
        self._minimum, self._restarts = minimum, _restarts(minimum, fit, progress)
        self._groups, self._targets = (
            np.array([group or 0 for group, _ in targets]),
            [each for _, each in targets],
        )
        noise = self._targets[0].noise / minimum.stack.units[0]
        self._background = Background(minimum.descent, minimum.found, noise)
        self._ends_alone: dict[int, Floats] = {}  # its group's block, at both ends
        self._shared = [index for index, each in enumerate(self._targets) if _is_one_of(each, fit.shared)]
        self._leaders: Tracer | None = None  # of the shared parameters
        self._other_minima: list[Floats] = []  # those of their ends that a restart found

    def trace_alone(self, some: list[int]) -> None:
        stack, whole, groups = self._minimum.stack, self._minimum.descent, self._groups[some]
        singly = self._background.descent(stack, np.arange(len(stack.blocks)))
        best = singly.from_blocks(whole.by_block(self._minimum.found).take(groups), groups)
        tracer = Tracer(singly, best, [_alone(self._targets[index]) for index in some])
        self._finish(tracer, some, self._restarts)
        self._ends_alone |= zip(some, tracer.last.reshape(len(some), 2, stack.size), strict=True)

    def trace_shared(self) -> None:
        if self._shared:
            self._leaders = tracer = self._of_the_whole(self._shared)
            self._finish(tracer, self._shared, self._restarts)
            self._other_minima = list(tracer.last[[each.was_restarted for each in tracer.traces]])

    def forget_where_background_fails(self) -> None:
        if not (self._minimum.stack.shared and (own := list(self._ends_alone))):
            return
        ends, groups = np.vstack([*self._ends_alone.values()])[:, None], np.repeat(self._groups[own], 2)
        holds = self._background.holds(ends, groups, _BACKGROUND_TOLERANCE, self._other_minima)
        for index, at_ends in zip(own, holds.reshape(-1, 2), strict=True):
            if not (at_ends.all() and self.found[index].interval):
                del self.found[index]

    def trace_together(self, some: list[int]) -> None:
        """The shared parameters go along, since a minimum that another trace finds may take them further."""
        stack, some = self._minimum.stack, self._shared + some
        tracer, are_many = self._of_the_whole(some), len(stack.blocks) > _FEW_GROUPS
        if self._leaders:
            tracer.adopt(self._leaders)
        if self._leaders and are_many:  # among few, the strides of all at once cost no more than those of one
            tracer.lead(np.arange(len(self._leaders.traces)))
        # If the groups' own parameters are linear, any other minimum is one of the shared parameters, and has
        # shown in their profiles.
        is_confirmed = are_many and bool(stack.is_linear[:, : stack.own].all()) and not self._other_minima
        self._finish(
            tracer, some, None if is_confirmed and 0 < len(self._shared) == stack.shared else self._restarts
        )

    def _of_the_whole(self, some: list[int]) -> Tracer:
        best = self._minimum.found.take(np.zeros(len(some), dtype=np.intp))
        return Tracer(self._minimum.descent, best, [self._targets[index] for index in some])

    def _finish(self, tracer: Tracer, some: list[int], restarts: Restarts | None) -> None:
        tracer.follow()
        if restarts:
            hints = [each for index in some for each in self._ends_alone.get(index, (None, None))]
            restarts.confirm(tracer, hints)
        ends = tracer.last.reshape(len(some), 2, *tracer.last.shape[1:])
        for index, interval, at_ends in zip(some, tracer.intervals, ends, strict=True):
            group = int(self._groups[index])
            own = at_ends[:, 0 if tracer.descent.layout is None else group]
            self.found[index] = Profile(interval, own @ self._minimum.stack.rotation(group).T)


def _runs(indices: list[int], length: int) -> list[list[int]]:
    return [indices[first : first + max(length, 1)] for first in range(0, len(indices), max(length, 1))]


def _restarts(minimum: JointMinimum, fit: Fit, progress: Progress) -> Restarts | None:
    stack, fits = minimum.stack, list(fit.groups.values())

    @cache
    def scattered(group: int) -> Floats:
        from handfit.fitting.search import scattered_starts

        is_linear = fits[group].linear or stack.is_linear[group, : stack.own].all()
        starts = () if is_linear else scattered_starts(stack.blocks[group].problem, fits[group], progress)
        return np.reshape([stack.point(group, each) for each in starts], (-1, stack.size))[:, : stack.own]

    rugged = {group for group, each in enumerate(fits) if _has_other_minima(each)}
    weak = {group for group, each in enumerate(fits) if each.weak}
    return None if stack.is_linear.all() else Restarts(scattered, rugged | weak, Gaps(scattered, weak))


def _is_one_of(target: Target, names: Sequence[str]) -> bool:
    return not isinstance(target.function, CurveHeight) and target.function.tree in [*map(Parameter, names)]


def _has_other_minima(fit: GroupFit) -> bool:
    """The search has met one, or the curve has a break, and so one for each gap that this may lie in."""
    return any(each.kind == "rival" for each in fit.notes) or bool(breakpoints_of(fit.design.nonlinear_tree))


def _alone(target: Target) -> Target:
    """For points that have only its group's block."""
    function = target.function
    if isinstance(function, CurveHeight):
        return replace(target, function=function._replace(slot=0))
    arguments = tuple(each._replace(slot=0) for each in function.arguments)
    return replace(target, function=function._replace(arguments=arguments))
