"""Arithmetic on columns, without parameters: an axis, an error bar, the left side of a model."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from handfit.arrays import Floats
from handfit.model.functions import COMPARISONS, FUNCTIONS, LOG_BASES
from handfit.model.parser import parse_value
from handfit.model.program import Program, compute, per_row
from handfit.model.source import SourceText
from handfit.model.tokens import with_names_replaced
from handfit.model.tree import (
    Apply,
    Binary,
    Call,
    Negate,
    Node,
    Schema,
    Summary,
    Variable,
    Variables,
    rewrite,
    variables_of,
    walk,
)
from handfit.model.writing import ATOM, Plain


@dataclass(frozen=True)
class Expression:
    tree: Node

    @cached_property
    def text(self) -> str:
        return Plain().text(self.tree)

    @property
    def operand(self) -> str:
        """Its text, in brackets if it needs them to stand for a name."""
        return Plain().operand(self.tree, ATOM)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.tree)

    @property
    def column(self) -> str:
        """The column that it merely names, if that is all it does."""
        return self.tree.key if isinstance(self.tree, Variable) else ""

    @cached_property
    def _program(self) -> Program:
        return Program([self.tree])

    @property
    def log_base(self) -> float | None:
        """The base, when the whole expression is a logarithm."""
        return LOG_BASES.get(self.tree.function) if isinstance(self.tree, Call) else None

    @property
    def inner(self) -> "Expression":
        """What a logarithm is taken of; any other expression is its own."""
        return Expression(self.tree.operand) if self.log_base and isinstance(self.tree, Call) else self

    def evaluate(self, variables: Variables) -> Floats:
        return per_row(self._program(variables, {})[0], variables)

    def substitute(self, key: str, other: "Expression") -> "Expression":
        def rule(node: Node) -> Node | None:
            if isinstance(node, Summary) and node.key != key:
                return replace(node, key=with_names_replaced(node.key, {key: other.operand}))
            return other.tree if isinstance(node, Variable) and node.key == key else None

        return Expression(rewrite(self.tree, rule))

    def inverse(self, values: Floats) -> Floats | None:
        """The one variable, given the values. None if there is nothing to undo, or no way to."""
        uses = sum(isinstance(node, Variable) for node in walk(self.tree))
        if uses != 1 or isinstance(self.tree, Variable):
            return None
        with np.errstate(all="ignore"):
            return _undo(self.tree, np.asarray(values, dtype=float))


def _undo(node: Node, values: Floats) -> Floats | None:
    match node:
        case Negate(operand):
            return _undo(operand, -values)
        case Call(function, operand):
            inverse = FUNCTIONS[function].inverse
            return None if inverse is None else _undo(operand, inverse(values))
        case Apply():
            return None
        case Binary(operator, left, right) if variables_of(left):
            undone = _solve_left(operator, compute(right, {}, {}), values)
            return None if undone is None else _undo(left, undone)
        case Binary(operator, left, right):
            undone = _solve_right(operator, compute(left, {}, {}), values)
            return None if undone is None else _undo(right, undone)
    return values


def _solve_left(operator: str, right: float, values: Floats) -> Floats | None:
    if operator in "+-":
        return values - right if operator == "+" else values + right
    if right == 0 or (operator == "^" and right % 2 == 0):
        return None
    if operator in "*/":
        return values / right if operator == "*" else values * right
    roots: Floats = np.abs(values) ** (1 / right)
    return np.where(values >= 0, roots, -roots if right % 2 == 1 else np.nan)


def _solve_right(operator: str, left: float, values: Floats) -> Floats | None:
    if operator in "+*":
        return _solve_left(operator, left, values)
    if operator == "^":
        return np.log(values) / math.log(left) if 0 < left != 1 else None
    return left - values if operator == "-" else left / values if left else None


def parse_expression(text: str, columns: Schema) -> Expression:
    source = SourceText(text, columns, chosen=False)
    tree = parse_value(source)
    source.refuse_parameters(tree)
    return Expression(source.arithmetic(tree))


def parse_number(text: str) -> float:
    """A constant such as 2*pi or log(100)."""
    source, tree = SourceText(text, {}, chosen=False), parse_expression(text, {}).tree
    if isinstance(tree, Apply) and tree.function in COMPARISONS:
        raise source.error(tree, "this is a comparison: give an ordinary number")
    if not math.isfinite(value := float(compute(tree, {}, {}))):
        raise source.error(tree, "this has no finite value: give an ordinary number")
    return value
