"""The limit on what a step may make. It is checked before anything is made."""

from handfit.errors import InputError
from handfit.remedies import remedy

MOST_ROWS = 20_000_000
MOST_CELLS = 150_000_000


def check_size(doing: str, rows: int, columns: int) -> None:
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        raise InputError(
            f"{doing} would make {rows:,} rows of {columns:,} columns, and the limit is {MOST_ROWS:,} rows "
            f"or {MOST_CELLS:,} cells. Take fewer columns, or fewer rows with {remedy('lines')}."
        )
