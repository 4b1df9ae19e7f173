"""How widely the rows scatter, and what that makes of errors, intervals and tests."""

import math
from typing import NamedTuple, Self

from handfit.fitting.inference.distributions import chi2_p, f_test_p, quantile_975


class Scatter(NamedTuple):
    """How widely the rows lie about the best fit."""

    root: float  # the length of the working problem's weighted residuals: the root of Pearson's X²
    df: int
    excess: float = 1.0  # the variance of X² over that of a χ², which sparse counts and robust fits raise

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


class Scale(NamedTuple):
    """The size of a standardised residual: estimated, stated by the noise model, or both.

    With both, whichever is the more cautious counts: the larger error, the wider interval, the larger p.
    """

    estimate: float | None  # None if no row is left for it, or the stated one is insisted on
    df: int | None  # of the estimate
    stated: float | None = None

    @property
    def noise(self) -> float | None:
        """What turns the curvature of the loss into standard errors."""
        return max((each for each in (self.estimate, self.stated) if each is not None), default=None)

    @property
    def reach(self) -> float:
        """Half a 95% interval, in standard errors."""
        if self.stated is None or self.estimate is None:
            return quantile_975(self.df)
        widest = max(quantile_975(None) * self.stated, quantile_975(self.df) * self.estimate)
        return widest / max(self.stated, self.estimate)

    def p(self, rise: float, extra: float = 1) -> float:
        """The chance of such a rise of the loss, in squares of `noise`, when so many parameters are held."""
        noise, chances = self.noise or 0.0, [0.0]
        if self.stated:
            chances.append(chi2_p(rise * (noise / self.stated) ** 2, extra))
        if self.estimate and self.df:
            ratio = min(noise / self.estimate, 1e100)
            chances.append(f_test_p(rise * ratio * ratio / extra, extra, self.df))
        return max(chances)

    def times(self, factor: float) -> Self:
        return self._replace(
            estimate=self.estimate and self.estimate * factor, stated=self.stated and self.stated * factor
        )


KNOWN_SCALE = Scale(None, None, 1.0)
