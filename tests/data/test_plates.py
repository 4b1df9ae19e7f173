"""Grids of wells, as readers write them and as people type their maps. All the readings are invented."""

import io
from string import ascii_uppercase

import numpy as np
import openpyxl
import pytest

from handfit.data import alike_columns, read_map, well_at
from handfit.errors import InputError

LETTERS = [*ascii_uppercase, *(f"A{each}" for each in "ABCDEF")]
SIZES = [(2, 3), (3, 4), (4, 6), (6, 8), (8, 12), (16, 24), (32, 48)]


def reading(row, column, layer=0):
    return row + column / 64 + 100 * layer + 0.5


def grid(height=8, width=12, corner="", letters=True, numbers=True, layer=0):
    rows = [
        [LETTERS[row]] * letters + [reading(row, column, layer) for column in range(width)]
        for row in range(height)
    ]
    return [[corner] * letters + list(range(1, width + 1))] * numbers + rows


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def assert_wells(table, names, count=96):
    assert [column.name for column in table.columns] == ["well", *names]
    wells = [well_at(table.columns[0].text(row)) for row in range(len(table))]
    assert len(set(wells)) == count
    for layer, column in enumerate(table.columns[1:]):
        assert column.values.tolist() == [reading(*well, layer) for well in wells]
    assert table.reading.warnings == ()


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("letters", [True, False])
@pytest.mark.parametrize("numbers", [True, False])
def test_every_size_labelled_or_bare(read, size, letters, numbers):
    table = read(text(grid(*size, letters=letters, numbers=numbers)), plate="yes")
    assert_wells(table, ["value"], size[0] * size[1])
    assert (
        table.lines(np.arange(len(table))).tolist()
        == np.repeat(np.arange(size[0]) + 1 + numbers, size[1]).tolist()
    )


def layered(label_first=False):
    rows = [["", *[""] * label_first, *range(1, 13)]]
    for pair in zip(grid(numbers=False), grid(numbers=False, layer=1), strict=True):
        for (letter, *cells), label in zip(pair, (450, 570), strict=True):
            rows.append([letter, label, *cells] if label_first else [letter * (label == 450), *cells, label])
    return rows


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (text([["Run", 7], ["Gain", 2], [], *grid(corner="signal"), [], ["End"]]), ["signal"]),
        (text([["Luminescence"], *grid(corner="<>")], "\t"), ["Luminescence"]),
        (text(grid(), ";").replace(".", ","), ["value"]),
        (text(grid(), "  "), ["value"]),
        (text(grid(), " ").lstrip().replace("\n", "\n\n"), ["value"]),
        (text([["", "", *row, ""] for row in grid()]).lower(), ["value"]),
        (text([["OD"], *grid(letters=False, numbers=False), ["signed", "Ann"]]), ["OD"]),
        (text([*grid(corner="before"), *grid(corner="after", layer=1)]), ["before", "after"]),
        (text([["OD"], *grid(), [], ["GFP"], [], *grid(layer=1)]), ["OD", "GFP"]),
        (
            text([*a, "", *b] for a, b in zip(grid(corner="a"), grid(corner="b", layer=1), strict=True)),
            ["a", "b"],
        ),
        (text(layered()), ["450", "570"]),
        (text(layered(label_first=True)), ["450", "570"]),
        (text(zip(*grid(), strict=True)), ["value"]),
        (
            text(
                [lead, *row] for lead, row in zip(["Temp", 24.5, *[""] * 7], grid(letters=False), strict=True)
            ),
            ["value"],
        ),
    ],
)
def test_layouts_and_names(read, content, names):
    assert_wells(read(content, plate="yes"), names)


@pytest.mark.parametrize("field", [1, 5, 12])
def test_a_spoilt_column_number_loses_no_wells_in_silence(read, field):
    rows = grid()
    rows[0][field] = "?"
    table = read(text(rows), plate="yes")
    assert (len(table), len(table.reading.warnings)) == ((88, 1) if field == 12 else (96, 0))


def test_a_map_whose_numbers_start_late():
    rows = [
        ["well", "role", "dose"],
        *([f"A{n}", "3 mM salt", ""] for n in range(1, 13)),
        ["B1", "drug", 2.5],
    ]
    for lines in ([["By", "Ann", "Lee"], [], *rows], [*rows[:2], [], *rows[2:]]):
        table = read_map(text(lines).encode(), "map")
        assert (len(table), table.column("dose").text(12)) == (13, "2.5")


def test_a_part_of_a_plate_keeps_its_wells(read):
    rows = grid()
    table = read(text([row[0], *row[3:7]] for row in (rows[0], *rows[2:5])), plate="yes")
    assert_wells(table, ["value"], 12)
    assert (table.columns[0].text(0), table.columns[0].text(11)) == ("B3", "D6")


def test_each_sheet_is_a_plate(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for sheet in (book.active, book.create_sheet("day 2")):
        for row in [["Reader"], [], [], *grid(corner="OD")]:
            sheet.append([None, *row])
    book.save(file)
    assert_wells(read(file.getvalue(), plate="yes", table="day 2"), ["OD"])


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        (grid(), 8),
        (grid(corner="signal"), 8),
        (grid(letters=False), 8),
        (grid(letters=False, numbers=False), 8),
        (layered(), 16),
        ([["Heat:", 22.4, *[""] * 12], ["Heat:", 22.5, *[""] * 12], [], *(["", *row] for row in grid())], 8),
    ],
)
def test_a_grid_suggests_the_option_and_its_numbers_are_no_row(read, rows, count):
    table = read(text(rows))
    assert len(table) == count
    assert "--plate" in table.reading.advice


def test_what_is_no_plate_is_refused_and_what_is_left_is_named(read):
    with pytest.raises(InputError, match="--plate"):
        read(text([["x", "y"], *([row, row * row] for row in range(9))]), plate="yes")
    with pytest.raises(InputError, match="line 3"):
        read(text([row[: 5 if row[0] == "B" else None] for row in grid()], " "), plate="yes")
    assert "line 11" in read(text([*grid(), [], ["Mean", *[0.25] * 12]]), plate="yes").reading.warnings[0]


@pytest.mark.parametrize("separator", ",;\t")
def test_a_map_is_grids_or_a_table_and_needs_no_number(separator):
    roles = [
        ["role", 1, 2, 3],
        ["A", "blank", "A", "Total"],
        ["B", "", "sample, diluted".replace(separator, ""), "B"],
    ]
    steps = [["step", 1, 2, 3], ["A", 1, 2, 3], ["B", 1, 2, 3]]
    table = read_map(text([*roles, [], *steps], separator).encode(), "map")
    assert [table.column("role").text(row) for row in (0, 1, 2, 3, 5)] == ["blank", "A", "Total", "", "B"]
    assert table.column("step").values.tolist() == [1, 2, 3, 1, 2, 3]
    assert len(read_map(text(roles, separator).encode(), "map")) == 6
    for last in ("wild type", 5):
        listed = [["Map"], ["well", "strain", "also"], ["A01", "a", last], ["A02", "b", last]]
        table = read_map(text(listed, separator).encode(), "map")
        assert (table.column("strain").levels, table.reading.is_plate) == (("a", "b"), False)


@pytest.mark.parametrize(
    ("header", "count"), [("t,A1,A2,B1", 3), ("t,5 nM,1 uM,2 uM", 3), ("t,rep1,rep2,rep3", 3), ("t,a,b,c", 0)]
)
def test_the_columns_that_make_a_table_wide(read, header, count):
    assert len(alike_columns(read(f"{header}\n1,2,3,4\n2,3,5,7\n3,1,1,9\n"))) == count
