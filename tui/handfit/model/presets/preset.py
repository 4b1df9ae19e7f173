"""A preset, and the form of a file of them."""

import dataclasses
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from handfit.arrays import Floats
from handfit.errors import InputError
from handfit.model.clauses import ClauseReader
from handfit.model.formula import after_helpers, read_formula
from handfit.model.model import Model
from handfit.model.source import SourceText
from handfit.model.tokens import statements, suggestion
from handfit.model.tree import Values
from handfit.model.writing import Plain

MAX_DEGREE = 20


@dataclass(frozen=True)
class Preset:
    """The fields are the keys of its table in a file of presets."""

    formula: str
    about: str = ""
    field: str = "your own"
    """The heading under which it is listed."""
    keywords: str = ""
    """More words by which the explorer's list finds it."""
    bounds: tuple[str, ...] = ()
    derived: Mapping[str, str] = dataclasses.field(default_factory=dict)
    example: Values = dataclasses.field(default_factory=dict)
    """Values that show its shape over `x_range`."""
    x_range: tuple[float, float] = (0.0, 10.0)
    peak: bool = False
    baseline: str = ""
    """The parameter that is zero when another summand has the constant, if it is not simply added."""
    for_log_x: str = ""
    """The preset to use instead when x is a logarithm."""
    x_is_log10: bool = False
    is_suggested: bool = True
    """Whether `auto` tries it. It does not try a twin of another, or one for a particular experiment."""
    usual: Mapping[str, tuple[float, float]] = dataclasses.field(default_factory=dict)
    """Outside these ranges it mimics another shape, and `auto` does not offer it."""
    yields: bool = False
    """It came after release 2.0, so stored work may use its name for a lab's own preset or a parameter."""

    @property
    def model(self) -> Model:
        derived = (f"{Plain().parameter(name)} = {text}" for name, text in self.derived.items())
        return _parse("; ".join([self.formula, *self.bounds, *derived]))

    def sketch(self, points: int) -> tuple[Floats, Floats] | None:
        """The x and y of its example, for a small drawing."""
        if not self.example:
            return None
        x = np.linspace(*self.x_range, points)
        return x, self.model.evaluate({"x": x}, self.example)


@lru_cache(maxsize=256)
def _parse(text: str) -> Model:
    """A preset binds only x and y, so it is read without the table's columns."""
    source, (tokens, *clauses) = after_helpers(statements(text), SourceText(text, {}, chosen=True))
    return ClauseReader(read_formula(tokens, source, needs_column=False)).finish(clauses, source)


def polynomial(degree: int) -> Preset:
    terms = ["b0", "b1*x", *(f"b{power}*x^{power}" for power in range(2, degree + 1))]
    return Preset("y = " + " + ".join(terms[: degree + 1]))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip("; \t\n"))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308


def _is_range(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(_is_number, value)) and value[0] < value[1]


def _keys_of(kind: type) -> list[str]:
    return [each.name for each in dataclasses.fields(Preset) if each.type is kind]


def _each_in(container: Any, is_right: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda it: type(it) is container and all(map(is_right, it.values() if type(it) is dict else it))


_KINDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    **{key: (lambda it: isinstance(it, str), "text in quotes") for key in _keys_of(str)},
    **{key: (lambda it: isinstance(it, bool), "true or false") for key in _keys_of(bool)},
    "formula": (_is_text, 'text, such as "y = a*x + b"'),
    "bounds": (_each_in(list, _is_text), 'a list, such as ["k > 0"]'),
    "derived": (_each_in(dict, _is_text), 'a table, such as { half = "log(2)/k" }'),
    "example": (_each_in(dict, _is_number), "a table of numbers, such as { a = 1, k = 0.5 }"),
    "x_range": (_is_range, "two rising numbers, such as [0, 10]"),
    "usual": (_each_in(dict, _is_range), "a table of ranges, such as { k = [0, 5] }"),
}


def from_table(table: Any) -> Preset:
    """The preset that one table of a file describes. Its formula is not parsed yet."""
    if not isinstance(table, dict) or "formula" not in table:
        raise InputError('it needs its name in square brackets, and below that formula = "..."')
    for key, value in table.items():
        if key not in _KINDS:
            raise InputError(f"{key} is not a key of a preset: {suggestion(key, _KINDS, 'the keys are')}")
        is_right, kind = _KINDS[key]
        if not is_right(value):
            raise InputError(f"{key} must be {kind}")
    fields: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in table.items()
    }
    return Preset(**fields)


_BUILT_IN = tomllib.loads(Path(__file__).with_name("built_in.toml").read_text(encoding="utf-8"))
PRESETS: Mapping[str, Preset] = {name: from_table(table) for name, table in _BUILT_IN.items()}
"""Those that come with handfit."""
