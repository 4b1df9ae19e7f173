"""Finds the grids of a plate among rows of cells: by column numbers, row letters, or size."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from string import ascii_uppercase
from typing import NamedTuple

from handfit.data.spelling.numerals import numeral

CellRows = Sequence[Sequence[str]]
Well = tuple[int, int]  # its row and column, from 0
CellPlace = tuple[int, int]  # a cell's row and field, from 0

_HEIGHTS = {3: 2, 4: 3, 6: 4, 8: 6, 12: 8, 24: 16, 48: 32}  # by width, for 6 to 1,536 wells
_LETTERS = [*ascii_uppercase, *(f"A{letter}" for letter in "ABCDEF")]
_ROW_OF = {letter: row for row, letter in enumerate(_LETTERS)}
_WELL = re.compile(r"([A-Z]{1,2})0*([1-9][0-9]?)")
_COLUMNS = range(1, max(_HEIGHTS) + 1)
_FEWEST_WELLS = 6


class WellGrid(NamedTuple):
    """One reading or label for each well."""

    places: dict[Well, CellPlace]
    name: str = ""
    header: int | None = None  # the row of its column numbers
    has_letters: bool = False

    @property
    def rows(self) -> list[int]:
        return sorted({row for row, _ in self.places.values()})

    @property
    def end(self) -> int:
        """The field after its last."""
        return max(field for _, field in self.places.values()) + 1

    @property
    def is_labelled(self) -> bool:
        return self.has_letters and self.header is not None

    def turned(self) -> "WellGrid":
        """One that was found among the columns of the cells, as it lies in their rows."""
        grid = self._replace(places={well: (field, row) for well, (row, field) in self.places.items()})
        return grid._replace(header=grid.rows[0] - 1)


def well_name(well: Well) -> str:
    return f"{_LETTERS[well[0]]}{well[1] + 1}"


def well_at(label: str) -> Well | None:
    """(0, 0) for A1, a1 and A01."""
    match = _WELL.fullmatch(label.strip().upper())
    is_well = match and match[1] in _ROW_OF and int(match[2]) <= max(_HEIGHTS)
    return (_ROW_OF[match[1]], int(match[2]) - 1) if match and is_well else None


def is_plate_size(height: int, width: int) -> bool:
    return _HEIGHTS.get(width) == height


def cell_at(rows: CellRows, row: int, field: int) -> str:
    return rows[row][field] if 0 <= row < len(rows) and 0 <= field < len(rows[row]) else ""


def labelled_grids(rows: CellRows) -> list[WellGrid]:
    """Those with column numbers or row letters, side by side or one under another."""
    grids: list[WellGrid] = []
    row = 0
    while row < len(rows):
        found = [grid for run in _number_runs(rows[row]) for grid in _under_numbers(rows, row, *run)]
        found = [grid for grid in found or _beside_letters(rows, row) if len(grid.places) >= _FEWEST_WELLS]
        grids += [grid._replace(name=grid.name or _title(rows, row)) for grid in found]
        row = max([row, *(grid.rows[-1] for grid in found)]) + 1
    return grids


def bare_grids(rows: CellRows, taken: set[int]) -> list[WellGrid]:
    """Each run of filled rows that has a plate's size, perhaps without the short lines that frame it."""
    grids = []
    for is_filled, group in groupby(range(len(rows)), lambda row: row not in taken and any(rows[row])):
        run = list(group)
        counts = [sum(map(bool, rows[row])) for row in run]
        half = max(counts) / 2
        long = [row for row, count in zip(run, counts, strict=True) if count > half]
        for block in (run, range(long[0], long[-1] + 1)) if is_filled else ():
            fields = [field for row in block[:50] for field, cell in enumerate(rows[row]) if cell]
            if is_plate_size(len(block), max(fields) - min(fields) + 1):
                places = _places(dict(enumerate(block)), range(min(fields), max(fields) + 1))
                grids.append(WellGrid(places, _title(rows, block[0])))
                break
    return grids


def _number_runs(cells: Sequence[str]) -> Iterator[tuple[range, int]]:
    """The fields of each run such as 1, 2, 3, and the plate's column that it starts at. It may have gaps."""
    by_offset: dict[int, list[int]] = {}
    for field, cell in enumerate(cells):
        number = numeral(cell)
        if number and not number.unit and (value := number.value()) in _COLUMNS:
            by_offset.setdefault(int(value or 0) - 1 - field, []).append(field)
    for offset, fields in by_offset.items():
        span = range(fields[0], fields[-1] + 1)
        if len(fields) > 1 and len(fields) >= 0.75 * len(span):
            yield span, span[0] + offset


