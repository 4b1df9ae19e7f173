"""Tables that have a variable in each row."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, zip_longest

from handfit.data import limits
from handfit.data.formats.decoding import decoded
from handfit.data.formats.text_file import text_lines
from handfit.data.found import Found, RawLine
from handfit.data.layout.block_report import found_tables
from handfit.data.layout.dialect import Dialect
from handfit.data.layout.scanner import Scanner
from handfit.data.layout.sniff import judge_dialect
from handfit.data.notes import Notes
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import BLANK, Line, line_of
from handfit.progress import Progress

_SAMPLED_CHARACTERS = 2000


def read_text(data: bytes, options: ReadOptions, progress: Progress) -> list[Found]:
    texts = text_lines(decoded(data, options.encoding).encode())
    dialect = judge_dialect([text[:_SAMPLED_CHARACTERS] for text in texts], replace(options, header=""))
    wanted = options.line_range()
    limits.check_shape(1, len(texts[wanted.start - 1 : wanted.stop - 1]))
    return transposed_tables(dialect.lines(texts, 1), "" if dialect.is_spaced else dialect.separator, options)


def transposed_tables(
    lines: Sequence[Line], separator: str, options: ReadOptions, title: str = ""
) -> list[Found]:
    """Each run of lines is a table, without the titles and settings that are much shorter than its rows."""
    wanted = options.line_range()
    lines = [line for line in lines if line.number in wanted and not line.comment]
    tables = []
    for _, group in groupby(lines, lambda line: line.is_content or bool(options.lines)):
        run = [line for line in group if line.is_content]
        widths = [len(line.kinds.rstrip(BLANK)) for line in run]
        least = 0 if options.lines else max([4, *widths]) / 2
        long = [index for index, width in enumerate(widths) if width > least]
        run = run[long[0] : long[-1] + 1] if long else []
        scanner = Scanner(Dialect(separator), replace(options, lines=""))
        fields = enumerate(zip_longest(*(line.cells for line in run), fillvalue=""), 1)
        scanner.feed(
            [line_of(at, (separator or "\t").join(cells), list(cells)) for at, cells in fields], final=True
        )
        for found in found_tables(scanner, title):
            place = f"lines {run[0].number}-{run[-1].number}"
            tables.append(replace(found, place=place, report=partial(_report, found, place)))
    return tables


def _report(found: Found, place: str, notes: Notes) -> Sequence[RawLine]:
    notes.judge("transpose", f"{place} transposed (a line here is a field of the file)", in_summary=True)
    return found.report(notes)
