"""Profile intervals: how far a quantity can go, with all else refitted, before the loss rises too much."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.descent import batch_of
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.derived_from_s import derived_in_part
from handfit.fitting.inference.estimates import Estimate, estimates, with_s_held
from handfit.fitting.inference.profiles import profiles
from handfit.fitting.inference.quantities import Argument, ParameterFunction, sensitivity, value_and_slopes
from handfit.fitting.inference.trace import Interval, Target
from handfit.fitting.parameters import split_label
from handfit.fitting.problem import GroupProblem, Problem
from handfit.fitting.sample import length
from handfit.model.program import compute
from handfit.model.tree import Node, Parameter, divisors_of, parameters_of, with_values
from handfit.notes import Note, Severity
from handfit.progress import Progress, unwatched

_LEAST_SHARE = 0.05
_MANY_ROWS = 2_000
_STRAIGHT = 5e-3
_MEANINGLESS = 1e3  # an error, in times its estimate


class GroupIntervals(NamedTuple):
    parameters: Mapping[str, Estimate]
    derived: Mapping[str, Estimate]
    are_profiled: bool  # if not, each is so many standard errors either way

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {**self.parameters, **self.derived}

    @property
    def notes(self) -> list[Note]:
        names = tuple(name for name, each in self.estimates.items() if each.stderr and each.ci95 is None)
        finding = "no interval is given for {names}, since each search found another fit that reaches further"
        mend = "fix a parameter, or choose a simpler model"
        return [Note("interval", Severity.WARNING, finding, {"names": names}, mend)] if names else []


class Intervals(NamedTuple):
    groups: Mapping[str, GroupIntervals]
    contrasts: Mapping[str, Estimate]  # one that needs a group that failed is undefined


@np.errstate(all="ignore")
def intervals(
    problem: Problem, fit: Fit, progress: Progress = unwatched, contrasts: Mapping[str, Node] | None = None
) -> Intervals:
    """Of every parameter and derived quantity, and of `contrasts` as `contrast_trees` gives them."""
    wanted: dict[tuple[str | None, str], Target] = {}  # by group and name; what is common to all has no group
    own_names = (
        {name: fit.is_own(name) for each in fit.groups.values() for name in _trees(each, None)}
        if fit.shared
        else {}
    )
    for block, (group, each) in enumerate(fit.groups.items()):
        for name, target in _targets(
            problem.groups[group], each, block, fit.part_of[group].s, is_alone=not fit.shared
        ):
            wanted.setdefault((group if own_names.get(name, True) else None, name), target)
    compared = {name: _contrast(fit, tree) for name, tree in (contrasts or {}).items()}
    wanted |= {(None, name): target for name, (_, target) in compared.items() if target}

    found: dict[str | None, dict[str, Interval | None]] = {None: {}}
    places = {group: place for place, group in enumerate(fit.groups)}
    targets = [(None if group is None else places[group], target) for (group, _), target in wanted.items()]
    for (owner, name), profile in zip(wanted, profiles(problem, fit, targets, progress), strict=True):
        found.setdefault(owner, {})[name] = profile.interval

    def of_group(group: str, own: GroupFit) -> GroupIntervals:
        ends = found[None] | found.get(group, {})
        return GroupIntervals(
            estimates(own, ends), derived_in_part(own, fit.part_of[group], ends), bool(ends)
        )

    return Intervals(
        {group: of_group(group, each) for group, each in fit.groups.items()},
        {name: estimate._replace(ci95=found[None].get(name)) for name, (estimate, _) in compared.items()},
    )


def _trees(fit: GroupFit, s: float | None) -> dict[str, Node]:
    """All that has an interval: the free parameters and the derived quantities."""
    derived = {each.name: with_values(with_s_held(each, s), fit.design.fixed) for each in fit.model.derived}
    return {name: Parameter(name) for name in fit.free} | derived


def _has_noise(fit: GroupFit) -> bool:
    return bool(fit.noise) and not (fit.exact and not fit.scale.stated)


def _targets(
    problem: GroupProblem, fit: GroupFit, block: int, s: float | None, *, is_alone: bool
) -> Iterator[tuple[str, Target]]:
    """The quantities whose interval is not simply so many standard errors each way."""
    is_paraboloid = fit.has_quadratic_loss and not problem.constraints
    if not fit.noise or not _has_noise(fit) or (is_paraboloid and not fit.model.derived):
        return
    bounds = {each.name: (each.low, each.high) for each in problem.parameters}
    dividing = {name for each in divisors_of(fit.design.nonlinear_tree) for name in parameters_of(each)}
    dividing -= fit.structure.positions
    for name, tree in _trees(fit, s).items():
        value, slopes = value_and_slopes(tree, fit.values)
        direction = sensitivity(fit, slopes, fit.root)
        error, runs_away = fit.noise * length(direction), name in fit.runaways
        if not (math.isfinite(value + error) and error > (0 if runs_away else 1e-11 * abs(value))):
            continue
        if not fit.jumps.isdisjoint(slopes):
            continue
        reach, stretches = fit.scale_of(slopes).reach, fit.stretches(direction, sensitivity(fit, slopes))
        # To the end of the quadratic interval.
        move = reach * max(stretches) * fit.noise * fit.root @ (direction / length(direction))
        if (is_alone or is_paraboloid) and not fit.runaways and is_quadratic(problem, fit, tree, move):
            continue
        function = ParameterFunction(tree, tuple(Argument(each, block, block) for each in slopes))
        low, high = bounds.get(name, (-math.inf, math.inf))
        noise, share, usual = fit.pooled_noise, safe_share(fit, move), fit.structure.usual.get(name, 0.0)
        target = Target(
            function, value, error, reach, noise, low, high, share, stretches, usual, name in dividing
        )
        is_adrift = runs_away or (error > _MEANINGLESS * abs(value) and not fit.weak.isdisjoint(slopes))
        yield name, _adrift(target, fit) if is_adrift else target


def _adrift(target: Target, fit: GroupFit) -> Target:
    """Its errors mean nothing. So it strides by its own size, as far as the firm parameters' profiles go."""
    firm = ({name: 1.0} for name in fit.free if name not in fit.weak)
    stretches = (fit.stretches(sensitivity(fit, each, fit.root), sensitivity(fit, each)) for each in firm)
    stretch, error = max([1.0, *map(max, stretches)]), abs(target.value) / 4 or target.error
    return replace(target, error=error, first_share=1.0, stretches=(stretch, stretch))


