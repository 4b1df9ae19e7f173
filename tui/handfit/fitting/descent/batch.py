"""A design's curves and derivatives at many points at once. A point is a row of the design's coordinates."""

from functools import cached_property, lru_cache

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.fitting.curbs import EPSILON, slippage
from handfit.fitting.linear.design import Design
from handfit.fitting.linear.separation import separate
from handfit.fitting.sample import Curve
from handfit.model import Values, Variables
from handfit.model.calculus import derivative
from handfit.model.program import Program
from handfit.model.tree import ZERO, Parameter


class Batch:
    def __init__(self, design: Design) -> None:
        self.design, self._plain = design, len(design.plain)
        trees = [*design.basis.columns, design.rest.tree]
        self._curves = Program(trees)
        self._slopes = Program(
            [*trees, *(derivative(trees[-1], Parameter(name)) for name in design.nonlinear)]
        )

    @cached_property
    def is_linear(self) -> Mask:
        """The coordinates that one step solves exactly, given the others."""
        design = self.design
        amplitudes = {term.amplitude for term in separate(design.nonlinear_tree, design.nonlinear).terms}
        return np.array(
            [name in design.plain or name in amplitudes for name in design.coordinates], dtype=bool
        )

    @np.errstate(all="ignore")
    def point(self, values: Values) -> Floats:
        basis, plain = self.design.basis, np.array([values[name] for name in self.design.plain], dtype=float)
        return np.array(
            [*(basis.origin + basis.from_parameters @ plain), *(values[n] for n in self.design.nonlinear)]
        )

    @np.errstate(all="ignore")
    def parameters(self, points: Floats) -> Floats:
        """The parameters at each point, in the order of the coordinates."""
        basis = self.design.basis
        plain = (points[:, : self._plain] - basis.origin) @ basis.to_parameters.T
        return np.hstack([plain, points[:, self._plain :]])

    def values(self, point: Floats) -> dict[str, float]:
        found = dict(zip(self.design.coordinates, self.parameters(point[None])[0].tolist(), strict=True))
        return {name: {**self.design.fixed, **found}[name] for name in self.design.model.parameters}

    def curves(self, points: Floats) -> Curve:
        """Gives an array of shape (points, rows)."""

        @np.errstate(all="ignore")
        def curve(variables: Variables) -> Floats:
            total = np.zeros((len(points), next(iter(variables.values())).shape[-1]))
            return self._sum(total, points, self._curves(variables, self._nonlinear(points)))

        return curve

    def curve_per_row(self, points: Floats) -> Curve:
        """For as many rows as there are points, each on the curve of its own."""
        curves = self.curves(points)
        return lambda variables: curves({key: column[:, None] for key, column in variables.items()})[:, 0]

    @np.errstate(all="ignore")
    def linearised(self, variables: Variables, points: Floats) -> Floats:
        """The derivative by each coordinate and then the curve, shape (points, coordinates + 1, rows)."""
        count, size = points.shape
        block = np.zeros((count, size + 1, next(iter(variables.values())).shape[-1]))
        results = self._slopes(variables, self._nonlinear(points))
        self._sum(block[:, -1], points, results)
        for limits in (False, True):
            for index, column in enumerate([*results[: self._plain], *results[self._plain + 1 :]]):
                block[:, index] = column
            if limits or np.isfinite(block[:, :-1]).all():
                break
            results = self._slopes(variables, self._nonlinear(points), limits=True)
        if limits:  # what is still undefined is a cusp at that row, as sqrt(x - x0) has at x0
            np.nan_to_num(block[:, :-1], copy=False, nan=0, posinf=0, neginf=0)
        return block

    @np.errstate(all="ignore")
    def rounding(self, variables: Variables, points: Floats) -> Floats:
        """About how far rounding moves each curve at each row, to first order."""
        sizes = self._magnitudes(variables, self._nonlinear(points))
        total = np.zeros((len(points), next(iter(variables.values())).shape[-1]))
        return EPSILON * self._sum(total, np.abs(points), [np.abs(each) for each in sizes])

    @cached_property
    def _magnitudes(self) -> Program:
        rest = self.design.rest.tree
        return Program([*self.design.basis.columns, slippage(rest) if self.design.model.is_formula else ZERO])

    def _nonlinear(self, points: Floats) -> dict[str, Floats]:
        return {name: points[:, index, None] for index, name in enumerate(self.design.nonlinear, self._plain)}

    def _sum(self, total: Floats, points: Floats, results: list[Floats]) -> Floats:
        total += results[self._plain]
        for index in range(self._plain):
            total += points[:, index, None] * results[index]
        return total


@lru_cache(maxsize=64)
def batch_of(design: Design) -> Batch:
    """Differentiating the formula takes longer than a small descent does."""
    return Batch(design)
