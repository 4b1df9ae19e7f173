"""Sources that are held whole as a grid of cells: workbooks, and text with a variable in each row.

Each grid is searched for tables as the lines of a text file are.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import groupby, islice, zip_longest
from typing import TYPE_CHECKING

from handfit.data import limits
from handfit.data.formats.streams import decoded_lines
from handfit.data.found import FoundTable, RawLine
from handfit.data.layout.block_report import found_tables
from handfit.data.layout.dialect import Dialect
from handfit.data.layout.numeric_headers import numbers_columns
from handfit.data.layout.scanner import Scanner
from handfit.data.layout.sniff import judge_dialect
from handfit.data.notes import Notes, Tally, quoted
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import BLANK, Line, line_of
from handfit.data.spelling.numerals import unmistakable
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.text import counted

if TYPE_CHECKING:
    from handfit.data.formats.sheets import Sheet

_ROWS_AT_A_TIME = 1000
_SAMPLED_CHARACTERS = 2000


def read_sheets(data: bytes, options: ReadOptions, progress: Progress) -> list[FoundTable]:
    tables = []
    for sheet, lines in sheet_lines(data, options):
        if options.transpose == "yes":
            found = _transposed(lines, "", options, sheet.title)
        else:
            scanner = Scanner(Dialect(""), options)
            while batch := list(islice(lines, _ROWS_AT_A_TIME)):
                progress((sheet.index + batch[0].number / len(sheet.rows)) / sheet.count)
                scanner.feed(batch)
            scanner.feed([], final=True)
            found = found_tables(scanner, sheet.title)
        tables += [with_sheet_notes(sheet, each) for each in found]
    return tables


def sheet_lines(data: bytes, options: ReadOptions) -> Iterator[tuple["Sheet", Iterator[Line]]]:
    from handfit.data.formats.sheets import sheets_in

    for sheet in sheets_in(data, has_rules_of_2=options.has_rules_of_2):
        if not (sheet.is_hidden and options.hidden == "skip"):
            skipped = sheet.hidden_lines if options.hidden == "skip" else ()
            shown = ((at, row) for at, row in enumerate(sheet.rows, 1) if at not in skipped)
            yield sheet, (_line(at, row, options) for at, row in shown)


def with_sheet_notes(sheet: "Sheet", found: FoundTable) -> FoundTable:
    is_hidden = sheet.is_hidden and not found.body.options.hidden
    return replace(found, report=partial(_report, sheet, found), is_hidden=is_hidden)


def _report(sheet: "Sheet", found: FoundTable, notes: Notes) -> Sequence[RawLine]:
    options, hidden = found.body.options, sorted(at for at in sheet.hidden_lines if at <= len(sheet.rows))
    used = hidden if options.transpose == "yes" else found.body.line_map().among(hidden)
    if used and not options.hidden:
        lines = Tally().add(*(_line(number, sheet.rows[number - 1], options) for number in used))
        notes.judge("hidden", counted(lines.count, "hidden row"), in_summary=True)
        way_out = remedy("hidden", "skip")
        notes.warn(f"Hidden rows were read with the others: {lines}. To leave them out, use {way_out}.")
    raw = found.report(notes)
    if sheet.lacks_results:
        notes.advise("Some formulas have no stored result. Open the workbook in a spreadsheet and save it.")
    if sheet.is_hidden:
        notes.warn(f"The sheet {quoted(sheet.title)} is hidden in the workbook.")
    return raw


def _line(number: int, row: Sequence[object], options: ReadOptions) -> Line:
    is_empty = row.count("") == len(row)  # one stray cell far away makes millions of blank ones
    cells = [] if is_empty else [_cell_text(value, options) for value in row]
    is_remark = bool(cells) and cells[0].startswith("# ") and not any(cells[1:])
    return line_of(number, "\t".join(cells).rstrip(), cells, comment=is_remark and options.comments != "none")


def _cell_text(value: object, options: ReadOptions) -> str:
    """A stored number is spelt with the user's decimal mark, which is meant for the numbers typed as text."""
    if isinstance(value, Decimal) and options.percent != "stored":  # as the sheet is saved as CSV
        return _cell_text(float(value.scaleb(2)), options) + "%"
    if isinstance(value, float | Decimal):
        text = unmistakable(repr(float(value)).removesuffix(".0"))
        return text.replace(".", ",") if options.decimal_mark() == "," else text
    if isinstance(value, timedelta):
        seconds, micros = divmod(abs(value) // timedelta(microseconds=1), 10**6)
        sign = "-" if value < timedelta(0) else ""
        return f"{sign}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.{micros:06}"
    return value.isoformat() if isinstance(value, datetime | time) else str(value).strip()


def read_transposed(data: bytes, options: ReadOptions, progress: Progress) -> list[FoundTable]:
    texts = decoded_lines(data, options.encoding)
    dialect = judge_dialect([text[:_SAMPLED_CHARACTERS] for text in texts], replace(options, header=""))
    wanted = options.line_range()
    limits.check_shape(1, len(texts[wanted.start - 1 : wanted.stop - 1]))
    return _transposed(dialect.lines(texts, 1), "" if dialect.is_spaced else dialect.separator, options)


def _transposed(
    lines: Iterable[Line], separator: str, options: ReadOptions, title: str = ""
) -> list[FoundTable]:
    """Each run of lines is a table, without the titles and settings that are much shorter than its rows."""
    wanted = options.line_range()
    lines = [line for line in lines if line.number in wanted and not line.comment]
    tables = []
    for _, group in groupby(lines, lambda line: line.is_content or bool(options.lines)):
        run = [line for line in group if line.is_content]
        widths = [len(line.kinds.rstrip(BLANK)) for line in run]
        if options.has_rules_of_3_1 and len(run) > 1 and 2 * (used := sorted(widths)[-2]) <= max(widths):
            at = widths.index(max(widths))
            if numbers_columns(run[at]) and not options.lines:  # a run was stopped before its last cycle
                run[at], widths[at] = replace(run[at], cells=run[at].cells[:used]), used
        least = 0 if options.lines else max([4, *widths]) / 2
        long = [index for index, width in enumerate(widths) if width > least]
        if not long:
            continue
        has_heading = options.has_rules_of_3_1 and long[0] and widths[long[0] - 1] == 1
        heading = run[long[0] - 1].cells[0] if has_heading else ""
        run = run[long[0] : long[-1] + 1]
        scanner = Scanner(Dialect(separator), replace(options, lines=""))
        fields = enumerate(zip_longest(*(line.cells for line in run), fillvalue=""), 1)
        turned = [line_of(at, (separator or "\t").join(cells), list(cells)) for at, cells in fields]
        scanner.feed(turned, final=True)
        for found in found_tables(scanner, title):
            place = f"lines {run[0].number}-{run[-1].number}"
            report = partial(_report_transposed, found, place)
            tables.append(replace(found, place=place, heading=heading, report=report))
    return tables


def _report_transposed(found: FoundTable, place: str, notes: Notes) -> Sequence[RawLine]:
    notes.judge("transpose", f"{place} transposed (a line here is a field of the file)", in_summary=True)
    return found.report(notes)
