"""Cross-validation: each row predicted by a fit that did not see it."""

from collections.abc import Iterator

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.errors import FitError
from handfit.fitting.objectives import Residuals
from handfit.fitting.problem import Problem
from handfit.fitting.result import Fit
from handfit.fitting.sample import Sample, chunk_slices
from handfit.fitting.solving import refit
from handfit.progress import Progress, stage, unwatched

_FRAGILE = 1e-6
"""A fold that holds all but this share of what is known about a coefficient is refitted from scratch."""


@np.errstate(all="ignore")
def held_out(problem: Problem, fit: Fit, folds: Ints, progress: Progress = unwatched) -> Residuals:
    """`fit` is the fit to all the rows, and `folds` numbers each row's fold from 0."""
    sample, sizes = problem.sample, np.bincount(folds)
    predicted = np.full(len(sample), np.nan)
    if fit.linear and sizes.max() == 1:
        _by_leverage(fit, sample, predicted, stage(progress, 0.0, 0.9))
    elif fit.linear:
        _by_downdating(fit, sample, folds, predicted, stage(progress, 0.0, 0.9))
    pending = np.unique(folds[np.isnan(predicted)]).tolist()
    for done, fold in enumerate(pending):
        start = 0.9 if fit.linear else 0.0
        share = (1 - start) / len(pending)
        watched = stage(progress, start + done * share, start + (done + 1) * share)
        left_out = folds == fold
        try:
            without = refit(problem.on(sample.take(~left_out)), fit.values, watched)
        except FitError as error:
            raise FitError(f"without fold {fold + 1} of {len(sizes)}, {error}") from None
        predicted[left_out] = without.curve(sample.take(left_out).variables)
    return fit.objective.residuals(sample, lambda _: predicted)


def _orthonormal(
    fit: Fit, sample: Sample, progress: Progress
) -> Iterator[tuple[slice, Floats, Floats, Floats]]:
    """Per chunk: the rows, the basis that is orthonormal once weighted, the curve and the weights."""
    for rows in chunk_slices(len(sample), progress):
        chunk = sample.take(rows)
        basis = fit.root.T @ fit.design.gradients(chunk.variables, fit.values)
        yield rows, basis, fit.curve(chunk.variables), chunk.weigh(np.ones(len(chunk))) ** 2


def _by_leverage(fit: Fit, sample: Sample, predicted: Floats, progress: Progress) -> None:
    for rows, basis, curve, weights in _orthonormal(fit, sample, progress):
        rest = 1 - weights * (basis * basis).sum(axis=0)
        predicted[rows] = np.where(rest > _FRAGILE, sample.y[rows] - (sample.y[rows] - curve) / rest, np.nan)


def _by_downdating(fit: Fit, sample: Sample, folds: Ints, predicted: Floats, progress: Progress) -> None:
    """Takes each fold's share out of the normal equations, which in this basis are the identity."""
    count, size = int(folds.max()) + 1, len(fit.free)
    remaining, pulls = np.tile(np.eye(size), (count, 1, 1)), np.zeros((count, size))
    for rows, basis, curve, weights in _orthonormal(fit, sample, stage(progress, 0.0, 0.7)):
        labels = folds[rows].astype(np.intp)
        for i, weighted in enumerate(basis * weights):
            pulls[:, i] += np.bincount(labels, weighted * (sample.y[rows] - curve), count)
            for j in range(i + 1):  # eigh reads the lower triangle only
                remaining[:, i, j] -= np.bincount(labels, weighted * basis[j], count)
    strengths, directions = np.linalg.eigh(remaining)
    along = np.einsum("fij,fi->fj", directions, pulls) / np.where(strengths > _FRAGILE, strengths, np.nan)
    changes = np.einsum("fij,fj->fi", directions, along)
    for rows, basis, curve, _ in _orthonormal(fit, sample, stage(progress, 0.7, 1.0)):
        predicted[rows] = curve - np.einsum("ri,ir->r", changes[folds[rows]], basis)
