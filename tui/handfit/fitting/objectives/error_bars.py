"""Least squares, weighted by an error bar on each y."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.digits import number, squared
from handfit.fitting.objectives.objective import KNOWN_SCALE, UNKNOWN, Objective, Scale, Scatter
from handfit.fitting.sample import Sample
from handfit.remedies import remedy

Scaling = Literal["default", "absolute", "relative"]


@dataclass(frozen=True)
class WeightedLeastSquares(Objective):
    kind = "error-bars"
    noise = "constant"
    needs: ClassVar[tuple[str, ...]] = ("sigma",)
    about = "a column gives each y its error: weighted least squares"
    loss_label = "χ²"
    loss_field = "chi2"

    sigma: str = ""
    scaling: Scaling = "default"

    @property
    def columns(self) -> dict[str, str]:
        return {"sigma": self.sigma}

    @property
    def method(self) -> str:
        return f"least squares, weighted by the error bars {self.sigma}"

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        return unusable_bars(sample, self.sigma)

    def scale(self, scatter: Scatter) -> Scale:
        if self.scaling == "relative" or (self.scaling == "default" and scatter.is_too_wide):
            return super().scale(scatter)
        return KNOWN_SCALE

    def reading_sigma(self, fitted: Floats, given: Mapping[str, float] = UNKNOWN) -> Floats | None:
        return np.full_like(fitted, given["sigma"]) if "sigma" in given else None

    def check_scale(self, scatter: Scatter) -> str:
        if self.scaling == "relative" or not scatter.df:
            return ""
        figure = f"χ²/df is {squared(scatter.ratio, 3)}"
        if scatter.is_too_wide:
            outcome = (
                f"Errors are scaled up to match; to insist on the bars, use {remedy('absolute_sigma')}."
                if self.scaling == "default"
                else "The errors come from the bars, so they are too small."
            )
            times = number(scatter.ratio, 2)
            return f"The scatter is {times} times what the error bars allow ({figure}). {outcome}"
        if scatter.ratio < 0.9 and scatter.p > 0.999:
            return (
                f"The scatter is far less than the bars say ({figure}), so the errors may be too large. "
                f"If the bars are only relative weights, use {remedy('relative_sigma')}."
            )
        return ""

    def remark(self, scatter: Scatter) -> str:
        source = (
            "come from the bars alone" if self.scale(scatter).df is None else "are rescaled to the scatter"
        )
        return (
            f"χ² per degree of freedom is {squared(scatter.ratio, 3)}; about 1 means that the scatter "
            f"matches the error bars. The errors {source}."
        )


def are_roots_of_counts(sample: Sample) -> bool:
    """Whether the error bars are √y of whole numbers, the usual stand-in for a Poisson fit."""
    rows = sample.thinned(1_000)
    if rows.sigma is None:
        return False
    known = np.isfinite(rows.y + rows.sigma)
    y, sigma = rows.y[known], rows.sigma[known]
    return bool(len(y) and (y == np.round(y)).all() and np.allclose(sigma * sigma, y, rtol=1e-3))


def unusable_bars(sample: Sample, name: str) -> Iterator[tuple[Mask, str]]:
    if sample.sigma is not None and (unusable := sample.sigma <= 0).any():
        advice = (
            f"For counts, {remedy('noise', 'counts')} keeps the empty bins. "
            if are_roots_of_counts(sample)
            else ""
        )
        yield unusable, f"{advice}An error bar (sigma) must be positive, but {name} is not"
