"""A model in the form that is safe to compute with: a conditioned basis plus the rest."""

from collections.abc import Collection, Hashable
from fractions import Fraction
from functools import cached_property

import numpy as np

from handfit.arrays import Floats
from handfit.fitting.linear.basis import Basis
from handfit.fitting.linear.qr import stack
from handfit.fitting.sample import Sample
from handfit.model import Model, Values, Variables
from handfit.model.calculus import derivative
from handfit.model.program import Program, row_count
from handfit.model.tree import (
    ONE,
    ZERO,
    Binary,
    Node,
    Parameter,
    parameters_of,
    rewrite,
    with_values,
    without,
)
from handfit.progress import Progress


class Design:
    """The curve is `coefficients @ basis + rest(values)`.

    The basis carries the `plain` parameters, which multiply something known. In a linear model that is all
    of them. The design's coordinates are the basis's coefficients, followed by the `nonlinear` parameters.
    """

    def __init__(
        self, model: Model, fixed: Values, sample: Sample, progress: Progress, unmixed: Collection[str] = ()
    ) -> None:
        """The `unmixed` parameters stay out of the basis, so that another design can share them."""
        self.model = model
        self.fixed = {name: float(fixed[name]) for name in model.parameters if name in fixed}
        self.free = tuple(name for name in model.parameters if name not in fixed)
        tree = rewrite(with_values(model.tree, self.fixed), _zeroth_power)
        slopes = {name: derivative(tree, Parameter(name)) for name in self.free}
        self.plain_columns = {
            name: slope for name, slope in slopes.items() if not parameters_of(slope) and name not in unmixed
        }
        self.plain = tuple(self.plain_columns)
        self.nonlinear = tuple(name for name in self.free if name not in self.plain)
        self.idle = tuple(name for name, slope in slopes.items() if slope == ZERO)
        """Parameters that the fixed ones have switched off, as an amplitude of 0 does."""
        self.nonlinear_tree = without(with_values(tree, dict.fromkeys(self.idle, 1.0)), self.plain)
        offset = ZERO if self.nonlinear else self.nonlinear_tree
        self.basis = Basis([*self.plain_columns.values()], offset, sample, progress)
        self.rest = Model(model.response, self.nonlinear_tree if self.nonlinear else self.basis.offset)
        self._program = Program([*self.basis.columns, self.rest.tree])

    @property
    def coordinates(self) -> tuple[str, ...]:
        return self.plain + self.nonlinear

    @cached_property
    def key(self) -> Hashable:
        """Equal for designs whose coordinates mean the same."""
        return self.model, tuple(self.fixed.items()), self.coordinates, *self.basis.columns, self.rest.tree

    def columns_and_rest(self, variables: Variables, values: Values) -> Floats:
        """The basis's columns and then the rest, shape (plain + 1, rows)."""
        return stack(self._program(variables, values), row_count(variables))

    @np.errstate(all="ignore")
    def curve(self, variables: Variables, coefficients: Floats, values: Values) -> Floats:
        columns_and_rest = self.columns_and_rest(variables, values)
        return coefficients @ columns_and_rest[:-1] + columns_and_rest[-1]  # type: ignore[no-any-return]

    def gradients(self, variables: Variables, values: Values) -> Floats:
        """The curve's derivative by each coordinate, shape (free, rows)."""
        columns = self.columns_and_rest(variables, values)[:-1]
        if not self.nonlinear:
            return columns
        return np.vstack([columns, self.rest.jacobian(variables, values, self.nonlinear).T])

    def finite_gradients(self, variables: Variables, values: Values) -> Floats:
        """As the descent has them: 0 where a slope is infinite, at a cusp or on the brink of overflow."""
        gradients = self.gradients(variables, values)
        return np.nan_to_num(gradients, copy=False, posinf=0, neginf=0) if self.nonlinear else gradients

    def exact_plain(self, coefficients: Floats) -> dict[str, Fraction]:
        return dict(zip(self.plain, self.basis.parameters(coefficients), strict=True))

    @np.errstate(all="ignore")
    def to_parameters(self, changes: Floats) -> Floats:
        """Changes of the coordinates, one per column, as changes of the parameters."""
        count = len(self.plain)
        return np.vstack([self.basis.to_parameters @ changes[:count], changes[count:]])


def _zeroth_power(node: Node) -> Node | None:
    """b0*x^0 is a constant term, and the basis needs to see that."""
    return ONE if isinstance(node, Binary) and node.operator == "^" and node.right == ZERO else None
