"""What the names in a piece of text mean, and what is said about those that mean nothing."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from handfit.model.functions import COMPARISONS
from handfit.model.spellings import constant_of, is_reserved
from handfit.model.tokens import FormulaError, Token, quote
from handfit.model.tree import (
    CHOSEN,
    ONE,
    SHADOWED,
    ZERO,
    Apply,
    Binary,
    Call,
    Indicator,
    Node,
    Number,
    Parameter,
    Schema,
    Span,
    TextLiteral,
    Variable,
    rewrite,
    walk,
)
from handfit.text import closest, listing

MAX_PARAMETERS = 60

_NEAR_MISS = 0.8
_SHORTEST_NEAR_MISS = 4


def resembles(name: str, columns: Schema, used: Collection[str]) -> str | None:
    """The column that has this name, or one so like it that a misspelling is likely.

    A name built on that of a column in `used`, as time0 is on time, is no misspelling.
    """
    if name in columns:
        return name
    meant = closest(name, columns, _NEAR_MISS) if len(name) >= _SHORTEST_NEAR_MISS else None
    return None if meant is None or (meant in used and _is_built_on(name, meant)) else meant


def _is_built_on(name: str, column: str) -> bool:
    """A doubled letter or a plural is more likely a slip."""
    slips = (column + "s", column + column[-1], column[0] + column)
    return (name.startswith(column) or name.endswith(column)) and name not in slips


def _is_true_or_false(node: Node) -> bool:
    match node:
        case Indicator():
            return True
        case Binary("*", left, right) | Apply("max", (left, right)):
            return _is_true_or_false(left) and _is_true_or_false(right)
        case Binary("-", left, right):
            return left == ONE and _is_true_or_false(right)
    return isinstance(node, Apply) and node.function in COMPARISONS


class SourceText(NamedTuple):
    text: str
    columns: Schema
    chosen: bool
    """Whether x and y are the chosen columns, rather than columns with those names."""
    names: Mapping[str, Node] = {}
    """What the names that the text has defined so far stand for."""

    def excerpt(self, part: Node | Token) -> str:
        return self.text[slice(*part.span)]

    def error(self, part: Node | Token | Span | None, reason: str) -> FormulaError:
        """At `part`, or at the whole text. One inside a column's name means that the name lacks backticks."""
        span = part.span if isinstance(part, Node | Token) else part or (0, len(self.text))
        for name in sorted(self.columns, key=len, reverse=True):
            start = self.text.find(name, max(0, span[0] - len(name) + 1))
            inside = 0 <= start <= span[0] and span[1] <= start + len(name)
            if inside and quote(name) != name and quote(name) not in self.text:
                reason = f"this column's name needs backticks: {quote(name)}"
                return FormulaError(self.text, (start, start + len(name)), reason)
        return FormulaError(self.text, span, reason)

    def refuse_too_many(self, part: Node | Span | None, parameters: int) -> None:
        if parameters > MAX_PARAMETERS:
            limit = f"a model may have {MAX_PARAMETERS} parameters, and this needs {parameters:,}"
            raise self.error(part, f"{limit}: use fewer terms or levels")

    def is_column(self, name: str) -> bool:
        return name in self.columns or (self.chosen and name in CHOSEN)

    def levels(self, node: Node) -> tuple[str, ...] | None:
        """The levels of a text column; None for anything else."""
        if type(node) is not Variable or (self.chosen and node.key in CHOSEN):
            return None
        return self.columns[SHADOWED.get(node.key, node.key) if self.chosen else node.key]

    def resolve(self, token: Token) -> Node:
        name, span = token.value, token.span
        if token.kind != "column" and name in self.names:
            return replace(self.names[name], span=span)
        if token.kind == "parameter":
            return Parameter(name, span=span)
        if token.kind == "column" and name not in self.columns:
            raise self.no_column(token, name)
        if self.is_column(name):
            # A chosen column is never text, so a text column called x can only be meant itself.
            shadowed = self.chosen and name in CHOSEN and (token.kind == "column" or self.columns.get(name))
            return Variable(f"`{name}`" if shadowed else name, span=span)
        if constant := constant_of(name):
            return Number(constant, span=span)
        if is_reserved(name):
            raise self.error(token, f"{name} is a function: write {name}(...)")
        return Parameter(name, span=span)

    def refuse_reserved(self, name: Token) -> None:
        """A name that is being defined must not hide one that the language has."""
        if name.kind == "name" and is_reserved(name.value):
            raise self.error(name, f"{name.value} has a meaning already: choose another name")

    def no_column(self, part: Node | Token, name: str) -> FormulaError:
        if not self.columns:
            return self.error(part, f"{name} is not a number: write one such as 2.5, 1e-3 or 2*pi")
        if meant := closest(name, self.columns):
            return self.error(part, f"{name} is not a column: did you mean {quote(meant)}?")
        known = listing([quote(column) for column in self.columns], last="or")
        return self.error(part, f"{name} is not a column: choose from {known}")

    def refuse_parameters(self, root: Node) -> None:
        for node in walk(root):
            if isinstance(node, Parameter):
                raise self.no_column(node, node.name)

    def refuse_near_misses(self, root: Node, used: Collection[str]) -> None:
        """A misspelt column would quietly become a parameter, and fit. `used` are the formula's columns."""
        for node in walk(root):
            if not isinstance(node, Parameter) or "{" in self.excerpt(node):
                continue
            name = node.name
            if meant := resembles(name, self.columns, used):
                mend = f"did you mean {quote(meant)}? For a parameter, write {{{name}}}"
                raise self.error(node, f"{name} is not a column: {mend}")

    def indicator(self, comparison: Binary) -> Indicator | None:
        """The level that `species == "Gentoo"` names, whichever way round it is written."""
        for column, text in ((comparison.left, comparison.right), (comparison.right, comparison.left)):
            levels = self.levels(column)
            if isinstance(column, Variable) and isinstance(text, TextLiteral) and levels is not None:
                if text.value in levels:
                    return Indicator(column.key, levels.index(text.value), text.value, span=comparison.span)
                meant = closest(text.value, levels)
                mend = f'did you mean "{meant}"?' if meant else f"it has {listing(levels)}"
                raise self.error(
                    text, f'{self.excerpt(column)} is never "{text.value}": {mend}'
                ).for_want_of_rows()
        return None

    def arithmetic(self, root: Node, *, indicators: bool = False) -> Node:
        """The tree as one that computes a number: without I(...) marks, and with 1 and 0 for true and false.

        With `indicators`, a text column may be compared with one of its levels.
        """

        def truth(node: Node) -> Node:
            number = rewrite(node, rule)
            return number if _is_true_or_false(number) else Apply("!=", (number, ZERO), span=node.span)

        def rule(node: Node) -> Node | None:
            match node:
                case Call("I", operand):
                    return rewrite(operand, rule)
                case Binary("==" | "!=" as operator) if indicators and (level := self.indicator(node)):
                    return level if operator == "==" else Binary("-", ONE, level, span=node.span)
                case Binary(operator, left, right) if operator in COMPARISONS:
                    return Apply(operator, (rewrite(left, rule), rewrite(right, rule)), span=node.span)
                case Binary("and", left, right):
                    return Binary("*", truth(left), truth(right), span=node.span)
                case Binary("or", left, right):
                    return Apply("max", (truth(left), truth(right)), span=node.span)
                case Call("not", operand):
                    return Binary("-", ONE, truth(operand), span=node.span)
                case Apply("ifelse", (test, then, otherwise)):
                    operands = truth(test), rewrite(then, rule), rewrite(otherwise, rule)
                    return replace(node, operands=operands)
                case Binary(":", left, right):
                    product = f"I({self.excerpt(left)}*{self.excerpt(right)})"
                    raise self.error(node, f"there is no : operator; for a product, write {product}")
                case TextLiteral(value):
                    raise self.error(node, f"a column's name goes in backticks, not quotes: {quote(value)}")
                case Variable() if self.levels(node) is not None:
                    name = self.excerpt(node)
                    as_term = f"use it as a term of ~, as in y ~ x + {name}"
                    mend = as_term if indicators else "choose a numeric column"
                    raise self.error(node, f"{name} holds text, not numbers: {mend}")
            return None

        return rewrite(root, rule)
