"""From a file or its bytes to a Table."""

import csv
import zlib
from pathlib import Path

import numpy as np

from handfit.data.names import split_unit, tidy, unique_names
from handfit.data.numerals import PLAIN
from handfit.data.options import ReadOptions
from handfit.data.table import Column, LineMap, Reading, Table
from handfit.errors import InputError
from handfit.progress import Progress, unwatched

_JUDGE_ALL = ReadOptions()


def read_table(
    source: Path | bytes, name: str, options: ReadOptions = _JUDGE_ALL, progress: Progress = unwatched
) -> Table:
    try:
        data = source if isinstance(source, bytes) else source.read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    lines = data.decode(errors="replace").splitlines()
    if len(lines) < 2:
        raise InputError(f"{name} has no rows of data.")
    header, *rows = csv.reader(lines, delimiter="\t" if "\t" in lines[0] else ",")
    columns = []
    for index, title in enumerate(unique_names([tidy(cell) for cell in header])):
        cells = [row[index] if index < len(row) else "" for row in rows]
        numbers = np.array([float(cell) if PLAIN.fullmatch(cell) else np.nan for cell in cells])
        if np.isfinite(numbers).any():
            columns.append(Column(title, index + 1, "number", numbers, split_unit(title)[1]))
        else:
            levels, codes = np.unique(cells, return_inverse=True)
            columns.append(Column(title, index + 1, "text", codes * 1.0, levels=tuple(levels.tolist())))
    line_map = LineMap(np.array([0]), np.array([2]), len(rows))
    return Table(name, tuple(columns), Reading(f"{len(rows)} rows"), f"{zlib.crc32(data):08x}", line_map)


def column_names(path: Path) -> list[str]:
    try:
        return [column.name for column in read_table(path, path.name).columns]
    except InputError:
        return []


def looks_like_table(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")
