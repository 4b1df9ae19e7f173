"""The step `stack`: columns become rows, with their headers in one column and their cells in another."""

import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from handfit.analysis.inputs.several_y import y_columns
from handfit.analysis.steps.prepared import Prepared
from handfit.analysis.steps.size import check_size
from handfit.data import Column, ReadOptions, Table, alike_columns
from handfit.data.columns.body import Body
from handfit.data.matching import in_unit_of
from handfit.data.notes import Notes
from handfit.data.spelling.cells import MISSING, kind_of
from handfit.data.spelling.names import tidy, unique_names
from handfit.data.spelling.unit_symbols import is_unit
from handfit.errors import InputError
from handfit.notes import Note, Severity
from handfit.remedies import remedy
from handfit.workspace import StackStep

VALUE = "value"
_MOMENT = re.compile(r"(year|month|week|day|hour|minute|time)[ _.]?(-?\d+(?:\.\d+)?)", re.IGNORECASE)


def parse_stack(table: Table, text: str, reserved: Collection[str] = ()) -> StackStep:
    """From `[NAME=]COLS`. A pattern or a range passes over the `reserved` columns, such as x."""
    step = StackStep(text.strip())
    name, equals, columns = (each.strip() for each in text.partition("="))
    with suppress(InputError):  # a header may hold an equals sign
        equals = "" if stacked_columns(table, step.columns) else equals
    if equals:
        if not name or not columns:
            raise InputError(
                f"{remedy('stack')} cannot be '{text}': give columns, as in well=A1:H12 or rep*."
            )
        step = StackStep(columns, tidy(name.strip("`")))
    every, wanted = (stacked_columns(table, step.columns, each) for each in ((), reserved))
    return step if len(every) == len(wanted) else replace(step, columns=columns_in_short(table, wanted))


def columns_in_short(table: Table, columns: Sequence[Column]) -> str:
    """As a range where that names the same, else as a list."""
    names = [each.name for each in columns]
    with suppress(InputError):
        span = f"{names[0]}:{names[-1]}"
        if len(names) > 2 and [each.name for each in stacked_columns(table, span)] == names:
            return span
    return ",".join(name if re.fullmatch(r"\w+", name) else f"`{name}`" for name in names)


def suggested_step(table: Prepared) -> str:
    """For a table whose x and y are yet to be chosen."""
    if table.reading.is_plate:
        return "" if table.has_steps else f"To say what each well holds, attach a map with {remedy('join')}."
    alike = [] if table.stacked else alike_columns(table)
    if not alike:
        return ""
    span = f"{alike[0].name} to {alike[-1].name}"
    return (
        f"To make one column of {span}, use {remedy('stack', shlex.quote(columns_in_short(table, alike)))}."
    )


def stacked_columns(table: Table, text: str, reserved: Collection[str] = ()) -> list[Column]:
    table = replace(table, columns=tuple(map(_with_flags_as_readings, table.columns)))
    columns = []
    for name in y_columns(table, [text], reserved):
        if (column := table.find(name)) is None:
            raise InputError(
                f"Only columns can be stacked, and {name} is none. {remedy('let')} follows the stack."
            )
        if column.kind == "text":
            raise InputError(f"Only columns of numbers can be stacked, and {name} holds text. Leave it out.")
        columns.append(column)
    return columns


def _with_flags_as_readings(column: Column) -> Column:
    """A well that is empty, or reads OVRFLW throughout, counts as text only for want of a number."""
    if column.kind != "text" or any(kind_of(level) != MISSING for level in column.levels):
        return column
    unreadable = {row: column.text(row) for row in np.flatnonzero(np.isfinite(column.values)).tolist()}
    nothing = np.full(len(column.values), np.nan)
    return replace(column, kind="number", values=nothing, levels=(), unreadable=unreadable)


