"""How misfit is measured. The defaults are those of plain least squares.

The solver knows only weighted least squares. An objective whose weights depend on the curve describes itself
by its `working` problem, which is solved again and again.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import ClassVar

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.inference.distributions import chi2_p
from handfit.fitting.sample import Curve, Sample, length


@dataclass(frozen=True, eq=False)
class Residuals:
    fitted: Floats
    raw: Floats  # y minus fitted
    standardised: Floats  # their squares add up to the loss


@dataclass(frozen=True)
class Scatter:
    """How widely the rows lie about the best fit."""

    root: float  # the length of the working problem's weighted residuals: the root of Pearson's X²
    df: int
    excess: float = 1.0  # the variance of X² over that of a χ², which sparse counts raise

    @property
    def ratio(self) -> float:
        """To what the weights imply."""
        return self.root / math.sqrt(self.df)

    @property
    def p(self) -> float:
        """The chance of more scatter than this, if the weights are right."""
        return chi2_p(self.root * self.root / self.excess, self.df / self.excess)

    @property
    def is_too_wide(self) -> bool:
        return self.df > 0 and self.p < 0.01


@dataclass(frozen=True)
class Scale:
    """What turns the curvature of the loss into standard errors."""

    noise: float | None  # the size of a standardised residual; None if no row is left to estimate it
    df: int | None  # of that estimate; None if the size is known, so that quantiles are normal


_PLAIN = "least squares"
KNOWN_SCALE = Scale(1.0, None)
UNKNOWN: Mapping[str, float] = MappingProxyType({})


@dataclass(frozen=True)
class Objective:
    """A workspace stores it, so its fields are what the user chose: names of columns, and switches.

    The arrays of a sample or a curve may have a leading axis of many fits, so methods work row by row.
    """

    kind: ClassVar[str]  # its name in a workspace file
    noise: ClassVar[str]  # what the user asks for; objectives that share it differ in the columns they need
    needs: ClassVar[tuple[str, ...]] = ()  # the fields that must name a column
    may_need: ClassVar[tuple[str, ...]] = ()  # and those that the explorer asks about too
    about: ClassVar[str]  # a line for choosing it
    loss_label: ClassVar[str] = "SSE"
    loss_field: ClassVar[str] = "sse"  # in JSON and CSV
    residual_kind: ClassVar[str] = "standardised"  # for an axis, where they are other than y − ŷ
    mean_range: ClassVar[tuple[float, float]] = (-math.inf, math.inf)  # where the curve may go
    curve_must: ClassVar[str] = ""  # the same in words
    has_fixed_weights: ClassVar[bool] = True
    is_discrete: ClassVar[bool] = False  # y comes from whole numbers
    learns_scale: ClassVar[bool] = False  # only the objective of a finished fit can measure other curves
    inverts_the_mean: ClassVar[bool] = (
        False  # an x is asked for a value of the curve, not for a noisy reading
    )

    @property
    def columns(self) -> dict[str, str]:
        """The columns that it reads, by role. The role "sigma" becomes `Sample.sigma`; others, `given`."""
        return {}

    @property
    def method(self) -> str:
        """How the fit is found, to follow "by"."""
        return _PLAIN

    @property
    def description(self) -> str:
        """A sentence for the opening of a report, unless it goes without saying."""
        return "" if self.method == _PLAIN else f"The fit is by {self.method}."

    # The rows

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        """Rows that cannot be fitted this way, each kind with the start of a sentence that says why."""
        return iter(())

    def prepared(self, sample: Sample) -> Sample:
        """The rows as read, with a y of which the model is the mean."""
        return sample

    def response_name(self, name: str) -> str:
        return name

    # The fit

    @np.errstate(all="ignore")
    def residuals(self, sample: Sample, curve: Curve) -> Residuals:
        fitted = curve(sample.variables)
        raw = sample.y - fitted
        return Residuals(fitted, raw, self.standardised(sample, fitted, raw))

    def standardised(self, sample: Sample, fitted: Floats, raw: Floats) -> Floats:
        """NaN where the loss is undefined."""
        return sample.weigh(raw)

    def misfit(self, sample: Sample, curve: Curve) -> Floats:
        """The standardised residuals as a descent sees them, which may go on where they are undefined."""
        return self.residuals(sample, curve).standardised

    def steering(self, sample: Sample, curve: Curve) -> Sample:
        """`working` as a descent sees it. They differ only at an edge of the mean's range."""
        return self.working(sample, curve)

    def working(self, sample: Sample, curve: Curve) -> Sample:
        """The weighted least-squares problem that has the slope and the expected curvature of the loss."""
        return sample

    def stand_in(self, sample: Sample) -> Sample:
        """A weighted least-squares problem near the real one, for the search to work on."""
        return sample

    def unit(self, sample: Sample) -> float:
        """A size that standardised residuals do not exceed by very many powers of ten."""
        return float(np.abs(sample.weigh(sample.y)).max())

    def degenerate(self, sample: Sample, curve: Curve, free: int) -> tuple[str, list[int]] | None:
        """Why the lowest loss that was found is no fit, and the places of the rows to blame."""
        return None

    # What follows from it

    def baseline(self, sample: Sample) -> float:
        """The root of the loss of the best constant, which R² compares with."""
        return sample.weighted_spread

    def scatter(self, sample: Sample, curve: Curve, root_loss: float, df: int) -> Scatter:
        if self.has_fixed_weights:
            return Scatter(root_loss, df)
        return Scatter(math.hypot(*(length(self.pearson(chunk, curve)) for chunk in sample.chunks())), df)

    def scale(self, scatter: Scatter) -> Scale:
        return Scale(scatter.ratio if scatter.df else None, scatter.df)

    @np.errstate(all="ignore")
    def information(self, sample: Sample, curve: Curve, root_loss: float, scale: Scale) -> float:
        """Minus twice the log likelihood of a fit, for AIC."""
        spreads, n = 0.0 if sample.sigma is None else 2 * float(np.log(sample.sigma).sum()), len(sample)
        if scale.df is None:
            return spreads + n * math.log(math.tau) + root_loss * root_loss
        return spreads + n * (math.log(math.tau / n) + 2 * float(np.log(root_loss)) + 1)

    def reading_sigma(self, fitted: Floats, given: Mapping[str, float] = UNKNOWN) -> Floats | None:
        """The scatter of one new reading over the scale's noise, from what is `given` of it by role."""
        return np.ones_like(fitted)

    def error_bars(self, sample: Sample, curve: Curve, noise: float) -> Floats | None:
        """The scatter that it assumes of each y, where that differs between rows."""
        return sample.sigma

    @np.errstate(all="ignore")
    def pearson(self, sample: Sample, curve: Curve) -> Floats:
        """The weighted residuals of the working problem."""
        rows = self.working(sample, curve)
        return rows.weigh(rows.y - curve(rows.variables))

    def normal_scores(self, sample: Sample, curve: Curve) -> Floats:
        """Residuals that are normal, with equal variances, if the model is right. The checks read these."""
        return self.pearson(sample, curve)

    def discounted(self, sample: Sample, curve: Curve) -> Mask | None:
        """The rows that the fit all but ignores, for an objective that can."""
        return None

    def pressed(self, sample: Sample, curve: Curve) -> Mask:
        """The rows at which the curve is held at the edge of the mean's range."""
        return np.zeros(len(sample), dtype=bool)

    def touches_edge(self, sample: Sample, curve: Curve) -> bool:
        """Whether it is held there or not."""
        return False

    def check_scale(self, scatter: Scatter) -> str:
        """A sentence, if the scatter disagrees with the stated or implied errors."""
        return ""

    def remark(self, scatter: Scatter) -> str:
        """What the report says of the size of the misfit."""
        return ""


@dataclass(frozen=True)
class LeastSquares(Objective):
    kind = noise = "constant"
    about = "every y scatters alike: least squares"
