"""The ways to overrule each judgement made in reading a file."""

import codecs
import csv
import re
import sys
from dataclasses import dataclass, field, fields
from typing import NamedTuple

from handfit.data.clock import SECONDS_PER_UNIT
from handfit.data.spelling.times import DATE_ORDERS
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.text import inert, listing

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
SPACINGS = ("spaces", "wide-spaces", "fixed")
_SEPARATOR_WORDS = (*SEPARATORS, *SPACINGS)
_CLOCKS = ("h:mm", "m:ss", "time-of-day")
_SEPARATOR_NAMES = {**SEPARATORS, "\\t": "\t", " ": "spaces", "space": "spaces"}
_DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_LINE_RANGE = re.compile(r"([1-9][0-9]{0,11})?(?:\s*([-:])\s*([1-9][0-9]{0,11})?)?")
_MOST_HEADER_LINES = 10


class ReadOption(NamedTuple):
    """How one field of `ReadOptions` is offered to the user."""

    field: str
    metavar: str
    """Empty for a switch, which stands for "yes"."""
    help: str
    examples: tuple[str, ...]
    is_choice: bool
    """The examples are the only values."""

    @property
    def flag(self) -> str:
        return "--" + self.field.replace("_", "-")


def _free(metavar: str, about: str, *examples: str, is_choice: bool = False) -> str:
    return field(default="", metadata={"offer": (metavar, about, examples, is_choice)})


def _choice(metavar: str, about: str, *values: str) -> str:
    return _free(metavar, about, *values, is_choice=True)


