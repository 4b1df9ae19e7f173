"""The S estimate that a robust fit starts from: the curve whose residuals have the least resistant scale.

Half of the rows may be wild, also in x. It is found as in Salibian-Barrera and Yohai's fast-S: fit many tiny
random sets of rows, some of which are clean, and improve the best by reweighting.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.descent import Descent, batch_of
from handfit.fitting.linear.design import Design
from handfit.fitting.objectives import LeastSquares
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import Sample, as_cases
from handfit.model import Values
from handfit.progress import Progress

_TUNING = 1.547645  # with the bisquare, this gives a breakdown point of a half
_MOST_ROWS, _MOST_ROWS_TO_FINISH = 400, 5_000
_LINEAR_SETS, _NONLINEAR_SETS = 300, 60
_FINALISTS = 4
_WINDOW = 7


class SEstimate(NamedTuple):
    values: Values
    residuals: Floats  # weighted
    scale: float

    def scaling(self, problem: GroupProblem) -> GroupProblem:
        """The problem with the objective that this scale gives."""
        return replace(
            problem, objective=problem.objective.scaled(problem.sample, self.residuals, self.scale)
        )


@np.errstate(all="ignore")
def s_estimates(
    problems: Sequence[GroupProblem], design: Design, starts: Sequence[Sequence[Values]], progress: Progress
) -> list[SEstimate]:
    """For groups that differ only in the numbers in their rows, with as many starts each.

    They take their steps together, and none has any bearing on another. Tiny sets descend from the first
    start.
    """
    batch, groups, size = batch_of(design), len(problems), len(design.free)
    plain, rows = replace(problems[0], objective=LeastSquares()), as_cases([each.sample for each in problems])
    few, count = _spread_out(rows, _MOST_ROWS), _NONLINEAR_SETS if design.nonlinear else _LINEAR_SETS
    picks = (
        np.random.default_rng(0)
        .random((count, len(few)))
        .argsort(axis=1)[:, : max(size + bool(design.nonlinear), 1)]
    )
    tiny = _each_set(few, picks, groups)
    sets = Descent.of(plain.on(tiny), design, progress)
    given = np.array([[batch.point(start) for start in each] for each in starts])
    found = sets.run(sets.at(np.repeat(given[:, 0], count, axis=0), np.arange(groups * count)), 1e-3, 10)

    points = np.concatenate([given, found.coordinates.reshape(groups, count, size)], axis=1)
    points = _reweighted(plain.on(few), design, points, 2, progress)[:, :_FINALISTS]
    points = _reweighted(plain.on(few), design, points, 12, progress)[:, :1]
    best = _reweighted(plain.on(_spread_out(rows, _MOST_ROWS_TO_FINISH)), design, points, 30, progress)[:, 0]
    curves = batch.curves(best)
    residuals = np.hstack([each.weigh(each.y - curves(each.variables)) for each in rows.chunks(progress)])
    scales = resistant_scales(residuals, size).tolist()
    return list(map(SEstimate, map(batch.values, best), residuals, scales))


def _each_set(rows: Sample, picks: Ints, groups: int) -> Sample:
    """With a case for each group and set."""

    def picked(values: Floats) -> Floats:
        return np.broadcast_to(values, (groups, len(rows)))[:, picks].reshape(
            groups * len(picks), picks.shape[1]
        )

    variables = {key: picked(values) for key, values in rows.variables.items()}
    return Sample(variables, picked(rows.y), None if rows.sigma is None else picked(rows.sigma))


def rows_for_starts(sample: Sample) -> tuple[Sample, Sample]:
    """Least-squares fits to these give the starts."""
    rows = sample.thinned(_MOST_ROWS_TO_FINISH)
    return _without_spikes(rows), rows


def _without_spikes(sample: Sample) -> Sample:
    """y is replaced where it stands far from its neighbours' median."""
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
    problem: GroupProblem, design: Design, by_group: Floats, rounds: int, progress: Progress
) -> Floats:
    """Each group's points after some steps that each lower their scale, the lowest first."""
    groups, count, size = by_group.shape
    points, scales = by_group.reshape(groups * count, size).copy(), np.full(groups * count, np.inf)
    going = np.arange(len(points))
    for done in range(rounds + 1):
        rows = problem.sample.of_cases(going // count)
        residuals = rows.weigh(rows.y - batch_of(design).curves(points[going])(rows.variables))
        before, scales[going] = scales[going], resistant_scales(residuals, size)
        is_falling = scales[going] < before * (1 - 1e-7)
        if done == rounds or not is_falling.any():
            break
        going, rows = going[is_falling], rows.of_cases(np.flatnonzero(is_falling))
        near = np.nan_to_num(residuals[is_falling] / (_TUNING * scales[going, None]))
        sigma = (1.0 if rows.sigma is None else rows.sigma) / np.maximum(1 - near**2, 0)
        descent = Descent.of(problem.on(replace(rows, sigma=sigma)), design, progress)
        start = descent.at(points[going], np.arange(len(going)))
        points[going] = descent.run(start, iterations=2).coordinates[:, 0]
    order = np.argsort(scales.reshape(groups, count), axis=1, kind="stable")
    return np.take_along_axis(points.reshape(by_group.shape), order[..., None], axis=1)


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
