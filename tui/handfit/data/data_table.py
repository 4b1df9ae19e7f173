"""A table as the rest of handfit sees it: columns of floats, and how they were read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.data import row_keys
from handfit.data.clock import Clock
from handfit.data.spelling.names import folded, matches, split_unit
from handfit.errors import InputError
from handfit.text import closest, inert, listing

Kind = Literal["number", "text", "time"]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    position: int
    """From 1, counting every field of the line."""
    kind: Kind
    values: Floats
    """NaN where missing or unreadable, never infinite. For text, the index into `levels`."""
    unit: str = ""
    levels: tuple[str, ...] = ()
    clock: Clock | None = None
    unreadable: Mapping[int, str] = field(default_factory=dict)
    """The text of each cell that became NaN and is worth naming, by row."""
    is_index: bool = False
    refusal: str = ""
    """If not empty, using this column must fail with this message."""
    aliases: tuple[str, ...] = ()
    """Other names that a header of several lines could be said to give it."""

    @property
    def label(self) -> str:
        """The name with its unit once."""
        stem, own_unit = split_unit(self.name)
        if self.unit in ("", own_unit):
            return self.name
        return f"{stem if self.clock and stem else self.name} ({self.unit})"

    def text(self, row: int) -> str:
        """The cell for display, "" if missing."""
        value = float(self.values[row])
        if math.isnan(value):
            return ""
        if self.kind == "text":
            return self.levels[int(value)]
        return self.clock.format(value) if self.clock else repr(value).removesuffix(".0")


@dataclass(frozen=True)
class Reading:
    summary: str
    warnings: tuple[str, ...] = ()
    judged: Mapping[str, str] = field(default_factory=dict)
    """What was decided, by field of `ReadOptions`. A field that did not arise is absent."""
    tables: tuple[str, ...] = ()
    raw: tuple[tuple[int, str, str], ...] = ()
    """A sample of lines: number, text, and "header", "data" or "skipped"."""


@dataclass(frozen=True, eq=False)
class LineMap:
    """Source lines of rows, kept as the first row and line of each unbroken run."""

    first_rows: Ints = field(default_factory=lambda: np.zeros(1, np.int64))
    first_lines: Ints = field(default_factory=lambda: np.zeros(1, np.int64))
    rows: int = 0
    """How many rows came from the source. Later ones were typed in."""

    def __call__(self, rows: Ints) -> Ints:
        rows = np.asarray(rows, np.int64)
        run = np.searchsorted(self.first_rows, rows, "right") - 1
        return np.where(rows < self.rows, self.first_lines[run] + rows - self.first_rows[run], 0)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    reading: Reading
    fingerprint: str
    """Of the source's content. Neither options nor edits change it."""
    line_map: LineMap = field(default_factory=LineMap)

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def lines(self, rows: Ints) -> Ints:
        """Each row's source line from 1, or 0 for a row that was typed in."""
        return self.line_map(rows)

    def find(self, spec: str) -> Column | None:
        """The one column with this name, position, or name apart from case, spaces and unit."""
        found = self._candidates(spec)
        return found[0] if len(found) == 1 else None

    def column(self, spec: str) -> Column:
        """As `find`, but a miss is an `InputError` that says what there is."""
        found = self._candidates(spec)
        if len(found) == 1:
            return found[0]
        if found:
            choices = listing([f"'{column.name}'" for column in found], last="or")
            raise InputError(f"'{inert(spec)}' could be {choices}. Give the exact name or the position.")
        missed = f"{inert(self.name)} has no column '{inert(spec)}'."
        if not spec.isdigit() and (near := closest(spec, [column.name for column in self.columns])):
            raise InputError(f"{missed} Did you mean '{near}'?")
        choices = listing([f"{column.position} '{column.name}'" for column in self.columns], limit=20)
        raise InputError(f"{missed} Its columns are {choices}.")

    def row_key(self, row: int) -> str:
        """A digest of the row's cells that does not depend on the other rows."""
        return f"{int(self._digests(slice(row, row + 1))[0]):016x}"

    def locate(self, marks: Sequence[tuple[int, str]]) -> list[int | None]:
        """Where rows marked (row, key) in an earlier version of the data are now."""
        places = [row if 0 <= row < len(self) and self.row_key(row) == key else None for row, key in marks]
        moved = [key for (_, key), place in zip(marks, places, strict=True) if place is None]
        if not moved:
            return places
        found = row_keys.sole_rows(self._digests(slice(None)), moved)
        return [found.get(key) if at is None else at for (_, key), at in zip(marks, places, strict=True)]

    def _digests(self, rows: slice) -> Ints:
        return row_keys.digests(
            row_keys.cell_bits(column.values[rows], column.levels, column.clock) for column in self.columns
        )

    def _candidates(self, spec: str) -> list[Column]:
        names = [column.name for column in self.columns]
        found = matches(spec, names, [column.position for column in self.columns])
        if found:
            return [self.columns[index] for index in found]
        wanted = folded(spec)
        return [column for column in self.columns if wanted in map(folded, (column.label, *column.aliases))]
