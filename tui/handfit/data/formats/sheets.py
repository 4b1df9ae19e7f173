"""A workbook's sheets as they look. calamine gives the cells, and the XML of xlsx and ods the rest."""

import io
import re
import zipfile
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import Element, fromstring, iterparse

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from handfit.errors import InputError

_BUILT_IN_FORMATS = {"9": "%", "10": "%"} | dict.fromkeys(("18", "19", "20", "21", "45", "47"), "h")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_LONGEST_DAYS = 3650  # a larger number that is shown as a time has a date in it
_DAY_ZERO = {1900: datetime(1899, 12, 31), 1904: datetime(1904, 1, 1)}
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


@dataclass
class Sheet:
    title: str
    rows: list[list[Any]]
    """A number that is shown as a percentage is a `Decimal`."""
    is_hidden: bool
    index: int
    count: int  # of the workbook's sheets
    lacks_results: bool = False
    """It has formulas that were never calculated, as a script leaves them."""
    hidden_lines: set[int] = field(default_factory=set)
    merged: list[tuple[range, range]] = field(default_factory=list)  # the rows and columns of each such cell

    def mark_percentage(self, rows: range, columns: range) -> None:
        for cells in self.rows[rows.start : rows.stop]:
            span = slice(columns.start, columns.stop)
            cells[span] = [Decimal(repr(cell)) if isinstance(cell, float) else cell for cell in cells[span]]

    def merge(self, rows: range, columns: range) -> None:
        """A cell that is merged over several rows of numbers holds for each of them."""
        top, column = rows.start, columns.start
        self.merged += [(rows, columns)] if len(rows) > 1 or len(columns) > 1 else []
        for cells in self.rows[top + 1 : rows.stop]:
            if column < len(cells) and any(isinstance(cell, int | float | Decimal) for cell in cells):
                cells[column] = self.rows[top][column]


def sheets_in(data: bytes, *, has_rules_of_2: bool) -> Iterator[Sheet]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        ods = {each.get(f"{_TABLE}name"): each for each in _find(archive, "content.xml", ".//{*}table")}
        listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        for index, each in enumerate(listed):
            content = book.get_sheet_by_name(each.name, load_merged_cells=not ods)  # it has none for ods
            is_hidden = each.visible != SheetVisibleEnum.Visible
            sheet = Sheet(each.name, content.to_python(skip_empty_area=False), is_hidden, index, len(listed))
            if each.name in ods:
                _apply_ods(sheet, ods[each.name])
            elif archive and "xl/workbook.xml" in archive.namelist():
                _apply_xlsx(sheet, archive, mends_times=has_rules_of_2)
            elif has_rules_of_2:
                _mend_times(sheet.rows, _DAY_ZERO.keys())
            if not has_rules_of_2:
                _mend_times(sheet.rows, [1900])
            for (top, left), (bottom, right) in () if ods else content.merged_cell_ranges:
                sheet.merge(range(top, bottom + 1), range(left, right + 1))
            yield sheet
    except Exception as error:  # calamine, zipfile, zlib and the XML parser each have errors of their own
        raise InputError(
            f"It is not a workbook, or one that is damaged or has a password ({error}). "
            "Save it again as xlsx or CSV."
        ) from None


def _find(archive: zipfile.ZipFile | None, part: str, path: str) -> list[Element]:
    if not archive or part not in archive.namelist():
        return []
    return fromstring(archive.read(part)).findall(path)


def _apply_xlsx(sheet: Sheet, archive: zipfile.ZipFile, *, mends_times: bool) -> None:
    custom = _find(archive, "xl/styles.xml", "{*}numFmts/{*}numFmt")
    codes = _BUILT_IN_FORMATS | {each.get("numFmtId", ""): each.get("formatCode", "") for each in custom}
    styles = _find(archive, "xl/styles.xml", "{*}cellXfs/{*}xf")
    shown = [_LITERAL.sub("", codes.get(style.get("numFmtId", ""), "")).lower() for style in styles]
    percent = {str(index) for index, code in enumerate(shown) if "%" in code}
    clock = {str(index) for index, code in enumerate(shown) if re.fullmatch("[^dy]*[hs][^dy]*", code)}
    entries = {each.get("name"): each for each in _find(archive, "xl/workbook.xml", "{*}sheets/*")}
    link = next(value for key, value in entries[sheet.title].items() if key.endswith("}id"))
    part = _find(archive, "xl/_rels/workbook.xml.rels", f"*[@Id='{link}']")[0].get("Target", "")
    content = archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
    sheet.lacks_results = b"</f>" in content and bool(_UNCALCULATED.search(content))
    if not (percent or clock or b" hidden=" in content):
        return
    row = -1
    for _, element in iterparse(io.BytesIO(content)):
        if not element.tag.endswith("}row"):
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1  # without an address, it is the next
        if element.get("hidden") in ("1", "true"):
            sheet.hidden_lines.add(row + 1)
        for cell in element:
            letters = reversed(cell.get("r", "").rstrip("0123456789"))
            number = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters))
            column = number - 1 if number else column + 1
            if cell.get("s", "0") in percent:
                sheet.mark_percentage(range(row, row + 1), range(column, column + 1))
            elif mends_times and cell.get("s", "0") in clock and cell.get("t", "n") == "n":
                # calamine wraps a time below 0:00 round, and takes one from 24:00 on for a date.
                days = float(cell.findtext("{*}v") or 0)
                if not 0 <= days < 1 and abs(days) < _LONGEST_DAYS:
                    sheet.rows[row][column] = timedelta(milliseconds=round(days * 86_400_000))
        element.clear()


def _apply_ods(sheet: Sheet, table: Element) -> None:
    """Rows and cells that repeat are written once, with a count."""
    rows = range(0)
    for element in table.iter(f"{_TABLE}table-row"):
        rows = range(rows.stop, rows.stop + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
        if element.get(f"{_TABLE}visibility", "visible") != "visible":
            sheet.hidden_lines.update(row + 1 for row in rows[: len(sheet.rows)])
        columns = range(0)
        for cell in element:
            columns = range(columns.stop, columns.stop + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
            if cell.get(f"{_OFFICE}value-type") == "percentage":
                sheet.mark_percentage(rows, columns)
            height, width = (int(cell.get(f"{_TABLE}number-{way}-spanned", 1)) for way in ("rows", "columns"))
            sheet.merge(range(rows.start, rows.start + height), range(columns.start, columns.start + width))


def _mend_times(rows: list[list[Any]], first_years: Container[int]) -> None:
    """For the binary formats: among times of day, 25 hours come as 1 a.m. on the calendar's second day."""
    for column in {at for row in rows[:1000] for at, cell in enumerate(row) if isinstance(cell, time)}:
        for cells in rows:
            if isinstance(cell := cells[column], date) and cell.year in first_years:
                cells[column] = datetime.fromisoformat(cell.isoformat()) - _DAY_ZERO[cell.year]
