"""Workbooks (xlsx, xlsb, xls, ods). Each sheet is searched for tables as the lines of a text file are."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from handfit.data.data_table import Column
from handfit.data.formats.transposed import transposed_tables
from handfit.data.found import Found, RawLine
from handfit.data.layout.block_report import found_tables
from handfit.data.layout.dialect import Dialect
from handfit.data.layout.scanner import Scanner
from handfit.data.notes import Notes, Tally, quoted
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import Line, line_of
from handfit.data.spelling.numerals import unmistakable
from handfit.errors import InputError
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.text import counted

_ROWS_AT_A_TIME = 1000
_DAY_ZERO = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}


@dataclass
class _Sheet:
    title: str
    rows: list[list[Any]]
    is_hidden: bool
    hidden_lines: set[int]
    as_stored: dict[int, dict[int, float]] = field(default_factory=dict)
    """By position and line, the cells that are read otherwise than calamine gives them. NaN if no number."""

    def change(self, row: int, column: int, value: object) -> None:
        old, self.rows[row][column] = self.rows[row][column], value
        self.as_stored.setdefault(column + 1, {})[row + 1] = old if isinstance(old, float) else np.nan


def read_sheets(data: bytes, options: ReadOptions, progress: Progress) -> list[Found]:
    tables = []
    for done, share, sheet in _sheets(data):
        if sheet.is_hidden and options.hidden == "skip":
            continue
        skipped = sheet.hidden_lines if options.hidden == "skip" else ()
        lines = (_line(at, row, options) for at, row in enumerate(sheet.rows, 1) if at not in skipped)
        if options.transpose == "yes":
            found = transposed_tables(list(lines), "", options, sheet.title)
        else:
            scanner = Scanner(Dialect(""), options)
            while batch := list(islice(lines, _ROWS_AT_A_TIME)):
                progress(done + share * batch[0].number / len(sheet.rows))
                scanner.feed(batch)
            scanner.feed([], final=True)
            found = found_tables(scanner, sheet.title)
            found = [replace(each, revise=partial(_revise, sheet, each)) for each in found]
        is_hidden = sheet.is_hidden and not options.hidden
        tables += [replace(each, report=partial(_report, sheet, each), is_hidden=is_hidden) for each in found]
    return tables


def _sheets(data: bytes) -> Iterator[tuple[float, float, _Sheet]]:
    """Each sheet, after the share of the work that is done and its own share."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    from handfit.data.formats.sheet_formats import SheetFormats, sheet_formats

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        all_formats = sheet_formats(data)
        listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        for index, each in enumerate(listed):
            content, formats = book.get_sheet_by_name(each.name), all_formats.get(each.name, SheetFormats())
            rows = content.to_python(skip_empty_area=False)
            hidden = {row + 1 for run in formats.hidden_rows for row in run[: len(rows)]}
            sheet = _Sheet(each.name, rows, each.visible != SheetVisibleEnum.Visible, hidden)
            _mend_times(sheet, formats.durations)
            _show_percentages(sheet, formats.percentages)
            _fill_merged(sheet, content.merged_cell_ranges or formats.merged)
            yield index / len(listed), 1 / len(listed), sheet
    except Exception as error:  # calamine, zipfile, zlib and the XML parser each have errors of their own
        raise InputError(
            f"It is not a workbook, or one that is damaged or has a password ({error}). "
            "Save it again as xlsx or CSV."
        ) from None


def _mend_times(sheet: _Sheet, durations: dict[tuple[int, int], timedelta]) -> None:
    """Among times of day, calamine gives 25 hours as 1 a.m. on the day after the calendar starts."""
    for (row, column), duration in durations.items():
        sheet.rows[row][column] = duration
    opening = sheet.rows[:_ROWS_AT_A_TIME]
    for column in {at for row in opening for at, cell in enumerate(row) if isinstance(cell, time)}:
        for row_cells in sheet.rows:
            if isinstance(cell := row_cells[column], date) and cell.year in _DAY_ZERO:
                row_cells[column] = datetime.fromisoformat(cell.isoformat()) - _DAY_ZERO[cell.year]


def _show_percentages(sheet: _Sheet, places: Sequence[tuple[int, int]]) -> None:
    """A cell that shows 10% stores 0.1. It is read as shown, which is how the sheet is saved as CSV."""
    for row, column in places:
        cells = sheet.rows[row] if row < len(sheet.rows) else []
        if column < len(cells) and isinstance(cells[column], float):
            sheet.change(row, column, Decimal(repr(cells[column])).scaleb(2))


def _fill_merged(sheet: _Sheet, ranges: Sequence[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A cell that is merged over several rows of numbers holds for each of them."""
    for (top, column), (bottom, _) in ranges:
        for row, cells in enumerate(sheet.rows[top + 1 : bottom + 1], top + 1):
            if column < len(cells) and any(isinstance(cell, int | float | Decimal) for cell in cells):
                sheet.change(row, column, sheet.rows[top][column])


def _report(sheet: _Sheet, found: Found, notes: Notes) -> Sequence[RawLine]:
    body, hidden = found.body, Tally()
    used = sheet.hidden_lines
    if body.options.transpose != "yes":
        used = used.intersection(body.line_map()(np.arange(body.rows)).tolist())
    for number in sorted(used):
        hidden.add(_line(number, sheet.rows[number - 1], body.options))
    if hidden.count and not body.options.hidden:
        notes.judge("hidden", counted(hidden.count, "hidden row"), in_summary=True)
        notes.warn(
            f"Hidden rows were read with the others: {hidden}. "
            f"To leave them out, use {remedy('hidden', 'skip')}."
        )
    if sheet.is_hidden:
        notes.warn(f"The sheet {quoted(sheet.title)} is hidden in the workbook.")
    return found.report(notes)


def _revise(sheet: _Sheet, found: Found, column: Column) -> Column:
    if not (stored := sheet.as_stored.get(column.position)):
        return column
    lines = found.body.line_map()(np.arange(found.body.rows)).tolist()
    return column.formerly(np.array([stored.get(*cell) for cell in zip(lines, column.values, strict=True)]))


def _line(number: int, row: Sequence[object], options: ReadOptions) -> Line:
    cells = [_cell_text(value, options.decimal_mark() or ".") for value in row]
    is_remark = bool(cells) and cells[0].startswith("# ") and not any(cells[1:])
    return line_of(number, "\t".join(cells).rstrip(), cells, comment=is_remark and options.comments != "none")


def _cell_text(value: object, mark: str) -> str:
    """A stored number is spelt with the user's decimal mark, which is meant for the numbers typed as text."""
    if isinstance(value, float):
        text = unmistakable(repr(value).removesuffix(".0"))
        return text if mark == "." else text.replace(".", mark)
    if isinstance(value, Decimal):
        return _cell_text(float(value), mark) + "%"
    if isinstance(value, timedelta):
        seconds, micros = divmod(abs(value) // timedelta(microseconds=1), 10**6)
        sign = "-" if value < timedelta(0) else ""
        return f"{sign}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.{micros:06}"
    return value.isoformat() if isinstance(value, datetime | time) else str(value).strip()
