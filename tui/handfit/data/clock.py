"""How the numbers of a time column map to dates or durations."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from handfit.arrays import Floats
from handfit.data.spelling.times import DAY, EPOCH, MICROSECONDS, beyond_micros, date_micros, duration_micros

SECONDS_PER_UNIT = {"s": 1.0, "min": 60.0, "h": 3600.0, "days": 86400.0}

_MONTH = 30.44 * DAY
_EARLIEST = (datetime.min - EPOCH).total_seconds()
_LATEST = (datetime(9999, 12, 31) - EPOCH).total_seconds()
_CLOCK_STEPS = (
    *(digit * 10.0**power for power in range(-3, 0) for digit in (1, 2, 5)),
    *(count * unit for unit in (1, 60) for count in (1, 2, 5, 10, 15, 30)),
    *(hours * 3600 for hours in (1, 2, 3, 6, 12)),
)
_DATE_STEPS = (*_CLOCK_STEPS, DAY, 2 * DAY, 7 * DAY, 14 * DAY)
_DURATION_STEPS = (*_CLOCK_STEPS, DAY, 2 * DAY, *(d * 3600 * 10.0**p for p in range(2, 9) for d in (1, 2, 5)))
_MONTH_STEPS = (1, 2, 3, 6, *(12 * digit * 10**power for power in range(5) for digit in (1, 2, 5)))
_FIRST_MONDAY = 4 * DAY


@dataclass(frozen=True)
class Clock:
    origin: float | None
    """Unix seconds of the value 0, or None for a duration."""
    seconds: float
    """Seconds per unit."""
    unit: str

    @property
    def description(self) -> str:
        """'s' for a duration, 'days since 2024-03-01' for dates."""
        return self.unit if self.origin is None else f"{self.unit} since {self.format(0)}"

    @property
    def is_date(self) -> bool:
        return self.origin is not None

    def format(self, value: float) -> str:
        """'2024-03-01', '2024-03-01 12:30' or '1:04:22'; the bare number beyond the calendar."""
        seconds = round((self.origin or 0) + float(value) * self.seconds, 3 if self.seconds == 1 else 0)
        if not _EARLIEST <= seconds <= _LATEST:
            return f"{value:.6g}"
        if self.origin is None:
            return _duration_text(seconds)
        moment = EPOCH + timedelta(milliseconds=round(seconds * 1000))
        if moment.microsecond:
            return moment.isoformat(" ", "milliseconds")
        if seconds % DAY == 0 and self.unit == "days":
            return moment.date().isoformat()
        return moment.isoformat(" ", "seconds" if moment.second else "minutes")

    def parse(self, text: str) -> float | None:
        """The value of a typed date or duration, or None if the text is neither."""
        text = text.strip()
        micros = duration_micros(text) if self.origin is None else date_micros(text)
        return None if micros is None else float(self.count(np.ravel(beyond_micros([text])), micros)[0])

    def count(self, micros: Floats, start: int = 0) -> Floats:
        """The values of moments or durations that are given in microseconds after `start`."""
        values = micros - (round((self.origin or 0) * MICROSECONDS) - start)
        values /= self.seconds * MICROSECONDS
        return values

    def ticks(self, low: float, high: float, count: int) -> list[tuple[float, str]]:
        """At most about `count` round moments from `low` to `high`, with short labels."""
        origin = self.origin or 0
        start, end = origin + low * self.seconds, origin + high * self.seconds
        if self.origin is not None:
            start, end = max(start, _EARLIEST), min(end, _LATEST)
        if not start < end or not math.isfinite(end - start):
            return []
        least = (end - start) / max(count, 1)
        if self.origin is None:
            step = next((step for step in _DURATION_STEPS if step >= least), least)
            marks = [(at, _duration_text(at)) for at in _multiples(start, end, step)]
        elif least <= _DATE_STEPS[-1]:
            marks = _date_ticks(start, end, next(step for step in _DATE_STEPS if step >= least))
        else:
            marks = _month_ticks(start, end, next(step for step in _MONTH_STEPS if step * _MONTH >= least))
        return [((at - origin) / self.seconds, label) for at, label in marks]


def _multiples(start: float, end: float, step: float, offset: float = 0) -> list[float]:
    first, last = math.ceil((start - offset) / step), math.floor((end - offset) / step)
    return [offset + index * step for index in range(first, last + 1)]


def _duration_text(seconds: float) -> str:
    whole, millis = divmod(round(abs(seconds) * 1000), 1000)
    fraction = f".{millis:03}".rstrip("0") if millis else ""
    return f"{'-' if seconds < 0 else ''}{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}{fraction}"


def _date_ticks(start: float, end: float, step: float) -> list[tuple[float, str]]:
    marks = []
    for at in _multiples(start, end, step, _FIRST_MONDAY if step >= 7 * DAY else 0):
        moment = EPOCH + timedelta(milliseconds=round(at * 1000))
        if step < 1:
            label = f"{moment:%M:%S.%f}"[: 6 - math.floor(math.log10(step))]
        elif step < 60:
            label = f"{moment:%H:%M:%S}"
        else:
            label = f"{moment:%H:%M}" if at % DAY else f"{moment:%b} {moment.day}"
        marks.append((at, label))
    return marks


def _month_ticks(start: float, end: float, step: int) -> list[tuple[float, str]]:
    first, last = (EPOCH + timedelta(seconds=at) for at in (start, end))
    marks = []
    for months in _multiples(first.year * 12 + first.month - 1, last.year * 12 + last.month - 1, step):
        moment = datetime(int(months // 12), int(months % 12) + 1, 1)
        if moment >= first:
            label = str(moment.year) if step >= 12 else f"{moment.year}-{moment.month:02}"
            marks.append(((moment - EPOCH).total_seconds(), label))
    return marks
