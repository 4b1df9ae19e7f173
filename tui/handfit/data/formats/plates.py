"""Plates, as a row for each well, and maps: tables that may hold nothing but labels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest
from statistics import mode
from typing import TYPE_CHECKING

from handfit.data import limits
from handfit.data.columns.body import Body
from handfit.data.formats.grids import sheet_lines, with_sheet_notes
from handfit.data.formats.streams import decoded_lines
from handfit.data.found import FoundTable, NoTable, RawLine, raw_line
from handfit.data.layout.dialect import Dialect
from handfit.data.layout.sniff import judge_dialect
from handfit.data.layout.wells import WellGrid, bare_grids, cell_at, labelled_grids, well_name
from handfit.data.notes import Notes, Tally
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import BLANK, NUMBER, Line, count_values, kind_of
from handfit.errors import InputError
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.text import counted

if TYPE_CHECKING:
    from handfit.data.formats.sheets import Sheet

_SEPARATORS = "\t;,|"
_RAW_LINES = 200
_CONDITION = re.compile(r"(?i)(actual )?(temperature|date|(start )?time)\s*:")  # of the run, and no title


def read_plates(
    data: bytes, options: ReadOptions, progress: Progress, is_workbook: bool, needs_letters: bool = False
) -> list[FoundTable]:
    """One table for a text, or one for each sheet."""
    tables = []
    for sheet, dialect, lines in _cuts(data, options, progress, is_workbook):
        if found := _plate(lines, dialect, options, needs_letters, sheet):
            tables.append(with_sheet_notes(sheet, replace(found, title=sheet.title)) if sheet else found)
    if not tables:
        raise NoTable(
            "It holds no grid: column numbers over rows A, B, C, or a whole plate of 6 to 1,536 wells. "
            f"Leave out {remedy('plate')}, or say where the grid is with {remedy('lines')}."
        )
    return tables if is_workbook else [max(tables, key=lambda each: each.weight)]


def read_labels(data: bytes, options: ReadOptions, progress: Progress, is_workbook: bool) -> list[FoundTable]:
    """A map that lists its keys. It may have no numbers to find it by, so it is found by its width."""
    tables = []
    for sheet, dialect, lines in _cuts(data, options, progress, is_workbook):
        content = [line for line in lines if line.is_content and not line.text.startswith("sep=")]
        rows = [line for line in content if len(line.cells) > 1]
        if 2 * len(rows) > len(content) and len(rows := rows[_header_at(rows) :]) > 1:
            body = Body(rows[0].cells, replace(options, totals="keep"), dialect.separator)
            whole = _unmerged(lines, sheet)
            for line in rows[1:]:
                body.add_row(line.number, whole[line.number])
            tables.append(FoundTable(body, body.rows, title=sheet.title if sheet else ""))
    return tables if is_workbook else tables[:1]


def _unmerged(lines: Sequence[Line], sheet: "Sheet | None") -> dict[int, list[str]]:
    """The cells of each line, with a merged one in every place that it covers. Titles are found without."""
    cells = {line.number: list(line.cells) for line in lines}
    for rows, columns in sheet.merged if sheet else ():
        text = cell_at([cells.get(rows.start + 1, [])], 0, columns.start)
        for own in (cells.get(row + 1, []) for row in rows[: len(lines)] if text):
            own[columns.start : columns.stop] = [text] * len(own[columns.start : columns.stop])
    return cells


def _header_at(rows: Sequence[Line]) -> int:
    """The first line of the usual width, unless a gap parts it from a line that is more like names."""
    widths = [len(line.kinds.rstrip(BLANK)) for line in rows]
    usual = max(mode(widths or [0]), 2)
    wide = [at for at, line in enumerate(rows) if widths[at] >= usual and not line.cells[0].endswith(":")]
    uses = Counter(cell for line in rows for cell in line.cells)
    unbroken = (at for at in wide if at + 2 < len(rows) and rows[at + 2].number == rows[at].number + 2)
    for at in islice(unbroken, 1):
        if all(uses[cell] == 1 and not re.search(r"\d", cell) for cell in rows[at].cells if cell):
            return at
    return wide[0] if wide else len(rows)


def _cuts(
    data: bytes, options: ReadOptions, progress: Progress, is_workbook: bool
) -> Iterator[tuple["Sheet | None", Dialect, list[Line]]]:
    """Each sheet, or each likely way to cut a text. A map has no numbers to judge its separator by."""
    if len(data) > limits.MAX_PLATE_BYTES:
        limit = f"{limits.MAX_PLATE_BYTES / 1e6:g} MB"
        raise NoTable(f"It is over the limit of {limit} for a plate or a map. Split it.")
    if is_workbook:
        yield from ((sheet, Dialect(""), list(lines)) for sheet, lines in sheet_lines(data, options))
        return
    texts = decoded_lines(data, options.encoding)
    judged = judge_dialect(texts, replace(options, header=""))
    uses = Counter(mark for mark in _SEPARATORS for text in texts if mark in text)
    marks = [] if options.separator else [*dict(uses.most_common()), "wide-spaces", "spaces"]
    others = [Dialect(mark, judged.comment_marks) for mark in marks]
    dialects = dict.fromkeys([judged, *others] if judged.wrapped else [*others, judged])
    for index, dialect in enumerate(dialects):
        progress(index / len(dialects))
        yield None, dialect, dialect.lines(texts, 1)


def _plate(
    every: Sequence[Line], dialect: Dialect, options: ReadOptions, needs_letters: bool, sheet: "Sheet | None"
) -> FoundTable | None:
    wanted = options.line_range()
    lines = [line for line in every if line.number in wanted]
    if len(lines) > 3 and not any(line.text.strip() for line in lines[1::2]):  # it is double-spaced
        lines = lines[::2]
    rows = [[line.text.strip()] if line.comment else line.cells for line in lines]
    grids = [] if options.transpose == "yes" else _grids(rows)
    if not any(grid.has_letters for grid in grids) and options.transpose != "no":  # letters across the top
        turned = [list(cells) for cells in zip_longest(*rows, fillvalue="")]
        found = (
            _grids(turned) if options.transpose else [it for it in labelled_grids(turned) if it.is_labelled]
        )
        grids = [each.turned() for each in found] or grids
    if not grids or (needs_letters and not any(grid.is_labelled for grid in grids)):
        return None
    limits.check_shape(1, len(grids) + 1)
    names = ["well", *(grid.name or "value" for grid in grids)]
    if options.has_rules_of_3_1 and len(grids) == 1 and _CONDITION.match(names[1]):
        names[1] = "value"
    body = Body(names, replace(options, totals="keep"), dialect.separator)
    whole = _unmerged(every, sheet)
    filled = [whole[line.number] for line in lines]
    for well in sorted({well for grid in grids for well in grid.places}):
        places = [grid.places.get(well) for grid in grids]
        cells = [cell_at(filled, *each) if each else "" for each in places]
        body.add_row(lines[next(filter(None, places))[0]].number, [well_name(well), *cells])
    # A way of cutting that finds letters and numbers beats one that only finds a size.
    weight = sum(len(each.places) * (1 + each.has_letters + (each.header is not None)) for each in grids)
    first, last = (lines[end(row for grid in grids for row in grid.rows)].number for end in (min, max))
    return FoundTable(body, weight, partial(_report, lines, grids, dialect), place=f"lines {first}-{last}")


def _grids(rows: Sequence[Sequence[str]]) -> list[WellGrid]:
    """A bare one counts if it is as large as any, since a few settings may have the size of a small plate."""
    labelled = labelled_grids(rows)
    taken = {row for grid in labelled for row in (*grid.rows, grid.header) if row is not None}
    bare = bare_grids(rows, taken)
    largest = max((len(grid.places) for grid in (*labelled, *bare)), default=0)
    grids = [*labelled, *(each for each in bare if len(each.places) == largest)]
    return sorted(grids, key=lambda each: each.rows[0])


def _beside(lines: Sequence[Line], grids: Sequence[WellGrid]) -> list[Line]:
    """The lines on which numbers go on after a grid. One that is the same throughout is its label."""
    taken = {place for grid in grids for place in grid.places.values()}
    rows = [line.cells for line in lines]
    found: set[int] = set()
    for grid in grids:
        cells = {row: cell_at(rows, row, grid.end) for row in grid.rows if (row, grid.end) not in taken}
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
        own = (lines[row] for row in grid.rows)
        if short := [line for line in own if line.loose and 1 < len(line.cells) < grid.end]:
            where = Tally().add(*short)
            raise InputError(f"Spaces do not show which wells are blank on {where}. Write NA in them.")
    least = min(len({column for _, column in grid.places}) for grid in grids)
    outside = (line for row, line in enumerate(lines) if row not in roles)
    if others := [line for line in outside if count_values(line.kinds) >= least]:
        way_out = f"To read them, use {remedy('lines')}."
        notes.warn(f"Left out for being in no grid: {Tally().add(*others)}. {way_out}")
    if beside := _beside(lines, grids):
        notes.warn(f"Left out for standing under no column number: cells of {Tally().add(*beside)}.")
    shown = enumerate(lines[:_RAW_LINES])
    return [raw_line(line.number, line.text, roles.get(row, "skipped")) for row, line in shown]
