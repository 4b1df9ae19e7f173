"""Numbers such as -9999 that stand for 'missing'."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.data.data_table import Column
from handfit.data.notes import Notes
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.numerals import numeral
from handfit.remedies import remedy
from handfit.text import counted

_NINES = re.compile(r"-?(?:99+(?:\.9+)?|9\.9{2,})(?:e\+\d+)?")
_OTHER_CODES = {-999.25, -9900.0, -8888.0, -7999.0, -7777.0, -6999.0, -32768.0, -32767.0, -2147483648.0}
_HUGE = 1e30  # instruments and NetCDF use 9.9e37, 1e35 and the like
_KEEP_ALL = remedy("missing", "none")
_MOST_CODES = 3
_MOST_PREDICTORS = 12
_TREND_ROWS = 2000


@np.errstate(all="ignore")
def without_codes(column: Column, columns: Sequence[Column], options: ReadOptions, notes: Notes) -> Column:
    """The column with NaN for the codes that were given, or else for those that it seems to have."""
    if column.kind != "number":
        return column
    if options.missing:
        for number in filter(None, map(numeral, options.missing_codes())):
            if not number.unit and (code := number.value(".")) is not None:
                column = _without(column, code, notes)
                column = _without(column, float(np.float32(code)), notes)
        return column
    for _ in range(_MOST_CODES):
        before = column.values
        for code in filter(is_code_like, (float(np.fmin.reduce(before)), float(np.fmax.reduce(before)))):
            column = _judged(column, code, columns, notes)
        if column.values is before:
            break
    return column


def _judged(column: Column, code: float, columns: Sequence[Column], notes: Notes) -> Column:
    """`code` is the column's least or greatest value."""
    is_code = column.values == code
    count, rest = int(np.count_nonzero(is_code)), column.values[~is_code & ~np.isnan(column.values)]
    where = f"{_spelt(code)} in {counted(count, 'row')} of {column.name}"
    is_far, is_suspect = _distance(code, count, rest)
    if is_far:
        others = [each.values for each in columns[:_MOST_PREDICTORS] if each.kind != "text"]
        on_trend = any(_is_on_trend(column.values, is_code, x) for x in others)
        if not on_trend and not _continues_series(code, rest):
            notes.warn(f"{where} stands apart and was read as missing. To keep it, use {_KEEP_ALL}.")
            return _without(column, code, notes)
    if is_far or is_suspect:
        notes.judge("missing", f"{_spelt(code)} is data")
        way_out = remedy("missing", _spelt(code))
        notes.warn(f"{where} could be a real value and was kept. If it means missing, use {way_out}.")
    return column


def _without(column: Column, code: float, notes: Notes) -> Column:
    is_code = column.values == code
    if not is_code.any():
        return column
    notes.judge("missing", f"{_spelt(code)} is missing", in_summary=True)
    named = dict.fromkeys(np.flatnonzero(is_code).tolist(), _spelt(code))
    values = np.where(is_code, np.nan, column.values)
    return replace(column, values=values, unreadable={**column.unreadable, **named})


def is_code_like(value: float) -> bool:
    return bool(_NINES.fullmatch(_spelt(value))) or value in _OTHER_CODES or abs(value) >= _HUGE


def _distance(code: float, count: int, rest: Floats) -> tuple[bool, bool]:
    """Whether the code is far enough from the other values to drop it, and to mention it.

    The less likely it is as a reading, the smaller the gap that it needs.
    """
    if len(rest) < 2:
        return code <= -999 and count > 1, False
    low, high = float(rest.min()), float(rest.max())
    gap, spread = max(low - code, code - high), high - low
    if abs(code) >= _HUGE:
        return abs(code) > 1e15 * max(abs(low), abs(high)), False
    if code > 0:  # 99.9 is a likely percentage, and 999 a possible dose
        is_far = (code >= 999 or count > 1) and gap > 5 * spread and code > 5 * high
        return is_far, code >= 99 and gap > (spread or 1) * (1 if count > 1 else 3)
    if code > -99:
        return low >= 0 and gap > spread, False
    if low >= 0:
        is_far = code <= -999 or gap > spread / 4
    else:
        is_far = gap > (spread if code <= -999 else 2 * spread) / 1.5 and code < 2 * low
    return is_far, gap > (spread or 1) * (0.05 if count > 1 else 0.5)


def _continues_series(code: float, rest: Floats) -> bool:
    """Whether the step to it is by the factor of the step before, up to ten, as in doses of 10, 100, 999."""
    high = float(rest.max(initial=0))
    before = float(rest[rest < high].max(initial=0))
    return 0 < high / 11 < before and high < code < 1.1 * high * high / before


def _is_on_trend(y: Floats, is_code: Mask, x: Floats) -> bool:
    """Whether a line, exponential or power law in `x` fits the other rows well and predicts the code."""
    rest = np.flatnonzero(~is_code & ~np.isnan(x + y))
    rest = rest[:: len(rest) // _TREND_ROWS + 1]
    coded = np.flatnonzero(is_code & (x != y))[:_TREND_ROWS]  # a failed row may have the code throughout
    if len(rest) < 3 or not len(coded):
        return False
    for x_scale, y_scale in product((np.positive, np.log), repeat=2):
        u, v, code = x_scale(x[rest]), y_scale(y[rest]), y_scale(y[coded[0]])
        r = np.corrcoef(u, v)[0, 1]
        predicted = v.mean() + r * v.std() / u.std() * (x_scale(x[coded]) - u.mean())
        if abs(r) > 0.9 and (abs(predicted - code) < abs(v - code).min() / 2).all():
            return True
    return False


def _spelt(code: float) -> str:
    """-99.99 also for -99.98999786, which is what single precision makes of it."""
    short = f"{code:.6g}"
    return short if float(np.float32(short)) == code and abs(code) < 1e6 else f"{code:.12g}"
