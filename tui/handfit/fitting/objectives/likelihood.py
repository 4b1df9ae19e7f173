"""What noise models have in common whose variance follows from the mean, as in a generalised linear model."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.objectives.objective import Objective, StatedScale
from handfit.fitting.objectives.scale import Scale, Scatter
from handfit.fitting.sample import Curve, Sample, length
from handfit.notes import Note, Severity

_LEAST_SIGMA = 1e-6  # a mean at the edge of its range has no variance, and would weigh without end

# In expected events, between a row's mean and the edge of the mean's range:
_NEAR_EDGE = 1e-4
_SLACK = 1e-11  # the inverse weight of the penalty for passing the edge
_ON_EDGE = 1e-6
_FEW_EVENTS = 0.5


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

    def unit(self, sample: Sample) -> float:
        return 1.0

    def baseline(self, sample: Sample) -> float:
        mean = self.overall_mean(sample)

        def of(rows: Sample) -> float:
            return length(self.residuals(rows, lambda _: np.full(len(rows), mean)).standardised)

        return math.hypot(*map(of, sample.chunks()))


@dataclass(frozen=True)
class Discrete(Likelihood, StatedScale):
    """Whole numbers, whose distribution states the scale.

    A row with no event (or no failure) is best met by a mean on the edge of its range, so the best curve may
    touch that edge. Beyond it the descent meets a quadratic penalty.
    """

    is_discrete = True

    def trials_of(self, sample: Sample) -> Floats | float:
        """The events in one unit of y."""
        return 1.0

    def _room(self, sample: Sample, mean: Floats) -> Floats:
        """For a y on the edge, the events by which its mean lies inside. Infinite for any other y."""
        low, high = self.mean_range
        room = np.where(sample.y == low, mean - low, np.where(sample.y == high, high - mean, np.inf))
        return np.asarray(room * self.trials_of(sample))

    def standardised(self, sample: Sample, fitted: Floats, raw: Floats) -> Floats:
        room = self._room(sample, fitted)
        return np.where((room < 0) & (room > -_ON_EDGE), 0.0, super().standardised(sample, fitted, raw))

    @np.errstate(all="ignore")
    def working(self, sample: Sample, curve: Curve) -> Sample:
        """A mean on the edge has no variance, yet a row that saw nothing could well expect one event."""
        mean = curve(sample.variables)
        is_on_edge = self._room(sample, mean) < _ON_EDGE
        return replace(
            sample, sigma=np.where(is_on_edge, 1 / self.trials_of(sample), self.sigma_at(sample, mean))
        )

    @np.errstate(all="ignore")
    def local_model(self, sample: Sample, curve: Curve) -> tuple[Sample, Floats | None]:
        """Near the edge the usual weights grow without end, and would glue the curve to it.

        So they are capped there, and y is moved to keep the slope of the deviance.
        """
        mean, trials = curve(sample.variables), self.trials_of(sample)
        sigma, room = self.sigma_at(sample, mean), self._room(sample, mean)
        misfit = np.where(room < 0, (room + _SLACK) / math.sqrt(_SLACK), np.sqrt(self.deviance(sample, mean)))
        usual = np.mean(np.nan_to_num(sigma * trials) ** 2, axis=-1, keepdims=True)
        variance = np.where(room < 0, _SLACK, np.clip(_NEAR_EDGE * usual, _SLACK, _NEAR_EDGE))
        if not (is_near := room < variance).any():
            return replace(sample, sigma=sigma), misfit
        outwards = np.where(sample.y == self.mean_range[0], -1, 1) * (variance + np.minimum(room, 0))
        return replace(
            sample,
            y=np.where(is_near, mean + outwards / trials, sample.y),
            sigma=np.where(is_near, np.sqrt(variance) / trials, sigma),
        ), misfit

    def at_edge(self, sample: Sample, curve: Curve) -> Mask:
        return self._room(sample, curve(sample.variables)) < _ON_EDGE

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
        """Rows that expect next to nothing hardly ever add to X², and would hide the others' scatter."""
        mean = np.concatenate([curve(rows.variables) for rows in sample.chunks()])
        events = np.nan_to_num(self.sigma_at(sample, mean) * self.trials_of(sample)) ** 2
        is_empty = events < min(_FEW_EVENTS, float(events.mean()) / 100)
        if 0 < (empty := int(is_empty.sum())) < df - 2:
            sample, mean, df = sample.take(~is_empty), mean[~is_empty], df - empty
        excess = max(float(np.clip(self.pearson_variance(sample, mean), 0, 100).mean()) / 2, 1.0)
        return super().scatter(sample, curve, root_loss, df)._replace(excess=excess)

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

    def notes(self, sample: Sample, curve: Curve, scatter: Scatter) -> Iterator[Note]:
        if scatter.is_too_wide:
            yield Note(
                "bars",
                Severity.CHECK,
                "The scatter is {ratio:2} times what independent events would give.",
                {"ratio": scatter.ratio},
                f"Events may come in clumps, or the model may leave out a cause. {self.scaling_in_words()}",
            )
        if scatter.df:
            finding = "Pearson's X² per degree of freedom is {dispersion:3}; independent events give about 1."
            yield Note("scatter", Severity.REMARK, finding, {"dispersion": scatter.ratio**2})


def mid_quantile(inverse: Callable[[Floats], Floats], z: Floats, mean: Floats) -> Floats:
    """Of a number of events, counting half of each whole number's own chance.

    `inverse` is that of the distribution function, continued between whole numbers. It is 0 where no event at
    all is likely enough. Very many events are as good as normal.
    """
    from scipy.special import ndtr

    events = inverse(ndtr(z))
    events = np.where(events > 0, events + 0.5, 0.0)
    events = np.where(z > 0, np.maximum(events, mean), np.minimum(events, mean))
    return np.where(mean < 1e6, events, mean + z * np.sqrt(mean))


def floored(sigma: Floats) -> Floats:
    return np.maximum(sigma, _LEAST_SIGMA)


def divergence(y: Floats, mean: Floats) -> Floats:
    """y*log(y/mean) - y + mean: half a count's deviance. NaN for a negative mean."""
    excess = (y - mean) / mean
    log_ratio = np.where(excess > -0.5, np.log1p(excess), np.log(y / mean))  # each where it keeps its digits
    inside = np.where(y > 0, y * log_ratio - (y - mean), mean)
    return np.where(mean >= 0, np.maximum(inside, 0), np.nan)


@np.errstate(all="ignore")
def are_fractional(values: Floats) -> np.ndarray:
    return np.asarray(np.abs(values - np.round(values)) > 1e-9 * np.maximum(np.abs(values), 1))
