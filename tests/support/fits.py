"""Problems from a formula and arrays."""

import numpy as np
from scipy import stats

from handfit.fitting import (
    Fit,
    GroupProblem,
    LeastSquares,
    Problem,
    Sample,
    WeightedLeastSquares,
    cross_validate,
    intervals,
    solve_group,
)
from handfit.model import parse_model
from handfit.progress import unwatched


def problem_of(text, x, y, sigma=None, objective=None, **options):
    """`x` is an array, or arrays by name."""
    variables = x if isinstance(x, dict) else {"x": x}
    model = (
        parse_model(text, {name: None for name in variables if name != "x"})
        if isinstance(text, str)
        else text
    )
    objective = objective or (LeastSquares() if sigma is None else WeightedLeastSquares())
    return GroupProblem.of(model, Sample(variables, y, sigma), objective, **options)


def fit_of(text, x, y, sigma=None, objective=None, progress=unwatched, **options):
    return solve_group(problem_of(text, x, y, sigma, objective, **options), progress)


def alone(problem, fit):
    """One group as a whole problem and fit."""
    return Problem({"": problem}), Fit({"": fit})


def intervals_of(problem, fit):
    """Of the parameters and the derived quantities."""
    found = intervals(*alone(problem, fit)).groups[""].estimates
    return {name: each.ci95 for name, each in found.items() if each.ci95}


def held_out(problem, fit, folds):
    return cross_validate(*alone(problem, fit), {"": folds} if folds.max() + 1 < len(folds) else None)[""]


def kinds(fit):
    return [note.kind for note in fit.notes]


def noise(seed, sd, count):
    return np.random.default_rng(seed).normal(0, sd, count)


def allowed(sse, df):
    """The SSE at which a 95% profile interval ends."""
    return sse * (1 + stats.f.ppf(0.95, 1, df) / df)
