"""Readings of which only the side of a limit is known. Each counts by the chance of that tail (Tobit).

Such a row's y is its limit. At a given scale s it adds -2 s² log(chance) to the loss, as a measured row adds
its squared residual. `solving/likeliest_scale.py` finds s.
"""

import math
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.errors import InputError
from handfit.fitting.objectives.constant import LeastSquares
from handfit.fitting.objectives.error_bars import WeightedLeastSquares
from handfit.fitting.objectives.objective import Objective, Residuals
from handfit.fitting.objectives.relative import Relative
from handfit.fitting.objectives.scale import Scale, Scatter
from handfit.fitting.sample import Curve, Sample, length
from handfit.fitting.scalar_search import lowest_between
from handfit.notes import Note
from handfit.remedies import remedy

SIDE = "side"
"""The role that holds -1 for a reading below its y, 1 for one above, and 0 for one that was measured."""

_LEAST_WEIGHT = 1e-30
_EDGE_LEVERAGE = 3.0  # about that of a row beyond a limit over another's; coverage in simulations chose it
_LOG_TAU = math.log(math.tau)


class Tail(NamedTuple):
    log_chance: Floats
    weight: Floats  # the curvature of the row's loss, as a share of a measured row's
    step: Floats  # Newton's, for the curve at this row alone


def is_beyond(sample: Sample) -> Mask:
    return sample.given[SIDE] != 0 if SIDE in sample.given else np.zeros(sample.y.shape, dtype=bool)


