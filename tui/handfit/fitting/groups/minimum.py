"""The lowest loss of a shared fit, and what the rows determine there."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.errors import FitError
from handfit.fitting.descent import RIDGE, Points
from handfit.fitting.groups.apart import FEW_GROUPS, is_rugged, solve_apart
from handfit.fitting.groups.blocks import BlockTriangle, Sharing
from handfit.fitting.groups.grouped_problem import GroupedProblem
from handfit.fitting.groups.joint import JointDescent
from handfit.fitting.groups.stacked import StackedDescent
from handfit.fitting.objectives import Scatter
from handfit.fitting.result import Fit, gradients_at_edge
from handfit.fitting.sample import Curve, length
from handfit.fitting.scores import score
from handfit.progress import Progress

_BLIND = 1e-10  # a singular value, among columns of unit length
_SEARCHES, _STEPS = 3, 25
_RUGGED_STARTS = 16


@dataclass(frozen=True, eq=False)
class JointMinimum:
    problem: GroupedProblem
    descent: JointDescent
    found: Points  # one
    steps: frozenset[str]

    @property
    def root_loss(self) -> float:
        return float(np.sqrt(self.found.losses[0])) * self.descent.unit

    @cached_property
    def coordinates(self) -> Floats:
        """Each group's, in the design."""
        return np.asarray(self.descent.of_members(self.found.coordinates)[0])

    @cached_property
    def values(self) -> list[dict[str, float]]:
        each = [self.descent.batch.values(point) for point in self.coordinates]
        return [{**values, **{name: each[0][name] for name in self.problem.shared}} for values in each]

    @cached_property
    def scales(self) -> Floats:
        """Of each group's turned coordinates."""
        return np.asarray(self.descent.sharing.spread(self.descent.scales(self.found), len(self.problem))[0])

    @cached_property
    def triangle(self) -> BlockTriangle:
        """In coordinates times `scales`. A step has no slope, so it is taken as known."""
        sharing, rows = self.descent.sharing, self.found.factors.copy()
        for index, problem in enumerate(self.problem.groups.values()):
            at_edge = gradients_at_edge(problem, self.problem.design, self._curve(index), self.values[index])
            if at_edge is not None:
                rows[0, index, :, :-1] = at_edge @ sharing.rotation / self.descent.unit
        rows[0, ..., :-1] /= self.scales[:, None]
        size = rows.shape[2]
        ridge = np.eye(size, size + 1) * np.where(self._is_step[sharing.order], 1.0, RIDGE)[:, None]
        rows = np.concatenate([rows, np.broadcast_to(ridge, rows.shape)], axis=2)
        return BlockTriangle.of(rows, np.zeros((1, 0, sharing.shared + 1)))

    @cached_property
    def roots(self) -> Floats:
        """For each group, as `Fit.root`."""
        turned = self.triangle.roots() / self.scales[..., None] / self.descent.unit
        return np.asarray(self.descent.sharing.rotation @ turned * ~self._is_step[:, None])

    @cached_property
    def own_blind(self) -> Floats:
        """For each group, how many directions among its own parameters its rows do not determine."""
        own = self.triangle.own[0, ..., : self.descent.sharing.own]
        return np.asarray((np.linalg.svd(own, compute_uv=False) < _BLIND).sum(axis=1))

    @cached_property
    def shared_blind(self) -> int:
        return int((np.linalg.svd(self.triangle.shared[0, :, :-1], compute_uv=False) < _BLIND).sum())

    @property
    def rank(self) -> int:
        """The count of parameters that the rows determine."""
        return len(self.found.coordinates[0]) - int(self.own_blind.sum()) - self.shared_blind

    @cached_property
    def df_shares(self) -> list[int]:
        """The degrees of freedom, dealt to the groups by their rows."""
        ends = np.cumsum([0, *map(len, self.problem.places)])
        return list(map(int, np.diff(np.round(ends * max(ends[-1] - self.rank, 0) / ends[-1]))))

    @cached_property
    def scatter(self) -> Scatter:
        pooled, df = self.problem.pooled, sum(self.df_shares)
        if pooled.objective.has_fixed_weights:
            return Scatter(self.root_loss, df)
        each = []
        for index, problem in enumerate(self.problem.groups.values()):
            curve = self._curve(index)
            loss = score(pooled.objective, problem.sample, curve).root_loss or 0.0
            each.append(pooled.objective.scatter(problem.sample, curve, loss, self.df_shares[index]))
        df = sum(own.df for own in each)
        excess = sum(own.excess * own.df for own in each) / df if df else 1.0
        return Scatter(length(np.array([own.root for own in each])), df, excess)

    def _curve(self, index: int) -> Curve:
        coefficients = self.coordinates[index, : len(self.problem.design.plain)]
        return partial(self.problem.design.curve, coefficients=coefficients, values=self.values[index])

    @cached_property
    def _is_step(self) -> Mask:
        return np.array([name in self.steps for name in self.problem.design.coordinates], dtype=bool)


def joint_descent(problem: GroupedProblem, steps: Collection[str], progress: Progress) -> JointDescent:
    stack = StackedDescent(problem.pooled, problem.design, problem.places, progress, held=steps)
    return JointDescent(stack, Sharing(problem.design, problem.shared), np.arange(len(problem))[None])


class Undefined(FitError):
    """The curve is undefined at some rows of these groups, wherever it was tried."""

    def __init__(self, groups: list[str]) -> None:
        super().__init__("the model is undefined at some of its rows, given the shared values")
        self.groups = groups


