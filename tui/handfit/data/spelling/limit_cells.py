"""Cells that say only which side of a limit a reading lies on: `<0.05`, `OVRFLW`, `BLQ`."""

import math
import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from handfit.data.spelling.numerals import PLAIN, numeral
from handfit.data.spelling.unit_symbols import unit_ratio

BELOW, ABOVE = -1, 1

_SIGNED = re.compile(r"([<>≤≥])=? ?(.+)")
_OVER = r"ove?r?\.?(?:fl?o?w|load|range|flw)?"


class LimitCell(NamedTuple):
    side: int
    limit: float = math.nan  # a word does not say where it is
    is_doubtful: bool = False
    """A sample that was lost is written so too. Only a limit that the user states makes it a reading."""


LIMIT_WORDS = {
    rf"under(?:flow|range)?|-{_OVER}|b\.?d\.?l?\.?|b?l?lo[dq]|blq": LimitCell(BELOW),
    rf"\+?{_OVER}|saturated|a?ulo?q|alq": LimitCell(ABOVE),
    r"n[./]? ?[dq]\.?|not detected": LimitCell(BELOW, is_doubtful=True),
    r"undet(?:\.|ermined)?|no c[tq]": LimitCell(ABOVE, is_doubtful=True),
}


@lru_cache(maxsize=1024)
def limit_cell(text: str) -> LimitCell | None:
    """A number counts only as `with_plain_limit` leaves it."""
    if signed := _SIGNED.fullmatch(text):
        side, rest = BELOW if signed[1] in "<≤" else ABOVE, signed[2]
        if PLAIN.fullmatch(rest) and math.isfinite(float(rest)):
            return LimitCell(side, float(rest))
        return LimitCell(side) if rest.isalpha() else None
    return next((cell for words, cell in LIMIT_WORDS.items() if re.fullmatch(words, text.lower())), None)


def with_plain_limit(text: str, mark: str = ".", unit: str = "", factor: Decimal = Decimal(1)) -> str:
    """`<50,5 µV` as `<0.0505`, in the column's unit. Any other text stays as it is."""
    signed = _SIGNED.fullmatch(text)
    if not signed or not (number := numeral(signed[2])) or number.is_bracketed:
        return text
    ratio = unit_ratio(number.unit, unit) if number.unit not in ("", unit) and unit else Decimal(1)
    value = number.value(mark if mark in number.marks() else "")
    if not ratio or value is None or not math.isfinite(value):
        return text
    limit = float(Decimal(repr(value)) * ratio * factor)
    is_plain = PLAIN.fullmatch(signed[2]) and float(signed[2]) == limit
    return text if is_plain else f"{signed[1]}{repr(limit).removesuffix('.0')}"
