"""Intervals about a curve: for its height, profiled like a derived quantity, and for a new reading."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.descent import batch_of
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.inference.intervals import is_quadratic, safe_share
from handfit.fitting.inference.profiles import Profile, profiles
from handfit.fitting.inference.quantities import CurveHeight
from handfit.fitting.inference.trace import Target
from handfit.fitting.linear.qr import lengths
from handfit.fitting.objectives.objective import Given
from handfit.fitting.problem import Problem
from handfit.model import Variables
from handfit.model.tree import Parameter
from handfit.progress import Progress

Readings = Sequence[Given]
"""What is known of each of some new readings, by the objective's roles: its error bar, or its trials."""
ONE_READING: Readings = ({},)

Ends = tuple[Floats, Floats]
MeanBand = Callable[[Variables], Ends]

_EDGE_SLACK = 1e-8  # by which a curve that is held at the edge of the mean's range may pass it
_AMONG_THE_ROWS = 24  # places at which a band is profiled
_BEYOND_THE_ROWS = (0.1, 0.3, 1.0, 3.0, 30.0)  # and further ones, in spans of the rows
_DILUTED = (0.99, 0.3, 0.03, 1e-4)  # and shares of the lowest dose, where a span down is below zero


class Bands(NamedTuple):
    y: Floats
    ci95: Ends | None
    """For the curve."""
    pi95: Ends | None
    """For one new reading. Undefined where the objective does not know a new reading's scatter."""


@np.errstate(all="ignore")
def bands(
    fit: GroupFit, variables: Variables, readings: Readings = ONE_READING, mean: Ends | None = None
) -> Bands:
    """The prediction band is for the mean of `readings`. Neither band leaves the range of the mean.

    Unless the `mean` has been profiled, its band is so many standard errors either way, which will do to
    draw.
    """
    y, noise = fit.curve(variables), fit.noise
    if noise is None:
        return Bands(y, None, None)
    inside = np.clip(y, *fit.objective.mean_range)
    low, high = (
        np.where(
            np.abs(y - inside) > _EDGE_SLACK, np.nan, np.clip(end, *fit.objective.mean_range)
        )  # no such mean
        for end in mean or _quadratic(fit, variables, y)
    )
    y = np.where(np.abs(y - inside) <= _EDGE_SLACK, inside, y)

    def reading(end: Floats, z: float) -> Floats | None:
        """The reach is parted between the curve's error and the reading's, as is exact for normal noise."""
        alone = fit.objective.reading_quantile(y, np.full_like(y, z), noise, readings)
        if alone is None:
            return None
        angle = np.arctan2(np.abs(end - y), np.abs(alone - y))
        return fit.objective.reading_quantile(
            y + (end - y) * np.sin(angle), z * np.cos(angle), noise, readings
        )

    below, above = reading(low, -fit.scale.reach), reading(high, fit.scale.reach)
    if below is None or above is None:
        return Bands(y, (low, high), None)
    return Bands(y, (low, high), (np.where(np.isinf(low), low, below), np.where(np.isinf(high), high, above)))


@np.errstate(all="ignore")
def profiled_means(problem: Problem, fit: Fit, group: str, variables: Variables, progress: Progress) -> Ends:
    """The interval of one group's curve at each of these rows. An open end is infinite."""
    own = fit.groups[group]
    low, high = _quadratic(own, variables, own.curve(variables))
    if not _needs_profiles(problem, fit, group):
        return low, high
    distinct, which = np.unique(np.array(list(variables.values())), axis=1, return_inverse=True)
    for row, profile in _profiles_at(
        problem, fit, group, dict(zip(variables, distinct, strict=True)), progress
    ).items():
        ends = profile.interval or (math.nan, math.nan)
        low[which == row] = -math.inf if ends[0] is None else ends[0]
        high[which == row] = math.inf if ends[1] is None else ends[1]
    return low, high


