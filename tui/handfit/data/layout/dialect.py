"""Ways of cutting lines of text into cells: at a separator, at spaces, or by where the columns stand."""

import csv
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from handfit.data import limits
from handfit.data.read_options import SEPARATORS, SPACINGS
from handfit.data.spelling.cells import MISSING, VALUES, WORD, Line, kind_of, line_of

COMMENT_MARKS = ("#", "@", "//", "%", "!", ";")

_SPACED_FIELD = re.compile(r'"((?:[^"\\]|""|\\.)*)"(?=\s|$)|(\S+)')
_WIDE_GAP = re.compile(r"\s{2,}|\t")
_TOUCHING_NEGATIVE = re.compile(r"(\.\d{3,}|[eEdD][-+]\d{2,3})(?=-\d*\.\d)")
_VECTOR = re.compile(r"\((-?\d[-+.\deE]*(?: -?\d[-+.\deE]*)+)\)")
_PAIR = re.compile(r"\(?(-?\d+\.\d[^,()\s]*),(-?\d+\.\d[^,()\s]*)\)?")
_TUPLE = re.compile(r'[(\[]((?:-?\d|")[^()\[\]]*[, ][^()\[\]]*[\d"])[)\]],?\s*')
_STAMP = re.compile(
    r"(\d\d:\d\d:[\d.]+) -> |"
    r"[\[(] *([\w ,./-]{0,24}\d:\d\d[\w :.,+-]{0,16}|\d+\.\d+(?=\]))[\])]:? *(?=.)"
)
"""What a serial monitor or a logger puts before each line: '12:30:01 -> ', '[12:30:01] ' or '[ 2.50] '."""
_END_COMMENT = re.compile(r"(?<=\d)[ \t]+# [^,;\t|]*$")
_FILLER = str.maketrans("\0\x1a\ufeff", "   ")
_LINES_IN_A_CELL_OF_1 = 50
_DESCRIPTIONS = {
    **{mark: f"{name}s" for name, mark in SEPARATORS.items()},
    "spaces": "spaces",
    "wide-spaces": "wide spaces",
    "fixed": "fixed widths",
}

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
_LABELLED = re.compile(r"([^\W\d][^:=]{0,39}?)\s*[:=]\s*([^:=]*)")
Span = tuple[int, int]

_TOKEN = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: \S+)*")


