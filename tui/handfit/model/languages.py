"""A formula with numbers in it, written for other tools. Column names stay inert text in each."""

import keyword
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import ClassVar

from handfit.errors import InputError
from handfit.model.functions import COMPARISONS
from handfit.model.tree import (
    ONE,
    PI,
    SHADOWED,
    TWO,
    ZERO,
    Apply,
    Binary,
    Call,
    Indicator,
    Negate,
    Node,
    Number,
    Variable,
    add,
    divide,
    multiply,
    subtract,
    variables_of,
)
from handfit.model.writing import ATOM, POWER, PRODUCT, Plain, precedence
from handfit.text import inert


def _column(key: str) -> str:
    return SHADOWED.get(key, key)


def _identifier(text: str) -> str:
    """A name to assign to, for a left side such as log(y)."""
    name = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")
    return name if name.isidentifier() and not keyword.iskeyword(name) else "y"


def _pnorm_of_scaled(node: Node) -> Node:
    return multiply(TWO, Call("pnorm", multiply(Call("sqrt", TWO), node)))


def _sinc(node: Node) -> Node:
    angle = multiply(PI, node)
    return Apply("ifelse", (Apply("==", (node, ZERO)), ONE, divide(Call("sin", angle), angle)))


_EQUIVALENTS: dict[str, Callable[[Node], Node]] = {
    "erf": lambda u: subtract(_pnorm_of_scaled(u), ONE),
    "erfc": lambda u: _pnorm_of_scaled(Negate(u)),
    "sinc": _sinc,
    "log1p": lambda u: Call("log", add(ONE, u)),
    "expm1": lambda u: subtract(Call("exp", u), ONE),
}
"""How to write a function in a language that lacks it."""


def _with_positive_widths(operands: Sequence[Node]) -> list[Node]:
    """voigt ignores the signs of its widths, and other tools do not."""
    position, *widths = operands
    return [position, *(Number(abs(w.value)) if isinstance(w, Number) else Call("abs", w) for w in widths)]


def _in_floats(node: Node) -> Node:
    """Integers overflow in silence and refuse negative powers, so a column first meets a float."""
    match node:
        case Variable():
            return Binary("*", ONE, node)
        case Binary(operator, left, right):
            keeps_left = isinstance(left, Variable) and not isinstance(right, Variable | Indicator)
            keeps_right = isinstance(right, Variable) and not isinstance(left, Indicator)
            return Binary(
                operator,
                left if keeps_left else _in_floats(left),
                right if keeps_right else _in_floats(right),
            )
        case Negate(operand) | Call(_, operand):
            return replace(node, operand=_in_floats(operand))
        case Apply(function, operands) if function not in COMPARISONS:
            return Apply(function, tuple(map(_in_floats, operands)))
        case Apply(function, operands):
            return Apply(
                function, tuple(each if isinstance(each, Variable) else _in_floats(each) for each in operands)
            )
    return node


class _Formula(Plain):
    has_integers = True  # its variables are columns, which may be of whole numbers

    def __init__(self, keys: Sequence[str]) -> None:
        super().__init__()
        self.keys = keys

    def summary(self, text: str) -> str:
        return self.variable(text)

    def equation(self, left: Node, right: Node) -> str:
        return inert(f"{self.text(left)} = {self.text(right)}")

    def equivalent(self, function: str, operand: Node) -> str:
        return self.operand(_EQUIVALENTS[function](operand), ATOM)


