"""Cross-validation of a shared fit: a fold leaves out its rows of every group, and all are refitted."""

from collections.abc import Mapping

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.errors import FitError
from handfit.fitting.descent import Points
from handfit.fitting.groups.differences import minimum_of
from handfit.fitting.groups.joint import Background, JointDescent
from handfit.fitting.groups.minimum import JointMinimum
from handfit.fitting.groups.neighbourhoods import backgrounds
from handfit.fitting.groups.shared_fit import SharedFit
from handfit.fitting.groups.stacked import StackedDescent
from handfit.fitting.inference.leverage import weighted_basis
from handfit.fitting.objectives import Residuals
from handfit.progress import Progress, unwatched

_SLIGHT = 0.01  # a row with less leverage moves the fit so little that one linear step finds the new one
_ALL = 1 - 1e-6
_STEPS = 60


@np.errstate(all="ignore")
def held_out_together(
    fit: SharedFit, folds: Mapping[str, Ints] | None, progress: Progress = unwatched
) -> dict[str, Residuals]:
    """`folds` numbers the fold of each row of each group. With None, each row is a fold."""
    minimum = minimum_of(fit, lambda _: progress(0.0))
    points = (
        _without_each_row(fit, minimum, progress)
        if folds is None
        else _without_each_fold(minimum, folds, progress)
    )
    return {
        name: fit.objective.residuals(problem.sample, minimum.descent.batch.curve_per_row(each))
        for (name, problem), each in zip(fit.problem.groups.items(), points, strict=True)
    }


def _without_each_fold(minimum: JointMinimum, folds: Mapping[str, Ints], progress: Progress) -> list[Floats]:
    """For each group, the coordinates by which each of its rows is predicted."""
    problem, sharing = minimum.problem, minimum.descent.sharing
    labels = [folds[name] for name in problem.groups]
    count, found = max(int(each.max()) for each in labels) + 1, []
    for fold in range(count):
        progress(fold / count)
        sets = [places[own != fold] for places, own in zip(problem.places, labels, strict=True)]
        stack = StackedDescent(problem.pooled, problem.design, sets, unwatched, held=minimum.steps)
        descent = JointDescent(stack, sharing, minimum.descent.members)
        points = descent.run(_settled(descent, minimum.found.coordinates), steps=_STEPS)
        refitted = JointMinimum(problem, descent, points, minimum.steps)
        if refitted.rank < minimum.rank:
            name = list(problem.groups)[int(refitted.own_blind.argmax())]
            raise FitError(f"without fold {fold + 1} of {count}, too few rows are left to fit {name}")
        found.append(refitted.coordinates)
    by_fold = np.array(found)
    return [by_fold[own, index] for index, own in enumerate(labels)]


def _without_each_row(fit: SharedFit, minimum: JointMinimum, progress: Progress) -> list[Floats]:
    problem, found = fit.problem, []
    knows_little, background = backgrounds(minimum)
    is_paraboloid = fit.first.has_quadratic_loss and not problem.pooled.constraints
    for index, (name, own) in enumerate(fit.fits.items()):
        progress(index / len(problem))
        sample = problem.groups[name].sample
        basis = weighted_basis(own, sample)
        leverages = (basis * basis).sum(axis=0)
        if not (leverages < _ALL).all():
            raise FitError(f"without one of its rows, too few are left to fit {name}")
        points = (
            own.point - (own.root @ (basis * fit.objective.pearson(sample, own.curve) / (1 - leverages))).T
        )
        if not is_paraboloid and len(bent := np.flatnonzero(leverages > _SLIGHT)):
            others = Background(background.centre, background.factors[np.full(len(bent), index)])
            points[bent] = _refitted(minimum, index, bent, others if knows_little[index] else None)
        found.append(points)
    return found


def _refitted(minimum: JointMinimum, group: int, rows: Ints, background: Background | None) -> Floats:
    """The group's coordinates without each of these rows. With a background, no other group takes part."""
    problem = minimum.problem
    others = [] if background else [index for index in range(len(problem)) if index != group]
    sets = [
        *(np.delete(problem.places[group], row) for row in rows),
        *(problem.places[each] for each in others),
    ]
    members = np.array([[case, *range(len(rows), len(sets))] for case in range(len(rows))])
    stack = StackedDescent(problem.pooled, problem.design, sets, unwatched, held=minimum.steps)
    descent = JointDescent(stack, minimum.descent.sharing, members, background=background)
    start = np.tile(descent.point(minimum.coordinates[None, [group, *others]]), (len(rows), 1))
    return descent.of_members(descent.run(_settled(descent, start), steps=_STEPS).coordinates)[:, 0]


def _settled(descent: JointDescent, coordinates: Floats) -> Points:
    """A point for each case, with every member at its own minimum."""
    cases = np.arange(len(coordinates))
    each = descent.singly.at(descent.parted(coordinates), descent.members[cases].ravel())
    return descent.united(descent.singly.run(each, steps=_STEPS), cases)
