"""All that a fit depends on: a list of groups, each with its rows, model, objective and parameters."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from handfit.fitting.objectives import LeastSquares, Objective
from handfit.fitting.parameters import Constraint, ParameterSpec, constraints_of, parameters_for
from handfit.fitting.sample import Sample, concatenated
from handfit.model import Model, Values

_LEAST_SQUARES = LeastSquares()


@dataclass(frozen=True)
class GroupProblem:
    model: Model
    sample: Sample
    parameters: tuple[ParameterSpec, ...]  # its rows of the parameter table
    objective: Objective = _LEAST_SQUARES
    steer: bool = False  # stay in the minimum nearest to the starts, and warn if another is lower
    relative_scatter: float = 1.0  # in a pooled fit, its scatter over the one that the groups have in common
    conventions: tuple[Constraint, ...] = ()  # that keep each parameter's meaning in a refit

    @classmethod
    def of(
        cls,
        model: Model,
        sample: Sample,
        objective: Objective = _LEAST_SQUARES,
        *,
        fixed: Values | None = None,
        start: Values | None = None,
        steer: bool = False,
    ) -> Self:
        return cls(model, sample, parameters_for(model, start), objective, steer).fixing(fixed or {})

    def fixing(self, values: Values) -> Self:
        parameters = tuple(
            each._replace(start=float(values[each.name]), fixed=True) if each.name in values else each
            for each in self.parameters
        )
        return replace(self, parameters=parameters)

    def on(self, sample: Sample) -> Self:
        return replace(self, sample=sample)

    @cached_property
    def fixed(self) -> dict[str, float]:
        return {each.name: each.start for each in self.parameters if each.fixed and each.start is not None}

    @cached_property
    def free(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.parameters if not each.fixed)

    @cached_property
    def own(self) -> tuple[str, ...]:
        """The free parameters that it shares with no other group."""
        return tuple(each.name for each in self.parameters if not each.fixed and not each.shared)

    @property
    def start(self) -> dict[str, float]:
        return {
            each.name: each.start for each in self.parameters if not each.fixed and each.start is not None
        }

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        """Those that a free parameter can break."""
        everything = (*constraints_of(self.model, self.parameters), *self.conventions)
        return tuple(each for each in everything if not each.weights.keys() <= self.fixed.keys())

    def allows(self, values: Values) -> bool:
        """Judges the constraints whose parameters all have values."""
        known = {**values, **self.fixed}
        return all(each.holds(known) for each in self.constraints if each.weights.keys() <= known.keys())


@dataclass(frozen=True, eq=False)
class Problem:
    """A plain fit has one group, with no name. The groups' `parameters` together are the parameter table."""

    groups: Mapping[str, GroupProblem]
    is_pooled: bool = False  # the groups are one fit, as they must be to share a parameter
    has_own_scatters: bool = False  # in that fit each group has a scatter of its own, estimated with it

    @cached_property
    def shared(self) -> tuple[str, ...]:
        rows = (each for group in self.groups.values() for each in group.parameters)
        return tuple(dict.fromkeys(each.name for each in rows if each.shared and not each.fixed))

    @property
    def has_responses(self) -> bool:
        """Whether its groups are those of a system, and so may have no fit by themselves."""
        return self.is_pooled and any(each.model.has_responses for each in self.groups.values())

    def sharing(self, names: Collection[str]) -> "Problem":
        """As one fit, in which just these parameters are shared."""

        def marked(group: GroupProblem) -> GroupProblem:
            rows = tuple(each._replace(shared=each.name in names) for each in group.parameters)
            return replace(group, parameters=rows)

        return replace(
            self, groups={name: marked(group) for name, group in self.groups.items()}, is_pooled=True
        )

    def merged(self) -> list[GroupProblem]:
        """For each model, the rows of all its groups. A value that only some of them fix is free."""
        alike: dict[Model, list[GroupProblem]] = {}
        for each in self.groups.values():
            alike.setdefault(each.model, []).append(each)
        return [
            max(groups, key=lambda each: len(each.free)).on(concatenated([each.sample for each in groups]))
            for groups in alike.values()
        ]

    def only(self, names: Iterable[str]) -> "Problem":
        return replace(self, groups={name: self.groups[name] for name in names})
