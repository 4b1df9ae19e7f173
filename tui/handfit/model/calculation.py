"""Arithmetic on columns in which conditions count as 1 or 0: what a `let` or a summary is made of."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from handfit.model.condition import Condition, Vocabulary, logic
from handfit.model.functions import COMPARISONS
from handfit.model.parser import parse_value
from handfit.model.program import compute
from handfit.model.source import SourceText
from handfit.model.tokens import FormulaError, tokenize
from handfit.model.tree import (
    Apply,
    Binary,
    Call,
    Node,
    Parameter,
    Summary,
    Variable,
    Variables,
    rewrite,
    variables_of,
)


@dataclass(frozen=True, eq=False)
class Calculation:
    """Conditions are kept apart from the arithmetic, since `false and missing` is false."""

    arithmetic: Node  # a parameter stands in for each condition
    conditions: Mapping[str, Condition]

    @cached_property
    def tree(self) -> Node:
        """All its parts, to look for variables in."""
        return Apply("", (self.arithmetic, *(each.tree for each in self.conditions.values())))

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.tree)

    @property
    def column(self) -> str:
        """The column that it merely names, if that is all it does."""
        return self.arithmetic.key if isinstance(self.arithmetic, Variable) else ""

    def evaluate(self, variables: Variables) -> Any:
        """An array, or a number if it has no variable."""
        truths = {name: each.as_numbers(variables) for name, each in self.conditions.items()}
        return compute(self.arithmetic, variables, truths)


@dataclass(frozen=True, eq=False)
class SummaryCall:
    function: str
    value: Calculation
    condition: Condition | None
    per: tuple[str, ...]

    @property
    def variables(self) -> tuple[str, ...]:
        return (*self.value.variables, *(self.condition.variables if self.condition else ()), *self.per)


def defined_column(text: str) -> str:
    """The NAME of `NAME = EXPR`."""
    name, *rest = tokenize(text)
    if name.kind not in ("name", "column") or not name.value.strip() or rest[0].kind != "=":
        reason = "give a name and an expression, as in net = od - 0.05; a name with spaces needs backticks"
        raise FormulaError(text, name.span, reason)
    return name.value


def parse_calculation(text: str, vocabulary: Vocabulary) -> tuple[str, Calculation]:
    """From `NAME = EXPR`."""
    name, source = defined_column(text), SourceText(text, vocabulary.columns, chosen=False)
    source.refuse_reserved(tokenize(text)[0])
    return name, _calculation(parse_value(source, first_token=2), source, vocabulary, takes_text=True)


def parse_summary(text: str, vocabulary: Vocabulary) -> SummaryCall:
    source = SourceText(text, vocabulary.columns, chosen=False)
    if not isinstance(node := parse_value(source), Summary):
        raise source.error(node, "this is not a column: make it one with let")
    value = _calculation(node.operand, source, vocabulary, takes_text=node.function in ("count", "missing"))
    condition = Condition(logic(node.condition, source, vocabulary)) if node.condition else None
    return SummaryCall(node.function, value, condition, node.per)


def _calculation(root: Node, source: SourceText, vocabulary: Vocabulary, takes_text: bool) -> Calculation:
    conditions: dict[str, Condition] = {}

    def lifted(node: Node) -> Node | None:
        if isinstance(node, Parameter):
            raise source.no_column(node, node.name)
        operator = (
            node.operator if isinstance(node, Binary) else node.function if isinstance(node, Call) else ""
        )
        if operator not in ("and", "or", "not", *COMPARISONS):
            return None
        conditions[name := f"condition {len(conditions)}"] = Condition(logic(node, source, vocabulary))
        return Parameter(name)

    if takes_text and isinstance(root, Variable):
        return Calculation(root, {})
    return Calculation(source.arithmetic(rewrite(root, lifted)), conditions)
