"""The functions of the formula language: how each is computed, differentiated and undone."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from handfit.model.tree import (
    ONE,
    PI,
    TWO,
    ZERO,
    Apply,
    Call,
    Node,
    Number,
    add,
    divide,
    multiply,
    negate,
    power,
    subtract,
    sum_of,
)

Elementwise = Callable[..., Any]

JUMP = "dirac"
"""The slope of a jump: zero at every row. It stays in a derivative to show what the jump depends on."""


class Function(NamedTuple):
    """A function of one argument, for a `Call`."""

    compute: Elementwise
    slope: Callable[[Node], Node]
    inverse: Elementwise | None = None


class Operation(NamedTuple):
    """A function of several arguments, for an `Apply`."""

    compute: Elementwise
    derivative: Callable[[Sequence[Node], Sequence[Node]], Node] | None = None
    """From the operands and their derivatives. None for one that occurs in no model."""


def _special(name: str) -> Elementwise:
    """A function of scipy.special, which is imported on first use: the first plot must not wait for it."""

    def compute(*operands: Any) -> Any:
        from scipy import special

        return getattr(special, name)(*operands)

    return compute


def _square(node: Node) -> Node:
    return power(node, TWO)


def _inverse_root(node: Node) -> Node:
    return divide(ONE, Call("sqrt", node))


def _erf_slope(node: Node) -> Node:
    return multiply(Number(2 / math.sqrt(math.pi)), Call("exp", negate(_square(node))))


def normal_density(node: Node) -> Node:
    return divide(Call("exp", negate(divide(_square(node), TWO))), Call("sqrt", multiply(TWO, PI)))


def _digamma(node: Node) -> Node:
    return Apply("polygamma", (ZERO, node))


def _sinc_slope(node: Node) -> Node:
    return multiply(Number(-math.pi), Apply("spherical_jn", (ONE, multiply(PI, node))))


FUNCTIONS = {
    "exp": Function(np.exp, lambda u: Call("exp", u), np.log),
    "expm1": Function(np.expm1, lambda u: Call("exp", u), np.log1p),
    "log": Function(np.log, lambda u: divide(ONE, u), np.exp),
    "log1p": Function(np.log1p, lambda u: divide(ONE, add(ONE, u)), np.expm1),
    "log10": Function(np.log10, lambda u: divide(Number(1 / math.log(10)), u), lambda v: 10.0**v),
    "log2": Function(np.log2, lambda u: divide(Number(1 / math.log(2)), u), np.exp2),
    "sqrt": Function(
        np.sqrt, lambda u: divide(Number(0.5), Call("sqrt", u)), lambda v: np.where(v < 0, np.nan, v * v)
    ),
    "abs": Function(np.abs, lambda u: Call("sign", u)),
    "sign": Function(np.sign, lambda u: Call(JUMP, u)),
    "sin": Function(np.sin, lambda u: Call("cos", u)),
    "cos": Function(np.cos, lambda u: negate(Call("sin", u))),
    "tan": Function(np.tan, lambda u: add(ONE, _square(Call("tan", u)))),
    "sinc": Function(np.sinc, _sinc_slope),
    "asin": Function(np.arcsin, lambda u: _inverse_root(subtract(ONE, _square(u))), np.sin),
    "acos": Function(np.arccos, lambda u: negate(_inverse_root(subtract(ONE, _square(u)))), np.cos),
    "atan": Function(np.arctan, lambda u: divide(ONE, add(ONE, _square(u))), np.tan),
    "sinh": Function(np.sinh, lambda u: Call("cosh", u), np.arcsinh),
    "cosh": Function(np.cosh, lambda u: Call("sinh", u)),
    "tanh": Function(np.tanh, lambda u: divide(ONE, _square(Call("cosh", u))), np.arctanh),
    "asinh": Function(np.arcsinh, lambda u: _inverse_root(add(_square(u), ONE)), np.sinh),
    "acosh": Function(np.arccosh, lambda u: _inverse_root(subtract(_square(u), ONE)), np.cosh),
    "atanh": Function(np.arctanh, lambda u: divide(ONE, subtract(ONE, _square(u))), np.tanh),
    "erf": Function(_special("erf"), _erf_slope, _special("erfinv")),
    "erfc": Function(_special("erfc"), lambda u: negate(_erf_slope(u)), _special("erfcinv")),
    "pnorm": Function(_special("ndtr"), normal_density, _special("ndtri")),
    "gamma": Function(_special("gamma"), lambda u: multiply(Call("gamma", u), _digamma(u))),
    "lgamma": Function(_special("gammaln"), _digamma),
    JUMP: Function(lambda u: np.zeros(np.shape(u)), lambda u: Call(JUMP, u)),
}
LOG_BASES = {"log": math.e, "log10": 10.0, "log2": 2.0}

COMPARISONS: dict[str, Elementwise] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def _compare(comparison: Elementwise, left: Any, right: Any) -> Any:
    return np.where(np.isnan(left) | np.isnan(right), np.nan, comparison(left, right))


def _comparison_derivative(operands: Sequence[Node], slopes: Sequence[Node]) -> Node:
    return ZERO if slopes[0] == slopes[1] == ZERO else Call(JUMP, subtract(*operands))


def _both(left: Any, right: Any) -> Any:
    """Of truths that are 1, 0 or missing. `false and missing` is false, and `true or missing` is true."""
    return np.where((left == 0) | (right == 0), 0.0, left * right)


def _choose(test: Any, then: Any, otherwise: Any) -> Any:
    return np.where(np.isnan(test), np.nan, np.where(test != 0, then, otherwise))


def ifelse(test: Node, then: Node, otherwise: Node) -> Node:
    return ZERO if then == otherwise == ZERO else Apply("ifelse", (test, then, otherwise))


def _atan2_derivative(operands: Sequence[Node], slopes: Sequence[Node]) -> Node:
    (y, x), (dy, dx) = operands, slopes
    return divide(subtract(multiply(x, dy), multiply(y, dx)), add(_square(x), _square(y)))


def _voigt(x: Any, sigma: Any, gamma: Any) -> Any:
    """The widths' signs make no difference, as for a Gaussian and a Lorentzian."""
    return _special("voigt_profile")(x, np.abs(sigma), np.abs(gamma))


