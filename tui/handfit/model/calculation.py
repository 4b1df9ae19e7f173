"""Arithmetic on columns in which conditions count as 1 or 0: what a `let` or a summary is made of."""

from typing import NamedTuple

from handfit.model.condition import Condition, Vocabulary, logic
from handfit.model.expression import Expression
from handfit.model.functions import COMPARISONS
from handfit.model.parser import parse_value
from handfit.model.source import SourceText
from handfit.model.tokens import FormulaError, tokenize
from handfit.model.tree import (
    Binary,
    Call,
    Node,
    Parameter,
    Summary,
    Variable,
    rewrite,
)


class SummaryCall(NamedTuple):
    function: str
    value: Expression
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


def parse_calculation(text: str, vocabulary: Vocabulary) -> tuple[str, Expression]:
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


def _calculation(root: Node, source: SourceText, vocabulary: Vocabulary, takes_text: bool) -> Expression:
    def as_in_a_condition(node: Node) -> Node | None:
        match node:
            case Parameter(name):
                raise source.no_column(node, name)
            case Binary(operator) | Call(operator) if operator in ("and", "or", "not", *COMPARISONS):
                return logic(node, source, vocabulary)
        return None

    if takes_text and isinstance(root, Variable):
        return Expression(root)
    return Expression(source.arithmetic(rewrite(root, as_in_a_condition)))
