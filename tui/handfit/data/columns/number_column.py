"""Fills a column of numbers."""

import math
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np

from handfit.arrays import Floats
from handfit.data.columns.collector import Collector, Parsed
from handfit.data.data_table import Column
from handfit.data.notes import Notes, quoted, toss_up
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.limit_cells import with_plain_limit
from handfit.data.spelling.names import tidy
from handfit.data.spelling.numerals import CURRENCIES, PLAIN, MarkVerdict, judge_mark, numeral
from handfit.data.spelling.unit_symbols import is_unit, unit_ratio
from handfit.remedies import remedy
from handfit.text import counted

_PLAIN_CHARACTERS = {mark: re.compile(rf"[-+0-9eEdD{mark}\n]*") for mark in ".,"}
_TO_PYTHON = str.maketrans(",dD", ".ee")
_MOST_LABELS = 6000
_MARK_NAMES = {".": "point", ",": "comma"}


class NumberCollector(Collector):
    def __init__(self, options: ReadOptions, separator: str, unit: str = "") -> None:
        """Cells in another unit are converted to `unit`."""
        super().__init__(options)
        self.verdict = MarkVerdict(options.decimal_mark()) if options.decimal else None
        self._separator = separator
        self._unit = unit
        self._examples: dict[str, str] = {}
        """The first cell met of each form that the user may need to hear about."""
        self._spellings: dict[str, float] | None = {}
        """Each distinct cell, for as long as they are few enough to be labels."""
        self.could_be_labels = False
        """Its cells repeat, so they are worth seeing as written even in a large file."""

    @property
    def mark(self) -> str:
        return self.verdict.mark if self.verdict else "."

    @property
    def ends(self) -> tuple[float, ...]:
        """Its first and last values, if both are numbers."""
        values = self._values.view()
        return (values[0], values[-1]) if len(values) and np.isfinite(values[[0, -1]]).all() else ()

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
        if self._spellings is not None:
            self._spellings.update(zip(cells, values.tolist(), strict=True))
            self.could_be_labels |= len(cells) >= 2 * len(set(cells))
            if len(self._spellings) > _MOST_LABELS:
                self._spellings, self.could_be_labels = None, False
        return self._parsed(cells, values, failed)

    def column(self, blank: Column, notes: Notes) -> Column:
        name, unit = blank.name, tidy(self._unit) or blank.unit
        if blank.unit not in ("", unit):
            notes.warn(f"The numbers of {name} carry the unit {unit}, but its header says {blank.unit}.")
        if "uncertainty" in self._examples:
            notes.warn(f"The uncertainties in {name} are not used. Give them a column of their own.")
        refusal = self._report_mark(name, notes) or self._report_forms(blank, notes)
        self._report_unreadable(name, notes)
        if "converted" in self._examples:
            notes.judge("convert", f"{name} converted to {unit}", in_summary=True)
        values = self._values.view()
        plain = {text: with_plain_limit(text, self.mark, unit) for text in set(blank.unreadable.values())}
        if any(text != each for text, each in plain.items()):
            blank = replace(blank, unreadable={row: plain[text] for row, text in blank.unreadable.items()})
        blank = replace(blank, refusal=refusal, label_refusal=self._doubt_about_labels(name))
        return replace(blank, kind="number", values=values, unit=unit, clock=None)

    def _doubt_about_labels(self, name: str) -> str:
        """'1.1' and '1.10' may be two batches. '1 uM' and '1000 nM' are one dose."""
        seen: dict[float, str] = {}
        for cell, value in (self._spellings or {}).items():
            if not math.isnan(value) and not cell.strip("+-0123456789.,eEdD"):
                other = seen.setdefault(value, cell)
                if other.lstrip("+-") != cell.lstrip("+-"):
                    doubt = f"In {name}, {quoted(other)} and {quoted(cell)} could be two labels or one number"
                    as_text, as_number = (remedy(it, shlex.quote(name)) for it in ("as_text", "as_number"))
                    return f"{doubt}. Say which with {as_text} or {as_number}."
        return ""

    def _all_plain(self, cells: Sequence[str]) -> Floats | None:
        """The usual case, many times quicker than `_value` for each."""
        joined = "\n".join(cells)
        if not _PLAIN_CHARACTERS[self.mark].fullmatch(joined):
            return None
        try:
            numbers = [float(cell or "nan") for cell in joined.translate(_TO_PYTHON).split("\n")]
        except ValueError:
            return None
        if self._unit and (bare := next((cell for cell in cells if cell.strip("0.,")), "")):
            self._examples.setdefault("bare", bare)
        return np.array(numbers) if len(numbers) == len(cells) else None

    def _value(self, cell: str) -> float:
        if self.mark == "." and PLAIN.fullmatch(cell):
            self._examples.setdefault("bare" if float(cell) else "zero", cell)
            return float(cell)
        number = numeral(cell)
        if not number or (value := number.value(self.mark)) is None:
            return math.nan
        if not number.digits.replace(self.mark, "").isdecimal():
            self._examples.setdefault("groups", cell)
        if number.has_uncertainty:
            self._examples.setdefault("uncertainty", cell)
        if number.is_bracketed:
            self._examples.setdefault("brackets", cell)
            value = value if self._options.brackets == "positive" else -value
        self._examples.setdefault("unit" if number.unit else "bare" if value else "zero", cell)
        if number.unit in ("", self._unit):
            return value
        if not self._unit or cell in self._missing_words or self._options.convert == "no":
            return math.nan
        ratio = unit_ratio(number.unit, self._unit)
        if ratio or is_unit(number.unit):
            self._examples.setdefault("converted" if ratio else "foreign unit", cell)
        return float(Decimal(repr(value)) * ratio) if ratio else math.nan  # 1.001 V is exactly 1001 mV

    def _report_forms(self, blank: Column, notes: Notes) -> str:
        """Returns the refusal, if a unit or a sign cannot be known."""
        examples = {form: f"In {blank.name}, {quoted(cell)}" for form, cell in self._examples.items()}
        way_out = f"Correct such cells, or leave them out with {remedy('convert', 'no')}."
        if "foreign unit" in examples:
            return f"{examples['foreign unit']} cannot be converted to {tidy(self._unit)}. {way_out}"
        if {"converted", "bare"} <= examples.keys() and not blank.unit:
            return f"{examples['bare']} has no unit, and the others have several. Add one to the header."
        if self._unit == "%" and {"bare", "unit"} <= examples.keys():
            notes.warn(
                f"{examples['bare']} has no % and was read as if it had. If it is a fraction, correct it."
            )
        if "brackets" not in examples:
            return ""
        if self._options.brackets or self._unit in tuple(CURRENCIES):
            notes.judge("brackets", f"brackets are {self._options.brackets or 'negative'}", in_summary=True)
            return ""
        doubt = f"{examples['brackets']} could be negative, as in accounts, or a reading in brackets"
        return toss_up(doubt, "brackets", "negative", "positive")

    def _report_mark(self, name: str, notes: Notes) -> str:
        """Returns the refusal, if the mark is a toss-up."""
        if not self.verdict:
            return ""
        mark, other = _MARK_NAMES[self.mark], _MARK_NAMES["," if self.mark == "." else "."]
        notes.judge("decimal", f"decimal {mark}s", in_summary=self.mark == ",")
        if "groups" in self._examples:
            notes.judge("decimal", "thousands separators", in_summary=True)
        cell = self.verdict.example
        example = f"In {name}, {quoted(cell)}"
        if self.verdict.unsettled:
            doubt = f"{example} could have a decimal mark or a thousands separator"
            return toss_up(doubt, "decimal", "point", "comma")
        if cell:
            notes.guess(f"{example} was read with a decimal {mark}", "decimal", other)
        return ""

    def _report_unreadable(self, name: str, notes: Notes) -> None:
        """Flags are named with the rows left out. Numbers that were not read need a warning of their own."""
        numbers = {text for text in set(self.unreadable.values()) if numeral(text)} - self._missing_words
        if numbers:
            cells = [text for text in self.unreadable.values() if text in numbers]
            notes.warn(
                f"In {name}, {counted(len(cells), 'number')} such as {quoted(cells[0])} could not be read: "
                "the unit or the decimal mark differs from the column's, or the number is too large. "
                f"Correct the cells, or check {remedy('decimal')} and {remedy('convert')}."
            )
