"""Tokens to a tree, by recursive descent. Text is never run as Python."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import pairwise

from handfit.model.functions import COMPARISONS
from handfit.model.source import SourceText
from handfit.model.spellings import ALIASES, SIGNATURES, SUMMARIES, signature_of, without_library
from handfit.model.tokens import SQUARE_BRACKETS, FormulaError, Statement, Token, tokenize
from handfit.model.tree import (
    Binary,
    Call,
    Negate,
    Node,
    Number,
    Parameter,
    Summary,
    TextLiteral,
    Variable,
    children,
    variables_of,
)
from handfit.text import closest

MAX_NESTING = 30
MAX_CHAIN = 100
MAX_NODES = 4000
_OPERANDS = ("number", "name", "column", "parameter", "text", "(")
_IN_A_SUMMARY = ("where", "per")


def parse_value(source: SourceText, first_token: int = 0) -> Node:
    """An expression or a condition. A lone = compares."""
    parser = _Parser(source, tokenize(source.text)[first_token:], (*COMPARISONS, "="))
    return parser.finish(parser.disjunction())


def parse_clause(source: SourceText, tokens: Statement) -> Node:
    parser = _Parser(source, tokens, (*COMPARISONS, "="), groups=True)
    return parser.finish(parser.disjunction())


def defined_name(tokens: Statement) -> Token | None:
    """The name that a statement of the form `name = ...` defines."""
    return tokens[0] if tokens[0].kind in ("name", "parameter") and tokens[1].kind == "=" else None


def parse_definition(source: SourceText, tokens: Statement, *, groups: bool = False) -> Node:
    """The right side of `name = ...`. With `groups`, `ec50[treated]` is one parameter."""
    parser = _Parser(source, tokens[2:], COMPARISONS, groups=groups)
    return parser.finish(parser.disjunction())


def parse_equation(source: SourceText, tokens: Statement) -> tuple[Node | None, str, Node]:
    """The left side if there is one, the = or ~ after it, and the right side."""
    parser = _Parser(source, tokens, COMPARISONS)
    left = None if parser.ahead.kind in ("=", "~") else parser.disjunction()
    if left is not None and parser.ahead.kind not in ("=", "~"):
        return None, "=", parser.finish(left)
    sign = parser.take().kind
    right = parser.finish(parser.disjunction())
    return None if left is None else parser.finish(left), sign, right


def _join(operator: str, left: Node, right: Node) -> Binary:
    return Binary(operator, left, right, span=(left.span[0], right.span[1]))


class _Parser:
    def __init__(
        self, source: SourceText, tokens: Statement, comparisons: Collection[str], *, groups: bool = False
    ) -> None:
        self._source = source
        self._comparisons = comparisons
        self._tokens = tokens
        self._groups = groups
        self._position = 0
        self._nesting = 0
        self._keywords: Collection[str] = ()

    @property
    def ahead(self) -> Token:
        return self._tokens[self._position]

    def take(self) -> Token:
        self._position += 1
        return self._tokens[self._position - 1]

    def finish(self, root: Node) -> Node:
        if self.ahead.kind != "end":
            raise self._unexpected()
        level, count = [root], 0
        for _ in range(MAX_CHAIN):
            level = [child for node in level for child in children(node)]
            if (count := count + len(level)) > MAX_NODES:
                raise self._source.error(root, "with its names written out this is too long: simplify it")
        if level:
            raise self._source.error(root, f"a formula may chain {MAX_CHAIN} operations: shorten it")
        return root

    def disjunction(self) -> Node:
        return self._chain(("or",), lambda: self._chain(("and",), self._negation))

    def _chain(self, operators: Collection[str], operand: Callable[[], Node]) -> Node:
        node = operand()
        while self.ahead.kind in operators:
            node = _join(self.take().kind, node, operand())
        return node

    def _nested(self, rule: Callable[[], Node]) -> Node:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise self._source.error(self.ahead, f"a formula may nest {MAX_NESTING} deep: simplify it")
        node = rule()
        self._nesting -= 1
        return node

    def _negation(self) -> Node:
        if self.ahead.kind != "not":
            return self._comparison()
        start = self.take().span[0]
        operand = self._nested(self._negation)
        return Call("not", operand, span=(start, operand.span[1]))

    def _comparison(self) -> Node:
        left = self._chain(("+", "-"), self._product)
        chained: Node | None = None
        while self.ahead.kind in self._comparisons:
            operator = self.take().kind
            right = self._chain(("+", "-"), self._product)
            test = _join("==" if operator == "=" else operator, left, right)
            chained, left = test if chained is None else _join("and", chained, test), right
        return chained or left

    def _product(self) -> Node:
        node = self._signed()
        while True:
            if self.ahead.kind in ("*", "/", ":"):
                operator = self.take().kind
                right = self._signed()
                if operator == "/" and self._multiplies():
                    raise self._ambiguous(node, "/", right)
                node = _join(operator, node, right)
            elif self._multiplies():
                node = _join("*", node, self._power())
            else:
                return node

    def _multiplies(self) -> bool:
        """Whether a number is followed by something that it multiplies, as in 2x."""
        after_number = self._tokens[self._position - 1].kind == "number"
        is_keyword = self.ahead.kind == "name" and self.ahead.value in self._keywords
        return after_number and not is_keyword and self.ahead.kind in ("name", "column", "parameter", "(")

    def _ambiguous(self, left: Node, operator: str, right: Node) -> FormulaError:
        factor = self._nested(self._power)
        a, b, c = (self._source.excerpt(node) for node in (left, right, factor))
        whole = _join("*", left, factor)
        mends = f"{a}{operator}({b}*{c}) or ({a}{operator}{b})*{c}"
        return self._source.error(whole, f"{self._source.excerpt(whole)} is ambiguous: write {mends}")

    def _signed(self) -> Node:
        if self.ahead.kind not in ("+", "-"):
            return self._power()
        sign = self.take()
        operand = self._nested(self._signed)
        return operand if sign.kind == "+" else Negate(operand, span=(sign.span[0], operand.span[1]))

    def _power(self) -> Node:
        first = self.ahead
        base = self._atom()
        if self.ahead.kind != "^":
            return base
        self.take()
        exponent = self._nested(self._signed)
        if self._multiplies():
            raise self._ambiguous(base, "^", exponent)
        if first.kind == "name" and base == Parameter("e"):
            return Call("exp", exponent, span=(base.span[0], exponent.span[1]))
        return _join("^", base, exponent)

    def _atom(self) -> Node:
        token = self.ahead
        if token.kind == "group":
            raise self._source.error(token, SQUARE_BRACKETS)
        if token.kind not in _OPERANDS:
            where = "at the end" if token.kind == "end" else f"before {token.value}"
            raise self._source.error(token, f"a number or a name is missing {where}")
        if token.kind == "(":
            return self._bracket()
        self.take()
        if token.kind == "number":
            if not math.isfinite(value := float(token.value)):
                raise self._source.error(token, f"{token.value} is too large: numbers end near 1e308")
            return Number(value, span=token.span)
        if token.kind == "text":
            return TextLiteral(token.value, span=token.span)
        if token.kind == "name" and self.ahead.kind == "(":
            return self._call(token)
        if self._groups and self.ahead.kind == "group":
            group = self.take()
            return Parameter(f"{token.value}[{group.value}]", span=(token.span[0], group.span[1]))
        return self._source.resolve(token)

    def _bracket(self) -> Node:
        opening = self.take()
        node = self._nested(self.disjunction)
        return replace(node, span=(opening.span[0], self._close(opening)))

    def _close(self, opening: Token) -> int:
        """Takes the closing bracket, and gives the place after it."""
        if self.ahead.kind == "end":
            raise self._source.error(opening, "this ( is never closed: add a )")
        if self.ahead.kind != ")":
            raise self._unexpected()
        return self.take().span[1]

    def _call(self, name: Token) -> Node:
        if name.value in SUMMARIES and not self._has_several_arguments(name):
            return self._summary(name)
        if not (signature := signature_of(name.value)):
            raise self._source.error(name, self._no_function(name.value))
        usage = f"{name.value}({signature.arguments})"
        opening = self.take()
        operands = [self._argument(usage)]
        while self.ahead.kind == ",":
            comma = self.take()
            if len(operands) == signature.most:
                reason = f"{name.value} takes no more arguments: write {usage}, and decimals with a point"
                raise self._source.error(comma, reason)
            operands.append(self._argument(usage))
        end = self._close(opening)
        if len(operands) < signature.fewest:
            reason = f"{name.value} works row by row, on {signature.fewest} arguments: write {usage}"
            raise self._source.error(name, reason)
        return replace(signature.build(*operands), span=(name.span[0], end))

    def _has_several_arguments(self, name: Token) -> bool:
        """Then min and max work row by row. A comma after `per` parts no arguments."""
        depth = 0
        for before, token in pairwise(self._tokens[self._position - 1 :]):
            depth += (token.kind == "(") - (token.kind == ")")
            is_per = (token.kind, token.value) == ("name", "per") and before.kind in (*_OPERANDS[:-1], ")")
            if not depth or (depth == 1 and (is_per or token.kind == ",")):
                return token.kind == "," and name.value in SIGNATURES
        return False

    def _summary(self, name: Token) -> Node:
        """function(u where condition per a, b)"""
        outside, first = (self._keywords, self._comparisons), self._position
        self._keywords, self._comparisons = _IN_A_SUMMARY, (*COMPARISONS, "=")
        opening = self.take()
        operand = self._nested(self.disjunction)
        condition = self._nested(self.disjunction) if self._takes_word("where") else None
        per = [self._atom()] if self._takes_word("per") else []
        while per and self.ahead.kind == ",":
            self.take()
            per.append(self._atom())
        usage = f"{name.value}(u where CONDITION per COLUMN, COLUMN)"
        is_overfull = self.ahead.kind == "," or self.ahead.value in _IN_A_SUMMARY
        if name.value == "missing":
            usage, is_overfull = "missing(u)", is_overfull or bool(condition or per)
        if is_overfull:
            raise self._source.error(name, f"{name.value} takes one argument: write {usage}")
        span = name.span[0], self._close(opening)
        self._keywords, self._comparisons = outside
        self._refuse_all_but_columns(name, self._tokens[first : self._position], operand, *per)
        if wrong := next((each for each in per if type(each) is not Variable), None):
            raise self._source.error(wrong, f"per takes the names of columns: write {usage}")
        keys = tuple(each.key for each in per if isinstance(each, Variable))
        return Summary(self._source.text[slice(*span)], name.value, operand, condition, keys, span=span)

    def _takes_word(self, word: str) -> bool:
        is_next = (self.ahead.kind, self.ahead.value) == ("name", word)
        self._position += is_next
        return is_next

    def _refuse_all_but_columns(self, name: Token, tokens: Statement, *parts: Node) -> None:
        """The table works a summary out from its text alone, before any parameter has a value."""
        defined = [each for each in tokens if each.kind == "name" and each.value in self._source.names]
        if defined or (name.value in SIGNATURES and not variables_of(parts[0])):
            mend = f"; row by row, write {name.value}(u, v)" if name.value in SIGNATURES else ""
            reason = f"{name.value} of one argument is a summary, and takes only columns{mend}"
            raise self._source.error(name, reason)
        for part in parts:
            self._source.refuse_parameters(part)

    def _argument(self, usage: str) -> Node:
        if self.ahead.kind == "name" and self._tokens[self._position + 1].kind == "=":
            mend = f"write {usage}, or == to compare"
            raise self._source.error(self.ahead, f"arguments go by position, without names: {mend}")
        return self._nested(self.disjunction)

    def _no_function(self, name: str) -> str:
        if name == "f" and self._position == 1:
            return "f is not a function: start the formula with y ="
        meant = closest(without_library(name), [*SIGNATURES.keys() - {"I"}, *ALIASES, *SUMMARIES], 0.7)
        if meant and not self._source.is_column(name):
            return f"{name} is not a function: did you mean {meant}?"
        if name != without_library(name):
            return f"{name} is not one of the functions that a formula may use"
        return f"{name} is not a function: to multiply, write {name}*(...)"

    def _unexpected(self) -> FormulaError:
        token, before = self.ahead, self._tokens[self._position - 1]
        if token.kind in _OPERANDS:
            left, right = self._source.excerpt(before), self._source.excerpt(token)
            reason = f"an operator is missing: to multiply, write {left}*{right}"
        else:
            reason = {
                ")": "this ) closes nothing: remove it, or add a (",
                ",": "a comma parts arguments only: write decimals with a point, and ; between clauses",
                "group": SQUARE_BRACKETS,
                "=": "a model has one = or ~, between its two sides",
                "~": "~ belongs between the two sides of a model, once",
            }.get(token.kind, f"{token.value} does not belong here: remove it")
        return self._source.error(token, reason)
