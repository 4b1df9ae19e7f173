"""What noise models have in common whose variance follows from the mean, as in a generalised linear model."""

import math
from dataclasses import dataclass, replace

import numpy as np

from handfit.arrays import Floats
from handfit.digits import number
from handfit.fitting.objectives.objective import KNOWN_SCALE, Objective, Scale, Scatter
from handfit.fitting.sample import Curve, Sample, length

_LEAST_SIGMA = 1e-6  # a mean at the edge of its range has no variance, and would weigh without end


@dataclass(frozen=True)
class Likelihood(Objective):
    loss_label = "deviance"
    loss_field = "deviance"
    has_fixed_weights = False

    def sigma_at(self, sample: Sample, mean: Floats) -> Floats:
        raise NotImplementedError

    def deviance(self, sample: Sample, mean: Floats) -> Floats:
        """Of each row; NaN where the mean is out of range."""
        raise NotImplementedError

    def overall_mean(self, sample: Sample) -> float:
        return sample.mean

    def standardised(self, sample: Sample, fitted: Floats, raw: Floats) -> Floats:
        return np.copysign(np.sqrt(self.deviance(sample, fitted)), raw)

    @np.errstate(all="ignore")
    def working(self, sample: Sample, curve: Curve) -> Sample:
        return replace(sample, sigma=self.sigma_at(sample, curve(sample.variables)))

    def error_bars(self, sample: Sample, curve: Curve, noise: float) -> Floats | None:
        sigma = self.working(sample, curve).sigma
        return None if sigma is None else noise * sigma

    def unit(self, sample: Sample) -> float:
        return 1.0

    def baseline(self, sample: Sample) -> float:
        mean = self.overall_mean(sample)

        def of(rows: Sample) -> float:
            return length(self.residuals(rows, lambda _: np.full(len(rows), mean)).standardised)

        return math.hypot(*map(of, sample.chunks()))


@dataclass(frozen=True)
class Discrete(Likelihood):
    """Whole numbers, whose distribution fixes the scale unless they clearly scatter more."""

    def tails(self, sample: Sample, mean: Floats) -> tuple[Floats, Floats]:
        """The chances of less than each y, and of more."""
        raise NotImplementedError

    def pearson_variance(self, sample: Sample, mean: Floats) -> Floats:
        """Of each row's squared Pearson residual."""
        raise NotImplementedError

    def saturated(self, sample: Sample) -> float:
        """Minus twice the log likelihood of a curve through every row."""
        raise NotImplementedError

    @np.errstate(all="ignore")
    def scatter(self, sample: Sample, curve: Curve, root_loss: float, df: int) -> Scatter:
        # Rows that expect next to nothing would swamp the variance, though they hardly ever add to X².
        each = (
            np.fmin(self.pearson_variance(rows, curve(rows.variables)), 100).sum() for rows in sample.chunks()
        )
        excess = max(float(sum(each)) / (2 * len(sample)), 1.0)
        return replace(super().scatter(sample, curve, root_loss, df), excess=excess)

    def scale(self, scatter: Scatter) -> Scale:
        return super().scale(scatter) if scatter.is_too_wide else KNOWN_SCALE

    def information(self, sample: Sample, curve: Curve, root_loss: float, scale: Scale) -> float:
        return self.saturated(sample) + root_loss * root_loss

    @np.errstate(all="ignore")
    def normal_scores(self, sample: Sample, curve: Curve) -> Floats:
        """Dunn and Smyth's quantile residuals, which seeded noise spreads over each whole number's chance."""
        from scipy.special import ndtri

        below, above = self.tails(sample, np.clip(curve(sample.variables), *self.mean_range))
        own, luck = (
            np.maximum(1 - below - above, 0),
            np.random.default_rng(0).uniform(0.001, 0.999, len(sample)),
        )
        scores = np.where(below < above, ndtri(below + luck * own), -ndtri(above + (1 - luck) * own))
        # Far out the chances run out of digits, and the deviance says the same.
        far = self.residuals(sample, curve).standardised
        return np.where(np.abs(far) > 6, far, scores)

    def check_scale(self, scatter: Scatter) -> str:
        if not scatter.is_too_wide:
            return ""
        return (
            f"The scatter is {number(scatter.ratio, 2)} times what independent events would give, so the "
            "errors are scaled up to match. Events may come in clumps, or the model may leave out a cause."
        )

    def remark(self, scatter: Scatter) -> str:
        ratio = number(scatter.ratio**2, 3)
        return f"Pearson's X² per degree of freedom is {ratio}; independent events give about 1."


def floored(sigma: Floats) -> Floats:
    return np.maximum(sigma, _LEAST_SIGMA)


def divergence(y: Floats, mean: Floats) -> Floats:
    """y*log(y/mean) - y + mean: half a count's deviance. NaN for a negative mean."""
    excess = (y - mean) / mean
    inside = np.where(y > 0, y * np.log1p(excess) - (y - mean), mean)
    return np.where(mean >= 0, np.maximum(inside, 0), np.nan)


@np.errstate(all="ignore")
def are_fractional(values: Floats) -> np.ndarray:
    return np.asarray(np.abs(values - np.round(values)) > 1e-9 * np.maximum(np.abs(values), 1))
