"""Estimates with their errors and intervals, and the test against the mean."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.adjusted_tests import against_curve
from handfit.fitting.inference.distributions import f_test_p
from handfit.fitting.inference.quantities import sensitivity, value_and_slopes
from handfit.fitting.inference.trace import Interval
from handfit.fitting.objectives import Scale
from handfit.fitting.sample import SUBJECT, Sample, length, spread_about
from handfit.fitting.scores import finite, square
from handfit.model import SCATTER, Derived, Model, Values, Variables
from handfit.model.program import compute, row_count
from handfit.model.tree import ZERO, Node, with_values

_MEANINGLESS = 10  # an error, in widths of the interval

Profiles = Mapping[str, Interval | None]


class Estimate(NamedTuple):
    value: float  # NaN for a derived quantity that is undefined
    stderr: float | None
    ci95: Interval | None
    t: float | None = None
    p: float | None = None
    fixed: bool = False
    at_bound: bool = False


class MeanOnly(NamedTuple):
    sse: float | None
    f: float | None
    p: float | None


def estimates(fit: GroupFit, profiles: Profiles | None = None) -> dict[str, Estimate]:
    """Of the parameters. One without a profile interval gets the quadratic one."""
    return {name: _estimate(fit, name, profiles or {}) for name in fit.model.parameters}


@np.errstate(all="ignore")
def derived_estimates(
    fit: GroupFit, s: float | None, profiles: Profiles | None = None
) -> dict[str, Estimate]:
    """Their errors are by the delta method."""
    found = {}
    for each in fit.model.derived:
        value, slopes = value_and_slopes(with_s_held(each, s), fit.values)
        names, spread = set(slopes), length(sensitivity(fit, slopes))
        if not names & set(fit.free):
            found[each.name] = Estimate(value, None, None, fixed=True)
            continue
        is_known = all(fit.stderr[name] is not None for name in names & set(fit.free)) and math.isfinite(
            value
        )
        stderr = finite(fit.noise * spread) if is_known and fit.noise is not None else None
        found[each.name] = Estimate(
            value, stderr, _interval(fit.scale_of(names), value, stderr, each.name, profiles or {})
        )
    return found


def with_s_held(derived: Derived, s: float | None) -> Node:
    return (
        with_values(derived.tree, {SCATTER: math.nan if s is None else s})
        if derived.uses_scatter
        else derived.tree
    )


def derived_values(model: Model, values: Values, s: float | None = None) -> dict[str, float]:
    """`s` is the scatter about the curve that has these values."""
    return {each.name: float(compute(with_s_held(each, s), {}, values)) for each in model.derived}


def _estimate(fit: GroupFit, name: str, profiles: Profiles) -> Estimate:
    value, stderr, at_bound = fit.values[name], fit.stderr[name], name in fit.at_bound
    scale = fit.scale_of([name])
    is_testable = stderr and (scale.stated or not fit.exact) and not at_bound
    low, high = profiles.get(name) or (None, None)
    if stderr and low is not None and high is not None and stderr > _MEANINGLESS * (high - low):
        is_testable = False  # as where two rates are equal: the loss is flat only just there
    t = finite(value / stderr) if stderr and is_testable else None
    return Estimate(
        value,
        stderr,
        _interval(scale, value, stderr, name, profiles),
        t=t,
        p=None
        if t is None or name in fit.structure.searched_amplitudes
        else scale.p(min(abs(t), 1e150) ** 2),
        fixed=name not in fit.free,
        at_bound=at_bound,
    )


def _interval(
    scale: Scale, value: float, stderr: float | None, name: str, profiles: Profiles
) -> Interval | None:
    if name in profiles or stderr is None:
        return profiles.get(name)
    margin = scale.reach * stderr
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
    if SUBJECT in sample.given:

        def flat(variables: Variables) -> Floats:
            return np.ones((1, row_count(variables)))

        test = against_curve(fit, sample, lambda variables: sample.mean * flat(variables)[0], flat)
        return MeanOnly(sse, test.f, test.p) if test else MeanOnly(sse, None, None)
    f = finite(max(0.0, float(np.square(fit.scores.root_baseline / left)) - 1) * fit.df / extra)
    if f is None:
        return MeanOnly(sse, None, None)
    # A stated scale can only make the test more cautious.
    by_stated = (
        fit.scale.p(f * extra * (fit.scatter.ratio / (fit.noise or 1.0)) ** 2, extra)
        if fit.scale.stated
        else 0.0
    )
    return MeanOnly(sse, f, max(f_test_p(f, extra, fit.df), by_stated))
