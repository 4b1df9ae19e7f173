"""Tests for a pattern in the residuals. Each gives a p, if the pattern is large enough to matter."""

import math
from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.inference.distributions import beta_below, f_test_p, two_sided_p

# Few real curves are exact, so a bend that explains under a tenth of the residuals' variance is remarked on
# only where the evidence is overwhelming, and one under a hundredth never.
_SLIGHT_SHARE, _LEAST_SHARE, _OVERWHELMING = 0.1, 0.01, 1e-10
_LEAST_RATIO = 1.25
_LEAST_CORRELATION = 0.1


@dataclass(frozen=True)
class Finding:
    p: float
    size: float = 0.0


_NOTHING = Finding(1.0)


class Patterns:
    """Weighted residuals, with the fit's own directions taken out so that the tests hold on any few rows."""

    def __init__(self, basis: Floats, residuals: Floats, weights: Floats, among: int = 1) -> None:
        """`weights` is in proportion to 1/sigma. Each p allows for being one `among` so many such tests."""
        self._among = among
        directions, strengths, _ = np.linalg.svd(basis.T, full_matrices=False)
        self._basis = directions[:, strengths > 1e-8 * strengths.max(initial=0.0)]
        self._weights, self._residuals = weights, self._off_the_fit(residuals)
        self._loss = max(float(self._residuals @ self._residuals), 1e-300)
        self.df = len(residuals) - self._basis.shape[1]

    def bend(self, along: Floats, degree: int, count: int, correlation: float = 0.0) -> Finding:
        """The F test of some smooth curves. Neighbours with this `correlation` make such bends by chance."""
        gains = (self._residuals @ self._bends(along, degree, count)) ** 2
        return self._f_test(float(gains.sum()) * (1 - correlation) / (1 + correlation), len(gains))

    def without_bends(self, along: Floats, degree: int, count: int) -> "Patterns":
        return Patterns(
            np.hstack([self._basis, self._bends(along, degree, count)]).T,
            self._residuals,
            self._weights,
            self._among,
        )

    def _bends(self, along: Floats, degree: int, count: int) -> Floats:
        """The `count` smoothest curves beyond a model that is as supple as a polynomial of that `degree`."""
        curves = np.polynomial.legendre.legvander(_ranks(along), degree + count) * self._weights[:, None]
        smooth, strengths, _ = np.linalg.svd(curves, full_matrices=False)
        beyond = self._off_the_fit(smooth[:, strengths > 1e-8 * strengths[0]])
        directions, strengths, _ = np.linalg.svd(beyond, full_matrices=False)
        return np.asarray(directions[:, : min(count, int((strengths > 0.1).sum()))], dtype=float)

    def lack_of_fit(self, settings: Floats) -> Finding:
        """The misfit of the replicates' means against their scatter. Replicates have equal `settings`."""
        groups = np.unique(settings, axis=1, return_inverse=True)[1].ravel()
        sums = np.bincount(groups, self._weights * self._residuals)
        between = float(np.nansum(sums**2 / np.bincount(groups, self._weights**2)))
        if self._loss - between < 1e-12 * self._loss:
            return _NOTHING  # rows that are copies of one another say nothing of the scatter
        return self._f_test(between, len(sums) - self._basis.shape[1])

    def spread(self, along: Floats) -> Finding:
        """A trend in the residuals' sizes. The finding's size is the last third's over the first third's."""
        room = 1 - (self._basis**2).sum(axis=1)
        usable = (room > 0.05) & (self._weights > 0)
        sizes, ranks = np.abs(self._residuals[usable]) / np.sqrt(room[usable]), _ranks(along[usable])
        if len(sizes) < 8 or self.df < 6 or not np.ptp(ranks) or not np.ptp(sizes):
            return _NOTHING
        r = float(
            np.corrcoef(sizes ** (2 / 3), ranks)[0, 1]
        )  # that power of a normal's size is nearly normal
        first, last = (
            sizes[end].mean()
            for end in (ranks <= np.quantile(ranks, 1 / 3), ranks >= np.quantile(ranks, 2 / 3))
        )
        ratio = float(last / first)
        if not (ratio > _LEAST_RATIO if r > 0 else ratio < 1 / _LEAST_RATIO):
            return _NOTHING
        df = self.df - 1
        return Finding(self._among * two_sided_p(r * math.sqrt(df / max(1 - r * r, 1e-12)), df), ratio)

    def serial(self, along: Floats) -> Finding:
        """Durbin and Watson's test, with its exact mean and variance. The size is the correlation."""
        order, n, df = np.argsort(along, kind="stable"), len(along), self.df
        if df < 8:
            return _NOTHING
        statistic = float((np.diff(self._residuals[order]) ** 2).sum()) / self._loss
        rises = np.diff(self._basis[order], axis=0)
        bends, inner = np.diff(np.pad(rises, ((1, 1), (0, 0))), axis=0), rises.T @ rises
        trace = 2 * (n - 1) - np.trace(inner)
        trace_of_square = 2 * (3 * n - 4) - 2 * (bends**2).sum() + (inner**2).sum()
        variance = 2 * (trace_of_square - trace**2 / df) / (df * (df + 2))
        correlation = 1 - statistic / 2
        if correlation < _LEAST_CORRELATION:
            return _NOTHING
        return Finding(
            self._among * beta_below(statistic / 4, float(trace / df / 4), float(variance / 16)), correlation
        )

    def _off_the_fit(self, values: Floats) -> Floats:
        return np.asarray(values - self._basis @ (self._basis.T @ values))

    def _f_test(self, gain: float, extra: int) -> Finding:
        left = self.df - extra
        if extra < 1 or left < 2 or (share := gain / self._loss - extra / self.df) < _LEAST_SHARE:
            return _NOTHING
        p = self._among * f_test_p(gain / extra / (max(self._loss - gain, 1e-300) / left), extra, left)
        return Finding(p, share) if share >= _SLIGHT_SHARE or p < _OVERWHELMING else _NOTHING


def _ranks(values: Floats) -> Floats:
    """From -1 to 1, the same for equal values. Ranks treat doses in steps of ten like evenly spaced ones."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((2 * np.cumsum(counts) - counts)[which] / max(len(values), 1) - 1)