def _voigt_slope(by: int, x: Any, sigma: Any, gamma: Any) -> Any:
    """The derivative by argument number `by`.

    The profile is the real part of F(u) = w(u/(sigma*sqrt(2)))/(sigma*sqrt(2*pi)), with u = x + i*gamma and
    Faddeeva's w. Far from the centre the exact derivatives of F cancel, so its asymptotic series serves.

    At sigma = 0 the slope by sigma is zero, so a fit could never leave that bound. The slope a little way
    inside stands in for it.
    """
    if by == 1:
        sigma = np.where(sigma == 0, 0.05 * np.abs(gamma), sigma)
    u, spread = x + 1j * np.abs(gamma), np.abs(sigma)
    value = _special("wofz")(u / (spread * math.sqrt(2))) / (spread * math.sqrt(math.tau))
    first = (1j / math.pi - u * value) / spread**2
    far, ratio = np.abs(u) > 40 * spread, (spread / u) ** 2
    if by == 1:
        series = 1j / math.pi / u**3 * (2 + ratio * (12 + ratio * (90 + ratio * 840)))
        return sigma * np.where(far, series, -(value + u * first) / spread**2).real
    series = -1j / math.pi / u**2 * (1 + ratio * (3 + ratio * (15 + ratio * 105)))
    first = np.where(far, series, first)
    return first.real if by == 0 else np.where(gamma < 0, first.imag, -first.imag)


def _voigt_derivative(operands: Sequence[Node], slopes: Sequence[Node]) -> Node:
    partials = (Apply("voigt_slope", (Number(index), *operands)) for index in range(len(operands)))
    return sum_of((1, term) for term in map(multiply, partials, slopes))


OPERATIONS = {
    **{
        sign: Operation(partial(_compare, test), _comparison_derivative) for sign, test in COMPARISONS.items()
    },
    "and": Operation(_both),
    "or": Operation(lambda left, right: 1 - _both(1 - left, 1 - right)),
    "ifelse": Operation(_choose, lambda u, du: add(ifelse(u[0], du[1], du[2]), du[0])),
    "min": Operation(np.minimum, lambda u, du: ifelse(Apply("<", tuple(u)), *du)),
    "max": Operation(np.maximum, lambda u, du: ifelse(Apply(">", tuple(u)), *du)),
    "atan2": Operation(np.arctan2, _atan2_derivative),
    "voigt": Operation(_voigt, _voigt_derivative),
    "voigt_slope": Operation(_voigt_slope),
    "polygamma": Operation(_special("polygamma")),
    "spherical_jn": Operation(lambda order, u: _special("spherical_jn")(int(order), u)),
}
