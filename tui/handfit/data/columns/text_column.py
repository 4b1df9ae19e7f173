"""Fills a column of text, as codes into its distinct values."""

import math
import unicodedata
from collections.abc import Sequence

import numpy as np

from handfit.data.columns.collector import Collector, Heading, Parsed
from handfit.data.notes import Notes, quoted
from handfit.data.options import ReadOptions
from handfit.data.spelling.cells import MISSING_TEXT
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
        joined = "".join(cells)
        if not (joined.isascii() and joined.isprintable()):
            cells = [_printable(cell) for cell in cells]
        codes, blanks = self._codes, self._blanks
        found = [math.nan if cell in blanks else codes.setdefault(cell, len(codes)) for cell in cells]
        return Parsed(np.array(found, np.float64))

    def column(self, heading: Heading, notes: Notes) -> Column:
        as_met = list(self._codes)
        order = sorted(range(len(as_met)), key=as_met.__getitem__)
        levels = [as_met[code] for code in order]
        ranks = np.full(len(levels) + 1, np.nan)
        ranks[order] = np.arange(len(levels))
        codes = np.fmin(self._values.view(), len(levels)).astype(np.int32)  # NaN takes the last rank
        if len(levels) <= _MOST_LEVELS_COMPARED:
            _report_near_twins(levels, heading.name, notes)
        return Column(heading.name, heading.position, "text", ranks[codes], levels=tuple(levels))


def _printable(cell: str) -> str:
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
