"""What the three kinds of column have in common while they are being filled."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from handfit.arrays import Floats, Mask
from handfit.data.clock import Clock
from handfit.data.columns.buffer import Buffer
from handfit.data.notes import Notes
from handfit.data.options import ReadOptions
from handfit.data.spelling.cells import says_nothing
from handfit.data.table import Column
from handfit.text import inert

_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Parsed:
    """A batch of cells, read but not yet added."""

    values: Floats
    unreadable: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Heading:
    name: str
    position: int
    unit: str
    earlier_clock: Clock | None = None
    """Kept while a file is followed, so that the values of earlier rows do not move."""
    follows_date: bool = False
    """The column before has several rows to a day, so times here are times of day."""


class Collector(ABC):
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._missing_words = frozenset(options.missing_codes())
        self._values = Buffer()
        self._unreadable: dict[int, str] = {}

    @abstractmethod
    def parse(self, cells: Sequence[str]) -> Parsed: ...

    @abstractmethod
    def column(self, heading: Heading, notes: Notes) -> Column:
        """The column so far. More cells may be added afterwards."""

    def append(self, parsed: Parsed) -> None:
        start = len(self._values)
        self._unreadable.update((start + row, text) for row, text in parsed.unreadable.items())
        self._values.extend(parsed.values)

    def pad(self, rows: int) -> None:
        self.append(Parsed(np.full(rows, np.nan)))

    def _name_unreadable(self, cells: Sequence[str], failed: Mask) -> dict[int, str]:
        rows = np.flatnonzero(failed).tolist()
        named = {
            cell: inert(cell[:_LONGEST_QUOTE])
            for cell in {cells[row] for row in rows}
            if not says_nothing(cell)
        }
        return {row: named[cells[row]] for row in rows if cells[row] in named}
