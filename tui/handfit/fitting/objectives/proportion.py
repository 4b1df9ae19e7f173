"""Successes out of trials: the binomial likelihood. The model is the probability of success."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.objectives.likelihood import Discrete, are_fractional, divergence, floored, mid_quantile
from handfit.fitting.objectives.objective import UNKNOWN, Given, Role
from handfit.fitting.objectives.scale import Scatter
from handfit.fitting.sample import Curve, Sample
from handfit.notes import Note
from handfit.remedies import remedy

_CERTAIN = 1e-6


@dataclass(frozen=True)
class Proportion(Discrete):
    kind = noise = "proportion"
    about = "y is successes out of trials, or just 0 and 1: binomial"
    roles = (
        Role(
            "trials",
            "Trials, of which y is the successes",
            "For a proportion: the trials, of which y is the successes.",
            "A column or a number such as 20.0; none if y is 0 or 1.",
            need="asked",
        ),
    )
    mean_range = (0.0, 1.0)
    inverts_the_mean = True
    curve_must = "lie between 0 and 1, as a probability does,"

    trials: str = ""  # without it, each row is one trial

    @property
    def method(self) -> str:
        counted = f"the successes out of {self.trials}" if self.trials else "0 or 1"
        return f"maximum binomial likelihood, with y as {counted} and the model as the probability"

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        y, trials = sample.y, self.trials_of(sample)
        if not self.trials:
            yield (y != 0) & (y != 1), f"Without {remedy('trials')}, y is 0 or 1, but it is not"
            return
        yield (
            (trials < 1) | are_fractional(trials),
            f"Trials are a whole number from 1, but {self.trials} is not",
        )
        yield y < 0, "Successes cannot be negative, but y is"
        yield are_fractional(y), "y is the number of successes, not their share, but it is not whole"
        yield y > trials, f"Successes cannot exceed the trials, but y is above {self.trials}"

    @np.errstate(all="ignore")
    def prepared(self, sample: Sample) -> Sample:
        return replace(sample, y=sample.y / self.trials_of(sample))

    @property
    def rescales_y(self) -> bool:
        return bool(self.trials)

    def response_name(self, name: str) -> str:
        return f"{name}/{self.trials}" if self.trials else name

    def trials_of(self, sample: Sample) -> Floats:
        return sample.given.get("trials", np.ones(len(sample)))

    def sigma_at(self, sample: Sample, mean: Floats) -> Floats:
        return floored(np.sqrt(mean * (1 - mean) / self.trials_of(sample)))

    def deviance(self, sample: Sample, mean: Floats) -> Floats:
        return 2 * self.trials_of(sample) * (divergence(sample.y, mean) + divergence(1 - sample.y, 1 - mean))

    def overall_mean(self, sample: Sample) -> float:
        return float(np.average(sample.y, weights=self.trials_of(sample)))

    def stand_in(self, sample: Sample) -> Sample:
        trials = self.trials_of(sample)
        smoothed = (sample.y * trials + 1) / (trials + 2)
        return replace(sample, sigma=self.sigma_at(sample, smoothed))

    def degenerate(self, sample: Sample, curve: Curve, free: int) -> tuple[str, list[int]] | None:
        mean = curve(sample.variables)
        certain = (mean < _CERTAIN) | (mean > 1 - _CERTAIN)
        if not certain.any() or len(np.unique(mean[~certain])) >= free:
            return None
        if not sample.y.any() or (sample.y == 1).all():
            return (
                f"every trial {'succeeded' if sample.y.any() else 'failed'}, so there is no curve to find",
                [],
            )
        nearest = []
        if len(sample.variables) == 1 and 0 < (likely := mean >= 0.5).sum() < len(mean):
            (x,) = sample.variables.values()
            distances = (np.where(own, np.abs(x - x[~own].mean()), np.inf) for own in (likely, ~likely))
            nearest = [int(each.argmin()) for each in distances]
        cause = "the successes and the failures separate completely, so a step of any steepness fits"
        return f"{cause}; fix the steepness, or add rows where they part", sorted(nearest)

    def scatter(self, sample: Sample, curve: Curve, root_loss: float, df: int) -> Scatter:
        if (
            self.trials_of(sample) == 1
        ).all():  # a single trial cannot scatter more than its probability implies
            return Scatter(df**0.5, 0)
        return super().scatter(sample, curve, root_loss, df)

    def notes(self, sample: Sample, curve: Curve, scatter: Scatter) -> Iterator[Note]:
        return (
            each for each in super().notes(sample, curve, scatter) if self.trials or each.kind != "scatter"
        )

    def reading_sigma(self, fitted: Floats, given: Given = UNKNOWN) -> Floats | None:
        chance = np.clip(fitted, 0, 1)
        return np.sqrt(chance * (1 - chance) / given["trials"]) if "trials" in given else None

    def reading_quantile(
        self, fitted: Floats, z: Floats, noise: float, readings: Sequence[Given]
    ) -> Floats | None:
        from scipy.special import bdtrik

        if not all("trials" in each for each in readings):
            return None
        trials = len(readings) ** 2 / sum(1 / each["trials"] for each in readings) / noise**2
        rarer, side = np.minimum(fitted, 1 - fitted), np.where(fitted > 0.5, -1, 1)
        events = mid_quantile(
            lambda share: np.asarray(bdtrik(share, trials, rarer), dtype=float), side * z, trials * rarer
        )
        return np.asarray(np.clip(fitted + side * (events / trials - rarer), 0, 1), dtype=float)

    def tails(self, sample: Sample, mean: Floats) -> tuple[Floats, Floats]:
        from scipy.special import betainc

        trials = self.trials_of(sample)
        won = np.round(sample.y * trials)
        below = np.where(won > 0, betainc(trials - won + 1, won, 1 - mean), 0.0)
        return below, np.where(won < trials, betainc(won + 1, trials - won, mean), 0.0)

    def pearson_variance(self, sample: Sample, mean: Floats) -> Floats:
        return 2 + (1 / (mean * (1 - mean)) - 6) / self.trials_of(sample)

    def saturated(self, sample: Sample) -> float:
        from scipy.special import gammaln, xlogy

        trials = self.trials_of(sample)
        won, lost = sample.y * trials, (1 - sample.y) * trials
        ways = gammaln(trials + 1) - gammaln(won + 1) - gammaln(lost + 1)
        return -2 * float((ways + xlogy(won, sample.y) + xlogy(lost, 1 - sample.y)).sum())
