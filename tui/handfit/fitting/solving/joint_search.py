"""The search for the lowest loss of a pooled fit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats
from handfit.errors import FitError
from handfit.fitting.curbs import TOLL
from handfit.fitting.descent import Descent, Points, Stack
from handfit.fitting.fit import Fit
from handfit.fitting.objectives import Scatter
from handfit.fitting.problem import Problem
from handfit.fitting.solving.joint_minimum import JointMinimum
from handfit.fitting.solving.separately import is_rugged, solve_separately
from handfit.model import Values
from handfit.progress import Progress

_ITERATIONS = 25
_RIVALS, _RUGGED_RIVALS = 6, 16  # groups whose values are tried as the shared ones
_REWEIGHTINGS, _LEAST_SCATTER = 30, 1e-12
_FLUNG_DECADES, _WAY_BACK = 6, 0.8 ** np.arange(1, 30)  # shares of a value's logarithm
_SEARCH_ROUNDS, _SEARCHED_AT_ONCE = 3, 6


class Undefined(FitError):
    """The curve is undefined at some rows of these groups, wherever it was tried."""

    def __init__(self, groups: list[str]) -> None:
        super().__init__("the model is undefined at some of its rows, given the shared values")
        self.groups = groups


@np.errstate(all="ignore")
def lowest_minimum(
    problem: Problem, descent: Descent, own: Sequence[Sequence[Values]], shared: Sequence[Values]
) -> JointMinimum:
    """Each of the `shared` starts, with each group from the best of its `own`, descends as a whole.

    A start for the own parameters has values for every group. Those that come with a shared start, as from
    one group's fit, are tried too: the others' may suit only shared values that are far from it.
    """
    stack, groups = descent.stack, len(problem.groups)
    own_points = np.array([[stack.point(index, values) for index, values in enumerate(each)] for each in own])
    shared_points, distinct = np.unique(
        [_shared_point(stack, own[0], each) for each in shared], axis=0, return_index=True
    )
    starts = np.repeat(own_points[None], len(shared_points), axis=0)  # by shared start, own start and group
    if any(each.keys() - set(problem.shared) for each in shared):
        lent = [
            [stack.point(index, {**values, **shared[start]}) for index, values in enumerate(own[0])]
            for start in distinct
        ]
        starts = np.concatenate([starts, np.array(lent)[:, None]], axis=1)
    starts[..., stack.own :] = shared_points[:, None, None]

    blockwise = descent.blockwise
    tried = blockwise.at(starts.reshape(-1, stack.size), np.resize(np.arange(groups), starts[..., 0].size))
    tried = blockwise.run(tried, 1e-3, iterations=30)
    losses = _merits(blockwise, tried).reshape(starts.shape[:3])
    places = np.arange(losses.size).reshape(losses.shape)
    chosen = np.take_along_axis(places, losses.argmin(axis=1, keepdims=True), axis=1).ravel()
    is_undefined = ~np.isfinite(tried.losses[chosen]).reshape(len(shared_points), groups)
    if (hopeless := is_undefined[is_undefined.sum(axis=1).argmin()]).any():
        raise Undefined([name for name, lost in zip(problem.groups, hopeless, strict=True) if lost])

    rivals = descent.from_blocks(tried.take(chosen), np.zeros(len(shared_points), dtype=np.intp))
    rivals = descent.run(descent.with_own_solved(rivals, 1e-6, 30), 1e-4, _ITERATIONS)
    best = rivals.take(np.argmin(_merits(descent, rivals), keepdims=True))
    found = descent.run(descent.with_own_solved(best), iterations=_ITERATIONS)
    found = replace(descent, nests=False).run(found, 0.0, 1)  # one step of all at once leaves only rounding
    if descent.is_infeasible(found)[0]:
        raise FitError("no shared values were found that keep every group within the limits: widen them")
    return JointMinimum(problem, descent, _reined_in(descent, found))


def _reined_in(descent: Descent, found: Points) -> Points:
    """A value that no longer moves its curve, as a flat group's ec50, may have been flung to 1e200.

    It comes back for as long as that costs next to nothing, so that its profile and the refits can start.
    """
    stack, blockwise, blocks = descent.stack, descent.blockwise, descent.by_block(found)
    allowed = blocks.losses + TOLL * found.losses[0] / stack.row_counts.sum()
    for place in range(stack.own):
        values = blocks.coordinates[:, 0, place].copy()
        is_idle = ~blocks.factors[:, 0, :, place].any(axis=1) & (stack.low[:, place] < 0)
        values[(values == 0) & is_idle] = 1e-300  # it has underflowed
        decades = np.abs(np.log10(np.abs(values)))
        is_far = (decades > _FLUNG_DECADES) & (values != 0) & ~stack.is_linear[:, place]
        which = np.flatnonzero(is_far & ~stack.is_held[:, place])
        for share in _WAY_BACK:
            if not len(which):
                break
            nearer = blocks.coordinates[which]
            nearer[:, 0, place] = np.copysign(np.abs(values[which]) ** share, values[which])
            tried = blockwise.at(nearer, which)
            is_as_good = blockwise.feasible_losses(tried) <= allowed[which]
            blocks.put(which := which[is_as_good], tried.take(is_as_good))
    return descent.from_blocks(blocks, found.cases)


def _merits(descent: Descent, points: Points) -> Floats:
    """A point beyond its limits ranks last, but before one where the curve is undefined."""
    return points.losses + descent.false_gains(points) + 1e100 * descent.is_infeasible(points)


def with_own_scatters(minimum: JointMinimum, progress: Progress) -> JointMinimum:
    """Weighs each group by its own scatter and refits, until the weights settle.

    A scatter is estimated on the degrees of freedom that the fit leaves to that group. One with next to none
    keeps the weight that it has.
    """
    for _ in range(_REWEIGHTINGS):
        problem, room = minimum.problem, minimum.stack.row_counts - minimum.leverages
        groups, largest_change = {}, 0.0
        for (name, group), scatter, df in zip(problem.groups.items(), minimum.scatters, room, strict=True):
            in_own_terms = Scatter(
                scatter.root * group.relative_scatter / math.sqrt(max(df, 0.5)), min(scatter.df, 1)
            )
            noise = group.objective.scale(in_own_terms).noise if df > 0.5 else None
            least = _LEAST_SCATTER * group.objective.unit(group.sample)
            groups[name] = replace(group, relative_scatter=max(noise or group.relative_scatter, least))
            largest_change = max(
                largest_change, abs(groups[name].relative_scatter / group.relative_scatter - 1)
            )
        if largest_change < 1e-5:
            break
        blocks = [
            replace(block, problem=group)
            for block, group in zip(minimum.stack.blocks, groups.values(), strict=True)
        ]
        descent = Descent.of_all(Stack(blocks, problem.shared, progress).pooled())
        found = descent.run(
            descent.with_own_solved(descent.at(minimum.found.coordinates)), iterations=_ITERATIONS
        )
        minimum = JointMinimum(replace(problem, groups=groups), descent, _reined_in(descent, found))
    return minimum


def shared_starts(descent: Descent, fitted: Sequence[Values]) -> list[Values]:
    """From values that groups have had: the middle ones, and those of some groups across their range."""
    by_name = {name: [each[name] for each in fitted if name in each] for name in descent.stack.shared_names}
    by_name = {name: values for name, values in by_name.items() if values}
    starts: list[Values] = [{name: float(np.median(values)) for name, values in by_name.items()}]
    if not by_name or descent.stack.is_quadratic:
        return starts
    is_any_rugged = any(map(is_rugged, {each.design for each in descent.stack.blocks}))
    count, first = _RUGGED_RIVALS if is_any_rugged else _RIVALS, next(iter(by_name))
    in_order = sorted(fitted, key=lambda each: each.get(first, 0.0))
    starts += [
        in_order[place] for place in np.unique(np.linspace(0, len(fitted) - 1, count).round().astype(int))
    ]
    for share in np.linspace(0, 1, count if is_any_rugged else 0):
        starts.append({name: float(np.quantile(values, share)) for name, values in by_name.items()})
    return starts


def searched(
    minimum: JointMinimum, doubtful: Sequence[str], separate: Mapping[str, Values], progress: Progress
) -> tuple[JointMinimum, Fit]:
    """With groups searched in full, given the shared values. Also gives what those searches found.

    Besides the `doubtful`, it takes the few that sharing costs most, and more for as long as that pays.
    """
    problem, names = minimum.problem, list(minimum.problem.groups)
    slight = 0.02 / minimum.stack.row_counts.sum()  # a change of the loss that is far below one row's
    found, count = Fit({}), _SEARCHED_AT_ONCE
    if not minimum.stack.own or any(each.steer for each in problem.groups.values()):
        return minimum, found
    for _ in range(_SEARCH_ROUNDS):
        chosen = {*doubtful, *_most_disturbed(minimum, separate)[:count]}
        shared = minimum.shared_values
        found = solve_separately(
            {
                name: each.fixing(shared | each.fixed)
                for name, each in problem.groups.items()
                if name in chosen
            },
            progress,
        )
        rivals = [
            found.groups[name].values if name in found.groups else values
            for name, values in zip(names, minimum.values, strict=True)
        ]
        before, lower = minimum.root_loss, lowest_minimum(problem, minimum.descent, [rivals], [shared])
        if lower.root_loss > before * (1 + slight):
            lower = lowest_minimum(problem, minimum.descent, [minimum.values, rivals], [shared])
        # An equal loss is taken too, since the search gives each curve in its conventional form.
        minimum = lower if lower.root_loss <= before * (1 + 1e-7) else minimum
        if lower.root_loss >= before * (1 - slight):
            break
        count = len(names)
    return minimum, found


def _most_disturbed(minimum: JointMinimum, separate: Mapping[str, Values]) -> list[str]:
    """The groups in falling order of the loss that they would be rid of alone."""
    stack, names = minimum.stack, list(minimum.problem.groups)
    alone = [
        stack.point(index, separate.get(name, minimum.values[index])) for index, name in enumerate(names)
    ]
    losses = minimum.descent.blockwise.at(np.array(alone), np.arange(len(names))).losses
    return [names[index] for index in np.argsort(losses - minimum.found.block_losses[0], kind="stable")]


def _shared_point(stack: Stack, own: Sequence[Values], shared: Values) -> Floats:
    """Each coordinate comes from the first group whose model has it."""
    users = stack.is_used[:, stack.own :].argmax(axis=0).tolist()
    points = {group: stack.point(group, {**own[group], **shared}) for group in set(users)}
    return np.array([points[group][place] for place, group in enumerate(users, stack.own)])
