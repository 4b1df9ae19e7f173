"""From the groups' separate fits to one fit with shared parameters, and whether it has earned trust."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats
from handfit.errors import FitError
from handfit.fitting import refusals
from handfit.fitting.auto_parameters import solve_auto
from handfit.fitting.batch import Batch
from handfit.fitting.groups.apart import FEW_GROUPS, is_rugged
from handfit.fitting.groups.grouped_problem import GroupedProblem
from handfit.fitting.groups.minimum import (
    JointMinimum,
    Undefined,
    lowest_minimum,
    searched,
    shared_starts,
    with_held,
)
from handfit.fitting.groups.shared_fit import SharedFit
from handfit.fitting.linear.qr import lengths
from handfit.fitting.objectives import LeastSquares, Objective
from handfit.fitting.objectives.robust import ScaledRobust
from handfit.fitting.refitting import at_limits
from handfit.fitting.result import Fit, assemble
from handfit.fitting.solving import solve
from handfit.progress import Progress, stage, unwatched
from handfit.text import listing

Outcomes = Mapping[str, Fit | FitError]

_ROWS_FOR_A_START = 5_000
_SLID = 100
_NO_WORSE = 1e-3  # a rise of the loss, in variances


@np.errstate(all="ignore")
def solve_together(problem: GroupedProblem, apart: Outcomes, progress: Progress = unwatched) -> SharedFit:
    """A group whose own parameters cannot be determined is left out, and named among the failures."""
    failures = _without_a_chance(problem, apart)
    while len(failures) < len(problem):
        result = _attempt(problem.without(failures), apart, progress)
        if isinstance(result, SharedFit):
            return replace(result, failures=failures)
        failures |= result
    raise next(iter(failures.values()))


def _without_a_chance(problem: GroupedProblem, apart: Outcomes) -> dict[str, FitError]:
    if not problem.shared:
        return {name: each for name in problem.groups if isinstance(each := apart[name], FitError)}
    sizes, own = {name: len(each.sample) for name, each in problem.groups.items()}, len(problem.own)
    return {name: refusals.too_few_rows(size, own) for name, size in sizes.items() if size < own}


def _attempt(problem: GroupedProblem, apart: Outcomes, progress: Progress) -> SharedFit | dict[str, FitError]:
    """The fit, or the groups without which to try again."""
    fits = {name: each for name in problem.groups if isinstance(each := apart[name], Fit)}
    sound = {name: each for name, each in fits.items() if each.trusted}
    pooled = None
    if not problem.own or not sound or (len(problem) <= FEW_GROUPS and not problem.pooled.steer):
        pooled = _pooled_fit(problem, has_other_starts=bool(fits), progress=stage(progress, 0, 0.2))
    known = [*(sound or fits).values(), *([pooled] if pooled else [])]
    if problem.pooled.objective.learns_scale:
        problem = _on_one_scale(problem, known[-1:] if not fits else list((sound or fits).values()))

    def pulse(share: float) -> None:
        progress(0.4)

    own, shared = _starts(problem, fits, known, pulse)
    steps = frozenset(name for each in known for name in each.steps)
    try:
        minimum = lowest_minimum(problem, own=own, shared=shared, steps=steps, progress=pulse)
        judged: Outcomes = fits
        if problem.shared:
            minimum, judged = searched(minimum, _unsure(minimum, sound), stage(progress, 0.4, 0.9))
    except Undefined as error:
        return dict.fromkeys(error.groups, error)
    failures = {name: each for name, each in judged.items() if isinstance(each, FitError)}
    for name, blind in zip(problem.groups, minimum.own_blind, strict=True):
        if blind and name not in failures:
            failures[name] = refusals.indistinguishable(
                problem.design, problem.groups[name].sample, list(problem.own)
            )
    if failures:
        return failures
    # Where each group is sound alone, the sharing may have driven a value away, and the fit then says so.
    if not minimum.shared_blind or len(sound) == len(problem):
        fit = _concluded(minimum, judged, known, own, None if problem.own else pooled)
        if not (minimum.shared_blind and fit.trusted):
            return fit
    raise _undetermined(minimum)


def _pooled_fit(problem: GroupedProblem, *, has_other_starts: bool, progress: Progress) -> Fit | None:
    """One curve for all rows. Unless everything is shared, it is only a start."""
    pooled = problem.pooled
    try:
        return solve(pooled.on(pooled.sample.thinned(_ROWS_FOR_A_START)) if problem.own else pooled, progress)
    except FitError as error:
        is_needed = isinstance(error, refusals.FarFromZero) or pooled.objective.learns_scale
        if not problem.own or (is_needed and not has_other_starts):
            raise
        return None


def _on_one_scale(problem: GroupedProblem, fits: list[Fit]) -> GroupedProblem:
    """An objective that takes its scale from the rows takes that of the middle group."""

    def scale(objective: Objective) -> tuple[bool, float]:
        is_zero = isinstance(objective, ScaledRobust) and objective.is_stand_in
        return not is_zero, objective.unit(problem.pooled.sample)

    objectives = sorted((each.objective for each in fits), key=scale)
    return problem.measured_by(objectives[len(objectives) // 2])


def _starts(
    problem: GroupedProblem, fits: Mapping[str, Fit], known: list[Fit], progress: Progress
) -> tuple[Floats, Floats]:
    """For the groups' own coordinates, and for the shared ones."""
    batch, pooled = Batch(problem.design), problem.pooled
    values = [each.values for each in known]
    if not values:
        rows = pooled.objective.stand_in(pooled.sample.thinned(_ROWS_FOR_A_START))
        plain = replace(pooled, sample=rows, objective=LeastSquares())
        values = [solve_auto(plain, {**pooled.start, **pooled.fixed}, pooled.free, progress)]
    points = np.array([batch.point(each) for each in values])
    typical = np.median(points, axis=0)
    each = np.array([batch.point(fits[name].values) if name in fits else typical for name in problem.groups])
    if not problem.shared:
        return each[None], typical[None]
    common = [typical, points[-1]]
    if pooled.start:
        common.append(batch.point({**values[0], **pooled.start}))
    own = np.array([each, *(np.broadcast_to(point, each.shape) for point in common)])
    if pooled.steer:
        return own[-1:], common[-1][None]
    return own, np.vstack([*common, shared_starts(problem, points)])


