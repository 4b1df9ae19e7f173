"""The names that a formula may call, in R's and numpy's spellings too, and the tree that each call gives."""

import math
import re
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

from handfit.model.functions import FUNCTIONS, JUMP, normal_density
from handfit.model.tree import (
    ONE,
    TWO,
    ZERO,
    Apply,
    Binary,
    Call,
    Negate,
    Node,
    add,
    divide,
    multiply,
    subtract,
)

_LIBRARY = re.compile(r"^(?:np|numpy|math|(?:scipy\.)?special)\.")
_TRIGONOMETRIC = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_ANY_NUMBER = 100

ALIASES = {
    "ln": "log",
    **{f"arc{name}": f"a{name}" for name in (*_TRIGONOMETRIC, "tan2")},
    **dict.fromkeys(("pmin", "minimum"), "min"),
    **dict.fromkeys(("pmax", "maximum"), "max"),
    **dict.fromkeys(("absolute", "fabs"), "abs"),
    "where": "ifelse",
    "power": "pow",
    "gammaln": "lgamma",
    "ndtr": "pnorm",
    "expit": "plogis",
    "voigt_profile": "voigt",
}

RESERVED = frozenset(
    {"exp", "ln", "log", "log10", "log2", "sqrt", "abs", "erf", "erfc"}
    | {prefix + name for name in _TRIGONOMETRIC for prefix in ("", "a", "arc")}
)
"""Functions whose name, without brackets, is a slip. Others, such as gamma and max, are then parameters."""


class Signature(NamedTuple):
    build: Callable[..., Node]
    arguments: str = "u"
    """As a message shows them."""
    fewest: int = 1
    most: int = 1


def _apply(function: str, *operands: Node) -> Node:
    return Apply(function, operands)


def _extreme(function: str, *operands: Node) -> Node:
    return reduce(partial(_apply, function), operands)


def _log(operand: Node, base: Node | None = None) -> Node:
    return Call("log", operand) if base is None else divide(Call("log", operand), Call("log", base))


def _standardised(value: Node, location: Node = ZERO, scale: Node = ONE) -> Node:
    return divide(subtract(value, location), scale)


def _dnorm(value: Node, mean: Node = ZERO, sd: Node = ONE) -> Node:
    return divide(normal_density(_standardised(value, mean, sd)), ONE if sd == ONE else Call("abs", sd))


def _plogis(*operands: Node) -> Node:
    return divide(ONE, add(ONE, Call("exp", Negate(_standardised(*operands)))))


def _heaviside(operand: Node, at_zero: Node) -> Node:
    if at_zero == ONE:
        return Binary(">=", operand, ZERO)
    return add(Binary(">", operand, ZERO), multiply(at_zero, Binary("==", operand, ZERO)))


SIGNATURES = {
    **{name: Signature(partial(Call, name)) for name in FUNCTIONS if name != JUMP},
    "I": Signature(partial(Call, "I")),
    "log": Signature(_log, "u, base", 1, 2),
    "pow": Signature(partial(Binary, "^"), "base, exponent", 2, 2),
    "square": Signature(lambda u: Binary("^", u, TWO)),
    "min": Signature(partial(_extreme, "min"), "u, v", 2, _ANY_NUMBER),
    "max": Signature(partial(_extreme, "max"), "u, v", 2, _ANY_NUMBER),
    "clip": Signature(lambda u, low, high: _apply("min", _apply("max", u, low), high), "u, low, high", 3, 3),
    "ifelse": Signature(partial(_apply, "ifelse"), "test, yes, no", 3, 3),
    "heaviside": Signature(_heaviside, "u, value_at_zero", 2, 2),
    "atan2": Signature(partial(_apply, "atan2"), "y, x", 2, 2),
    "pnorm": Signature(lambda *operands: Call("pnorm", _standardised(*operands)), "u, mean, sd", 1, 3),
    "dnorm": Signature(_dnorm, "u, mean, sd", 1, 3),
    "plogis": Signature(_plogis, "u, location, scale", 1, 3),
    "voigt": Signature(partial(_apply, "voigt"), "u, sigma, gamma", 3, 3),
}

SUMMARIES = ("mean", "median", "sd", "sum", "count", "first", "last", "min", "max", "missing")
"""Of one argument, these are worked out by the table, and stand in a formula as a column does."""
_SUMMARY = re.compile(rf"(?:{'|'.join(SUMMARIES)})\s*\(.*\)", re.DOTALL)

_SUMMARY_CALL = re.compile(
    r"(?<![\w.])(?:(?:mean|median|sd|sum|count|first|last)\s*\(|(?:min|max)\s*\((?:[^(),]|\([^()]*\))*(?:\)|\sper\s))"
)


def is_summary(key: str) -> bool:
    """Whether a variable's key could be a summary's text."""
    return _SUMMARY.fullmatch(key) is not None


def has_summary(text: str) -> bool:
    """Whether an expression may hold one. min and max count only if no comma parts their arguments."""
    return _SUMMARY_CALL.search(text) is not None


def without_library(name: str) -> str:
    """exp for np.exp."""
    return _LIBRARY.sub("", name)


def signature_of(name: str) -> Signature | None:
    name = without_library(name)
    return SIGNATURES.get(ALIASES.get(name, name))


def constant_of(name: str) -> float | None:
    bare = without_library(name)
    if bare in ("pi", "π"):
        return math.pi
    return math.e if bare == "e" and name != bare else None


def is_reserved(name: str) -> bool:
    """Whether the bare name cannot be a parameter's."""
    from_library = name != without_library(name) and signature_of(name) is not None
    return name in RESERVED or from_library or constant_of(name) is not None
