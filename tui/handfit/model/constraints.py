"""Bounds and orders on parameters, and whether they can all hold."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from handfit.model.tree import Node

_MAX_COMBINATIONS = 20_000


class Bound(NamedTuple):
    """An open end is infinite."""

    name: str
    low: float
    high: float


class Order(NamedTuple):
    """An inequality that is linear in several parameters. `margin` is at least 0 where it holds."""

    text: str
    margin: Node


class GroupLimits(NamedTuple):
    """All the limits of a group that has some of its own, as `km[treated] < 1` is."""

    group: str
    bounds: tuple[Bound, ...]
    orders: tuple[Order, ...]


class Inequality(NamedTuple):
    """constant + sum(coefficient*parameter) > 0, in exact arithmetic. No coefficient is zero."""

    coefficients: Mapping[str, Fraction]
    constant: Fraction
    sources: frozenset[int]
    """The numbers of the written inequalities from which it follows."""


class TooEntangled(Exception):
    """Telling whether the inequalities can all hold would take too long."""


def bounds_from(inequalities: Sequence[Inequality], parameters: Sequence[str]) -> tuple[Bound, ...]:
    """The inequalities in one parameter, intersected."""
    low: dict[str, float] = {}
    high: dict[str, float] = {}
    for inequality in inequalities:
        if len(inequality.coefficients) > 1:
            continue
        ((name, coefficient),) = inequality.coefficients.items()
        end = -float(inequality.constant) / float(coefficient) + 0.0
        if coefficient > 0:
            low[name] = max(end, low.get(name, end))
        else:
            high[name] = min(end, high.get(name, end))
    return tuple(
        Bound(name, low.get(name, -math.inf), high.get(name, math.inf))
        for name in parameters
        if name in low or name in high
    )


def contradiction(inequalities: Sequence[Inequality]) -> frozenset[int]:
    """The sources of some inequalities that leave no room between them; empty if all can hold.

    This is Fourier-Motzkin elimination: a parameter is removed by adding each of its lower limits to each
    of its upper limits, until only comparisons of numbers are left.
    """
    remaining, combinations = list(inequalities), 0
    while remaining:
        names = sorted({name for each in remaining for name in each.coefficients})
        name = min(names, key=lambda name: math.prod(map(len, _limits(remaining, name))))
        lower, upper = _limits(remaining, name)
        combinations += len(lower) * len(upper)
        if combinations > _MAX_COMBINATIONS:
            raise TooEntangled
        remaining = [each for each in remaining if name not in each.coefficients]
        for combined in (_eliminate(name, one, other) for one in lower for other in upper):
            if combined.coefficients:
                remaining.append(combined)
            elif combined.constant <= 0:
                return combined.sources
        remaining = _tightest(remaining)
    return frozenset()


def _limits(inequalities: Sequence[Inequality], name: str) -> tuple[list[Inequality], list[Inequality]]:
    """Those that limit the parameter from below, and from above."""
    lower = [each for each in inequalities if each.coefficients.get(name, 0) > 0]
    upper = [each for each in inequalities if each.coefficients.get(name, 0) < 0]
    return lower, upper


def _eliminate(name: str, lower: Inequality, upper: Inequality) -> Inequality:
    weight = -lower.coefficients[name] / upper.coefficients[name]
    coefficients = dict(lower.coefficients)
    for other, coefficient in upper.coefficients.items():
        coefficients[other] = coefficients.get(other, 0) + weight * coefficient
    return Inequality(
        {other: coefficient for other, coefficient in coefficients.items() if coefficient},
        lower.constant + weight * upper.constant,
        lower.sources | upper.sources,
    )


def _tightest(inequalities: Sequence[Inequality]) -> list[Inequality]:
    """Of those with the same coefficients, the one that implies the others."""
    loosest_first = sorted(inequalities, key=lambda each: -each.constant)
    return list({frozenset(each.coefficients.items()): each for each in loosest_first}.values())