def _unsure(minimum: JointMinimum, sound: Mapping[str, Fit]) -> list[str]:
    """The groups to search in full. The others came from a sound fit of their own, and are held firmly."""
    problem, design = minimum.problem, minimum.problem.design
    if not problem.own or problem.pooled.steer:
        return []
    if len(problem) <= FEW_GROUPS or is_rugged(design):
        return list(problem.groups)
    own = [
        index
        for index, name in enumerate(design.coordinates)
        if name in design.nonlinear and name in problem.own
    ]
    noise = problem.pooled.objective.scale(minimum.scatter).noise or 0.0
    errors = noise * lengths(minimum.roots[:, own], axis=2)
    # A position may well be near zero, so errors are also held against how much the groups differ.
    sizes = np.abs(minimum.coordinates[:, own])
    is_loose = ~(errors < 0.5 * np.maximum(sizes, np.median(sizes, axis=0))).all(axis=1)
    return [name for name, loose in zip(problem.groups, is_loose, strict=True) if loose or name not in sound]


def _undetermined(minimum: JointMinimum) -> FitError:
    problem, sharing = minimum.problem, minimum.descent.sharing
    direction = np.linalg.svd(minimum.triangle.shared[0, :, :-1])[2][-1]
    names = [problem.design.coordinates[place] for place in sharing.order[sharing.own :]]
    guilty = {name for name, share in zip(names, direction, strict=True) if abs(share) > 1e-4}
    if guilty & set(problem.design.plain):  # their coordinates are mixes of them
        guilty = (guilty - set(problem.design.plain)) | (problem.shared & set(problem.design.plain))
    subject = listing([name for name in problem.pooled.free if name in guilty])
    mend = "share more parameters, fix one, or choose a simpler model"
    return FitError(f"the data cannot determine {subject}, since a change is undone by the rest: {mend}")


