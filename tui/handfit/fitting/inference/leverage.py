"""What single rows do to a fit: their leverage, and those that lie far off or decide it alone."""

import math
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.distributions import f_test_p, two_sided_p
from handfit.fitting.objectives.censored import is_beyond
from handfit.fitting.objectives.objective import pearson
from handfit.fitting.sample import Sample, chunk_slices, length
from handfit.progress import Progress

_CANDIDATES = 500
_LOOK_AHEAD = 2  # outliers can hide each other, so this many rows are set aside before giving up
_LEVEL, _MASKED_LEVEL = 0.008, 0.001


@np.errstate(all="ignore")
def weighted_basis(fit: GroupFit, sample: Sample) -> Floats:
    """The curve's weighted derivatives, made orthonormal over the fit's own rows."""
    rows = fit.objective.working(sample, fit.curve)
    return np.asarray(fit.root.T @ rows.weigh(fit.design.finite_gradients(rows.variables, fit.values)))


class Outlier(NamedTuple):
    place: int
    t: float  # its residual from the fit to the other rows, in standard errors
    leverage: float


class Extremes:
    """The rows with the largest residuals and the one with the most leverage, from one pass over all."""

    @np.errstate(all="ignore")
    def __init__(self, fit: GroupFit, sample: Sample, progress: Progress) -> None:
        self._fit, self._sample = fit, sample
        places, sizes, scores = np.empty(0, dtype=np.intp), np.empty(0), np.empty(0)
        most, total, is_discrete = (-1.0, 0), 0.0, fit.objective.is_discrete
        # The algebra needs residuals that no linear step would lessen. Those at a bound or a fold are not,
        # which matters among few rows, and nor are scores that were drawn for rows beyond a limit.
        drawn = sample.chunks() if is_beyond(sample).any() else ()
        pulls = [weighted_basis(fit, each) @ fit.objective.normal_scores(each, fit.curve) for each in drawn]
        for rows in chunk_slices(len(sample), progress):
            chunk = sample.take(rows)
            basis, residuals = weighted_basis(fit, chunk), fit.objective.normal_scores(chunk, fit.curve)
            pulls = [basis @ residuals] if len(chunk) == len(sample) and not is_discrete else pulls
            residuals = residuals - np.sum(pulls, axis=0) @ basis if pulls else residuals
            leverages, total = np.einsum("ij,ij->j", basis, basis), math.hypot(total, length(residuals))
            if is_discrete:  # a whole number's score is partly luck, which its leverage does not shrink
                residuals = np.where(leverages > 0.5, pearson(fit.objective, chunk, fit.curve), residuals)
            most = max(most, (float(leverages.max()), rows.start + int(leverages.argmax())))
            size = np.abs(residuals) / np.sqrt(np.maximum(1 - leverages, 1e-6))
            new = np.flatnonzero(size > sizes.min()) if len(sizes) == _CANDIDATES else np.arange(len(size))
            largest = np.argsort(-np.r_[sizes, size[new]])[:_CANDIDATES]
            places, sizes = np.r_[places, rows.start + new][largest], np.r_[sizes, size[new]][largest]
            scores = np.r_[scores, residuals[new]][largest]
        self._places: Ints = places
        self._residuals = scores / total  # so that the squares of all rows add up to 1
        # Whole numbers that happen to lie close do not make their distribution any narrower.
        self._least_variance = total**-2 if is_discrete and total else 0.0
        self.most_leverage, self.most_leveraged = most

    @np.errstate(all="ignore")
    def outliers(self, among: int = 1) -> list[Outlier]:
        """Rosner's test: set the worst row aside, refit by algebra, and test the next."""
        fit, n = self._fit, len(self._sample)
        basis, residuals, loss = weighted_basis(fit, self._sample.take(self._places)), self._residuals, 1.0
        inverse, rest = np.eye(len(basis)), 1 - (basis * basis).sum(axis=0)
        tried: list[Outlier] = []
        confirmed = 0
        for df in range(fit.df - 1, max(2 * fit.df // 3 - 1, 0), -1):
            shares = np.where(rest > 1e-6, residuals**2 / rest, 0.0)
            worst = int(shares.argmax())
            if not shares[worst] or loss < 1e-10 or len(tried) > confirmed + _LOOK_AHEAD:
                break
            loss = max(loss - float(shares[worst]), 1e-20)
            t = math.copysign(
                math.sqrt(shares[worst] / max(loss / df, self._least_variance)), residuals[worst]
            )
            tried.append(Outlier(int(self._places[worst]), t, float(1 - rest[worst])))
            if among * n * two_sided_p(t, df) < (_LEVEL if len(tried) == confirmed + 1 else _MASKED_LEVEL):
                confirmed = len(tried)
            along = inverse @ basis[:, worst]
            hat, room = along @ basis, rest[worst]
            residuals, rest = residuals + hat * residuals[worst] / room, rest - hat**2 / room
            inverse, rest[worst] = inverse + np.outer(along, along) / room, 0.0
        return tried[:confirmed]

    @np.errstate(all="ignore")
    def decides_alone(self) -> bool:
        """Whether, without the row of most leverage, the fit is undetermined or no better than the mean."""
        fit, n, room = self._fit, len(self._sample), 1 - self.most_leverage
        extra = len(fit.free) - 1
        if room > 0.2 or self.most_leverage < 2.5 * len(fit.free) / n or fit.df < 3:
            return False
        if room < 1e-8:
            return True
        if not extra:
            return False
        rows = fit.objective.working(self._sample, fit.curve)
        residuals = pearson(fit.objective, self._sample, fit.curve)
        size = length(residuals)
        residual = residuals[self.most_leveraged] / size
        others = rows.take(np.arange(n) != self.most_leveraged)

        def chance(baseline: float, loss: float, df: int) -> float:
            gain = float(np.square(baseline / size)) - loss
            return f_test_p(max(gain, 0.0) / extra / (max(loss, 1e-20) / df), extra, df)

        without = chance(others.weighted_spread, float(1 - residual**2 / room), fit.df - 1)
        return chance(rows.weighted_spread, 1.0, fit.df) < 0.01 and without > 0.1
