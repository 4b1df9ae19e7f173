"""A lab's own presets, in a file in the user's config folder."""

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_config_path

from handfit.errors import InputError
from handfit.model.model import Model
from handfit.model.presets.preset import PRESETS, Preset, from_table
from handfit.model.tokens import FormulaError
from handfit.model.tree import Node, Values, Variable, rewrite
from handfit.model.writing import Plain
from handfit.text import inert, listing

NAME = r"[a-z][a-z0-9_]*(?:-[a-z0-9_]+)*"
_TABLE = re.compile(r"""\{\s*["']?\w+["']?\s*=""")  # a formula may start with {a}, but not with {a =

Definitions = tuple[tuple[str, str], ...]
"""Presets by name, each as one text: its formula or, if there is more to it, an inline table of TOML."""


class OwnPresets(NamedTuple):
    """A fault spoils only the preset that has it."""

    presets: Mapping[str, Preset] = {}
    faults: Mapping[str, str] = {}
    """A sentence for each preset that cannot be used."""
    unreadable: str = ""
    """A sentence, if the whole file cannot be read."""


def own_presets_path() -> Path:
    return user_config_path("handfit", appauthor=False) / "presets.toml"


def own_presets(held: Definitions = ()) -> OwnPresets:
    """Those in the file, and those that a workspace holds, which go before them."""
    known, presets = _in_file(), {name: _defined(name, text) for name, text in held}
    faults = {name: fault for name, fault in known.faults.items() if name not in presets}
    return OwnPresets({**known.presets, **presets}, faults, known.unreadable)


def definitions_in_file() -> Definitions:
    return tuple((name, _definition(preset)) for name, preset in _in_file().presets.items())


def named_among(definitions: Definitions, text: str) -> Definitions:
    words = set(re.findall(NAME, text.lower()))
    return tuple((name, definition) for name, definition in definitions if name in words)


def read_definition(text: str) -> tuple[str, str]:
    """From NAME=FORMULA, or NAME={formula = "...", ...} with the keys of the file."""
    name, equals, definition = (each.strip() for each in text.partition("="))
    if not equals or not definition:
        raise InputError(f"'{inert(text)}' defines no preset. Write it as 'root=a*sqrt(x) + c'.")
    return name.lower(), _definition(_defined(name.lower(), definition))


def _definition(preset: Preset) -> str:
    usual = asdict(Preset(""))
    table = {key: value for key, value in asdict(preset).items() if value != usual[key]}
    return preset.formula if len(table) == 1 and not _TABLE.match(preset.formula) else _toml(table)


@lru_cache(maxsize=256)
def _defined(name: str, text: str) -> Preset:
    try:
        table = tomllib.loads(f"it = {text}")["it"] if _TABLE.match(text) else {"formula": text}
        return _checked(name, table)
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(inert(f"The preset {name} is faulty: {_cause(error)}.")) from None


def _in_file() -> OwnPresets:
    path = own_presets_path()
    try:
        return _read(path, path.read_text(encoding="utf-8-sig") if path.exists() else "")
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        return OwnPresets(unreadable=inert(f"your presets in {path} cannot be read: {_cause(error)}"))


def _cause(error: Exception) -> str:
    """On one line, without a formula's carets or a system error's number."""
    return error.reason if isinstance(error, FormulaError) else getattr(error, "strerror", str(error))


@lru_cache(maxsize=1)
def _read(path: Path, text: str) -> OwnPresets:
    presets: dict[str, Preset] = {}
    faults: dict[str, str] = {}
    for written, table in tomllib.loads(text).items():
        name = written.lower()
        try:
            if name in presets or name in faults:
                raise InputError("another has the same name but for capitals: rename one")
            presets[name] = _checked(name, table)
        except InputError as error:
            faults[name] = inert(f"the preset {written} in {path} is faulty: {_cause(error)}")
            presets.pop(name, None)
    return OwnPresets(presets, faults)


def _checked(name: str, table: Any) -> Preset:
    if (name in PRESETS and not PRESETS[name].yields) or name in ("auto", "poly", "x", "y"):
        raise InputError(f"{name} has a meaning already: choose another name")
    if not re.fullmatch(NAME, name):
        raise InputError("a name starts with a letter, and has only letters, digits, - and _")
    preset = from_table(table)
    model = preset.model
    if not model.variables:
        raise InputError("its formula must be written in x and y")
    if preset.example and set(preset.example) != set(model.parameters):
        raise InputError(f"its example must give a value to each of {listing(model.parameters)} alone")
    if preset.baseline and preset.baseline not in model.parameters:
        raise InputError(f"its baseline must be one of {listing(model.parameters, last='or')}")
    return replace(preset, about=inert(preset.about), field=inert(preset.field))


def save_preset(
    name: str,
    model: Model,
    *,
    about: str = "",
    example: Values | None = None,
    x_range: tuple[float, float] | None = None,
) -> Path:
    """Add the model, written in x and y and with its clauses, to the end of the user's file."""
    name, path, known = name.strip().lower(), own_presets_path(), own_presets()
    if known.unreadable:
        raise InputError(f"Nothing was saved, since {known.unreadable}.")
    if name in known.presets or name in known.faults:
        raise InputError(f"You have a preset called {name}. Choose another name, or edit {path}.")
    table: dict[str, Any] = {
        "formula": _in_x_and_y(model),
        "about": inert(about),
        "example": {each: float(example[each]) for each in model.parameters} if example else {},
        "x_range": [float(end) for end in x_range] if x_range and x_range[0] < x_range[1] else [],
    }
    table = {key: value for key, value in table.items() if value}
    try:
        _checked(name, table)
    except InputError as error:
        raise InputError(f"Nothing was saved: {_cause(error)}.") from None
    lines = [f"[{name}]", *(f"{key} = {_toml(value)}" for key, value in table.items())]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:  # appending keeps the user's comments
            file.write("\n" + "\n".join(lines) + "\n")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return path


def _in_x_and_y(model: Model) -> str:
    if len(model.variables) != 1 or len(model.response.variables) != 1 or model.text_variables:
        raise InputError("A preset is a formula in one x and one y, so this model cannot be one.")

    def written(tree: Node, axis: Variable) -> str:
        return Plain().text(rewrite(tree, lambda node: axis if isinstance(node, Variable) else None))

    formula = f"{written(model.response.tree, Variable('y'))} = {written(model.tree, Variable('x'))}"
    return "; ".join([formula, *model.clauses])


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: Any) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_toml(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
