"""Tests for a pattern in the residuals. Each gives a p, if the pattern is large enough to matter."""

import math
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.inference.distributions import beta_below, f_test_p, two_sided_p
from handfit.fitting.sample import length

# Few real curves are exact, so a bend that explains under a tenth of the residuals' variance is remarked on
# only where the evidence is overwhelming, and one under a hundredth never.
_SLIGHT_SHARE, _LEAST_SHARE, _OVERWHELMING = 0.1, 0.01, 1e-10
_LEAST_RATIO = 1.25
_LEAST_CORRELATION = 0.1
_LEAST_F = 1.5
_FEWEST_MEANS = 4  # beyond the parameters


class Finding(NamedTuple):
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

    def together(self, labels: Floats) -> Finding:
        """The F test of a level for each label.

        Its size is about how many times the variances are too small.
        """
        between, extra = self._between(labels)
        within, left = self._loss - between, self.df - extra
        # Rows that are copies of one another say nothing of the scatter.
        if extra < 1 or left < 2 or within < 1e-12 * self._loss:
            return _NOTHING
        ratio = between / extra / (within / left)
        return Finding(self._among * f_test_p(ratio, extra, left), ratio) if ratio > _LEAST_F else _NOTHING

    def bend_of_means(self, along: Floats, degree: int, labels: Floats) -> Finding:
        """Whether replicates' means bend more than they scatter. With too few to tell, they are taken to."""
        between, extra = self._between(labels)
        least = 1.0 if extra >= _FEWEST_MEANS else 0.0
        for count in range(1, min(extra - 1, 4)):
            gain = float(((self._residuals @ self._bends(along, degree, count)) ** 2).sum())
            rest = max(between - gain, 1e-300) / (extra - count)
            least = min(least, f_test_p(gain / count / rest, count, extra - count))
        return Finding(least)

    def bend_of_subjects(self, along: Floats, degree: int, labels: Floats) -> Finding:
        """Whether the subjects agree on a bend, by a t test of what each adds to it."""
        which = _numbered(labels)
        bends = np.hstack([self._bends(along, degree, count) for count in (1, 3)])
        count, least = int(which.max()) + 1, 1.0
        for bend in bends.T:
            size, spread = float(bend @ self._residuals), np.bincount(which, bend * bend)
            # A bend that lies between the subjects, not within each, is judged by fewer of them.
            is_between = (np.bincount(which, bend) ** 2 / np.bincount(which)).sum() > 0.5
            df = round(1 / float(spread @ spread)) - 1 - (self._basis.shape[1] if is_between else 0)
            error = length(np.bincount(which, bend * self._residuals) - size * spread)
            if df > 0 and error and size * size > _LEAST_SHARE * self._loss:
                least = min(least, bends.shape[1] * two_sided_p(size / error * math.sqrt(df / count), df))
        return Finding(self._among * least)

    def _between(self, labels: Floats) -> tuple[float, int]:
        """What a level for each label would gain, and with how many more parameters."""
        which, weights = _numbered(labels), self._weights
        totals = np.maximum(np.bincount(which, weights * weights), 1e-300)
        centred = np.column_stack(
            [
                each - weights * (np.bincount(which, weights * each) / totals)[which]
                for each in (*self._basis.T, self._residuals)
            ]
        )
        directions, strengths, _ = np.linalg.svd(centred[:, :-1], full_matrices=False)
        within = directions[:, strengths > 1e-7]
        left = centred[:, -1] - within @ (within.T @ centred[:, -1])
        return self._loss - float(left @ left), len(totals) + within.shape[1] - self._basis.shape[1]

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


def _numbered(labels: Floats) -> Ints:
    """From 0. A row with no label is alone."""
    return np.asarray(np.unique(labels, return_inverse=True, equal_nan=False)[1])


def _ranks(values: Floats) -> Floats:
    """From -1 to 1, the same for equal values. Ranks treat doses in steps of ten like evenly spaced ones."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((2 * np.cumsum(counts) - counts)[which] / max(len(values), 1) - 1)