@dataclass(frozen=True)
class Censored(Objective):
    """Mixed into the noise model of the measured rows. The tails here are those of normal noise."""

    kind = "censored"
    loss_label = "censored SS"
    loss_field = "censored_ss"
    information_kind = "observed"
    is_ordinary = has_fixed_weights = False
    learns_scale = True

    s: float = 0.0  # at 0, before the fit, a row counts only by how far the curve falls short of its limit
    likeliest: float = 0.0  # s, unless error bars state a scale

    @property
    def measured(self) -> Objective:
        """The same noise, for rows that were all measured."""
        raise NotImplementedError

    @property
    def method(self) -> str:
        return "maximum likelihood, with each reading beyond a limit counted as censored"

    def at_scale(self, s: float) -> Self:
        return replace(self, s=s, likeliest=s)

    def settled(self, likeliest: float) -> Self:
        """What the fit minimises in the end."""
        return self.at_scale(likeliest)

    # The likelihood

    def tail(self, sample: Sample, mean: Floats) -> Tail:
        from scipy.special import erfcx, log_ndtr

        side, spread = sample.given[SIDE], self.s * self._sigma(sample, mean)
        z = side * (mean - sample.y) / spread
        hazard = math.sqrt(2 / math.pi) / erfcx(-z / math.sqrt(2))
        reach = np.where(z > -1e4, hazard + z, -1 / z)  # far short of the limit the sum cancels
        return Tail(log_ndtr(z), hazard * reach, side * spread / reach)

    def _sigma(self, sample: Sample, mean: Floats) -> Floats | float:
        return 1.0 if sample.sigma is None else sample.sigma

    def _normaliser(self, sample: Sample) -> Floats | float:
        """What a measured row adds to minus twice the log likelihood, besides its loss."""
        return np.asarray(_LOG_TAU + 2 * np.log(self.s * self._sigma(sample, sample.y)))

    @np.errstate(all="ignore")
    def surprise(self, sample: Sample, fitted: Floats) -> Floats:
        """Minus twice the log likelihood of each row."""
        misfit = self.standardised(sample, fitted, sample.y - fitted) / self.s
        return misfit * misfit + np.where(is_beyond(sample), 0.0, self._normaliser(sample))

    def total_surprise(self, sample: Sample, curve: Curve) -> float:
        return sum(float(self.surprise(rows, curve(rows.variables)).sum()) for rows in sample.chunks())

    # The fit

    @np.errstate(all="ignore")
    def residuals(self, sample: Sample, curve: Curve) -> Residuals:
        """A curve that lies beyond the limit too has no residual, though the reading scatters about it."""
        fitted, side = curve(sample.variables), sample.given[SIDE]
        gap = sample.y - fitted
        raw = np.where(side * gap < 0, 0.0, gap)
        if not self.s:
            measured = replace(sample, y=fitted + raw)
            return Residuals(fitted, raw, self.measured.standardised(measured, fitted, raw))
        tail, spread = self.tail(sample, fitted), self.s * self._sigma(sample, fitted)
        expected = spread * np.sqrt(np.maximum(1 + tail.weight * tail.step / spread * gap / spread, 0))
        return Residuals(fitted, raw, self._misfit(sample, fitted, tail), np.where(side, expected, gap))

    def standardised(self, sample: Sample, fitted: Floats, raw: Floats) -> Floats:
        return self._misfit(sample, fitted, self.tail(sample, fitted))

    def _misfit(self, sample: Sample, fitted: Floats, tail: Tail) -> Floats:
        side, measured = sample.given[SIDE], self.measured.standardised(sample, fitted, sample.y - fitted)
        return np.where(side, side * self.s * np.sqrt(-2 * tail.log_chance), measured)

    @np.errstate(all="ignore")
    def local_model(self, sample: Sample, curve: Curve) -> tuple[Sample, Floats | None]:
        fitted, beyond = curve(sample.variables), is_beyond(sample)
        tail = self.tail(sample, fitted)
        is_felt = beyond & (tail.weight > _LEAST_WEIGHT)
        weight, sigma = np.where(is_felt, tail.weight, 1.0), self._sigma(sample, fitted)
        # A curve may soar beyond a limit, and then even a tiny weight would hold it.
        sigma = np.where(beyond & ~is_felt, np.hypot(sigma, fitted) / _LEAST_WEIGHT**0.5, sigma)
        y = np.where(beyond, fitted + np.where(is_felt, tail.step, 0.0), sample.y)
        working = Sample(sample.variables, y, sigma / np.sqrt(weight))
        return working, self._misfit(sample, fitted, tail)

    def working(self, sample: Sample, curve: Curve) -> Sample:
        return self.local_model(sample, curve)[0]

    def unit(self, sample: Sample) -> float:
        return self.measured.unit(sample)

    # What follows from it

    def baseline(self, sample: Sample) -> float:
        def root_loss(rows: Sample, level: float) -> float:
            return length(self.residuals(rows, lambda _: np.full(len(rows), level)).standardised)

        few, low, high = sample.thinned(2_000), float(sample.y.min()), float(sample.y.max())
        room = 3 * self.s * float(np.median(self._sigma(few, few.y)))
        level = lowest_between(
            lambda each: np.nan_to_num(root_loss(few, each), nan=1e300), low - room, high + room
        )
        return math.hypot(*(root_loss(rows, level[0]) for rows in sample.chunks()))

    def scatter(self, sample: Sample, curve: Curve, root_loss: float, df: int) -> Scatter:
        """The measured rows give the degrees of freedom, less their share in determining the parameters."""
        beyond = is_beyond(sample)
        rows, measured = sample.take(beyond), int((~beyond).sum())
        with np.errstate(all="ignore"):
            weight = sum(
                float(np.nansum(self.tail(each, curve(each.variables)).weight)) for each in rows.chunks()
            )
        spent = (len(sample) - df) * measured / max(measured + _EDGE_LEVERAGE * weight, 1.0)
        return Scatter(self.likeliest * math.sqrt(measured), max(round(measured - spent), 0))

    def information(self, sample: Sample, curve: Curve, root_loss: float, scale: Scale) -> float:
        return self.at_scale(1.0 if scale.stated else self.s).total_surprise(sample, curve)

    @np.errstate(all="ignore")
    def normal_scores(self, sample: Sample, curve: Curve) -> Floats:
        """A row beyond a limit is given a draw from its tail, seeded by the readings."""
        from scipy.special import ndtri_exp

        fitted, side = curve(sample.variables), sample.given[SIDE]
        luck = np.log(np.random.default_rng(zlib.crc32(sample.y.tobytes())).uniform(0.01, 0.99, len(sample)))
        drawn = -side * self.s * ndtri_exp(self.tail(sample, fitted).log_chance + luck)
        return np.where(side, drawn, self.measured.normal_scores(sample, curve))

    def notes(self, sample: Sample, curve: Curve, scatter: Scatter) -> Iterator[Note]:
        return self.measured.notes(sample.take(~is_beyond(sample)), curve, scatter)

    def advice(self, kind: str, sample: Sample, grows_with_y: bool = False) -> str:
        if kind == "spread" and grows_with_y and isinstance(self.measured, LeastSquares):
            return f"Try {remedy('noise', 'relative')}."
        return Objective.advice(self, kind, sample)


