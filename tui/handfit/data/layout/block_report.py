"""Tells the user how a table was cut out of its lines, and what was left out."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import numpy as np

from handfit.data.columns.totals import report_summaries
from handfit.data.found import Found, RawLine
from handfit.data.layout.block import Block
from handfit.data.layout.header_lines import counts_fields
from handfit.data.layout.scanner import Scanner
from handfit.data.layout.shape import Fit
from handfit.data.notes import Notes, Tally, quoted
from handfit.data.spelling.cells import WORD, Line, kind_of
from handfit.remedies import remedy
from handfit.text import counted, inert

_LONGEST_RAW_LINE = 400


def found_tables(scanner: Scanner, title: str = "") -> list[Found]:
    blocks = scanner.blocks()
    given = blocks[0].body.options.header_lines() if blocks else None
    return [
        Found(
            block.body,
            weight=np.inf if given and given[0] in block.header.lines else block.weight,
            report=partial(_report, block, blocks[index + 1 : index + 2], scanner.first_lines),
            title=title,
            place=f"lines {block.opening[0].number}-{block.body.last_line}",
            header=block.header,
            revise=block.with_former_stamps,
        )
        for index, block in enumerate(blocks)
    ]


def _report(
    block: Block, following: Sequence[Block], first_lines: Sequence[Line], notes: Notes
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
    if marks := {line.text.lstrip()[:1] for line in (*block.above, *block.comments.examples) if line.comment}:
        notes.judge("comments", inert("".join(sorted(marks))))
    notes.refusal = notes.refusal or header.refusal or _doubt_about_first_row(block)
    notes.warn(header.doubt)
    if _may_be_one_column(block):
        notes.warn(
            f"Lines such as {quoted(block.opening[0].text)} were read as two whole numbers. "
            f"If they are one number with a decimal comma, use {remedy('separator', 'semicolon')}."
        )

    _warn_of_odd_shape(block, notes)
    _warn_of_data_sets(block, notes)

    totals_below = block.totals_below()
    next_start = min(
        (min(other.header.lines, default=other.opening[0].number) for other in following), default=0
    )
    below = [line for line in _near_misses(block, totals_below) if not next_start or line.number < next_start]
    strays = block.strays.plus([*below, *_rows_above(block)])
    totals = block.totals.plus(totals_below)
    _warn_of_lines(block, strays, totals, notes)
    if left_out := strays.count + totals.count:
        notes.phrases.append(f"{counted(left_out, 'line')} left out")

    tallies = (strays, totals, block.short, block.noted, block.repeats, block.comments)
    examples = [line for tally in tallies for line in tally.examples]
    shown = [*first_lines, *header.lines.values(), *block.above, *block.opening, *block.recent]
    return _raw_lines(block, [*shown, *block.below[:20], *examples])


def _warn_of_lines(block: Block, strays: Tally, totals: Tally, notes: Notes) -> None:
    if totals.count:
        report_summaries(totals, notes)
    if strays.count:
        notes.warn(
            f"Left out for not fitting the table's {counted(block.shape.used_width, 'field')}: {strays}. "
            f"Correct the file, or check {remedy('separator')}, {remedy('lines')} and {remedy('totals')}."
        )
    if block.short.count:
        notes.warn(
            f"Too few fields, so the last are taken as missing: {block.short}. Check {remedy('separator')}."
        )
    if block.noted.count:
        notes.warn(f"Text beside the last column is ignored: {block.noted}. Check {remedy('separator')}.")
    if block.repeats.count:
        notes.warn(
            f"The header is repeated on {block.repeats}, and all rows were read together. "
            f"To read one part, use {remedy('lines')}."
        )
    if block.comments.count:
        notes.warn(
            f"Skipped as comments among the rows: {block.comments}. "
            f"To read one part, use {remedy('lines')}; to read them as data, {remedy('comments', 'none')}."
        )


def _warn_of_odd_shape(block: Block, notes: Notes) -> None:
    """Rows that start with a label can be something else than measurements and still fit."""
    body, line_map = block.body, block.body.line_map()
    is_labelled, variables = block.shape.kinds.startswith(WORD), len(block.shape.value_columns)
    is_unnamed = all(kind_of(name) != WORD for name in body.names[1:])
    is_wide = variables > max(body.rows, 3) and (is_labelled or body.rows <= 2)
    if is_wide and (is_unnamed or (is_labelled and body.rows <= 2)) and not body.options.transpose:
        notes.advice = f"Each line seems to hold one variable. If so, use {remedy('transpose')}."
        notes.warn(notes.advice)
    if not is_labelled or body.options.lines:
        return
    is_only_gap = len(line_map.first_rows) == 2 and not (block.strays.count or block.repeats.count)
    if is_only_gap and body.rows - line_map.first_rows[1] <= min(3, body.rows // 4):
        last = int(line_map.first_lines[0] + line_map.first_rows[1] - 1)
        notes.warn(
            f"The rows from line {line_map.first_lines[1]} on stand apart, and were read as data. "
            f"If they are results, use {remedy('lines', f'1-{last}')}."
        )


def _warn_of_data_sets(block: Block, notes: Notes) -> None:
    """In files meant for plotting, two blank lines start another data set."""
    if not block.dialect.is_spaced or block.strays.count or block.repeats.count or block.comments.count:
        return
    line_map = block.body.line_map()
    run_lengths = np.diff(line_map.first_rows)
    last_lines = line_map.first_lines[:-1] + run_lengths - 1
    ends = last_lines[(line_map.first_lines[1:] - last_lines > 2) & (run_lengths > 1)]
    if len(ends):
        notes.warn(
            f"Blank lines part the rows into {len(ends) + 1:,} sets, which were read together. "
            f"To read the first alone, use {remedy('lines', f'{line_map.first_lines[0]}-{ends[0]}')}."
        )


def _doubt_about_first_row(block: Block) -> str:
    """The refusal, if a table without a header starts with its own size or with its columns' numbers."""
    body, first = block.body, block.opening[0]
    if block.header.lines or body.options.lines or body.rows <= 3:
        return ""
    is_size = sorted(first.cells) == sorted([str(body.rows - 1), str(block.shape.width)])
    if not is_size and (body.options.header or not counts_fields(block.opening)):
        return ""
    return (
        f"Line {first.number} ({quoted(first.text)}) could be data, or the "
        f"{'size of the table' if is_size else 'numbers of the columns'}. "
        f"Keep it with {remedy('lines', f'{first.number}-')}, "
        f"or leave it out with {remedy('lines', f'{first.number + 1}-')}."
    )


