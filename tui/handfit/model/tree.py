"""A formula as a tree of immutable nodes, and the ways to walk and take one apart."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from handfit.arrays import Floats

Schema = Mapping[str, tuple[str, ...] | None]
"""Column name to the sorted levels of a text column, or None for numbers and times."""

Variables = Mapping[str, Floats]
"""Arrays by variable key. A text column's array holds indexes into its levels."""

Values = Mapping[str, float]
Span = tuple[int, int]

CHOSEN = ("x", "y")
SHADOWED = {"`x`": "x", "`y`": "y"}
"""The keys of real columns that are called x or y, where the bare names mean the chosen columns."""


@dataclass(frozen=True, slots=True)
class Node:
    span: Span = field(default=(0, 0), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Number(Node):
    value: float


@dataclass(frozen=True, slots=True)
class Variable(Node):
    key: str


@dataclass(frozen=True, slots=True)
class Summary(Variable):
    """A column that the table works out, such as mean(od per plate). Its key is its text."""

    function: str = field(compare=False)
    operand: Node = field(compare=False)
    condition: Node | None = field(compare=False)
    per: tuple[str, ...] = field(compare=False)


@dataclass(frozen=True, slots=True)
class Word(Variable):
    """1 where a column of numbers has this text instead, else 0."""

    text: str

    @property
    def slot(self) -> str:
        """Its key among the arrays that are evaluated."""
        return f"{self.key}\0{self.text}"


@dataclass(frozen=True, slots=True)
class Indicator(Node):
    """1 where a text column has the level, else 0."""

    key: str
    index: int
    level: str


@dataclass(frozen=True, slots=True)
class Parameter(Node):
    name: str


@dataclass(frozen=True, slots=True)
class TextLiteral(Node):
    value: str


@dataclass(frozen=True, slots=True)
class Negate(Node):
    operand: Node


@dataclass(frozen=True, slots=True)
class Call(Node):
    """A function of one argument."""

    function: str
    operand: Node


@dataclass(frozen=True, slots=True)
class Apply(Node):
    """A function of several arguments, or a comparison as the number 1 or 0."""

    function: str
    operands: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Binary(Node):
    operator: str
    left: Node
    right: Node


class Routine(Protocol):
    """Curves that no formula gives, such as the solution of differential equations. It is hashable."""

    @property
    def outputs(self) -> tuple[str, ...]:
        """A name for each curve."""

    @property
    def precision(self) -> float:
        """The relative error of its values."""

    def __call__(self, operands: Sequence[Floats], by: Sequence[int]) -> Floats:
        """Each curve, and then its derivative by each of the operands numbered in `by`.

        The operands broadcast to some shape, and the result has the shape (outputs, 1 + len(by), *that).
        It is NaN where a curve is undefined.
        """


@dataclass(frozen=True, slots=True)
class Computed(Node):
    """One output of a routine. Nothing is known of it but its values and first derivatives."""

    routine: Routine
    operands: tuple[Node, ...]
    output: int = 0
    by: int | None = None  # it is the derivative by this operand


ZERO, ONE, TWO, PI = Number(0.0), Number(1.0), Number(2.0), Number(math.pi)


def label_of(name: str, group: str) -> str:
    """A group's own parameter is written `vmax[treated]`."""
    return f"{name}[{group}]" if group else name


def split_label(label: str) -> tuple[str, str | None]:
    name, bracket, group = label.partition("[")
    return (name, group[:-1]) if bracket and group.endswith("]") else (label, None)


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Binary):
        return node.left, node.right
    if isinstance(node, Apply | Computed):
        return node.operands
    return (node.operand,) if isinstance(node, Negate | Call) else ()


