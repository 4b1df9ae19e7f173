"""Collectors fill a column batch by batch. This is their base, and the one for text."""

import math
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from handfit.arrays import Floats, Mask
from handfit.data.data_table import Column
from handfit.data.notes import Notes, quoted
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import MISSING_TEXT, says_nothing
from handfit.text import inert

_LONGEST_QUOTE = 60
_MOST_LEVELS_COMPARED = 200


class Buffer:
    """Views handed out stay valid, since what is written is never changed."""

    def __init__(self) -> None:
        self._store = np.empty(0)
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def extend(self, values: ArrayLike) -> None:
        new = np.asarray(values)
        end = self._length + len(new)
        if end > len(self._store):
            # Pages cost nothing until they are written, while a late copy would double the memory in use.
            larger = np.empty(end * (8 if end < 4_000_000 else 2))
            larger[: self._length] = self._store[: self._length]
            self._store = larger
        self._store[self._length : end] = new
        self._length = end

    def view(self) -> Floats:
        view = self._store[: self._length]
        view.flags.writeable = False
        return view


class Parsed(NamedTuple):
    """A batch of cells, read but not yet added."""

    values: Floats
    unreadable: Mapping[int, str] = {}


class Collector(ABC):
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._missing_words = frozenset(options.missing_codes())
        self._values = Buffer()
        self.unreadable: dict[int, str] = {}

    @abstractmethod
    def parse(self, cells: Sequence[str]) -> Parsed: ...

    @abstractmethod
    def column(self, blank: Column, notes: Notes) -> Column:
        """`blank`, which has all but the values, filled with the cells so far. More may be added later."""

    def append(self, parsed: Parsed) -> None:
        start = len(self._values)
        self.unreadable.update((start + row, text) for row, text in parsed.unreadable.items())
        self._values.extend(parsed.values)

    def _parsed(self, cells: Sequence[str], values: Floats, failed: Mask) -> Parsed:
        rows = np.flatnonzero(failed).tolist()
        # A word that the user declared missing is as blank as NA, and so cannot name a group.
        distinct = {cells[row] for row in rows} - {each for each in self._missing_words if each[:1].isalpha()}
        named = {cell: inert(cell[:_LONGEST_QUOTE]) for cell in distinct if not says_nothing(cell)}
        return Parsed(values, {row: named[cells[row]] for row in rows if cells[row] in named})


class TextCollector(Collector):
    def __init__(self, options: ReadOptions, order: Sequence[str] | None = None) -> None:
        """`order` is that of a factor's levels. Without one they are sorted."""
        super().__init__(options)
        self._order = order
        self._codes: dict[str, int] = {}
        self._blanks = frozenset({""}) if options.missing == "none" else MISSING_TEXT | self._missing_words

    def parse(self, cells: Sequence[str]) -> Parsed:
        """The levels are remembered at once, so what is parsed must be appended."""
        joined = "".join(cells)
        if not (joined.isascii() and joined.isprintable()):
            cells = [printable(cell) for cell in cells]
        codes, blanks = self._codes, self._blanks
        found = [math.nan if cell in blanks else codes.setdefault(cell, len(codes)) for cell in cells]
        return Parsed(np.array(found, np.float64))

    def column(self, blank: Column, notes: Notes) -> Column:
        if len(self._codes) <= _MOST_LEVELS_COMPARED:
            _report_near_twins(sorted(self._codes), blank.name, notes)
        column = replace(blank, values=self._values.view(), unit="", clock=None, levels=tuple(self._codes))
        if self._order is None:
            return column.with_levels_sorted(str)
        return column.in_order([*map(printable, self._order)])


def printable(cell: str) -> str:
    if not cell.isprintable():
        cell = inert(" ".join(cell.split()))
    return unicodedata.normalize("NFC", cell)


def _report_near_twins(levels: Sequence[str], name: str, notes: Notes) -> None:
    """'Control' beside 'control' is usually a slip, and would split a group in two."""
    seen: dict[str, str] = {}
    for level in levels:
        twin = seen.setdefault(unicodedata.normalize("NFKC", level).casefold().rstrip("."), level)
        if twin != level and len(level) > 2:
            notes.warn(
                f"{name} has both {quoted(twin)} and {quoted(level)}, which count as different values. "
                "If they mean the same, correct one."
            )
            return
