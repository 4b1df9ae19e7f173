"""Finds the names and units of a table's columns in the lines above its rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from handfit.data.layout.name_rows import FirstRows, NameRow
from handfit.data.layout.shape import LineMatch, Shape
from handfit.data.notes import guessed, quoted
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import BLANK, MEASURE, NUMBER, VALUES, WORD, Line, kind_of, says_nothing
from handfit.data.spelling.names import split_unit
from handfit.data.spelling.unit_symbols import is_unit

_MOST_ROWS = 4
_MOST_LINES_BETWEEN = 4
_GRACE_LABEL = re.compile(r'@\s*(?:([xy])axis\s+label|s(\d+)\s+legend|legend\s+string\s+(\d+))\s+"(.*)"')
_GRACE_MARKUP = re.compile(r"\\[sN]|\\f\{[^{}]*\}")
_NUMBERED = re.compile(r"(\D{0,20}?)(\d{1,3})(?:[.):=]\s*|\s+[-:=]?\s*)([^\W\d].*)")
_LONGEST_LISTED_NAME = 60
_NAME_FIRST = ("wn", "wu")
_SETTING = (*_NAME_FIRST, "nw", "uw")  # a name and its value, either way round
_NO_UNIT = ("", "-", "--", "–", "1", "#")


class Header(NamedTuple):
    """Empty for a table that has none."""

    names: Sequence[str] = ()
    units: Sequence[str] = ()
    aliases: Sequence[tuple[str, ...]] = ()
    lines: Mapping[int, Line] = {}
    row_names: bool = False
    doubt: str = ""
    refusal: str = ""
    """As those of its `NameRow`."""
    is_inferred: bool = False
    """Its numbers could as well be a row."""


def find_header(above: Sequence[Line], start: FirstRows) -> Header:
    width = start.shape.width
    if header := _grace_header(above, width):
        return header
    for line in takewhile(lambda line: not line.is_content or "=" in line.text, reversed(above)):
        if declared := start.declared(line):
            return Header(declared.cells, lines={line.number: line})
    if start.dialect.labels:
        return Header(start.dialect.labels)
    header = _header_in_rows(above, start)
    is_adjacent = bool(above) and above[-1].number in header.lines and not header.doubt
    if is_adjacent or sum(map(bool, header.names)) == width:
        return header
    if listed := _listed_names(above, width):
        return Header(list(listed), lines={line.number: line for line in listed.values()})
    return header if header.lines else Header(_names_before_values(start.rows))


def _header_in_rows(above: Sequence[Line], start: FirstRows) -> Header:
    shape, is_of_3 = start.shape, start.options.has_rules_of_3
    rows: list[NameRow] = []
    between: list[Line] = []
    for index in reversed(range(len(above))):
        line, previous = above[index], above[index - 1] if index else None
        row = start.align(line) if line.cells else None
        # Names that neither match the rows in number nor stand directly over them are a setting.
        is_setting = row and row.doubt and any(each.kinds == WORD and each.is_content for each in between)
        is_listed = is_of_3 and line.kinds in _SETTING and any(each.kinds == line.kinds for each in between)
        if row and not rows and (is_setting or is_listed or _is_title(row, previous, shape)):
            row = None
        if is_of_3 and row and rows and any(row.cells[max(shape.width, len(rows[-1].cells)) :]):
            break  # the names of a wider table
        if row and _holds_names(row, start, previous):
            rows.insert(0, row)
        elif rows:
            break
        elif line.cells:
            between.append(line)
            if len(between) > _MOST_LINES_BETWEEN or not _may_follow_a_header(line, shape):
                break
        if len(rows) == _MOST_ROWS:
            break
    if not rows and above and _names_like_flags(above[-1], shape):
        rows = [NameRow(above[-1], above[-1].cells)]
    header = _combine(rows, start.options, join_all=False) if rows else Header()
    named = sum(kind in VALUES for name, kind in zip(header.names, shape.kinds, strict=False) if name)
    return header if 2 * named >= len(shape.value_columns) else Header()


def given_header(given: Sequence[Line], below: Sequence[Line], start: FirstRows) -> Header:
    """The header in the lines that the user named, and in a row of units under them."""

    def as_it_stands(line: Line) -> NameRow:
        """Spaces do not show a blank corner."""
        words = line.text.split()
        lacks_corner = start.dialect.is_spaced and len(words) == start.shape.used_width - 1
        return NameRow(line, ["", *words] if lacks_corner and start.options.has_rules_of_3 else line.cells)

    rows = [start.align(line) or as_it_stands(line) for line in given if line.cells]
    units = start.align(below[0]) if below and below[0].cells else None
    if rows and units and _holds_units(units):
        rows.append(units)
    return _combine(rows, start.options, join_all=True) if rows else Header()


def _is_title(row: NameRow, previous: Line | None, shape: Shape) -> bool:
    """One cell that can be cut into names, under a line of names that needs no such help."""
    if not previous or not previous.is_content or previous.loose or not row.line.is_content:
        return False
    width = shape.used_width
    return len(row.line.cells) == 1 < width and previous.kinds.rstrip(BLANK) == WORD * width


def _holds_names(row: NameRow, start: FirstRows, previous: Line | None) -> bool:
    shape, setting = start.shape, _SETTING if start.options.has_rules_of_3 else _NAME_FIRST
    kinds = "".join(map(kind_of, row.cells))
    filled = [cell for cell in row.cells if cell]
    if not filled or (len(filled) == 1 < shape.used_width and row.cells[0]):
        return False  # a title
    if len(filled) == 2 and filled[0].endswith((":", "=")):
        return False
    if NUMBER in kinds and len(filled) == 2 and previous and previous.kinds.strip("_") in setting:
        return False  # the last of a list of settings
    return shape.could_name(kinds) or (not row.line.comment and _holds_units(row))


def _names_like_flags(line: Line, shape: Shape) -> bool:
    """With no header above it, 'sample,error' is the header, not a row whose reading failed."""
    is_whole = line.is_content and shape.match(line) is LineMatch.EMPTY
    return is_whole and not any(says_nothing(line.cells[index]) for index in shape.value_columns)


def _may_follow_a_header(line: Line, shape: Shape) -> bool:
    """A comment, a marker such as [Data], or a spoilt first row."""
    is_marker = len(line.kinds.strip(BLANK)) == 1
    if line.comment or is_marker or shape.match(line) in (LineMatch.EMPTY, LineMatch.SHORT):
        return True
    return line.is_mostly_values and (line.kinds[0] in VALUES or line.kinds[0] == shape.kinds[0])


def _holds_units(row: NameRow, share: float = 0.5) -> bool:
    cells = [cell for cell in row.cells if cell not in _NO_UNIT]
    units = sum(is_unit(cell) or not split_unit(cell)[0] for cell in cells)
    dashed = "-" in row.cells and units > 0
    return bool(cells) and (units > share * len(cells) or dashed)


def _combine(rows: Sequence[NameRow], options: ReadOptions, join_all: bool) -> Header:
    """The lowest row of names counts. Those above it only fill its gaps, as they may be a preamble."""
    at = _place_of_units(rows)
    width = max(len(row.cells) for row in rows)
    rows = [row._replace(cells=[*row.cells, *[""] * (width - len(row.cells))]) for row in rows]
    lowest, unit_cells = rows[at - 1], rows[at].cells if at < len(rows) else [""] * width
    upper = rows[: at - 1]
    if not join_all:
        upper = [row for row in upper if not set(row.line.kinds) & (set(VALUES) - {MEASURE})][-1:]
    over = [" ".join(filter(None, parts)) for parts in zip(*(row.cells for row in upper), strict=True)]
    names = _joined(over, lowest.cells, join_all) if upper else lowest.cells
    if options.has_rules_of_3_1 and upper and names != lowest.cells:  # so the upper row is no preamble
        names = [names[0] or over[0], *names[1:]]
    used = rows[at - 1 :] if names == lowest.cells else [*upper, *rows[at - 1 :]]
    aliases = [
        tuple(filter(None, (low, high, f"{high} {low}", f"{low} {unit}", unit)))
        for high, low, unit in zip(over or [""] * width, lowest.cells, unit_cells, strict=True)
    ]
    return Header(
        names,
        units=[_unit_in(cell) for cell in unit_cells],
        aliases=aliases if len(rows) > 1 else (),
        lines={row.line.number: row.line for row in used},
        row_names=lowest.row_names,
        doubt=lowest.doubt or ("" if join_all else _could_be_data(lowest)),
        refusal=lowest.refusal,
    )


def _unit_in(cell: str) -> str:
    stem, bracketed = split_unit(cell)
    return "" if cell in _NO_UNIT else cell if stem else bracketed


def _place_of_units(rows: Sequence[NameRow]) -> int:
    """The index of the row of units, or one past the end. It needs a row of names above it."""
    for at in range(len(rows) - 1, 0, -1):
        # Loggers put a sparse row such as ',,Avg,Max' under the units, and that is no row of names.
        is_over_sparse_row = at == len(rows) - 2 and not rows[-1].cells[0] and all(rows[at - 1].cells)
        if _holds_units(rows[at], 0 if is_over_sparse_row else 0.5):
            return at
    return len(rows)


def _joined(upper: Sequence[str], lower: Sequence[str], join_all: bool) -> list[str]:
    only_upper = [high for high, low in zip(upper, lower, strict=True) if high and not low]
    if join_all or len(only_upper) > 1:
        return [f"{high} {low}".strip() for high, low in zip(upper, lower, strict=True)]
    names, group, uses = [], "", Counter(lower)
    for index, (high, low) in enumerate(zip(upper, lower, strict=True)):
        group = high or group  # a merged cell is written over the first of its columns
        names.append(f"{group} {low}".strip() if low and uses[low] > 1 else low or (high if index else ""))
    return names


def _could_be_data(row: NameRow) -> str:
    has_fraction = any(kind_of(cell) == NUMBER and not cell.isdecimal() for cell in row.cells)
    return doubt_about_numbers(row.line) if has_fraction and not row.line.kinds.startswith(2 * WORD) else ""


def doubt_about_numbers(line: Line) -> str:
    what = f"Line {line.number} ({quoted(line.text)}) was read as the header although it holds numbers"
    return guessed(what, "header", "none")


def _grace_header(above: Sequence[Line], width: int) -> Header | None:
    """Names from the axis labels and legends that Grace files (.xvg, .agr) carry in lines starting with @."""
    names, units, lines, y_label = [""] * width, [""] * width, {}, ""
    for line in above:
        if line.comment and (match := _GRACE_LABEL.match(line.text.strip())):
            axis, series, old_series, label = match.groups()
            label = _GRACE_MARKUP.sub("", label.replace(r"\S", "^"))
            lines[line.number] = line
            if axis == "y":
                y_label = label
            elif (index := 0 if axis else int((series or old_series)[:9]) + 1) < width:
                names[index] = label
    stem, unit = split_unit(y_label)
    for index in range(1, width):
        if not names[index] and stem:
            names[index] = y_label
        units[index] = "" if "), (" in y_label else unit
    return Header(names, units, lines=lines) if lines else None


def _names_before_values(rows: Sequence[Line]) -> list[str]:
    """From rows such as 'Time: 1 Temp: 21.5', where a label is a field of its own."""
    first = rows[0]
    names = [""] * len(first.cells)
    for index, label in enumerate(first.cells[:-1]):
        is_label = label.endswith((":", "=")) and first.kinds[index + 1] in VALUES
        if is_label and len(rows) > 1 and all(row.cells[index : index + 1] == [label] for row in rows):
            names[index + 1] = label[:-1] or (first.cells[index - 1] if index else "")
    return names


def _listed_names(above: Sequence[Line], width: int) -> dict[str, Line]:
    """Names given one to a line and numbered from 1 to `width`, as in 'Sig1 Time' or '# Column 1: time'."""
    names: dict[str, Line] = {}
    lead = ""
    for line in above:
        match = _NUMBERED.fullmatch(line.text.strip())
        if match and match[1] == lead and int(match[2]) == len(names) + 1:
            names[match[3]] = line
        elif len(names) == width:
            break
        elif match and int(match[2]) == 1:
            lead, names = match[1], {match[3]: line}
        else:
            names = {}
    is_sound = len(names) == width > 1 and max(map(len, names)) <= _LONGEST_LISTED_NAME
    return names if is_sound else {}
