"""Whether the groups differ: in a parameter, or in their scatter."""

from dataclasses import replace

import numpy as np

from handfit.digits import number, p_equals
from handfit.errors import FitError
from handfit.fitting.groups.apart import FEW_GROUPS
from handfit.fitting.groups.minimum import (
    JointMinimum,
    joint_descent,
    lowest_minimum,
    searched,
    shared_starts,
)
from handfit.fitting.groups.shared_fit import SharedFit
from handfit.fitting.inference.checks import LEAST_P, Check
from handfit.fitting.inference.distributions import f_test_p
from handfit.fitting.inference.leverage import weighted_basis
from handfit.fitting.inference.nested_tests import NestedTest, nested_test
from handfit.progress import Progress, unwatched

_SCATTER_LEVEL = 0.005
_LEAST_RATIO = 1.5


def minimum_of(fit: SharedFit, progress: Progress) -> JointMinimum:
    descent = joint_descent(fit.problem, fit.first.steps, progress)
    points = np.array([each.point for each in fit.fits.values()])
    return JointMinimum(fit.problem, descent, descent.at(descent.point(points[None])), fit.first.steps)


@np.errstate(all="ignore")
def difference(fit: SharedFit, name: str, progress: Progress = unwatched) -> NestedTest | None:
    """The test of a parameter shared against apart. None if these rows allow no test."""
    if len(fit.problem) < 2:
        return None
    asked, is_few = minimum_of(fit, progress), len(fit.problem) <= FEW_GROUPS
    problem, here = replace(fit.problem, shared=fit.problem.shared ^ {name}), asked.coordinates
    try:
        other = lowest_minimum(
            problem,
            own=np.array([here, *fit.starts[: None if is_few else 1]]),
            shared=np.vstack([shared_starts(problem, here), *(fit.starts[1:, 0] if is_few else [])]),
            steps=asked.steps,
            progress=progress,
        )
        if (is_few or asked.steps) and not problem.pooled.steer and problem.design.nonlinear:
            other = searched(other, list(problem.groups), progress)[0]
    except FitError:
        return None
    together, apart = (asked, other) if name in fit.problem.shared else (other, asked)
    # A curve that sharing forces to a limit, such as a step, loses rank but no parameter.
    extra = min(apart.rank - together.rank, len(problem) - 1)
    scale = fit.objective.scale(apart.scatter)
    if fit.first.exact and scale.df is not None:
        return None
    return nested_test(together.root_loss, apart.root_loss, extra=extra, scale=scale)


@np.errstate(all="ignore")
def scatter_check(fit: SharedFit) -> Check | None:
    """Levene's test of the one scale that the fit assumes."""
    sizes = {}
    for name, each in fit.fits.items():
        rows = fit.problem.groups[name].sample.thinned(2_000)
        room = 1 - (weighted_basis(each, rows) ** 2).sum(axis=0)
        discounted = fit.objective.discounted(rows, each.curve)
        usable = (room > 0.05) if discounted is None else (room > 0.05) & ~discounted
        if room[usable].sum() >= 3:
            scores = fit.objective.normal_scores(rows, each.curve)[usable] / (each.noise or 1.0)
            # That power of a normal's size is nearly normal.
            sizes[name] = np.abs(scores / np.sqrt(room[usable])) ** (2 / 3)
    if len(sizes) < 2 or fit.first.exact:
        return None
    means, everything = {name: each.mean() for name, each in sizes.items()}, np.concatenate([*sizes.values()])
    between = sum(len(each) * (means[name] - everything.mean()) ** 2 for name, each in sizes.items())
    within = sum(((each - means[name]) ** 2).sum() for name, each in sizes.items())
    # The residuals of one group are not independent: there are only as many as degrees of freedom.
    extra, df = len(sizes) - 1, len(everything) - len(sizes)
    p = f_test_p(float(between / extra / (within / df)) * fit.df / fit.scores.n, extra, df)
    widest, narrowest = max(means, key=means.__getitem__), min(means, key=means.__getitem__)
    ratio = float((means[widest] / means[narrowest]) ** 1.5)
    if not (p < _SCATTER_LEVEL and ratio > _LEAST_RATIO):
        return None
    how_much = f"{number(ratio, 2)} times as much as" if ratio < 1e6 else "far more than"
    return Check(
        "spread",
        f"{widest} scatters {how_much} {narrowest} ({p_equals(p, LEAST_P)}), but "
        "the errors rest on one scatter for all. Give error bars, or fit the groups apart.",
    )
