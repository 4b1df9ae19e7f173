"""The S estimate that a robust fit starts from: the curve whose residuals have the least resistant scale.

Half of the rows may be wild, also in x. It is found as in Salibian-Barrera and Yohai's fast-S: fit many tiny
random sets of rows, some of which are clean, and improve the best by reweighting.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.descent import Descent, batch_of
from handfit.fitting.linear.design import Design
from handfit.fitting.objectives import LeastSquares
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import Sample
from handfit.model import Values
from handfit.progress import Progress

_TUNING = 1.547645  # with the bisquare, this gives a breakdown point of a half
_MOST_ROWS, _MOST_ROWS_TO_FINISH = 400, 5_000
_LINEAR_SETS, _NONLINEAR_SETS = 300, 60
_FINALISTS = 4
_WINDOW = 7


@np.errstate(all="ignore")
def s_estimate(
    problem: GroupProblem, design: Design, starts: Sequence[Values], progress: Progress
) -> tuple[Values, Floats, float]:
    """The values, their weighted residuals and the scale of those. Tiny sets descend from the first start."""
    plain = replace(problem, objective=LeastSquares())
    few, size = plain.on(_spread_out(problem.sample, _MOST_ROWS)), len(design.free)
    count = _NONLINEAR_SETS if design.nonlinear else _LINEAR_SETS
    luck = np.random.default_rng(0).random((count, len(few.sample)))
    sets = Descent.of(
        few.on(few.sample.take(luck.argsort(axis=1)[:, : size + bool(design.nonlinear)])),
        design,
        progress,
    )
    given = np.array([batch_of(design).point(each) for each in starts])
    points = sets.run(sets.at(np.tile(given[0], (count, 1)), np.arange(count)), 1e-3, 10).coordinates[:, 0]
    points = _reweighted(few, design, np.vstack([given, points]), 2, progress)[:_FINALISTS]
    points = _reweighted(few, design, points, 12, progress)[:1]
    best = _reweighted(
        plain.on(_spread_out(problem.sample, _MOST_ROWS_TO_FINISH)), design, points, 30, progress
    )[:1]
    sample, curves = problem.sample, batch_of(design).curves(best)
    residuals = np.hstack([rows.weigh(rows.y - curves(rows.variables)) for rows in sample.chunks(progress)])
    return batch_of(design).values(best[0]), residuals[0], float(resistant_scales(residuals, size)[0])


def without_spikes(sample: Sample) -> Sample:
    """For a least-squares search: y is replaced where it stands far from its neighbours' median."""
    if len(sample.variables) != 1 or len(sample) < 2 * _WINDOW:
        level = float(np.median(sample.y))
        most = 10 * float(np.median(np.abs(sample.y - level)))
        return replace(sample, y=np.clip(sample.y, level - most, level + most)) if most else sample
    (x,) = sample.variables.values()
    rows = sample.take(np.argsort(x, kind="stable"))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(rows.y, _WINDOW // 2, "reflect"), _WINDOW)
    middle = np.median(windows, axis=1)
    reach = 5 * np.median(np.abs(windows - middle[:, None]), axis=1)
    return replace(rows, y=np.where(np.abs(rows.y - middle) > reach, middle, rows.y))


def _spread_out(sample: Sample, most: int) -> Sample:
    """At random, since every so many rows could be just the wild ones."""
    if len(sample) <= most:
        return sample
    return sample.take(np.sort(np.random.default_rng(0).choice(len(sample), most, replace=False)))


def _reweighted(
    problem: GroupProblem, design: Design, points: Floats, rounds: int, progress: Progress
) -> Floats:
    """The points after some steps that each lower their scale, the lowest first."""
    sample, cases = problem.sample, np.arange(len(points))
    before = np.full(len(points), np.inf)
    for done in range(rounds + 1):
        residuals = sample.weigh(sample.y - batch_of(design).curves(points)(sample.variables))
        scales = resistant_scales(residuals, len(design.free))
        if done == rounds or (scales >= before * (1 - 1e-7)).all():
            break
        near = np.nan_to_num(residuals / (_TUNING * scales[:, None]))
        sigma = (1.0 if sample.sigma is None else sample.sigma) / np.maximum(1 - near**2, 0)
        descent = Descent.of(problem.on(replace(sample, sigma=sigma)), design, progress)
        points, before = descent.run(descent.at(points, cases), iterations=2).coordinates[:, 0], scales
    return points[np.argsort(scales, kind="stable")]


def resistant_scales(residuals: Floats, free: int) -> Floats:
    """For each line of residuals, the scale at which the bisquare's mean is a half. Infinite if undefined."""
    sizes = np.abs(residuals)
    scales, half = np.median(sizes, axis=1) / 0.6745, max(sizes.shape[1] - free, 1) / 2
    for _ in range(50):
        room = np.maximum(1 - (sizes / (_TUNING * scales[:, None])) ** 2, 0)
        excess = (1 - room * room * room).sum(axis=1) - half
        # Newton's step in the logarithm of the scale.
        step = np.nan_to_num(np.clip(excess / (6 * (1 - room) * room * room).sum(axis=1), -0.5, 0.5))
        scales = scales * np.exp(step)
        if np.abs(step).max() < 1e-9:
            break
    return np.where(np.isnan(sizes).any(axis=1), np.inf, scales)
