"""The functions of the formula language: how each is computed, differentiated and undone."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from handfit.model.tree import ONE, TWO, Call, Node, Number, add, divide, multiply, negate, power, subtract

Elementwise = Callable[..., Any]


@dataclass(frozen=True)
class Function:
    compute: Elementwise
    slope: Callable[[Node], Node]
    inverse: Elementwise | None = None


def _elementwise(function: Callable[[float], float]) -> Elementwise:
    """For what numpy lacks. scipy has it, but takes longer to import than the first plot may."""
    vectorized = np.frompyfunc(function, 1, 1)
    return lambda values: np.asarray(vectorized(values), dtype=float)


def _square(node: Node) -> Node:
    return power(node, TWO)


def _inverse_root(node: Node) -> Node:
    return divide(ONE, Call("sqrt", node))


def _erf_slope(node: Node) -> Node:
    return multiply(Number(2 / math.sqrt(math.pi)), Call("exp", negate(_square(node))))


FUNCTIONS = {
    "exp": Function(np.exp, lambda u: Call("exp", u), np.log),
    "log": Function(np.log, lambda u: divide(ONE, u), np.exp),
    "log10": Function(np.log10, lambda u: divide(Number(1 / math.log(10)), u), lambda v: 10.0**v),
    "log2": Function(np.log2, lambda u: divide(Number(1 / math.log(2)), u), np.exp2),
    "sqrt": Function(
        np.sqrt, lambda u: divide(Number(0.5), Call("sqrt", u)), lambda v: np.where(v < 0, np.nan, v * v)
    ),
    "abs": Function(np.abs, lambda u: divide(u, Call("abs", u))),
    "sin": Function(np.sin, lambda u: Call("cos", u)),
    "cos": Function(np.cos, lambda u: negate(Call("sin", u))),
    "tan": Function(np.tan, lambda u: add(ONE, _square(Call("tan", u)))),
    "asin": Function(np.arcsin, lambda u: _inverse_root(subtract(ONE, _square(u))), np.sin),
    "acos": Function(np.arccos, lambda u: negate(_inverse_root(subtract(ONE, _square(u)))), np.cos),
    "atan": Function(np.arctan, lambda u: divide(ONE, add(ONE, _square(u))), np.tan),
    "sinh": Function(np.sinh, lambda u: Call("cosh", u), np.arcsinh),
    "cosh": Function(np.cosh, lambda u: Call("sinh", u)),
    "tanh": Function(np.tanh, lambda u: divide(ONE, _square(Call("cosh", u))), np.arctanh),
    "asinh": Function(np.arcsinh, lambda u: _inverse_root(add(_square(u), ONE)), np.sinh),
    "acosh": Function(np.arccosh, lambda u: _inverse_root(subtract(_square(u), ONE)), np.cosh),
    "atanh": Function(np.arctanh, lambda u: divide(ONE, subtract(ONE, _square(u))), np.tanh),
    "erf": Function(_elementwise(math.erf), _erf_slope),
    "erfc": Function(_elementwise(math.erfc), lambda u: negate(_erf_slope(u))),
}

ALIASES = {"ln": "log"} | {f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
LOG_BASES = {"log": math.e, "log10": 10.0, "log2": 2.0}
