"""From the groups' separate fits to one fit with one scale, in which parameters may be shared."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from handfit.errors import FitError
from handfit.fitting import refusals
from handfit.fitting.auto_parameters import solve_auto
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.qr import lengths
from handfit.fitting.objectives import LeastSquares
from handfit.fitting.objectives.censored import Censored
from handfit.fitting.problem import GroupProblem, Problem
from handfit.fitting.solving.conclusion import JUDGED_AGAIN, concluded
from handfit.fitting.solving.joint_minimum import JointMinimum, joint_descent
from handfit.fitting.solving.joint_search import (
    Undefined,
    lowest_minimum,
    searched,
    shared_starts,
    with_own_scatters,
)
from handfit.fitting.solving.one_group import solve_group
from handfit.fitting.solving.responses import experiment_fits
from handfit.fitting.solving.separately import is_rugged
from handfit.model import Model, Values
from handfit.progress import Progress, stage
from handfit.text import listing

_ROWS_FOR_A_START = 5_000
_FEW_GROUPS = 4


@np.errstate(all="ignore")
def solve_pooled(problem: Problem, separate: Fit, progress: Progress) -> Fit:
    """A group whose own parameters cannot be determined is left out, and named among the failures."""
    failures = dict(separate.failures)
    if problem.shared:
        sizes = {name: (len(each.sample), len(each.own)) for name, each in problem.groups.items()}
        failures = {name: refusals.too_few_rows(*each) for name, each in sizes.items() if each[0] < each[1]}
    while len(failures) < len(problem.groups):
        fit = _attempt(
            problem.only(name for name in problem.groups if name not in failures), separate, progress
        )
        failures |= fit.failures
        if fit.pooling:
            blanks = frozenset(_blanks(separate))
            return replace(fit, failures=failures, pooling=fit.pooling._replace(blanks=blanks))
    raise next(iter(failures.values()))


def _blanks(separate: Fit) -> Iterator[tuple[str, str]]:
    for group, fit in separate.groups.items():
        for note in (each for each in fit.notes if each.kind == "chance"):
            yield from ((group, name) for name in note.figures["names"])


def _attempt(problem: Problem, separate: Fit, progress: Progress) -> Fit:
    """The fit, or only the failures without which to try again."""
    alone = {name: separate.groups[name] for name in problem.groups if name in separate.groups}
    sound = {name: each for name, each in alone.items() if each.trusted}
    has_own = any(each.own for each in problem.groups.values())
    common = {}
    if problem.has_responses:
        common = experiment_fits(problem, stage(progress, 0, 0.4))
    elif not has_own or len(sound) < len(problem.groups):
        common = _one_curve_for_all(problem, has_other_starts=bool(alone), progress=stage(progress, 0, 0.2))
    known = [*(sound or alone).values(), *common.values()]
    of_responses = {
        name: common[each.model] for name, each in problem.groups.items() if problem.has_responses
    }
    problem = _as_refits(problem, known, alone or of_responses)
    descent = joint_descent(
        problem, frozenset().union(*(each.jumps for each in known)), lambda _: progress(0.4)
    )

    separate_values = {name: each.values for name, each in alone.items()}
    own = _own_starts(problem, separate_values, known, common)
    shared = [each[0] for each in own[1:]] + shared_starts(descent, [each.values for each in known] or own[0])
    shared += _best_determined(problem.shared, alone.values())
    if any(each.steer for each in problem.groups.values()):
        own, shared = own[-1:], own[-1][:1]
    try:
        minimum, judged = lowest_minimum(problem, descent, own, shared), Fit({})
        if problem.shared:
            minimum, judged = searched(
                minimum, _doubtful(minimum, sound), separate_values, stage(progress, 0.4, 0.9)
            )
    except Undefined as error:
        return Fit({}, dict.fromkeys(error.groups, error))

    if problem.has_own_scatters and not isinstance(minimum.stack.blocks[0].problem.objective, Censored):
        minimum = with_own_scatters(minimum, lambda _: progress(0.9))
    own_nullities, shared_nullity = minimum.nullities
    # The joint minimum is a possible curve, even where it leaves a search no room to find one.
    failures = {
        name: each for name, each in judged.failures.items() if not isinstance(each, refusals.OutOfRange)
    }
    for (name, each), block, nullity in zip(
        problem.groups.items(), minimum.stack.blocks, own_nullities, strict=True
    ):
        # A group that has a fit alone may lose one direction by running away, as it may alone.
        if nullity > (name in alone) and name not in failures:
            failures[name] = refusals.indistinguishable(block.design, each.sample, list(each.own))
    if failures:
        return Fit({}, failures)
    if shared_nullity and len(alone) < len(problem.groups):
        raise _undetermined(minimum)
    if shared_nullity or own_nullities.any():
        minimum = replace(minimum, is_at_a_limit=True)
    doubts = (
        {**alone, **judged.groups}
        if has_own
        else {name: common[each.model] for name, each in problem.groups.items() if each.model in common}
    )
    return concluded(minimum, doubts, known, separate_values, progress)


def _one_curve_for_all(
    problem: Problem, *, has_other_starts: bool, progress: Progress
) -> dict[Model, GroupFit]:
    """For the groups of each model. Unless everything is shared, it is only a start."""
    found = {}
    for whole in problem.merged():
        is_only_a_start = bool(whole.own) or len(whole.sample) < sum(
            len(each.sample) for each in problem.groups.values()
        )
        try:
            found[whole.model] = solve_group(
                whole.on(whole.sample.thinned(_ROWS_FOR_A_START)) if is_only_a_start else whole, progress
            )
        except FitError as error:
            is_needed = isinstance(error, refusals.FarFromZero) or whole.objective.learns_scale
            if not is_only_a_start or (is_needed and not has_other_starts):
                raise
    return found


def _as_refits(problem: Problem, known: Sequence[GroupFit], alone: Mapping[str, GroupFit]) -> Problem:
    """Every group keeps the conventions that the fits so far agree on.

    A scale that is learnt is the middle one, unless each group has its own scatter.
    """
    conventions = {each.text: each for fit in known for each in fit.structure.conventions}.values()
    kept = [
        each
        for each in conventions
        if all(
            replace(each, offset=0).holds(fit.values, 1e-3)
            for fit in known
            if each.weights.keys() <= fit.values.keys()
        )
    ]
    middle = sorted(known, key=lambda fit: fit.scale.noise or 0.0)[len(known) // 2] if known else None

    def refit(name: str, group: GroupProblem) -> GroupProblem:
        like = alone.get(name, middle) if problem.has_own_scatters else middle
        objective = like.objective if like and group.objective.learns_scale else group.objective
        if problem.has_own_scatters:  # at first, in proportion to how much its rows vary
            spread = group.objective.stand_in(group.sample).weighted_spread / math.sqrt(len(group.sample))
            group = replace(group, relative_scatter=spread if 0 < spread < math.inf else 1.0)
        own = tuple(each for each in kept if each.weights.keys() <= set(group.free))
        return replace(group, objective=objective, conventions=own)

    return replace(problem, groups={name: refit(name, each) for name, each in problem.groups.items()})


def _own_starts(
    problem: Problem,
    separate: Mapping[str, Values],
    known: Sequence[GroupFit],
    common: Mapping[Model, GroupFit],
) -> list[list[Values]]:
    """Values for every group: its own, the typical ones, those of one curve for all, and the user's."""
    typical: dict[Model, Values] = {}
    for whole in problem.merged():
        if values := [each.values for each in known if each.model == whole.model]:
            typical[whole.model] = {
                name: float(np.median([each[name] for each in values])) for name in values[0]
            }
        else:
            rows = whole.objective.stand_in(whole.sample.thinned(_ROWS_FOR_A_START))
            plain = replace(whole, sample=rows, objective=LeastSquares())
            typical[whole.model] = solve_auto(plain, {**whole.start, **whole.fixed}, whole.free)
    groups = problem.groups.values()
    starts = [[separate.get(name, typical[each.model]) for name, each in problem.groups.items()]]
    if problem.shared:
        starts.append([typical[each.model] for each in groups])
    if problem.shared and 1 < len(known) <= _FEW_GROUPS:  # one wild fit among them spoils the typical values
        starts += [
            [fit.values if fit.model == each.model else typical[each.model] for each in groups]
            for fit in known
        ]
    if problem.shared and common:
        starts.append(
            [common[each.model].values if each.model in common else typical[each.model] for each in groups]
        )
    if problem.shared and any(each.start for each in groups):
        starts.append([{**typical[each.model], **each.start} for each in groups])
    return starts


