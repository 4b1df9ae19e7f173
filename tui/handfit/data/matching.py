"""Questions that a fit asks of tables: which one has its columns, which column is x, and in what unit."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np

from handfit.arrays import Floats
from handfit.data.data_table import Column, Table
from handfit.data.layout.wells import well_at
from handfit.data.spelling.cells import VALUES, kind_of
from handfit.data.spelling.limit_cells import with_plain_limit
from handfit.data.spelling.names import split_unit
from handfit.data.spelling.unit_symbols import unit_ratio
from handfit.text import inert

_SAMPLE_ROWS = 5000
_MOST_LEVELS = 12


def table_holding(table: Table, names: Iterable[str]) -> str:
    """The value of the option `table` that gives the named columns, or "" if no other table would do better.

    Names that no table has are ignored, so all the names in a formula may be passed.
    """
    headers = table.reading.names_by_table()
    known = [name for name in names if any(header.matches(name) for header in headers.values())]
    if all(map(table.find, known)):
        return ""
    return next((str(number) for number, header in headers.items() if all(map(header.matches, known))), "")


def alike_columns(table: Table) -> list[Column]:
    """The columns that make a table wide: neighbours named by wells, values, or one stem and a number."""

    def family(column: Column) -> str | int:
        is_named = column.name != f"column{column.position}"
        if column.kind != "number" or not is_named or not re.search(r"\d", column.name):
            return column.position
        if well_at(column.name):
            return "wells"
        return "values" if kind_of(column.name) in VALUES else re.sub(r"[\d.]+", "#", column.name)

    longest = max((list(run) for _, run in groupby(table.columns, family)), key=len, default=[])
    return longest if len(longest) > 2 else []


def only_second_is_set(first: Column, second: Column) -> bool:
    """Whether, of two columns, only the second looks set by design, so that either could be x."""
    return first.kind == "number" and _looks_set(second) and not _looks_set(first)


def _looks_set(column: Column) -> bool:
    """Even steps, on a plain or a log scale, or a few levels that are all repeated about as often."""
    values = column.values[:_SAMPLE_ROWS]
    values = values[~np.isnan(values)]
    levels, counts = np.unique(values, return_counts=True)
    is_balanced = len(values) > 3 and counts.max() <= 3 * counts.min()
    is_outcome = set(levels.tolist()) <= {0, 1}
    if is_balanced and 1 < len(levels) <= _MOST_LEVELS and counts.min() > 1 and not is_outcome:
        return True
    series = levels if is_balanced and counts.max() == counts.min() else values  # a design may be shuffled
    return _has_even_steps(series) or _has_even_steps(np.log(series[series > 0]))


def _has_even_steps(values: Floats) -> bool:
    """A few steps may differ, where rows are missing or another run starts."""
    steps = np.diff(values)
    usual = np.median(steps) if len(steps) > 2 else 0
    return bool(usual and np.mean(abs(steps - usual) <= 1e-3 * abs(usual)) >= 0.75)


def in_units_of(table: Table, reference: Table, same_origin: bool = True) -> Table:
    """The table with each column in the unit, and under the name, of its twin in `reference`.

    Dates count from the twin's first, or without `same_origin` from their own. A column that cannot be
    converted gets a refusal.
    """
    names = {column.name for column in table.columns}

    def converted(column: Column) -> Column:
        twin = reference.find(column.name) or reference.find(split_unit(column.name)[0])
        if not twin or (twin.name != column.name and (twin.name in names or column.name.isdecimal())):
            return column
        return in_unit_of(replace(column, name=twin.name), twin, table.name, same_origin)

    return replace(table, columns=tuple(map(converted, table.columns)))


def in_unit_of(column: Column, twin: Column, source: str, same_origin: bool = True) -> Column:
    own, wanted = (each.clock.unit if each.clock else each.unit for each in (column, twin))
    content, twin_content = (
        "text" if each.kind == "text" else "dates" if each.clock and each.clock.is_date else "numbers"
        for each in (column, twin)
    )
    where = f"In {inert(source)}, {column.name}"
    if content != twin_content:
        return replace(column, refusal=f"{where} holds {content}, not {twin_content}.")
    if not own or not wanted:
        return column
    if not (ratio := unit_ratio(own, wanted)):
        return replace(column, refusal=f"{where} is in {own}, which cannot be converted to {wanted}.")
    values, clock = column.values * float(ratio), twin.clock
    if clock and clock.origin is not None and column.clock and column.clock.origin is not None:
        if same_origin:
            values += (column.clock.origin - clock.origin) / clock.seconds
        else:
            clock = replace(clock, origin=column.clock.origin)
    unit = clock.description if clock else wanted
    if ratio != 1:
        limits = {row: with_plain_limit(text, factor=ratio) for row, text in column.unreadable.items()}
        column = replace(column, unreadable=limits)
    return replace(
        column, kind=twin.kind, values=values, unit=unit, clock=clock, is_converted=unit != column.unit
    )
