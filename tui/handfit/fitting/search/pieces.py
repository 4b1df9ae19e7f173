"""A nonlinear model as pieces that can be searched one at a time: a peak, a decay, a wave."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.fitting.linear.design import Design
from handfit.fitting.linear.separation import LinearTerm, separate
from handfit.fitting.sample import Sample
from handfit.fitting.writing.recentring import linear_in
from handfit.model import Values
from handfit.model.program import compute
from handfit.model.tree import (
    ZERO,
    Binary,
    Call,
    Node,
    Number,
    Parameter,
    Variable,
    factors_of,
    multiply,
    parameters_of,
    product_of,
    rewrite,
    subtract,
    sum_of,
    terms_of,
    variables_of,
)


@dataclass(frozen=True, eq=False)
class Piece:
    """The terms that depend on one set of nonlinear parameters."""

    names: tuple[str, ...]
    terms: tuple[LinearTerm, ...]
    offset: Node
    """What has no linear amplitude."""
    columns: tuple[Node, ...]
    """The terms' columns, with exponentials measured from the data's edge so that they cannot overflow."""
    log_gains: tuple[Node, ...]
    """For each term, the logarithm of what that took out of its columns."""

    @cached_property
    def shape(self) -> tuple[Node, ...]:
        """Equal for pieces that differ only in the names of their parameters."""
        aliases = {Parameter(name): Parameter(str(index)) for index, name in enumerate(self.names)}
        return tuple(rewrite(tree, aliases.get) for tree in (*self.columns, self.offset))  # type: ignore[arg-type]

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """Its names, and then its amplitudes and phases."""
        linear = (name for term in self.terms for name in (term.amplitude, term.phase) if name)
        return (*self.names, *linear)


def alike(pieces: Sequence[Piece]) -> list[list[Piece]]:
    by_shape: dict[tuple[Node, ...], list[Piece]] = {}
    for piece in pieces:
        by_shape.setdefault(piece.shape, []).append(piece)
    return list(by_shape.values())


def swapped(values: Values, one: Sequence[str], other: Sequence[str]) -> Values:
    """With each name of one list given the value of its partner in the other."""
    partners = dict(zip([*one, *other], [*other, *one], strict=True))
    return {name: values[partners.get(name, name)] for name in values}


def nearest_to_zero(rows: Sample) -> dict[str, float]:
    return {key: float(np.clip(0.0, column.min(), column.max())) for key, column in rows.variables.items()}


def split(design: Design, rows: Sample) -> list[Piece]:
    separation = separate(design.nonlinear_tree, design.nonlinear)
    groups: dict[frozenset[str], tuple[list[LinearTerm], list[tuple[int, Node]]]] = {}
    for term in separation.terms:
        groups.setdefault(frozenset(parameters_of(term.columns[0])), ([], []))[0].append(term)
    for sign, tree in terms_of(separation.offset):
        if tree != ZERO:
            groups.setdefault(frozenset(parameters_of(tree)), ([], []))[1].append((sign, tree))
    edges = nearest_to_zero(rows)
    return [_piece(terms, sum_of(offsets), edges) for terms, offsets in groups.values()]


def _piece(terms: Sequence[LinearTerm], offset: Node, edges: Values) -> Piece:
    trees = [*(term.columns[0] for term in terms), offset]
    names = tuple(dict.fromkeys(name for tree in trees for name in parameters_of(tree)))
    columns = tuple(_anchored(column, edges)[0] for term in terms for column in term.columns)
    return Piece(
        names, tuple(terms), offset, columns, tuple(_anchored(t.columns[0], edges)[1] for t in terms)
    )


def _anchored(column: Node, edges: Values) -> tuple[Node, Node]:
    """The column with each factor exp(k*x + c) as exp(k*(x - edge)), and the log of what it lost."""
    factors, lost = [], []
    for exponent, factor in factors_of(column):
        growth = logarithm(factor)
        if growth is not None and (line := linear_in(growth)) and (edge := edges[line[0].key]):
            factor = Call("exp", multiply(line[1], subtract(line[0], Number(edge))))
            lost.append((exponent, _substituted(growth, line[0], Number(edge))))
        factors.append((exponent, factor))
    return product_of(factors) if lost else column, sum_of(lost)


def logarithm(factor: Node) -> Node | None:
    """The u of an exponential, as if it were written exp(u)."""
    match factor:
        case Call("exp", operand):
            return operand
        case Binary("^", base, exponent) if not variables_of(base):
            return multiply(Call("log", base), exponent)
    return None


def _substituted(tree: Node, variable: Variable, value: Node) -> Node:
    return rewrite(tree, lambda node: value if node == variable else None)


@np.errstate(all="ignore")
def linear_values(
    pieces: Sequence[Piece], coefficients: Sequence[float], values: Values, edges: Values
) -> dict[str, float]:
    """The amplitudes and phases that go with these coefficients of the pieces' columns."""
    remaining = list(coefficients)
    found: dict[str, float] = {}
    for piece in pieces:
        for term, log_gain in zip(piece.terms, piece.log_gains, strict=True):
            radians = float(compute(term.radians, {}, values))
            found |= term.values([remaining.pop(0) for _ in term.columns], radians)
            found[term.amplitude] *= float(np.exp(-compute(log_gain, {}, values)))
            if term.phase and radians and parameters_of(term.radians):
                # This phase is a position, as in sin(w*(x - x0)). It is known best beside the data.
                angle = float(compute(term.angle, edges, values)) + radians * found[term.phase]  # type: ignore[arg-type]
                found[term.phase] -= float(np.round(angle / math.tau)) * math.tau / radians
    return found
