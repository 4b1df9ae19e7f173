"""Several files, or all the tables of one, as one table whose last column says where each row came from."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from handfit.data import Column, ReadOptions, Table, in_units_of
from handfit.data.data_table import LineMap
from handfit.errors import InputError
from handfit.text import counted, listing
from handfit.workspace import Setup


@dataclass(frozen=True, eq=False)
class StackedTable(Table):
    parts: Mapping[str, Table] = field(kw_only=True)
    """By label, each in the units of the stack."""
    paths: Mapping[str, str] = field(kw_only=True, default_factory=dict)
    """The file that each came from, if there are several."""


def files_as_groups(table: Table, setup: Setup) -> StackedTable | None:
    """The stack, if each group is of one of its parts. A group's first cell is then that part's label."""
    return table if isinstance(table, StackedTable) and not setup.grouping.merges_files else None


def labels_for(paths: Sequence[str]) -> list[str]:
    """The shortest kind of name that tells the files apart."""
    files = [Path(each) for each in paths]
    for label in (
        lambda path: path.stem,
        lambda path: path.name,
        lambda path: f"{path.parent.name}/{path.stem}",
    ):
        if len(set(labels := list(map(label, files)))) == len(files):
            return labels
    return list(paths)


def stacked(name: str, tables: Mapping[str, Table], kind: str, options: ReadOptions) -> StackedTable:
    """Columns are matched by name, and take the unit of the first table that states one. `kind` is a noun."""
    known: dict[str, Column] = {}
    parts, warnings = {}, []
    tables = _with_grids_in_order(tables) if options.has_rules_of_3_1 else tables
    for label, table in tables.items():
        reference = replace(next(iter(tables.values())), columns=tuple(known.values()))
        part = in_units_of(table, reference, same_origin=False) if known else table
        own = list(table.reading.warnings)
        for was, now in zip(table.columns, part.columns, strict=True):
            if now.unit and not now.refusal and now.name in known and not known[now.name].unit:
                known[now.name] = replace(known[now.name], unit=now.unit)
            known.setdefault(now.name, now)
            if now.refusal and not known[now.name].refusal:
                own.append(now.refusal)
            elif was.unit != now.unit and not (now.clock and was.clock and now.clock.unit == was.clock.unit):
                own.append(f"{now.name} is converted to {now.unit}.")
        parts[label] = replace(part, reading=part.reading._replace(warnings=tuple(own)))
        warnings += [f"{label}: {each}" for each in own]
    sizes = [len(each) for each in parts.values()]
    if not sum(sizes):
        raise InputError(f"{name} has no rows.")
    columns = [
        _joined(first, list(parts.values()), position) for position, first in enumerate(known.values(), 1)
    ]
    title = kind
    while title in known:
        title = f"from_{title}"
    codes = np.repeat(np.arange(float(len(parts))), sizes)
    columns.append(Column(title, len(columns) + 1, "text", codes, levels=tuple(parts)))
    digest = hashlib.sha1(" ".join(each.fingerprint for each in parts.values()).encode()).hexdigest()[:8]
    first = next(iter(parts.values())).reading
    summary = f"{counted(sum(sizes), 'row')} from {counted(len(parts), kind)}"
    lines = np.concatenate([each.lines(np.arange(len(each))) for each in parts.values()])
    reading = first._replace(summary=summary, warnings=tuple(warnings), number=1, headers={})
    return StackedTable(name, tuple(columns), reading, f"0-{digest}", LineMap.of(lines), parts=parts)


def _with_grids_in_order(tables: Mapping[str, Table]) -> Mapping[str, Table]:
    """Over a grid may stand its plate's number or temperature, which does not say what was read."""
    headers = [[column.name for column in each.columns] for each in tables.values()]
    are_alike = all(each.reading.is_plate for each in tables.values()) and len(set(map(len, headers))) == 1
    if not are_alike or len(set(map(frozenset, headers))) == 1:
        return tables
    warning = f"The grids' titles differ, so they were matched in order, as {listing(headers[0][1:])}."

    def renamed(table: Table) -> Table:
        titles = zip(table.columns, zip(*headers, strict=True), strict=True)
        columns = tuple(replace(column, name=names[0], aliases=names) for column, names in titles)
        reading = table.reading._replace(warnings=(*table.reading.warnings, warning))
        return replace(table, columns=columns, reading=reading)

    return {label: renamed(table) for label, table in tables.items()}


def _joined(first: Column, tables: Sequence[Table], position: int) -> Column:
    twins = [next((each for each in table.columns if each.name == first.name), None) for table in tables]
    usable = [each if each and not each.refusal else None for each in twins]
    met = dict.fromkeys(level for each in usable if each for level in each.levels)
    levels = tuple(met if first.has_own_order else sorted(met))
    values, start = [], 0
    unreadable: dict[int, str] = {}
    for table, column in zip(tables, usable, strict=True):
        if column is None:
            values.append(np.full(len(table), np.nan))
        elif column.kind == "text":
            values.append(column.codes_among(levels))
        else:
            values.append(column.values)
            unreadable |= {start + row: text for row, text in column.unreadable.items()}
        start += len(table)
    joined = replace(
        first,
        position=position,
        values=np.concatenate(values),
        levels=levels,
        unreadable=unreadable,
        label_refusal=max(each.label_refusal for each in (first, *usable) if each),
    )
    if first.clock and len({each.clock for each in usable if each}) > 1:
        # Each counts from its own first date, so together they are durations.
        return replace(joined, clock=replace(first.clock, origin=None), unit=first.clock.unit)
    return joined
