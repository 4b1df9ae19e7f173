"""Limits on input, well above real use, and the refusals that state them."""

from handfit.errors import InputError
from handfit.remedies import remedy

MAX_BYTES = 4_000_000_000
"""Of delimited text, after unpacking. It is read in pieces."""
MAX_WHOLE_BYTES = 1_000_000_000
"""Of what must be held in memory at once: a pipe, a workbook, JSON, Parquet and R files."""
MAX_PLATE_BYTES = 5_000_000
"""Of plates and of maps with no numbers, which are cut in several ways."""
MAX_LINE_BYTES = 4_000_000
MAX_COLUMNS = 20_000
MAX_ROWS = 50_000_000
MAX_CELLS = 300_000_000
MAX_SKIPPED_LINES = 1_200_000
"""Enough for a spreadsheet that saves all of its empty rows."""
MAX_PREAMBLE_LINES = 30_000
MAX_PREAMBLE_CHARACTERS = 4_000_000
"""Of text before the first table. Searching it is slow, and a file of prose should be refused at once."""
_FIND_IT = f"Say where it is with {remedy('lines')}, or how it is split with {remedy('separator')}."


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"The data is larger than the limit of {limit / 1e9:g} GB, unpacked. "
            "Take a part of it, for example with head or cut."
        )


def check_line_length(length: int) -> None:
    if length > MAX_LINE_BYTES:
        raise InputError(
            f"A line is longer than the limit of {MAX_LINE_BYTES / 1e6:g} MB. A table has one row per line."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns and the limit is {MAX_COLUMNS:,}. "
            "Put each measurement on a line of its own, or pick columns with cut."
        )
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(
            f"The table is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. "
            f"Read a part of it with {remedy('lines')}."
        )


def check_skipped(lines: int, preamble_lines: int = 0, preamble_characters: int = 0) -> None:
    if preamble_lines > MAX_PREAMBLE_LINES or preamble_characters > MAX_PREAMBLE_CHARACTERS:
        limit = f"{MAX_PREAMBLE_LINES:,} lines or {MAX_PREAMBLE_CHARACTERS / 1e6:g} MB"
        raise InputError(f"No table starts within the limit of {limit} of text. {_FIND_IT}")
    if lines > MAX_SKIPPED_LINES:
        raise InputError(f"Over the limit of {MAX_SKIPPED_LINES:,} lines lie outside the table. {_FIND_IT}")