def _may_be_one_column(block: Block) -> bool:
    """Pairs such as '1,5' directly under a single name."""
    under_a_name = bool(block.above) and block.above[-1].is_content and block.above[-1].kinds == WORD
    return (
        under_a_name
        and all(re.fullmatch(r"-?\d+,\d+", line.text) for line in block.opening)
        and (block.dialect.separator == "," and not block.header.lines)
    )


def _near_misses(block: Block, totals: Sequence[Line]) -> list[Line]:
    """The lines under the last row that could have been meant as rows, unlike a footer in prose."""
    lines = (line for line in block.below if line.is_content and line not in totals)
    return list(takewhile(lambda line: line.is_mostly_values or _is_spoilt_row(block, line), lines))


def _is_spoilt_row(block: Block, line: Line) -> bool:
    fit = block.shape.fit(line)
    return fit is Fit.DOUBTFUL or (line.number == block.body.last_line + 1 and line.kinds[0] != WORD)


def _rows_above(block: Block) -> list[Line]:
    """Lines of values that stand over a table without a header, other than a lone count."""
    if block.header.lines or block.body.options.lines:
        return []
    lines = (line for line in reversed(block.above) if line.cells)
    found = takewhile(lambda line: line.is_mostly_values and line.kinds[0] == block.shape.kinds[0], lines)
    return [line for line in found if not re.fullmatch(r"\s*\d+\s*", line.text)][::-1]


def _raw_lines(block: Block, lines: Sequence[Line]) -> list[RawLine]:
    line_map = block.body.line_map()
    texts = dict(sorted({line.number: line.text for line in lines}.items()))
    numbers = np.array(list(texts))
    run = np.searchsorted(line_map.first_lines, numbers, "right") - 1
    run_lengths = np.diff(line_map.first_rows, append=line_map.rows)
    is_data = (run >= 0) & (numbers - line_map.first_lines[run] < run_lengths[run])
    return [
        (
            number,
            inert(text[:_LONGEST_RAW_LINE].expandtabs()),
            "header" if number in block.header.lines else "data" if data else "skipped",
        )
        for (number, text), data in zip(texts.items(), is_data.tolist(), strict=True)
    ]