def _best_determined(shared: Sequence[str], fits: Collection[GroupFit]) -> Iterator[Values]:
    """Of the groups that know a shared value best, even if their other values run away."""
    for name in shared:
        if known := [(error, fit.values) for fit in fits if (error := fit.stderr.get(name))]:
            yield min(known, key=lambda each: each[0])[1]
            yield max(known, key=lambda each: abs(each[1][name]) / each[0])[1]


def _doubtful(minimum: JointMinimum, sound: Mapping[str, GroupFit]) -> list[str]:
    """The groups that must be searched in full. The others had a sound fit alone, and are held firmly."""
    names, stack = list(minimum.problem.groups), minimum.stack
    if any(map(is_rugged, {each.design for each in stack.blocks})):
        return names
    noise = stack.blocks[0].problem.objective.scale(minimum.scatter).noise or 0.0
    errors = np.array(
        [noise * lengths(stack.rotation(index).T @ root, axis=1) for index, root in enumerate(minimum.roots)]
    )
    # A position may well be near zero, so errors are also held against how much the groups differ.
    sizes = np.abs(minimum.found.coordinates[0])
    is_loose = ~(errors < 0.5 * np.maximum(sizes, np.median(sizes, axis=0))) & ~stack.is_linear
    is_loose = is_loose[:, : stack.own].any(axis=1)
    # A rival or a pole that a group had alone may be gone once the shared values are given.
    plain = {name for name, each in sound.items() if all(note.kind in JUDGED_AGAIN for note in each.notes)}
    return [name for name, loose in zip(names, is_loose, strict=True) if loose or name not in plain]


def _undetermined(minimum: JointMinimum) -> FitError:
    shared = minimum.problem.shared
    direction = np.linalg.svd(minimum.descent.triangle(minimum.found).shared[0, :, :-1])[2][-1]
    guilty = {name for name, share in zip(shared, direction, strict=True) if abs(share) > 1e-4}
    if guilty & (plain := set(minimum.stack.blocks[0].design.plain)):  # their coordinates are mixes of them
        guilty |= plain
    subject = listing([name for name in shared if name in guilty])
    mend = "share more parameters, fix one, or choose a simpler model"
    return FitError(f"the data cannot determine {subject}, since a change is undone by the rest: {mend}")
