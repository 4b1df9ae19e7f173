"""Reads many dates or durations at once, in any spelling.

With its minutes and seconds set to zero, a time repeats for an hour. So only the few distinct hours
are read one by one, and the rest is arithmetic on the digits.
"""

import numpy as np
from numpy.typing import NDArray

from handfit.arrays import Floats, Ints
from handfit.data.columns.collector import Collector, Parsed
from handfit.data.columns.time_column import DateCollector
from handfit.data.spelling.times import MICROSECONDS

Characters = NDArray[np.uint8]

_ZERO = ord("0")
_DATE_DIGITS = len("20240131")


def parse_times(collector: Collector, cells: NDArray[np.bytes_]) -> Parsed:
    """As `collector.parse`, except that an unreadable cell may be quoted with zeros in it."""
    characters = cells.copy().view(np.uint8).reshape(len(cells), cells.itemsize)
    micros = np.zeros(len(cells))
    colons = (characters == ord(":")).argmax(axis=1)
    colons[characters[:, 0] == ord("-")] = 0
    if isinstance(collector, DateCollector):
        rows = np.flatnonzero(colons == _DATE_DIGITS)  # in 20240131:1230 the colon does not follow an hour
        colons[rows[(characters[rows, :_DATE_DIGITS] - np.uint8(_ZERO) < 10).all(axis=1)]] = 0
    for colon in np.flatnonzero(np.bincount(colons)[: cells.itemsize - 6]).tolist():
        if colon:
            rows = np.flatnonzero(colons == colon)
            tails = np.ascontiguousarray(characters[rows, colon + 1 :].T)
            micros[rows] = _take_minutes_and_seconds(tails, isinstance(collector, DateCollector))
            characters[rows, colon + 1 :] = tails.T
    hours, which = _distinct(characters.view(cells.dtype).ravel())
    parsed = collector.parse([hour.decode(errors="replace").strip() for hour in hours.tolist()])
    failed = np.flatnonzero(np.isin(which, list(parsed.unreadable))).tolist()
    return Parsed(parsed.values[..., which] + micros, {row: parsed.unreadable[which[row]] for row in failed})


def _take_minutes_and_seconds(tails: Characters, is_date: bool) -> Floats:
    """`tails[i]` holds each cell's i-th character after the colon. The digits that are read become zeros."""
    digits = tails - np.uint8(_ZERO)  # any other character wraps round to 10 or more
    has_seconds = (tails[2] == ord(":")) & (digits[3] < 6) & (digits[4] < 10)
    has_minutes = (digits[0] < 6) & (digits[1] < 10)
    has_seconds &= has_minutes
    # A duration of two parts may be minutes and seconds, which is for its collector to say.
    has_minutes &= has_seconds | (is_date & (tails[2] != ord(".")))
    places = [(0, 600.0, has_minutes), (1, 60.0, has_minutes), (3, 10.0, has_seconds), (4, 1.0, has_seconds)]
    places = [(place, seconds * MICROSECONDS, mask) for place, seconds, mask in places]
    in_fraction = has_seconds & np.isin(tails[5], (ord("."), ord(",")))
    for place in range(6, len(tails)):
        in_fraction = in_fraction & (digits[place] < 10)
        if not in_fraction.any():
            break
        places.append((place, MICROSECONDS // 10 ** (place - 5), in_fraction))
    micros = np.zeros(tails.shape[1])
    for place, worth, mask in places:
        micros += np.where(mask, digits[place] * float(worth), 0)
        tails[place, mask] = _ZERO
    return micros


def _distinct(cells: NDArray[np.bytes_]) -> tuple[NDArray[np.bytes_], Ints]:
    """As `np.unique` with its inverse, but quick where equal cells come in runs."""
    starts_run = np.append(True, cells[1:] != cells[:-1])
    distinct, which = np.unique(cells[starts_run], return_inverse=True)
    return distinct, which[np.cumsum(starts_run) - 1]
