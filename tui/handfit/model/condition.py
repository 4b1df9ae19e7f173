"""Conditions that pick rows, such as `state == "treated" and 1 < x < 5`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.model.functions import COMPARISONS
from handfit.model.parser import parse_value
from handfit.model.program import compute
from handfit.model.source import SourceText
from handfit.model.tree import (
    ONE,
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
    variables_of,
)


@dataclass(frozen=True)
class Vocabulary:
    """What a table lets a condition say."""

    columns: Schema
    time_value: Callable[[str, str], float | None] = lambda key, text: None
    """Turns a variable's key and a quoted date into that column's number."""
    has_word: Callable[[str, str], bool] = lambda key, text: False
    """Whether a column of numbers has a cell with this text, such as blank among concentrations."""


@dataclass(frozen=True, slots=True)
class Word(Variable):
    """1 where a column of numbers has this text instead, else 0."""

    text: str

    @property
    def slot(self) -> str:
        """Its key among the arrays that are evaluated."""
        return f"{self.key}\0{self.text}"


@dataclass(frozen=True)
class Condition:
    tree: Node

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.tree)

    def evaluate(self, variables: Variables) -> Mask:
        """False where a cell that decides the answer is missing."""
        return _verdicts(self.tree, variables)[0]

    def as_numbers(self, variables: Variables) -> Floats:
        """1 or 0, and missing where a cell that decides the answer is."""
        true, false = _verdicts(self.tree, variables)
        return np.where(true | false, true, np.nan)


def _verdicts(node: Node, variables: Variables) -> tuple[Mask, Mask]:
    """Where it is surely true and where surely false. A missing cell makes a comparison neither."""
    if isinstance(node, Call):
        true, false = _verdicts(node.operand, variables)
        return false, true
    assert isinstance(node, Binary)
    if node.operator in COMPARISONS:
        left = variables[node.left.slot] if isinstance(node.left, Word) else compute(node.left, variables, {})
        right = compute(node.right, variables, {})
        known = ~(np.isnan(left) | np.isnan(right))
        holds = COMPARISONS[node.operator](left, right)
        return known & holds, known & ~holds
    (true, false), (also_true, also_false) = _verdicts(node.left, variables), _verdicts(node.right, variables)
    if node.operator == "and":
        return true & also_true, false | also_false
    return true | also_true, false & also_false


def parse_condition(text: str, vocabulary: Vocabulary) -> Condition:
    source = SourceText(text, vocabulary.columns, chosen=True)
    tree = logic(parse_value(source), source, vocabulary)
    if not variables_of(tree):
        raise source.error(tree, "this condition uses no column: write one such as x > 5")
    return Condition(tree)


def logic(node: Node, source: SourceText, vocabulary: Vocabulary) -> Node:
    """The tree of a `Condition`, from the one that was parsed."""
    match node:
        case Summary(function="missing"):
            return Binary("==", node, ONE, span=node.span)
        case Binary("==" | "!=" as operator, Variable(key), TextLiteral(word)) if source.levels(
            node.left
        ) is None and vocabulary.has_word(key, word):
            return Binary(operator, Word(key, word), ONE, span=node.span)
        case Call("not", operand):
            return Call("not", logic(operand, source, vocabulary), span=node.span)
        case Binary("and" | "or" as operator, left, right):
            sides = logic(left, source, vocabulary), logic(right, source, vocabulary)
            return Binary(operator, *sides, span=node.span)
        case Binary(operator, left, right) if operator in COMPARISONS:
            if indicator := source.indicator(node):
                if operator not in ("==", "!="):
                    raise source.error(node, "text has no order: compare it with == or !=")
                return Binary(operator, indicator, ONE, span=node.span)
            _refuse_unquoted_level(left, right, source)
            _refuse_unquoted_level(right, left, source)
            sides = _number(left, right, source, vocabulary), _number(right, left, source, vocabulary)
            return Binary(operator, *sides, span=node.span)
    source.refuse_parameters(node)
    raise source.error(node, 'a condition compares two things, as in x > 5 or state == "treated"')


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
