"""The user's corrections, typed-in rows and exclusions, matched to the table as it is now."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np

from handfit.arrays import Mask
from handfit.data import Table, well_at, with_edits
from handfit.errors import InputError
from handfit.model import quote
from handfit.remedies import remedy
from handfit.workspace import Edits, RowMark, Setup

_MOST_EXCLUDED = 10_000


@dataclass(frozen=True, eq=False)
class Edited:
    original: Table
    table: Table
    lost: int = 0  # edits whose row or column is no longer in the data
    typed: Mapping[tuple[int, str], str] = field(default_factory=dict)  # each corrected or added cell

    @cached_property
    def corrected(self) -> frozenset[tuple[int, str]]:
        return frozenset(cell for cell in self.typed if cell[0] < len(self.original))

    @cached_property
    def complete(self) -> Mask:
        """Rows with no missing cell as the file has them, so that a correction moves no row in a split."""
        complete = np.ones(len(self.table), dtype=bool)
        for column in self.original.columns:
            complete[: len(self.original)] &= np.isfinite(column.values)
        return complete


def mark_row(original: Table, row: int) -> RowMark:
    if row >= len(original):
        return RowMark(len(original) - 1 - row)
    return RowMark(row, original.row_key(row))


def marked_rows(edited: Edited, marks: Sequence[RowMark]) -> list[int | None]:
    """Where each marked row is now; None if it is gone."""
    original = edited.original
    found = iter(original.locate([(mark.row, mark.key) for mark in marks if mark.row >= 0]))
    rows = [next(found) if mark.row >= 0 else len(original) - 1 - mark.row for mark in marks]
    return [row if row is not None and row < len(edited.table) else None for row in rows]


def apply_edits(original: Table, edits: Edits) -> Edited:
    if edits == Edits():
        return Edited(original, original)
    names = {column.name for column in original.columns}
    rows = original.locate([(each.mark.row, each.mark.key) for each in edits.corrections])
    corrections = {
        (row, each.column): each.text
        for each, row in zip(edits.corrections, rows, strict=True)
        if row is not None and each.column in names
    }
    added = [{name: text for name, text in cells if name in names} for cells in edits.added]
    lost = len(edits.corrections) - len(corrections)
    lost += sum(len(cells) != len(kept) for cells, kept in zip(edits.added, added, strict=True))
    new_cells = {
        (row, name): text for row, cells in enumerate(added, len(original)) for name, text in cells.items()
    }
    return Edited(original, with_edits(original, corrections, added), lost, corrections | new_cells)


def parse_exclusions(text: str, edited: Edited, setup: Setup) -> tuple[RowMark, ...]:
    """Marks for '3,7,10-12', counted from 1. `7:rep2` is one cell of a row, and `B3` or `B3:C6` are wells."""
    cells: set[tuple[int, str]] = set()
    for piece in re.findall(r"(?:`(?:[^`]|``)*`|[^,\s])+", text):
        span, colon, name = piece.partition(":")
        if not edited.table.find(name) and (block := _rows_of_wells(edited.table, span, name)):
            rows: Sequence[int] = block
            colon = name = ""  # they gave its far corner, and no column
        else:
            rows = _rows_of_wells(edited.table, span, span) or _rows_in(span, len(edited.table))
        if len(cells) + len(rows) > _MOST_EXCLUDED:
            raise InputError(
                f"Exclude at most {_MOST_EXCLUDED:,} rows by number; {remedy('where')} leaves out more."
            )
        spec = name[1:-1].replace("``", "`") if name.startswith("`") else name
        is_a_y = spec in (setup.y, *setup.grouping.columns)  # which the source may not have
        column = edited.table.column(spec).name if colon and not is_a_y else spec
        cells.update((row, column) for row in rows)
    return tuple(replace(mark_row(edited.original, row), column=column) for row, column in sorted(cells))


def exclusions_text(edited: Edited, marks: Sequence[RowMark]) -> str:
    """What `parse_exclusions` reads."""
    found = zip(marked_rows(edited, marks), marks, strict=True)
    cells = sorted({(row, mark.column) for row, mark in found if row is not None})
    return ",".join(f"{row + 1}:{quote(column)}" if column else str(row + 1) for row, column in cells)


def _rows_in(span: str, count: int) -> Sequence[int]:
    first, dash, last = span.partition("-")
    ends = (first, last if dash else first)
    if not all(end.isdecimal() and len(end) < 12 for end in ends) or int(ends[0]) > int(ends[1]):
        raise InputError(f"'{span}' is not a row to exclude. Give row numbers such as 3,7 or 10-12.")
    if not 1 <= int(ends[0]) <= int(ends[1]) <= count:
        raise InputError(f"Cannot exclude row {span}: the rows are numbered 1 to {count:,}.")
    return range(int(ends[0]) - 1, int(ends[1]))


def _rows_of_wells(table: Table, corner: str, opposite: str) -> list[int]:
    column, first, last = table.find("well"), well_at(corner), well_at(opposite)
    if column is None or first is None or last is None:
        return []
    wells = set(product(*(range(min(ends), max(ends) + 1) for ends in zip(first, last, strict=True))))
    codes = [code for code, level in enumerate(column.levels) if well_at(level) in wells]
    return list(np.flatnonzero(np.isin(column.values, codes)).tolist())
