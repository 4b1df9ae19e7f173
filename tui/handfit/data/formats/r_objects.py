"""The tables among the objects that rdata parses from an R file. Its own conversion refuses too many."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, _xdr, parse_data

from handfit.errors import InputError

_TIME_UNITS: dict[str, Any] = {"secs": "s", "mins": "min", "hours": "h", "days": "D", "weeks": "W"}
_STRING, _RAW, _BASE_NAMESPACE, _UNBOUND, _NULL = 9, 24, 250, 252, 254  # type codes in R's serialize.c
_ARRAYS: dict[str, Any] = {"LGL": "boolean", "INT": "Int32", "REAL": "float64"}


class _Parser(_xdr.ParserXDR):
    """Passes over three types that rdata lacks, and that fitted models and functions hold."""

    def parse_R_object(self, *args: Any, info_int: int | None = None) -> RObject:
        buffer, at = self.file.getbuffer(), self.file.tell()
        if buffer[at + 3] in (_BASE_NAMESPACE, _UNBOUND) and not any(buffer[at : at + 3]):
            buffer[at + 3] = _NULL
        elif buffer[at + 3] == _RAW and info_int in (None, 0):
            buffer[at + 3] = _STRING  # a string is laid out as a raw vector is
        return super().parse_R_object(*args, info_int=info_int)  # type: ignore[misc]


def frames_in(data: bytes) -> list[tuple[str, pd.DataFrame, bool]]:
    """Each with its name, and whether it is a time series."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return [
                (title, frame, "tsp" in _pairs(node.attributes))
                for title, node in _objects(_parse(data)).items()
                if (frame := _frame(node)) is not None
            ]
    except Exception as error:  # rdata lets errors of every type through
        raise InputError(f"It is a damaged or unsupported R file ({error}). Use write.csv.") from None


def _parse(data: bytes) -> RObject:
    content = data[5:] if data.startswith(b"RD") else data
    if not content.startswith(b"X\n"):  # saved as text, or in the machine's byte order
        return parse_data(data).object
    parser = _Parser(memoryview(content)[2:], expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
    return parser.parse_all().object


def _objects(root: RObject) -> dict[str, RObject]:
    """By name. An .rds file holds one object, which may be a list of them."""
    if root.info.type.name == "VEC" and "data.frame" not in _attribute(root, "class"):
        return dict(zip(_attribute(root, "names"), root.value, strict=False))
    return _pairs(root) or {"": root}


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
    columns += _columns(node, "value" if "tsp" in attributes and "dim" not in attributes else "")
    frame = pd.DataFrame({place: values for place, (_, values) in enumerate(columns)})
    return frame.set_axis([name for name, _ in columns], axis=1)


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
    elif node.info.type.name in (*_ARRAYS, "STR"):
        yield name, _column(node)


def _column(node: RObject) -> Any:
    values, classes = _vector(node), _attribute(node, "class")
    if node.info.type.name == "STR":
        return values
    if "integer64" in classes:  # the bits of an integer, stored as a double
        whole = np.asarray(values, np.float64).view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)
    numbers = np.ma.filled(np.ma.asarray(values).astype(np.float64), np.nan)
    if "factor" in classes:
        return pd.Categorical.from_codes(np.nan_to_num(numbers).astype(int) - 1, _attribute(node, "levels"))
    if "Date" in classes or "POSIXct" in classes:
        return pd.to_datetime(numbers, unit="D" if "Date" in classes else "s").round("us").array
    if "difftime" in classes:
        return pd.to_timedelta(numbers, _TIME_UNITS[_attribute(node, "units")[0]]).array
    return pd.Series(numbers).astype(_ARRAYS[node.info.type.name]).array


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
