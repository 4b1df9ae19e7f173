"""The problems of several groups, which differ only in their rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from handfit.arrays import Ints
from handfit.fitting.linear.design import Design
from handfit.fitting.objectives import Objective
from handfit.fitting.problem import Parameter, Problem
from handfit.fitting.sample import Sample
from handfit.progress import unwatched


@dataclass(frozen=True, eq=False)
class GroupedProblem:
    groups: Mapping[str, Problem]
    shared: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.groups)

    @cached_property
    def pooled(self) -> Problem:
        """The rows of all groups, one group after another, as one problem."""
        problems = list(self.groups.values())
        return problems[0].on(joined([each.sample for each in problems]))

    @cached_property
    def places(self) -> list[Ints]:
        """Of each group's rows among the pooled ones."""
        ends = np.cumsum([len(each.sample) for each in self.groups.values()])
        return np.split(np.arange(ends[-1]), ends[:-1])

    @cached_property
    def design(self) -> Design:
        return Design(self.pooled.model, self.pooled.fixed, self.pooled.sample, unwatched)

    @cached_property
    def own(self) -> tuple[str, ...]:
        """The free parameters of which each group has its own."""
        return tuple(name for name in self.pooled.free if name not in self.shared)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """Each shared or fixed one once, and each of the others for every group."""
        return tuple(
            replace(each, group=group)
            for each in self.pooled.parameters
            for group in (self.groups if each.name in self.own else [None])
        )

    def without(self, names: Collection[str]) -> "GroupedProblem":
        return replace(self, groups={name: each for name, each in self.groups.items() if name not in names})

    def measured_by(self, objective: Objective) -> "GroupedProblem":
        groups = {name: replace(each, objective=objective) for name, each in self.groups.items()}
        return replace(self, groups=groups)


def joined(samples: Sequence[Sample]) -> Sample:
    first = samples[0]
    return Sample(
        {key: np.concatenate([each.variables[key] for each in samples]) for key in first.variables},
        np.concatenate([each.y for each in samples]),
        None if first.sigma is None else np.concatenate([np.asarray(each.sigma) for each in samples]),
        {role: np.concatenate([each.given[role] for each in samples]) for role in first.given},
    )