@np.errstate(all="ignore")
def lowest_minimum(
    problem: GroupedProblem, *, own: Floats, shared: Floats, steps: frozenset[str], progress: Progress
) -> JointMinimum:
    """Each of the `shared` starts, with each group from the best of its `own`, descends as a whole.

    Both are in the design's coordinates. `own` has the shape (starts, groups, coordinates).
    """
    descent, groups = joint_descent(problem, steps, progress), len(problem)
    sharing, singly = descent.sharing, descent.singly
    rivals = (shared @ sharing.rotation)[:, sharing.own :]
    rivals = np.unique(rivals, axis=0) if sharing.shared else rivals[:1]
    turned = own @ sharing.rotation
    starts = np.vstack(
        [descent.parted(sharing.joined(turned, np.tile(each, (len(own), 1)))) for each in rivals]
    )
    each = singly.run(singly.at(starts, np.resize(np.arange(groups), len(starts))), 1e-3, steps=30)
    losses = np.where(np.isfinite(each.losses), each.losses + 1e100 * singly.breaks_constraints(each), np.inf)
    lowest = losses.reshape(len(rivals), len(own), groups).argmin(axis=1)
    chosen = ((np.arange(len(rivals))[:, None] * len(own) + lowest) * groups + np.arange(groups)).ravel()
    is_undefined = ~np.isfinite(each.losses[chosen]).reshape(len(rivals), groups)
    if (hopeless := is_undefined[is_undefined.sum(axis=1).argmin()]).any():
        raise Undefined([name for name, lost in zip(problem.groups, hopeless, strict=True) if lost])
    points = descent.united(singly.run(each.take(chosen), 1e-6, 30), np.zeros(len(rivals), dtype=np.intp))
    points = descent.run(points, 1e-4, steps=_STEPS)
    best = np.argmin(points.losses + 1e100 * descent.breaks_constraints(points), keepdims=True)
    each = singly.run(singly.at(descent.parted(points.coordinates[best]), np.arange(groups)), steps=60)
    found = descent.run(descent.united(each, points.cases[best]), steps=_STEPS)
    plain = JointDescent(descent.stack, sharing, descent.members)
    plain.is_nested = False  # one step of everything at once leaves no bias but rounding
    found = plain.run(found, 0.0, steps=1)
    if descent.breaks_constraints(found)[0]:
        raise FitError("no shared values were found that keep every group within the limits: widen them")
    return JointMinimum(problem, descent, found, steps)


def shared_starts(problem: GroupedProblem, points: Floats) -> Floats:
    """From the coordinates that groups have had: the middle ones, and more where those may not do."""
    typical = np.median(points, axis=0)[None]
    if not is_rugged(problem.design):
        return np.vstack([typical, points]) if len(problem) <= FEW_GROUPS else typical
    between = np.quantile(points, np.linspace(0, 1, _RUGGED_STARTS), axis=0)
    return np.vstack([typical, between, points[:: 1 + len(points) // _RUGGED_STARTS]])


def searched(
    minimum: JointMinimum, names: Sequence[str], progress: Progress
) -> tuple[JointMinimum, dict[str, Fit | FitError]]:
    """With these groups searched in full, given the shared values. Also gives what each search found."""
    problem, batch = minimum.problem, minimum.descent.batch
    index_of = {name: index for index, name in enumerate(problem.groups)}
    found: dict[str, Fit | FitError] = {}

    slight = 0.02 / len(problem.pooled.sample)  # a change of the loss that is far below one row's

    def from_here(own: Floats) -> JointMinimum:
        return lowest_minimum(
            problem, own=own, shared=minimum.coordinates[:1], steps=minimum.steps, progress=progress
        )

    for _ in range(_SEARCHES if problem.own and names else 0):
        shared = {name: minimum.values[0][name] for name in problem.shared}
        found = solve_apart({name: problem.groups[name].fixing(shared) for name in names}, progress)
        rivals = minimum.coordinates.copy()
        for name, fit in found.items():
            if isinstance(fit, Fit):
                rivals[index_of[name]] = batch.point(fit.values)
        lower, before = from_here(rivals[None]), minimum.root_loss
        if lower.root_loss > before * (1 + slight):
            lower = from_here(np.array([minimum.coordinates, rivals]))
        # An equal loss is taken too, since the search gives each curve in its conventional form.
        minimum = lower if lower.root_loss <= before * (1 + 1e-7) else minimum
        if lower.root_loss >= before * (1 - slight):
            break
    return minimum, found


def with_held(minimum: JointMinimum, name: str, value: float) -> float:
    """The root of the lowest loss nearby, with a nonlinear shared parameter at this value."""
    old, sharing = minimum.descent, minimum.descent.sharing
    place = list(sharing.order).index(old.design.coordinates.index(name)) - sharing.own
    descent, start = (
        JointDescent(old.stack, sharing, old.members, held=[place]),
        minimum.found.coordinates.copy(),
    )
    start[0, place] = value
    each = descent.singly.at(descent.parted(start), np.arange(descent.count))
    points = descent.run(descent.united(descent.singly.run(each, 1e-8, 40), minimum.found.cases), 1e-8, 40)
    if points.coordinates[0, place] != value or descent.breaks_constraints(points)[0]:
        return np.inf
    return replace(minimum, found=points).root_loss