@dataclass(frozen=True)
class ReadOptions:
    """Each field is as the user typed it. An empty one leaves the judgement to the reader."""

    table: str = _free("N|NAME", "Which table or sheet to read, or all as groups.", "1", "2")
    lines: str = _free("FIRST-LAST", "Read only these lines, as one table.", "9-200", "9-", "-200")
    transpose: str = _choice("", "Read each variable from a row, not from a column.", "yes", "no")
    plate: str = _choice("", "Read grids of 6 to 1,536 wells as a row for each well.", "yes", "no")
    hidden: str = _choice("keep|skip", "Whether a workbook's hidden rows and sheets count.", "keep", "skip")
    percent: str = _choice("AS", "Whether a workbook's 10% is 10, as shown, or 0.1.", "shown", "stored")
    header: str = _free("LINE", "The line or lines with the column names, or none.", "none", "1", "3-4")
    separator: str = _free("SEP", "What stands between fields: a name or one character.", *_SEPARATOR_WORDS)
    decimal: str = _free("MARK", "The decimal mark; the other one groups thousands.", "point", "comma")
    brackets: str = _choice("SIGN", "Whether (10.2) is -10.2 or 10.2.", "negative", "positive")
    convert: str = _choice("yes|no", "Whether to convert cells in another unit, or skip them.", "yes", "no")
    comments: str = _free("MARKS", "The characters that start a comment line, or none.", "none", "#", "#%")
    row_names: str = _choice("yes|no", "Whether the header skips a first field of row names.", "yes", "no")
    missing: str = _free(
        "CODES", "Codes that mean missing, or none to keep every number.", "none", "-999", "-1,0"
    )
    totals: str = _choice("keep|drop", "Whether rows such as Total and Mean are data.", "keep", "drop")
    dates: str = _choice("ORDER", "How to read a date such as 01/02/2024.", *DATE_ORDERS)
    years_from: str = _free("YEAR", "The earliest year that two digits can mean.", "1930", "2000")
    clock: str = _choice("FORM", "How to read 12:30; only a time of day runs on past midnight.", *_CLOCKS)
    time_unit: str = _choice("UNIT", "The unit in which dates and durations count.", *SECONDS_PER_UNIT)
    as_text: str = _free("COLS", "Columns to read as text, by name or position.", "1", "batch,site")
    as_number: str = _free("COLS", "Columns to read as numbers, by name or position.", "2", "dose,signal")
    levels: str = _free("COL=A,B", "The order of a column's labels.", "dose=low,mid,high")
    encoding: str = _free("NAME", "The text encoding.", "utf-8", "cp1252", "utf-16-le", "shift-jis")
    rules: str = _choice(
        "RELEASE", "Find tables and headers as this release did.", "1.0", "2.0", "3.0", "3.1"
    )

    def __post_init__(self) -> None:
        for option in READ_OPTIONS:
            value = getattr(self, option.field)
            if option.is_choice and value not in ("", *option.examples):
                raise _bad(option.field, value, listing(option.examples, last="or"))
        if self.decimal and not self.decimal_mark():
            raise _bad("decimal", self.decimal, "point or comma")
        if self.years_from and not re.fullmatch("(1[6-9]|20)[0-9]{2}", self.years_from):
            raise _bad("years_from", self.years_from, "a year from 1600 to 2099")
        self.line_range()
        self.header_lines()
        self.separator_mark()
        self.level_orders()
        if self.encoding:
            try:
                b"\0\0\0\0".decode(self.encoding, "replace")
                codecs.getincrementaldecoder(self.encoding)
            except (LookupError, ValueError):
                raise _bad("encoding", self.encoding, "a name such as utf-8, cp1252 or utf-16-le") from None

    @property
    def has_rules_of_3_1(self) -> bool:
        """A later rule that moves a header or a row asks for this, so that earlier work opens as it was."""
        return self.rules not in ("1.0", "2.0", "3.0")

    @property
    def has_rules_of_3(self) -> bool:
        return self.rules not in ("1.0", "2.0")

    @property
    def has_rules_of_2(self) -> bool:
        """In 1.0, a clock in brackets was text, a long note broke its row, and 25:00 could be a date."""
        return self.rules != "1.0"

    def decimal_mark(self) -> str:
        return _DECIMAL_MARKS.get(self.decimal, "")

    def separator_mark(self) -> str:
        """One character, one of `SPACINGS`, or "" to judge it."""
        mark = _SEPARATOR_NAMES.get(self.separator, self.separator)
        if mark and mark not in SPACINGS and (len(mark) > 1 or mark.isalnum() or mark in '"\r\n\0'):
            raise _bad("separator", mark, f"{', '.join(_SEPARATOR_WORDS)} or one punctuation mark")
        return mark

    def line_range(self) -> range:
        match = _LINE_RANGE.fullmatch(self.lines.strip())
        if not match or (match[3] and int(match[3]) < int(match[1] or 1)):
            raise _bad("lines", self.lines, "line numbers from 1, such as 9-200, 9- or -200")
        return range(int(match[1] or 1), int(match[3]) + 1 if match[3] else sys.maxsize)

    def header_lines(self) -> range | None:
        """The lines that hold the names: empty for none, None to judge it."""
        if self.header in ("", "none"):
            return range(0) if self.header else None
        match = _LINE_RANGE.fullmatch(self.header.strip())
        lines = range(int(match[1]), int(match[3] or match[1]) + 1) if match and match[1] else range(0)
        if not 0 < len(lines) <= _MOST_HEADER_LINES:
            raise _bad("header", self.header, "none, a line number from 1, or a few lines such as 3-4")
        return lines

    def level_orders(self) -> dict[str, list[str]]:
        """From 'dose=low,high; site="Leeds, north",York'."""
        orders = {}
        for part in re.findall(r'(?:"[^"]*"|[^;])+', self.levels.strip()):
            column, _, labels = part.partition("=")
            if not column.strip() or not labels.strip() or not labels.isprintable():
                raise _bad("levels", self.levels, "a column and its labels in order, such as dose=low,high")
            cells = next(csv.reader([labels], skipinitialspace=True))
            orders[column.strip()] = [each.strip() for each in cells]
        return orders

    def missing_codes(self) -> list[str]:
        return [] if self.missing == "none" else listed(self.missing)


READ_OPTIONS = tuple(ReadOption(each.name, *each.metadata["offer"]) for each in fields(ReadOptions))


class KeepingText(ReadOptions):
    """Options under which the cells are also kept as text, which costs too much memory to do always."""


def listed(value: str) -> list[str]:
    """The items of an option that takes several."""
    return [item.strip() for item in value.split(",") if item.strip()]


def _bad(field: str, value: str, expected: str) -> InputError:
    return InputError(f"{remedy(field)} cannot be '{inert(value)}': give {expected}.")
