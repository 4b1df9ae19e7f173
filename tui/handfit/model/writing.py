"""Trees back to text in the formula language, with only the brackets that are needed."""

import math
from collections.abc import Collection, Mapping

from handfit.model.functions import COMPARISONS
from handfit.model.spellings import is_reserved
from handfit.model.tokens import is_plain_name, quote
from handfit.model.tree import (
    CHOSEN,
    SHADOWED,
    Apply,
    Binary,
    Call,
    Computed,
    Indicator,
    Negate,
    Node,
    Number,
    Parameter,
    Summary,
    Variable,
    substitute,
)

SUM, PRODUCT, SIGNED, POWER, ATOM = range(5)
_PRECEDENCE = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT, "^": POWER}


def precedence(node: Node) -> int:
    """How tightly a node's text holds together."""
    if isinstance(node, Binary):
        return _PRECEDENCE[node.operator]
    negative = isinstance(node, Negate) or (isinstance(node, Number) and node.value < 0)
    return SIGNED if negative else ATOM


def _without_leading_minus(node: Node) -> Node | None:
    match node:
        case Number(value) if value < 0:
            return Number(-value)
        case Negate(operand):
            return operand
        case Binary("*" | "/" as operator, left, right) if positive := _without_leading_minus(left):
            return Binary(operator, positive, right)
    return None


class Plain:
    """Writes text that parses back to the same formula. Other languages override its parts."""

    def __init__(self, braced: Collection[str] = ()) -> None:
        self._braced = braced

    def text(self, node: Node) -> str:
        match node:
            case Number(value):
                return self.pi() if value == math.pi else self.number(value)
            case Summary(key):
                return self.summary(key)
            case Variable(key):
                return self.variable(key)
            case Parameter(name):
                return self.parameter(name)
            case Indicator(key, _, level):
                return self.indicator(key, level)
            case Call(function, operand):
                return self.call(function, operand)
            case Apply(function, (left, right)) if function in COMPARISONS:
                return self.one_or_zero(self.comparison(function, left, right))
            case Apply("ifelse", (test, then, otherwise)):
                return self.choice(self.test(test), self.text(then), self.text(otherwise))
            case Apply(function, operands):
                return self.call(function, *operands)
            case Computed(routine, _, output):
                return self.variable(routine.outputs[output])
            case Negate(operand):
                positive = _without_leading_minus(operand)
                return self.negation(operand) if positive is None else self.operand(positive, PRODUCT)
            case Binary("+" | "-" as operator, left, right):
                while positive := _without_leading_minus(right):
                    operator, right = "+" if operator == "-" else "-", positive
                return f"{self.text(left)} {operator} {self.operand(right, PRODUCT)}"
            case Binary("*", left, right):
                return self.product(left, right)
            case Binary("/", left, right):
                return self.quotient(left, right)
            case Binary("^", left, right):
                return self.power(left, right)
        raise ValueError(f"{node} is not arithmetic")

    def operand(self, node: Node, loosest: int) -> str:
        return self.text(node) if precedence(node) >= loosest else self.bracket(self.text(node))

    def bracket(self, text: str) -> str:
        return f"({text})"

    def pi(self) -> str:
        return "pi"

    def number(self, value: float) -> str:
        mantissa, _, exponent = repr(float(value) + 0.0).partition("e")
        return mantissa.removesuffix(".0") + (f"e{int(exponent)}" if exponent else "")

    def variable(self, key: str) -> str:
        return key if key in SHADOWED else quote(key)

    def summary(self, text: str) -> str:
        return text

    def parameter(self, name: str) -> str:
        plain = is_plain_name(name) and not is_reserved(name) and name not in (*CHOSEN, *self._braced)
        return name if plain else "{" + name.replace("}", "}}") + "}"

    def indicator(self, key: str, level: str) -> str:
        quoted = level.replace('"', '""')
        return f'({self.variable(key)} == "{quoted}")'

    def call(self, function: str, *operands: Node) -> str:
        return f"{function}({', '.join(map(self.text, operands))})"

    def comparison(self, sign: str, left: Node, right: Node) -> str:
        return f"{self.text(left)} {sign} {self.text(right)}"

    def one_or_zero(self, comparison: str) -> str:
        return self.bracket(comparison)

    def test(self, node: Node) -> str:
        """A comparison where it is wanted as true or false, not as a number."""
        if isinstance(node, Apply) and node.function in COMPARISONS:
            return self.comparison(node.function, *node.operands)
        return self.text(node)

    def choice(self, test: str, then: str, otherwise: str) -> str:
        return f"ifelse({test}, {then}, {otherwise})"

    def negation(self, operand: Node) -> str:
        return "-" + self.operand(operand, PRODUCT)

    def product(self, left: Node, right: Node) -> str:
        return f"{self.operand(left, PRODUCT)}*{self.operand(right, POWER)}"

    def quotient(self, left: Node, right: Node) -> str:
        return f"{self.operand(left, PRODUCT)}/{self.operand(right, POWER)}"

    def power(self, base: Node, exponent: Node) -> str:
        # A bare e before ^ would be read back as the exponential.
        written = "{e}" if base == Parameter("e") else self.operand(base, ATOM)
        return f"{written}^{self.operand(exponent, ATOM)}"


class _Verbatim(Plain):
    def parameter(self, name: str) -> str:
        return name


def with_numbers(tree: Node, numbers: Mapping[str, str]) -> str:
    """The text, with ready-formatted numbers for parameters. Their signs fold into the operators."""
    signed: dict[str, Node] = {
        name: Negate(Parameter(text[1:])) if text.startswith("-") else Parameter(text)
        for name, text in numbers.items()
    }
    return _Verbatim().text(substitute(tree, signed))
