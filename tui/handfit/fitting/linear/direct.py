"""Models that are linear in their free parameters, solved directly."""

from collections.abc import Iterator

import numpy as np

from handfit.arrays import Floats
from handfit.fitting import refusals
from handfit.fitting.group_fit import GroupFit, assemble
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.qr import triangle
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import CHUNK_ROWS, Sample
from handfit.notes import Note, Severity
from handfit.progress import Progress, stage

# Two columns of a file that agree to seven digits are one column, printed twice; R draws the line there too.
# Functions of a single column are computed here, so they are good to the last bit.
_SAME_COLUMNS = 1e-7
_SAME_FUNCTIONS = 1e-12
_NEARLY_SAME_COLUMNS = 1e-4


@np.errstate(all="ignore")
def solve_linear(problem: GroupProblem, design: Design, progress: Progress) -> GroupFit:
    sample, size = problem.sample, len(design.free)
    reduced = triangle(_blocks(design, sample, stage(progress, 0.0, 0.7)), size + 1)
    if not np.isfinite(reduced).all():
        raise refusals.undefined(design)
    columns, target = reduced[:size, :size], reduced[:size, size]
    several = len(design.model.variables) > 1
    if names := refusals.unidentifiable(design, columns, _SAME_COLUMNS if several else _SAME_FUNCTIONS):
        raise refusals.indistinguishable(design, sample, names)
    coefficients = np.linalg.solve(columns, target).astype(float)
    if len(sample) <= CHUNK_ROWS:
        coefficients = _refined(design, sample, columns, coefficients)
    if not np.isfinite(coefficients).all():
        raise refusals.undefined(design)
    fit = assemble(
        problem,
        design,
        coefficients,
        gradients=columns,
        progress=stage(progress, 0.7, 1.0),
    )
    if several and (names := refusals.unidentifiable(design, columns, _NEARLY_SAME_COLUMNS)):
        finding = "the data barely tell {names} apart: their columns are nearly the same"
        return fit.with_notes(
            Note("collinear", Severity.WARNING, finding, {"names": tuple(names)}, "drop one")
        )
    return fit


def _blocks(design: Design, sample: Sample, progress: Progress) -> Iterator[Floats]:
    for chunk in sample.chunks(progress):
        block = design.columns_and_rest(chunk.variables, {})
        np.subtract(chunk.y, block[-1], out=block[-1])
        yield chunk.weigh(block)


def _refined(design: Design, sample: Sample, columns: Floats, coefficients: Floats) -> Floats:
    """One step of iterative refinement in extended precision, which large residuals need."""
    block = next(_blocks(design, sample, lambda share: None)).astype(np.longdouble)
    gradient = block[:-1] @ (block[-1] - coefficients @ block[:-1])
    refined = coefficients + np.linalg.solve(columns, np.linalg.solve(columns.T, gradient.astype(float)))
    # What is left of an exact zero, such as the slope of a constant y, would be shown as 1e-33.
    effects = np.abs(refined) * np.abs(columns).max(axis=0, initial=0.0)
    return np.where(effects < 1e-18 * effects.max(initial=0.0), 0.0, refined)
