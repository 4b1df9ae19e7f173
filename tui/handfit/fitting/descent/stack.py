"""The groups' least-squares problems, linearised at many points at once."""

import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Ints, Mask
from handfit.fitting.curbs import JUDGED_ROWS
from handfit.fitting.descent.batch import Batch, batch_of
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.qr import TALL, lengths, r_factor
from handfit.fitting.objectives.objective import StandardForm
from handfit.fitting.problem import GroupProblem
from handfit.fitting.sample import Sample, as_cases, chunk_slices, concatenated
from handfit.model import Values
from handfit.progress import Progress, unwatched

_CELLS = 150_000  # of derivatives at a time
_SHORT = 32  # rows; blocks are padded to lengths within a factor of two, or to this


@dataclass(frozen=True, eq=False)
class Block:
    problem: GroupProblem
    design: Design
    held: frozenset[str] = frozenset()  # coordinates that no step moves, as the position of a jump


class Stack:
    """Blocks are numbered from 0. The rows of a lone block may have a leading axis of cases, numbered
    instead.

    Blocks that share a parameter have one design, or designs in which it is `unmixed`.
    """

    def __init__(
        self, blocks: Sequence[Block], shared: Sequence[str] = (), progress: Progress = unwatched
    ) -> None:
        self.blocks, self.shared_names, self.shared = blocks, tuple(shared), len(shared)
        self.own = max(sum(name not in shared for name in each.design.free) for each in blocks)
        self.size = self.own + self.shared
        self.row_counts = np.array([len(each.problem.sample) for each in blocks])
        self.precision = max(each.design.model.precision for each in blocks)

        kinds: dict[Hashable, list[int]] = {}
        forms = [each.problem.objective.standard_form(each.problem.sample) for each in blocks]
        for index, each in enumerate(blocks):
            length = math.ceil(math.log2(max(len(each.problem.sample), _SHORT)))
            kinds.setdefault((each.design.key, forms[index].objective, each.held, length), []).append(index)
        self._kind_of, self._line_of = np.empty((2, len(blocks)), dtype=np.intp)
        self._kinds = []
        for kind, members in enumerate(kinds.values()):
            self._kind_of[members], self._line_of[members] = kind, np.arange(len(members))
            rotation = _rotation(blocks[members[0]].design, self.shared_names, self.own)
            self._kinds.append(
                _LikeBlocks(blocks[members[0]], [forms[each] for each in members], rotation, progress)
            )

        # Residuals are measured in a unit that keeps their squares within a float's range.
        scatters = np.array([each.problem.relative_scatter for each in blocks])
        units = np.array([each.problem.objective.unit(each.problem.sample) for each in blocks]) / scatters
        self._scatters = scatters / [each.scale for each in forms]  # as the standard forms measure them
        self.units: Floats = np.where((units > 0) & (units < math.inf), units, 1.0)
        self._read_constraints()

    def pooled(self) -> "Stack":
        """With one unit, so that the blocks' losses can be added."""
        self.units = np.full(len(self.blocks), self.units.max())
        return self

    def linearised(self, coordinates: Floats, blocks: Ints) -> tuple[Floats, Floats]:
        """For each point of one block: the triangle [R z], and the loss in squares of the block's unit."""
        units = self.units.take(blocks, mode="clip") * self._scatters.take(blocks, mode="clip")
        factors, losses = np.empty((len(blocks), self.size, self.size + 1)), np.empty(len(blocks))
        for kind, here, lines in self._by_kind(blocks):
            factors[here], losses[here] = kind.linearised(coordinates[here], lines, units[here])
        return factors, losses

    def rounding(self, coordinates: Floats, blocks: Ints) -> Floats:
        """For each point of one block: how far rounding may move a residual, in the block's unit."""
        found, units = np.empty(len(blocks)), (self.units * self._scatters).take(blocks, mode="clip")
        for kind, here, lines in self._by_kind(blocks):
            found[here] = kind.rounding(coordinates[here], lines)
        return np.asarray(found / units)

    def _by_kind(self, blocks: Ints) -> Iterator[tuple["_LikeBlocks", Mask | slice, Ints]]:
        """Each kind among these blocks, with their places and their lines in it."""
        if len(self._kinds) == 1:
            yield self._kinds[0], slice(None), blocks
            return
        kinds = self._kind_of[blocks]
        for kind in np.unique(kinds).tolist():
            yield self._kinds[kind], kinds == kind, self._line_of[blocks[kinds == kind]]

    def rotation(self, block: int) -> Floats:
        """The design's coordinates are this times the block's."""
        return self._kinds[int(self._kind_of[block])].rotation

    def batch(self, block: int) -> Batch:
        return self._kinds[int(self._kind_of[block])].batch

    def point(self, block: int, values: Values) -> Floats:
        return self.batch(block).point(values) @ self.rotation(block)

    def values(self, block: int, point: Floats) -> dict[str, float]:
        return self.batch(block).values(self.rotation(block) @ point)

    def affine(self, block: int) -> dict[str, tuple[Floats, float]]:
        """Each free parameter is its row times the block's coordinates, plus its offset."""
        return self._kinds[int(self._kind_of[block])].affine

    def place_of(self, block: int, name: str) -> int:
        """Of a parameter that is a coordinate by itself, as every nonlinear one is."""
        return int(np.argmax(self.affine(block)[name][0]))

    @cached_property
    def is_used(self) -> Mask:
        """By block and coordinate. A model may lack a shared parameter, or have fewer of its own."""
        return np.array([each.rotation.any(axis=0) for each in self._kinds])[self._kind_of]

    @cached_property
    def is_held(self) -> Mask:
        """The coordinates that are taken as known, and those that only pad a block."""
        held = np.array([each.is_held @ np.abs(each.rotation) > 0 for each in self._kinds])[self._kind_of]
        held[:, : self.own] |= ~self.is_used[:, : self.own]
        return held

    @cached_property
    def is_linear(self) -> Mask:
        is_curved = [~each.batch.is_linear @ np.abs(each.rotation) > 0 for each in self._kinds]
        return ~np.array(is_curved)[self._kind_of]

    @cached_property
    def is_quadratic(self) -> bool:
        """Whether the linearised problems are the real ones."""
        return bool(self.is_linear.all()) and all(each.objective.has_fixed_weights for each in self._kinds)

    def _read_constraints(self) -> None:
        """A block's margins are `normals @ coordinates + offsets`. A nonlinear parameter is also clipped."""
        most = max(len(each.problem.constraints) for each in self.blocks)
        self.normals = np.zeros((len(self.blocks), most, self.size))
        self.offsets = np.full((len(self.blocks), most), math.inf)
        self.low, self.high = (np.full((len(self.blocks), self.size), end) for end in (-math.inf, math.inf))
        for index, block in enumerate(self.blocks if most else ()):
            affine = self.affine(index)
            at_origin = {**block.design.fixed, **{name: offset for name, (_, offset) in affine.items()}}
            for line, each in enumerate(block.problem.constraints):
                names = [name for name in each.weights if name in affine]
                self.normals[index, line] = sum(each.weights[name] * affine[name][0] for name in names)
                self.offsets[index, line] = each.margin(at_origin)
                if len(each.weights) == 1 and names[0] in block.design.nonlinear:
                    place, edge = (index, self.place_of(index, names[0])), each.meeting({}, names[0])
                    if each.weights[names[0]] > 0:
                        self.low[place] = max(self.low[place], edge)
                    else:
                        self.high[place] = min(self.high[place], edge)
        self.low[:, self.own :] = self.low[:, self.own :].max(axis=0)
        self.high[:, self.own :] = self.high[:, self.own :].min(axis=0)


