"""The scale of a fit to censored rows. Unlike that of least squares it moves the curve, so both are sought.

The curve is refitted at each scale that is tried. How it moves with the scale adds to its errors.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats
from handfit.errors import FitError
from handfit.fitting import refusals
from handfit.fitting.descent import Descent, Points, Stack
from handfit.fitting.group_fit import Covariance, GroupFit
from handfit.fitting.linear.qr import triangle
from handfit.fitting.objectives.censored import Censored, is_beyond
from handfit.fitting.sample import Sample, length
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.text import listing

# In the logarithm of a scale:
_LONGEST_STEP, _WIDEST, _NEAR, _NUDGE, _SETTLED = 1.0, 25.0, 1e-3, 1e-4, 1e-6
_ROUNDING = 1e-13  # as a share of y
_STEPS = 80
_UNFELT = 1e-6  # a weight, as a share of a measured row's


class ScaledMinimum(NamedTuple):
    descent: Descent
    found: Points  # one
    moves: Sequence[Floats] = ()  # of each design's coordinates, in a column for each error of the scales
    error: float = 0.0  # of the logarithm of a scale that all the groups have

    def objective(self, block: int) -> Censored:
        objective = self.descent.stack.blocks[block].problem.objective
        assert isinstance(objective, Censored)
        return objective

    def with_errors(self, block: int, fit: GroupFit) -> GroupFit:
        """A scale is one more source of error, which all the groups have in common."""
        if not self.moves:
            return replace(fit, exact=fit.exact or not self.objective(block).likeliest)
        root = np.c_[fit.root, self.moves[block] / self.objective(block).s]
        common = self.descent.stack.shared + self.moves[block].shape[1]
        return replace(fit, covariance=Covariance(root, common, scale_error=self.error))


class _Profile:
    """The best curves at given logarithms of the scales: one for all the blocks, or one for each."""

    def __init__(self, start: ScaledMinimum, *, each: bool, progress: Progress) -> None:
        self._stack, self._latest = start.descent.stack, start.found.coordinates
        self._each, self._progress, blocks = each, progress, range(len(self._stack.blocks))
        self.scale_of = np.array(blocks) * each
        self.objectives = [start.objective(block) for block in blocks[: None if each else 1]]

    def minimum(self, objectives: Sequence[Censored]) -> ScaledMinimum:
        blocks = []
        for block, place in zip(self._stack.blocks, self.scale_of.tolist(), strict=True):
            own = objectives[place]
            problem = replace(block.problem, objective=own, relative_scatter=own.s if self._each else 1.0)
            blocks.append(replace(block, problem=problem))
        descent = Descent.of_all(Stack(blocks, self._stack.shared_names, self._progress).pooled())
        found = descent.run(descent.at(self._latest), iterations=60)
        self._latest = found.coordinates
        return ScaledMinimum(descent, found)

    def at(self, logs: Floats) -> tuple[ScaledMinimum, Floats]:
        """With the slopes of minus the log likelihood."""
        scales = zip(self.objectives, np.exp(logs).tolist(), strict=True)
        here, slopes = self.minimum([each.at_scale(s) for each, s in scales]), np.zeros(len(logs))
        for index, block in enumerate(self._stack.blocks):
            point, objective = (
                self._stack.rotation(index) @ here.found.coordinates[0, index],
                here.objective(index),
            )
            for rows in block.problem.sample.chunks():
                fitted = self._stack.batch(index).curves(point[None])(rows.variables)[0]
                wider, narrower = (
                    objective.at_scale(objective.s * math.exp(each)).surprise(rows, fitted)
                    for each in (_NUDGE, -_NUDGE)
                )
                slopes[self.scale_of[index]] += (wider - narrower).sum() / (4 * _NUDGE)
        return here, slopes


@np.errstate(all="ignore")
def at_likeliest_scale(
    descent: Descent, found: Points, progress: Progress, *, each: bool = False
) -> ScaledMinimum:
    """By Newton's steps from a minimum at other scales. The descent has one case, with all the blocks."""
    profile, blocks = (
        _Profile(ScaledMinimum(descent, found), each=each, progress=progress),
        descent.stack.blocks,
    )
    logs = np.log([own.s for own in profile.objectives])
    units, measured = np.zeros((2, len(logs)))
    for block, place in zip(blocks, profile.scale_of.tolist(), strict=True):
        units[place] = max(units[place], block.problem.objective.unit(block.problem.sample))
        measured[place] += (~is_beyond(block.problem.sample)).sum()
    least, most = np.log(_ROUNDING * np.where(units > 0, units, 1.0)), logs + _WIDEST

    for _ in range(_STEPS):
        here, slopes = profile.at(logs)
        if not (np.isfinite(slopes).all() and (logs < most).all() and measured.all()):
            raise FitError("too few readings were measured to tell their scatter: add rows within the limits")
        if (logs <= least).any():  # the measured rows lie exactly on a curve that the others allow
            if each:
                raise FitError("a group has too few measured readings for a scatter of its own: pool them")
            return profile.minimum(
                [replace(profile.objectives[0].settled(here.objective(0).s), likeliest=0.0)]
            )
        nearby = [profile.at(logs + nudge) for nudge in _NEAR * np.eye(len(logs))]
        curvature = np.array([own - slopes for _, own in nearby]) / _NEAR
        strengths, directions = np.linalg.eigh((curvature + curvature.T) / 2)
        step = -directions @ (directions.T @ slopes / np.maximum(strengths, 1e-6))
        if (longest := np.abs(step).max()) < _SETTLED:
            break
        logs = logs + step * min(1.0, _LONGEST_STEP / longest)

    settled = [own.settled(s) for own, s in zip(profile.objectives, np.exp(logs).tolist(), strict=True)]
    if any(own.s != own.likeliest for own in settled):  # error bars state the scale
        return profile.minimum(settled)
    errors = directions / np.sqrt(np.maximum(strengths, 1e-6))
    changes = (
        np.stack([own.found.coordinates[0] - here.found.coordinates[0] for own, _ in nearby], axis=2) / _NEAR
    )
    errors = errors * np.where(errors[0] < 0, -1, 1)
    moves = [descent.stack.rotation(index) @ own @ errors for index, own in enumerate(changes)]
    return here._replace(moves=moves, error=0.0 if each else float(errors[0, 0]))


def first_scale(objective: Censored, sample: Sample, start: GroupFit) -> Censored:
    """From a fit that took no account of the limits. Even if that is exact, the scale is above rounding."""
    size = length(objective.residuals(sample, start.curve).standardised) / math.sqrt(len(sample))
    least = 1e-6 * objective.unit(sample) or 1.0
    return objective.at_scale(size if least < size < math.inf else least)


@np.errstate(all="ignore")
def refuse_unmeasured(fit: GroupFit, sample: Sample) -> None:
    """A parameter that only takes the curve further beyond a limit has no best value."""
    assert isinstance(fit.objective, Censored)
    weights = fit.objective.tail(sample, fit.curve(sample.variables)).weight
    if (is_felt := ~is_beyond(sample) | (weights > _UNFELT)).all():
        return
    chunks = sample.take(is_felt).chunks()
    gradients = triangle(
        (fit.design.finite_gradients(each.variables, fit.values) for each in chunks), len(fit.free)
    )
    if blind := set(refusals.unidentifiable(fit.design, gradients, 1e-12)) - fit.jumps:
        raise unmeasured(sorted(blind))


def unmeasured(names: Sequence[str]) -> FitError:
    return FitError(
        f"the data cannot determine {listing(names)}, since each reading that could lies beyond a limit: "
        f"fix a parameter, or leave out those rows with {remedy('where')}"
    )
