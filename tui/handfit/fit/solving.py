"""The way in: least squares for any model."""

import math
from collections.abc import Sequence

from handfit.fit import refusals
from handfit.fit.form import Form
from handfit.fit.linear import solve_linear
from handfit.fit.result import Fit
from handfit.fit.sample import Sample
from handfit.model import Model, Values
from handfit.progress import Progress, unwatched


def solve(
    model: Model,
    sample: Sample,
    fixed: Values,
    starts: Sequence[Values] = (),
    progress: Progress = unwatched,
    steer: bool = False,
) -> Fit:
    """The least-squares fit, or FitError when no trustworthy one exists.

    `starts` may be partial, and are tried besides the search. With `steer` the fit stays in the valley of
    the first one, and warns if there is a better valley.
    """
    free = sum(name not in fixed for name in model.parameters)
    if len(sample) < max(1, free):
        raise refusals.too_few_rows(len(sample), free)
    form = Form(model, fixed, sample, progress)
    if form.idle:
        raise refusals.indistinguishable(form, sample, list(form.idle))
    if form.shaping:
        from handfit.fit.search import solve_nonlinear  # brings scipy, which a line must not wait for

        fit = solve_nonlinear(form, sample, starts, steer, progress)
    else:
        fit = solve_linear(form, sample, progress)
    if fit.scores.sse is None or not all(map(math.isfinite, fit.values.values())):
        raise refusals.undefined(form)
    return fit
