"""Tables that do not come straight from a file: made from arrays, corrected, or typed in."""

import math
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats
from handfit.data.data_table import Column, Reading, Table
from handfit.data.spelling.names import split_unit, tidy, unique_names
from handfit.data.spelling.numerals import PLAIN, numeral
from handfit.errors import InputError
from handfit.text import counted, inert


def numbers_table(name: str, columns: Mapping[str, Floats]) -> Table:
    """A table of equally long arrays, which may be empty."""
    made: list[Column] = []
    checksum = 0
    for title, given in zip(unique_names([tidy(title) for title in columns]), columns.values(), strict=True):
        values = np.where(np.isfinite(given), np.asarray(given, np.float64), np.nan)
        checksum = zlib.crc32(values.data, zlib.crc32(title.encode(), checksum))
        made.append(Column(title, len(made) + 1, "number", values, split_unit(title)[1]))
    rows = len(made[0].values) if made else 0
    return Table(name, tuple(made), Reading(counted(rows, "row")), f"{rows:x}-{checksum:08x}")


def with_edits(
    table: Table, corrections: Mapping[tuple[int, str], str], added: Sequence[Mapping[str, str]]
) -> Table:
    """The table with rows appended and cells retyped. Untouched columns are shared."""
    if not corrections and not added:
        return table
    length = len(table) + len(added)
    appended = {
        (row, name): text for row, cells in enumerate(added, len(table)) for name, text in cells.items()
    }
    typed: dict[str, dict[int, str]] = {}
    for (row, name), text in {**appended, **corrections}.items():
        if not 0 <= row < length:
            raise InputError(f"There is no row {row + 1} to correct: the table has {counted(length, 'row')}.")
        typed.setdefault(table.column(name).name, {})[row] = text.strip()
    columns = (
        _edited(column, typed.get(column.name, {}), length) if added or column.name in typed else column
        for column in table.columns
    )
    return replace(table, columns=tuple(columns))


def _edited(column: Column, typed: Mapping[int, str], length: int) -> Column:
    values = np.full(length, np.nan)
    values[: len(column.values)] = column.values
    unreadable = {row: text for row, text in column.unreadable.items() if row not in typed}
    column = replace(column, values=values, unreadable=unreadable)
    # A column that is blank throughout counts as text only for want of evidence.
    if column.kind == "text" and not column.levels and any(map(numeral, typed.values())):
        column = replace(column, kind="number")
    if column.kind == "text":
        return _with_text(
            column, {row: inert(unicodedata.normalize("NFC", text)) for row, text in typed.items()}
        )
    for row, text in typed.items():
        values[row] = _typed_value(column, text) if text else np.nan
    return column


def _with_text(column: Column, typed: Mapping[int, str]) -> Column:
    every = [*column.levels, *dict.fromkeys(set(typed.values()) - {"", *column.levels})]
    code_of = {level: code for code, level in enumerate(every)}
    values = column.values
    for row, text in typed.items():
        values[row] = code_of.get(text, np.nan)
    known = ~np.isnan(values)
    codes = values[known].astype(np.int64)
    in_use = sorted(np.unique(codes).tolist(), key=every.__getitem__)
    ranks = np.zeros(len(every))
    ranks[in_use] = np.arange(len(in_use))
    values[known] = ranks[codes]
    return replace(column, levels=tuple(every[code] for code in in_use))


def _typed_value(column: Column, text: str) -> float:
    shown = f"'{inert(text)}'"
    if column.clock:
        if (moment := column.clock.parse(text)) is not None:
            return moment
        if column.clock.origin is None and PLAIN.fullmatch(text) and math.isfinite(float(text)):
            return float(text)
        example = (
            "a duration such as 1:04:22" if column.clock.origin is None else "a date such as 2024-03-01 12:30"
        )
        raise InputError(f"{shown} does not suit the column {column.name}: type {example}.")
    number = numeral(text)
    if number and number.unit in ("", column.unit):
        if len(number.marks()) == 2 and "," in number.digits:
            readings = f"{number.value(',')!r} or {number.value('.'):.0f}"
            raise InputError(f"{shown} could be {readings}: type one of those.")
        value = number.value(number.marks()[0])
        if value is not None and math.isfinite(value):
            return value
    raise InputError(
        f"{shown} is not a number, which the column {column.name} needs. Leave it empty for missing."
    )
