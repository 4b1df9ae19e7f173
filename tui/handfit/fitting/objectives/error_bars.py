"""Least squares, weighted by an error bar on each y."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from handfit.arrays import Floats, Mask
from handfit.digits import number, squared
from handfit.fitting.inference.distributions import chi2_p
from handfit.fitting.objectives.objective import KNOWN_SCALE, Objective, Scale, is_overdispersed
from handfit.fitting.sample import Sample
from handfit.remedies import remedy


@dataclass(frozen=True)
class WeightedLeastSquares(Objective):
    kind = "error-bars"
    loss_label = "χ²"
    loss_field = "chi2"

    sigma: str = ""
    scaling: Literal["default", "absolute", "relative"] = "default"

    @property
    def columns(self) -> dict[str, str]:
        return {"sigma": self.sigma}

    @property
    def description(self) -> str:
        return f"Rows are weighted by the error bars {self.sigma}."

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        assert sample.sigma is not None
        yield sample.sigma <= 0, f"An error bar (sigma) must be positive, but {self.sigma} is not"

    def scale(self, pearson: float, df: int) -> Scale:
        if self.scaling == "relative" or (self.scaling == "default" and is_overdispersed(pearson, df)):
            return super().scale(pearson, df)
        return KNOWN_SCALE

    def check_scale(self, pearson: float, df: int) -> str:
        if self.scaling == "relative" or not df:
            return ""
        ratio = pearson / df**0.5
        figure = f"χ²/df is {squared(ratio, 3)}"
        if is_overdispersed(pearson, df):
            outcome = (
                f"Errors are scaled up to match; to insist on the bars, use {remedy('absolute_sigma')}."
                if self.scaling == "default"
                else "The errors come from the bars, so they are too small."
            )
            return f"The scatter is {number(ratio, 2)} times what the error bars allow ({figure}). {outcome}"
        if ratio < 0.9 and chi2_p(pearson * pearson, df) > 0.999:
            return (
                f"The scatter is far less than the bars say ({figure}), so the errors may be too large. "
                f"If the bars are only relative weights, use {remedy('relative_sigma')}."
            )
        return ""

    def reading_sigma(self, fitted: Floats) -> Floats | None:
        return None

    def remark(self, pearson: float, df: int) -> str:
        known = self.scale(pearson, df).df is None
        source = "come from the bars alone" if known else "are rescaled to the scatter"
        return (
            f"χ² per degree of freedom is {squared(pearson / df**0.5, 3)}; about 1 means that the scatter "
            f"matches the error bars. The errors {source}."
        )
