"""How well a curve matches rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats
from handfit.fit.sample import Sample, chunk_slices, plain_mean, squared_length


@dataclass(frozen=True)
class Scores:
    n: int
    sse: float | None
    """None when the curve is undefined at a row, or overflows."""
    chi2: float | None
    bias: float | None
    sst: float

    @property
    def r2(self) -> float | None:
        return None if self.sse is None or not 0 < self.sst < math.inf else finite(1 - self.sse / self.sst)

    @property
    def rmse(self) -> float | None:
        return self.s(0)

    @property
    def loss(self) -> float | None:
        """What least squares minimises."""
        return self.sse if self.chi2 is None else self.chi2

    def s(self, free: int) -> float | None:
        return None if self.sse is None or self.n <= free else math.sqrt(self.sse / (self.n - free))


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def scores_from_sums(n: int, sse: float, chi2: float | None, overshoot: float, sst: float) -> Scores:
    if not (n and math.isfinite(sse) and math.isfinite(chi2 or 0.0)):
        return Scores(n, None, None, None, sst)
    return Scores(n, sse, chi2, overshoot / n, sst)


def score(sample: Sample, predicted: Floats) -> Scores:
    return score_chunks(sample, (predicted[rows] for rows in chunk_slices(len(sample))))


@np.errstate(all="ignore")
def score_chunks(sample: Sample, predictions: Iterable[Floats]) -> Scores:
    """As `score`, from one prediction for each of the sample's chunks."""
    sse = chi2 = overshoot = 0.0
    for rows, predicted in zip(chunk_slices(len(sample)), predictions, strict=True):
        errors = predicted - sample.y[rows]
        sse += squared_length(errors)
        overshoot += float(errors.sum())
        if sample.sigma is not None:
            chi2 += squared_length(errors / sample.sigma[rows])
    return scores_from_sums(len(sample), sse, None if sample.sigma is None else chi2, overshoot, sample.sst)


@np.errstate(all="ignore")
def correlation(x: Floats, y: Floats) -> float | None:
    """Pearson's r; None unless both vary."""
    x_mean, y_mean = plain_mean(x), plain_mean(y)
    sums = np.zeros(3)
    for rows in chunk_slices(len(x)):
        dx, dy = x[rows] - x_mean, y[rows] - y_mean
        sums += dx @ dy, dx @ dx, dy @ dy
    r = finite(sums[0] / (np.sqrt(sums[1]) * np.sqrt(sums[2])))
    return None if r is None or not np.isfinite(sums).all() else max(-1.0, min(1.0, r))