def stacked(table: Prepared, step: StackStep, options: ReadOptions) -> Prepared:
    """The cells of one row stay together, so a file that grows adds rows only at the end."""
    columns = stacked_columns(table, step.columns)
    names = {each.name for each in columns}
    kept = [each for each in table.columns if each.name not in names]
    if any(each.name == step.name for each in kept) or step.name == VALUE:
        raise InputError(
            f"The stacked headers cannot be called {step.name}, as another column is. "
            f"Name them, as in {remedy('stack', f'header={step.columns}')}."
        )
    check_size("Stacking", len(table) * len(columns), len(kept) + 2)
    rows, places = np.divmod(np.arange(len(table) * len(columns)), len(columns))
    first, second, *_ = (*sorted(each.position for each in columns), table.next_position)
    headers, header_notes = _headers(table, columns, Column(step.name, first, "text", np.empty(0)), options)
    value, value_notes = _values(table, columns)
    value = replace(value, name=unique_names([*(each.name for each in kept), VALUE])[-1], position=second)
    long = [*(each.at(rows) for each in kept), headers.at(places), value]
    table = table.with_columns(sorted(long, key=lambda each: each.position), *header_notes, *value_notes)
    return replace(table, stacked=tuple(each.name for each in columns), value_column=value.name)


def _headers(
    table: Table, columns: Sequence[Column], blank: Column, options: ReadOptions
) -> tuple[Column, list[Note]]:
    """A row for each header, read as cells are: 50 nM and 1 uM are 50 and 1000, and Week 2 is 2."""
    names = {each.name for each in table.columns}

    def as_written(name: str) -> str:
        """Of two equal numbers, the reader has called the second 50_2."""
        stem = re.sub(r"_\d+$", "", name)
        return stem if stem in names and stem[:1].isdigit() else name

    cells = [as_written(each.name) for each in columns]
    moments = [match for cell in cells if (match := _MOMENT.fullmatch(cell))]
    if (
        options.has_rules_of_3_1
        and len(moments) == len(cells)
        and len({it[1].lower() for it in moments}) == 1
    ):
        cells = [each[2] for each in moments]
    spelling = ReadOptions(decimal=options.decimal, dates=options.dates, time_unit=options.time_unit)
    body, notes = Body([blank.name], spelling, separator=""), Notes()
    for line, cell in enumerate(cells, 1):
        body.add_row(line, [cell])
    body.flush()
    collector = body.collectors[0]
    column = (
        collector.column(replace(blank, unreadable=dict(collector.unreadable)), notes) if collector else blank
    )
    if column.kind == "text":
        codes = {cell: float(code) for code, cell in enumerate(dict.fromkeys(cells))}
        values = np.array([codes[cell] for cell in cells])
        return replace(blank, values=values, levels=tuple(codes), has_own_order=True), []
    return column, [Note("headers", Severity.WARNING, "{text}", {"text": each}) for each in notes.warnings]


def _values(table: Table, columns: Sequence[Column]) -> tuple[Column, list[Note]]:
    """In the unit of the first that states one, as far as they can be converted."""
    first = next((each for each in columns if each.unit), columns[0])

    def converted(column: Column) -> Column:
        if (column.unit, column.clock) == (first.unit, first.clock):
            return column
        return column if (twin := in_unit_of(column, first, table.name)).refusal else twin

    alike = list(map(converted, columns))
    units = tuple(dict.fromkeys(each.unit for each in alike if each.unit))
    is_mixed = len(units) > 1 or len({each.clock for each in alike}) > 1
    unreadable = {
        row * len(alike) + place: text
        for place, each in enumerate(alike)
        for row, text in each.unreadable.items()
    }
    value = Column(
        VALUE,
        0,
        "number" if is_mixed else first.kind,
        np.stack([each.values for each in alike], axis=1).ravel(),
        unit="" if is_mixed else first.unit,
        clock=None if is_mixed else first.clock,
        unreadable=unreadable,
        refusal=max(each.refusal for each in columns),
        is_converted=any(each.is_converted for each in alike),
    )
    notes = []
    if len(units) > 1 and all(map(is_unit, units)):
        finding = "The stacked columns are in {units}, and were not converted."
        notes.append(Note("units", Severity.WARNING, finding, {"units": units}))
    elif value.is_converted:
        finding = "The stacked columns were converted to {unit}."
        notes.append(Note("units", Severity.REMARK, finding, {"unit": value.unit}))
    return value, notes
