"""A finished fit of several groups with one scale, in which some parameters may be shared."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats
from handfit.errors import FitError
from handfit.fitting.groups.grouped_problem import GroupedProblem
from handfit.fitting.inference.estimates import aicc_penalty
from handfit.fitting.objectives import Objective, Scale, Scatter
from handfit.fitting.problem import Parameter
from handfit.fitting.result import Fit
from handfit.fitting.sample import Sample
from handfit.fitting.scores import Scores, combined, finite

_MOST_GROUPS_IN_FULL = 24  # of a covariance matrix, which grows with their square


@dataclass(frozen=True, eq=False)
class SharedFit:
    problem: GroupedProblem  # of the groups that take part
    fits: Mapping[str, Fit]
    """Each group's curve. Its errors rest on the pooled scale, and allow for those of the shared values."""
    failures: Mapping[str, FitError]
    starts: Floats
    """Coordinates from which fits that share other parameters may start: (starts, groups, coordinates)."""
    warnings: tuple[str, ...]  # those that are not a single group's
    df_shares: tuple[int, ...]

    @property
    def first(self) -> Fit:
        return next(iter(self.fits.values()))

    @property
    def objective(self) -> Objective:
        return self.first.objective

    @property
    def scatter(self) -> Scatter:
        return self.first.scatter

    @property
    def df(self) -> int:
        return sum(self.df_shares)

    @property
    def free(self) -> int:
        return len(self.problem.shared) + len(self.problem) * len(self.problem.own)

    @property
    def trusted(self) -> bool:
        return all(each.trusted for each in self.fits.values())

    @cached_property
    def scores(self) -> Scores:
        return self.combined([each.scores for each in self.fits.values()], self.problem.pooled.sample)

    def combined(self, scores: Iterable[Scores], sample: Sample) -> Scores:
        """The scores of all groups, whose rows are `sample`. R² compares with one mean for all."""
        return combined(list(scores), self.objective.baseline(sample))

    @cached_property
    def aicc(self) -> float | None:
        scale, n, loss = self.first.scale, self.scores.n, self.scores.root_loss
        count = self.free + (scale.df is not None)
        if n <= count + 1 or loss is None:
            return None
        # Each group is given its rows' share of the loss, so that the terms add up to that of one scale.
        information = sum(
            self.objective.information(
                problem.sample,
                fit.curve,
                loss * math.sqrt(len(problem.sample) / n),
                Scale(scale.noise, None if scale.df is None else df),
            )
            for problem, fit, df in zip(
                self.problem.groups.values(), self.fits.values(), self.df_shares, strict=True
            )
        )
        return finite(information + aicc_penalty(count, n))

    def fit_of(self, parameter: Parameter) -> Fit:
        return self.first if parameter.group is None else self.fits[parameter.group]

    @cached_property
    def covariance(self) -> dict[str, dict[str, float | None]]:
        """By label. Among many groups, pairs from two different groups are left out."""
        free, own = [each for each in self.problem.parameters if not each.fixed], len(self.problem.own)
        design, noise = self.problem.design, self.first.noise or math.nan
        roots = {name: noise * design.to_parameters(fit.root) for name, fit in self.fits.items()}
        rows = np.array(
            [roots[each.group or next(iter(roots))][design.coordinates.index(each.name)] for each in free]
        ).reshape(len(free), len(design.free))
        rows[[self.fit_of(each).stderr[each.name] is None for each in free]] = np.nan
        places: dict[str | None, list[int]] = {None: []}
        for place, each in enumerate(free):
            places.setdefault(each.group, []).append(place)
        labels, covariance = [each.label for each in free], {}
        for place, each in enumerate(free):
            is_full = each.group is None or len(self.problem) <= _MOST_GROUPS_IN_FULL
            others = list(range(len(free))) if is_full else sorted(places[None] + places[each.group])
            is_within = np.array([free[other].group == each.group for other in others])
            products = rows[others] * rows[place]
            totals = products[:, own:].sum(axis=1) + is_within * products[:, :own].sum(axis=1)
            covariance[each.label] = {
                labels[other]: finite(total) for other, total in zip(others, totals.tolist(), strict=True)
            }
        return covariance
