"""Nonlinear least squares from start to verdict."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.errors import FitError
from handfit.fit import refusals
from handfit.fit.form import Form
from handfit.fit.polynomial import to_float
from handfit.fit.result import Fit, assemble
from handfit.fit.sample import Sample
from handfit.fit.search import origin
from handfit.fit.search.convention import conventional
from handfit.fit.search.descent import Valley
from handfit.fit.search.exploration import explore, from_start
from handfit.fit.search.finalists import finalists
from handfit.fit.search.terrain import Terrain
from handfit.fit.search.verdict import judged
from handfit.fit.triangle import triangle
from handfit.model import Model, Values
from handfit.model.program import compute
from handfit.progress import Progress
from handfit.text import listing

_ENTANGLED = 1e-12


@np.errstate(all="ignore")
def solve_nonlinear(
    form: Form, sample: Sample, starts: Sequence[Values], steer: bool, progress: Progress
) -> Fit:
    terrain = Terrain(form, sample, progress)
    started = [from_start(terrain, start) for start in starts]
    valleys = explore(terrain, [valley for found in started for valley in found])
    if origin.has_unanchored_exponential(terrain) and _needs_another_origin(terrain, valleys):
        raise origin.refusal(terrain)
    if not valleys:
        raise refusals.undefined(form)
    if steer and started and started[0]:
        return _steered(terrain, started[0][0], valleys)
    valleys = finalists(terrain, valleys)
    bottom = _bottom(terrain, [valley.values for valley in valleys])
    return _concluded(terrain, _moved(terrain, bottom, conventional(terrain, bottom.values)), valleys[1:])


def _needs_another_origin(terrain: Terrain, valleys: Sequence[Valley]) -> bool:
    """Whether measuring from the data shows a better curve, which floats cannot reach from zero."""
    form = Form(origin.from_the_data(terrain), terrain.form.fixed, terrain.rows, terrain.pulse)
    shifted = explore(Terrain(form, terrain.rows, terrain.pulse), [])
    if not shifted or origin.largest_exponent(terrain, shifted[0].values) < origin.LOST_IN_A_SUM:
        return False
    return not valleys or valleys[0].loss > shifted[0].loss * (1 + 1e-3) + terrain.rounding


def _bottom(terrain: Terrain, starts: Sequence[Values]) -> Valley:
    """The bottom below the first start at which the model is defined at every row."""
    for start in starts:
        if bottom := terrain.bottom(start):
            return bottom
    raise refusals.undefined(terrain.form)


def _moved(terrain: Terrain, bottom: Valley, values: Values) -> Valley:
    local = (
        None if values == bottom.values else terrain.whole.linearise(terrain.sample, values, terrain.pulse)
    )
    return Valley(values, local) if local else bottom


def _steered(terrain: Terrain, own: Valley, valleys: Sequence[Valley]) -> Fit:
    fit = _concluded(terrain, _bottom(terrain, [own.values]), [])
    best = valleys[0]
    if best.loss >= own.loss or terrain.same_loss(best.loss, own.loss):
        return fit
    values = conventional(terrain, best.values)
    where = listing([f"{name} = {value:.6g}" for name, value in values.items()], limit=4)
    warning = f"a better fit exists, with {where}: this one stays near your starting values"
    return replace(fit, warnings=(warning, *fit.warnings))


def _concluded(terrain: Terrain, bottom: Valley, valleys: Sequence[Valley]) -> Fit:
    terrain.reach(0.9)
    return judged(terrain, _fit(terrain, bottom), bottom, valleys)


def _fit(terrain: Terrain, bottom: Valley) -> Fit:
    form, sample = terrain.form, terrain.sample
    gains = (compute(gain, {}, bottom.values) for piece in terrain.pieces for gain in piece.log_gains)
    if any(abs(gain) > origin.LARGEST_EXPONENT for gain in gains):
        raise origin.refusal(terrain)
    shaping = terrain.shaping_values(bottom)
    blocks = (chunk.weigh(form.gradients(chunk.variables, shaping)) for chunk in sample.chunks(terrain.pulse))
    gradients = triangle(blocks, len(form.free))
    if not np.isfinite(gradients).all() or not np.isfinite(bottom.local.coefficients).all():
        raise _degenerate(terrain, bottom, list(form.shaping))
    if names := refusals.entangled(form, gradients, _ENTANGLED):
        if _is_redundant(terrain):
            raise refusals.indistinguishable(form, sample, names)
        raise _degenerate(terrain, bottom, names)
    fit = assemble(
        form, sample, bottom.local.coefficients[: len(form.plain)], shaping, gradients, terrain.pulse
    )
    if fit.exact and (idle := _idle(terrain, bottom)):
        raise refusals.indistinguishable(form, sample, idle)
    return fit


def _idle(terrain: Terrain, bottom: Valley) -> list[str]:
    """The parameters of pieces whose amplitude is only rounding, as when y is constant."""
    names: list[str] = []
    for piece in terrain.pieces:
        rest = terrain.projection([other for other in terrain.pieces if other is not piece])
        local = rest.linearise(terrain.rows, bottom.values, terrain.pulse)
        if piece.terms and local and local.loss <= terrain.rounding:
            names += [name for name in piece.names if name not in rest.names]
    return names


def _is_redundant(terrain: Terrain) -> bool:
    """Whether some parameters can stand in for each other at any values, as in a*b*x."""
    form, rows = terrain.form, terrain.rows
    if not terrain.pieces:
        return True
    drawn = terrain.draw(terrain.pieces, {}, 64)
    for index in np.argsort(terrain.whole.screen(rows, {}, drawn, terrain.pulse))[:32:4]:
        values = {name: float(column[index]) for name, column in drawn.items()}
        if local := terrain.whole.linearise(rows, values, terrain.pulse):
            shaping = terrain.shaping_values(Valley(values, local))
            gradients = triangle([form.gradients(rows.variables, shaping)], len(form.free))
            if np.isfinite(gradients).all() and not refusals.entangled(form, gradients, 100 * _ENTANGLED):
                return False
    return True


def _degenerate(terrain: Terrain, bottom: Valley, names: Sequence[str]) -> FitError:
    """The model is sound, but these data push it to a limit in which it loses a parameter."""
    failure = f"the data cannot determine {listing(names)}"
    for name, value in bottom.values.items():
        ordinary = name not in terrain.roles.positions | terrain.roles.steep
        if name in names and ordinary and abs(value) > 100 * terrain.typical(name)[1]:
            cause = f"{name} runs away: the fit keeps improving as it grows"
            return FitError(f"{cause}, so {failure}; fix it, or choose a simpler model")
    cause = "the fit runs away to a limit of the model, such as a spike, a step or a straight line"
    return FitError(f"{failure}: {cause}; fix a parameter, or choose a simpler model")


@np.errstate(all="ignore")
def refit_nonlinear(fit: Fit, sample: Sample, progress: Progress) -> Fit:
    """The same model on other rows, in the same valley."""
    terrain = Terrain(fit.form, sample, progress)
    return _fit(terrain, _bottom(terrain, [fit.values]))


@np.errstate(all="ignore")
def settle_nonlinear(
    model: Model, sample: Sample, values: Values, auto: Sequence[str], progress: Progress
) -> dict[str, float]:
    """The auto parameters at the bottom of the valley of `values`, or of the best one if some are missing."""
    held = {name: values.get(name, 1.0) for name in model.parameters if name not in auto}
    terrain = Terrain(Form(model, held, sample, progress), sample, progress)
    complete = all(name in values for name in terrain.whole.names)
    bottom = terrain.bottom(values) if complete else None
    if bottom is None and (valleys := explore(terrain, from_start(terrain, values))):
        bottom = terrain.bottom(conventional(terrain, valleys[0].values))
    if bottom is None or not all(map(math.isfinite, bottom.local.coefficients)):
        return {}
    plain = terrain.form.exact_plain(bottom.local.coefficients[: len(terrain.form.plain)])
    found = {name: to_float(value) for name, value in plain.items() if name not in terrain.form.idle}
    return found | terrain.shaping_values(bottom)
