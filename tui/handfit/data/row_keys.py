"""Digests of rows, computed for a whole table at once. Saved workspaces hold them: never change them."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from handfit.arrays import Floats, Ints
from handfit.data.clock import Clock
from handfit.data.spelling.times import MICROSECONDS

Bits = NDArray[np.uint64]

_MISSING = np.uint64(2**64 - 1)


def cell_bits(values: Floats, levels: Sequence[str], clock: Clock | None) -> Bits:
    """64 bits per cell that depend neither on the other levels nor on the clock's origin and unit."""
    missing = np.isnan(values)
    known = np.where(missing, 0.0, values) + 0.0  # adding zero turns -0.0 into 0.0
    if levels:
        codes, inverse = np.unique(known.astype(np.int64), return_inverse=True)
        sums = [zlib.crc32(levels[code].encode()) for code in codes.tolist()]
        known = np.array(sums, np.float64)[inverse]
    elif clock:
        micros = np.rint(known * clock.seconds * MICROSECONDS) + round((clock.origin or 0) * MICROSECONDS)
        known = (micros + 250) // 1000  # milliseconds, cut where no round time lies
    return np.where(missing, _MISSING, known.view(np.uint64))


def digests(columns: Iterable[Bits]) -> Bits:
    """Folds the columns in order, stirring with SplitMix64's finaliser."""
    state = np.zeros(1, np.uint64)
    for bits in columns:
        state = (state ^ bits) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return state


def sole_rows(all_digests: Ints, keys: Sequence[str]) -> dict[str, int]:
    """The row of each key that exactly one row has."""
    wanted = np.array([int(key, 16) for key in keys if re.fullmatch("[0-9a-f]{16}", key)], np.uint64)
    rows = np.flatnonzero(np.isin(all_digests, wanted))
    found = all_digests[rows].tolist()
    counts = Counter(found)
    return {f"{key:016x}": row for key, row in zip(found, rows.tolist(), strict=True) if counts[key] == 1}
