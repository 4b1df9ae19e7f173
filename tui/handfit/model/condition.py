"""Conditions that pick rows, such as `state == "treated" and 1 < x < 5`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handfit.arrays import Mask
from handfit.model.functions import COMPARISONS
from handfit.model.parser import parse_value
from handfit.model.program import compute
from handfit.model.source import Source
from handfit.model.tree import (
    ONE,
    Binary,
    Call,
    Node,
    Number,
    Parameter,
    Schema,
    Text,
    Variable,
    Variables,
    variables_of,
)

TimeValue = Callable[[str, str], float | None]
"""Turns a variable's key and a quoted date into that column's number."""


@dataclass(frozen=True)
class Condition:
    tree: Node

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.tree)

    def evaluate(self, variables: Variables) -> Mask:
        """False where a cell that decides the answer is missing."""
        return _verdicts(self.tree, variables)[0]


def _verdicts(node: Node, variables: Variables) -> tuple[Mask, Mask]:
    """Where it is surely true and where surely false. A missing cell makes a comparison neither."""
    if isinstance(node, Call):
        true, false = _verdicts(node.operand, variables)
        return false, true
    assert isinstance(node, Binary)
    if node.operator in COMPARISONS:
        left, right = compute(node.left, variables, {}), compute(node.right, variables, {})
        known = ~(np.isnan(left) | np.isnan(right))
        holds = COMPARISONS[node.operator](left, right)
        return known & holds, known & ~holds
    (true, false), (also_true, also_false) = _verdicts(node.left, variables), _verdicts(node.right, variables)
    if node.operator == "and":
        return true & also_true, false | also_false
    return true | also_true, false & also_false


def parse_condition(text: str, columns: Schema, time_value: TimeValue = lambda key, text: None) -> Condition:
    source = Source(text, columns, chosen=True)
    tree = _logic(parse_value(source), source, time_value)
    if not variables_of(tree):
        raise source.error(tree, "this condition uses no column: write one such as x > 5")
    return Condition(tree)


def _logic(node: Node, source: Source, time_value: TimeValue) -> Node:
    match node:
        case Call("not", operand):
            return Call("not", _logic(operand, source, time_value), span=node.span)
        case Binary("and" | "or" as operator, left, right):
            sides = _logic(left, source, time_value), _logic(right, source, time_value)
            return Binary(operator, *sides, span=node.span)
        case Binary(operator, left, right) if operator in COMPARISONS:
            if indicator := source.indicator(node):
                if operator not in ("==", "!="):
                    raise source.error(node, "text has no order: compare it with == or !=")
                return Binary(operator, indicator, ONE, span=node.span)
            _refuse_unquoted_level(left, right, source)
            _refuse_unquoted_level(right, left, source)
            sides = _number(left, right, source, time_value), _number(right, left, source, time_value)
            return Binary(operator, *sides, span=node.span)
    source.refuse_parameters(node)
    raise source.error(node, 'a condition compares two things, as in x > 5 or state == "treated"')


def _refuse_unquoted_level(column: Node, other: Node, source: Source) -> None:
    if (levels := source.levels(column)) is not None:
        example = source.excerpt(other) if isinstance(other, Parameter | Number) or not levels else levels[0]
        name = source.excerpt(column)
        raise source.error(
            other, f'{name} holds text: compare it with quoted text, as in {name} == "{example}"'
        )


def _number(side: Node, other: Node, source: Source, time_value: TimeValue) -> Node:
    if not isinstance(side, Text):
        source.refuse_parameters(side)
        return source.arithmetic(side)
    source.refuse_parameters(other)
    if isinstance(other, Variable) and (moment := time_value(other.key, side.value)) is not None:
        return Number(moment)
    mend = 'give a number without quotes, or for a column of times a date such as "2024-03-01"'
    raise source.error(side, f"{source.excerpt(other)} cannot be compared with this text: {mend}")
