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
    walk,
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
        written = (
            "{e}" if self.text(base) == "e" and isinstance(base, Parameter) else self.operand(base, ATOM)
        )
        return f"{written}^{self.operand(exponent, ATOM)}"


class Template(Plain):
    """A formula cut at its parameters, so that numbers can be put in on every key."""

    def __init__(self, tree: Node) -> None:
        super().__init__()
        self._names = [node.name for node in walk(tree) if isinstance(node, Parameter)]
        # A column's name could hold NULs too, so the cut is more of them than the whole text has.
        self._cut = "\0" * (Plain().text(tree).count("\0") + 1)
        self._literals = self.text(tree).split(self._cut)

    def parameter(self, name: str) -> str:
        return self._cut

    def fill(self, numbers: Mapping[str, str]) -> str:
        text = self._literals[0]
        for name, after in zip(self._names, self._literals[1:], strict=True):
            number = numbers.get(name, name)
            if number.startswith("-"):
                if after.startswith("^") or text.endswith(("*", "/", "^")):
                    number = f"({number})"
                elif text.endswith((" + ", " - ")):
                    text, number = text[:-2] + ("- " if text[-2] == "+" else "+ "), number[1:]
                elif text.endswith("-"):
                    text, number = text[:-1], number[1:]
            text += number + after
        return text