def _under_numbers(rows: CellRows, header: int, fields: range, first_column: int) -> list[WellGrid]:
    top = header + 1 + (header + 1 < len(rows) and not any(rows[header + 1]))
    lacks_corner = fields[0] == 0 and _letter(rows, top, 0) == 0 and len(rows[top]) > len(rows[header])
    if lacks_corner:  # as R writes it, or between spaces
        fields = range(1, fields.stop + 1)
    nearby = range(fields[0] - 1, max(fields[0] - 3, -1), -1)
    side = next((field for field in nearby if _letter(rows, top, field) is not None), None)
    if side is not None and _letter(rows, header, side) != (_letter(rows, top, side) or 0) - 1:
        corner = "" if lacks_corner else cell_at(rows, header, side)
        if first_column == fields[0] - side - 1:  # the first number is missing, but its column is there
            fields, first_column = range(side + 1, fields.stop), 0
        grids = _lettered(rows, top, side, fields, first_column, corner)
        return [grid._replace(header=header) for grid in grids]
    # Without letters, only a whole plate is certain. Its rows may be blank.
    lines = range(header + 1, header + 1 + _HEIGHTS.get(len(fields), 0))
    filled = [sum(bool(cell_at(rows, row, field)) for field in fields) for row in (*lines, lines.stop)]
    goes_on = filled[-1] == len(fields) and (fields, 0) not in _number_runs(rows[lines.stop])
    if first_column or not any(filled[:-1]) or goes_on or lines.stop > len(rows):
        return []
    has_corner = not any(cell_at(rows, row, fields[0] - 1) for row in lines)
    corner = cell_at(rows, header, fields[0] - 1) if has_corner else ""
    return [WellGrid(_places(dict(enumerate(lines)), fields), corner, header)]


def _beside_letters(rows: CellRows, top: int) -> list[WellGrid]:
    """Without numbers, only a whole plate is certain. One more field may hold a label."""
    side = next((field for field, cell in enumerate(rows[top]) if cell), 0)
    if _letter(rows, top, side) != 0:
        return []
    lettered = _letter_rows(rows, top, side)
    width = max(field for row in lettered.values() for field, cell in enumerate(rows[row[0]]) if cell) - side
    width = next((each for each in (width, width - 1) if is_plate_size(len(lettered), each)), 0)
    return _lettered(rows, top, side, range(side + 1, side + 1 + width), 0, "") if width else []


def _lettered(
    rows: CellRows, top: int, side: int, fields: range, first_column: int, corner: str
) -> list[WellGrid]:
    """A letter may have several rows, as for two wavelengths. Each makes a grid, named by its label."""
    layers: dict[int, dict[int, int]] = {}
    for letter, own in _letter_rows(rows, top, side).items():
        for row in own:
            layers.setdefault(row - own[0], {})[letter] = row
    corner = corner if any(map(str.isalnum, corner)) else ""
    grids = []
    for layer in layers.values():
        beside = [
            {cell_at(rows, row, field) for row in layer.values()}
            for field in (*range(side + 1, fields[0]), fields.stop)
        ]
        label = next((min(cells) for cells in beside if len(cells) == 1 and "" not in cells), "")
        name = (corner or label) if len(layers) == 1 else (label or corner)
        grids.append(WellGrid(_places(layer, fields, first_column), name, has_letters=True))
    return grids


def _letter_rows(rows: CellRows, top: int, side: int) -> dict[int, list[int]]:
    """The rows of each letter, for as long as the letters rise."""
    found: dict[int, list[int]] = {}
    last, after_gap = -1, False
    for row in range(top, len(rows)):
        letter, cells = _letter(rows, row, side), rows[row]
        if not any(cells):
            after_gap = True
            continue
        depth = max((own[-1] - own[0] for each, own in found.items() if each != last), default=None)
        is_too_deep = after_gap if depth is None else row - found[last][0] > depth
        if letter is not None and letter > last and (letter == last + 1 or not after_gap):
            found[last := letter] = [row]
        elif is_too_deep or (letter != last and cell_at(rows, row, side)):
            break
        else:
            found[last].append(row)
        after_gap = False
    return found


def _letter(rows: CellRows, row: int, field: int) -> int | None:
    return _ROW_OF.get(cell_at(rows, row, field).upper())


def _places(lines: dict[int, int], fields: range, first_column: int = 0) -> dict[Well, CellPlace]:
    """`lines` has the row of cells for each row of the plate."""
    columns = list(enumerate(fields, first_column))
    return {(letter, column): (row, field) for letter, row in lines.items() for column, field in columns}


def _title(rows: CellRows, top: int) -> str:
    """A cell alone on the line above, or on the one before a blank line."""
    above = next((cells for cells in reversed(rows[max(top - 2, 0) : top]) if any(cells)), ())
    filled = [cell for cell in above if cell]
    return filled[0].strip("#: ") if len(filled) == 1 else ""
