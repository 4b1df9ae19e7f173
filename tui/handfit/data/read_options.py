"""The ways to overrule each judgement made in reading a file."""

import codecs
import re
from dataclasses import dataclass

from handfit.data.clock import SECONDS_PER_UNIT
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.text import inert, listing

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
SPACINGS = ("spaces", "wide-spaces", "fixed")
_SEPARATOR_NAMES = {**SEPARATORS, "\\t": "\t", " ": "spaces", "space": "spaces"}
_DECIMAL_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_DATE_ORDERS = ("day-first", "month-first", "year-first")
_CLOCKS = ("h:mm", "m:ss", "time-of-day")
_LINE_RANGE = re.compile(r"([1-9][0-9]{0,11})?(?:\s*([-:])\s*([1-9][0-9]{0,11})?)?")
_MOST_HEADER_LINES = 10
_ONLY_EXAMPLES = ("transpose", "hidden", "brackets", "row_names", "totals", "dates", "clock", "time_unit")


@dataclass(frozen=True)
class ReadOption:
    """How one field of `ReadOptions` is offered to the user."""

    field: str
    metavar: str
    """Empty for a switch, which stands for "yes"."""
    help: str
    examples: tuple[str, ...]

    @property
    def flag(self) -> str:
        return "--" + self.field.replace("_", "-")


READ_OPTIONS = (
    ReadOption("table", "N|NAME", "Which table or sheet to read, instead of the largest.", ("1", "2")),
    ReadOption("lines", "FIRST-LAST", "Read only these lines, as one table.", ("9-200", "9-", "-200")),
    ReadOption("transpose", "", "Read each variable from a row, not from a column.", ("yes", "no")),
    ReadOption("hidden", "keep|skip", "Whether a workbook's hidden rows and sheets count.", ("keep", "skip")),
    ReadOption("header", "LINE", "The line or lines with the column names, or none.", ("none", "1", "3-4")),
    ReadOption(
        "separator", "SEP", "What stands between fields: a name or one character.", (*SEPARATORS, *SPACINGS)
    ),
    ReadOption("decimal", "MARK", "The decimal mark; the other one groups thousands.", ("point", "comma")),
    ReadOption("brackets", "SIGN", "Whether (10.2) is -10.2 or 10.2.", ("negative", "positive")),
    ReadOption(
        "comments", "MARKS", "The characters that start a comment line, or none.", ("none", "#", "#%")
    ),
    ReadOption("row_names", "yes|no", "Whether the header skips a first field of row names.", ("yes", "no")),
    ReadOption(
        "missing", "CODES", "Codes that mean missing, or none to keep every number.", ("none", "-999", "-1,0")
    ),
    ReadOption("totals", "keep|drop", "Whether rows such as Total and Mean are data.", ("keep", "drop")),
    ReadOption("dates", "ORDER", "How to read a date such as 01/02/2024.", _DATE_ORDERS),
    ReadOption("years_from", "YEAR", "The earliest year that two digits can mean.", ("1930", "2000")),
    ReadOption("clock", "FORM", "How to read 12:30; only a time of day runs on past midnight.", _CLOCKS),
    ReadOption("time_unit", "UNIT", "The unit in which dates and durations count.", tuple(SECONDS_PER_UNIT)),
    ReadOption("as_text", "COLS", "Columns to read as text, by name or position.", ("1", "batch,site")),
    ReadOption("as_number", "COLS", "Columns to read as numbers, by name or position.", ("2", "dose,signal")),
    ReadOption("encoding", "NAME", "The text encoding.", ("utf-8", "cp1252", "utf-16-le", "shift-jis")),
)


@dataclass(frozen=True)
class ReadOptions:
    """Each field is as the user typed it. An empty one leaves the judgement to the reader."""

    table: str = ""
    lines: str = ""
    transpose: str = ""
    hidden: str = ""
    header: str = ""
    separator: str = ""
    decimal: str = ""
    brackets: str = ""
    comments: str = ""
    row_names: str = ""
    missing: str = ""
    totals: str = ""
    dates: str = ""
    years_from: str = ""
    clock: str = ""
    time_unit: str = ""
    as_text: str = ""
    as_number: str = ""
    encoding: str = ""

    def __post_init__(self) -> None:
        for option in READ_OPTIONS:
            value = getattr(self, option.field)
            if option.field in _ONLY_EXAMPLES and value not in ("", *option.examples):
                raise _bad(option.field, value, listing(option.examples, last="or"))
        if self.decimal and not self.decimal_mark():
            raise _bad("decimal", self.decimal, "point or comma")
        if self.years_from and not re.fullmatch("(1[6-9]|20)[0-9]{2}", self.years_from):
            raise _bad("years_from", self.years_from, "a year from 1600 to 2099")
        self.line_range()
        self.header_lines()
        self.separator_mark()
        if self.encoding:
            try:
                b"\0\0\0\0".decode(self.encoding, "replace")
                codecs.getincrementaldecoder(self.encoding)
            except (LookupError, ValueError):
                raise _bad("encoding", self.encoding, "a name such as utf-8, cp1252 or utf-16-le") from None

    def decimal_mark(self) -> str:
        return _DECIMAL_MARKS.get(self.decimal, "")

    def separator_mark(self) -> str:
        """One character, one of `SPACINGS`, or "" to judge it."""
        mark = _SEPARATOR_NAMES.get(self.separator, self.separator)
        if mark and mark not in SPACINGS and (len(mark) > 1 or mark.isalnum() or mark in '"\r\n\0'):
            raise _bad("separator", mark, f"{', '.join([*SEPARATORS, *SPACINGS])} or one punctuation mark")
        return mark

    def line_range(self) -> tuple[int, int | None]:
        """The first line to read and the last, which is None for the end of the file."""
        match = _LINE_RANGE.fullmatch(self.lines.strip())
        if not match or (match[3] and int(match[3]) < int(match[1] or 1)):
            raise _bad("lines", self.lines, "line numbers from 1, such as 9-200, 9- or -200")
        return int(match[1] or 1), int(match[3]) if match[3] else None

    def header_lines(self) -> range | None:
        """The lines that hold the names: empty for none, None to judge it."""
        if self.header in ("", "none"):
            return range(0) if self.header else None
        match = _LINE_RANGE.fullmatch(self.header.strip())
        lines = range(int(match[1]), int(match[3] or match[1]) + 1) if match and match[1] else range(0)
        if not 0 < len(lines) <= _MOST_HEADER_LINES:
            raise _bad("header", self.header, "none, a line number from 1, or a few lines such as 3-4")
        return lines

    def missing_codes(self) -> list[str]:
        return [] if self.missing == "none" else listed(self.missing)


class KeepingText(ReadOptions):
    """Options under which the cells are also kept as text, which costs too much memory to do always."""


def listed(value: str) -> list[str]:
    """The items of an option that takes several."""
    return [item.strip() for item in value.split(",") if item.strip()]


def _bad(field: str, value: str, expected: str) -> InputError:
    return InputError(f"{remedy(field)} cannot be '{inert(value)}': give {expected}.")