def _concluded(
    minimum: JointMinimum, judged: Outcomes, known: list[Fit], starts: Floats, pooled: Fit | None
) -> SharedFit:
    """`pooled` is the same fit, if everything is shared."""
    problem, descent, design = minimum.problem, minimum.descent, minimum.problem.design
    binds = descent.binding(minimum.found).reshape(len(problem), len(problem.pooled.constraints))
    runaways = pooled.runaways if pooled else _runaways(minimum)
    warnings = list(pooled.warnings if pooled else _about_twins(known))
    if runaways and not pooled:
        from handfit.fitting.search import running_away

        warnings.append(running_away(sorted(runaways)))
    fits: dict[str, Fit] = {}
    for index, (name, each) in enumerate(problem.groups.items()):
        point, values = minimum.coordinates[index], minimum.values[index]
        fit = assemble(
            each,
            design,
            coefficients=point[: len(design.plain)],
            nonlinear={name: values[name] for name in design.nonlinear},
            gradients=np.eye(len(point)),
            steps=minimum.steps,
            progress=unwatched,
        )
        first = next(iter(fits.values()), fit)
        fit = replace(fit, values={**fit.values, **{name: first.values[name] for name in problem.shared}})
        limits = [
            limit
            for limit, bind in zip(problem.pooled.constraints, binds[index], strict=True)
            if bind and not (set(limit.weights) <= minimum.steps and limit.margin(values) > 0)
        ]
        fit = at_limits(replace(fit, root=minimum.roots[index], scatter=minimum.scatter), limits, problem.own)
        # Judged alone, a group with no row to spare would only be told so.
        if isinstance(alone := judged.get(name), Fit) and alone.df > 0:
            fit = _with_slides(fit.with_doubts_of(alone), alone)
        fits[name] = replace(
            fit,
            warnings=tuple(each for each in fit.warnings if each not in warnings),
            runaways=fit.runaways | runaways,
            trusted=fit.trusted and (pooled.trusted if pooled else not runaways),
            unsigned=frozenset(name for each in known for name in each.unsigned),
            searched_amplitudes=frozenset(name for each in known for name in each.searched_amplitudes),
        )
    if not all(each.exact for each in fits.values()):
        fits = {name: replace(each, exact=False) for name, each in fits.items()}
    return SharedFit(problem, fits, {}, starts, tuple(warnings), tuple(minimum.df_shares))


def _with_slides(fit: Fit, alone: Fit) -> Fit:
    """A value that slid far beyond the one that the group's own search found is running away."""
    names = [
        name
        for name in alone.design.nonlinear
        if name not in fit.runaways
        and abs(fit.values[name]) > _SLID * (abs(alone.values[name]) + (alone.stderr[name] or 0))
    ]
    if not names:
        return fit
    from handfit.fitting.search import running_away

    return replace(fit, warnings=(running_away(names),), runaways=fit.runaways | set(names), trusted=False)


def _about_twins(known: list[Fit]) -> list[str]:
    warnings = dict.fromkeys(warning for each in known if not each.linear for warning in each.warnings)
    if not warnings:
        return []
    from handfit.fitting.search import is_about_twins

    return list(filter(is_about_twins, warnings))


def _runaways(minimum: JointMinimum) -> frozenset[str]:
    """The shared parameters for which a very different value fits as well."""
    problem, design = minimum.problem, minimum.problem.design
    if not (noise := problem.pooled.objective.scale(minimum.scatter).noise):
        return frozenset()
    found = set()
    for name in problem.shared.intersection(design.nonlinear) - minimum.steps:
        value = minimum.values[0][name]
        error = noise * float(lengths(minimum.roots[0, design.coordinates.index(name)]))
        if error > 0.5 * abs(value):
            far = value + np.copysign(9 * max(abs(value), error), value)
            lowest = with_held(minimum, name, float(far))
            if (lowest / noise) ** 2 - (minimum.root_loss / noise) ** 2 < _NO_WORSE:
                found.add(name)
    return frozenset(found)
