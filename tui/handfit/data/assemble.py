"""Makes the columns and the report of the chosen table, with the judgements that need all of its columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from handfit.data.clock import Clock
from handfit.data.columns.body import Body
from handfit.data.columns.missing_codes import without_codes
from handfit.data.columns.time_column import DAY_MICROS, DurationCollector, time_column
from handfit.data.columns.totals import summary_rows
from handfit.data.data_table import Column, LineMap, Reading
from handfit.data.found import FoundTable, descriptions, ranked, rivals
from handfit.data.layout.name_rows import DATE_PART
from handfit.data.notes import Notes
from handfit.data.spelling.cells import MISSING, VALUES, kind_of
from handfit.data.spelling.names import split_unit, tidy, unique_names
from handfit.data.spelling.times import MICROSECONDS
from handfit.data.spelling.unit_symbols import is_unit, unit_ratio
from handfit.text import counted, listing

_SAMPLE_ROWS = 2000
_MOST_UNITS = 12
_SAYS_UNIT = re.compile("unit|unid|uom|einheit|range", re.IGNORECASE)
_INDEX_NAMES = ("", "Unnamed: 0", "#", "dim_0")


def assemble(
    tables: Sequence[FoundTable], index: int, notes: Notes, clocks: Mapping[int, Clock]
) -> tuple[tuple[Column, ...], Reading, LineMap]:
    """`notes` holds what is known of the source as a whole; `clocks`, by position, those to keep."""
    found = tables[index]
    body, options = found.body, found.body.options
    notes.judge("table", f"table {index + 1} of {len(tables)}", in_summary=len(rivals(tables, index)) > 1)
    body.flush()
    raw = found.report(notes)
    columns = _without_side_settings(_columns(body, notes, clocks), body, notes)
    columns = _with_index_marked(columns, found)
    columns = [without_codes(column, columns, options, notes) for column in columns]
    for at, units in enumerate(columns):
        if options.convert != "no" and _holds_several_units(units):
            _convert_by_field(columns, at, body, notes)
    columns += _timestamps(columns, body, notes, clocks)
    line_map = body.line_map()
    if summaries := summary_rows(columns, body, notes):
        kept = np.delete(np.arange(body.rows), summaries)
        columns, line_map = [column.at(kept) for column in columns], LineMap.of(line_map(kept))
        columns = [it.with_levels_sorted(lambda _: 0) if it.levels else it for it in columns]  # 'Total' goes
    for spec, levels in options.level_orders().items():
        named = {at + 1 for at in body.forced(spec)}
        columns = [it.in_order(levels) if it.position in named and it.levels else it for it in columns]
    if notes.refusal:
        columns = [replace(column, refusal=notes.refusal) for column in columns]

    for option, kind in (("as_text", "text"), ("as_number", "number")):
        if names := [column.name for column in columns if column.kind == kind]:
            notes.judge(option, listing(names, limit=4))
    origin = f" from line {int(line_map.first_lines[0])}" if found.place else ""
    title = f" of {tidy(found.title)}" if found.title else ""
    summary = ", ".join([f"{counted(line_map.rows, 'row')}{origin}{title}", *notes.phrases])
    if unreadable := sum(len(column.unreadable) for column in columns):
        summary += f"; {counted(unreadable, 'cell')} with no number"
    reading = Reading(
        summary,
        warnings=tuple(notes.warnings),
        judged={option: ", ".join(decisions) for option, decisions in notes.judged.items()},
        tables=tuple(descriptions(tables)),
        raw=tuple(raw),
        number=index + 1,
        headers={other + 1: tuple(tables[other].body.names) for other in ranked(tables)},
        advice=notes.advice or notes.refusal,
        is_plate=options.plate == "yes",
    )
    return tuple(columns), reading, line_map


def _columns(body: Body, notes: Notes, clocks: Mapping[int, Clock]) -> list[Column]:
    written = [tidy(name) for name in body.names]
    as_number = body.forced(body.options.as_number)
    nothing = np.broadcast_to(np.nan, body.rows)
    columns: list[Column] = []
    for index, (name, collector) in enumerate(zip(unique_names(written), body.collectors, strict=True)):
        aliases = tuple(map(tidy, body.aliases[index])) if index < len(body.aliases) else ()
        # As text, a column that stays blank is not taken for one of "the only two numeric columns".
        blank = Column(name, index + 1, "text", nothing, aliases=aliases)
        if isinstance(collector, DurationCollector) and columns and (clock := columns[-1].clock):
            collector.follows_date = clock.is_date and 0 in np.diff(columns[-1].values[:_SAMPLE_ROWS])
        if collector:
            unit = tidy(body.units[index]) or split_unit(written[index])[1]
            blank = replace(blank, unit=unit, unreadable=dict(collector.unreadable))
            column = collector.column(replace(blank, clock=clocks.get(index + 1)), notes)
            columns.append(replace(column, label_refusal="") if index in as_number else column)
        elif written[index]:
            columns.append(blank)
    return columns or [Column("column1", 1, "text", nothing)]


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


def _with_index_marked(columns: list[Column], found: FoundTable) -> list[Column]:
    columns = [replace(each, is_index=True) if each.position == found.index else each for each in columns]
    first, body = columns[0], found.body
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


def _holds_several_units(column: Column) -> bool:
    """Single letters may be labels."""
    named = [level for level in column.levels[:_MOST_UNITS] if kind_of(level) != MISSING]
    is_mixed = len(named) > 1 and len(column.levels) < _MOST_UNITS and max(map(len, named)) > 1
    return is_mixed and all(map(is_unit, named))


def _convert_by_field(columns: list[Column], at: int, body: Body, notes: Notes) -> None:
    """A meter that changes range may write its unit as the next field. Any other mix is only pointed out."""
    column, units = columns[at - 1], columns[at]
    levels, name = [*filter(is_unit, units.levels)], body.names[units.position - 1]
    unit = max(levels, key=lambda level: np.count_nonzero(units.values == units.levels.index(level)))
    is_between = any(after.kind == "number" for after in columns[at + 1 : at + 2])  # it could be of either
    is_named_for_it = bool(_SAYS_UNIT.search(name)) and not is_between
    is_its_unit = at > 0 and column.kind == "number" and (not name or is_named_for_it)
    if not is_its_unit or not all(unit_ratio(level, unit) for level in levels):
        notes.warn(f"{units.name} holds {listing(levels)}, and the numbers beside it were not converted.")
        return
    ratios = units.by_level(np.array([unit_ratio(level, unit) for level in units.levels], np.float64))
    notes.guess(f"{column.name} was converted to {unit} from the units in {units.name}", "convert", "no")
    columns[at - 1] = replace(column, values=column.values * ratios, unit=unit)


def _timestamps(
    columns: Sequence[Column], body: Body, notes: Notes, clocks: Mapping[int, Clock]
) -> list[Column]:
    """One more column for a date that is followed by a time of day."""
    for day, time in pairwise(columns):
        durations = body.collectors[time.position - 1]
        times = durations.times_of_day() if isinstance(durations, DurationCollector) else None
        if times is None or not day.clock or day.clock.origin is None:
            continue
        days = np.rint(day.values * day.clock.seconds + day.clock.origin) * MICROSECONDS
        if (days[:_SAMPLE_ROWS] % DAY_MICROS > 0).any():
            continue
        stem = day.name.removesuffix(DATE_PART)
        wanted = stem if stem != day.name else f"{stem} {time.name}"
        name, position = unique_names([*(each.name for each in columns), wanted])[-1], len(body.names) + 1
        notes.phrases.append(f"date and time joined as {name}")
        blank = Column(name, position, "time", days, clock=clocks.get(position), refusal=day.refusal)
        blank = replace(blank, unreadable={**time.unreadable, **day.unreadable})
        start = round(day.clock.origin * MICROSECONDS)
        return [time_column(blank, days - start + times, body.options, notes, start)]
    return []
