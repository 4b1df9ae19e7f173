"""Counts of independent events: the Poisson likelihood."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.objectives.likelihood import Discrete, are_fractional, divergence, floored, mid_quantile
from handfit.fitting.objectives.objective import UNKNOWN, Given
from handfit.fitting.sample import Curve, Sample


@dataclass(frozen=True)
class Counts(Discrete):
    kind = noise = "counts"
    about = "y counts events, and empty bins count too: Poisson"
    mean_range = (0.0, math.inf)
    curve_must = "be positive, as a mean count is,"

    @property
    def method(self) -> str:
        return "maximum Poisson likelihood, with y as a count"

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        yield sample.y < 0, "A count cannot be negative, but y is"
        yield are_fractional(sample.y), "A count is a whole number, not a rate or a mean, but y is not whole"

    def sigma_at(self, sample: Sample, mean: Floats) -> Floats:
        return floored(np.sqrt(mean))

    def deviance(self, sample: Sample, mean: Floats) -> Floats:
        return 2 * divergence(sample.y, mean)

    def stand_in(self, sample: Sample) -> Sample:
        return replace(sample, sigma=np.sqrt(sample.y + 3))  # the 3 keeps empty bins from pulling it down

    def degenerate(self, sample: Sample, curve: Curve, free: int) -> tuple[str, list[int]] | None:
        if not sample.y.any():
            return "every count is 0, so the mean cannot be positive: count for longer", []
        return None

    def reading_sigma(self, fitted: Floats, given: Given = UNKNOWN) -> Floats | None:
        return np.sqrt(np.maximum(fitted, 0))

    def reading_quantile(self, fitted: Floats, z: Floats, noise: float, readings: Sequence[Given]) -> Floats:
        """Clumped counts are taken as a Poisson number of clumps."""
        from scipy.special import pdtrik

        clumps = len(readings) * fitted / noise**2
        return (
            mid_quantile(lambda share: pdtrik(share, np.minimum(clumps, 1e6)), z, clumps)
            * noise**2
            / len(readings)
        )

    def tails(self, sample: Sample, mean: Floats) -> tuple[Floats, Floats]:
        from scipy.special import pdtr, pdtrc

        return np.where(sample.y > 0, pdtr(sample.y - 1, mean), 0.0), pdtrc(sample.y, mean)

    def pearson_variance(self, sample: Sample, mean: Floats) -> Floats:
        return 2 + 1 / mean

    def saturated(self, sample: Sample) -> float:
        from scipy.special import gammaln, xlogy

        return -2 * float((xlogy(sample.y, sample.y) - sample.y - gammaln(sample.y + 1)).sum())
