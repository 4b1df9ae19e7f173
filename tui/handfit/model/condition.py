"""Conditions that pick rows, such as `state == "treated" and 1 < x < 5`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handfit.arrays import Mask
from handfit.model.functions import COMPARISONS
from handfit.model.parser import parse_value
from handfit.model.program import compute
from handfit.model.source import SourceText
from handfit.model.tree import (
    ONE,
    Apply,
    Binary,
    Call,
    Node,
    Number,
    Parameter,
    Schema,
    Summary,
    TextLiteral,
    Variable,
    Variables,
    Word,
    variables_of,
)


class Vocabulary(NamedTuple):
    """What a table lets a condition say."""

    columns: Schema
    time_value: Callable[[str, str], float | None] = lambda key, text: None
    """Turns a variable's key and a quoted date into that column's number."""
    has_word: Callable[[str, str], bool] = lambda key, text: False
    """Whether a column of numbers has a cell with this text, such as blank among concentrations."""


@dataclass(frozen=True)
class Condition:
    tree: Node

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.tree)

    def evaluate(self, variables: Variables) -> Mask:
        """False where a cell that decides the answer is missing."""
        return np.asarray(compute(self.tree, variables, {}) == 1)


def parse_condition(text: str, vocabulary: Vocabulary) -> Condition:
    source = SourceText(text, vocabulary.columns, chosen=True)
    tree = logic(parse_value(source), source, vocabulary)
    if not variables_of(tree):
        raise source.error(tree, "this condition uses no column: write one such as x > 5")
    return Condition(tree)


def logic(node: Node, source: SourceText, vocabulary: Vocabulary) -> Node:
    """A parsed condition as a tree that computes 1, 0, or NaN where a cell that decides it is missing."""
    match node:
        case Summary(function="missing"):
            return Apply("==", (node, ONE), span=node.span)
        case Call("not", operand):
            return Binary("-", ONE, logic(operand, source, vocabulary), span=node.span)
        case Binary("and" | "or" as operator, left, right):
            sides = logic(left, source, vocabulary), logic(right, source, vocabulary)
            return Apply(operator, sides, span=node.span)
        case Binary(operator) if operator in COMPARISONS:
            return Apply(operator, _compared(node, source, vocabulary), span=node.span)
    source.refuse_parameters(node)
    raise source.error(node, 'a condition compares two things, as in x > 5 or state == "treated"')


def _compared(comparison: Binary, source: SourceText, vocabulary: Vocabulary) -> tuple[Node, Node]:
    """The two sides as numbers. A comparison with a label or a word becomes one with 1."""
    left, right, is_equality = comparison.left, comparison.right, comparison.operator in ("==", "!=")
    if indicator := source.indicator(comparison):
        if not is_equality:
            raise source.error(comparison, "text has no order: compare it with == or !=")
        return indicator, ONE
    _refuse_unquoted_level(left, right, source)
    _refuse_unquoted_level(right, left, source)
    match left, right:
        case Variable(key), TextLiteral(word) if is_equality and vocabulary.has_word(key, word):
            return Word(key, word), ONE
    return _number(left, right, source, vocabulary), _number(right, left, source, vocabulary)


def _refuse_unquoted_level(column: Node, other: Node, source: SourceText) -> None:
    if (levels := source.levels(column)) is not None:
        example = source.excerpt(other) if isinstance(other, Parameter | Number) or not levels else levels[0]
        name = source.excerpt(column)
        raise source.error(
            other, f'{name} holds text: compare it with quoted text, as in {name} == "{example}"'
        )


def _number(side: Node, other: Node, source: SourceText, vocabulary: Vocabulary) -> Node:
    if not isinstance(side, TextLiteral):
        source.refuse_parameters(side)
        return source.arithmetic(side)
    source.refuse_parameters(other)
    if isinstance(other, Variable) and (moment := vocabulary.time_value(other.key, side.value)) is not None:
        return Number(moment)
    mend = 'give a number without quotes, or for a column of times a date such as "2024-03-01"'
    raise source.error(side, f"{source.excerpt(other)} cannot be compared with this text: {mend}")
