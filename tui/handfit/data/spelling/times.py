"""The spellings of dates, times of day and durations, read as whole microseconds.

Microseconds since 1970 are exact in a float64 for some 285 years either way, which seconds are not.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

DAY = 86400
MICROSECONDS = 1_000_000
EPOCH = datetime(1970, 1, 1)
DATE_ORDERS = ("day-first", "month-first", "year-first")
USUAL_FIRST_YEAR = date.today().year - 98
"""Of the century that two digits can mean, which ends with next year."""

_MONTH_NAMES = (
    "january januar janvier janv enero ene jän",
    "february februar février févr febrero",
    "march märz mär mrz mars marzo",
    "april avril avr abril abr",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet juil julio",
    "august août agosto ago",
    "september sept septembre septiembre",
    "october oktober okt octobre octubre",
    "november novembre noviembre",
    "december dezember dez décembre déc diciembre dic",
)
_MONTHS = {
    name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in (names[:3], *names.split())
}
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

_MICROSECOND = timedelta(microseconds=1)
_PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?")
_STAMP = re.compile(
    r"(?P<date>.{6,32}?)(?:(?:T|_|,?\s+)(?P<time>\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\.?)?)"
    rf"\s?(?P<zone>{'|'.join(_ZONE_HOURS)})?\s?(?P<offset>[+-]\d\d(?::?\d\d)?)?(?P<year>\s\d{{4}})?)?",
    re.IGNORECASE,
)
COMPACT_DATE = re.compile(r"((?:19|20)\d\d)([01]\d)([0-3]\d)(?:[T_: -]?([0-2]\d)([0-5]\d)([0-5]\d)?Z?)?")
_TIME_FIRST = re.compile(r"^(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?),? (.{6,})")
_SAYS_DATE = re.compile(r"dat[eu]|day|time|ymd|yyyy", re.IGNORECASE)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", re.IGNORECASE)
_DATE_IN_DIGITS = re.compile(r"(\d{4}|\d\d?)([-/.])\s?(\d\d?)\2\s?(\d{4}|\d\d?)")
_YEAR_AND_MONTH = re.compile(r"((?:1[6-9]|2[01])\d\d)[-/M](\d\d)|(\d\d?)/((?:19|20)\d\d)")
_DAY_AND_NAME = re.compile(
    r"(?:(\d{4}|\d\d?)(?:st|nd|rd|th|\.)?[-/\s]?)?([^\W\d_]{3,10})\.?,?[-/\s]?(\d{4}|\d\d)"
)
_NAME_AND_DAY = re.compile(r"([^\W\d_]{3,10})\.?[-/\s]+(\d\d?)(?:st|nd|rd|th)?,?[-/\s]+(\d{4}|\d\d)")
_DURATION = re.compile(
    r"(?P<sign>[-+])?(?:(?P<days>\d{1,6})(?: days?,? |d ?|-))?"
    r"(?P<first>\d{1,6}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d|60))?"
    r"(?:(?:[.,]|(?<=:\d\d:\d\d):(?=\d{3}$))(?P<fraction>\d+))?(?:\s?(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)
_FINER = re.compile(r":\d\d[.,]\d{6}([0-9]+)")
_SPELT_DURATION = re.compile(
    r"(?:P(?=.*T))?(?:(\d{1,6}) ?d(?:ays?)? ?)?T?(?:(\d{1,6}) ?h(?:rs?|ours?)? ?)?"
    r"(?:(\d{1,6}) ?m(?:ins?)? ?)?(?:(\d{1,6}(?:\.\d+)?) ?s(?:ecs?)?)?",
    re.IGNORECASE,
)


def date_micros(text: str, order: str = "", first_year: int = USUAL_FIRST_YEAR) -> int | None:
    """Microseconds since 1970, in UTC where a zone is given.

    `order` is a value of `--dates`. Without one, only dates that cannot be mistaken are read.
    """
    if _PLAIN_ISO.fullmatch(text):  # the usual case, several times quicker
        with suppress(ValueError):
            return (datetime.fromisoformat(text) - EPOCH) // _MICROSECOND
    if compact := COMPACT_DATE.fullmatch(text):
        text = "{}-{}-{} {}:{}:{}".format(*compact.groups("00"))
    match = _STAMP.fullmatch(_TIME_FIRST.sub(r"\2 \1", text))
    if not match or (days := _days(match["date"] + (match["year"] or ""), order, first_year)) is None:
        return None
    time = duration_micros(match["time"]) if match["time"] else 0
    if time is None or time > DAY * MICROSECONDS:
        return None
    return (days * DAY - _offset_seconds(match["zone"], match["offset"])) * MICROSECONDS + time


def duration_micros(text: str, minutes_first: bool = False) -> int | None:
    """Microseconds in '1:04:22', '2 days 01:00:00' or '3:15 pm'. `minutes_first` reads '3:15' as m:ss."""
    match = _DURATION.fullmatch(text)
    if not match:
        return _spelt_micros(text)
    sign, days, first, second, third, fraction, half = match.groups()
    lead = int(first)
    if half:
        if lead > 12:
            return None
        lead = lead % 12 + (12 if half in "pP" else 0)
    seconds = lead * 60 + int(second)
    if third or half or not (fraction or minutes_first):
        seconds = seconds * 60 + int(third or 0)
    micros = (int(days or 0) * DAY + seconds) * MICROSECONDS + int((fraction or "")[:6].ljust(6, "0"))
    return -micros if sign == "-" else micros


def beyond_micros(texts: Sequence[str]) -> list[float] | float:
    """What the digits after the sixth add to each time. Beside a date's microseconds they would be lost."""
    if not _FINER.search("\n".join(texts)):
        return 0.0
    matches = map(_FINER.search, texts)
    return [float(f"{'-' * (each.string[0] == '-')}0.{each[1]}") if each else 0.0 for each in matches]


