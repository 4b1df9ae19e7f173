"""Digests of rows, computed for a whole table at once. Saved workspaces hold them: never change them."""

import re
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from handfit.arrays import Ints
from handfit.data.spelling.times import MICROSECONDS

if TYPE_CHECKING:
    from handfit.data.data_table import Column

_KEY = re.compile("[0-9a-f]{16}")
_MISSING = np.uint64(2**64 - 1)


def key_of(columns: Sequence["Column"], row: int) -> str:
    return f"{_digests(columns, slice(row, row + 1))[0]:016x}"


def locate(columns: Sequence["Column"], marks: Sequence[tuple[int, str]]) -> list[int | None]:
    """Each mark's own row if it still has the key, else the only row that has it, else None."""
    rows = np.array([row for row, _ in marks if columns and 0 <= row < len(columns[0].values)], np.int64)
    unmoved = {(int(row), f"{key:016x}") for row, key in zip(rows, _digests(columns, rows), strict=False)}
    moved = [int(key, 16) for row, key in marks if (row, key) not in unmoved and _KEY.fullmatch(key)]
    found: dict[str, int | None] = {}
    digests = _digests(columns, slice(None) if moved else slice(0))
    for row in np.flatnonzero(np.isin(digests, np.array(moved, np.uint64))).tolist():
        key = f"{digests[row]:016x}"
        found[key] = None if key in found else row
    return [row if (row, key) in unmoved else found.get(key) for row, key in marks]


def _digests(columns: Sequence["Column"], rows: slice | Ints) -> NDArray[np.uint64]:
    """Folds the columns in order, stirring with SplitMix64's finaliser."""
    state = np.zeros(1, np.uint64)
    for column in columns:
        state = (state ^ _cell_bits(column, rows)) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state


def _cell_bits(column: "Column", rows: slice | Ints) -> NDArray[np.uint64]:
    """64 bits per cell that depend neither on the other levels nor on the clock's origin and unit."""
    missing = np.isnan(column.values[rows])
    known = np.where(missing, 0.0, column.values[rows]) + 0.0  # adding zero turns -0.0 into 0.0
    if column.levels:
        codes, inverse = np.unique(known.astype(np.int64), return_inverse=True)
        sums = [zlib.crc32(column.levels[code].encode()) for code in codes.tolist()]
        known = np.array(sums, np.float64)[inverse]
    elif clock := column.clock:
        micros = np.rint(known * clock.seconds * MICROSECONDS) + round((clock.origin or 0) * MICROSECONDS)
        known = (micros + 250) // 1000  # milliseconds, cut where no round time lies
    return np.where(missing, _MISSING, known.view(np.uint64))
