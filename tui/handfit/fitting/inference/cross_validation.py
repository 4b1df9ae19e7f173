"""Cross-validation: each row predicted by a fit that did not see it."""

from collections.abc import Iterator

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.errors import FitError
from handfit.fitting.batch import Batch
from handfit.fitting.descent import Descent
from handfit.fitting.inference.leverage import weighted_basis
from handfit.fitting.linear.qr import lengths
from handfit.fitting.objectives import Residuals
from handfit.fitting.problem import Problem
from handfit.fitting.result import Fit
from handfit.fitting.sample import chunk_slices
from handfit.fitting.solving import refit
from handfit.fitting.steps import rows_beside
from handfit.progress import Progress, stage, unwatched

_FRAGILE = 1e-6
"""A fold that holds all but this share of what is known about a coefficient is refitted from scratch."""
_SLIGHT = 0.01
"""A row with less leverage than this moves any fit so little that one linear step finds the new one."""
_CELLS = 2_000_000


@np.errstate(all="ignore")
def held_out(problem: Problem, fit: Fit, folds: Ints, progress: Progress = unwatched) -> Residuals:
    """`fit` is the fit to all the rows, and `folds` numbers each row's fold from 0."""
    batch, is_one_by_one = Batch(fit.design), np.bincount(folds).max() == 1
    steps, kept = (_by_leverage if is_one_by_one else _by_downdating)(
        problem, fit, folds, stage(progress, 0, 0.3)
    )
    points = fit.point - _along_limits(fit, steps) @ fit.root.T
    if fit.steps:  # the rows beside a step chose its place, so their folds must choose again without them
        kept[folds[rows_beside(fit.steps, fit.design, problem.sample, fit.values)]] = 0.0
    if not fit.has_quadratic_loss or problem.constraints:
        is_slight = is_one_by_one & (kept > 1 - _SLIGHT)
        bent = np.flatnonzero(~is_slight & (kept > _FRAGILE))
        for some in chunk_slices(len(bent), stage(progress, 0.3, 0.9), max(_CELLS // len(folds), 1)):
            points[bent[some]] = _descended(problem, fit, folds, bent[some], lambda _: progress(0.3))
    for fold in np.flatnonzero(~(kept > _FRAGILE)).tolist():
        try:
            points[fold] = batch.point(
                refit(problem.on(problem.sample.take(folds != fold)), fit.values).values
            )
        except FitError as error:
            raise FitError(f"without fold {fold + 1} of {len(points)}, {error}") from None
    found = np.empty((3, len(folds)))
    for rows in chunk_slices(len(folds), stage(progress, 0.9, 1)):
        run = problem.objective.residuals(problem.sample.take(rows), batch.curve_per_row(points[folds[rows]]))
        found[:, rows] = run.fitted, run.raw, run.standardised
    return Residuals(*found)


def _along_limits(fit: Fit, steps: Floats) -> Floats:
    """Less what would take the fit off the limits that it is pressed against."""
    if not fit.binding:
        return steps
    weights = [[each.weights.get(name, 0.0) for name in fit.design.coordinates] for each in fit.binding]
    normals = np.array(weights) @ fit.design.to_parameters(fit.root)
    normals /= np.maximum(lengths(normals, axis=1), 1e-300)[:, None]
    return np.asarray(steps - steps @ np.linalg.pinv(normals) @ normals)


def _descended(problem: Problem, fit: Fit, folds: Ints, chosen: Ints, progress: Progress) -> Floats:
    descent = Descent(
        problem, fit.design, progress, repeats=(folds != chosen[:, None]).astype(float), held=fit.steps
    )
    start = descent.at(np.tile(fit.point, (len(chosen), 1)), np.arange(len(chosen)))
    return descent.run(start, steps=60).coordinates


def _chunks(problem: Problem, fit: Fit, progress: Progress) -> Iterator[tuple[slice, Floats, Floats]]:
    for rows in chunk_slices(len(problem.sample), progress):
        chunk = problem.sample.take(rows)
        yield rows, weighted_basis(fit, chunk), fit.objective.pearson(chunk, fit.curve)


def _by_leverage(problem: Problem, fit: Fit, folds: Ints, progress: Progress) -> tuple[Floats, Floats]:
    """For each fold, what it adds to the fit in the orthonormal basis, and the share of information left."""
    steps, kept = np.empty((len(folds), len(fit.free))), np.empty(len(folds))
    for rows, basis, residuals in _chunks(problem, fit, progress):
        kept[folds[rows]] = rest = 1 - (basis * basis).sum(axis=0)
        steps[folds[rows]] = (basis * (residuals / rest)).T
    return steps, kept


def _by_downdating(problem: Problem, fit: Fit, folds: Ints, progress: Progress) -> tuple[Floats, Floats]:
    """The same, by taking each fold's share out of the normal equations, which here are the identity."""
    count, size = int(folds.max()) + 1, len(fit.free)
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
