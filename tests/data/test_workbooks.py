"""Workbooks read as they look: percentages, times, merged cells, and what is hidden."""

import io
import zipfile

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from handfit.data import ReadOptions, read_tables, written_rows


def book_of(rows, second_column_format="General"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = second_column_format
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("form", "values", "unit"),
    [
        ("0%", [7, 12.3, 1.234], "%"),
        ("0.0%;[Red]-0.0%", [7, 12.3, 1.234], "%"),
        ('0.00"%"', [0.07, 0.123, 0.01234], ""),
    ],
)
def test_a_percentage_is_what_the_sheet_shows(read, form, values, unit):
    column = read(saved(book_of([["x", "y"], [1, 0.07], [2, 0.123], [3, 0.01234]], form))).column("y")
    assert (column.values.tolist(), column.unit) == (values, unit)


def test_a_percentage_can_be_read_as_stored(read):
    data = saved(book_of([["x", "y"], [1, 0.07], [2, 0.5]], "0%"))
    assert read(data, percent="stored").column("y").values.tolist() == [0.07, 0.5]


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
@pytest.mark.parametrize("form", ["h:mm:ss", "[h]:mm:ss", "mm:ss"])
@pytest.mark.parametrize("days", [[-0.25, 0.5, 1, 1.5, 61.25], [1.5, 2, 3]])
def test_durations_in_both_date_systems(read, epoch, form, days):
    book = book_of([["y", "t"], *enumerate(days)], form)
    book.epoch = epoch
    assert read(saved(book)).column("t").values == pytest.approx([day * 86400 for day in days])


def test_a_merged_cell_holds_for_all_its_rows(read):
    book = book_of([["Title"], ["site", "x", "y"], ["a", 1, 2], [None, None, 3], ["b", 2, 5], [None, 3, 6]])
    for cells in ("A1:C1", "A3:A4", "B3:B4", "A5:A6"):
        book.active.merge_cells(cells)
    table = read(saved(book))
    assert [table.column("site").text(row) for row in range(4)] == list("aabb")
    assert table.column("x").values.tolist() == [1, 1, 2, 3]


def test_hidden_rows_are_named_and_can_be_skipped(read):
    book = book_of([["x", "y"], [1, 2], [2, 40], [3, 6], [4, 8]])
    book.active.row_dimensions[3].hidden = True
    assert all(each in read(saved(book)).reading.warnings[0] for each in ("line 3", "--hidden skip"))
    assert read(saved(book), hidden="skip").column("y").values.tolist() == [2, 6, 8]
    assert read(saved(book), hidden="keep").reading.warnings == ()


def test_a_hidden_sheet_is_read_only_if_asked_for(read):
    book = book_of([["x", "y"], [1, 2], [2, 4]])
    old = book.create_sheet("Old")
    old.sheet_state = "hidden"
    for row in (["x", "y"], [1, 1], [2, 2], [3, 3]):
        old.append(row)
    assert len(read(saved(book))) == 2
    assert "Old" in read(saved(book)).reading.warnings[0]
    assert "'Old'" in read(saved(book), table="Old").reading.warnings[0]
    assert list(read_tables(saved(book), "book")) == ["Sheet"]


def test_variables_in_the_rows_of_a_sheet(read):
    data = saved(book_of([["Run 7"], ["x", 1, 2, 3], ["code", "007", "008", "009"], ["y", 1.234, 4, 6]]))
    table = read(data, transpose="yes")
    assert next(written_rows(table, data, ReadOptions(transpose="yes"))) == ["1", "007", "1.234"]


def test_an_open_document_sheet(read):
    def number(value, kind="float", more=""):
        return f'<table:table-cell office:value-type="{kind}" office:value="{value}" {more}/>'

    rows = [
        ("", number(1, more='table:number-rows-spanned="2"') + number(0.1, "percentage")),
        ("", "<table:covered-table-cell/>" + number(0.2, "percentage")),
        ('table:visibility="filter" table:number-rows-repeated="2"', number(2) + number(0.3, "percentage")),
    ]
    space = "urn:oasis:names:tc:opendocument:xmlns"
    body = "".join(f"<table:table-row {more}>{cells}</table:table-row>" for more, cells in rows)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{space}:office:1.0" xmlns:table="{space}:table:1.0">'
            f'<table:table table:name="One">{body}</table:table></office:document-content>',
        )
    table = read(file.getvalue())
    assert [column.values.tolist() for column in table.columns] == [[1, 1, 2, 2], [10, 20, 30, 30]]
    assert "lines 3-4" in table.reading.warnings[0]


def test_formulas_that_were_never_calculated_are_pointed_out(read):
    table = read(saved(book_of([["x", "y", "z"], *([x, 2 * x, f"=A{x + 1}*3"] for x in range(1, 5))])))
    assert "formulas" in table.reading.warnings[0]
