"""An MM estimate: Tukey's bisquare at 95% efficiency, on a scale that outliers cannot inflate."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.objectives.error_bars import SIGMA, unusable_bars
from handfit.fitting.objectives.objective import UNKNOWN, Given, Objective, StandardForm
from handfit.fitting.objectives.scale import Scale, Scatter
from handfit.fitting.sample import Curve, Sample, length
from handfit.notes import Note, Severity

_TUNING = 4.685061  # in scales: a row this far off has no weight
_DISCOUNTED = 0.1
_UNSTEADINESS = 2.0  # gave 95% coverage in simulations of 6 to 48 rows and 2 to 6 parameters
# Means over normal noise, of the weight, of the slope of psi and of its square.
_MEAN_WEIGHT, _MEAN_SLOPE, _MEAN_SQUARE = 0.9151097, 0.7577814, 0.6044555


@dataclass(frozen=True)
class Robust(Objective):
    """As chosen. It measures nothing until `solving.s_estimate` has found its scale."""

    kind = noise = "robust"
    about = "a few rows may be wild, and are discounted: MM estimate"
    loss_label = "robust SS"
    loss_field = "robust_ss"
    has_fixed_weights = False
    learns_scale = discounts_rows = True
    roles = (SIGMA._replace(need="optional"),)

    sigma: str = ""  # optional, as relative weights

    @property
    def method(self) -> str:
        weights = f", with {self.sigma} as relative error bars" if self.sigma else ""
        return f"a robust MM estimate (bisquare, 95% efficiency) that discounts wild rows{weights}"

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        return unusable_bars(sample, self.sigma)

    def working(self, sample: Sample, curve: Curve) -> Sample:
        raise TypeError("use the objective of the fit, which has a scale")

    def scaled(self, sample: Sample, residuals: Floats, s: float) -> "ScaledRobust":
        """From the S estimate: its weighted residuals, and their scale.

        That is 0 if most rows lie exactly on the curve, and would give every other curve a loss of 0 too.
        The same fit then comes of any scale that gives no weight to the other rows, so a wide one stands in.
        """
        sizes = np.abs(sample.weigh(sample.y))
        rounding = 1e-13 * float(np.median(sizes) or sizes.max())
        if s > rounding:
            return ScaledRobust(self.sigma, s)
        misses = np.abs(residuals[np.abs(residuals) > 1e4 * rounding])
        reach = misses.min() / 2 if len(misses) else 2 * _TUNING * sizes.max()
        return ScaledRobust(self.sigma, float(reach) / _TUNING or 1.0, is_stand_in=True)


@dataclass(frozen=True)
class ScaledRobust(Robust):
    s: float = 1.0  # the S estimate of the weighted residuals' scale
    is_stand_in: bool = False  # for an estimate of 0

    def standardised(self, sample: Sample, fitted: Floats, raw: Floats) -> Floats:
        """Like the residual while that is small, and never beyond a ceiling."""
        near = self._nearness(sample, raw)
        return self.s * _TUNING * near * np.sqrt(1 - near**2 + near**4 / 3)

    @np.errstate(all="ignore")
    def working(self, sample: Sample, curve: Curve) -> Sample:
        """Reweighting, lightened to the curvature of the loss, with longer residuals to match."""
        fitted, lighter = curve(sample.variables), _MEAN_SLOPE / _MEAN_WEIGHT
        room = 1 - self._nearness(sample, raw := sample.y - fitted) ** 2
        sigma = (1.0 if sample.sigma is None else sample.sigma) / (
            math.sqrt(lighter) * np.maximum(room, 1e-9)
        )
        return Sample(sample.variables, fitted + np.where(room > 0, raw / lighter, 0.0), sigma)

    def standard_form(self, sample: Sample) -> StandardForm:
        sigma = np.full(len(sample), self.s) if sample.sigma is None else self.s * sample.sigma
        return StandardForm(ScaledRobust(self.sigma), replace(sample, sigma=sigma), self.s)

    def unit(self, sample: Sample) -> float:
        return self.s

    def baseline(self, sample: Sample) -> float:
        rows = sample.thinned(1_000)
        level = float(np.median(rows.y))
        for _ in range(10):
            weights = rows.weights() * (1 - self._nearness(rows, rows.y - level) ** 2) ** 2
            level += float(weights @ (rows.y - level)) / (float(weights.sum()) or 1.0)
        return math.hypot(
            *(length(self.standardised(rows, rows.y, rows.y - level)) for rows in sample.chunks())
        )

    def scatter(self, sample: Sample, curve: Curve, root_loss: float, df: int) -> Scatter:
        """Huber's variance of an M estimate, with his correction for few rows."""
        near = np.concatenate(
            [self._nearness(rows, rows.y - curve(rows.variables)) for rows in sample.chunks()]
        )
        room = 1 - near**2
        slopes, weight = room * (1 - 5 * near**2), float((room**2).mean())
        slope = max(float(slopes.mean()), 0.05)
        correction = 1 + (1 - df / len(near)) * float(slopes.var()) / slope**2
        size = self.s * _TUNING * length(near * room**2) / slope * correction
        excess = 1 + _UNSTEADINESS * df * (1 - df / len(near)) ** 2
        return Scatter(size * math.sqrt(weight * _MEAN_SLOPE / _MEAN_WEIGHT), df, excess)

    def scale(self, scatter: Scatter) -> Scale:
        """With few rows to a parameter, some fit closely by chance and sound ones are discounted.

        So the scatter is less sure than its degrees of freedom say.
        """
        return super().scale(scatter)._replace(df=scatter.df and max(round(scatter.df / scatter.excess), 1))

    def reading_sigma(self, fitted: Floats, given: Given = UNKNOWN) -> Floats | None:
        sigma = given.get("sigma") if self.sigma else 1.0
        return None if sigma is None else np.full_like(fitted, sigma * math.sqrt(_MEAN_SLOPE / _MEAN_SQUARE))

    def normal_scores(self, sample: Sample, curve: Curve) -> Floats:
        return sample.weigh(sample.y - curve(sample.variables))

    def discounted(self, sample: Sample, curve: Curve) -> Mask | None:
        return (1 - self._nearness(sample, sample.y - curve(sample.variables)) ** 2) ** 2 < _DISCOUNTED

    def scaled(self, sample: Sample, residuals: Floats, s: float) -> "ScaledRobust":
        return self

    def notes(self, sample: Sample, curve: Curve, scatter: Scatter) -> Iterator[Note]:
        if self.is_stand_in:
            finding = "Most rows lie exactly on the curve, so the robust scale of the residuals is 0."
        else:
            finding = "The robust scale of the residuals, which wild rows cannot inflate, is {s:4}."
        yield Note("scatter", Severity.REMARK, finding, {"s": 0.0 if self.is_stand_in else self.s})

    @np.errstate(all="ignore")
    def _nearness(self, sample: Sample, raw: Floats) -> Floats:
        """The residual as a share of the distance at which its weight ends, from -1 to 1."""
        return np.clip(sample.weigh(raw) / (self.s * _TUNING), -1, 1)
