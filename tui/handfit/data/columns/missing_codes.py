"""Numbers such as -9999 that stand for 'missing'."""

import re

import numpy as np

from handfit.arrays import Floats
from handfit.data.notes import Notes
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.numerals import numeral
from handfit.text import counted

_NINES = re.compile(r"-?(?:99+(?:\.9+)?|9\.9{2,})(?:e\+\d+)?")
_OTHER_CODES = {-999.25, -9900.0, -8888.0, -7999.0, -7777.0, -6999.0, -32768.0, -32767.0, -2147483648.0}
_HUGE = 1e30  # instruments and NetCDF use 9.9e37, 1e35 and the like
_MOST_CODES = 3


def without_codes(
    values: Floats, name: str, options: ReadOptions, notes: Notes
) -> tuple[Floats, dict[int, str]]:
    """The values with codes as NaN, and the code that each such row held."""
    given = [number.value(".") for number in map(numeral, options.missing_codes()) if number]
    found: dict[int, str] = {}
    for attempt in range(len(given) if options.missing else _MOST_CODES):
        code = given[attempt] if options.missing else _apparent_code(values, name, notes)
        if code is None:
            break
        rows = np.flatnonzero(values == code)
        if len(rows):
            values = values.copy()
            values[rows] = np.nan
            found |= dict.fromkeys(rows.tolist(), _spelt(code))
            notes.judge("missing", f"{_spelt(code)} is missing", in_summary=True)
        if not options.missing:
            notes.warn(
                f"{_spelt(code)} stands apart from the rest of {name} and was read as missing in "
                f"{counted(len(rows), 'row')}. To keep it, use --missing none."
            )
    return values, found


def _apparent_code(values: Floats, name: str, notes: Notes) -> float | None:
    """A code can only stand apart as the least or the greatest value."""
    if not len(values):
        return None
    for extreme in (float(np.fmin.reduce(values)), float(np.fmax.reduce(values))):
        if not (_NINES.fullmatch(_spelt(extreme)) or extreme in _OTHER_CODES or abs(extreme) >= _HUGE):
            continue
        is_code = values == extreme
        count = int(np.count_nonzero(is_code))
        rest = values[~is_code & ~np.isnan(values)]
        if _stands_apart(extreme, count, rest):
            return extreme
        if _is_suspect(extreme, count, rest):
            notes.judge("missing", f"{_spelt(extreme)} is data")
            notes.warn(
                f"{_spelt(extreme)} in {counted(count, 'row')} of {name} could be a real value and was kept. "
                f"If it means missing, use --missing={_spelt(extreme)}."
            )
    return None


def _stands_apart(code: float, count: int, rest: Floats) -> bool:
    if len(rest) < 2:
        return code <= -999 and count > 1
    low, high = float(rest.min()), float(rest.max())
    gap, spread = max(low - code, code - high), high - low
    if abs(code) >= _HUGE:
        return abs(code) > 1e15 * max(abs(low), abs(high))
    if code > 0:  # 99.9 is a likely percentage, and 999 a possible dose
        return (code >= 999 or count > 1) and gap > 5 * spread and code > 5 * high
    if code > -99:
        return low >= 0 and gap > spread
    if low >= 0:
        return code <= -999 or gap > spread / 4
    return gap > (spread if code <= -999 else 2 * spread) / 1.5 and code < 2 * low


def _is_suspect(code: float, count: int, rest: Floats) -> bool:
    """Not far enough from the rest to drop, but repeated or far enough to mention."""
    if len(rest) < 2 or not 99 <= abs(code) < _HUGE:
        return False
    low, high = float(rest.min()), float(rest.max())
    gaps = max(low - code, code - high) / ((high - low) or 1)
    return gaps > (0.05 if code < 0 else 1) if count > 1 else gaps > (0.5 if code < 0 else 3)


def _spelt(code: float) -> str:
    return f"{code:.12g}"