@np.errstate(all="ignore")
def profiled_band(problem: Problem, fit: Fit, group: str, progress: Progress) -> MeanBand | None:
    """For a model of one x, at any x. None if the quadratic band is exact.

    The curves at the ends of the profiles all fit well enough, and each touches the band where it was traced.
    So their envelope is the band, to second order in the gaps. A wave turns between the gaps, so the band is
    also kept to the share of the quadratic one that it nowhere falls under.
    """
    own = fit.groups[group]
    if not _needs_profiles(problem, fit, group):
        return None
    ((key, x),) = problem.groups[group].sample.thinned(10_000).variables.items()
    beyond = np.ptp(x) * np.array(_BEYOND_THE_ROWS)
    among = np.quantile(np.unique(x), np.linspace(0, 1, _AMONG_THE_ROWS))
    lower = x.min() * np.array(_DILUTED if 0 < x.min() < beyond[0] else ())
    places = np.unique(np.r_[among, x.min() - beyond, x.max() + beyond, lower])
    if own.model.precision:  # in a tail, a profile of a computed curve would chase its rounding
        y = own.curve({key: places})
        reach = _quadratic(own, {key: places}, y)[1] - y
        places = places[reach >= min(0.01 * (own.noise or 0.0), np.nanmax(reach))]
    found = _profiles_at(problem, fit, group, {key: places}, progress)
    extremes = batch_of(own.design).curves(np.vstack([own.point, *(each.ends for each in found.values())]))

    def envelope(variables: Variables) -> tuple[Floats, Floats, Floats]:
        curves = extremes(variables)
        return curves[0], np.fmin.reduce(curves), np.fmax.reduce(curves)

    y, low, high = envelope({key: places})
    reach, defined = _quadratic(own, {key: places}, y)[1] - y, places[np.isfinite(y)]
    least_below, least_above = (float(np.nanmin(np.r_[each / reach, 1.0])) for each in (y - low, high - y))

    def band(variables: Variables) -> Ends:
        y, low, high = envelope(variables)
        if own.weak:  # past the last profile, nothing shows that the curve cannot stay as it is there
            _, last_low, last_high = envelope({key: np.clip(variables[key], *defined[[0, -1]])})
            low, high = np.where(np.isnan(y), np.nan, [np.fmin(low, last_low), np.fmax(high, last_high)])
        reach = _quadratic(own, variables, y)[1] - y
        return np.fmin(low, y - least_below * reach), np.fmax(high, y + least_above * reach)

    return band


def _quadratic(fit: GroupFit, variables: Variables, y: Floats) -> Ends:
    errors = (fit.noise or 0.0) * lengths(fit.error_root.T @ fit.design.gradients(variables, fit.values))
    return y - fit.scale.reach * errors, y + fit.scale.reach * errors


def _needs_profiles(problem: Problem, fit: Fit, group: str) -> bool:
    own, posed = fit.groups[group], problem.groups[group]
    if (
        not own.noise
        or (own.exact and not own.scale.stated)
        or (own.has_quadratic_loss and not posed.constraints)
    ):
        return False
    moves = own.scale.reach * own.noise * own.root.T
    return bool(fit.shared) or not all(
        is_quadratic(posed, own, Parameter(own.free[0]), each) for each in moves
    )


def _profiles_at(
    problem: Problem, fit: Fit, group: str, variables: Variables, progress: Progress
) -> dict[int, Profile]:
    """By row, where the curve is defined and uncertain."""
    own, block = fit.groups[group], list(fit.groups).index(group)
    heights, gradients = own.curve(variables), own.design.gradients(variables, own.values).T
    errors = (own.noise or 0.0) * lengths(gradients @ own.root, axis=1)
    (low, high), reach = own.objective.mean_range, own.scale.reach
    is_wanted = np.isfinite(heights + errors) & (errors > 1e-11 * np.abs(heights))
    is_wanted &= (low - _EDGE_SLACK <= heights) & (heights <= high + _EDGE_SLACK)
    targets = {}
    for row in np.flatnonzero(is_wanted).tolist():
        direction, error = gradients[row] @ own.root, float(errors[row])
        move = reach * own.root @ direction * (own.noise or 0.0) ** 2 / error
        height = CurveHeight({key: float(each[row]) for key, each in variables.items()}, block, block)
        stretches = own.stretches(direction, gradients[row] @ own.error_root)
        share, value = safe_share(own, move), float(heights[row])
        targets[row] = (
            block,
            Target(height, value, error, reach, own.pooled_noise, low, high, share, stretches),
        )
    return dict(zip(targets, profiles(problem, fit, list(targets.values()), progress), strict=True))
