"""From a point to the nearest minimum, by Levenberg-Marquardt with a trust region, after Moré (1978)."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.linear.qr import lengths, pseudo_inverse
from handfit.fitting.sample import Sample, length, squared_length
from handfit.fitting.search.variable_projection import Linearisation, VariableProjection
from handfit.model import Values
from handfit.progress import Progress

_ROUNDING = 1e-15
_DAMPING_STEPS = 10
_FINISHING_STEPS = 25


@dataclass(frozen=True)
class Effort:
    tolerance: float
    evaluations: int


SCOUTING = Effort(1e-6, 40)
FOLLOWING = Effort(1e-9, 120)
THOROUGH = Effort(1e-12, 400)
ON_MANY_ROWS = Effort(1e-9, 40)


@dataclass(frozen=True, eq=False)
class Minimum:
    values: Values
    local: Linearisation

    @property
    def loss(self) -> float:
        return self.local.loss

    def step(self) -> tuple[Floats, float]:
        """The Gauss-Newton step from here, and how much loss it promises to remove."""
        step = -pseudo_inverse(self.local.jacobian) @ self.local.residuals
        return step, squared_length(self.local.jacobian @ step)


def descend(
    projection: VariableProjection,
    rows: Sample,
    start: Values,
    effort: Effort,
    progress: Progress,
    *,
    logarithmic: Collection[str] = (),
    held: Collection[str] = (),
) -> Minimum | None:
    """None if the model is undefined at the start. The `logarithmic` parameters move by ratios."""
    if (local := projection.linearise(rows, start, progress)) is None:
        return None
    here = Minimum({name: start[name] for name in projection.names}, local)
    moving = [index for index, name in enumerate(projection.names) if name not in held]
    names = [projection.names[index] for index in moving]
    by_ratio = np.array([name in logarithmic and start[name] != 0 for name in names])
    # A step is measured by how far its parts move the residuals, so no parameter's units matter.
    scales, radius = np.zeros(len(names)), math.sqrt(here.loss)
    for _ in range(effort.evaluations if names else 0):
        point = np.array([here.values[name] for name in names], dtype=float)
        jacobian = here.local.jacobian[:, moving] * np.where(by_ratio, point, 1.0)
        scales = np.maximum(scales, lengths(jacobian))
        if not here.loss or not 0 < scales.max() < math.inf:
            break
        units = np.where(scales > 0, scales, 1.0)
        scaled, promise, is_damped = _step_within(jacobian / units, here.local.residuals, radius)
        target = np.where(by_ratio, point * np.exp(scaled / units), point + scaled / units)
        if (target == point).all():
            break
        values = {**here.values, **dict(zip(names, target.tolist(), strict=True))}
        local = projection.linearise(rows, values, progress) if np.isfinite(target).all() else None
        gain, enough = here.loss - local.loss if local else -math.inf, effort.tolerance * here.loss
        if gain <= promise / 4:
            radius = (0.1 if gain < -2 * here.loss else 0.4) * min(radius, length(scaled))
        elif gain >= 0.75 * promise or not is_damped:
            radius = 2 * length(scaled)
        if local and gain > 0:
            here = Minimum(values, local)
        if promise <= _ROUNDING * here.loss or (max(abs(gain), promise) <= enough and gain <= 2 * promise):
            break
    return here


def _step_within(jacobian: Floats, residuals: Floats, radius: float) -> tuple[Floats, float, bool]:
    """The best step of about this length or less, the loss it promises to remove, and whether it is damped."""
    rotation, strengths, directions = np.linalg.svd(jacobian, full_matrices=False)
    kept = strengths > _ROUNDING * strengths[0]
    targets, strengths, damping = -(residuals @ rotation)[kept], strengths[kept], 0.0
    for _ in range(_DAMPING_STEPS):
        curvatures = strengths**2 + damping
        parts = strengths * targets / curvatures
        if (size := length(parts)) <= 1.1 * radius or not radius:
            break
        # Newton's step on 1/size, which is nearly linear in the damping.
        damping += (size / radius - 1) / float((parts / size) ** 2 @ (1 / curvatures))
    change = strengths * parts
    return parts @ directions[kept], float(change @ (2 * targets - change)), damping > 0


def finish(
    projection: VariableProjection, rows: Sample, minimum: Minimum, enough: float, progress: Progress
) -> Minimum:
    """Gauss-Newton steps until one promises less than the share `enough` of the loss.

    The loss stops changing once the values have half their digits, so a descent, which watches it,
    cannot find the rest. The gradient still can.
    """
    step, promise = minimum.step()
    for _ in range(_FINISHING_STEPS):
        if promise <= enough * minimum.loss:
            break
        values = {
            name: minimum.values[name] + float(s) for name, s in zip(projection.names, step, strict=True)
        }
        local = projection.linearise(rows, values, progress)
        if local is None or local.loss > minimum.loss * (1 + 1e-9):
            break
        moved = Minimum(values, local)
        step, next_promise = moved.step()
        if not next_promise < promise:
            break
        minimum, promise = moved, next_promise
    return minimum
