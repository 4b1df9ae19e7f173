"""From points to their nearest minima, by Levenberg-Marquardt with a trust region, after Moré (1978)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.curbs import toll
from handfit.fitting.linear.qr import lengths, pseudo_inverse
from handfit.fitting.sample import squared_length
from handfit.fitting.search.variable_projection import Linearisations
from handfit.model import Values

_ROUNDING = 1e-15
_DAMPING_STEPS = 10
_LAP = 20


class Effort(NamedTuple):
    tolerance: float  # a gain that is not worth another step, as a share of the loss
    steps: int
    slide: float = 0.0  # in variances: a point that gains less in a lap of steps only slides along a trough


STAYING = Effort(0, 0)
SCOUTING = Effort(1e-6, 40)
FOLLOWING = Effort(1e-9, 120, 0.01)
DEEPENING = Effort(1e-12, 400, 0.01)
THOROUGH = Effort(1e-12, 400)
ON_MANY_ROWS = Effort(1e-9, 40)


@dataclass(frozen=True, eq=False)
class Minimum:
    """Values of the searched parameters, at which the linear ones are solved.

    It is one of `Linearisations`.
    """

    values: Values
    loss: float
    residuals: Floats
    jacobian: Floats
    coefficients: Floats

    def step(self) -> tuple[Floats, float]:
        """The Gauss-Newton step from here, and how much loss it promises to remove."""
        step = -pseudo_inverse(self.jacobian) @ self.residuals
        return step, squared_length(self.jacobian @ step)

    @property
    def promised_loss(self) -> float:
        """After that step. It foresees the depth of the minimum for the cost of one pass over the rows."""
        return self.loss - self.step()[1]


def minima_among(found: Linearisations, names: Sequence[str]) -> list[Minimum]:
    """Those at which the model is defined."""
    return [
        Minimum(dict(zip(names, point.tolist(), strict=True)), float(loss), residuals, jacobian, coefficients)
        for point, loss, residuals, jacobian, coefficients, *_ in zip(*found, strict=True)
        if loss < np.inf
    ]


def descend(
    linearise: Callable[[Floats], Linearisations],
    starts: Floats,
    effort: Effort,
    moves: Mask,
    by_ratio: Mask,
    horizons: Floats,
) -> Linearisations:
    """All the starts take their steps together. The other arrays are of the parameters.

    One with a finite horizon moves by the angle atan(value/horizon): as itself when small, and as its
    reciprocal when large. So a constant such as km passes through infinity in a step, where the loss goes on
    falling, instead of doubling for as long as the steps last.
    """
    here = linearise(starts.copy())
    by_ratio, horizons = (by_ratio & (starts != 0))[:, moves], horizons[moves]
    # A step is measured by how far its parts move the residuals, so no parameter's units matter.
    scales, radii = np.zeros(by_ratio.shape), np.sqrt(here.losses)
    going = np.flatnonzero((here.losses > 0) & (here.losses < np.inf) & moves.any())
    lap_ago = np.full(len(starts), np.inf)
    for step in range(effort.steps):
        if step % _LAP == 0:
            going = going[(lap_ago - here.losses >= effort.slide * here.variances)[going]]
            lap_ago = here.losses.copy()
        if not len(going):
            break
        targets, losses, is_ratio = here.points[going], here.losses[going], by_ratio[going]
        points = targets[:, moves]
        tangents = points / horizons
        jacobians = here.jacobians[going][..., moves] * np.where(is_ratio, points, 1 + tangents**2)[:, None]
        scales[going] = units = np.maximum(scales[going], lengths(jacobians, axis=1))
        jacobians /= np.where(units > 0, units, 1.0)[:, None]
        jacobians[~np.isfinite(jacobians)] = 0.0
        scaled, promises, is_damped = _steps_within(jacobians, here.residuals[going], radii[going])
        steps = np.where(units > 0, scaled / units, 0.0)
        targets[:, moves] = np.where(
            is_ratio, points * np.exp(steps), (points + steps) / (1 - tangents * steps / horizons)
        )

        trial = linearise(targets)
        gains, sizes = losses - trial.losses, lengths(scaled, axis=1)
        gains -= here.variances[going] * toll(here.felt[going], trial.coefficients)
        is_better = gains > 0
        for own, new in zip(here, trial, strict=True):
            own[going[is_better]] = new[is_better]
        shrunk = np.where(gains < -2 * losses, 0.1, 0.4) * np.minimum(radii[going], sizes)
        trusted = np.where((gains >= 0.75 * promises) | ~is_damped, 2 * sizes, radii[going])
        radii[going] = np.where(gains <= promises / 4, shrunk, trusted)
        is_slight = (np.maximum(np.abs(gains), promises) <= effort.tolerance * losses) & (
            gains <= 2 * promises
        )
        is_lost_in_rounding = (targets[:, moves] == points).all(axis=1) | ~(promises > _ROUNDING * losses)
        going = going[~(is_slight | is_lost_in_rounding)]
    return here


def _steps_within(jacobians: Floats, residuals: Floats, radii: Floats) -> tuple[Floats, Floats, Mask]:
    """The best steps of about these lengths or less, the loss that each promises to remove, and if it is
    damped.
    """
    rotations, strengths, directions = np.linalg.svd(jacobians, full_matrices=False)
    is_kept = strengths > _ROUNDING * strengths[:, :1]
    strengths, wanted = np.where(is_kept, strengths, 1.0), -np.vecmat(residuals, rotations) * is_kept
    damping = np.zeros(len(radii))
    for _ in range(_DAMPING_STEPS):
        curvatures = strengths**2 + damping[:, None]
        parts = strengths * wanted / curvatures
        sizes = lengths(parts, axis=1)
        if not (is_long := sizes > 1.1 * radii).any():
            break
        # Newton's step on 1/size, which is nearly linear in the damping.
        slopes = ((parts / sizes[:, None]) ** 2 / curvatures).sum(axis=1)
        damping += np.where(is_long, (sizes / radii - 1) / slopes, 0.0)
    changes = strengths * parts
    return np.vecmat(parts, directions), np.vecdot(changes, 2 * wanted - changes), damping > 0
