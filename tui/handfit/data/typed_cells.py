"""Tables that do not come straight from a file: made from arrays, corrected, or typed in."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from handfit.arrays import Floats
from handfit.data.columns.collector import printable
from handfit.data.data_table import Column, Reading, Table
from handfit.data.spelling.limit_cells import limit_cell, with_plain_limit
from handfit.data.spelling.names import split_unit, tidy, unique_names
from handfit.data.spelling.numerals import PLAIN, numeral
from handfit.data.spelling.unit_symbols import unit_ratio
from handfit.errors import InputError
from handfit.text import counted, inert


def numbers_table(name: str, columns: Mapping[str, Floats]) -> Table:
    """A table of equally long arrays, which may be empty."""
    made: list[Column] = []
    checksum = 0
    for title, given in zip(unique_names([tidy(title) for title in columns]), columns.values(), strict=True):
        values = np.where(np.isfinite(given), np.asarray(given, np.float64), np.nan)
        checksum = zlib.crc32(values.data, zlib.crc32(title.encode(), checksum))
        made.append(Column(title, len(made) + 1, "number", values, unit=split_unit(title)[1]))
    rows = len(made[0].values) if made else 0
    return Table(name, tuple(made), Reading(counted(rows, "row")), f"{rows:x}-{checksum:08x}")


def with_edits(
    table: Table, corrections: Mapping[tuple[int, str], str], added: Sequence[Mapping[str, str]]
) -> Table:
    """The table with rows appended and cells retyped. Untouched columns are shared."""
    if not corrections and not added:
        return table
    length = len(table) + len(added)
    new_rows = enumerate(added, len(table))
    appended = {(row, name): text for row, cells in new_rows for name, text in cells.items()}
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
        return _with_text(column, {row: printable(text) for row, text in typed.items()})
    for row, text in typed.items():
        if not column.clock and limit_cell(flag := with_plain_limit(text, unit=column.unit)):
            values[row], unreadable[row] = np.nan, inert(flag)
        else:
            values[row] = _typed_value(column, text) if text else np.nan
    return column


def _with_text(column: Column, typed: Mapping[int, str]) -> Column:
    levels = (*column.levels, *sorted(set(typed.values()) - {"", *column.levels}))
    code_of = {level: code for code, level in enumerate(levels)}
    for row, text in typed.items():
        column.values[row] = code_of.get(text, np.nan)
    is_alphabetical = not column.has_own_order
    return replace(column, levels=levels).with_levels_sorted(str if is_alphabetical else code_of.__getitem__)


def _typed_value(column: Column, text: str) -> float:
    shown = f"'{inert(text)}'"
    if column.clock:
        if (moment := column.clock.parse(text)) is not None:
            return moment
        if column.clock.origin is None and PLAIN.fullmatch(text) and math.isfinite(float(text)):
            return float(text)
        example = "a date such as 2024-03-01 12:30" if column.clock.is_date else "a duration such as 1:04:22"
        raise InputError(f"{shown} does not suit the column {column.name}: type {example}.")
    number = numeral(text)
    ratio = unit_ratio(number.unit or column.unit, column.unit) if number else None
    if number and ratio and not number.is_bracketed:
        if len(number.marks()) == 2 and "," in number.digits:
            readings = f"{number.value(',')!r} or {number.value('.'):.0f}"
            raise InputError(f"{shown} could be {readings}: type one of those.")
        value = number.value()
        if value is not None and math.isfinite(value):
            return float(Decimal(repr(value)) * ratio)
    raise InputError(
        f"{shown} is not a number, which the column {column.name} needs. Leave it empty for missing."
    )