class Dialect(NamedTuple):
    separator: str
    """One character, one of `SPACINGS`, or "" where the source has cells of its own."""
    comment_marks: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    """Where the columns stand. With "spaces" they only rescue rows that have too few or too many fields."""
    wrapped: bool = False
    """Each line is in quotes as a whole."""
    labels: tuple[str, ...] = ()
    """What stands before each value in rows such as 't=1, T=21.5'."""
    has_rules_of_2: bool = True
    """As in `ReadOptions`."""

    @property
    def is_spaced(self) -> bool:
        return self.separator in SPACINGS

    @property
    def description(self) -> str:
        return _DESCRIPTIONS.get(self.separator, f"separator {self.separator!r}")

    def lines(self, texts: Sequence[str], first_number: int, final: bool = True) -> list[Line]:
        """One Line per text, except that a quoted cell may take in the following ones.

        Unless the texts are `final`, the lines stop before a quote that later texts may close.
        """
        lines, index = [], 0
        while index < len(texts):
            text, taken = texts[index], 1
            if not text.isprintable():
                text = text.translate(_FILLER) if text[0] != "\ufeff" else text[1:]
            is_comment = text.lstrip().startswith(self.comment_marks) and not self._starts_with_flag(text)
            if is_comment:
                cells, loose = self.split(self.uncommented(text))
            else:
                if '"' in text and not self.is_spaced:
                    if not (taken := self._lines_in_record(texts, index, final)):
                        break
                    text = "\n".join([text, *texts[index + 1 : index + taken]])
                has_remark = "# " in text and "#" in self.comment_marks
                cells, loose = self.split(_END_COMMENT.sub("", text) if has_remark else text)
                cells = self._unlabelled(cells, text) if self.labels else cells
            lines.append(line_of(first_number + index, text, cells, comment=is_comment, loose=loose))
            index += taken
        return lines

    def uncommented(self, text: str) -> str:
        """The text with blanks for its leading comment marks, so that everything keeps its place."""
        rest = text.lstrip(" " + "".join(self.comment_marks))
        return rest.rjust(len(text))

    def stamp(self, text: str) -> re.Match[str] | None:
        match = _STAMP.match(text)
        return match if self.has_rules_of_2 or (match and match[1] and not self.is_spaced) else None

    def split(self, text: str) -> tuple[list[str], bool]:
        """The cells, and whether they are loose (see `Line.loose`)."""
        if stamp := self.stamp(text):
            gap, rest = "  " if self.is_spaced else self.separator, text[stamp.end() :]
            text = (stamp[1] or stamp[2]).replace(",", ".") + gap + rest.removeprefix(gap)
        text = unbracketed(text)
        if not self.is_spaced:
            return [cell.strip() for cell in self._delimited(text)], False
        if self.separator == "wide-spaces":
            return split_at_wide_gaps(text), True
        cells = split_at_spaces(text)
        if self.spans and (self.separator == "fixed" or len(cells) != len(self.spans)):
            placed = place_cells(text, self.spans)
            if placed is not None:
                return placed, False
        return cells, True

    def _unlabelled(self, cells: list[str], text: str) -> list[str]:
        """A line with other labels stays whole, or its values would go under the wrong names."""
        parts = [split_label(cell) for cell in cells[: len(self.labels)]]
        is_row = tuple(label for label, _ in parts) == self.labels
        return [*(value for _, value in parts), *cells[len(parts) :]] if is_row else [text.strip()]

    def _delimited(self, text: str) -> list[str]:
        if self.wrapped:
            text = text.removeprefix('"').removesuffix('"').replace('""', '"')
        if '"' in text:
            cells = self._parse_quoted(text)
            if cells is not None:
                return cells
        cells = text.split(self.separator)
        if self.separator == "\t" and "," in text and "." in text:
            return [part for cell in cells for part in split_pair(cell)]
        return cells

    def _parse_quoted(self, text: str) -> list[str] | None:
        """None if a quote is left open."""
        reader = csv.reader([text, ""], delimiter=self.separator, skipinitialspace=True)
        try:
            cells = next(reader)
        except csv.Error:
            return None
        return cells if reader.line_num == 1 else None

    def _lines_in_record(self, texts: Sequence[str], index: int, final: bool) -> int:
        """0 if only later texts can tell. A quote is a stray one unless another closes it and ends a cell."""
        if texts[index].count('"') % 2 == 0 or self._parse_quoted(texts[index]) is not None:
            return 1
        if self._are_rows(texts[index : index + 3]):
            return 1
        if not self.has_rules_of_2:
            texts, index, final = texts[index : index + _LINES_IN_A_CELL_OF_1], 0, True
        following = (f"{texts[at]}\n" for at in range(index, len(texts)))
        reader = csv.reader(following, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            next(reader)
        except csv.Error:
            return 1 if final or index + reader.line_num < len(texts) else 0
        return reader.line_num

    def _are_rows(self, texts: Sequence[str]) -> bool:
        """Whether the lines, quotes aside, have as many fields each and values in the same one."""
        rows = [text.split(self.separator) for text in texts]
        if len(rows) < 2 or len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
            return False
        return any(
            all(kind_of(cell.strip()) in VALUES for cell in field) for field in zip(*rows, strict=True)
        )

    def _starts_with_flag(self, text: str) -> bool:
        """'#N/A' and '#DIV/0!' are cells, not comments."""
        first = self.split(text)[0][0]
        return bool(first.strip("#")) and kind_of(first) == MISSING


def unbracketed(text: str) -> str:
    """A row printed as a tuple or a list, such as '(1, 2.5)', without its brackets."""
    match = _TUPLE.fullmatch(text) if text.startswith(("(", "[")) else None
    return match[1] if match else text


def split_pair(cell: str) -> Sequence[str]:
    """The parts of a complex number such as '0.5,1.5' or '(3.0dB,45.0°)', or any other cell alone."""
    match = _PAIR.fullmatch(cell)
    return match.groups() if match else (cell,)


def split_at_spaces(text: str) -> list[str]:
    if '"' in text:
        return [bare or inside.strip() for inside, bare in _SPACED_FIELD.findall(text)]
    if "(" in text:
        text = _VECTOR.sub(r"\1", _VECTOR.sub(r"\1", text))  # vectors come in groups too
    return (_TOUCHING_NEGATIVE.sub(r"\1 ", text) if "-" in text else text).split()


def split_at_wide_gaps(text: str) -> list[str]:
    return [cell.strip('"') for cell in _WIDE_GAP.split(text.strip())]


def split_label(cell: str) -> tuple[str, str]:
    """('T', '21.5') from 'T=21.5' or 'T: 21.5'. Any other cell has the label ""."""
    match = _LABELLED.fullmatch(cell)
    return (match[1], match[2]) if match and match[2] and kind_of(match[2]) != WORD else ("", cell)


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
