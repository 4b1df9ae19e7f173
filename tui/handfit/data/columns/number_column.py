"""Fills a column of numbers."""

import math
import re
from collections.abc import Sequence

import numpy as np

from handfit.arrays import Floats
from handfit.data.columns.collector import Collector, Heading, Parsed
from handfit.data.columns.missing_codes import without_codes
from handfit.data.data_table import Column
from handfit.data.notes import Notes, quoted
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.numerals import PLAIN, MarkVerdict, judge_mark, numeral
from handfit.text import counted

_PLAIN_CHARACTERS = {mark: re.compile(rf"[-+0-9eEdD{mark}\n]*") for mark in ".,"}
_TO_PYTHON = str.maketrans(",dD", ".ee")
_MARK_NAMES = {".": "point", ",": "comma"}


class NumberCollector(Collector):
    def __init__(self, options: ReadOptions, separator: str, unit: str = "") -> None:
        """`unit` is the one that cells may carry. A cell with another is unreadable."""
        super().__init__(options)
        self.verdict = MarkVerdict(options.decimal_mark()) if options.decimal else None
        self._separator = separator
        self._unit = unit
        self._saw_groups = False
        self._saw_uncertainty = False

    @property
    def mark(self) -> str:
        return self.verdict.mark if self.verdict else "."

    def judge(self, cells: Sequence[str], file_mark: str = "") -> None:
        """Settles the decimal mark on the first cells that show one."""
        self.verdict = self.verdict or judge_mark(cells, file_mark, self._separator)

    def parse(self, cells: Sequence[str]) -> Parsed:
        self.judge(cells)
        values = self._all_plain(cells)
        if values is None:
            values = np.fromiter(map(self._value, cells), np.float64, len(cells))
        failed = ~np.isfinite(values)
        values[failed] = np.nan
        return Parsed(values, self._name_unreadable(cells, failed))

    def column(self, heading: Heading, notes: Notes) -> Column:
        values, codes = without_codes(self._values.view(), heading.name, self._options, notes)
        refusal = self._report_mark(heading.name, notes)
        self._report_unreadable(heading.name, notes)
        if self._saw_uncertainty:
            notes.warn(f"The uncertainties in {heading.name} are not used. Give them a column of their own.")
        unit = heading.unit or self._unit
        if self._unit and self._unit != unit:
            notes.warn(
                f"The numbers of {heading.name} carry the unit {self._unit}, but its header says {unit}."
            )
            unit = self._unit
        return Column(
            heading.name,
            heading.position,
            "number",
            values,
            unit,
            unreadable=self._unreadable | codes,
            refusal=refusal,
        )

    def _all_plain(self, cells: Sequence[str]) -> Floats | None:
        joined = "\n".join(cells)
        if not _PLAIN_CHARACTERS[self.mark].fullmatch(joined):
            return None
        try:
            numbers = [float(cell or "nan") for cell in joined.translate(_TO_PYTHON).split("\n")]
        except ValueError:
            return None
        return np.array(numbers) if len(numbers) == len(cells) else None

    def _value(self, cell: str) -> float:
        if self.mark == "." and PLAIN.fullmatch(cell):
            return float(cell)
        number = numeral(cell)
        if not number or number.unit not in ("", self._unit) or (value := number.value(self.mark)) is None:
            return math.nan
        self._saw_groups |= not number.digits.replace(self.mark, "").isdecimal()
        self._saw_uncertainty |= number.has_uncertainty
        return value

    def _report_mark(self, name: str, notes: Notes) -> str:
        """Returns the refusal, if the mark is a toss-up."""
        if not self.verdict:
            return ""
        mark, other = _MARK_NAMES[self.mark], _MARK_NAMES["," if self.mark == "." else "."]
        notes.judge("decimal", f"decimal {mark}s", in_summary=self.mark == ",")
        if self._saw_groups:
            notes.judge("decimal", "thousands separators", in_summary=True)
        example = self.verdict.example
        if self.verdict.unsettled:
            return (
                f"In {name}, {quoted(example)} could have a decimal mark or a thousands separator. "
                "Say which is the decimal mark with --decimal point or --decimal comma."
            )
        if example:
            notes.warn(
                f"In {name}, {quoted(example)} was read as {self._value(example):g}, with a decimal {mark}. "
                f"If that is wrong, use --decimal {other}."
            )
        return ""

    def _report_unreadable(self, name: str, notes: Notes) -> None:
        """Flags are named with the rows left out. Numbers that were not read need a warning of their own."""
        numbers = {text for text in set(self._unreadable.values()) if numeral(text)}
        if numbers:
            cells = [text for text in self._unreadable.values() if text in numbers]
            notes.warn(
                f"In {name}, {counted(len(cells), 'number')} such as {quoted(cells[0])} could not be read: "
                "the unit or the decimal mark differs from the column's, or the number is too large. "
                "Correct the cells, or use --decimal."
            )
