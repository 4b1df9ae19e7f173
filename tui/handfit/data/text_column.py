"""Fills a column of text, as codes into its distinct values."""

import math
import unicodedata
from collections.abc import Sequence

import numpy as np

from handfit.data.cells import MISSING_TEXT
from handfit.data.collector import Collector, Heading, Parsed
from handfit.data.notes import Notes, quoted
from handfit.data.options import ReadOptions
from handfit.data.table import Column
from handfit.text import inert

_MOST_LEVELS_COMPARED = 200


class TextCollector(Collector):
    def __init__(self, options: ReadOptions) -> None:
        super().__init__(options)
        self._codes: dict[str, int] = {}
        self._blanks = frozenset({""}) if options.missing == "none" else MISSING_TEXT | self._missing_words

    def parse(self, cells: Sequence[str]) -> Parsed:
        """The levels are remembered at once, so what is parsed must be appended."""
        return Parsed(np.fromiter(map(self._code, cells), np.float64, len(cells)))

    def column(self, heading: Heading, notes: Notes) -> Column:
        levels = sorted(self._codes)
        ranks = np.full(len(levels) + 1, np.nan)
        ranks[[self._codes[level] for level in levels]] = np.arange(len(levels))
        codes = np.fmin(self._values.view(), len(levels)).astype(np.int32)  # NaN takes the last rank
        if len(levels) <= _MOST_LEVELS_COMPARED:
            _report_near_twins(levels, heading.name, notes)
        return Column(heading.name, heading.position, "text", ranks[codes], levels=tuple(levels))

    def _code(self, cell: str) -> float:
        if cell in self._blanks:
            return math.nan
        if not (cell.isascii() and cell.isprintable()):
            cell = inert(unicodedata.normalize("NFC", " ".join(cell.split())))
        return self._codes.setdefault(cell, len(self._codes))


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
