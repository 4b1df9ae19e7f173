"""How well a curve matches rows."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.objectives import Objective, Residuals
from handfit.fitting.sample import Curve, Sample, chunk_slices, length, plain_mean, spread_about
from handfit.progress import Progress, unwatched


class Scores(NamedTuple):
    """Sums of squares are kept as their roots, which stay within a float's range whenever the data do.

    A root is None when the curve is undefined at a row.
    """

    n: int
    root_sse: float | None
    root_loss: float | None  # of what the objective minimises
    root_baseline: float  # the same for the best constant
    bias: float | None

    @property
    def sse(self) -> float | None:
        return square(self.root_sse)

    @property
    def loss(self) -> float | None:
        return square(self.root_loss)

    @property
    def r2(self) -> float | None:
        if self.root_loss is None or not 0 < self.root_baseline < math.inf:
            return None
        left = self.root_loss / self.root_baseline
        return finite(1 - left * left)

    @property
    def rmse(self) -> float | None:
        return self.s(0)

    def s(self, free: int) -> float | None:
        return self._per_row(self.root_sse, free)

    def error(self, free: int = 0) -> float | None:
        """What models are ranked and judged by: S or RMSE, but of the objective's own residuals."""
        return self._per_row(self.root_loss, free)

    def _per_row(self, root: float | None, free: int) -> float | None:
        return None if root is None or self.n <= free else root / math.sqrt(self.n - free)


def finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def square(root: float | None) -> float | None:
    """None where a float cannot hold it."""
    return None if root is None or 0 < root < 1e-160 else finite(root * root)


def scores_from_roots(n: int, *, sse: float, loss: float, baseline: float, overshoot: float) -> Scores:
    if not (n and math.isfinite(sse)):
        return Scores(n, None, None, baseline, None)
    return Scores(n, sse, finite(loss), baseline, overshoot / n)


def score(objective: Objective, sample: Sample, curve: Curve, progress: Progress = unwatched) -> Scores:
    return pooled(objective, sample, (objective.residuals(chunk, curve) for chunk in sample.chunks(progress)))


@np.errstate(all="ignore")
def pooled(objective: Objective, sample: Sample, residuals: Iterable[Residuals]) -> Scores:
    """`residuals` covers every row of the sample once, in any number of runs."""
    sse = loss = overshoot = 0.0
    for run in residuals:
        size = length(run.raw)
        sse = math.hypot(sse, size if run.expected is None else length(run.expected))
        loss = math.hypot(loss, size if run.standardised is run.raw else length(run.standardised))
        overshoot -= float(run.raw.sum())
    baseline = objective.baseline(sample)
    return scores_from_roots(len(sample), sse=sse, loss=loss, baseline=baseline, overshoot=overshoot)


def combined(scores: Sequence[Scores], root_baseline: float) -> Scores:
    """Of several sets of rows together."""
    if len(scores) == 1:
        return scores[0]

    def total(roots: list[float | None]) -> float | None:
        return None if None in roots else math.hypot(*filter(None, roots))

    n, sse = sum(each.n for each in scores), total([each.root_sse for each in scores])
    bias = None if sse is None else sum((each.bias or 0.0) * each.n for each in scores) / n
    return Scores(n, sse, total([each.root_loss for each in scores]), root_baseline, bias)


@np.errstate(all="ignore")
def correlation(x: Floats, y: Floats) -> float | None:
    """Pearson's r; None unless both vary."""
    x_mean, y_mean = plain_mean(x), plain_mean(y)
    x_spread, y_spread = spread_about(x, x_mean), spread_about(y, y_mean)
    if not (0 < x_spread < math.inf and 0 < y_spread < math.inf):
        return None
    r = sum(float(((x[rows] - x_mean) / x_spread) @ (y[rows] - y_mean)) for rows in chunk_slices(len(x)))
    return max(-1.0, min(1.0, r / y_spread))
