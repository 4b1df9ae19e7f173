"""Intervals and tests, from the linear approximation at the best fit."""

from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats
from handfit.fit.distributions import f_test_p, quantile_975, two_sided_p
from handfit.fit.result import Fit
from handfit.fit.sample import Sample, squared_length
from handfit.fit.scores import finite
from handfit.fit.triangle import lengths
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
    sse: float
    f: float | None
    p: float | None


@dataclass(frozen=True, eq=False)
class Bands:
    y: Floats
    ci95: tuple[Floats, Floats] | None
    """For the curve."""
    pi95: tuple[Floats, Floats] | None
    """For one new reading. Undefined with sigma, since the reading's own is not known."""


def _df(fit: Fit) -> int | None:
    return None if fit.absolute_sigma else fit.df


def estimates(fit: Fit) -> dict[str, Estimate]:
    return {name: _estimate(fit, name) for name in fit.model.parameters}


def _estimate(fit: Fit, name: str) -> Estimate:
    value, stderr = fit.values[name], fit.stderr[name]
    if stderr is None:
        return Estimate(value, None, None, None, None, fixed=name not in fit.free)
    margin = quantile_975(_df(fit)) * stderr
    t = finite(value / stderr) if stderr and (fit.absolute_sigma or not fit.exact) else None
    p = None if t is None or name in fit.searched_amplitudes else two_sided_p(t, _df(fit))
    ci95 = None if finite(abs(value) + margin) is None else (value - margin, value + margin)
    return Estimate(value, stderr, ci95, t, p, fixed=False)


@np.errstate(all="ignore")
def compare_with_mean(fit: Fit, sample: Sample) -> MeanOnly:
    sse = loss = sample.sst
    if sample.sigma is not None:
        sse = sum(squared_length(chunk.y - sample.mean) for chunk in sample.chunks())
        loss = sum(squared_length(chunk.weigh(chunk.y - sample.mean)) for chunk in sample.chunks())
    # A term with a fixed coefficient leaves an offset, and then the mean is not one of the model's curves.
    holds_the_mean = fit.linear and fit.form.basis.has_constant and fit.form.basis.offset == ZERO
    extra, left = len(fit.free) - 1, fit.scores.loss
    if not (holds_the_mean and extra and fit.df and left) or fit.exact:
        return MeanOnly(sse, None, None)
    f = finite(max(0.0, loss - left) / extra / (left / fit.df))
    return MeanOnly(sse, f, None if f is None else f_test_p(f, extra, fit.df))


@np.errstate(all="ignore")
def bands(fit: Fit, variables: Variables) -> Bands:
    y = fit.curve(variables)
    if fit.noise is None:
        return Bands(y, None, None)
    spread = lengths(fit.root.T @ fit.form.gradients(variables, fit.values))
    unit = quantile_975(_df(fit)) * fit.noise
    curve, reading = unit * spread, unit * np.hypot(1.0, spread)
    return Bands(y, (y - curve, y + curve), (y - reading, y + reading) if fit.scores.chi2 is None else None)