class _Python(_Formula):
    """For numpy as np. A column whose name is no identifier is looked up in `data`."""

    _NAMES: ClassVar = {
        "min": "np.minimum",
        "max": "np.maximum",
        "erf": "scipy.special.erf",
        "erfc": "scipy.special.erfc",
        "gamma": "scipy.special.gamma",
        "lgamma": "scipy.special.gammaln",
        "pnorm": "scipy.special.ndtr",
    }

    def equation(self, left: Node, right: Node) -> str:
        return f"{_identifier(Plain().text(left))} = {self.text(_in_floats(right))}"

    def number(self, value: float) -> str:
        text = super().number(value)
        return f"{text}.0" if text.lstrip("-").isdecimal() else text

    def pi(self) -> str:
        return "np.pi"

    def variable(self, key: str) -> str:
        plain = key.isascii() and key.isidentifier() and not keyword.iskeyword(key)
        return key if plain and key not in ("np", "scipy", "data") else f"data[{_column(key)!r}]"

    def indicator(self, key: str, level: str) -> str:
        return f"({self.variable(key)} == {level!r})"

    def call(self, function: str, *operands: Node) -> str:
        if function == "voigt":
            return super().call("scipy.special.voigt_profile", *_with_positive_widths(operands))
        in_numpy = "np." + re.sub("^a(?=sin|cos|tan)", "arc", function)
        return super().call(self._NAMES.get(function, in_numpy), *operands)

    def one_or_zero(self, comparison: str) -> str:
        return self.choice(comparison, "1.0", "0.0")  # numpy adds booleans as `or`, and cannot negate them

    def choice(self, test: str, then: str, otherwise: str) -> str:
        return f"np.where({test}, {then}, {otherwise})"

    def power(self, base: Node, exponent: Node) -> str:
        return f"{self.operand(base, ATOM)}**{self.operand(exponent, ATOM)}"


