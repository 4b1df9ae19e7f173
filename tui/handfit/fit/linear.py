"""Models that are linear in their free parameters, solved directly."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats
from handfit.fit import refusals
from handfit.fit.form import Form
from handfit.fit.result import Fit, assemble
from handfit.fit.sample import CHUNK_ROWS, Sample, stage
from handfit.fit.triangle import triangle
from handfit.progress import Progress
from handfit.text import listing

# Two columns of a file that agree to seven digits are one column, printed twice; R draws the line there too.
# Functions of a single column are computed here, so they are good to the last bit.
_SAME_COLUMNS = 1e-7
_SAME_FUNCTIONS = 1e-12
_NEARLY_SAME_COLUMNS = 1e-4


@np.errstate(all="ignore")
def solve_linear(form: Form, sample: Sample, progress: Progress) -> Fit:
    size = len(form.free)
    reduced = triangle(_blocks(form, sample, stage(progress, 0.0, 0.7)), size + 1)
    if not np.isfinite(reduced).all():
        raise refusals.undefined(form)
    columns, target = reduced[:size, :size], reduced[:size, size]
    several = len(form.model.variables) > 1
    if names := refusals.entangled(form, columns, _SAME_COLUMNS if several else _SAME_FUNCTIONS):
        raise refusals.indistinguishable(form, sample, names)
    coefficients = np.linalg.solve(columns, target).astype(float)
    if len(sample) <= CHUNK_ROWS:
        coefficients = _refined(form, sample, columns, coefficients)
    if not np.isfinite(coefficients).all():
        raise refusals.undefined(form)
    fit = assemble(form, sample, coefficients, {}, columns, stage(progress, 0.7, 1.0))
    if several and (names := refusals.entangled(form, columns, _NEARLY_SAME_COLUMNS)):
        warning = (
            f"the data barely tell {listing(names)} apart: their columns are nearly the same, so drop one"
        )
        return replace(fit, warnings=(warning,))
    return fit


def _blocks(form: Form, sample: Sample, progress: Progress) -> Iterator[Floats]:
    for chunk in sample.chunks(progress):
        block = form.parts(chunk.variables, {})
        np.subtract(chunk.y, block[-1], out=block[-1])
        yield chunk.weigh(block)


def _refined(form: Form, sample: Sample, columns: Floats, coefficients: Floats) -> Floats:
    """One step of iterative refinement in extended precision, which large residuals need."""
    block = next(_blocks(form, sample, lambda share: None)).astype(np.longdouble)
    gradient = block[:-1] @ (block[-1] - coefficients @ block[:-1])
    refined = coefficients + np.linalg.solve(columns, np.linalg.solve(columns.T, gradient.astype(float)))
    # What is left of an exact zero, such as the slope of a constant y, would be shown as 1e-33.
    effects = np.abs(refined) * np.abs(columns).max(axis=0, initial=0.0)
    return np.where(effects < 1e-18 * effects.max(initial=0.0), 0.0, refined)
