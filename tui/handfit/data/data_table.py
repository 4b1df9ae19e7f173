"""A table as the rest of handfit sees it: columns of floats, and how they were read."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from handfit.arrays import Floats, Ints
from handfit.data import row_keys
from handfit.data.clock import Clock
from handfit.data.spelling.names import NameIndex, folded, split_unit, tidy
from handfit.errors import InputError
from handfit.remedies import remedy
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
    label_refusal: str = ""
    """Likewise for using it as labels, if two that are written differently read as one number."""
    aliases: tuple[str, ...] = ()
    """Other names that a header of several lines could be said to give it."""
    is_converted: bool = False
    """Its values are in the unit of another table's column, and not as they were written."""
    has_own_order: bool = False
    """Its levels were given in order, as a factor's are."""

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

    def by_level(self, of_each: ArrayLike) -> Floats:
        """For each row of a text column, the number that is given for its level; NaN where it has none."""
        return np.append(of_each, np.nan)[np.fmin(self.values, len(self.levels)).astype(np.int32)]

    def at(self, rows: Ints) -> "Column":
        """Its cells at these rows, unreadable ones too. Row -1 gives a missing cell."""
        values = self.values[rows]
        values[rows < 0] = np.nan
        missing = np.flatnonzero(np.isnan(values)).tolist() if self.unreadable else []
        unreadable = {row: text for row in missing if (text := self.unreadable.get(int(rows[row])))}
        return replace(self, values=values, unreadable=unreadable)

    def codes_among(self, levels: Sequence[str]) -> Floats:
        """Each row's place among other levels. NaN if it has none."""
        place = {name: index for index, name in enumerate(levels)}
        return self.by_level([place.get(name, np.nan) for name in self.levels])

    def with_levels_sorted(self, key: Callable[[str], Any]) -> "Column":
        """Levels that no row has are dropped."""
        in_use = np.flatnonzero(np.bincount(self.values[~np.isnan(self.values)].astype(np.int32)))
        levels = tuple(sorted((self.levels[code] for code in in_use.tolist()), key=key))
        return replace(self, values=self.codes_among(levels), levels=levels)

    def in_order(self, levels: Sequence[str]) -> "Column":
        """Any other levels follow these."""
        rank = {level: place for place, level in enumerate(levels)}
        return replace(self.with_levels_sorted(lambda level: rank.get(level, len(rank))), has_own_order=True)


class Reading(NamedTuple):
    summary: str
    warnings: tuple[str, ...] = ()
    judged: Mapping[str, str] = {}
    """What was decided, by field of `ReadOptions`. A field that did not arise is absent."""
    tables: tuple[str, ...] = ()
    raw: tuple[tuple[int, str, str], ...] = ()
    """A sample of lines: number, text, and "header", "data" or "skipped"."""
    number: int = 1
    """Which of `tables` was read, from 1."""
    headers: Mapping[int, Sequence[str]] = {}
    """The column names of each table by its number, the likeliest table first."""
    advice: str = ""
    """What to try if x and y cannot be chosen from the columns: a warning, or a refusal of them all."""
    is_plate: bool = False
    """Its rows are the wells of grids, which the first column names."""

    def names_by_table(self) -> dict[int, NameIndex]:
        return {number: NameIndex([*map(tidy, names)]) for number, names in self.headers.items()}


@dataclass(frozen=True, eq=False)
class LineMap:
    """Source lines of rows, kept as the first row and line of each unbroken run."""

    first_rows: Ints = field(default_factory=lambda: np.zeros(1, np.int64))
    first_lines: Ints = field(default_factory=lambda: np.zeros(1, np.int64))
    rows: int = 0
    """How many rows came from the source. Later ones were typed in."""

    @classmethod
    def of(cls, lines: Ints) -> "LineMap":
        first_rows = np.flatnonzero(np.diff(lines, prepend=-1) != 1)
        return cls(first_rows, lines[first_rows], len(lines))

    def __call__(self, rows: Ints) -> Ints:
        rows = np.asarray(rows, np.int64)
        run = np.searchsorted(self.first_rows, rows, "right") - 1
        return np.where(rows < self.rows, self.first_lines[run] + rows - self.first_rows[run], 0)

    def among(self, lines: Sequence[int]) -> list[int]:
        """Those of the lines on which a row starts."""
        run = np.searchsorted(self.first_lines, lines, "right") - 1
        ends = self.first_lines + np.diff(self.first_rows, append=self.rows)
        return list(compress(lines, (run >= 0) & (lines < ends[run])))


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
        if self.columns and all(each.refusal == self.reading.advice != "" for each in self.columns):
            raise InputError(f"{missed} {self.reading.advice}")
        if folded(spec) in map(folded, self.columns[0].levels if self.columns else ()):
            raise InputError(f"{missed} A row has that name: try {remedy('transpose')}.")
        if line := self._line_naming(spec):
            raise InputError(f"{missed} Line {line} has that name: try {remedy('header', str(line))}.")
        if number := self._other_table_with(spec):
            raise InputError(
                f"{missed} Another table has it, and a fit reads one: {remedy('table', str(number))}."
            )
        if not spec.isdigit() and (near := closest(spec, [column.name for column in self.columns])):
            raise InputError(f"{missed} Did you mean '{near}'?")
        choices = listing([f"{column.position} '{column.name}'" for column in self.columns], limit=20)
        raise InputError(f"{missed} Its columns are {choices}.")

    def row_key(self, row: int) -> str:
        """A digest of the row's cells that does not depend on the other rows."""
        return row_keys.key_of(self.columns, row)

    def locate(self, marks: Sequence[tuple[int, str]]) -> list[int | None]:
        """Where rows marked (row, key) in an earlier version of the data are now."""
        return row_keys.locate(self.columns, marks)

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex([each.name for each in self.columns], [each.position for each in self.columns])

    @cached_property
    def _by_alias(self) -> dict[str, list[Column]]:
        columns: dict[str, list[Column]] = {}
        for column in self.columns:
            for alias in set(map(folded, (column.label, *column.aliases))):
                columns.setdefault(alias, []).append(column)
        return columns

    def _line_naming(self, spec: str) -> int | None:
        """The first row, or the line just above it, if that holds the name but is not the header."""
        if self.reading.is_plate or (spec.isdecimal() and len(spec) < 2):  # a position
            return None
        first = int(self.line_map.first_lines[0])
        word = re.compile(rf"(?<![\w.]){re.escape(spec)}(?![\w.])", re.IGNORECASE)
        near = (line for line in self.reading.raw if first - 2 <= line[0] <= first and line[2] != "header")
        return next((line for line, text, _ in near if word.search(text)), None)

    def _other_table_with(self, spec: str) -> int | None:
        holding = (number for number, names in self.reading.names_by_table().items() if names.matches(spec))
        return next((number for number in holding if number != self.reading.number), None)

    def _candidates(self, spec: str) -> list[Column]:
        found = [self.columns[index] for index in self._index.matches(spec)]
        return found or self._by_alias.get(folded(spec), [])
