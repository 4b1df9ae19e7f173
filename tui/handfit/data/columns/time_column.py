"""Fills a column of dates or of durations."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from handfit.arrays import Floats
from handfit.data.clock import SECONDS_PER_UNIT, Clock
from handfit.data.columns.collector import Buffer, Collector, Parsed
from handfit.data.data_table import Column
from handfit.data.notes import Notes, quoted, toss_up
from handfit.data.read_options import ReadOptions
from handfit.data.spelling import times
from handfit.data.spelling.times import DAY, MICROSECONDS
from handfit.remedies import remedy

DAY_MICROS = DAY * MICROSECONDS

_TWO_PARTS = re.compile(r"\d+:\d\d")
_SAYS_MINUTES = re.compile(r"(?<!h:)\bm+(?:in)?:s|\bmin(?:ute)?s?\b", re.IGNORECASE)
_SAYS_HOURS = re.compile(r"\bh+:m|\b(?:h|hrs?|hours?|clock|time of day|uhrzeit|utc)\b", re.IGNORECASE)
_STATED_ORDERS = {
    "day-first": re.compile(r"\b(?:dd?|tt|jj)[-/.]mm?[-/.][yja]{2}", re.IGNORECASE),
    "month-first": re.compile(r"\bmm?[-/.]dd?[-/.]yy", re.IGNORECASE),
    "year-first": re.compile(r"\byy[-/.]mm[-/.]dd", re.IGNORECASE),
}
_SPACING_SAMPLE = 2000
_HALF_A_CENTURY = 50 * 365.25 * DAY_MICROS


class DateCollector(Collector):
    """Reads each cell in every order that its spelling allows, as any later row may settle the order."""

    def __init__(self, options: ReadOptions, sample: Sequence[str] = (), title: str = "") -> None:
        super().__init__(options)
        self._example = next(filter(times.possible_orders, sample), "")
        possible = times.possible_orders(self._example)
        stated = tuple(order for order in possible if _STATED_ORDERS[order].search(title))
        self.orders = (options.dates,) if options.dates else stated or possible or ("",)
        self._short_year = next(filter(times.has_short_year, sample[:_SPACING_SAMPLE]), "")
        self._first_year = int(options.years_from or times.USUAL_FIRST_YEAR)
        self._readings = [self._values, *(Buffer() for _ in self.orders[1:])]
        self._start: int | None = None

    def since_first_day(self, micros: Floats) -> Floats:
        """Values count from the day of the first date that was met, which leaves room for nanoseconds."""
        if self._start is None and len(known := micros[~np.isnan(micros)]):
            self._start = int(known[0] // DAY_MICROS) * DAY_MICROS
        return micros - (self._start or 0)

    def parse(self, cells: Sequence[str]) -> Parsed:
        """The values have a row for each order."""
        rows = [[times.date_micros(cell, order, self._first_year) for cell in cells] for order in self.orders]
        values = self.since_first_day(np.array(rows, np.float64)) + times.beyond_micros(cells)
        return self._parsed(cells, values, np.logical_and.reduce(np.isnan(values)))

    def append(self, parsed: Parsed) -> None:
        first, *others = np.broadcast_to(parsed.values, (len(self.orders), parsed.values.shape[-1]))
        super().append(Parsed(first, parsed.unreadable))
        for buffer, values in zip(self._readings[1:], others, strict=True):
            buffer.extend(values)

    def column(self, blank: Column, notes: Notes) -> Column:
        micros, refusal = self._chosen_reading(blank.name, notes)
        refusal = refusal or self._report_century(micros, blank.name, notes)
        clock = blank.clock if blank.clock and blank.clock.is_date else None
        blank = replace(blank, refusal=refusal, clock=clock)
        return time_column(blank, micros, self._options, notes, self._start or 0)

    def _report_century(self, micros: Floats, name: str, notes: Notes) -> str:
        """Returns the refusal, if reading two-digit years as past ones tears the column in two."""
        if self._short_year:
            notes.judge("years_from", str(self._first_year))
        if not self._short_year or self._options.years_from or not (micros < -(self._start or 0)).any():
            return ""
        example = f"The years in {name} (such as {quoted(self._short_year)}) have two digits"
        if (np.diff(np.sort(micros)) > _HALF_A_CENTURY).any():
            return f"{example}, and the century is unclear. Give it with {remedy('years_from')}."
        notes.guess(f"{example} and were read as past years", "years_from", "2000")
        return ""

    def _chosen_reading(self, name: str, notes: Notes) -> tuple[Floats, str]:
        readings = {order: buffer.view() for order, buffer in zip(self.orders, self._readings, strict=True)}
        if len(readings) == 1:
            if self.orders[0]:
                notes.judge("dates", self.orders[0])
            return readings[self.orders[0]], ""
        unreadable = np.logical_and.reduce([np.isnan(micros) for micros in readings.values()])
        whole = {order: each for order, each in readings.items() if (np.isnan(each) == unreadable).all()}
        example = f"{name} (such as {quoted(self._example)})"
        if not whole:
            doubt = f"Some dates in {example} have the day first and some the month. Only one kind is read"
            return self._values.view(), toss_up(doubt, "dates", *self.orders[:2])
        # Years that lead are rare enough to count only if they bring the dates closer together.
        spans = {order: _span(micros) for order, micros in whole.items()}
        if min(spans, key=spans.__getitem__) != "year-first":
            whole.pop("year-first", None)
        order, micros = next(iter(whole.items()))
        rivals = [other for other in whole if not np.array_equal(whole[other], micros, equal_nan=True)]
        # Dots mean day first wherever they are used, and within one day the order cannot change a fit.
        dotted = bool(re.match(r"\d+\.", self._example)) and "year-first" not in rivals
        if rivals and not dotted and _span(np.floor(micros / DAY_MICROS)):
            doubt = f"The day and month cannot be told apart in {example}"
            return micros, toss_up(doubt, "dates", order, *rivals)
        notes.judge("dates", f"{order} dates", in_summary=True)
        if rivals:
            notes.guess(f"The dates in {example} were read {order}", "dates", rivals[0])
        return micros, ""


class DurationCollector(Collector):
    def __init__(self, options: ReadOptions, sample: Sequence[str], title: str) -> None:
        super().__init__(options)
        example = next(filter(_TWO_PARTS.fullmatch, sample), "")
        # Beside 1:02:03 or 4:05.6, and under a name that says so, 12:30 is minutes and seconds.
        finer = any(cell.count(":") == 2 or re.search(r":\d\d[.,]", cell) for cell in sample)
        says_minutes = bool(_SAYS_MINUTES.search(title))
        self._minutes_first = options.clock == "m:ss" if options.clock else finer or says_minutes
        is_stated = options.clock or says_minutes or _SAYS_HOURS.search(title)
        self._has_two_parts = bool(example)
        self._assumed_for = "" if is_stated else example
        self.follows_date = False
        """The column before has several rows to a day, so times here are times of day."""
        self._is_padded = all(cell.find(":") == 2 for cell in sample)

    def parse(self, cells: Sequence[str]) -> Parsed:
        values = np.array([times.duration_micros(cell, self._minutes_first) for cell in cells], np.float64)
        values += times.beyond_micros(cells)
        return self._parsed(cells, values, np.isnan(values))

    def column(self, blank: Column, notes: Notes) -> Column:
        micros = self._values.view()
        if self._options.clock in ("", "time-of-day"):
            micros = self._past_midnight(micros, blank.name, notes)
        refusal = self._report_form(micros, blank.name, notes)
        unit = self._options.time_unit or "s"
        blank = replace(blank, clock=Clock(None, SECONDS_PER_UNIT[unit], unit), refusal=refusal)
        return time_column(blank, micros, self._options, notes)

    def times_of_day(self) -> Floats | None:
        """The microseconds as written, unless they cannot be times of day. Loggers end a day at 24:00."""
        micros = self._values.view()
        if (self._minutes_first and self._has_two_parts) or ((micros < 0) | (micros > DAY_MICROS)).any():
            return None
        return micros

    def _report_form(self, micros: Floats, name: str, notes: Notes) -> str:
        """Returns the refusal, if nothing shows whether 12:30 starts with hours or minutes."""
        form, other = ("m:ss", "h:mm") if self._minutes_first else ("h:mm", "m:ss")
        if self._has_two_parts:
            notes.judge("clock", form)
        if not self._assumed_for:
            return ""
        fits_a_day = self.times_of_day() is not None
        if fits_a_day and self.follows_date:
            return ""
        example = f"In {name}, {quoted(self._assumed_for)}"
        if self._minutes_first or (fits_a_day and self._is_padded and _runs_like_a_clock(micros)):
            notes.guess(f"{example} was read as {form}", "clock", other)
            return ""
        doubt = f"{example} could be hours and minutes, or minutes and seconds"
        return toss_up(doubt, "clock", "h:mm", "m:ss")

    def _past_midnight(self, micros: Floats, name: str, notes: Notes) -> Floats:
        """Times that only rise, but for a fall from late evening to early morning, are on the next day."""
        rows = np.flatnonzero(~np.isnan(micros))
        steps = np.diff(micros[rows])
        falls = steps < -DAY_MICROS * (0.5 if self._options.clock else 0.7)
        only_rises = np.count_nonzero(steps < 0) == np.count_nonzero(falls) and _span(micros) < DAY_MICROS
        if not falls.any() or not (only_rises or self._options.clock):
            return micros
        notes.judge("clock", "times of day past midnight", in_summary=True)
        if not self._options.clock:
            notes.guess(f"{name} passes midnight, so later times count on from 24:00", "clock", "h:mm")
        micros = micros.copy()
        micros[rows[1:]] += np.cumsum(falls) * DAY_MICROS
        return micros


def time_column(blank: Column, micros: Floats, options: ReadOptions, notes: Notes, start: int = 0) -> Column:
    """Times after `start`, as the clock of `blank` counts them. Dates without one count from the earliest."""
    if not (clock := blank.clock):
        earliest = start + float(np.floor(np.fmin.reduce(micros, initial=np.inf)))
        unit = options.time_unit or _unit_for(micros)
        clock = Clock(earliest / MICROSECONDS if earliest < np.inf else 0.0, SECONDS_PER_UNIT[unit], unit)
    notes.judge("time_unit", clock.unit)
    return replace(blank, kind="time", values=clock.count(micros, start), unit=clock.description, clock=clock)


def _runs_like_a_clock(micros: Floats) -> bool:
    """Rising times that start late or pass midnight. A stopwatch starts within a few steps of zero."""
    known = micros[~np.isnan(micros)]
    steps = np.diff(known)
    if not len(steps) or (steps < 0).any():
        return False
    return bool(known[-1] > DAY_MICROS or known[0] > 3 * np.median(steps))


def _unit_for(micros: Floats) -> str:
    """The largest unit that is no longer than the usual step between dates."""
    sample = micros[:_SPACING_SAMPLE]
    moments = sorted(set(sample[~np.isnan(sample)].tolist()))
    if len(moments) < 2:
        return "s" if moments and moments[0] % DAY_MICROS else "days"
    step = np.sort(np.diff(moments))[(len(moments) - 1) // 2] / MICROSECONDS
    return next((unit for unit, seconds in reversed(SECONDS_PER_UNIT.items()) if step >= 0.9 * seconds), "s")


def _span(values: Floats) -> float:
    return max(float(np.fmax.reduce(values, initial=-np.inf) - np.fmin.reduce(values, initial=np.inf)), 0)