def walk(root: Node) -> Iterator[Node]:
    """Every node, parents first and from left to right."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(children(node)))


def parameters_of(root: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node.name for node in walk(root) if isinstance(node, Parameter)))


def variables_of(root: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node.key for node in walk(root) if isinstance(node, Variable | Indicator)))


def divisors_of(root: Node) -> list[Node]:
    return [node.right for node in walk(root) if isinstance(node, Binary) and node.operator == "/"]


def mentions(root: Node, names: Collection[str]) -> int:
    """How many times these parameters occur."""
    return sum(isinstance(node, Parameter) and node.name in names for node in walk(root))


def rewrite(node: Node, rule: Callable[[Node], Node | None]) -> Node:
    """Replace the outermost nodes for which `rule` gives a replacement."""
    if (replacement := rule(node)) is not None:
        return replacement
    if isinstance(node, Binary):
        return replace(node, left=rewrite(node.left, rule), right=rewrite(node.right, rule))
    if isinstance(node, Negate | Call):
        return replace(node, operand=rewrite(node.operand, rule))
    if isinstance(node, Apply | Computed):
        return replace(node, operands=tuple(rewrite(operand, rule) for operand in node.operands))
    return node


def substitute(root: Node, trees: Mapping[str, Node]) -> Node:
    """Put trees in place of the parameters that have one."""
    return rewrite(root, lambda node: trees.get(node.name) if isinstance(node, Parameter) else None)


def with_values(root: Node, values: Values) -> Node:
    """Put numbers in place of the parameters that have one."""
    return substitute(root, {name: Number(float(value)) for name, value in values.items()})


def terms_of(node: Node, sign: int = 1) -> list[tuple[int, Node]]:
    """A sum as (sign, term) pairs. Anything else is a sum of one term."""
    match node:
        case Binary("+", left, right):
            return terms_of(left, sign) + terms_of(right, sign)
        case Binary("-", left, right):
            return terms_of(left, sign) + terms_of(right, -sign)
        case Negate(operand):
            return terms_of(operand, -sign)
    return [(sign, node)]


def factors_of(node: Node, exponent: int = 1) -> list[tuple[int, Node]]:
    """A product as (1 or -1, factor) pairs, where -1 marks a divisor. A minus sign is the factor -1."""
    match node:
        case Binary("*", left, right):
            return factors_of(left, exponent) + factors_of(right, exponent)
        case Binary("/", left, right):
            return factors_of(left, exponent) + factors_of(right, -exponent)
        case Negate(operand):
            return [(1, Number(-1.0)), *factors_of(operand, exponent)]
    return [(exponent, node)]


def sum_of(terms: Iterable[tuple[int, Node]]) -> Node:
    total: Node = ZERO
    for sign, term in terms:
        total = add(total, term) if sign > 0 else subtract(total, term)
    return total


def product_of(factors: Iterable[tuple[int, Node]]) -> Node:
    total: Node = ONE
    for exponent, factor in factors:
        total = multiply(total, factor) if exponent > 0 else divide(total, factor)
    return total


# Constructors that leave out zeros and ones, so that derived trees stay small.


def negate(node: Node) -> Node:
    if isinstance(node, Number):
        return Number(0.0 - node.value)
    return node.operand if isinstance(node, Negate) else Negate(node)


def add(left: Node, right: Node) -> Node:
    return right if left == ZERO else left if right == ZERO else Binary("+", left, right)


def subtract(left: Node, right: Node) -> Node:
    if isinstance(left, Number) and isinstance(right, Number):
        return Number(left.value - right.value)
    return left if right == ZERO else negate(right) if left == ZERO else Binary("-", left, right)


def multiply(left: Node, right: Node) -> Node:
    if ZERO in (left, right):
        return ZERO
    if left == Number(-1.0):
        return negate(right)
    return right if left == ONE else left if right == ONE else Binary("*", left, right)


def divide(left: Node, right: Node) -> Node:
    return left if left == ZERO or right == ONE else Binary("/", left, right)


def power(base: Node, exponent: Node) -> Node:
    return ONE if exponent == ZERO else base if exponent == ONE else Binary("^", base, exponent)


def without(node: Node, names: Collection[str]) -> Node:
    """The tree with these parameters at zero, and what they multiply left out."""
    match node:
        case Negate(operand):
            return negate(without(operand, names))
        case Binary(operator, left, right) if operator != "^":
            join = {"+": add, "-": subtract, "*": multiply, "/": divide}[operator]
            return join(without(left, names), without(right, names))
        case Apply("ifelse", (test, then, otherwise)):
            branches = without(then, names), without(otherwise, names)
            return ZERO if branches == (ZERO, ZERO) else Apply("ifelse", (without(test, names), *branches))
    return substitute(node, dict.fromkeys(names, ZERO))