def is_duration(text: str) -> bool:
    """'5 min' can be read as one, but on its own it is a number with a unit."""
    if match := _SPELT_DURATION.fullmatch(text):
        return sum(map(bool, match.groups())) > 1 or (text.startswith("PT") and any(match.groups()))
    return duration_micros(text) is not None


def are_compact_dates(numbers: Sequence[str], title: str) -> bool:
    """Whether a column's distinct numbers are dates such as 20240131. One or two could be by chance."""
    least = 1 if _SAYS_DATE.search(title) else 3
    return len(numbers) >= least and all(COMPACT_DATE.fullmatch(cell) and is_date(cell) for cell in numbers)


def is_date(text: str) -> bool:
    return any(date_micros(text, order) is not None for order in ("day-first", "month-first"))


def possible_orders(text: str) -> tuple[str, ...]:
    """The values of `--dates` that a date spelt this way could need: none if its spelling settles it."""
    match = _DATE_IN_DIGITS.match(_WEEKDAY.sub("", _TIME_FIRST.sub(r"\2", text)))
    if not match or len(match[1]) == 4:
        return ()
    return DATE_ORDERS[:2] if len(match[4]) == 4 else DATE_ORDERS


def _spelt_micros(text: str) -> int | None:
    """Of '1 h 30 min', or of 'PT1H30M' as in ISO 8601."""
    match = _SPELT_DURATION.fullmatch(text)
    if not match or not any(match.groups()):
        return None
    days, hours, minutes, seconds = map(float, match.groups("0"))
    return round((days * DAY + hours * 3600 + minutes * 60 + seconds) * MICROSECONDS)


def _offset_seconds(zone: str | None, offset: str | None) -> int:
    if not offset:
        return _ZONE_HOURS[zone.upper()] * 3600 if zone else 0
    seconds = int(offset[1:3]) * 3600 + int(offset[3:].lstrip(":") or 0) * 60
    return -seconds if offset[0] == "-" else seconds


@lru_cache(maxsize=4096)
def _days(text: str, order: str, first_year: int) -> int | None:
    parts = _year_month_day(_WEEKDAY.sub("", text), order)
    if parts is None or len(parts[0]) == 1:
        return None
    year = int(parts[0])
    if len(parts[0]) == 2:
        year = first_year + (year - first_year) % 100
    try:
        month = _MONTHS.get(parts[1].lower()) or int(parts[1])
        return (date(year, month, int(parts[2])) - EPOCH.date()).days
    except ValueError:
        return None


def _year_month_day(text: str, order: str) -> tuple[str, str, str] | None:
    if match := _DATE_IN_DIGITS.fullmatch(text):
        first, _, second, third = match.groups()
        if len(first) == 4 or order == "year-first":
            return first, second, third
        return {"day-first": (third, second, first), "month-first": (third, first, second)}.get(order)
    if match := _YEAR_AND_MONTH.fullmatch(text):
        return match[1] or match[4], match[2] or match[3], "1"
    if match := _NAME_AND_DAY.fullmatch(text):
        return match[3], match[1], match[2]
    if match := _DAY_AND_NAME.fullmatch(text):
        lead, month, last = match.groups()
        if not lead:
            return (last, month, "1") if len(last) == 4 else None  # 'Mar-24' may be a day or a year
        year_leads = len(lead) == 4 or (order == "year-first" and len(last) == 2)
        return (lead, month, last) if year_leads else (last, month, lead)
    return None


def has_short_year(date_text: str) -> bool:
    match = _STAMP.fullmatch(_TIME_FIRST.sub(r"\2 \1", date_text))
    return match is not None and not match["year"] and not re.search(r"\d{4}", match["date"])
