"""Error bars on both axes: each row's distance from the curve is measured in its own bars."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.objectives.error_bars import SIGMA, WeightedLeastSquares
from handfit.fitting.objectives.objective import Residuals, Role
from handfit.fitting.sample import Curve, Sample

_STEPS = 30
_NEAR = 1e-4  # in x's bars: how far apart a slope is measured
_SETTLED = 1e-5


@dataclass(frozen=True, eq=False)
class _Feet:
    """The point of the curve that is nearest to each row."""

    shift: Floats  # from the row's x
    height: Floats
    slope: Floats
    distance: Floats  # squared


@dataclass(frozen=True)
class OrthogonalDistance(WeightedLeastSquares):
    kind = "errors-in-x"
    roles = (
        SIGMA,
        Role(
            "x_sigma",
            "Error bars on x",
            "Error bars on x, besides those on y.",
            "A column, or an expression, in the units of x.",
            axis="x",
        ),
    )
    about = "columns give the errors of y and of x: orthogonal distance"
    has_fixed_weights = False
    moves_x = True

    x_sigma: str = ""

    @property
    def method(self) -> str:
        return f"orthogonal distance, with errors {self.sigma} in y and {self.x_sigma} in x"

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        yield from super().faults(sample)
        yield sample.given["x_sigma"] < 0, f"An error in x cannot be negative, but {self.x_sigma} is"

    @np.errstate(all="ignore")
    def residuals(self, sample: Sample, curve: Curve) -> Residuals:
        fitted, feet = curve(sample.variables), _feet(sample, curve)
        above = sample.y - feet.height + feet.slope * feet.shift
        return Residuals(fitted, sample.y - fitted, np.copysign(np.sqrt(feet.distance), above))

    @np.errstate(all="ignore")
    def working(self, sample: Sample, curve: Curve) -> Sample:
        """Each row moves along the curve's tangent to its foot, and takes the effective variance there."""
        assert sample.sigma is not None
        feet, ((key, x),) = _feet(sample, curve), sample.variables.items()
        sigma = np.hypot(sample.sigma, feet.slope * sample.given["x_sigma"])
        return Sample({key: x + feet.shift}, sample.y + feet.slope * feet.shift, sigma)

    def stand_in(self, sample: Sample) -> Sample:
        assert sample.sigma is not None
        (x,) = sample.variables.values()
        slope = float(np.ptp(sample.y)) / (float(np.ptp(x)) or 1.0)
        return replace(sample, sigma=np.hypot(sample.sigma, slope * sample.given["x_sigma"]))


def _feet(sample: Sample, curve: Curve) -> _Feet:
    """Gauss-Newton steps along x for every row at once, each halved until it brings its row nearer."""
    ((key, x),), x_sigma = sample.variables.items(), sample.given["x_sigma"]
    assert sample.sigma is not None
    y_sigma, x_unit = sample.sigma, np.where(x_sigma > 0, x_sigma, 1.0)

    def at(shift: Floats) -> _Feet:
        here = x + shift
        beside = here + _NEAR * x_sigma
        height = curve({key: here})
        slope = np.nan_to_num((curve({key: beside}) - height) / (beside - here), nan=0, posinf=0, neginf=0)
        return _Feet(shift, height, slope, ((sample.y - height) / y_sigma) ** 2 + (shift / x_unit) ** 2)

    def step_from(feet: _Feet) -> Floats:
        lean = feet.slope * x_sigma / y_sigma
        above = (sample.y - feet.height + feet.slope * feet.shift) / y_sigma
        return np.nan_to_num(
            x_sigma * lean * above / (1 + lean * lean) - feet.shift, nan=0, posinf=0, neginf=0
        )

    feet = at(np.zeros(x.shape))
    step = step_from(feet)
    # A row at the very start of the curve, as at time 0, has no foot before that. Its x counts as exact.
    if (is_at_end := np.isnan(curve({key: x + np.sign(step) * _NEAR * x_sigma}))).any():
        x_sigma = np.where(is_at_end, 0.0, x_sigma)
        feet = at(np.zeros(x.shape))
        step = step_from(feet)
    for _ in range(_STEPS):
        if (np.abs(step) <= _SETTLED * x_sigma).all():
            break
        trial = at(feet.shift + step)
        nearer = trial.distance <= feet.distance
        feet = _Feet(
            *(
                np.where(nearer, new, old)
                for new, old in zip(vars(trial).values(), vars(feet).values(), strict=True)
            )
        )
        step = np.where(nearer, step_from(feet), step / 4)
    return feet
