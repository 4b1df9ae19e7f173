"""The fit at a least-squares minimum, unless the rows cannot determine its parameters there."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.errors import FitError
from handfit.fitting import refusals
from handfit.fitting.group_fit import GroupFit, assemble
from handfit.fitting.jumps import jump_positions
from handfit.fitting.linear.qr import triangle
from handfit.fitting.local_fit import local_fit
from handfit.fitting.problem import GroupProblem
from handfit.fitting.search import origin
from handfit.fitting.search.minimising import STAYING, Minimum
from handfit.fitting.search.runaways import has_escaped
from handfit.fitting.search.space import SearchSpace, picked
from handfit.model.program import compute
from handfit.text import listing

_SINGULAR = 1e-12


def fit_at(problem: GroupProblem, space: SearchSpace, polished: Minimum) -> GroupFit:
    design, sample = space.design, space.sample
    gains = (compute(gain, {}, polished.values) for piece in space.pieces for gain in piece.log_gains)
    if any(abs(gain) > origin.LARGEST_EXPONENT for gain in gains):
        raise origin.refusal(space)
    nonlinear = space.nonlinear_values(polished)
    blocks = (
        chunk.weigh(design.gradients(chunk.variables, nonlinear)) for chunk in sample.chunks(space.pulse)
    )
    gradients = triangle(blocks, len(design.free))
    if not np.isfinite(gradients).all() or not np.isfinite(polished.coefficients).all():
        raise _degenerate(space, polished, list(design.nonlinear))
    if names := refusals.unidentifiable(design, gradients, _SINGULAR):
        if jump_positions(names, design, sample, nonlinear):
            return local_fit(problem, design, [space.all_values(polished)], space.pulse)
        if is_redundant(space):
            raise refusals.indistinguishable(design, sample, names)
        if len(sample) <= len(design.free):
            raise _degenerate(space, polished, names)
    fit = assemble(
        problem,
        design,
        np.r_[polished.coefficients[: len(design.plain)], [nonlinear[name] for name in design.nonlinear]],
        gradients=gradients,
        singular=_SINGULAR,
        progress=space.pulse,
    )
    if fit.exact and (idle := _idle(space, polished)):
        raise refusals.indistinguishable(design, sample, idle)
    if names and fit.exact:
        raise _degenerate(space, polished, names)
    return replace(fit, runaways=frozenset(names))


def _idle(space: SearchSpace, polished: Minimum) -> list[str]:
    """The parameters of pieces whose amplitude is only rounding, as when y is constant."""
    names: list[str] = []
    for piece in space.pieces:
        rest = space.at(polished.values, pieces=space.others(piece))
        if piece.terms and rest and rest.loss <= space.rounding:
            names += [name for name in piece.names if name not in rest.values]
    return names


def is_redundant(space: SearchSpace) -> bool:
    """Whether some parameters can stand in for each other at any values, as in a*b*x."""
    design, rows = space.design, space.rows
    if not space.pieces:
        return True
    drawn = space.draw(space.pieces, {}, 64)
    starts = picked({}, drawn, np.argsort(space.screen({}, drawn))[:32:4])
    for solved in space.descend_all(starts, STAYING):
        gradients = design.gradients(rows.variables, space.nonlinear_values(solved))
        reduced = triangle([gradients], len(design.free))
        if np.isfinite(reduced).all() and not refusals.unidentifiable(design, reduced, 100 * _SINGULAR):
            return False
    return True


def _degenerate(space: SearchSpace, polished: Minimum, names: Sequence[str]) -> FitError:
    """The model is sound, but these data push it to a limit in which it loses a parameter."""
    failure = f"the data cannot determine {listing(names)}"
    for name, value in polished.values.items():
        if name in names and has_escaped(space, name, value):
            cause = f"{name} runs away: the fit keeps improving as it grows"
            return FitError(f"{cause}, so {failure}; fix it, or choose a simpler model")
    cause = "the fit runs away to a limit of the model, such as a spike, a step or a straight line"
    return FitError(f"{failure}: {cause}; fix a parameter, or choose a simpler model")
