"""A preset, and the form of a file of them."""

import dataclasses
import math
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
from handfit.model.formula import helper_name, read_formula, with_helper
from handfit.model.model import Model
from handfit.model.source import SourceText
from handfit.model.tokens import statements
from handfit.model.tree import Values
from handfit.model.writing import Plain
from handfit.text import closest, listing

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
    source, remaining = SourceText(text, {}, chosen=True), statements(text)
    while helper_name(remaining, source):
        source = with_helper(remaining.pop(0), source)
    reader = ClauseReader(read_formula(remaining[0], source, needs_column=False))
    for clause in remaining[1:]:
        reader.read(source, clause)
    return reader.finish()


def polynomial(degree: int) -> Preset:
    terms = ["b0", "b1*x", *(f"b{power}*x^{power}" for power in range(2, degree + 1))]
    return Preset("y = " + " + ".join(terms[: degree + 1]))


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip("; \t\n"))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e308 and math.isfinite(value)


def _is_range(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(_is_number, value)) and value[0] < value[1]


_TEXT = (lambda value: isinstance(value, str), "text in quotes")
_SWITCH = (lambda value: isinstance(value, bool), "true or false")
_KINDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "formula": (_is_text, 'text, such as "y = a*x + b"'),
    "about": _TEXT,
    "field": _TEXT,
    "keywords": _TEXT,
    "bounds": (
        lambda value: isinstance(value, list) and all(map(_is_text, value)),
        'a list, such as ["k > 0"]',
    ),
    "derived": (
        lambda value: isinstance(value, dict) and all(map(_is_text, value.values())),
        'a table, such as { half = "log(2)/k" }',
    ),
    "example": (
        lambda value: isinstance(value, dict) and all(map(_is_number, value.values())),
        "a table of numbers, such as { a = 1, k = 0.5 }",
    ),
    "x_range": (_is_range, "two rising numbers, such as [0, 10]"),
    "peak": _SWITCH,
    "baseline": _TEXT,
    "for_log_x": _TEXT,
    "x_is_log10": _SWITCH,
    "is_suggested": _SWITCH,
    "usual": (
        lambda value: isinstance(value, dict) and all(map(_is_range, value.values())),
        "a table of ranges, such as { k = [0, 5] }",
    ),
    "yields": _SWITCH,
}


def from_table(table: Any) -> Preset:
    """The preset that one table of a file describes. Its formula is not parsed yet."""
    if not isinstance(table, dict) or "formula" not in table:
        raise InputError('it needs its name in square brackets, and below that formula = "..."')
    for key, value in table.items():
        if key not in _KINDS:
            meant = closest(key, _KINDS)
            mend = f"did you mean {meant}?" if meant else f"choose from {listing([*_KINDS], last='or')}"
            raise InputError(f"{key} is not a key of a preset: {mend}")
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
