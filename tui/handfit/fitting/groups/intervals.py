"""The profile intervals of all groups, as the points of a few descents."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.groups.apart import FEW_GROUPS
from handfit.fitting.groups.blocks import Sharing
from handfit.fitting.groups.contrasts import Contrasts, split_label
from handfit.fitting.groups.differences import minimum_of
from handfit.fitting.groups.grouped_problem import GroupedProblem
from handfit.fitting.groups.joint import JointDescent
from handfit.fitting.groups.neighbourhoods import backgrounds
from handfit.fitting.groups.shared_fit import SharedFit
from handfit.fitting.groups.stacked import StackedDescent
from handfit.fitting.inference.distributions import quantile_975
from handfit.fitting.inference.estimates import Estimate, derived_estimates
from handfit.fitting.inference.profiles import (
    MANY_ROWS,
    Quantities,
    needs_profiles,
    on_its_branch,
    profile_intervals,
    quantities_of,
)
from handfit.fitting.inference.tracing import Interval, Target, traced_intervals
from handfit.fitting.problem import Problem
from handfit.fitting.result import Fit
from handfit.fitting.sample import length
from handfit.model.tree import Node, parameters_of
from handfit.progress import Progress, unwatched

Profiles = dict[str, dict[str, Interval]]
"""By group and quantity. As with one fit, a quantity whose interval is quadratic may be absent."""


@np.errstate(all="ignore")
def profiles_apart(
    problems: Mapping[str, Problem], fits: Mapping[str, Fit], progress: Progress = unwatched
) -> Profiles:
    alike: dict[object, list[str]] = {}
    for name, fit in fits.items():
        is_odd = (
            fit.steps or len(problems[name].sample) >= MANY_ROWS or not needs_profiles(problems[name], fit)
        )
        signs = frozenset((each, fit.values[each] > 0) for each in fit.unsigned)
        alike.setdefault(name if is_odd else (fit.model, fit.objective, signs), []).append(name)
    found: Profiles = {}

    def pulse(share: float) -> None:
        progress(len(found) / len(fits))

    for names in alike.values():
        posed = {name: replace(problems[name], objective=fits[name].objective) for name in names}
        if len(names) <= FEW_GROUPS:
            found |= {name: dict(profile_intervals(posed[name], fits[name], pulse)) for name in names}
            continue
        grouped, chosen = GroupedProblem(posed), [fits[name] for name in names]
        descent = StackedDescent(_on_their_branch(grouped, chosen), grouped.design, grouped.places, pulse)
        trees = quantities_of(chosen[0])
        wanted = [(case, *each) for case, fit in enumerate(chosen) for each in _targets(grouped.pooled, fit)]
        found |= {name: {} for name in names}
        if wanted:
            points = descent.at(
                np.array([descent.batch.point(fit.values) for fit in chosen]), np.arange(len(names))
            )
            start = points.take(np.array([case for case, _, _ in wanted]))
            quantities = Quantities(descent.batch, list(trees.values()))
            ends = traced_intervals(descent, start, quantities, [target for _, _, target in wanted])
            for (case, quantity, _), interval in zip(wanted, ends, strict=True):
                found[names[case]][quantity] = interval
    return found


@np.errstate(all="ignore")
def profiles_together(fit: SharedFit, progress: Progress = unwatched) -> Profiles:
    problem, names = fit.problem, list(fit.fits)
    found: Profiles = {name: {} for name in names}
    if not needs_profiles(problem.pooled, fit.first):
        return found
    minimum, trees = minimum_of(fit, progress), quantities_of(fit.first)
    knows_little, background = backgrounds(minimum)
    whole = _whole_descent(fit, progress)
    singly = JointDescent(whole.stack, whole.sharing, np.arange(len(names))[:, None], background=background)
    is_own = {name: not set(problem.own).isdisjoint(parameters_of(tree)) for name, tree in trees.items()}
    wanted: dict[JointDescent, list[tuple[int, str, Target]]] = {whole: [], singly: []}
    for member, each in enumerate(fit.fits.values()):
        for quantity, target in _targets(problem.pooled, each):
            if is_own[quantity] or not member:
                wanted[singly if is_own[quantity] and knows_little[member] else whole].append(
                    (member, quantity, target)
                )
    for descent, traces in wanted.items():
        if not traces:
            continue
        members = np.array([member for member, _, _ in traces])
        if descent is whole:
            start, slots = whole.at(minimum.found.coordinates).take(0 * members), members
        else:
            points = singly.at(whole.parted(minimum.found.coordinates), np.arange(len(names)))
            start, slots = points.take(members), 0 * members
        quantities = _OfMembers(
            descent, list(trees.values()), slots, [each.quantity for _, _, each in traces]
        )
        targets = [replace(each, quantity=index) for index, (_, _, each) in enumerate(traces)]
        ends = traced_intervals(descent, start, quantities, targets)
        for (member, quantity, _), interval in zip(traces, ends, strict=True):
            for name in [names[member]] if is_own[quantity] else names:
                found[name][quantity] = interval
    return found


@np.errstate(all="ignore")
def contrast_estimates(
    fit: SharedFit, trees: Mapping[str, Node], progress: Progress = unwatched
) -> dict[str, Estimate]:
    """`trees` are as `contrast_trees` gives them. One that needs a group that failed is undefined."""
    found = dict.fromkeys(trees, Estimate(math.nan, None, None))
    uses = {name: [split_label(each) for each in parameters_of(tree)] for name, tree in trees.items()}
    names = [name for name in trees if all(group in (None, *fit.fits) for _, group in uses[name])]
    if not names:
        return found
    descent, first, own = _whole_descent(fit, progress), fit.first, len(fit.problem.own)
    contrasts = Contrasts(descent, list(fit.fits), [trees[name] for name in names], fit.problem.pooled.fixed)
    point = descent.at(descent.point(np.array([[each.point for each in fit.fits.values()]])))
    values, gradients = contrasts.by_member(
        np.tile(point.coordinates, (len(names), 1)), np.arange(len(names))
    )
    roots, targets = np.array([each.root for each in fit.fits.values()]), {}
    for index, (name, value) in enumerate(zip(names, values.tolist(), strict=True)):
        parts = np.matvec(roots.mT, gradients[index])
        spread = math.hypot(length(parts[:, :own].ravel()), length(parts[:, own:].sum(axis=0)))
        errors = [
            fit.fits.get(group or "", first).stderr.get(each)
            for each, group in uses[name]
            if each in first.free
        ]
        error = first.noise * spread if first.noise is not None and None not in errors else math.nan
        found[name] = Estimate(value, error if math.isfinite(value + error) else None, None)
        if first.noise and error > 1e-11 * abs(value) and math.isfinite(value + error) and not first.exact:
            targets[name] = Target(index, value, error, quantile_975(first.scale.df), first.noise)
    if targets:
        start = point.take(np.zeros(len(targets), dtype=np.intp))
        for name, ends in zip(
            targets, traced_intervals(descent, start, contrasts, [*targets.values()]), strict=True
        ):
            found[name] = replace(found[name], ci95=ends)
    return found


def _targets(problem: Problem, fit: Fit) -> list[tuple[str, Target]]:
    """Numbered as in `quantities_of`."""
    figures = {name: (fit.values[name], fit.stderr[name]) for name in fit.free}
    figures |= {name: (each.value, each.stderr) for name, each in derived_estimates(fit).items()}
    bounds, reach = (
        {each.name: (each.low, each.high) for each in problem.parameters},
        quantile_975(fit.scale.df),
    )
    is_paraboloid = fit.has_quadratic_loss and not problem.constraints
    return [
        (name, Target(index, value, error, reach, fit.noise or 0.0, *bounds.get(name, ())))
        for index, (name, (value, error)) in enumerate(figures.items())
        if error and error > 1e-11 * abs(value) and not (is_paraboloid and name in fit.free)
    ]


def _on_their_branch(problem: GroupedProblem, fits: Sequence[Fit]) -> Problem:
    nearest = {name: min((fit.values[name] for fit in fits), key=abs) for name in fits[0].unsigned}
    return on_its_branch(
        problem.pooled,
        {name: value for name, value in nearest.items() if all(fit.values[name] * value > 0 for fit in fits)},
    )


def _whole_descent(fit: SharedFit, progress: Progress) -> JointDescent:
    problem = fit.problem
    pooled = _on_their_branch(problem, list(fit.fits.values()))
    stack = StackedDescent(pooled, problem.design, problem.places, progress, held=fit.first.steps)
    return JointDescent(stack, Sharing(problem.design, problem.shared), np.arange(len(problem))[None])


class _OfMembers:
    """Quantities that each belong to one member of a joint point."""

    def __init__(
        self, descent: JointDescent, trees: Sequence[Node], members: Ints, which: Sequence[int]
    ) -> None:
        self._descent, self._quantities = descent, Quantities(descent.batch, trees)
        self._members, self._which = members, np.array(which)

    def at(self, points: Floats, which: Ints) -> tuple[Floats, Floats]:
        coordinates, chosen = self._descent.of_members(points), (np.arange(len(points)), self._members[which])
        gradients = np.zeros(coordinates.shape)
        values, gradients[chosen] = self._quantities.at(coordinates[chosen], self._which[which])
        return values, self._descent.sharing.summed(gradients)
