"""Plates, as a row for each well, and maps: tables that may hold nothing but labels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from statistics import mode

from handfit.data import limits
from handfit.data.columns.body import Body
from handfit.data.formats.grids import sheet_lines, with_sheet_notes
from handfit.data.formats.streams import decoded
from handfit.data.formats.text_file import text_lines
from handfit.data.found import Found, NoTable, RawLine
from handfit.data.layout.dialect import Dialect
from handfit.data.layout.sniff import judge_dialect
from handfit.data.layout.wells import WellGrid, bare_grids, cell_at, labelled_grids, well_name
from handfit.data.notes import Notes, Tally
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import BLANK, NUMBER, Line, count_values, kind_of
from handfit.errors import InputError
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.text import counted, inert

_SEPARATORS = ("\t", ";", ",", "|", "wide-spaces", "spaces")
_RAW_LINES = 200


def read_plates(
    data: bytes, options: ReadOptions, progress: Progress, is_workbook: bool, needs_letters: bool = False
) -> list[Found]:
    """One table for a text, or one for each sheet."""
    _check_size(data)
    if is_workbook:
        sheets = [
            (sheet, _plate(list(lines), Dialect(""), options, needs_letters))
            for sheet, lines in sheet_lines(data, options)
        ]
        tables = [with_sheet_notes(sheet, replace(each, title=sheet.title)) for sheet, each in sheets if each]
    else:
        readings = (
            _plate(lines, dialect, options, needs_letters)
            for dialect, lines in _cuts(data, options, progress)
        )
        tables = sorted(filter(None, readings), key=lambda each: -each.weight)[:1]
    if not tables:
        raise NoTable(
            "It holds no grid: column numbers over rows A, B, C, or a whole plate of 6 to 1,536 wells. "
            f"Leave out {remedy('plate')}, or say where the grid is with {remedy('lines')}."
        )
    return tables


def read_labels(data: bytes, options: ReadOptions, progress: Progress, is_workbook: bool) -> list[Found]:
    """A map that lists its keys. It may have no numbers to find it by, so it is found by its width."""
    _check_size(data)
    if is_workbook:
        parts = [(sheet.title, Dialect(""), list(lines)) for sheet, lines in sheet_lines(data, options)]
    else:
        parts = [("", *each) for each in _cuts(data, options, progress)]
    tables = []
    for title, dialect, lines in parts:
        content = [line for line in lines if line.is_content and not line.text.startswith("sep=")]
        rows = [line for line in content if len(line.cells) > 1]
        if 2 * len(rows) > len(content) and len(rows := rows[_header_at(rows) :]) > 1:
            body = Body(rows[0].cells, replace(options, totals="keep"), dialect.separator)
            for line in rows[1:]:
                body.add_row(line.number, line.cells)
            tables.append(Found(body, body.rows, title=title))
    return tables if is_workbook else tables[:1]


def _header_at(rows: Sequence[Line]) -> int:
    """The first line of the usual width, unless a gap parts it from a line that is more like names."""
    widths = [len(line.kinds.rstrip(BLANK)) for line in rows]
    usual = max(mode(widths or [0]), 2)
    wide = [at for at, line in enumerate(rows) if widths[at] >= usual and not line.cells[0].endswith(":")]
    uses = Counter(cell for line in rows for cell in line.cells)
    unbroken = (at for at in wide if at + 2 < len(rows) and rows[at + 2].number == rows[at].number + 2)
    at = next(unbroken, None)
    if at is not None and all(
        uses[cell] == 1 and not re.search(r"\d", cell) for cell in rows[at].cells if cell
    ):
        return at
    return wide[0] if wide else len(rows)


def _check_size(data: bytes) -> None:
    if len(data) > limits.MAX_PLATE_BYTES:
        raise NoTable(
            f"It is over the limit of {limits.MAX_PLATE_BYTES / 1e6:g} MB for a plate or a map. Split it."
        )


def _cuts(data: bytes, options: ReadOptions, progress: Progress) -> Iterator[tuple[Dialect, list[Line]]]:
    """Each likely way to cut the text. A map has no numbers to judge its separator by."""
    text = decoded(data, options.encoding)
    texts = text_lines(text.encode())
    judged = judge_dialect(texts, replace(options, header=""))
    most_used = sorted(_SEPARATORS[:4], key=lambda mark: -sum(mark in line for line in texts))
    marks = [*(mark for mark in most_used if mark in text), *_SEPARATORS[4:]]
    dialects = (
        [judged] if options.separator else [*(Dialect(mark, judged.comment_marks) for mark in marks), judged]
    )
    for index, dialect in enumerate(dict.fromkeys([judged] * judged.wrapped + dialects)):
        progress(index / len(dialects))
        yield dialect, dialect.lines(texts, 1)


def _plate(
    lines: Sequence[Line], dialect: Dialect, options: ReadOptions, needs_letters: bool
) -> Found | None:
    wanted = options.line_range()
    lines = [line for line in lines if line.number in wanted]
    if len(lines) > 3 and not any(line.text.strip() for line in lines[1::2]):  # it is double-spaced
        lines = lines[::2]
    rows = [[line.text.strip()] if line.comment else line.cells for line in lines]
    grids = [] if options.transpose == "yes" else _grids(rows)
    if not any(grid.has_letters for grid in grids) and options.transpose != "no":  # letters across the top
        turned = [list(cells) for cells in zip_longest(*rows, fillvalue="")]
        found = (
            _grids(turned)
            if options.transpose
            else [each for each in labelled_grids(turned) if each.has_letters and each.header is not None]
        )
        if found:
            grids = [
                replace(
                    each,
                    places={well: place[::-1] for well, place in each.places.items()},
                    header=min(field for _, field in each.places.values()) - 1,
                )
                for each in found
            ]
    if not grids or (
        needs_letters and not any(grid.has_letters and grid.header is not None for grid in grids)
    ):
        return None
    limits.check_shape(1, len(grids) + 1)
    names = ["well", *(grid.name or "value" for grid in grids)]
    body = Body(names, replace(options, totals="keep"), dialect.separator)
    for well in sorted({well for grid in grids for well in grid.places}):
        places = [grid.places.get(well) for grid in grids]
        line = lines[next(filter(None, places))[0]]
        body.add_row(
            line.number, [well_name(well), *(cell_at(rows, *each) if each else "" for each in places)]
        )
    # A way of cutting that finds letters and numbers beats one that only finds a size.
    weight = sum(len(each.places) * (1 + each.has_letters + (each.header is not None)) for each in grids)
    first, last = (lines[end(row for grid in grids for row in grid.rows)].number for end in (min, max))
    return Found(body, weight, partial(_report, lines, grids, dialect), place=f"lines {first}-{last}")


def _grids(rows: Sequence[Sequence[str]]) -> list[WellGrid]:
    """A bare one counts if it is as large as any, since a few settings may have the size of a small plate."""
    labelled = labelled_grids(rows)
    bare = bare_grids(
        rows, {row for grid in labelled for row in (*grid.rows, grid.header) if row is not None}
    )
    largest = max((len(grid.places) for grid in (*labelled, *bare)), default=0)
    return sorted(
        [*labelled, *(each for each in bare if len(each.places) == largest)], key=lambda each: each.rows[0]
    )


def _beside(lines: Sequence[Line], grids: Sequence[WellGrid]) -> list[Line]:
    """The lines on which numbers go on after a grid. One that is the same throughout is its label."""
    taken = {place for grid in grids for place in grid.places.values()}
    rows = [line.cells for line in lines]
    found: set[int] = set()
    for grid in grids:
        after = max(field for _, field in grid.places.values()) + 1
        cells = {row: cell_at(rows, row, after) for row in grid.rows if (row, after) not in taken}
        numbers = {row: cell for row, cell in cells.items() if kind_of(cell) == NUMBER}
        if len(set(numbers.values())) > 1:
            found |= numbers.keys()
    return [lines[row] for row in sorted(found)]


def _report(
    lines: Sequence[Line], grids: Sequence[WellGrid], dialect: Dialect, notes: Notes
) -> list[RawLine]:
    notes.judge("plate", f"wells of {counted(len(grids), 'grid')}", in_summary=True)
    if dialect.separator:
        notes.judge("separator", dialect.description, in_summary=True)
    roles = {grid.header: "header" for grid in grids} | {row: "data" for grid in grids for row in grid.rows}
    for grid in grids:
        width = max(field for _, field in grid.places.values()) + 1
        if short := [
            lines[row] for row in grid.rows if lines[row].loose and 1 < len(lines[row].cells) < width
        ]:
            raise InputError(
                f"Spaces do not show which wells are blank on {Tally().add(*short)}. Write NA in them."
            )
    least = min(len({column for _, column in grid.places}) for grid in grids)
    others = [
        line for row, line in enumerate(lines) if row not in roles and count_values(line.kinds) >= least
    ]
    if others:
        notes.warn(
            f"Left out for being in no grid: {Tally().add(*others)}. To read them, use {remedy('lines')}."
        )
    if beside := _beside(lines, grids):
        notes.warn(f"Left out for standing under no column number: cells of {Tally().add(*beside)}.")
    shown = enumerate(lines[:_RAW_LINES])
    return [
        (line.number, inert(line.text[:400].expandtabs()), roles.get(row, "skipped")) for row, line in shown
    ]