class _LikeBlocks:
    """Blocks with one design and objective. Their rows are padded to one length, and evaluated together."""

    def __init__(
        self, first: Block, forms: Sequence[StandardForm], rotation: Floats, progress: Progress
    ) -> None:
        design, self.objective = first.design, forms[0].objective
        self.batch, self.rotation, self._progress = batch_of(design), rotation, progress
        self._is_turned = not np.array_equal(rotation, np.eye(len(rotation)))
        self.is_held = np.array([name in first.held for name in design.coordinates], dtype=bool)
        samples = [each.sample for each in forms]
        sizes = np.array(list(map(len, samples)))
        self._is_real = None if sizes.min() == sizes.max() else np.arange(sizes.max()) < sizes[:, None]
        self._rows = as_cases([_padded(each, int(sizes.max())) for each in samples])

    @cached_property
    def affine(self) -> dict[str, tuple[Floats, float]]:
        design = self.batch.design
        offsets = self.batch.parameters(np.zeros((1, len(design.free))))[0].tolist()
        rows = zip(design.to_parameters(self.rotation), offsets, strict=True)
        return dict(zip(design.coordinates, rows, strict=True))

    @np.errstate(all="ignore")
    def linearised(self, coordinates: Floats, lines: Ints, units: Floats) -> tuple[Floats, Floats]:
        count, size = coordinates.shape
        if len(self._rows) >= TALL and count > (step := max(_CELLS // (len(self._rows) * (size + 1)), 1)):
            # A few points on all their rows, since a run of sorted rows is seldom well conditioned.
            parts = [
                self.linearised(coordinates[at], lines[at], units[at])
                for at in chunk_slices(count, size=step)
            ]
            return np.concatenate([each[0] for each in parts]), np.concatenate([each[1] for each in parts])
        points = coordinates @ self.rotation.T if self._is_turned else coordinates
        curves, units = self.batch.curves(points), units[:, None]
        factors, losses = np.zeros((count, size + 1, size + 1)), np.zeros(count)
        rows_at_once = max(_CELLS // (count * (size + 1)), 8 * size, 1)
        for rows in chunk_slices(len(self._rows), lambda _: self._progress(0.0), rows_at_once):
            working, misfit = self.objective.local_model(self._rows.take(rows).of_cases(lines), curves)
            system = self.batch.linearised(working.variables, points)
            system[:, :-1][:, self.is_held] = 0.0
            np.subtract(working.y, system[:, -1], out=system[:, -1])
            system /= (units if working.sigma is None else units * working.sigma)[:, None]
            misfit = system[:, -1] if misfit is None else misfit / units
            if self._is_real is not None:
                is_real = self._is_real[lines, rows]
                misfit, system = np.where(is_real, misfit, 0.0), np.where(is_real[:, None], system, 0.0)
            losses += np.vecdot(misfit, misfit)
            undefined = ~np.isfinite(system.sum(axis=(1, 2)))
            system[undefined], losses[undefined] = 0.0, np.inf
            if self._is_turned:
                system = np.concatenate([self.rotation.T @ system[:, :-1], system[:, -1:]], axis=1)
            factors = r_factor(np.concatenate([factors.mT, system], axis=2))
        return factors[:, :size], np.where(np.isnan(losses), np.inf, losses)

    @np.errstate(all="ignore")
    def rounding(self, coordinates: Floats, lines: Ints) -> Floats:
        points, few = coordinates @ self.rotation.T, slice(None, None, 1 + len(self._rows) // JUDGED_ROWS)
        working = self.objective.working(self._rows.take(few).of_cases(lines), self.batch.curves(points))
        errors = working.weigh(self.batch.rounding(working.variables, points))
        return np.asarray(np.max(errors, axis=1, initial=0.0, where=np.isfinite(errors)))


def _padded(sample: Sample, length: int) -> Sample:
    return sample if len(sample) == length else sample.take(np.arange(length) % len(sample))


def _rotation(design: Design, shared: Sequence[str], own: int) -> Floats:
    """A plain parameter is a mix of coordinates, so sharing it is sharing a direction among them."""
    plain, turn = len(design.plain), np.eye(len(design.free))
    mixed = [name for name in design.plain if name in shared]
    if 0 < len(mixed) < plain:
        mixes = design.basis.to_parameters[[name in shared for name in design.plain]]
        turn[:plain, :plain] = np.linalg.qr((mixes / lengths(mixes, axis=1)[:, None]).T, "complete")[0]
    # The columns of `turn` now stand for these names.
    names = [*mixed, *(name for name in design.plain if name not in shared), *design.nonlinear]
    own_names = [name for name in names if name not in shared]
    places = [own + shared.index(name) if name in shared else own_names.index(name) for name in names]
    rotation = np.zeros((len(names), own + len(shared)))
    rotation[:, places] = turn
    return rotation


def designs_for(
    problems: Sequence[GroupProblem], shared: Collection[str], progress: Progress
) -> list[Design]:
    """Groups with one model get one design, from all their rows."""
    alike: dict[Hashable, list[GroupProblem]] = {}
    keys = [(each.model, tuple(each.fixed.items())) for each in problems]
    for key, each in zip(keys, problems, strict=True):
        alike.setdefault(key, []).append(each)
    designs = {
        key: Design(
            group[0].model,
            group[0].fixed,
            concatenated([each.sample for each in group]),
            progress,
            unmixed=shared if len(alike) > 1 else (),
        )
        for key, group in alike.items()
    }
    return [designs[key] for key in keys]
