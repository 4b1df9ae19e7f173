"""Whether a parameter runs away: it is held far from its estimate, and the rest are refitted."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from handfit.fitting.group_fit import GroupFit
from handfit.fitting.linear.design import Design
from handfit.fitting.problem import GroupProblem
from handfit.fitting.search.space import SearchSpace
from handfit.fitting.search.systems.scouting import SystemSpace
from handfit.model.tree import (
    Apply,
    Node,
    divisors_of,
    factors_of,
    mentions,
    terms_of,
    variables_of,
)
from handfit.notes import Note, Severity
from handfit.progress import Progress

AS_GOOD = 3.84
"""A rise of the loss, in units of the noise's variance, that stays inside a 95% region."""
NO_WORSE = 1e-3
_TIED = 0.9999  # the correlation at which a runaway carries another along, as an ec50 does its plateau
_MEND = "fix a parameter, choose a simpler model, or measure over a wider range"


@dataclass(frozen=True, eq=False)
class FarValues:
    """What counts as far for each nonlinear parameter, by its role in the formula."""

    problem: GroupProblem
    space: SearchSpace | SystemSpace

    @classmethod
    def of(cls, problem: GroupProblem, design: Design, progress: Progress) -> Self:
        if design.model.is_integrated:
            return cls(problem, SystemSpace(problem, progress))
        return cls(problem, SearchSpace(design, problem.objective.stand_in(problem.sample), progress))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.space.whole.names if isinstance(self.space, SearchSpace) else self.space.names)

    def scale(self, name: str, value: float) -> float:
        small = self.space.typical(name)[0]
        if name in self.space.roles.positions:
            return small
        return (
            abs(value)
            if self._goes_by_ratio(name) or name in self.space.roles.steep
            else max(abs(value), small)
        )

    def least_rise(self, fit: GroupFit, name: str, rise_at: Callable[[float], float]) -> float:
        """`rise_at` gives the rise of the loss, in variances, with the parameter held at a value."""
        roles, value, error = self.space.roles, fit.values[name], fit.stderr[name] or math.inf
        scale = self.scale(name, value)
        if name in fit.jumps or name in roles.phases or error < 0.5 * scale:
            return math.inf
        if error > 100 * scale and has_escaped(self.space, name, value):
            return 0.0  # it is so far out that rounding lets no refit follow it
        directions = [-1.0, 1.0] if name in roles.positions else [math.copysign(1.0, value)]
        stride = 9 * (max(scale, error) if error < 100 * scale else scale)  # such an error means nothing
        far = [value + direction * stride for direction in directions]
        rise = min(map(rise_at, [*far, *([value / 30] if self._goes_by_ratio(name) else [])]))
        # The A of A*exp(-k*x) is the curve's size at x = 0, so it is loose whenever the data lie far from
        # there.
        if name in roles.prefactors:
            return rise if rise < NO_WORSE else math.inf
        return min(rise, AS_GOOD / 2) if error > 3 * scale and name not in roles.steep else rise

    def _goes_by_ratio(self, name: str) -> bool:
        """Zero is as far off as infinity for a time constant, or for a frequency, whose sign means nothing.

        It is an ordinary value for a width whose bound allows it, as either of a Voigt profile's.
        """
        may_vanish = name not in self.space.roles.waves and any(
            each.name == name and float(each.low) == 0 for each in self.problem.parameters
        )
        return _is_divisor(self.problem.model.tree, name) or (name in self.space.mirrored and not may_vanish)


def has_escaped(space: SearchSpace | SystemSpace, name: str, value: float) -> bool:
    """Whether a value is out of all proportion to those that the rows suggest."""
    is_ordinary = name not in space.roles.positions | space.roles.steep
    return is_ordinary and abs(value) > 100 * space.typical(name)[1]


def with_looseness(fit: GroupFit, rises: Mapping[str, float]) -> GroupFit:
    """With notes on the parameters for which far values fit as well, or nearly so."""
    if runaways := tuple(name for name, rise in rises.items() if rise < NO_WORSE):
        verb = "run" if len(runaways) > 1 else "runs"
        finding = f"{{names}} {verb} away: very different values fit as well or better"
        fit = fit.with_notes(Note("runaway", Severity.DISTRUST, finding, {"names": runaways}, _MEND))
        carried = (a for a in fit.free for b in runaways if abs(fit.correlation(a, b) or 0) > _TIED)
        fit = replace(fit, runaways=fit.runaways.union(runaways, carried))
    if loose := tuple(name for name, rise in rises.items() if NO_WORSE <= rise < AS_GOOD):
        finding = (
            "the data barely determine {names}: very different values fit nearly as well, "
            "which the errors do not show"
        )
        fit = fit.with_notes(Note("loose", Severity.WARNING, finding, {"names": loose}, _MEND))
    return fit


def _is_divisor(tree: Node, name: str) -> bool:
    """Whether the model divides by the parameter itself, as by tau, rather than by a sum that holds it."""
    divisors = divisors_of(tree)
    factors = (factor for divisor in divisors for _, factor in factors_of(divisor))
    single = (f for f in factors if len(terms_of(f)) == 1 and not isinstance(f, Apply))
    return any(mentions(factor, [name]) and not variables_of(factor) for factor in single)
