"""Workbooks (xlsx, xlsb, xls, ods). Each sheet is searched for tables as the lines of a text file are."""

import io
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from handfit.data.found import Found
from handfit.data.layout.block_report import found_tables
from handfit.data.layout.dialect import Dialect
from handfit.data.layout.scanner import Scanner
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import Line, line_of
from handfit.data.spelling.numerals import unmistakable
from handfit.errors import InputError
from handfit.progress import Progress

_ROWS_AT_A_TIME = 1000
_DAY_ZERO = datetime(1899, 12, 31)


def read_sheets(data: bytes, options: ReadOptions, progress: Progress) -> list[Found]:
    tables = []
    for index, count, title, rows in _sheets(data):
        scanner = Scanner(Dialect(""), options)
        _mend_long_times(rows)
        for start in range(0, len(rows), _ROWS_AT_A_TIME):
            progress((index + start / len(rows)) / count)
            batch = enumerate(rows[start : start + _ROWS_AT_A_TIME], start + 1)
            scanner.feed([_line(number, row, options) for number, row in batch])
        scanner.feed([], final=True)
        tables += found_tables(scanner, title)
    return tables


def _sheets(data: bytes) -> Iterator[tuple[int, int, str, list[list[Any]]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for index, title in enumerate(titles):
            yield index, len(titles), title, book.get_sheet_by_name(title).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(
            f"It is not a workbook, or one that is damaged or has a password ({error}). "
            "Save it again as xlsx or CSV."
        ) from None


def _mend_long_times(rows: list[list[Any]]) -> None:
    """In a column formatted as a time of day, 25 hours comes as 1 a.m. on 1 January 1900."""
    columns = {at for row in rows[:_ROWS_AT_A_TIME] for at, cell in enumerate(row) if isinstance(cell, time)}
    for at in columns:
        for row in rows:
            if isinstance(row[at], date) and row[at].year == 1900:
                row[at] = datetime.fromisoformat(row[at].isoformat()) - _DAY_ZERO


def _line(number: int, row: Sequence[object], options: ReadOptions) -> Line:
    cells = [_cell_text(value, options.decimal_mark() or ".") for value in row]
    is_comment = (
        bool(cells) and cells[0].startswith("# ") and not any(cells[1:]) and options.comments != "none"
    )
    return line_of(number, "\t".join(cells).rstrip(), cells, is_comment)


def _cell_text(value: object, mark: str) -> str:
    """A stored number is spelt with the user's decimal mark, which is meant for the numbers typed as text."""
    if isinstance(value, float):
        return unmistakable(repr(value).removesuffix(".0")).replace(".", mark)
    if isinstance(value, timedelta):
        seconds, micros = divmod(abs(value) // timedelta(microseconds=1), 10**6)
        sign = "-" if value < timedelta(0) else ""
        return f"{sign}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.{micros:06}"
    return value.isoformat() if isinstance(value, datetime | time) else str(value).strip()