def _contrast(fit: Fit, tree: Node) -> tuple[Estimate, Target | None]:
    """Its value and error, and how to trace it. Phases are compared the short way round."""
    names, arguments, values = list(fit.groups), {}, dict[str, float]()
    for label in parameters_of(tree):
        name, group = (label, None) if label in fit.first.values else split_label(label)
        if (own := fit.groups.get(group if group is not None else names[0])) is None:
            return Estimate(math.nan, None, None), None
        shift, value = 0.0, own.values[name]
        if period := own.structure.periods.get(name):
            first = next((each for key, each in values.items() if split_label(key)[0] == name), value)
            shift = period * round((first - value) / period)
        values[label] = value + shift
        if name in own.free:
            block = 0 if group is None else names.index(group)
            arguments[label] = Argument(name, block, block, shift)
    tree = with_values(tree, {label: value for label, value in values.items() if label not in arguments})
    value, slopes = value_and_slopes(tree, values)

    def row_of(root: Callable[[GroupFit], Floats], common: int) -> Floats:
        own_parts, common_part = dict[int, Floats](), np.zeros(common)
        for label, slope in slopes.items():
            argument = arguments[label]
            own = fit.groups[names[argument.block]]
            known = math.nan if argument.name in own.jumps else slope
            row = sensitivity(own, {argument.name: known}, root(own)) * own.relative_scatter
            own_parts[argument.block] = own_parts.get(argument.block, 0.0) + row[: len(row) - common]
            common_part += row[len(row) - common :]
        return np.concatenate([*own_parts.values(), common_part])

    if fit.first.noise is None:
        return Estimate(value, None, None), None
    noise = fit.first.pooled_noise
    by_curvature = row_of(lambda own: own.root, len(fit.shared))
    by_errors = row_of(lambda own: own.error_root, fit.common_errors)
    if not math.isfinite(value + (error := noise * length(by_errors))):
        return Estimate(value, None, None), None
    function = ParameterFunction(tree, tuple(arguments[label] for label in slopes))
    reach, stretches = fit.first.scale_of(()).reach, fit.first.stretches(by_curvature, by_errors)
    target = Target(function, value, noise * length(by_curvature), reach, noise, stretches=stretches)
    named = [(fit.groups[names[each.block]], each.name) for each in function.arguments]
    runs_away = any(name in own.runaways for own, name in named)
    if runs_away or (error > _MEANINGLESS * abs(value) and any(name in own.weak for own, name in named)):
        return Estimate(value, None if runs_away else error, None), _adrift(target, fit.first)
    is_uncertain = _has_noise(fit.first) and error > 1e-11 * abs(value)
    return Estimate(value, error, None), target if is_uncertain else None


def safe_share(fit: GroupFit, move: Floats) -> float:
    """The share of `move` that carries no nonlinear parameter across zero.

    There may be a pole at zero, as `x/k` has, and a trace that jumps it ends on a worse branch.
    """
    shares = np.abs(fit.point / move)[~batch_of(fit.design).is_linear]
    return max(float(np.min(shares[shares < 1], initial=2.0)) / 2, _LEAST_SHARE)


def is_quadratic(problem: GroupProblem, fit: GroupFit, tree: Node, move: Floats) -> bool:
    """Whether the curve and the quantity are straight along `move`, to the ends of the quadratic interval."""
    has_many_rows, batch = len(problem.sample) >= _MANY_ROWS, batch_of(fit.design)
    if not fit.has_quadratic_loss and not has_many_rows:
        return False
    points = fit.point + np.array([[-1.0], [0.0], [1.0]]) * move
    values = [batch.values(point) for point in points]
    if fit.active or not all(map(fit.refitting(problem).allows, values)):
        return False
    below, here, above = (float(compute(tree, {}, each)) for each in values)
    is_straight = abs(below + above - 2 * here) <= (_STRAIGHT if has_many_rows else 1e-9) * abs(above - below)
    if not (is_straight or isinstance(tree, Parameter)):
        return False
    if fit.has_quadratic_loss:
        return True
    rows = fit.objective.working(problem.sample.thinned(2 * _MANY_ROWS), fit.curve)
    lower, middle, upper = rows.weigh(batch.curves(points)(rows.variables))
    return length(lower + upper - 2 * middle) <= _STRAIGHT * length(upper - lower)
