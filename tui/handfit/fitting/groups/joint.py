"""The descent of several groups at once, with some coordinates shared.

After each step every group's own coordinates descend by themselves. So one awkward group, such as an empty
well, cannot shorten the steps of all the others.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.descent import PRECISE, RIDGE, WALL, Descent, Points, Pull, penalty
from handfit.fitting.groups.blocks import BlockTriangle, Sharing
from handfit.fitting.groups.stacked import StackedDescent
from handfit.fitting.linear.qr import lengths

_OWN_STEPS, _OWN_STEPS_WHEN_PULLED = 8, 2  # the next step of the whole goes on from there


@dataclass(frozen=True, eq=False)
class Background:
    """For each case, the groups that are left out, as a paraboloid in the shared coordinates."""

    centre: Floats
    factors: Floats  # [R z] there

    def at(self, shared: Floats, cases: Ints) -> Floats:
        factors = self.factors[cases]
        factors[..., -1] -= np.matvec(factors[..., :-1], shared - self.centre)
        return factors


class JointDescent(Descent):
    """A case is a row of `members`, which lists cases of the stack. A point is a joint vector.

    The points' factors have an axis of members, and are in turned coordinates.
    """

    def __init__(
        self,
        stack: StackedDescent,
        sharing: Sharing,
        members: Ints,
        *,
        background: Background | None = None,
        held: Collection[int] = (),
    ) -> None:
        """`held` are places among the shared coordinates."""
        super().__init__(stack.problem, stack.design)
        self.stack, self.sharing, self.members, self.background = stack, sharing, members, background
        self.unit, self.count = stack.unit, members.shape[1]
        self.is_nested = self.count > 1  # whether the members descend by themselves after each step
        self.row_count = stack.row_count * self.count
        self.movable = ~np.isin(np.arange(sharing.shared + self.count * sharing.own), list(held))

    def point(self, coordinates: Floats) -> Floats:
        """Joint vectors from each member's design coordinates. The shared ones are the first member's."""
        turned = coordinates @ self.sharing.rotation
        return self.sharing.joined(turned, turned[:, 0, self.sharing.own :])

    def of_members(self, joint: Floats) -> Floats:
        """Each member's design coordinates, shape (points, members, coordinates)."""
        return self.sharing.spread(joint, self.count) @ self.sharing.rotation.T

    @np.errstate(all="ignore")
    def at(self, coordinates: Floats, cases: Ints | None = None) -> Points:
        count, size = len(coordinates), len(self.design.free)
        cases = np.zeros(count, dtype=np.intp) if cases is None else cases
        each = self.stack.at(self.of_members(coordinates).reshape(-1, size), self.members[cases].ravel())
        factors = each.factors.reshape(count, self.count, size, size + 1)
        factors[..., :-1] = factors[..., :-1] @ self.sharing.rotation
        coordinates = self.point(each.coordinates.reshape(count, self.count, size))
        return self._points(coordinates, cases, factors, each.losses)

    def scales(self, points: Points) -> Floats:
        sizes = lengths(points.factors[..., :-1], axis=2)
        shared = np.hypot(
            lengths(sizes[..., self.sharing.own :], axis=1),
            lengths(self.shared_rows(points)[..., :-1], axis=1),
        )
        joint = self.sharing.joined(sizes, shared)
        return np.where(joint > 1e-305, joint, 1.0)

    def local(self, points: Points, places: Ints, scales: Floats, pull: Pull | None) -> "_JointLocal":
        return _JointLocal(self, points, places, scales, pull)

    @np.errstate(all="ignore")
    def walls(self, points: Points, scales: Floats) -> tuple[Floats, Floats]:
        """Those of one member after another. The normals are in each member's turned coordinates."""
        count, size = len(points), len(self.design.free)
        normals = self._normals @ self.sharing.rotation / self.sharing.spread(scales, self.count)[:, :, None]
        sizes = lengths(normals, axis=3)
        parameters = self.batch.parameters(self.of_members(points.coordinates).reshape(-1, size))
        margins = (parameters @ self._weights.T + self._offsets).reshape(sizes.shape) / sizes
        return margins.reshape(count, self.count * len(self._offsets)), normals / sizes[..., None]

    def shared_rows(self, points: Points) -> Floats:
        if self.background is None:
            return np.zeros((len(points), 0, self.sharing.shared + 1))
        return self.background.at(points.coordinates[:, : self.sharing.shared], points.cases)

    @cached_property
    def singly(self) -> "JointDescent":
        """Moves only the own coordinates. Its cases are those of the stack."""
        members = np.arange(int(self.members.max()) + 1)[:, None]
        return JointDescent(self.stack, self.sharing, members, held=range(self.sharing.shared))

    def parted(self, joint: Floats) -> Floats:
        """Joint vectors as one for each member, as `singly` takes them."""
        turned = self.sharing.spread(joint, self.count).reshape(len(joint) * self.count, 1, -1)
        return self.sharing.joined(turned, turned[:, 0, self.sharing.own :])

    def united(self, each: Points, cases: Ints) -> Points:
        """The reverse, for points."""
        count, shared = len(cases), self.sharing.shared
        own = each.coordinates[:, shared:].reshape(count, self.count, self.sharing.own)
        coordinates = self.sharing.joined(own, each.coordinates[:: self.count, :shared])
        factors = each.factors.reshape(count, self.count, *each.factors.shape[2:])
        return self._points(coordinates, cases, factors, each.losses)

    def _points(self, coordinates: Floats, cases: Ints, factors: Floats, losses: Floats) -> Points:
        points = Points(coordinates, cases, factors, losses.reshape(len(cases), self.count).sum(axis=1))
        points.losses[:] += (self.shared_rows(points)[..., -1] ** 2).sum(axis=1)
        return points

    def _tried(
        self, here: Points, targets: Floats, places: Ints, scales: Floats, hoped: Floats, pull: Pull | None
    ) -> tuple[Points, Floats]:
        trial, merit = super()._tried(here, targets, places, scales, hoped, pull)
        if not self.is_nested or not self.sharing.own:
            return trial, merit
        singly, cases, shared = self.singly, self.members[here.cases].ravel(), self.sharing.shared
        is_free = ~self.local(trial, places, scales, pull).pulled.ravel()
        each = singly.at(self.parted(trial.coordinates), cases)
        if not (merit <= hoped * (1 + 1e-14)).all():  # a step may fling a group that its rows barely hold
            unmoved = np.hstack([trial.coordinates[:, :shared], here.coordinates[:, shared:]])
            before = singly.at(self.parted(unmoved), cases)
            better = np.flatnonzero(is_free & (before.losses < each.losses))
            each.put(better, before.take(better))
        free = np.flatnonzero(is_free)
        effort = (1e-5, _OWN_STEPS_WHEN_PULLED) if pull else (PRECISE, _OWN_STEPS)
        each.put(free, singly.run(each.take(free), *effort))
        trial = self.united(each, here.cases)
        return trial, self.local(trial, places, scales, pull).merit

    @cached_property
    def _linear(self) -> Mask:
        turned = np.tile(self.stack._linear[self.sharing.order], (1, self.count, 1)).astype(float)
        return np.asarray(self.sharing.joined(turned, turned[:, 0, self.sharing.own :])[0] > 0)


