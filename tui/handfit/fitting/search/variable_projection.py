"""Variable projection: the error as a function of the nonlinear parameters, with the linear ones solved."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.curbs import EPSILON, JUDGED_ROWS, slippage
from handfit.fitting.linear.qr import column_scales, stack, triangle
from handfit.fitting.sample import Sample
from handfit.fitting.search.pieces import Piece
from handfit.model import Values
from handfit.model.calculus import derivative
from handfit.model.program import Numbers, Program
from handfit.model.tree import ZERO, Node, Parameter, parameters_of, sum_of
from handfit.progress import Progress

_DEPENDENT = 1e-13
"""A direction this much weaker than a unit column is rounding, and is not fitted with."""
_BATCH_CELLS = 40_000


class Linearisations(NamedTuple):
    """The problem at each of some points, rotated into a few rows. The rotation keeps lengths and angles."""

    points: Floats
    losses: Floats  # with what rounding could have gained; infinite where the model is undefined
    residuals: Floats
    jacobians: Floats  # of the residuals: Kaufman's approximation, which gives the exact gradient
    coefficients: Floats  # of the columns
    felt: Floats  # the same, but 0 for a column that moves the curve less than the noise does
    variances: Floats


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

    @cached_property
    def _slippages(self) -> tuple[Program, list[int]]:
        """Those that are not zero, and the tree of each."""
        found = {tree: each for tree, each in enumerate(map(slippage, self._trees)) if each != ZERO}
        return Program([*found.values()]), [*found]

    def _blocks(self, rows: Sample, points: Floats, progress: Progress) -> Iterator[Floats]:
        """For each point: the columns, the derivatives and what is left of y, in that order."""
        values = dict(zip(self.names, points.T[..., None], strict=True))
        program, width = self._slopes[0], self._width
        for chunk in rows.chunks(progress):
            results = program(chunk.variables, values)
            results.append(chunk.y - results.pop(width))
            block = np.empty((len(points), len(results), len(chunk)))
            for index, result in enumerate(results):
                block[:, index] = result
            if not np.isfinite(slopes := block[:, width:-1]).all():
                for index, limit in enumerate(program(chunk.variables, values, limits=True)[width + 1 :]):
                    slopes[:, index] = limit
                slopes[~np.isfinite(slopes)] = 0.0  # a cusp at that row, as sqrt(x - x0) has at x0
            yield chunk.weigh(block)

    def linearise(self, rows: Sample, points: Floats, progress: Progress) -> Linearisations:
        """A point has a value for each of `names`. With few rows, many cost little more than one."""
        _, trees, names = self._slopes
        width, size = self._width, self._width + len(trees) + 1
        step = max(1, _BATCH_CELLS // (len(rows) * size))
        batches = (points[start : start + step] for start in range(0, len(points), step))
        reduced = np.concatenate([triangle(self._blocks(rows, each, progress), size) for each in batches])
        is_defined = np.isfinite(reduced).all(axis=(1, 2)) & np.isfinite(points).all(axis=1)
        reduced[~is_defined] = 0.0

        columns, solved = reduced[:, :width, :width], reduced[:, :width]
        scales = column_scales(columns)
        rotations, strengths, directions = np.linalg.svd(columns / scales[:, None])
        solved[:] = rotations.mT @ solved
        is_fitted = strengths > _DEPENDENT
        coefficients = np.vecmat(np.where(is_fitted, solved[..., -1] / strengths, 0.0), directions) / scales
        solved[is_fitted] = 0.0

        # A derivative is weighted by its column's coefficient, and one of the offset by 1.
        weights = np.hstack([coefficients, np.ones((len(points), 1))])
        mix = np.zeros((len(points), len(trees), len(self.names)))
        mix[:, range(len(trees)), names] = weights[:, trees]
        residuals, jacobians = reduced[..., -1], -reduced[..., width:-1] @ mix
        is_defined &= np.isfinite(jacobians).all(axis=(1, 2))
        losses, parts = np.vecdot(residuals, residuals), np.abs(coefficients) * scales
        sizes = parts.sum(axis=1) / len(rows) ** 0.5 + self._slipped(rows, points, np.abs(weights))
        losses = np.where(is_defined, losses + 2 * np.sqrt(losses) * EPSILON * sizes, np.inf)
        variances = losses / len(rows)
        felt = coefficients * (parts > np.sqrt(variances)[:, None])
        return Linearisations(points, losses, residuals, jacobians, coefficients, felt, variances)

    def _slipped(self, rows: Sample, points: Floats, weights: Floats) -> Floats | float:
        """The trees' slippage at its worst row. `weights` are theirs in the curve."""
        program, trees = self._slippages
        if not trees:
            return 0.0
        few = rows.thinned(JUDGED_ROWS)
        slips = program(few.variables, dict(zip(self.names, points.T[..., None], strict=True)))
        total = np.zeros((len(points), len(few)))
        for tree, each in zip(trees, slips, strict=True):
            total += few.weigh(weights[:, tree, None] * each)
        return np.asarray(np.max(total, axis=1, initial=0.0, where=np.isfinite(total)))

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
