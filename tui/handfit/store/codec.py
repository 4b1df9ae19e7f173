"""Frozen dataclasses to plain JSON values and back, checked against their annotations."""

import sys
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from handfit.fitting import OBJECTIVES, Objective


def encode(value: Any, kind: Any) -> Any:
    if value is None:
        return None
    kind = _without_none(kind)
    if kind is Objective:  # stored with the name of its subclass
        return {"kind": value.kind, **encode(value, type(value))}
    if is_dataclass(value):
        return {name: encode(getattr(value, name), each) for name, each in _fields(kind).items()}
    if _is_mapping(kind):
        return dict(value)
    return [encode(each, get_args(kind)[0]) for each in value] if get_origin(kind) is tuple else value


def decode(value: Any, kind: Any, place: str) -> Any:
    """A missing field takes its default. An unknown one is refused, since dropping it would lose work."""
    if value is None and NoneType in get_args(kind):
        return None
    kind = _without_none(kind)
    if kind is Objective and isinstance(value, dict):
        value = dict(value)
        if (kind := OBJECTIVES.get(str(value.pop("kind", "")))) is None:
            raise ValueError(f"{place}.kind is unknown")
    origin, arguments = get_origin(kind), get_args(kind)
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        known = _fields(kind)
        if unknown := value.keys() - known.keys():
            raise ValueError(f"{place}.{min(unknown)} is unknown")
        given = {name: decode(each, known[name], f"{place}.{name}") for name, each in value.items()}
        try:
            return kind(**given)
        except TypeError:
            raise ValueError(f"{place} is incomplete") from None
    if _is_mapping(kind) and isinstance(value, dict):
        item = get_args(arguments[0])[1]
        return tuple((name, decode(each, item, f"{place}.{name}")) for name, each in value.items())
    if origin is tuple and isinstance(value, list) and (arguments[-1] is ... or len(value) == len(arguments)):
        return tuple(decode(each, arguments[0], place) for each in value)
    if kind is float and type(value) in (int, float) and abs(value) <= sys.float_info.max:
        return float(value)
    if (origin is Literal and value in arguments) or (kind is not float and type(value) is kind):
        return value
    raise ValueError(f"{place} is not of the right kind")


@cache
def _fields(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind)}


def _without_none(kind: Any) -> Any:
    return get_args(kind)[0] if get_origin(kind) is UnionType else kind


def _is_mapping(kind: Any) -> bool:
    """A tuple of (name, value) pairs, which reads best as a JSON object."""
    return get_origin(kind) is tuple and get_args(get_args(kind)[0])[:1] == (str,)