class _JointLocal:
    """The least-squares problem for one step from each joint point."""

    def __init__(
        self, descent: JointDescent, points: Points, places: Ints, scales: Floats, pull: Pull | None
    ) -> None:
        self._descent, self._points, self.scales = descent, points, scales
        self._residual, self._gradient = np.zeros(len(points)), np.zeros(scales.shape)
        if pull:
            self._residual, self._gradient = pull(points.coordinates, places)
        self._has_pull = pull is not None
        self._walls = descent.walls(points, scales) if descent.problem.constraints else None
        self._broken = penalty(self._walls[0]) if self._walls else 0.0
        merit = points.losses + self._residual**2
        self.merit = np.where(np.isfinite(merit + self._gradient.sum(axis=1)), merit + self._broken, np.inf)

    @property
    def pulled(self) -> Mask:
        """For each point, the members whose own coordinates the pull acts on."""
        sharing = self._descent.sharing
        return np.asarray(sharing.spread(self._gradient, self._descent.count)[..., : sharing.own].any(axis=2))

    def step(self, damping: Floats, movable: Mask | bool = True) -> tuple[Floats, Floats]:
        """The step, and the gain in merit that it promises."""
        descent, sharing, count = self._descent, self._descent.sharing, len(self.scales)
        members, own, shared = descent.count, sharing.own, sharing.shared
        moves = np.broadcast_to(movable & descent.movable, self.scales.shape).astype(float)
        stretch = moves / self.scales
        rows, shared_rows = self._points.factors.copy(), descent.shared_rows(self._points)
        rows[..., :-1] *= sharing.spread(stretch, members)[:, :, None]
        shared_rows[..., :-1] *= stretch[:, None, :shared]
        gradient = np.nan_to_num(self._gradient * stretch, nan=0, posinf=0, neginf=0)
        brake = np.hypot(np.sqrt(damping), RIDGE)[:, None, None]
        own_brakes = np.broadcast_to(
            (np.eye(own, own + shared + 1) * brake)[:, None], (count, members, own, own + shared + 1)
        )
        braked = np.concatenate([shared_rows, np.eye(shared, shared + 1) * brake], axis=1)
        triangle = BlockTriangle.of(np.concatenate([rows, own_brakes], axis=2), braked)
        still_broken = np.zeros(count)
        if self._walls:
            normals: Floats = np.nan_to_num(self._walls[1] * sharing.spread(moves, members)[:, :, None])
            margins = self._walls[0].reshape(normals.shape[:3])
            walls = WALL * np.nan_to_num(np.concatenate([normals, -margins[..., None]], axis=3))
            active = np.zeros(margins.shape, dtype=bool)
            for _ in range(3 + len(descent.problem.constraints)):
                left = margins + np.matvec(normals, sharing.spread(self._solved(triangle, gradient), members))
                if ((left < 0) == active).all():
                    break
                active = left < 0
                blocks = [walls * active[..., None], rows, own_brakes]
                triangle = BlockTriangle.of(np.concatenate(blocks, axis=2), braked)
        # Each of several members is at its own minimum already. What it still promises is not to be had.
        step = self._solved(triangle, gradient, self.pulled if descent.is_nested else None)
        turned = sharing.spread(step, members)
        if self._walls:
            still_broken = penalty((margins + np.matvec(normals, turned)).reshape(count, -1))
        pulled = np.vecdot(gradient, step)
        promise = (
            _gain(rows, turned).sum(axis=1)
            + _gain(shared_rows, step[:, :shared])
            - pulled * (2 * self._residual + pulled)
        )
        promise += self._broken - still_broken
        if self._walls:  # a wall gives by a hair, but a bound does not, so that much is promised in vain
            promise[active.any(axis=(1, 2)) & (promise < 2 * self.merit / WALL**2)] = 0.0
        return step, promise

    def _solved(self, triangle: BlockTriangle, gradient: Floats, unsettled: Mask | None = None) -> Floats:
        """A pull may tie groups together, so its row is taken in by Sherman and Morrison's formula."""
        sharing = self._descent.sharing
        own, shared = triangle.own[..., -1], triangle.shared[..., -1]
        if unsettled is not None:
            own = own * unsettled[..., None]
        if self._has_pull:
            by_own = gradient[:, sharing.shared :].reshape(own.shape)
            along = sharing.joined(*triangle.whitened(by_own, gradient[:, : sharing.shared]))
            joint = sharing.joined(own, shared)
            joint -= (
                along * ((np.vecdot(along, joint) + self._residual) / (1 + np.vecdot(along, along)))[:, None]
            )
            own, shared = joint[:, sharing.shared :].reshape(own.shape), joint[:, : sharing.shared]
        return sharing.joined(*triangle.solved(own, shared))


def _gain(rows: Floats, step: Floats) -> Floats:
    change = np.matvec(rows[..., :-1], step)
    return np.asarray(np.vecdot(change, 2 * rows[..., -1] - change))
