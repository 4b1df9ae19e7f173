"""Headers that are numbers, such as years, wavelengths or a plate's columns: they look like a row."""

import re
from collections.abc import Sequence

from handfit.data.layout.header_lines import Header, doubt_about_numbers
from handfit.data.notes import quoted, toss_up
from handfit.data.spelling.cells import BLANK, NUMBER, WORD, Line
from handfit.data.spelling.numerals import numeral

_CORNER_THEN_NUMBERS = re.compile(f"([{WORD}{BLANK}]*)({NUMBER}{{2,}}){BLANK}*")
_COUNT_BEYOND_CHANCE = 6


def counts_fields(rows: Sequence[Line]) -> bool:
    """Whether the first row is '0,1,2' over numbers that all have a point, as pandas writes an array."""
    first, *others = rows
    is_count = not first.loose and first.cells == [str(index) for index in range(len(first.cells))]
    return is_count and len(others) > 2 and all("." in cell for row in others for cell in row.cells)


def numbers_columns(line: Line) -> bool:
    """Whether it holds 1 to 6 or more after a corner, and nothing else."""
    match = _CORNER_THEN_NUMBERS.fullmatch(line.kinds) if line.kinds[:1] != NUMBER else None
    numbers = line.cells[slice(*match.span(2))] if match else []
    return len(numbers) >= _COUNT_BEYOND_CHANCE and numbers == [str(at + 1) for at in range(len(numbers))]


def numeric_header(rows: Sequence[Line], only_if_certain: bool = False) -> Header | None:
    """The first of a table's opening rows, if it names the columns. It carries any doubt about that."""
    first, *others = rows
    header = Header(first.cells, lines={first.number: first})
    if _is_beyond_doubt(rows):
        return header
    match = _CORNER_THEN_NUMBERS.fullmatch(first.kinds)
    if len(rows) < 3 or not match or only_if_certain:
        return None
    corner, fields = match[1], slice(*match.span(2))
    cells, below = first.cells[fields], [row.cells[fields] for row in others]
    numbers = _numbers(cells)
    is_ordered = len(set(numbers)) == len(numbers) and numbers in (sorted(numbers), sorted(numbers)[::-1])
    is_over_labels = all(row.kinds[len(corner) - 1 : len(corner)].strip(BLANK) for row in others)
    has_blank_corner = corner.endswith(BLANK) and is_over_labels
    stands_out = bool(corner) and len(cells) > 2 and _are_whole(cells) and not any(map(_are_whole, below))
    # As names, 1, 2, 3 would take the place of the positions that users give, so they are never assumed.
    least = 3 if corner else _COUNT_BEYOND_CHANCE
    counts_up = len(cells) >= least and numbers == list(range(1, len(cells) + 1)) and cells != below[0]
    if is_ordered and (has_blank_corner or stands_out) and not counts_up:
        return header._replace(doubt=doubt_about_numbers(first), is_inferred=True)
    if counts_up or (has_blank_corner and WORD not in corner):
        doubt = f"Line {first.number} ({quoted(first.text)}) could be the header or a row"
        refusal = toss_up(doubt, "header", str(first.number), "none")
        return header._replace(refusal=refusal, is_inferred=True)
    return None


def _is_beyond_doubt(rows: Sequence[Line]) -> bool:
    """'country,1990,2000', or ',1,2,3' over labelled rows."""
    if len(rows[0].cells) > 2 and counts_fields(rows):
        return True
    if len(rows) < 3 or not re.fullmatch(f"[{WORD}_]+{NUMBER}{{2,}}_*", rows[0].kinds):
        return False

    def counts(row: Line) -> bool:
        cells = [cell for cell in row.cells[rows[0].kinds.index(NUMBER) :] if cell]
        numbers = [int(cell) for cell in cells if len(cell) < 6 and cell.isdecimal()]
        if not numbers or len(numbers) < len(cells) or numbers != sorted(set(numbers)):
            return False
        return 1800 <= numbers[0] <= numbers[-1] <= 2200 or (not row.cells[0] and bool(rows[1].cells[0]))

    return counts(rows[0]) and not any(map(counts, rows[1:]))


def _numbers(cells: Sequence[str]) -> list[float]:
    return [each.value() or 0.0 for each in map(numeral, cells) if each]


def _are_whole(cells: Sequence[str]) -> bool:
    return all(cell.isdecimal() for cell in cells)
