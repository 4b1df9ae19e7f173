"""Variable projection: the error as a function of the nonlinear parameters, with the linear ones solved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.linear.qr import column_scales, stack, triangle
from handfit.fitting.sample import Sample, squared_length
from handfit.fitting.search.pieces import Piece
from handfit.model import Values
from handfit.model.calculus import derivative
from handfit.model.program import Numbers, Program
from handfit.model.tree import ZERO, Node, Parameter, parameters_of, sum_of
from handfit.progress import Progress

_DEPENDENT = 1e-13
"""A direction this much weaker than a unit column is rounding, and is not fitted with."""
_BATCH_CELLS = 40_000


@dataclass(frozen=True, eq=False)
class Linearisation:
    """The problem at one point, rotated into a few rows. The rotation keeps lengths and angles."""

    residuals: Floats
    jacobian: Floats
    """Of the residuals, by each name: Kaufman's approximation, which gives the exact gradient."""
    coefficients: Floats

    @cached_property
    def loss(self) -> float:
        return squared_length(self.residuals)


class VariableProjection:
    """Some pieces of a model, together with the columns that depend on no parameter."""

    def __init__(self, plain: Sequence[Node], pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        self.names = tuple(dict.fromkeys(name for piece in pieces for name in piece.names))
        columns = [*plain, *(column for piece in pieces for column in piece.columns)]
        self._trees = [*columns, sum_of((1, piece.offset) for piece in pieces)]
        self._width = len(columns)
        self._curves = Program(self._trees)

    @cached_property
    def _slopes(self) -> tuple[Program, list[int], list[int]]:
        """The trees followed by their nonzero derivatives; for each of those, its tree and its parameter."""
        slopes = {
            (tree, self.names.index(name)): slope
            for tree, node in enumerate(self._trees)
            for name, slope in _derivatives(node).items()
        }
        program = Program([*self._trees, *slopes.values()])
        return program, [tree for tree, _ in slopes], [index for _, index in slopes]

    def _blocks(self, rows: Sample, values: Values, progress: Progress) -> Iterator[Floats]:
        """The columns, the derivatives and what is left of y, in that order."""
        for chunk in rows.chunks(progress):
            results = self._slopes[0](chunk.variables, values)
            offset = results.pop(self._width)
            block = stack([*results, chunk.y - offset], len(chunk))
            if not np.isfinite(block).all():
                limits = self._slopes[0](chunk.variables, values, limits=True)[self._width + 1 :]
                # What is still undefined is a cusp at that row, as sqrt(x - x0) has at x0.
                block[self._width : -1] = np.nan_to_num(stack(limits, len(chunk)), nan=0, posinf=0, neginf=0)
            yield chunk.weigh(block)

    def linearise(self, rows: Sample, values: Values, progress: Progress) -> Linearisation | None:
        """None where the model is undefined."""
        _, trees, names = self._slopes
        width = self._width
        reduced = triangle(self._blocks(rows, values, progress), width + len(trees) + 1)
        if not np.isfinite(reduced).all():
            return None
        scales = column_scales(reduced[:width, :width])
        rotation, strengths, directions = np.linalg.svd(reduced[:width, :width] / scales)
        rank = int((strengths > _DEPENDENT).sum())
        reduced[:width] = rotation.T @ reduced[:width]
        coefficients = directions[:rank].T @ (reduced[:rank, -1] / strengths[:rank]) / scales
        reduced[:rank] = 0.0
        mix = np.zeros((len(trees), len(self.names)))
        mix[range(len(trees)), names] = np.append(coefficients, 1.0)[trees]
        local = Linearisation(reduced[:, -1], -reduced[:, width:-1] @ mix, coefficients)
        return local if np.isfinite(local.jacobian).all() and np.isfinite(local.loss) else None

    def residuals(self, rows: Sample, values: Values) -> Floats:
        """Weighted, one per row."""
        *columns, offset = self._curves(rows.variables, values)
        basis = _orthonormal(rows.weigh(stack(columns, len(rows))))
        return _off(basis, rows.weigh(rows.y - offset))

    def tangents(self, rows: Sample, values: Values) -> Floats:
        """The weighted ways in which the columns bend when the parameters change."""
        slopes = self._slopes[0](rows.variables, values, limits=True)[self._width + 1 :]
        return np.nan_to_num(rows.weigh(stack(slopes, len(rows))), nan=0, posinf=0, neginf=0)

    def screen(
        self,
        rows: Sample,
        held: Values,
        candidates: Numbers,
        progress: Progress,
        tangents: Floats | None = None,
    ) -> Floats:
        """The loss of many candidates at once, infinite where undefined.

        `tangents` are fitted too, to foresee how the held pieces would make room for a candidate.
        """
        count = len(next(iter(candidates.values())))
        losses, basis, step = np.empty(count), None, max(1, _BATCH_CELLS // len(rows))
        for start in range(0, count, step):
            progress(start / count)
            batch = {name: drawn[start : start + step, None] for name, drawn in candidates.items()}
            *columns, offset = self._curves(rows.variables, {**held, **batch})
            if basis is None:
                still = rows.weigh(stack([c for c in columns if np.ndim(c) < 2], len(rows)))
                basis = _orthonormal(still if tangents is None else np.vstack([still, tangents]))
            varying = [
                rows.weigh(c * np.ones(len(rows)) if c.shape[1] == 1 else c)
                for c in columns
                if np.ndim(c) == 2
            ]
            losses[start : start + step] = _losses(basis, varying, rows.weigh(rows.y - offset))
        return np.where(np.isnan(losses), np.inf, losses)


@lru_cache(maxsize=256)
def _derivatives(tree: Node) -> dict[str, Node]:
    """Those that are not zero. A piece is in many projections."""
    slopes = {name: derivative(tree, Parameter(name)) for name in parameters_of(tree)}
    return {name: slope for name, slope in slopes.items() if slope != ZERO}


def _orthonormal(columns: Floats) -> Floats:
    if not np.isfinite(columns).all():
        return np.full_like(columns, np.nan)
    _, strengths, basis = np.linalg.svd(columns / column_scales(columns.T)[:, None], full_matrices=False)
    return basis[strengths > _DEPENDENT]


def _off(basis: Floats, vectors: Floats) -> Floats:
    """What is left of each vector outside the span of an orthonormal basis."""
    return vectors - np.dot(np.dot(vectors, basis.T), basis)  # type: ignore[no-any-return]


def _losses(basis: Floats, columns: list[Floats], target: Floats) -> Floats:
    """Gram-Schmidt on each candidate's own columns, each of shape (candidates, rows)."""
    target = _off(basis, target)
    losses: Floats = np.vecdot(target, target)
    done: list[Floats] = []
    for column in columns:
        size = np.vecdot(column, column)
        column = _off(basis, column)
        for earlier in done:
            column -= earlier * np.vecdot(column, earlier)[:, None]
        left = np.vecdot(column, column)
        column *= np.where((left > 1e-20 * size) & (left > 1e-290), left**-0.5, 0.0)[:, None]
        losses = losses - np.vecdot(column, target) ** 2
        done.append(column)
    return losses