@dataclass(frozen=True)
class CensoredConstant(Censored, LeastSquares):
    residual_kind = ""

    @property
    def measured(self) -> Objective:
        return LeastSquares()


@dataclass(frozen=True)
class CensoredBars(Censored, WeightedLeastSquares):
    loss_label, loss_field = WeightedLeastSquares.loss_label, WeightedLeastSquares.loss_field

    @property
    def measured(self) -> Objective:
        return WeightedLeastSquares(self.sigma, scaling=self.scaling)

    @property
    def method(self) -> str:
        return f"{super().method}, and with the error bars {self.sigma}"

    def settled(self, likeliest: float) -> Self:
        s = {"absolute": 1.0, "relative": likeliest, "default": max(likeliest, 1.0)}[self.scaling]
        return replace(self, s=s, likeliest=likeliest)


@dataclass(frozen=True)
class CensoredRelative(Censored, Relative):
    """A reading is its mean times a gamma variate of shape 1/s²."""

    loss_label, loss_field = Relative.loss_label, Relative.loss_field

    @property
    def measured(self) -> Objective:
        return Relative()

    @property
    def method(self) -> str:
        return f"{super().method}, and with a scatter in proportion to the curve (gamma)"

    def tail(self, sample: Sample, mean: Floats) -> Tail:
        from scipy.special import gammainc, gammaincc

        shape, ratio, side = self.s**-2, sample.y / mean, sample.given[SIDE] * np.sign(mean)
        log_density = self._log_peak - shape * (ratio - 1 - np.log(ratio))  # of the reading's logarithm
        lean = side * shape * (1 - ratio)
        chance = np.where(side < 0, gammainc(shape, shape * ratio), gammaincc(shape, shape * ratio))
        # Where the chance underflows, the tail is as good as exponential.
        is_far = chance < 1e-250
        log_chance = np.where(is_far, log_density - np.log(-lean), np.log(np.minimum(chance, 1)))
        hazard = np.exp(log_density - log_chance)
        reach = np.where(is_far, shape * ratio / hazard, hazard + lean)
        return Tail(log_chance, hazard * reach / shape, side * mean / reach)

    @property
    def _log_peak(self) -> float:
        shape = self.s**-2
        if shape > 1e4:  # Stirling's series, where the terms below cancel
            return (math.log(shape) - _LOG_TAU) / 2 - 1 / (12 * shape)
        return shape * math.log(shape) - shape - math.lgamma(shape)

    def _sigma(self, sample: Sample, mean: Floats) -> Floats | float:
        return np.abs(mean)

    def _normaliser(self, sample: Sample) -> Floats | float:
        return 2 * (np.log(np.abs(sample.y)) - self._log_peak)


_CENSORED: dict[type[Objective], type[Censored]] = {
    LeastSquares: CensoredConstant,
    WeightedLeastSquares: CensoredBars,
    Relative: CensoredRelative,
}


def allows_limits(objective: Objective) -> bool:
    return type(objective) in _CENSORED


def with_limits(objective: Objective) -> Censored:
    """The noise that the user chose, for rows of which some lie beyond a limit."""
    if not allows_limits(objective):
        raise InputError(
            "Readings beyond a limit can be fitted with constant noise, error bars or relative noise, but "
            f"not with {objective.kind.replace('-', ' ')}. Choose one of those, or leave such rows out "
            f"with {remedy('limits', 'none')}."
        )
    return _CENSORED[type(objective)](**asdict(objective))
