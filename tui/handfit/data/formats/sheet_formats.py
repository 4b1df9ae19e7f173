"""What calamine does not tell about an xlsx or ods sheet: hidden rows, and how numbers are shown."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from xml.etree import ElementTree

Place = tuple[int, int]
"""A row and a column, from 0."""

_BUILT_IN_FORMATS = {"9": "%", "10": "%"} | dict.fromkeys(("18", "19", "20", "21", "45", "47"), "h")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_LONGEST_DAYS = 3650  # a larger number that is shown as a time has a date in it
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


@dataclass
class SheetFormats:
    hidden_rows: list[range] = field(default_factory=list)
    percentages: list[Place] = field(default_factory=list)
    durations: dict[Place, timedelta] = field(default_factory=dict)
    """Times below 0:00 and from 24:00 on, which calamine wraps round or takes for dates."""
    merged: list[tuple[Place, Place]] = field(default_factory=list)


def sheet_formats(data: bytes) -> dict[str, SheetFormats]:
    """By the sheets' names. Empty for the binary formats, xls and xlsb."""
    if not data.startswith(b"PK"):
        return {}
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "content.xml" in archive.namelist():
        sheets = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
        return {sheet.get(f"{_TABLE}name", ""): _ods_formats(sheet) for sheet in sheets}
    return dict(_xlsx_sheets(archive)) if "xl/workbook.xml" in archive.namelist() else {}


def _xlsx_sheets(archive: zipfile.ZipFile) -> Iterator[tuple[str, SheetFormats]]:
    def elements(part: str, path: str) -> list[ElementTree.Element]:
        return ElementTree.fromstring(archive.read(part)).findall(path) if part in archive.namelist() else []

    custom = elements("xl/styles.xml", "{*}numFmts/{*}numFmt")
    codes = _BUILT_IN_FORMATS | {each.get("numFmtId", ""): each.get("formatCode", "") for each in custom}
    styles = elements("xl/styles.xml", "{*}cellXfs/{*}xf")
    shown = [_LITERAL.sub("", codes.get(style.get("numFmtId", ""), "")).lower() for style in styles]
    percent = {str(index) for index, code in enumerate(shown) if "%" in code}
    clock = {str(index) for index, code in enumerate(shown) if re.fullmatch("[^dy]*[hs][^dy]*", code)}
    parts = {each.get("Id"): each.get("Target", "") for each in elements("xl/_rels/workbook.xml.rels", "*")}
    for sheet in elements("xl/workbook.xml", "{*}sheets/*"):
        part = next(parts[value] for key, value in sheet.items() if key.endswith("}id"))
        content = archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
        if percent or clock or b" hidden=" in content:
            yield sheet.get("name", ""), _xlsx_formats(content, percent, clock)


def _xlsx_formats(content: bytes, percent_styles: set[str], clock_styles: set[str]) -> SheetFormats:
    formats, row = SheetFormats(), -1
    for _, element in ElementTree.iterparse(io.BytesIO(content)):
        if not element.tag.endswith("}row"):
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1  # without an address, it is the next
        if element.get("hidden") in ("1", "true"):
            formats.hidden_rows.append(range(row, row + 1))
        for cell in element:
            letters = reversed(cell.get("r", "").rstrip("0123456789"))
            column = (
                sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters)) or column + 2
            ) - 1
            if cell.get("s", "0") in percent_styles:
                formats.percentages.append((row, column))
            elif cell.get("s", "0") in clock_styles and cell.get("t", "n") == "n":
                days = float(cell.findtext("{*}v") or 0)
                if not 0 <= days < 1 and abs(days) < _LONGEST_DAYS:
                    formats.durations[row, column] = timedelta(milliseconds=round(days * 86_400_000))
        element.clear()
    return formats


def _ods_formats(sheet: ElementTree.Element) -> SheetFormats:
    """Rows and cells that repeat are written once, with a count."""
    formats, rows = SheetFormats(), range(0)
    for element in sheet.iter(f"{_TABLE}table-row"):
        rows, columns = _following(rows, element, "number-rows-repeated"), range(0)
        if element.get(f"{_TABLE}visibility", "visible") != "visible":
            formats.hidden_rows.append(rows)
        for cell in element:
            columns = _following(columns, cell, "number-columns-repeated")
            if cell.get(f"{_OFFICE}value-type") == "percentage":
                formats.percentages += [(row, column) for row in rows for column in columns]
            if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                formats.merged.append(((rows[0], columns[0]), (rows[0] + height - 1, columns[0])))
    return formats


def _following(before: range, element: ElementTree.Element, count: str) -> range:
    return range(before.stop, before.stop + int(element.get(_TABLE + count, 1)))
