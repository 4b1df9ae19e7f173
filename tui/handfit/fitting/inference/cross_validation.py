"""Cross-validation: each row predicted by a fit that did not see it.

One linear step from the whole fit finds each refit. Where that is not exact, or nearly so, a descent follows.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.errors import FitError
from handfit.fitting.descent import Descent, Stack, batch_of
from handfit.fitting.descent.background import Background
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit, within_range
from handfit.fitting.inference.leverage import weighted_basis
from handfit.fitting.jumps import rows_beside_jumps
from handfit.fitting.linear.qr import lengths
from handfit.fitting.objectives import Residuals
from handfit.fitting.objectives.objective import pearson
from handfit.fitting.problem import GroupProblem, Problem
from handfit.fitting.sample import Curve, chunk_slices
from handfit.fitting.solving import refit_group
from handfit.fitting.solving.joint_minimum import JointMinimum, minimum_of
from handfit.model import Variables
from handfit.progress import Progress, stage, unwatched

_FRAGILE = 1e-6
"""A fold that holds all but this share of what is known about a coefficient is refitted from scratch."""
_SLIGHT = 0.01
"""A row or a fold with less leverage than this moves any fit so little that one linear step finds the new
one.
"""
_BACKGROUND_TOLERANCE = 1e-4  # in variances
_ROWS_AT_ONCE = 500_000
_ITERATIONS = 60

_Omission = Mapping[int, int]
"""One refit: for each group that loses rows, by its place in the fit, the fold that it loses."""


@np.errstate(all="ignore")
def cross_validate(
    problem: Problem, fit: Fit, folds: Mapping[str, Ints] | None, progress: Progress = unwatched
) -> dict[str, Residuals]:
    """Of one of a fit's parts. `folds` numbers each row's fold from 0, by group; with None each row is one.

    A fold leaves out its rows of every group at once.
    """
    points = without_each_fold(problem, fit, folds, progress)
    return {
        name: _residuals(
            problem.groups[name],
            own,
            each,
            folds[name] if folds else np.arange(len(each)),
            stage(progress, 0.9, 1),
        )
        for (name, own), each in zip(fit.groups.items(), points, strict=True)
    }


@np.errstate(all="ignore")
def without_each_fold(
    problem: Problem, fit: Fit, folds: Mapping[str, Ints] | None, progress: Progress, least: int = 0
) -> list[Floats]:
    """For each group, its design's coordinates by fold: for its own folds, or for the first `least`."""
    groups = [each.refitting(problem.groups[name]) for name, each in fit.groups.items()]
    labels = [folds[name] if folds else np.arange(each.scores.n) for name, each in fit.groups.items()]
    points, inexact = [], dict[object, dict[int, int]]()
    for index, (name, own) in enumerate(fit.groups.items()):
        group, share = (
            groups[index],
            stage(progress, 0.3 * index / len(groups), 0.3 * (index + 1) / len(groups)),
        )
        steps, kept = (
            _by_downdating(group, own, labels[index], least, share)
            if folds
            else _by_leverage(group, own, labels[index], share)
        )
        points.append(own.point - along_constraints(own, steps) @ own.root.T)
        if (
            own.jumps and not fit.shared
        ):  # the rows beside a jump chose its place, so their folds choose again
            kept[labels[index][rows_beside_jumps(own.jumps, own.design, group.sample, own.values)]] = 0.0
        for fold in np.flatnonzero(~(kept > _FRAGILE)).tolist():
            points[index][fold] = _from_scratch(name, group, own, labels[index], fold)
        is_exact = own.has_quadratic_loss and not group.constraints and not (folds and fit.shared)
        is_slight = kept > (np.inf if folds and fit.shared else 1 - _SLIGHT)
        for fold in () if is_exact else np.flatnonzero(~is_slight & (kept > _FRAGILE)).tolist():
            inexact.setdefault(fold if folds and fit.shared else (index, fold), {})[index] = fold

    if omissions := list(inexact.values()):
        minimum = minimum_of(problem, fit, lambda _: progress(0.3))
        refitted = _refitted(minimum, labels, omissions, fit.first.pooled_noise, stage(progress, 0.3, 0.9))
        for omission, found in zip(omissions, refitted, strict=True):
            for index, fold in omission.items():
                points[index][fold] = found[index]
    return points


def _from_scratch(name: str, problem: GroupProblem, fit: GroupFit, folds: Ints, fold: int) -> Floats:
    without = f"without fold {fold + 1} of {int(folds.max()) + 1}"
    if len(problem.own) < len(problem.free):
        raise FitError(f"{without}, too few rows are left to fit {name}")
    try:
        found = refit_group(problem.on(problem.sample.take(folds != fold)), fit.values)
    except FitError as error:
        raise FitError(f"{without}, {error}") from None
    return batch_of(fit.design).point(found.values)


