"""Least squares, weighted by an error bar on each y."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.digits import squared
from handfit.fitting.objectives.constant import COUNTS, ROBUST_ADVICE
from handfit.fitting.objectives.objective import UNKNOWN, Given, Role, StatedScale
from handfit.fitting.objectives.scale import Scatter
from handfit.fitting.sample import Curve, Sample
from handfit.notes import Note, Severity
from handfit.remedies import remedy

_FEW_COUNTS = 30

_ERRATIC = 0.4  # the scatter of the logarithm of a standard deviation from five readings
_POOR_WEIGHTS = (
    "Bars from a few readings each make poor weights: fit the readings themselves, or leave the bars out."
)
_FROM_REPLICATES = re.compile(r"(?<![a-z])(s\.?e\.?m|sd|std|stdev)(?![a-z])", re.IGNORECASE)

SIGMA = Role(
    "sigma",
    "Error bars on y",
    "Error bars on y, which weight the fit.",
    "A column, or an expression such as 0.05*y, in the units of y.",
    axis="y",
)


@dataclass(frozen=True)
class WeightedLeastSquares(StatedScale):
    kind = "error-bars"
    noise = "constant"
    roles: ClassVar[tuple[Role, ...]] = (SIGMA,)
    about = "a column gives each y its error: weighted least squares"
    loss_label = "χ²"
    loss_field = "chi2"

    sigma: str = ""

    @property
    def method(self) -> str:
        return f"least squares, weighted by the error bars {self.sigma}"

    def faults(self, sample: Sample) -> Iterator[tuple[Mask, str]]:
        return unusable_bars(sample, self.sigma)

    def reading_sigma(self, fitted: Floats, given: Given = UNKNOWN) -> Floats | None:
        return np.full_like(fitted, given["sigma"]) if "sigma" in given else None

    def notes(self, sample: Sample, curve: Curve, scatter: Scatter) -> Iterator[Note]:
        if not scatter.df:
            return
        figures = {"ratio": scatter.ratio, "chi2": squared(scatter.ratio, 3)}
        is_erratic = (jumpiness := _jumpiness(sample)) > _ERRATIC
        if _are_roots_of_counts(sample) and np.quantile(sample.thinned(10_000).y, 0.1) < _FEW_COUNTS:
            finding = "The root of a small count is a poor error bar: it pulls the curve too low."
            yield Note("bars", Severity.CHECK, finding, remedy=f"Use {COUNTS}.")
        elif self.scaling != "relative" and scatter.is_too_wide:
            finding = "The scatter is {ratio:2} times what the error bars allow (χ²/df is {chi2})."
            advice = f"{self.scaling_in_words()} {_POOR_WEIGHTS if is_erratic else ''}".strip()
            yield Note("bars", Severity.CHECK, finding, figures | {"erratic": is_erratic}, advice)
        elif _FROM_REPLICATES.search(self.sigma) and is_erratic:
            finding = "The error bars jump about from row to row, so the errors are rough."
            is_clear = jumpiness > _ERRATIC * (1 + len(sample) ** -0.5)  # else it may be chance
            severity = Severity.CHECK if is_clear else Severity.REMARK
            yield Note("bars", severity, finding, figures | {"erratic": True}, _POOR_WEIGHTS)
        elif self.scaling != "relative" and scatter.ratio < 0.9 and scatter.p > 0.999:
            finding = (
                "The scatter is far less than the bars say (χ²/df is {chi2}), so the errors may be too large."
            )
            advice = f"If the bars are only relative weights, use {remedy('relative_sigma')}."
            yield Note("bars", Severity.CHECK, finding, figures, advice)
        sources = {"absolute": "come from the bars alone", "relative": "are rescaled to the scatter"}
        source = sources.get(
            self.scaling, "are scaled up to match" if scatter.ratio > 1 else "come from the bars"
        )
        finding = "χ² per degree of freedom is {chi2}; about 1 means that the scatter matches the error bars."
        yield Note("scatter", Severity.REMARK, f"{finding} The errors {source}.", figures)

    def advice(self, kind: str, sample: Sample, grows_with_y: bool = False) -> str:
        takes_robust = kind == "outlier" and self.has_fixed_weights
        return ROBUST_ADVICE if takes_robust else super().advice(kind, sample)


def _jumpiness(sample: Sample) -> float:
    """How much the logarithms of the bars differ between rows of about the same y."""
    rows = sample.thinned(1_000)
    if rows.sigma is None or len(rows) < 5:
        return 0.0
    return float(np.std(np.diff(np.log(rows.sigma[np.argsort(rows.y)]))) / np.sqrt(2))


def _are_roots_of_counts(sample: Sample) -> bool:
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
            if _are_roots_of_counts(sample)
            else ""
        )
        yield unusable, f"{advice}An error bar (sigma) must be positive, but {name} is not"
