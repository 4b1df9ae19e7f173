"""Exact derivatives of a tree, and whether it is linear."""

from collections.abc import Collection
from dataclasses import replace

from handfit.model.functions import FUNCTIONS, OPERATIONS
from handfit.model.tree import (
    ONE,
    ZERO,
    Apply,
    Binary,
    Call,
    Computed,
    Negate,
    Node,
    Parameter,
    add,
    children,
    divide,
    multiply,
    negate,
    power,
    subtract,
    sum_of,
)

_NONLINEAR = 2


def derivative(node: Node, by: Node) -> Node:
    """The derivative with respect to a `Parameter` or a `Variable`."""
    if isinstance(node, Negate):
        return negate(derivative(node.operand, by))
    if isinstance(node, Call):
        return multiply(FUNCTIONS[node.function].slope(node.operand), derivative(node.operand, by))
    if isinstance(node, Apply):
        slopes = [derivative(operand, by) for operand in node.operands]
        if all(slope == ZERO for slope in slopes):
            return ZERO
        rule = OPERATIONS[node.function].derivative
        assert rule, f"{node.function} is a derivative already"
        return rule(node.operands, slopes)
    if isinstance(node, Computed):
        assert node.by is None, "a routine has no second derivatives"
        return sum_of(
            (1, multiply(replace(node, by=index), derivative(operand, by)))
            for index, operand in enumerate(node.operands)
        )
    if not isinstance(node, Binary):
        return ONE if node == by else ZERO
    left, right = node.left, node.right
    d_left, d_right = derivative(left, by), derivative(right, by)
    match node.operator:
        case "+":
            return add(d_left, d_right)
        case "-":
            return subtract(d_left, d_right)
        case "*":
            return add(multiply(d_left, right), multiply(left, d_right))
        case "/":
            # Unlike the textbook form this never squares the divisor, which could overflow.
            return divide(subtract(d_left, multiply(node, d_right)), right)
    through_base = multiply(multiply(right, power(left, subtract(right, ONE))), d_left)
    return add(through_base, multiply(multiply(node, Call("log", left)), d_right))


def is_linear(node: Node, names: Collection[str]) -> bool:
    """Whether the tree is jointly linear in these parameters, given the rest."""
    return _degree(node, names) < _NONLINEAR


def _degree(node: Node, names: Collection[str]) -> int:
    if isinstance(node, Parameter):
        return int(node.name in names)
    degrees = [_degree(child, names) for child in children(node)]
    match node:
        case Binary("+" | "-") | Negate():
            return max(degrees)
        case Binary("*"):
            return sum(degrees)
        case Binary("/") if not degrees[1]:
            return degrees[0]
        case Apply("ifelse") if not degrees[0]:
            return max(degrees)
    return _NONLINEAR if any(degrees) else 0
