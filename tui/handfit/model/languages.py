"""A formula with numbers in it, written for other tools. Column names stay inert text in each."""

import keyword
import re
from collections.abc import Callable, Sequence

from handfit.model.tree import SHADOWED, Binary, Call, Node, Number, Variable, variables_of
from handfit.model.writing import ATOM, POWER, PRODUCT, Plain, binding
from handfit.text import inert


def _column(key: str) -> str:
    return SHADOWED.get(key, key)


def _identifier(text: str) -> str:
    """A name to assign to, for a left side such as log(y)."""
    name = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")
    return name if name.isidentifier() and not keyword.iskeyword(name) else "y"


class _Formula(Plain):
    def __init__(self, keys: Sequence[str]) -> None:
        super().__init__()
        self.keys = keys

    def equation(self, left: Node, right: Node) -> str:
        return inert(f"{self.text(left)} = {self.text(right)}")


class _Python(_Formula):
    """For numpy as np. A column whose name is no identifier is looked up in `data`."""

    def equation(self, left: Node, right: Node) -> str:
        return f"{_identifier(Plain().text(left))} = {self.text(right)}"

    def pi(self) -> str:
        return "np.pi"

    def variable(self, key: str) -> str:
        plain = key.isascii() and key.isidentifier() and not keyword.iskeyword(key)
        return key if plain and key not in ("np", "scipy", "data") else f"data[{_column(key)!r}]"

    def indicator(self, key: str, level: str) -> str:
        return f"({self.variable(key)} == {level!r})"

    def call(self, function: str, operand: Node) -> str:
        if function.startswith("erf"):
            return super().call(f"scipy.special.{function}", operand)
        return super().call("np." + re.sub("^a(?=sin|cos|tan)", "arc", function), operand)

    def power(self, base: Node, exponent: Node) -> str:
        return f"{self.operand(base, ATOM)}**{self.operand(exponent, ATOM)}"


class _R(_Formula):
    _RESERVED = frozenset(
        {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
        | {"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}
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

    def call(self, function: str, operand: Node) -> str:
        if not function.startswith("erf"):
            return super().call(function, operand)
        scaled = f"sqrt(2)*{self.operand(operand, POWER)}"
        return f"(2*pnorm({scaled}) - 1)" if function == "erf" else f"(2*pnorm(-{scaled}))"

    @staticmethod
    def _quoted(text: str, mark: str) -> str:
        return mark + inert(text).replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


class _Spreadsheet(_Formula):
    """A cell's formula. The columns are taken from A2, B2 and so on, in the order of their first use."""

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

    def call(self, function: str, operand: Node) -> str:
        if function == "log2":
            return f"LOG({self.text(operand)},2)"
        return super().call("LN" if function == "log" else function.upper(), operand)

    def negation(self, operand: Node) -> str:
        return "-" + self.operand(operand, ATOM)  # spreadsheets read -x^2 as (-x)^2


class _Latex(_Formula):
    _ESCAPES = str.maketrans(
        {char: "\\" + char for char in "#$%&_{}"}
        | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    )
    _BUILT_IN = frozenset({"exp", "sin", "cos", "tan", "sinh", "cosh", "tanh"})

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

    def call(self, function: str, operand: Node) -> str:
        inner = self.text(operand)
        if function == "sqrt":
            return rf"\sqrt{{{inner}}}"
        if function == "abs":
            return rf"\left|{inner}\right|"
        name = "\\" + function if function in self._BUILT_IN else rf"\operatorname{{{function}}}"
        return {"log": r"\ln", "log10": r"\log_{10}", "log2": r"\log_{2}"}.get(function, name) + self.bracket(
            inner
        )

    def product(self, left: Node, right: Node) -> str:
        second = self.operand(right, POWER)
        sign = r" \cdot " if second[0].isdigit() else r"\,"
        return self.operand(left, PRODUCT) + sign + second

    def quotient(self, left: Node, right: Node) -> str:
        return rf"\frac{{{self.text(left)}}}{{{self.text(right)}}}"

    def power(self, base: Node, exponent: Node) -> str:
        written = self.text(base)
        bare = binding(base) == ATOM and not isinstance(base, Binary | Call)
        if not bare or (isinstance(base, Number) and "times" in written):
            written = self.bracket(written)
        return f"{written}^{{{self.text(exponent)}}}"

    def _words(self, text: str) -> str:
        return rf"\text{{{inert(text).translate(self._ESCAPES)}}}"


LANGUAGES: dict[str, Callable[[Sequence[str]], _Formula]] = {
    "plain": _Formula,
    "python": _Python,
    "r": _R,
    "spreadsheet": _Spreadsheet,
    "latex": _Latex,
}


def write_equation(left: Node, right: Node, language: str) -> str:
    return LANGUAGES[language](variables_of(right)).equation(left, right)
