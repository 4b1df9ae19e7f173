"""Exponentials whose data lie too far from zero: exp(-x/tau) is zero at any Unix time, in floating point."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from handfit.errors import FitError
from handfit.fitting.refusals import FarFromZero, undefined
from handfit.fitting.search.pieces import logarithm
from handfit.fitting.search.space import SearchSpace
from handfit.fitting.writing.recentring import far_centres, linear_in
from handfit.model import Model, Values
from handfit.model.program import compute
from handfit.model.tree import SHADOWED, Node, Number, Variable, parameters_of, rewrite, subtract, walk
from handfit.text import listing

LARGEST_EXPONENT = 650.0
"""Beyond e to this power, a float has no room left for the arithmetic around it."""
LOST_IN_A_SUM = 25.0
"""Beyond e to minus this power, too few digits are left of a term that is added to one."""


def _from_zero(node: Node, centres: Values) -> tuple[Variable, Node] | None:
    """The variable and the rate of an exponential such as exp(k*x), which is measured from a distant zero."""
    exponent = logarithm(node)
    line = None if exponent is None else linear_in(exponent)
    if exponent is None or line is None or line[0].key not in centres:
        return None
    at_zero = compute(exponent, {line[0].key: np.zeros(1)}, dict.fromkeys(parameters_of(exponent), 1.5))
    return line if at_zero[0] == 0 else None


def _exponentials(tree: Node, centres: Values) -> Iterator[tuple[Variable, Node]]:
    return filter(None, (_from_zero(node, centres) for node in walk(tree)))


def has_unanchored_exponential(space: SearchSpace) -> bool:
    """Whether one is buried where no amplitude can make up for it, so that the search may be blind to it."""
    centres = far_centres(space.design.model, space.rows)
    trees = (tree for piece in space.pieces for tree in (*piece.columns, piece.offset))
    return any(next(_exponentials(tree, centres), None) for tree in trees)


def largest_exponent(space: SearchSpace, values: Values) -> float:
    """How far the steepest of those exponentials goes between zero and the data."""
    centres = far_centres(space.design.model, space.rows)
    exponentials = _exponentials(space.design.nonlinear_tree, centres)
    return max((abs(compute(rate, {}, values) * centres[x.key]) for x, rate in exponentials), default=0.0)


def from_the_data(space: SearchSpace) -> Model:
    """The model with those exponentials measured from a round number beside the data."""
    model = space.design.model
    centres = far_centres(model, space.rows)

    def shift(node: Node) -> Node | None:
        if (line := _from_zero(node, centres)) is None:
            return None
        shifted = subtract(line[0], Number(centres[line[0].key]))
        return rewrite(node, lambda inner: shifted if inner == line[0] else None)

    return replace(model, tree=rewrite(model.tree, shift), preset="")


def refusal(space: SearchSpace) -> FitError:
    model, mended = space.design.model, from_the_data(space)
    if mended.tree == model.tree:
        return undefined(space.design)
    names = listing([SHADOWED.get(key, key) for key in far_centres(model, space.rows)])
    cause = (
        f"{names} is so far from 0 that the curve's size at 0, which this formula uses, cannot be computed"
    )
    return FarFromZero(f"{cause}: measure from near the data, with {mended.text}", mended)
