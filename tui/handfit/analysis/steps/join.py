"""The step `join`: the columns of a map, matched on the columns that both tables have."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from handfit.analysis.inputs.quantities import label_column
from handfit.analysis.inputs.sources import spelling_of
from handfit.analysis.inputs.stacking import StackedTable
from handfit.analysis.steps.labels import group_codes, holds_wells, keys_of, labels_in_words, matching_places
from handfit.analysis.steps.prepared import Prepared
from handfit.analysis.steps.size import check_size
from handfit.arrays import Ints
from handfit.data import Column, ReadOptions, Table, read_map, well_at
from handfit.data.matching import in_unit_of
from handfit.data.spelling.cells import MEASURE, NUMBER, kind_of
from handfit.data.spelling.names import split_unit, tidy, unique_names
from handfit.errors import InputError
from handfit.notes import Note, Severity
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.text import listing

_NAMED = 8
_SAMPLE = 1_000
_FEWEST_STANDARDS = 3

Pairs = list[tuple[Column, Column]]  # a column of the table, and the map's that it is matched with


def joined(table: Prepared, path: Path, options: ReadOptions, progress: Progress) -> Prepared:
    other = _read(table, path, spelling_of(options), progress)
    pairs = _pairs(table, other)
    own = [label_column(table, each.name) for each, _ in pairs]
    converted = (
        key if "text" in (key.kind, it.kind) else in_unit_of(key, it, other.name) for it, key in pairs
    )
    keys = [label_column(replace(other, columns=(key,)), key.name) for key in converted]
    added = [each for each in other.columns if not each.is_index and all(each is not key for _, key in pairs)]
    if not added:
        raise InputError(f"{other.name} has no column to add: {table.name} has all of its columns already.")
    check_size("Joining", len(table), len(table.columns) + len(added))
    _refuse_repeats(other, keys, own)
    places = matching_places(own, keys)
    if len(table) and places.max() < 0:
        raise InputError(
            f"No row matches {other.name} on {listing([each.name for each in own])}. The first has "
            f"{labels_in_words(own, 0)}, and that of {other.name} has {labels_in_words(keys, 0)}. "
            "Rename a column that is not meant for matching."
        ).for_want_of_rows()
    # Only a grid can be called as one of the table's columns is, and the file's name says more than `value`.
    wanted = [tidy(path.stem) if table.find(each.name) else each.name for each in added]
    names = unique_names([*(each.name for each in table.columns), *wanted])[len(table.columns) :]
    columns = [
        replace(each.at(places), name=name, position=position)
        for position, (each, name) in enumerate(zip(added, names, strict=True), table.next_position)
    ]
    notes = [
        Note("map", Severity.WARNING, "{map}: {text}", {"map": other.name, "text": each})
        for each in other.reading.warnings
    ]
    return table.with_columns([*table.columns, *columns], *notes, *_unmatched(other, own, places))


def _read(table: Prepared, path: Path, options: ReadOptions, progress: Progress) -> Table:
    """Grids serve only a table of wells. A key is read as text if the table's is, so that 007 stays 007."""
    if not any(each.kind == "text" and any(map(well_at, each.levels[:_SAMPLE])) for each in table.columns):
        options = replace(options, plate="no")
    stack = table.edited.original
    paths = stack.paths if isinstance(stack, StackedTable) else {}
    labels = {Path(each).name: label for label, each in paths.items() if label == Path(each).stem}

    def read(options: ReadOptions) -> Table:
        """A list of the files may give their whole names, under any header or none."""
        other = read_map(path, path.name, options, progress)
        first, *rest = other.columns
        if first.name in labels and not options.header:
            return read(replace(options, header="none"))
        if labels.keys() & first.levels:
            levels = tuple(labels.get(each, each) for each in first.levels)
            first = replace(first, name=stack.columns[-1].name, levels=levels)
        return replace(other, columns=(first, *rest))

    other = read(options)
    keys = {key.position: own.kind for own, key in _pairs(table, other)}
    texts = [each for each in other.columns if keys.get(each.position) == "text" and each.kind != "text"]
    amounts = [each for each in other.columns if each.position not in keys and _has_amounts(each)]
    as_text, as_number = (",".join(str(each.position) for each in some) for some in (texts, amounts))
    return read(replace(options, as_text=as_text, as_number=as_number)) if as_text or as_number else other


def _has_amounts(column: Column) -> bool:
    """A layout of standards and samples is numbers, however many of its cells are the samples' names."""
    return sum(kind_of(level) in (NUMBER, MEASURE) for level in column.levels[:_SAMPLE]) >= _FEWEST_STANDARDS


def _pairs(table: Table, other: Table) -> Pairs:
    """Names may differ in case and unit. Columns of wells match whatever they are called."""

    def twin(key: Column) -> Column | None:
        found = table.find(key.name) or table.find(split_unit(key.name)[0])
        return None if key.is_index or (found and key.name.isdecimal() and found.name != key.name) else found

    keys = other.columns[:1] if other.reading.is_plate else other.columns
    pairs = [(own, key) for key in keys if (own := twin(key))]
    own_wells = [each for each in table.columns if holds_wells(each)]
    wells = [each for each in keys if holds_wells(each)]
    if len(own_wells) == len(wells) == 1 and not any(own in own_wells or key in wells for own, key in pairs):
        pairs.append((own_wells[0], wells[0]))
    if not pairs:
        mine, theirs = (listing([each.name for each in one.columns], 6) for one in (table, other))
        raise InputError(
            f"{other.name} has no column in common with {table.name}: it has {theirs}, against {mine}. "
            f"Rename one, or make one with {remedy('plate')} or {remedy('stack', 'NAME=COLS')}."
        )
    return pairs


def _refuse_repeats(other: Table, keys: Sequence[Column], own: Sequence[Column]) -> None:
    codes, _ = group_codes(keys, len(other))
    rows = np.flatnonzero(codes >= 0)
    seen: dict[tuple[str, ...], int] = {}
    for row, key in zip(
        rows.tolist(), keys_of(keys, rows, [each.kind != "text" for each in own]), strict=True
    ):
        if (first := seen.setdefault(key, row)) != row:
            lines = listing([str(line) for line in other.lines(np.array([first, row])).tolist()])
            raise InputError(
                f"{other.name} has {labels_in_words(keys, row)} twice, on lines {lines}. "
                "Keep one, or add a column that tells them apart to both tables."
            )


def _unmatched(other: Table, own: Sequence[Column], places: Ints) -> list[Note]:
    if not len(rows := np.flatnonzero(places < 0)):
        return []
    codes = group_codes(own, len(places))[0][rows]
    firsts = np.sort(rows[np.unique(codes, return_index=True)[1]])
    names = [labels_in_words(own, row) for row in firsts[:_NAMED].tolist()]
    more = f"; and {len(firsts) - _NAMED:,} more" if len(firsts) > _NAMED else ""
    figures = {"map": other.name, "count": len(rows), "keys": "; ".join(names) + more}
    return [Note("unmatched", Severity.WARNING, "{map} has no match for {count:#row}: {keys}.", figures)]
