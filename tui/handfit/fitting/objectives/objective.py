"""How misfit is measured. The defaults are those of plain least squares."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.inference.distributions import chi2_p
from handfit.fitting.sample import Curve, Sample


@dataclass(frozen=True, eq=False)
class Residuals:
    fitted: Floats
    raw: Floats  # y minus fitted
    standardised: Floats  # their squares add up to the loss


@dataclass(frozen=True)
class Scale:
    """What turns the curvature of the loss into standard errors."""

    noise: float | None  # the size of a standardised residual; None if no row is left to estimate it
    df: int | None  # of that estimate; None if the size is known, so that quantiles are normal


KNOWN_SCALE = Scale(1.0, None)


@dataclass(frozen=True)
class Objective:
    """A workspace stores it, so its fields are what the user chose: names of columns, and switches.

    The arrays of a sample or a curve may have a leading axis of many fits, so methods work row by row.
    """

    kind: ClassVar[str]  # its name in a workspace file
    loss_label: ClassVar[str] = "SSE"
    loss_field: ClassVar[str] = "sse"  # in JSON and CSV
    has_fixed_weights: ClassVar[bool] = True  # if not, the fit is reweighted until it settles

    @property
    def columns(self) -> dict[str, str]:
        """The columns that it reads, by role. The role "sigma" becomes `Sample.sigma`; others, `given`."""
        return {}

    @property
    def description(self) -> str:
        """A sentence for the opening of a report, unless it goes without saying."""
        return ""

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        """Rows that cannot be fitted this way, each kind with the start of a sentence that says why."""
        return iter(())

    @np.errstate(all="ignore")
    def residuals(self, sample: Sample, curve: Curve) -> Residuals:
        fitted = curve(sample.variables)
        raw = sample.y - fitted
        return Residuals(fitted, raw, sample.weigh(raw))

    def working(self, sample: Sample, curve: Curve) -> Sample:
        """The weighted least-squares problem that has the slope and the expected curvature of the loss."""
        return sample

    def stand_in(self, sample: Sample) -> Sample:
        """A weighted least-squares problem near the real one, for the search to work on."""
        return sample

    def baseline(self, sample: Sample) -> float:
        """The root of the loss of the best constant, which R² compares with."""
        return sample.weighted_spread

    def scale(self, pearson: float, df: int) -> Scale:
        """`pearson` is the length of the best fit's weighted residuals in the working problem."""
        return Scale(pearson / math.sqrt(df) if df else None, df)

    def reading_sigma(self, fitted: Floats) -> Floats | None:
        """The scatter of one new reading, in units of the scale's noise. None if it is not known."""
        return np.ones_like(fitted)

    def check_scale(self, pearson: float, df: int) -> str:
        """A sentence, if the scatter disagrees with the stated or implied errors."""
        return ""

    @np.errstate(all="ignore")
    def information(self, sample: Sample, root_loss: float, scale: Scale) -> float:
        """Minus twice the log likelihood of a fit, for AIC."""
        spreads = 0.0 if sample.sigma is None else 2 * float(np.log(sample.sigma).sum())
        n = len(sample)
        if scale.df is None:
            return spreads + n * math.log(math.tau) + root_loss * root_loss
        return spreads + n * (math.log(math.tau / n) + 2 * float(np.log(root_loss)) + 1)

    def remark(self, pearson: float, df: int) -> str:
        """What the report says of the size of the misfit."""
        return ""


@dataclass(frozen=True)
class LeastSquares(Objective):
    kind = "constant"


def is_overdispersed(pearson: float, df: int) -> bool:
    """Whether the scatter is clearly more than the known scale allows, so that it must be estimated."""
    return df > 0 and chi2_p(pearson * pearson, df) < 0.01
