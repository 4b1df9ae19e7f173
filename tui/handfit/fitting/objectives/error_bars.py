"""Least squares, weighted by an error bar on each y."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from handfit.arrays import Floats, Mask
from handfit.digits import squared
from handfit.fitting.objectives.objective import Objective, Scale
from handfit.fitting.sample import Sample


@dataclass(frozen=True)
class WeightedLeastSquares(Objective):
    kind = "error-bars"
    loss_label = "χ²"
    loss_field = "chi2"

    sigma: str = ""
    scaling: Literal["default", "relative"] = "default"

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
        return super().scale(pearson, df) if self.scaling == "relative" else Scale(1.0, None)

    def reading_sigma(self, fitted: Floats) -> Floats | None:
        return None

    def remark(self, pearson: float, df: int) -> str:
        known = self.scale(pearson, df).df is None
        source = "come from the bars alone" if known else "are rescaled to the scatter"
        return (
            f"χ² per degree of freedom is {squared(pearson / df**0.5, 3)}; about 1 means that the scatter "
            f"matches the error bars. The errors {source}."
        )
