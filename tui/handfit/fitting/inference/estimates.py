"""Estimates with their errors and intervals, the test against the mean, and the bands about a curve."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.distributions import f_test_p, quantile_975, two_sided_p
from handfit.fitting.inference.quantities import sensitivity, value_and_slopes
from handfit.fitting.inference.tracing import Interval
from handfit.fitting.linear.qr import lengths
from handfit.fitting.objectives import Scale
from handfit.fitting.problem import Problem
from handfit.fitting.sample import Sample, length, spread_about
from handfit.fitting.scores import finite, square
from handfit.fitting.solving.joint_minimum import df_shares
from handfit.model import Model, Values, Variables
from handfit.model.program import compute
from handfit.model.tree import ZERO

Readings = Sequence[Mapping[str, float]]
"""What is known of each of some new readings, by the objective's roles: its error bar, or its trials."""
ONE_READING: Readings = ({},)

_EDGE_SLACK = 1e-8  # by which a curve that is held at the edge of the mean's range may pass it


Profiles = Mapping[str, Interval | None]


@dataclass(frozen=True)
class Estimate:
    value: float  # NaN for a derived quantity that is undefined
    stderr: float | None
    ci95: Interval | None
    t: float | None = None
    p: float | None = None
    fixed: bool = False
    at_bound: bool = False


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


def estimates(fit: GroupFit, profiles: Profiles | None = None) -> dict[str, Estimate]:
    """Of the parameters. One without a profile interval gets the quadratic one."""
    return {name: _estimate(fit, name, profiles or {}) for name in fit.model.parameters}


@np.errstate(all="ignore")
def derived_estimates(fit: GroupFit, profiles: Profiles | None = None) -> dict[str, Estimate]:
    """Their errors are by the delta method."""
    found = {}
    for each in fit.model.derived:
        value, slopes = value_and_slopes(each.tree, fit.values)
        names, spread = set(slopes), length(sensitivity(fit, slopes))
        if not names & set(fit.free):
            found[each.name] = Estimate(value, None, None, fixed=True)
            continue
        is_known = all(fit.stderr[name] is not None for name in names & set(fit.free)) and math.isfinite(
            value
        )
        stderr = finite(fit.noise * spread) if is_known and fit.noise is not None else None
        found[each.name] = Estimate(value, stderr, _interval(fit, value, stderr, each.name, profiles or {}))
    return found


def derived_values(model: Model, values: Values) -> dict[str, float]:
    return {each.name: float(compute(each.tree, {}, values)) for each in model.derived}


def aicc(problem: Problem, fit: Fit) -> float | None:
    """As R's AIC, the scale counts among the parameters where it is estimated.

    Separate fits add theirs up.
    """
    return finite(sum(_aicc(problem, part) for part in fit.parts))


def _aicc(problem: Problem, part: Fit) -> float:
    scale, n, loss = part.first.objective.scale(part.first.scatter), part.scores.n, part.scores.root_loss
    count = part.free + (scale.df is not None)
    if n <= count + 1 or loss is None:
        return math.nan
    total = 2 * count + 2 * count * (count + 1) / (n - count - 1)
    # Each group is given its rows' share of the loss, so that the terms add up to that of one scale.
    shares = df_shares([each.scores.n for each in part.groups.values()], part.df)
    for (name, fit), df in zip(part.groups.items(), shares, strict=True):
        own = Scale(scale.noise, None if scale.df is None else df)
        total += fit.objective.information(
            problem.groups[name].sample, fit.curve, loss * math.sqrt(fit.scores.n / n), own
        )
    return total


def _estimate(fit: GroupFit, name: str, profiles: Profiles) -> Estimate:
    value, stderr, at_bound = fit.values[name], fit.stderr[name], name in fit.at_bound
    is_testable = stderr and (fit.scale.df is None or not fit.exact) and not at_bound
    t = finite(value / stderr) if stderr and is_testable else None
    return Estimate(
        value,
        stderr,
        _interval(fit, value, stderr, name, profiles),
        t=t,
        p=None if t is None or name in fit.structure.searched_amplitudes else two_sided_p(t, fit.scale.df),
        fixed=name not in fit.free,
        at_bound=at_bound,
    )


def _interval(
    fit: GroupFit, value: float, stderr: float | None, name: str, profiles: Profiles
) -> Interval | None:
    if name in profiles or stderr is None:
        return profiles.get(name)
    margin = quantile_975(fit.scale.df) * stderr
    return None if finite(abs(value) + margin) is None else (value - margin, value + margin)


@np.errstate(all="ignore")
def compare_with_mean(fit: GroupFit, sample: Sample) -> MeanOnly:
    sse = square(spread_about(sample.y, sample.mean) if sample.sigma is not None else sample.spread)
    # A term with a fixed coefficient leaves an offset, and then the mean is not one of the model's curves.
    holds_the_mean = (
        fit.has_quadratic_loss
        and not fit.active
        and fit.design.basis.has_constant
        and fit.design.basis.offset == ZERO
    )
    extra, left = len(fit.free) - 1, fit.scores.root_loss
    if not (holds_the_mean and extra and fit.df and left) or fit.exact:
        return MeanOnly(sse, None, None)
    f = finite(max(0.0, float(np.square(fit.scores.root_baseline / left)) - 1) * fit.df / extra)
    return MeanOnly(sse, f, None if f is None else f_test_p(f, extra, fit.df))


@np.errstate(all="ignore")
def bands(fit: GroupFit, variables: Variables, readings: Readings = ONE_READING) -> Bands:
    """The prediction band is for the mean of `readings`. Neither band leaves the range of the mean."""
    y = fit.curve(variables)
    if fit.noise is None:
        return Bands(y, None, None)
    spread = lengths(fit.error_root.T @ fit.design.gradients(variables, fit.values))
    unit, (low, high) = quantile_975(fit.scale.df) * fit.noise, fit.objective.mean_range

    inside = np.clip(y, low, high)
    y = np.where(np.abs(y - inside) < _EDGE_SLACK, inside, y)
    spread = np.where(y == inside, spread, np.nan)  # no reading has such a mean

    def band(half: Floats) -> tuple[Floats, Floats]:
        return np.clip(y - unit * half, low, high), np.clip(y + unit * half, low, high)

    scatters = [
        scatter for given in readings if (scatter := fit.objective.reading_sigma(y, given)) is not None
    ]
    if len(scatters) < len(readings):
        return Bands(y, band(spread), None)
    return Bands(y, band(spread), band(np.hypot(lengths(np.array(scatters)) / len(readings), spread)))
