"""A DataFrame or a mapping of arrays, as piped CSV: so it is saved, recovered and exported as a pipe is."""

import csv
import hashlib
import io
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

import numpy as np

from handfit.analysis.inputs.quantities import of_column
from handfit.analysis.inputs.sources import OWN_CSV
from handfit.data import Column
from handfit.data.columns.collector import printable
from handfit.data.spelling.cells import VALUES, kind_of
from handfit.errors import InputError
from handfit.options import Value
from handfit.text import counted

MISSING = ""
_TABLES = ("join", "test", "predict_file")


class Columns(Protocol):
    """A pandas DataFrame is one, and so is a dict of lists."""

    def items(self) -> Iterable[tuple[Hashable, Any]]: ...


def as_csv(data: Columns) -> tuple[bytes, dict[str, Value]]:
    """The text, and the options that read it back."""
    columns = [(_name(label), values) for label, values in _columns(data)]
    if not columns:
        raise InputError("The data has no columns.")
    cells = [cell_texts(name, values) for name, values in columns]
    for (name, _), column in zip(columns, cells, strict=True):
        if len(column) != len(cells[0]):
            raise InputError(
                f"{name} has {counted(len(column), 'value')}, but {columns[0][0]} has {len(cells[0]):,}."
            )
    if not cells[0]:
        raise InputError("The data has no rows.")
    _keep_empty_rows(cells)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [[name for name, _ in columns], *zip(*cells, strict=True)]
    )
    categories = {
        str(position): cell_texts(name, values.dtype.categories)
        for position, (name, values) in enumerate(columns, 1)
        if str(getattr(values, "dtype", "")) == "category"
    }
    levels = "; ".join(
        f"{position}={','.join(map(_quoted, labels))}"
        for position, labels in categories.items()
        if any(cells[int(position) - 1])
    )
    reading = asdict(replace(OWN_CSV, encoding="utf-8", as_text=",".join(categories), levels=levels))
    return text.getvalue().encode("utf-8", "replace"), {name: text for name, text in reading.items() if text}


def with_tables_as_files(options: Mapping[str, object]) -> dict[str, object]:
    """A frame where an option takes a table's file.

    The file lasts as long as Python runs, as a result may.
    """

    def as_file(name: str, value: Any) -> object:
        if isinstance(value, list | tuple):
            return [as_file(name, each) for each in value]
        if not hasattr(value, "items"):
            return value
        if options.get("save") or options.get("command"):
            raise InputError(f"A workspace or a command can only name a file. Give {name} the path of one.")
        text = as_csv(value)[0]
        path = Path(_folder().name, hashlib.sha256(text).hexdigest(), f"{name}.csv")
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text)
        return path

    return {name: as_file(name, value) if name in _TABLES else value for name, value in options.items()}


@cache
def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="handfit-")


def _keep_empty_rows(columns: Sequence[list[str]]) -> None:
    """A line of empty cells is no row, and the later ones would change their numbers. NA could be a label,
    so it goes in a column of measurements."""
    if empty := [
        row for row, cell in enumerate(columns[0]) if not cell and not any(each[row] for each in columns)
    ]:
        column = max(columns, key=lambda cells: len({each for each in cells if kind_of(each) in VALUES}))
        for row in empty:
            column[row] = "NA"


def _quoted(label: str) -> str:
    return '"' + printable(label).replace('"', '""') + '"'


def _columns(data: Any) -> Iterator[tuple[Hashable, Any]]:
    if hasattr(data, "to_frame"):  # a Series
        data = data.to_frame()
    if not hasattr(data, "items"):
        raise TypeError(f"The data is a DataFrame, a mapping of arrays or a path, not {type(data).__name__}.")
    if (index := getattr(data, "index", None)) is not None:
        for level, name in enumerate(index.names):
            values = index.get_level_values(level)
            only_counts_rows = name is None and values.dtype.kind in "iu"
            if not only_counts_rows and name not in list(data.columns):
                yield "index" if name is None else name, values
    yield from data.items()


def _name(label: Hashable) -> str:
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def cell_texts(name: str, values: Any) -> list[str]:
    import pandas as pd

    values = list(values) if isinstance(values, Iterator) else values
    if np.ndim(values) != 1 or (series := pd.Series(values)).dtype.kind == "c":
        raise InputError(f"{name} is not a column: give one real number, time or text for each row.")
    cells = list(map(str if series.dtype.kind == "f" else _cell, series.tolist()))
    for row in np.flatnonzero(series.isna()):
        cells[row] = MISSING
    return cells


def group_name(label: Hashable, columns: Sequence[Column]) -> str:
    """Of the group with this label in the columns that group the rows. A tuple has a label for each."""
    labels = label if isinstance(label, tuple) else (label,)
    y, labels = labels[: -len(columns) or None], labels[-len(columns) or len(labels) :]
    return ", ".join([*map(str, y), *map(_as_shown, labels, columns)])


def _as_shown(label: Hashable, column: Column) -> str:
    (text,) = cell_texts(column.name, [label])
    with suppress(InputError):
        if column.kind != "text":
            return replace(column, values=np.array([of_column(column).parse_value(text)])).text(0)
    return text


def _cell(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, timedelta):  # those of pandas have nanoseconds too
        nanos = value // timedelta(microseconds=1) * 1000 + getattr(value, "nanoseconds", 0)
        seconds, fraction = divmod(abs(nanos), 10**9)
        return f"{'-' * (nanos < 0)}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:09}"
    return value.isoformat() if isinstance(value, date) else str(value)
