"""From a point to the nearest minimum, by MINPACK's Levenberg-Marquardt."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.optimize import leastsq

from handfit.arrays import Floats
from handfit.fitting.linear.qr import pseudo_inverse
from handfit.fitting.sample import Sample, squared_length
from handfit.fitting.search.variable_projection import Linearisation, VariableProjection
from handfit.model import Values
from handfit.progress import Progress

_UNDEFINED = 1e10
"""The residual given to the optimiser where the model is undefined, against 1 at the start."""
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
    first = projection.linearise(rows, start, progress)
    moving = [index for index, name in enumerate(projection.names) if name not in held]
    if first is None:
        return None
    best = Minimum({name: start[name] for name in projection.names}, first)
    if not moving or not first.loss:
        return best
    names = [projection.names[index] for index in moving]
    origin = np.array([start[name] for name in names], dtype=float)
    by_ratio = np.array([name in logarithmic for name in names]) & (origin != 0)
    # The optimiser starts at zero, so that its tolerances mean the same for a peak at 656 as for one at 0.
    units, size = np.where(origin == 0, 1.0, origin), math.sqrt(first.loss)
    height = max(len(first.residuals), len(names))
    latest: tuple[bytes, Floats, Linearisation | None] = (np.zeros(len(names)).tobytes(), origin, first)

    def visit(z: Floats) -> tuple[Floats, Linearisation | None]:
        nonlocal latest, best
        if z.tobytes() != latest[0]:
            point = np.where(by_ratio, origin * np.exp(z), origin + units * z)
            values = {**best.values, **dict(zip(names, point.tolist(), strict=True))}
            local = projection.linearise(rows, values, progress) if np.isfinite(point).all() else None
            latest = z.tobytes(), point, local
            if local and local.loss < best.loss:
                best = Minimum(values, local)
        return latest[1:]

    def residuals(z: Floats) -> Floats:
        local, padded = visit(z)[1], np.zeros(height)
        padded[: len(first.residuals)] = local.residuals / size if local else _UNDEFINED
        return padded

    def jacobian(z: Floats) -> Floats:
        (point, local), padded = visit(z), np.zeros((height, len(names)))
        if local:
            padded[: len(first.residuals)] = local.jacobian[:, moving] * (
                np.where(by_ratio, point, units) / size
            )
        return padded

    leastsq(
        residuals,
        np.zeros(len(names)),
        Dfun=jacobian,
        full_output=True,
        factor=1.0,
        ftol=effort.tolerance,
        xtol=1e-12,
        maxfev=effort.evaluations,
    )
    return best


def finish(
    projection: VariableProjection, rows: Sample, minimum: Minimum, enough: float, progress: Progress
) -> Minimum:
    """Gauss-Newton steps until one promises less than the share `enough` of the loss.

    The loss stops changing once the values have half their digits, so the optimiser, which watches it,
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
