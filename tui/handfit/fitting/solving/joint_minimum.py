"""A minimum of a pooled fit, and what the rows determine there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.fitting.descent import Block, Descent, Points, Stack, designs_for
from handfit.fitting.fit import Fit
from handfit.fitting.group_fit import gradients_at_edge
from handfit.fitting.objectives import Scatter
from handfit.fitting.problem import Problem
from handfit.fitting.sample import Curve, length
from handfit.progress import Progress


@dataclass(frozen=True, eq=False)
class JointMinimum:
    problem: Problem
    descent: Descent
    found: Points  # one
    is_at_a_limit: bool = False
    """What the rows leave undetermined has only run away, and still counts among the parameters."""

    @property
    def stack(self) -> Stack:
        return self.descent.stack

    @property
    def root_loss(self) -> float:
        return float(np.sqrt(self.found.losses[0]) * self.stack.units[0])

    @cached_property
    def points(self) -> list[Floats]:
        """Each group's coordinates in its design."""
        return [self.stack.rotation(index) @ each for index, each in enumerate(self.found.coordinates[0])]

    @cached_property
    def values(self) -> list[dict[str, float]]:
        """Rounding gives each group its own last digit of a shared value, so the first group's serves all."""
        shared, found = dict[str, float](), []
        for index, (point, block) in enumerate(zip(self.points, self.stack.blocks, strict=True)):
            own = self.stack.batch(index).values(point)
            sharing = (name for name in self.problem.shared if name in block.design.free)
            found.append(own | {name: shared.setdefault(name, own[name]) for name in sharing})
        return found

    @cached_property
    def shared_values(self) -> dict[str, float]:
        """A group that fixes a parameter, or lacks it, takes no part in sharing it."""
        return {
            name: own[name]
            for own, group in zip(self.values, self.problem.groups.values(), strict=True)
            for name in group.free
            if name in self.problem.shared
        }

    @cached_property
    def roots(self) -> list[Floats]:
        """For each group, as `GroupFit.root`."""
        scales = self.descent.scales(self._informative)[0] * self.stack.units[0]
        roots = self.descent.triangle(self._informative).roots() * (~self.stack.is_held / scales)[..., None]
        return [self.stack.rotation(index) @ each for index, each in enumerate(roots)]

    @cached_property
    def nullities(self) -> tuple[Ints, int]:
        """How many directions the rows leave undetermined: among each group's own, and among the shared."""
        own, shared = self.descent.triangle(self._informative).nullities()
        return own[0], int(shared[0])

    @property
    def rank(self) -> int:
        """The count of parameters that the rows determine."""
        own, shared = self.nullities
        count = sum(len(each.own) for each in self.problem.groups.values()) + self.stack.shared
        return count if self.is_at_a_limit else count - int(own.sum()) - shared

    @property
    def df(self) -> int:
        return max(int(self.stack.row_counts.sum()) - self.rank, 0)

    @cached_property
    def scatters(self) -> list[Scatter]:
        """Of each group, in the terms of the whole."""
        found, losses = [], np.sqrt(self.found.block_losses[0]) * self.stack.units[0]
        shares = df_shares(self.stack.row_counts.tolist(), self.df)
        for index, each in enumerate(self.problem.groups.values()):
            loss = float(losses[index]) * each.relative_scatter
            own = each.objective.scatter(each.sample, self._curve(index), loss, shares[index])
            found.append(own._replace(root=own.root / each.relative_scatter))
        return found

    @cached_property
    def scatter(self) -> Scatter:
        df = sum(each.df for each in self.scatters)
        excess = sum(each.excess * each.df for each in self.scatters) / df if df else 1.0
        return Scatter(length(np.array([each.root for each in self.scatters])), df, excess)

    @cached_property
    def leverages(self) -> Floats:
        """How many of the fit's parameters each group's rows pay for."""
        scaled = self._informative.factors[0, ..., :-1] / self.descent.scales(self._informative)[0, :, None]
        return np.asarray(((scaled @ self.descent.triangle(self._informative).roots()) ** 2).sum(axis=(1, 2)))

    def root_loss_holding(self, group: int, name: str, value: float) -> float:
        """The lowest nearby, with a nonlinear parameter at this value.

        If it is a group's own, only that moves.
        """
        place, start = self.stack.place_of(group, name), self.found.coordinates.copy()
        descent = replace(self.descent, held=(place,))
        if name in self.problem.shared:
            start[..., place] = value
            found = descent.run(descent.with_own_solved(descent.at(start), 1e-8, 40), 1e-8, 40)
            others = 0.0
        else:
            start[0, group, place], descent = value, descent.blockwise
            found = descent.run(descent.at(start[:, group], np.array([group])), 1e-8, 100)
            others = self.found.losses[0] - self.found.block_losses[0, group]
        if found.coordinates[0, 0, place] != value:  # it lies beyond a bound
            return np.inf
        return float(np.sqrt(others + descent.feasible_losses(found)[0]) * self.stack.units[0])

    @cached_property
    def _informative(self) -> Points:
        """With the gradients that errors rest on, which are the descent's except at the edge of a range."""
        factors = self.found.factors.copy()
        for index, block in enumerate(self.stack.blocks):
            at_edge = gradients_at_edge(block.problem, block.design, self._curve(index), self.values[index])
            if at_edge is not None:
                factors[0, index] = 0.0
                factors[0, index, : len(at_edge), :-1] = (
                    at_edge
                    @ self.stack.rotation(index)
                    / self.stack.units[0]
                    / block.problem.relative_scatter
                )
        return replace(self.found, factors=factors)

    def _curve(self, index: int) -> Curve:
        design = self.stack.blocks[index].design
        return partial(
            design.curve, coefficients=self.points[index][: len(design.plain)], values=self.values[index]
        )


def df_shares(row_counts: Sequence[int], df: int) -> list[int]:
    """The degrees of freedom, dealt to the groups by their rows."""
    ends = np.cumsum([0, *row_counts])
    return list(map(int, np.diff(np.round(ends * df / ends[-1]))))


def joint_descent(problem: Problem, jumps: frozenset[str], progress: Progress) -> Descent:
    groups = list(problem.groups.values())
    designs = designs_for(groups, problem.shared, progress)
    blocks = [Block(each, design, jumps) for each, design in zip(groups, designs, strict=True)]
    return Descent.of_all(Stack(blocks, problem.shared, progress).pooled())


def minimum_of(problem: Problem, fit: Fit, progress: Progress) -> JointMinimum:
    """Where a finished fit is, for refits to start from. Its groups need not be pooled."""
    groups = {name: each.refitting(problem.groups[name]) for name, each in fit.groups.items()}
    blocks = [Block(groups[name], each.design, each.jumps) for name, each in fit.groups.items()]
    stack = Stack(blocks, fit.shared, progress)
    descent = Descent.of_all(stack.pooled() if fit.pooling else stack)
    point = np.array([each.point @ stack.rotation(index) for index, each in enumerate(fit.groups.values())])
    return JointMinimum(
        replace(problem, groups=groups), descent, descent.at(_with_shared_alike(stack, point)[None])
    )


def _with_shared_alike(stack: Stack, point: Floats) -> Floats:
    places = np.arange(stack.own, stack.size)
    point[:, places] = point[stack.is_used[:, places].argmax(axis=0), places]
    return point
