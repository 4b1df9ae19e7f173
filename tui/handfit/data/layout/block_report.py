"""Tells the user how a table was cut out of its lines, and what was left out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, takewhile

import numpy as np

from handfit.data.columns.totals import SUMMARIES_LEFT_OUT
from handfit.data.found import FoundTable, RawLine, raw_line
from handfit.data.layout.block import LineBlock, Oddity
from handfit.data.layout.numeric_headers import counts_fields, numeric_header
from handfit.data.layout.scanner import Scanner
from handfit.data.layout.shape import LineMatch
from handfit.data.layout.wells import WellGrid, is_plate_size, labelled_grids, well_at
from handfit.data.notes import Notes, Tally, guessed, quoted, toss_up
from handfit.data.spelling.cells import WORD, Line, count_values, kind_of
from handfit.remedies import remedy
from handfit.text import counted, inert

USE_PLATE = f"This looks like a plate's grid. For a row for each well, use {remedy('plate')}."

_PAIR = re.compile(r"-?\d+,\d+")
_SEPARATOR, _LINES = remedy("separator"), remedy("lines")
_WARNINGS: dict[Oddity, str] = {
    "total": SUMMARIES_LEFT_OUT,
    "stray": "Left out for not fitting the table's {fields}: {lines}. "
    f"Correct the file, or check {_SEPARATOR}, {_LINES} and {remedy('totals')}.",
    "short": f"Too few fields, so the last are taken as missing: {{lines}}. Check {_SEPARATOR}.",
    "noted": f"Text beside the last column is ignored: {{lines}}. Check {_SEPARATOR}.",
    "repeat": "The header is repeated on {lines}, and all rows were read together. "
    f"To read one part, use {_LINES}.",
    "comment": "Skipped as comments among the rows: {lines}. "
    f"To read one part, use {_LINES}; to read them as data, {remedy('comments', 'none')}.",
    "apart": f"Left out for standing apart from the other rows: {{lines}}. To join them, use {_LINES}.",
}


def found_tables(scanner: Scanner, title: str = "") -> list[FoundTable]:
    blocks = scanner.blocks()
    given = blocks[0].body.options.header_lines() if blocks else None
    return [
        FoundTable(
            block.body,
            weight=np.inf if given and given[0] in block.header.lines else block.weight,
            report=partial(_report, block, blocks[index + 1 : index + 2], scanner.first_lines),
            title=title,
            place=f"lines {block.opening[0].number}-{block.body.last_line}",
            heading=block.heading,
            is_settings=block.is_settings and block.body.options.has_rules_of_3,
        )
        for index, block in enumerate(blocks)
    ]


def _report(
    block: LineBlock, following: Sequence[LineBlock], first_lines: Sequence[Line], notes: Notes
) -> list[RawLine]:
    header, dialect = block.header, block.dialect
    if dialect.separator:
        notes.judge("separator", dialect.description, in_summary=True)
    first, last = min(header.lines, default=0), max(header.lines, default=0)
    where = "no header" if not first else f"line {first}" if first == last else f"lines {first}-{last}"
    if not first and any(header.names):
        where = "names from the rows"
    notes.judge("header", where, in_summary=not first)
    notes.judge("lines", f"{int(block.body.line_map().first_lines[0])}-{block.body.last_line}")
    if header.row_names:
        notes.judge("row_names", "the first field is row names")
    comments = [line for line in (*block.above, *block.odd["comment"].examples) if line.comment]
    if marks := {line.text.lstrip()[:1] for line in comments}:
        notes.judge("comments", inert("".join(sorted(marks))))
    notes.advice = USE_PLATE if _is_grid(block) else _advice_to_transpose(block)
    if header.is_inferred and header.refusal:
        notes.refusal = notes.refusal or f"{notes.advice} {header.refusal}".lstrip()
    notes.refusal = notes.refusal or header.refusal or _doubt_about_first_row(block)
    notes.warn(header.doubt, _doubt_about_commas(block), notes.advice, _doubt_about_gaps(block))
    notes.warn(_doubt_about_header(block))

    odd = _odd_lines(block, following)
    for oddity, lines in odd.items():
        if lines.count:
            notes.warn(_WARNINGS[oddity].format(lines=lines, fields=counted(block.shape.used_width, "field")))
    if odd["total"].count:
        notes.judge("totals", "dropped")
    if left_out := odd["stray"].count + odd["total"].count:
        notes.phrases.append(f"{counted(left_out, 'line')} left out")
    shown = [*first_lines, *header.lines.values(), *block.above, *block.opening, *block.recent]
    return _raw_lines(block, chain(shown, block.below[:20], *(lines.examples for lines in odd.values())))


def _odd_lines(block: LineBlock, following: Sequence[LineBlock]) -> dict[Oddity, Tally]:
    """Those among the rows, and those next to the table that could have been meant as rows, unlike prose."""
    odd = {oddity: replace(block.odd[oddity]) for oddity in _WARNINGS}  # copies, as the table may still grow
    odd["total"].add(*(totals := block.totals_below()))
    ends = [min(other.header.lines, default=other.opening[0].number) for other in following]

    titles = [line.cells for line in block.above if following]  # as a wavelength stands over each table

    def is_near_miss(line: Line) -> bool:
        if (ends and line.number >= ends[0]) or line.cells in titles:
            return False
        if block.dialect.labels:  # a line with other labels is one cell
            return any(map(str.isdigit, line.text))
        is_next = line.number == block.body.last_line + 1
        has_longer_label = line.kinds.lstrip(WORD) == block.shape.kinds.lstrip(WORD)
        is_spoilt = is_next and (line.kinds[0] != WORD or has_longer_label)
        return line.is_mostly_values or is_spoilt or block.shape.match(line) is LineMatch.DOUBTFUL

    odd["comment"].add(*takewhile(lambda line: line.comment and block.shape.holds(line), block.below))
    below = (line for line in block.below if line.is_content and line not in totals)
    odd["stray"].add(*takewhile(is_near_miss, below))
    if not block.header.lines and not block.body.options.lines:
        above = (line for line in reversed(block.above) if line.cells)
        alike = takewhile(lambda line: line.is_mostly_values and line.kinds[0] == block.shape.kinds[0], above)
        odd["stray"].add(*[line for line in alike if not line.text.strip().isdecimal()][::-1])  # nor a count
    return odd


def _is_grid(block: LineBlock) -> bool:
    if block.body.options.plate:
        return False
    seen = (*block.above[-1:], *block.header.lines.values(), *block.opening, *block.recent)
    rows = [cells for _, cells in sorted({line.number: line.cells for line in seen}.items())]
    width = len(block.shape.value_columns)
    is_bare = not any(block.body.names) and width >= 6 and is_plate_size(block.body.rows, width)
    has_names = any(kind_of(name) == WORD for name in block.body.names[1:])

    def is_likely(grid: WellGrid) -> bool:
        """A lone row V is rather a variable, and 1, 2, 3 under three names is a row of data."""
        if grid.has_letters:
            return {row for row, _ in grid.places} == {0} or len(grid.rows) > 1
        return width >= 6 or not has_names

    return is_bare or any(grid.header is not None and is_likely(grid) for grid in labelled_grids(rows))


def _doubt_about_header(block: LineBlock) -> str:
    """For numbers that could name the columns, directly over the rows or under a header with gaps."""
    line, header = block.opening[0], block.header
    if block.body.options.header:
        return ""
    if header.lines:
        has_gaps = not all(block.body.names[at] for at in block.shape.value_columns[1:])
        is_likely = has_gaps and (numeric_header(block.opening) or block.shape.could_name(line.kinds))
        first = line.number if line.cells[0] else min(header.lines)
    else:
        line = next((each for each in reversed(block.above[-2:]) if each.cells), line)
        cells = line.text.split() if block.dialect.is_spaced else [cell for cell in line.cells if cell]
        kinds, first = "".join(map(kind_of, cells)), line.number
        is_as_wide = len(cells) >= max(len(block.shape.value_columns) - 1, 3)
        is_above = line is not block.opening[0] and line.is_content
        is_likely = is_above and is_as_wide and 2 * count_values(kinds) >= len(cells)
    if not is_likely:
        return ""
    way_out = remedy("header", f"{first}-{line.number}" if first < line.number else str(first))
    return f"If line {line.number} ({quoted(line.text)}) names the columns, use {way_out}."


def _advice_to_transpose(block: LineBlock) -> str:
    body = block.body
    is_labelled, variables = block.shape.kinds.startswith(WORD), len(block.shape.value_columns)
    is_unnamed = all(kind_of(name) != WORD for name in body.names[1:])
    is_wide = variables > max(body.rows, 3) and (is_labelled or body.rows <= 2)
    is_wide |= variables > 3 and all(well_at(row.cells[0]) for row in list(block.recent)[-3:])
    if is_wide and (is_unnamed or (is_labelled and body.rows <= 2)) and not body.options.transpose:
        return f"Each line seems to hold one variable. If so, use {remedy('transpose')}."
    return ""


def _doubt_about_gaps(block: LineBlock) -> str:
    """A blank line may set off a few labelled results. In files meant for plotting, two start a data set."""
    body, line_map = block.body, block.body.line_map()
    if body.options.lines or any(block.odd[oddity].count for oddity in ("stray", "repeat", "comment")):
        return ""
    lengths = np.diff(line_map.first_rows)
    ends = line_map.first_lines[:-1] + lengths - 1
    is_labelled = block.shape.kinds.startswith(WORD)
    if not (is_labelled and len(ends) == 1 and body.rows - lengths[0] <= min(3, body.rows // 4)):
        ends = ends[block.dialect.is_spaced & (line_map.first_lines[1:] - ends > 2) & (lengths > 1)]
    if not len(ends):
        return ""
    return (
        f"Blank lines part the rows into {len(ends) + 1:,} sets, which were read together. "
        f"To read the first alone, use {remedy('lines', f'{line_map.first_lines[0]}-{ends[0]}')}."
    )


def _doubt_about_first_row(block: LineBlock) -> str:
    """The refusal, if a table without a header starts with its own size or with its columns' numbers."""
    body, first = block.body, block.opening[0]
    if block.header.lines or body.options.lines or body.rows <= 3:
        return ""
    is_size = sorted(first.cells) == sorted([str(body.rows - 1), str(block.shape.width)])
    if not is_size and (body.options.header or not counts_fields(block.opening)):
        return ""
    what = "size of the table" if is_size else "numbers of the columns"
    doubt = f"Line {first.number} ({quoted(first.text)}) could be data, or the {what}"
    return toss_up(doubt, "lines", f"{first.number}-", f"{first.number + 1}-")


def _doubt_about_commas(block: LineBlock) -> str:
    """For pairs such as '1,5' directly under a single name."""
    under_a_name = bool(block.above) and block.above[-1].is_content and block.above[-1].kinds == WORD
    are_pairs = block.dialect.separator == "," and all(_PAIR.fullmatch(row.text) for row in block.opening)
    if block.header.lines or not (under_a_name and are_pairs):
        return ""
    example = f"Lines such as {quoted(block.opening[0].text)}"
    return guessed(f"{example} were read as two whole numbers, not one decimal", "separator", "semicolon")


def _raw_lines(block: LineBlock, lines: Iterable[Line]) -> list[RawLine]:
    texts = {line.number: line.text for line in lines}
    roles = dict.fromkeys(block.body.line_map().among(list(texts)), "data")
    roles |= dict.fromkeys(block.header.lines, "header")
    return [raw_line(number, texts[number], roles.get(number, "skipped")) for number in sorted(texts)]
