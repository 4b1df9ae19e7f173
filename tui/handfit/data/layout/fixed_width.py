"""Columns that are known by where they stand on the line."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter

from handfit.data.spelling.cells import WORD, kind_of

Span = tuple[int, int]

_TOKEN = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: \S+)*")


def token_spans(rows: Sequence[str], width: int) -> tuple[Span, ...]:
    """Where the fields stand in those rows that have `width` of them; () unless they are set in columns."""
    tokens = [[match.span() for match in _TOKEN.finditer(row.expandtabs())] for row in rows]
    columns = list(zip(*(found for found in tokens if len(found) == width), strict=True))
    spans = tuple((min(start for start, _ in column), max(end for _, end in column)) for column in columns)
    apart = all(left[1] < right[0] for left, right in pairwise(spans))
    return spans if apart and any("  " in row.expandtabs() for row in rows) else ()


def gutter_spans(rows: Sequence[str]) -> tuple[Span, ...]:
    """The stretches between the character positions that are blank in every row."""
    rows = [row.expandtabs() for row in rows]
    length = max(map(len, rows), default=0)
    inked = "".join(
        "x" if set(chars) != {" "} else " "
        for chars in zip(*(row.ljust(length) for row in rows), strict=True)
    )
    return tuple(match.span() for match in _TOKEN.finditer(inked))


def place_cells(text: str, spans: Sequence[Span]) -> list[str] | None:
    """The cells of a row with blank, spaced or touching fields; None if it is not set in these columns."""
    text = text.expandtabs()
    cells = [""] * len(spans)
    last = -1
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        under = _overlapping(start, end, spans)
        if not under and last >= 0 and kind_of(cells[last]) == WORD and text[start - 2] != " ":
            under = [last]  # a name longer than any seen before
        if not under:
            return None
        cuts = [start, *(spans[index][1] for index in under[:-1]), end]
        pieces = [text[left:right] for left, right in pairwise(cuts)]
        if len(pieces) > 1 and not _are_touching_fields(token[0], pieces):
            return None
        for last, piece in zip(under, pieces, strict=True):
            cells[last] = f"{cells[last]} {piece}".lstrip()
    return cells[: last + 1] if last > 0 else None  # one leading field alone is rather a count or a title


def place_names(text: str, spans: Sequence[Span]) -> list[str] | None:
    """The names in a header line, each given to the column under it; None if two would share one."""
    names = [""] * len(spans)
    for phrase in _PHRASE.finditer(text.expandtabs()):
        start, end = phrase.span()
        under = _overlapping(start, end, spans) or _overlapping(start - 3, end + 3, spans)
        if len(under) != 1 or names[under[0]]:
            return None
        names[under[0]] = phrase[0]
    return names


def _overlapping(start: int, end: int, spans: Sequence[Span]) -> list[int]:
    first = bisect_right(spans, start, key=itemgetter(1))
    return list(range(first, bisect_left(spans, end, key=itemgetter(0))))


def _are_touching_fields(token: str, pieces: Sequence[str]) -> bool:
    """A token that is one sound number is never cut, whatever lies under it."""
    return (kind_of(token) == WORD or "*" in token) and WORD not in map(kind_of, pieces)