class _R(_Formula):
    _RESERVED = frozenset(
        {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
        | {"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}
    )
    # Base R has no Voigt profile, so this integrates its Fourier transform.
    _VOIGT = (
        "function(u, s, g) integrate(function(t) exp(-g*t - (s*t)^2/2)*cos(u*t), 0, 40/(g + 4*s), "
        "subdivisions = 1e5, rel.tol = 1e-8, abs.tol = 1e-9/(g + s))$value/pi"
    )

    def equation(self, left: Node, right: Node) -> str:
        target = self.text(left) if isinstance(left, Variable) else _identifier(Plain().text(left))
        return f"{target} <- {self.text(right)}"

    def variable(self, key: str) -> str:
        name = _column(key)
        plain = re.fullmatch(r"[A-Za-z][A-Za-z0-9_.]*", name) and name not in self._RESERVED
        return name if plain else self._quoted(name, "`")

    def indicator(self, key: str, level: str) -> str:
        return "({} == {})".format(self.variable(key), self._quoted(level, '"'))

    def call(self, function: str, *operands: Node) -> str:
        if function in ("erf", "erfc", "sinc"):
            return self.equivalent(function, *operands)
        if function == "voigt":
            return f"mapply({self._VOIGT}, {', '.join(map(self.text, _with_positive_widths(operands)))})"
        return super().call("p" + function if function in ("min", "max") else function, *operands)

    def product(self, left: Node, right: Node) -> str:
        may_overflow = self.has_integers and isinstance(left, Variable) and isinstance(right, Variable)
        return super().product(Binary("*", ONE, left) if may_overflow else left, right)

    @staticmethod
    def _quoted(text: str, mark: str) -> str:
        return mark + inert(text).replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


class _Spreadsheet(_Formula):
    """A cell's formula. The columns are taken from A2, B2 and so on, in the order of their first use."""

    _NAMES: ClassVar = {"log": "LN", "log2": "LOG", "lgamma": "GAMMALN", "pnorm": "NORMSDIST"}

    def equation(self, left: Node, right: Node) -> str:
        return "=" + self.text(right)

    def pi(self) -> str:
        return "PI()"

    def number(self, value: float) -> str:
        return super().number(value).upper()

    def variable(self, key: str) -> str:
        first, last = divmod(self.keys.index(key), 26)
        return (chr(ord("A") + first - 1) if first else "") + chr(ord("A") + last) + "2"

    def indicator(self, key: str, level: str) -> str:
        return 'EXACT({},"{}")'.format(self.variable(key), inert(level).replace('"', '""'))

    def call(self, function: str, *operands: Node) -> str:
        match function:
            case "sinc" | "log1p" | "expm1":
                return self.equivalent(function, *operands)
            case "voigt":
                raise InputError(
                    "Spreadsheets have no Voigt profile. Choose python or r, or fit pseudo-voigt."
                )
            case "log2":
                operands = (*operands, TWO)
            case "atan2":
                operands = operands[::-1]  # spreadsheets take x first
        name = self._NAMES.get(function, function.upper())
        return f"{name}({','.join(map(self.text, operands))})"

    def comparison(self, sign: str, left: Node, right: Node) -> str:
        return self.text(left) + {"==": "=", "!=": "<>"}.get(sign, sign) + self.text(right)

    def one_or_zero(self, comparison: str) -> str:
        return self.choice(comparison, "1", "0")

    def choice(self, test: str, then: str, otherwise: str) -> str:
        return f"IF({test},{then},{otherwise})"

    def negation(self, operand: Node) -> str:
        return "-" + self.operand(operand, ATOM)  # spreadsheets read -x^2 as (-x)^2


# pdflatex knows no Greek letter. Those that look like Latin ones have no command either.
_GREEK = {
    char: unicodedata.name(char).split()[-1].lower().replace("lamda", "lambda")
    for char in "αβγδεζηθικλμνξπρστυφχψω"
}
_GREEK |= {char: _GREEK[char.lower()].capitalize() for char in "ΓΔΘΛΞΠΣΦΨΩ"}
_LATEX_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "#$%&_{}"}
    | {char: rf"\ensuremath{{\{name}}}" for char, name in _GREEK.items()}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def latex_text(text: str) -> str:
    return inert(text).translate(_LATEX_ESCAPES)


class _Latex(_Formula):
    _BUILT_IN = frozenset({"exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "min", "max"})
    _NAMES: ClassVar = {
        "log": r"\ln",
        "log10": r"\log_{10}",
        "log2": r"\log_{2}",
        "gamma": r"\Gamma",
        "lgamma": r"\ln\Gamma",
        "pnorm": r"\Phi",
    }
    _SIGNS: ClassVar = {"==": "=", "!=": r"\neq", "<=": r"\leq", ">=": r"\geq"}

    def bracket(self, text: str) -> str:
        return rf"\left({text}\right)"

    def pi(self) -> str:
        return r"\pi"

    def number(self, value: float) -> str:
        mantissa, _, exponent = super().number(value).partition("e")
        return rf"{mantissa} \times 10^{{{exponent}}}" if exponent else mantissa

    def variable(self, key: str) -> str:
        name = _column(key)
        return name if re.fullmatch("[A-Za-z]", name) else self._words(name)

    def indicator(self, key: str, level: str) -> str:
        return f"[{self.variable(key)} = {self._words(level)}]"

    def call(self, function: str, *operands: Node) -> str:
        inner = ", ".join(map(self.text, operands))
        if function == "sqrt":
            return rf"\sqrt{{{inner}}}"
        if function == "abs":
            return rf"\left|{inner}\right|"
        name = "\\" + function if function in self._BUILT_IN else rf"\operatorname{{{function}}}"
        return self._NAMES.get(function, name) + self.bracket(inner)

    def comparison(self, sign: str, left: Node, right: Node) -> str:
        return super().comparison(self._SIGNS.get(sign, sign), left, right)

    def one_or_zero(self, comparison: str) -> str:
        return rf"\left[{comparison}\right]"

    def choice(self, test: str, then: str, otherwise: str) -> str:
        return rf"\begin{{cases}} {then} & {test} \\ {otherwise} & \text{{otherwise}} \end{{cases}}"

    def product(self, left: Node, right: Node) -> str:
        second = self.operand(right, POWER)
        sign = r" \cdot " if second[0].isdigit() else r"\,"
        return self.operand(left, PRODUCT) + sign + second

    def quotient(self, left: Node, right: Node) -> str:
        return rf"\frac{{{self.text(left)}}}{{{self.text(right)}}}"

    def power(self, base: Node, exponent: Node) -> str:
        written = self.text(base)
        bare = precedence(base) == ATOM and not isinstance(base, Binary | Call | Apply)
        if not bare or (isinstance(base, Number) and "times" in written):
            written = self.bracket(written)
        return f"{written}^{{{self.text(exponent)}}}"

    def _words(self, text: str) -> str:
        return rf"\text{{{latex_text(text)}}}"


LANGUAGES: dict[str, Callable[[Sequence[str]], _Formula]] = {
    "plain": _Formula,
    "python": _Python,
    "r": _R,
    "spreadsheet": _Spreadsheet,
    "latex": _Latex,
}


def write_equation(left: Node, right: Node, language: str, keys: Sequence[str] = ()) -> str:
    """`keys` are the variables in the order of a spreadsheet's columns; else they come as they are used."""
    return LANGUAGES[language](keys or variables_of(right)).equation(left, right)
