"""Finds the rows that 1.0.0 marked. A key is a digest of a row's values, and some are now read otherwise.

Each column's earlier readings are worked out from today's. Where several columns may have differed, they
are tried in combination; a key has 64 bits, so a wrong combination matches nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, islice
from pathlib import Path

import numpy as np

from handfit.data import Column, ReadOptions, Table, row_keys
from handfit.data.columns.missing_codes import is_code_like
from handfit.data.formats.streams import CHUNK_BYTES, explained, opened
from handfit.data.read import format_of
from handfit.data.spelling.numerals import PLAIN
from handfit.workspace import RowMark

_MOST_TRIALS = 2_000
_MOST_CELLS = 100_000_000  # over all the trials

_Change = tuple[int, Column | None]  # a column's position, and what it was; None if it was not read


def with_present_keys(
    marks: Sequence[RowMark], table: Table, path: Path, options: ReadOptions
) -> dict[RowMark, RowMark]:
    """Today's mark for each one that only an earlier reading of the file finds."""
    places = table.locate([(mark.row, mark.key) for mark in marks])
    lost = [mark for mark, row in zip(marks, places, strict=True) if mark.row >= 0 and row is None]
    found: dict[RowMark, RowMark] = {}
    if not lost:
        return found
    changes = list(_changes(table, path, options))
    subsets = (combinations(changes, count) for count in range(1, len(changes)))
    most = min(_MOST_TRIALS, _MOST_CELLS // (len(table) * len(table.columns) + 1) + 2)
    for trial in map(dict, islice(chain([changes], *subsets), most)):
        columns = [each for column in table.columns if (each := trial.get(column.position, column))]
        rows = row_keys.locate(columns, [(mark.row, mark.key) for mark in lost])
        for mark, row in zip(lost, rows, strict=True):
            if row is not None:
                found[mark] = replace(mark, row=row, key=table.row_key(row))
        if not (lost := [mark for mark in lost if mark not in found]):
            break
    return found


def _changes(table: Table, path: Path, options: ReadOptions) -> Iterator[_Change]:
    with explained(path.name), opened(path) as stream:
        file_format = format_of(stream.read(CHUNK_BYTES), options)
    for column in table.columns:
        if file_format == "Parquet" and column.name == "index":
            yield column.position, None
        yield from ((column.position, each) for each in _earlier_readings(column, file_format))


def _earlier_readings(column: Column, file_format: str) -> Iterator[Column]:
    values = column.values
    if file_format == "workbook" and (is_repeat := np.append(False, values[1:] == values[:-1])).any():
        # A merged cell counted for its first row alone.
        yield replace(column, values=np.where(is_repeat, np.nan, values))
    labels = [level.lower().replace("d", "e") for level in column.levels]
    if any(map(PLAIN.fullmatch, labels)):
        # A factor of numbers was numbers, and so was a clone's name such as 3D7.
        numbers = [float(each) if PLAIN.fullmatch(each) else np.nan for each in labels]
        yield replace(column, values=column.by_level(numbers), levels=())
    if column.kind != "number":
        return
    if file_format == "R data" and not (values % 1 > 0).any():
        # The bits of an integer64 were taken for a double.
        yield replace(column, values=np.nan_to_num(values, nan=0).astype(np.int64).view(np.float64))
    for code in filter(is_code_like, {float(np.fmin.reduce(values)), float(np.fmax.reduce(values))}):
        # A code such as 999 was missing even if it lay on the trend.
        yield replace(column, values=np.where(values == code, np.nan, values))
    if codes_at := {row: text for row, text in column.unreadable.items() if PLAIN.fullmatch(text)}:
        # One in single precision was overlooked.
        values = values.copy()
        with np.errstate(over="ignore"):
            values[list(codes_at)] = np.array([*map(float, codes_at.values())], np.float32)
        yield replace(column, values=values)
