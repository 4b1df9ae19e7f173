"""A noise model with a column of its own, written by the recipe in docs/architecture.md."""

from dataclasses import dataclass

import numpy as np

from handfit.fitting.objectives.likelihood import Likelihood
from handfit.fitting.objectives.objective import UNKNOWN, Role


@dataclass(frozen=True)
class InverseGaussian(Likelihood):
    kind = noise = "inverse-gaussian"
    about = "y is the mean of some waiting times, whose variance grows with the cube of the curve"
    method = "maximum inverse Gaussian likelihood"
    roles = (Role("repeats", "Repeats", "How many times each y is the mean of.", "A column."),)

    repeats: str = ""

    def faults(self, sample):
        yield sample.y <= 0, "A waiting time is positive, but y is not"

    def sigma_at(self, sample, mean):
        return np.sqrt(mean**3 / sample.given["repeats"])

    def deviance(self, sample, mean):
        misfit = sample.given["repeats"] * (sample.y - mean) ** 2 / (sample.y * mean**2)
        return np.where(mean > 0, misfit, np.nan)

    def overall_mean(self, sample):
        return float(np.average(sample.y, weights=sample.given["repeats"]))

    def reading_sigma(self, fitted, given=UNKNOWN):
        return np.sqrt(fitted**3 / given["repeats"]) if "repeats" in given else None
