"""Turns the chosen table into a Table, with the judgements that need all of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from handfit.data.clock import Clock
from handfit.data.columns.body import Body
from handfit.data.columns.collector import Heading
from handfit.data.columns.time_column import DAY_MICROS, DurationCollector, date_column
from handfit.data.data_table import Column, Reading, Table
from handfit.data.found import Found, choose
from handfit.data.layout.header_lines import Header
from handfit.data.layout.name_rows import DATE_PART
from handfit.data.layout.totals import is_beyond_chance, last_row_summary
from handfit.data.notes import Notes
from handfit.data.read_options import listed
from handfit.data.spelling.cells import VALUES, kind_of
from handfit.data.spelling.names import split_unit, tidy, unique_names
from handfit.data.spelling.times import MICROSECONDS
from handfit.text import counted, listing

_SAMPLE_ROWS = 2000
_INDEX_NAMES = ("", "Unnamed: 0", "#")


def assemble(
    tables: Sequence[Found], name: str, fingerprint: str, notes: Notes, clocks: Mapping[int, Clock]
) -> Table:
    """`notes` holds what is known of the source as a whole; `clocks`, by position, those to keep."""
    options = tables[0].body.options
    found = choose(tables, options.table, notes)
    body, header = found.body, found.header or Header()
    body.flush()
    raw = found.report(notes)
    columns = _columns(body, header, notes, clocks)
    columns = _without_side_settings(columns, body, notes)
    columns = _with_index_marked(columns, body)
    columns += _timestamps(columns, body, notes, clocks)
    line_map = body.line_map()
    columns = _without_bare_total(columns, body, notes)
    if notes.refusal:
        columns = [replace(column, refusal=notes.refusal) for column in columns]

    rows = len(columns[0].values)
    for option, kind in (("as_text", "text"), ("as_number", "number")):
        if names := [column.name for column in columns if column.kind == kind]:
            notes.judge(option, listing(names, limit=4))
    origin = f" from line {int(line_map.first_lines[0])}" if found.place else ""
    title = f" of {tidy(found.title)}" if found.title else ""
    summary = ", ".join([f"{counted(rows, 'row')}{origin}{title}", *notes.phrases])
    if unreadable := sum(len(column.unreadable) for column in columns):
        summary += f"; {counted(unreadable, 'cell')} left out"
    reading = Reading(
        summary,
        tuple(notes.warnings),
        {option: ", ".join(decisions) for option, decisions in notes.judged.items()},
        tuple(table.description for table in tables),
        tuple(raw),
    )
    table = Table(name, tuple(columns), reading, fingerprint, replace(line_map, rows=rows))
    for specs in (options.as_text, options.as_number):
        for spec in () if not specs or table.find(specs) else listed(specs):
            table.column(spec)
    return table


def _columns(body: Body, header: Header, notes: Notes, clocks: Mapping[int, Clock]) -> list[Column]:
    written = [tidy(name) for name in body.names]
    columns: list[Column] = []
    for index, (name, collector) in enumerate(zip(unique_names(written), body.collectors, strict=True)):
        unit = split_unit(written[index])[1]
        follows_date = bool(columns) and _has_repeated_dates(columns[-1])
        heading = Heading(
            name, index + 1, tidy(body.units[index]) or unit, clocks.get(index + 1), follows_date
        )
        if collector:
            column = collector.column(heading, notes)
        elif written[index]:  # text, so that it is never taken for one of "the only two numeric columns"
            column = Column(name, index + 1, "text", np.full(body.rows, np.nan))
        else:
            continue
        if index < len(header.aliases):
            column = replace(column, aliases=tuple(map(tidy, header.aliases[index])))
        columns.append(column)
    return columns or [Column("column1", 1, "text", np.full(body.rows, np.nan))]


def _has_repeated_dates(column: Column) -> bool:
    is_date = column.clock is not None and column.clock.is_date
    return is_date and bool((np.diff(column.values[:_SAMPLE_ROWS]) == 0).any())


def _without_side_settings(columns: Sequence[Column], body: Body, notes: Notes) -> list[Column]:
    """Drops unnamed, mostly blank columns that start with one of text: a list of settings beside the rows."""
    forced = body.forced(body.options.as_text) | body.forced(body.options.as_number)

    def is_sparse(column: Column) -> bool:
        later = column.values[len(column.values) // 2 :]
        return column.position - 1 not in forced and np.isnan(later[-1]) and bool(np.isnan(later).all())

    kept: list[Column] = []
    for sparse, group in groupby(columns, is_sparse):
        run = list(group)
        names = [body.names[column.position - 1] for column in run]
        is_unnamed = not any(names) or kind_of(names[-1]) in VALUES  # the first setting may be in the header
        if sparse and is_unnamed and 1 < len(run) < len(columns) and run[0].kind == "text":
            notes.phrases.append(f"settings in fields {run[0].position}-{run[-1].position} ignored")
        else:
            kept += run
    return kept


def _with_index_marked(columns: list[Column], body: Body) -> list[Column]:
    first = columns[0]
    if first.kind != "number" or not any(body.names) or body.names[first.position - 1] not in _INDEX_NAMES:
        return columns
    sample = first.values[:_SAMPLE_ROWS]
    counts_rows = sample[0] in (0, 1) and bool((np.diff(sample) == 1).all())
    # A filtered or sorted frame keeps its old row numbers.
    whole_and_distinct = bool((sample % 1 == 0).all()) and len(set(sample.tolist())) == len(sample)
    is_spare = sum(column.kind != "text" for column in columns) > 2 and first.position == 1
    named_after = all(body.names[column.position - 1] for column in columns[1:])
    if named_after and (counts_rows or (whole_and_distinct and is_spare)):
        return [replace(first, is_index=True), *columns[1:]]
    return columns


def _timestamps(
    columns: Sequence[Column], body: Body, notes: Notes, clocks: Mapping[int, Clock]
) -> list[Column]:
    """One more column for a date that is followed by a time of day."""
    for day, time in pairwise(columns):
        if not (day.clock and time.clock) or day.clock.origin is None:
            continue
        durations = body.collectors[time.position - 1]
        if not isinstance(durations, DurationCollector) or (times := durations.times_of_day()) is None:
            continue
        days = np.rint(day.values * day.clock.seconds + day.clock.origin) * MICROSECONDS
        if (days[:_SAMPLE_ROWS] % DAY_MICROS > 0).any():
            continue
        stem = day.name.removesuffix(DATE_PART)
        name = unique_names(
            [*(column.name for column in columns), stem if stem != day.name else f"{stem} {time.name}"]
        )[-1]
        notes.phrases.append(f"date and time joined as {name}")
        position = len(body.names) + 1
        heading = Heading(name, position, "", clocks.get(position))
        unreadable = {**time.unreadable, **day.unreadable}
        return [date_column(days + times, heading, body.options, notes, unreadable, day.refusal)]
    return []


def _without_bare_total(columns: list[Column], body: Body, notes: Notes) -> list[Column]:
    """A last row of sums or means may be chance, unless something else marks it out."""
    summary = "" if body.options.totals == "keep" else last_row_summary(columns)
    if not summary:
        return columns
    last = body.rows - 1
    has_gap = any(
        np.isnan(column.values[last]) and not np.isnan(column.values[:last]).any() for column in columns
    )
    stands_apart = body.line_map().first_rows[1:].tolist() == [last]
    is_sure = has_gap or stands_apart or (summary == "total" and is_beyond_chance(columns))
    if not is_sure and body.options.totals != "drop":
        if summary == "total" and (body.rows > 4 or columns[0].kind == "text"):
            notes.refusal = (
                f"Line {body.last_line} is the sum of those above, so it could be a total or data. "
                "Say which with --totals drop or --totals keep."
            )
        return columns
    notes.judge("totals", "dropped")
    notes.warn(
        f"Left out as the {summary} of the rows above: line {body.last_line}. To keep it: --totals keep."
    )
    return [
        replace(
            column,
            values=column.values[:last],
            unreadable={row: text for row, text in column.unreadable.items() if row != last},
        )
        for column in columns
    ]
