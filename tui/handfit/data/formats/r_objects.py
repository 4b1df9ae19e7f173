"""The tables among the objects that rdata parses from an R file. Its own conversion refuses too many."""

import warnings
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, _xdr, parse_data

from handfit.arrays import Floats
from handfit.data.formats.data_frames import frame_of
from handfit.errors import InputError

_TIME_UNITS: dict[str, Any] = {"secs": "s", "mins": "min", "hours": "h", "days": "D", "weeks": "W"}
_ARRAYS: dict[str, Any] = {"LGL": "boolean", "INT": "Int32", "REAL": "float64"}
# By the type codes of R's serialize.c: a raw vector is laid out as a string is, a package as a namespace,
# and the base namespace and the unbound value as NULL.
_STAND_INS = {24: 9, 248: 249, 250: 254, 252: 254}
_BYTECODE_PARTS = {2, 6, 21, 239, 240, 243, 244}  # no type code of their own follows these


class _XdrParser(_xdr.ParserXDR):
    """Passes over types that rdata lacks, and that fitted models and functions hold."""

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        if info_int in _BYTECODE_PARTS:
            return super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        buffer, at = self.file.getbuffer(), self.file.tell() + 3
        buffer[at] = _STAND_INS.get(buffer[at], buffer[at])
        return super().parse_R_object(reference_list)  # byte code within it shares nothing with that around


def _sequence(state: RObject) -> tuple[Any, Any]:
    """rdata cuts a falling one, such as 5:1, short."""
    count, start, step = state.value
    return DEFAULT_ALTREP_MAP[b"compact_intseq"](state)[0], (start + step * np.arange(count)).astype(np.int32)


_ALTREPS = {**DEFAULT_ALTREP_MAP, b"compact_intseq": _sequence}


def frames_in(data: bytes) -> list[tuple[str, pd.DataFrame, bool]]:
    """Each with its name, and whether it is a time series."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _frames(_pairs(root := _parse(data)) or _items(root, "") or {"": root})
    except Exception as error:  # rdata lets errors of every type through
        raise InputError(f"It is a damaged or unsupported R file ({error}). Use write.csv.") from None


def _parse(data: bytes) -> RObject:
    content = data[5:] if data.startswith(b"RD") else data
    if not content.startswith(b"X\n"):  # saved as text, or in the machine's byte order
        return parse_data(data, altrep_constructor_dict=_ALTREPS).object
    parser = _XdrParser(memoryview(content)[2:], expand_altrep=True, altrep_constructor_dict=_ALTREPS)
    return parser.parse_all().object


def _frames(objects: dict[str, RObject]) -> list[tuple[str, pd.DataFrame, bool]]:
    """Those among the objects, or failing that among the items of those that are lists."""
    frames = [
        (title, frame, "tsp" in _pairs(node.attributes))
        for title, node in objects.items()
        if (frame := _frame(node)) is not None
    ]
    inner = {name: item for title, node in objects.items() for name, item in _items(node, title).items()}
    return frames if frames or not inner else _frames(inner)


def _items(node: RObject, title: str) -> dict[str, RObject]:
    """Those of a list, by name or else by number."""
    if node.info.type.name != "VEC" or "data.frame" in _attribute(node, "class"):
        return {}
    named = enumerate(zip_longest(_attribute(node, "names"), node.value), 1)
    return {f"{title}.{name or number}".removeprefix("."): item for number, (name, item) in named}


def _frame(node: RObject) -> pd.DataFrame | None:
    """None unless it is a data frame, a matrix or a time series."""
    attributes = _pairs(node.attributes)
    is_array = node.info.type.name in _ARRAYS
    columns: list[tuple[str, Any]]
    if "data.frame" in _attribute(node, "class"):
        labels = _attribute(node, "row.names")
        columns = [("", labels)] if isinstance(labels, list) else []
    elif is_array and "tsp" in attributes:
        start, end, frequency = _attribute(node, "tsp")
        columns = [("time", np.linspace(start, end, round((end - start) * frequency) + 1))]
    elif is_array and len(_attribute(node, "dim")) == 2:
        dimnames, numbers = attributes.get("dimnames"), np.arange(_attribute(node, "dim")[0])
        columns = [("dim_0", _vector(dimnames.value[0]) or numbers)] if dimnames else []
    else:
        return None
    name = "value" if "tsp" in attributes and "dim" not in attributes else ""
    return frame_of([*columns, *_columns(node, name)])


def _columns(node: RObject, name: str) -> Iterator[tuple[str, Any]]:
    """A column of a data frame may itself be a data frame or a matrix, as scale() makes."""
    prefix, shape = f"{name}." if name else "", _attribute(node, "dim")
    if "data.frame" in _attribute(node, "class"):
        for part, column in zip(_attribute(node, "names"), node.value, strict=True):
            yield from _columns(column, prefix + part)
    elif len(shape) == 2 and (shape[1] > 1 or not name):
        rows, values, dimnames = shape[0], _column(node), _pairs(node.attributes).get("dimnames")
        names = _vector(dimnames.value[1]) if dimnames else []
        for index in range(shape[1]):
            part = names[index] if names else str(index + 1) if name else ""
            yield prefix + part, values[index * rows : (index + 1) * rows]
    elif "POSIXlt" in _attribute(node, "class"):  # what strptime gives: the fields of the local time
        second, minute, hour, day, month, year = (_numbers(part) for part in node.value[:6])
        days = pd.to_datetime(pd.DataFrame({"year": year + 1900, "month": month + 1, "day": day}), "coerce")
        yield name, (days + pd.to_timedelta(hour * 3600 + minute * 60 + second, "s")).dt.round("us").array
    elif node.info.type.name in (*_ARRAYS, "STR"):
        yield name, _column(node)


def _column(node: RObject) -> Any:
    values, classes = _vector(node), _attribute(node, "class")
    if node.info.type.name == "STR":
        return values
    if "integer64" in classes:  # the bits of an integer, stored as a double
        whole = np.asarray(values, np.float64).view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
    numbers = _numbers(node)
    if "factor" in classes:
        codes, levels = pd.factorize(pd.Index(_attribute(node, "levels")))  # NA and "" are both blank
        return pd.Categorical.from_codes(np.append(-1, codes)[np.nan_to_num(numbers).astype(int)], levels)
    if "Date" in classes or "POSIXct" in classes:
        return pd.to_datetime(numbers, unit="D" if "Date" in classes else "s").round("us").array
    if "difftime" in classes:
        return pd.to_timedelta(numbers, _TIME_UNITS[_attribute(node, "units")[0]]).array
    return pd.Series(numbers).astype(_ARRAYS[node.info.type.name]).array


def _numbers(node: RObject) -> Floats:
    """With NaN for NA and for an infinity, which no date can be."""
    return np.ma.masked_invalid(np.ma.asarray(_vector(node)).astype(np.float64)).filled(np.nan)


def _vector(node: RObject) -> Any:
    """An array of numbers or a list of strings. Anything else gives an empty list."""
    if node.info.type.name == "STR":
        return [str(convert_char(each, default_encoding="utf-8") or "") for each in node.value]
    return node.value if node.info.type.name in _ARRAYS else []


def _attribute(node: RObject, name: str) -> Any:
    found = _pairs(node.attributes).get(name)
    return _vector(found) if found else []


def _pairs(node: RObject | None) -> dict[str, RObject]:
    """The items of a pairlist, in which R keeps an object's attributes and a file's objects."""
    items = {}
    while node and node.info.type.name == "LIST" and node.tag:
        symbol = node.tag.referenced_object or node.tag
        items[symbol.value.value.decode(errors="replace")], node = node.value
    return items
