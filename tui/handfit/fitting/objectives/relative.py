"""Scatter in proportion to the curve. Weighting by 1/ŷ² until it settles minimises the gamma deviance."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.objectives.likelihood import Likelihood
from handfit.fitting.objectives.objective import UNKNOWN, Given
from handfit.fitting.objectives.scale import Scale, Scatter
from handfit.fitting.sample import Curve, Sample
from handfit.notes import Note, Severity

_WRONG_SIGN = 3.0
_NEAR_ZERO = 0.05  # of the curve's greatest height


@dataclass(frozen=True)
class Relative(Likelihood):
    kind = noise = residual_kind = "relative"
    about = "the scatter is a share of y, as in most assays: weights 1/ŷ²"
    curve_must = "keep clear of zero, where it would have no scatter,"

    @property
    def method(self) -> str:
        return "least squares with weights 1/ŷ², for a scatter in proportion to the curve"

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        yield sample.y == 0, "A y of 0 has no relative error, but y is 0"

    def sigma_at(self, sample: Sample, mean: Floats) -> Floats:
        return np.abs(mean)

    def deviance(self, sample: Sample, mean: Floats) -> Floats:
        """A reading that noise has taken across zero has the same slope, raised to be positive."""
        ratio = sample.y / mean
        same_sign = np.maximum(ratio - 1 - np.log(ratio), 0)
        return 2 * np.where(ratio > 0, same_sign, ratio - np.log(-ratio) + _WRONG_SIGN)

    def stand_in(self, sample: Sample) -> Sample:
        sizes = np.abs(sample.y)
        return replace(sample, sigma=np.hypot(sizes, np.quantile(sizes, 0.1)))

    def information(self, sample: Sample, curve: Curve, root_loss: float, scale: Scale) -> float:
        """That of normal noise with these weights, so that it compares with least squares."""
        pearson = (scale.noise or math.nan) * math.sqrt(scale.df or 0)
        return super().information(self.working(sample, curve), curve, pearson, scale)

    def reading_sigma(self, fitted: Floats, given: Given = UNKNOWN) -> Floats | None:
        return np.abs(fitted)

    def reading_quantile(self, fitted: Floats, z: Floats, noise: float, readings: Sequence[Given]) -> Floats:
        """Of the gamma distribution, so it has the sign of the curve."""
        from scipy.special import gammaincinv, ndtr

        shape = len(readings) / max(noise * noise, 1e-15)
        return np.asarray(fitted * gammaincinv(shape, ndtr(z * np.sign(fitted))) / shape)

    def notes(self, sample: Sample, curve: Curve, scatter: Scatter) -> Iterator[Note]:
        heights = np.abs(fitted := curve(sample.variables))
        if ((sample.y * fitted < 0) & (heights < _NEAR_ZERO * heights.max())).any():
            yield Note(
                "spread",
                Severity.CHECK,
                "Readings lie on both sides of 0, so their scatter is no share of y and the errors are off.",
                remedy="If you subtracted a blank, fit the raw readings instead, or leave out those near 0.",
            )
        if scatter.df:
            finding = "A typical row misses the curve by {ratio:%} of its height."
            yield Note("scatter", Severity.REMARK, finding, {"ratio": scatter.ratio})
