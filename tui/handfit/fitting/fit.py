"""A finished fit of any number of groups. It holds nothing per row, so it is cheap to keep."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from handfit.arrays import Floats
from handfit.errors import FitError
from handfit.fitting.group_fit import GroupFit
from handfit.fitting.objectives import Objective
from handfit.fitting.parameters import label_of
from handfit.fitting.sample import Sample, concatenated
from handfit.fitting.scores import Scores, combined, finite
from handfit.model import Values
from handfit.model.tree import parameters_of

T = TypeVar("T")

_MOST_GROUPS_IN_FULL = 24  # of a covariance matrix, which grows with their square


class Pooling(NamedTuple):
    """What the groups of one fit have in common, besides their scatter."""

    shared: tuple[str, ...]
    df: int
    root_baseline: float  # R² compares with one mean for all
    separate: Mapping[str, Values]  # the values of each group that has a fit alone, as starts for other fits
    has_own_scatters: bool = False
    blanks: frozenset[tuple[str, str]] = frozenset()
    """Groups, each with a parameter of a term that may be chance when that group is fitted alone."""


@dataclass(frozen=True, eq=False)
class Fit:
    groups: Mapping[str, GroupFit]
    failures: Mapping[str, FitError] = field(default_factory=dict)  # a group that fails stops no other
    pooling: Pooling | None = None  # None if each group has a scale of its own

    @cached_property
    def parts(self) -> list["Fit"]:
        """The fits that owe nothing to one another. Each has one scale, and makes one record."""
        return [self] if self.pooling else [Fit({name: each}) for name, each in self.groups.items()]

    @property
    def first(self) -> GroupFit:
        return next(iter(self.groups.values()))

    @property
    def shared(self) -> tuple[str, ...]:
        return self.pooling.shared if self.pooling else ()

    @property
    def common_errors(self) -> int:
        """How many of the last columns of each group's `error_root` the groups have in common."""
        return self.first.covariance.common if self.first.covariance else len(self.shared)

    @cached_property
    def free(self) -> int:
        own = sum(name not in self.shared for each in self.groups.values() for name in each.free)
        return own + len(self.shared)

    @property
    def df(self) -> int:
        return self.pooling.df if self.pooling else sum(each.df for each in self.groups.values())

    @property
    def trusted(self) -> bool:
        return all(each.trusted for each in self.groups.values())

    @cached_property
    def scores(self) -> Scores:
        return self.total([each.scores for each in self.groups.values()])

    def total(self, scores: Sequence[Scores], test_rows: Sequence[Sample] = ()) -> Scores:
        """Of a curve for each group: on the fit's own rows, or else on these."""
        if not self.pooling:
            return combined(scores, math.hypot(*(each.root_baseline for each in scores)))
        baseline = (
            common_baseline(self.first.objective, test_rows) if test_rows else self.pooling.root_baseline
        )
        return combined(scores, baseline)

    @cached_property
    def part_of(self) -> dict[str, "Fit"]:
        return {group: part for part in self.parts for group in part.groups}

    @cached_property
    def s(self) -> float | None:
        return self.scores.s(self.free)

    def is_own(self, name: str) -> bool:
        """Whether each group has a value of its own, of a parameter or a derived quantity."""
        fits = self.groups.values()
        if tree := next((each.tree for fit in fits for each in fit.model.derived if each.name == name), None):
            return any(map(self.is_own, parameters_of(tree)))
        held = {fit.design.fixed.get(name) for fit in fits if name in fit.values}
        return len(held) > 1 or (None in held and name not in self.shared)

    def labelled(self, by_group: Mapping[str, Mapping[str, T]]) -> dict[str, T]:
        """What is common once, as `km`, and the rest for each group, as `vmax[treated]`."""
        if not self.pooling and len(self.groups) == 1:
            return dict(by_group[next(iter(self.groups))])
        found: dict[str, T] = {}
        for name in dict.fromkeys(name for group in self.groups for name in by_group[group]):
            is_own = self.is_own(name)
            for group in (each for each in self.groups if name in by_group[each]):
                found.setdefault(label_of(name, group) if is_own else name, by_group[group][name])
        return found

    @cached_property
    @np.errstate(all="ignore")
    def covariance(self) -> dict[str, dict[str, float | None]]:
        """Of the free parameters, by label.

        Among many groups, pairs from two different groups are left out.
        """
        roots = self.labelled({name: _roots(name, each, self) for name, each in self.groups.items()})
        within: dict[str | None, list[str]] = {None: []}
        for label, root in roots.items():
            within.setdefault(root.group, []).append(label)

        def partners(group: str | None) -> Iterable[str]:
            is_full = group is None or len(self.groups) <= _MOST_GROUPS_IN_FULL
            return roots if is_full else [*within[None], *within[group]]

        return {
            label: {other: root.covariance(roots[other]) for other in partners(root.group)}
            for label, root in roots.items()
        }


def common_baseline(objective: Objective, samples: Sequence[Sample]) -> float:
    responses = [Sample({}, each.y, each.sigma, each.given) for each in samples]
    return objective.baseline(concatenated(responses))


class _Root(NamedTuple):
    """A parameter's row of the covariance's square root. Its `own` columns are zero in other groups."""

    group: str | None
    own: Floats
    shared: Floats

    def covariance(self, other: "_Root") -> float | None:
        if np.isnan(self.own).any() or np.isnan(other.own).any():
            return None
        own = self.own @ other.own if self.group is not None and self.group == other.group else 0.0
        return finite(float(own + self.shared @ other.shared))


def _roots(group: str, fit: GroupFit, whole: Fit) -> dict[str, _Root]:
    rows = dict(zip(fit.design.coordinates, fit.design.to_parameters(fit.error_root), strict=True))
    own, found = fit.error_root.shape[1] - whole.common_errors, {}
    for name in fit.free:
        row = rows[name] * (math.nan if fit.noise is None or fit.stderr[name] is None else fit.noise)
        found[name] = _Root(None if name in whole.shared else group, row[:own], row[own:])
    return found
