"""The way in: the best fit of any problem, from no start or from a near one."""

import math

from handfit.fitting import refusals
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.direct import solve_linear
from handfit.fitting.problem import Problem
from handfit.fitting.result import Fit
from handfit.model import Values
from handfit.progress import Progress, unwatched


def solve(problem: Problem, progress: Progress = unwatched) -> Fit:
    """The best fit that a search finds, or FitError when none exists."""
    design = _design(problem, progress)
    if not design.nonlinear:
        return _defined(solve_linear(problem, design, progress))
    from handfit.fitting.search import solve_nonlinear  # brings scipy, which a line must not wait for

    return _defined(solve_nonlinear(problem, design, progress))


def refit(problem: Problem, start: Values, progress: Progress = unwatched) -> Fit:
    """The minimum that one descent reaches from `start`."""
    design = _design(problem, progress)
    if not design.nonlinear:
        return _defined(solve_linear(problem, design, progress))
    from handfit.fitting.search import refit_nonlinear

    return _defined(refit_nonlinear(problem, design, start, progress))


def _design(problem: Problem, progress: Progress) -> Design:
    sample = problem.sample
    if len(sample) < max(1, len(problem.free)):
        raise refusals.too_few_rows(len(sample), len(problem.free))
    design = Design(problem.model, problem.fixed, sample, progress)
    if design.idle:
        raise refusals.indistinguishable(design, sample, list(design.idle))
    return design


def _defined(fit: Fit) -> Fit:
    if fit.scores.root_loss is None or not all(map(math.isfinite, fit.values.values())):
        raise refusals.undefined(fit.design)
    return fit
