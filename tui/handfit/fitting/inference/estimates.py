"""Intervals and tests, from the linear approximation at the best fit."""

from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.inference.distributions import f_test_p, quantile_975, two_sided_p
from handfit.fitting.linear.qr import lengths
from handfit.fitting.result import Fit
from handfit.fitting.sample import Sample, spread_about
from handfit.fitting.scores import finite, square
from handfit.model import Variables
from handfit.model.tree import ZERO


@dataclass(frozen=True)
class Estimate:
    value: float
    stderr: float | None
    ci95: tuple[float, float] | None
    t: float | None
    p: float | None
    fixed: bool


@dataclass(frozen=True)
class MeanOnly:
    sse: float | None
    f: float | None
    p: float | None


@dataclass(frozen=True, eq=False)
class Bands:
    y: Floats
    ci95: tuple[Floats, Floats] | None
    """For the curve."""
    pi95: tuple[Floats, Floats] | None
    """For one new reading. Undefined where the objective does not know a new reading's scatter."""


def estimates(fit: Fit) -> dict[str, Estimate]:
    return {name: _estimate(fit, name) for name in fit.model.parameters}


def _estimate(fit: Fit, name: str) -> Estimate:
    value, stderr = fit.values[name], fit.stderr[name]
    if stderr is None:
        return Estimate(value, None, None, None, None, fixed=name not in fit.free)
    margin = quantile_975(fit.scale.df) * stderr
    t = finite(value / stderr) if stderr and (fit.scale.df is None or not fit.exact) else None
    p = None if t is None or name in fit.searched_amplitudes else two_sided_p(t, fit.scale.df)
    ci95 = None if finite(abs(value) + margin) is None else (value - margin, value + margin)
    return Estimate(value, stderr, ci95, t, p, fixed=False)


@np.errstate(all="ignore")
def compare_with_mean(fit: Fit, sample: Sample) -> MeanOnly:
    sse = square(spread_about(sample.y, sample.mean) if sample.sigma is not None else sample.spread)
    # A term with a fixed coefficient leaves an offset, and then the mean is not one of the model's curves.
    holds_the_mean = fit.linear and fit.design.basis.has_constant and fit.design.basis.offset == ZERO
    extra, left = len(fit.free) - 1, fit.scores.root_loss
    if not (holds_the_mean and extra and fit.df and left) or fit.exact:
        return MeanOnly(sse, None, None)
    f = finite(max(0.0, float(np.square(fit.scores.root_baseline / left)) - 1) * fit.df / extra)
    return MeanOnly(sse, f, None if f is None else f_test_p(f, extra, fit.df))


@np.errstate(all="ignore")
def bands(fit: Fit, variables: Variables) -> Bands:
    y = fit.curve(variables)
    if fit.noise is None:
        return Bands(y, None, None)
    spread = lengths(fit.root.T @ fit.design.gradients(variables, fit.values))
    unit = quantile_975(fit.scale.df) * fit.noise
    curve = y - unit * spread, y + unit * spread
    if (scatter := fit.objective.reading_sigma(y)) is None:
        return Bands(y, curve, None)
    reading = unit * np.hypot(scatter, spread)
    return Bands(y, curve, (y - reading, y + reading))