def _refitted(
    minimum: JointMinimum,
    folds: Sequence[Ints],
    omissions: Sequence[_Omission],
    noise: float,
    progress: Progress,
) -> list[dict[int, Floats]]:
    """For each omission, the coordinates of the groups that lose rows."""
    found: dict[int, dict[int, Floats]] = {}
    stack, counts = minimum.stack, minimum.stack.row_counts
    background = Background(minimum.descent, minimum.found, noise / stack.units[0])
    lone = [place for place, each in enumerate(omissions) if len(each) == 1]
    for some in chunk_slices(len(lone), progress, max(_ROWS_AT_ONCE // int(counts.max()), 1)):
        groups = np.array([next(iter(omissions[place])) for place in lone[some]])
        blocks = _without(minimum, folds, [omissions[place] for place in lone[some]], progress)
        descent = background.descent(blocks, np.r_[np.arange(len(counts)), groups])
        start = descent.at(minimum.found.coordinates[0, groups], len(counts) + np.arange(len(groups)))
        ends = descent.run(start, iterations=_ITERATIONS).coordinates
        holds = background.holds(ends, groups, _BACKGROUND_TOLERANCE)
        for place, group, end, is_sound in zip(lone[some], groups.tolist(), ends, holds, strict=True):
            if is_sound:
                found[place] = {group: stack.rotation(group) @ end[0]}

    rest = [place for place in range(len(omissions)) if place not in found]
    for some in chunk_slices(len(rest), progress, max(_ROWS_AT_ONCE // int(counts.sum()), 1)):
        chosen = [omissions[place] for place in rest[some]]
        layout = np.tile(np.arange(len(counts)), (len(chosen), 1))
        cases, groups = np.array([(case, group) for case, each in enumerate(chosen) for group in each]).T
        layout[cases, groups] = len(counts) + np.arange(len(cases))
        descent = Descent(_without(minimum, folds, chosen, progress), layout)
        start = descent.at(np.repeat(minimum.found.coordinates, len(chosen), axis=0), np.arange(len(chosen)))
        points = descent.run(descent.with_own_solved(start), iterations=_ITERATIONS)
        if descent.triangle(points).nullities()[1].max() > minimum.nullities[1]:
            raise FitError("without one of the folds, too few rows are left to fit what the groups share")
        for place, end in zip(rest[some], points.coordinates, strict=True):
            found[place] = {group: stack.rotation(group) @ end[group] for group in omissions[place]}
    return [found[place] for place in range(len(omissions))]


def _without(
    minimum: JointMinimum, folds: Sequence[Ints], omissions: Sequence[_Omission], progress: Progress
) -> Stack:
    """The whole blocks, and then one for each group of each omission."""
    blocks = list(minimum.stack.blocks)
    for group, fold in (pair for each in omissions for pair in each.items()):
        problem = blocks[group].problem
        blocks.append(replace(blocks[group], problem=problem.on(problem.sample.take(folds[group] != fold))))
    stack = Stack(blocks, minimum.stack.shared_names, lambda _: progress(0.0))
    stack.units = np.full(len(blocks), minimum.stack.units[0])
    return stack


def _residuals(
    problem: GroupProblem, fit: GroupFit, points: Floats, folds: Ints, progress: Progress
) -> Residuals:
    found, batch = np.empty((4, len(folds))), batch_of(fit.design)
    for rows in chunk_slices(len(folds), progress):
        run = fit.objective.residuals(
            problem.sample.take(rows), partial(_forecast, batch.curve_per_row(points[folds[rows]]), fit)
        )
        expected = run.raw if run.expected is None else run.expected
        found[:, rows] = run.fitted, run.raw, run.standardised, expected
    return Residuals(*found)


def along_constraints(fit: GroupFit, steps: Floats) -> Floats:
    """Less what would take the fit off its active constraints."""
    if not fit.active:
        return steps
    weights = [[each.weights.get(name, 0.0) for name in fit.design.coordinates] for each in fit.active]
    normals = np.array(weights) @ fit.design.to_parameters(fit.root)
    normals /= np.maximum(lengths(normals, axis=1), 1e-300)[:, None]
    return np.asarray(steps - steps @ np.linalg.pinv(normals) @ normals)


def _chunks(
    problem: GroupProblem, fit: GroupFit, progress: Progress
) -> Iterator[tuple[slice, Floats, Floats]]:
    for rows in chunk_slices(len(problem.sample), progress):
        chunk = problem.sample.take(rows)
        yield rows, weighted_basis(fit, chunk), pearson(fit.objective, chunk, fit.curve)


def _by_leverage(
    problem: GroupProblem, fit: GroupFit, folds: Ints, progress: Progress
) -> tuple[Floats, Floats]:
    """For each fold, what it adds to the fit in the orthonormal basis, and the share of information left."""
    steps, kept = np.empty((len(folds), fit.root.shape[1])), np.empty(len(folds))
    for rows, basis, residuals in _chunks(problem, fit, progress):
        kept[folds[rows]] = rest = 1 - (basis * basis).sum(axis=0)
        steps[folds[rows]] = (basis * (residuals / rest)).T
    return steps, kept


def _by_downdating(
    problem: GroupProblem, fit: GroupFit, folds: Ints, least: int, progress: Progress
) -> tuple[Floats, Floats]:
    """The same, by taking each fold's share out of the normal equations, which here are the identity."""
    count, size = max(int(folds.max()) + 1, least), fit.root.shape[1]
    remaining, pulls = np.tile(np.eye(size), (count, 1, 1)), np.zeros((count, size))
    for rows, basis, residuals in _chunks(problem, fit, progress):
        labels = folds[rows].astype(np.intp)
        for i, column in enumerate(basis):
            pulls[:, i] += np.bincount(labels, column * residuals, count)
            for j in range(i + 1):  # eigh reads the lower triangle only
                remaining[:, i, j] -= np.bincount(labels, column * basis[j], count)
    strengths, directions = np.linalg.eigh(remaining)
    along = np.einsum("fij,fi->fj", directions, pulls) / strengths
    return np.einsum("fij,fj->fi", directions, along), strengths.min(axis=1, initial=1.0)


def _forecast(curve: Curve, fit: GroupFit, variables: Variables) -> Floats:
    return within_range(curve(variables), fit)
