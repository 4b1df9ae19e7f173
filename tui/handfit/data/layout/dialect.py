"""One way of cutting lines of text into cells."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass

from handfit.data import limits
from handfit.data.layout.fixed_width import Span, place_cells
from handfit.data.layout.inline_names import split_label
from handfit.data.read_options import SEPARATORS, SPACINGS
from handfit.data.spelling.cells import MISSING, VALUES, Line, kind_of, line_of

COMMENT_MARKS = ("#", "@", "//", "%", "!", ";")

_SPACED_FIELD = re.compile(r'"((?:[^"\\]|""|\\.)*)"(?=\s|$)|(\S+)')
_WIDE_GAP = re.compile(r"\s{2,}|\t")
_TOUCHING_NEGATIVE = re.compile(r"(\.\d{3,}|[eEdD][-+]\d{2,3})(?=-\d*\.\d)")
_VECTOR = re.compile(r"\((-?\d[-+.\deE]*(?: -?\d[-+.\deE]*)+)\)")
_PAIR = re.compile(r"\(?(-?\d+\.\d[^,()\s]*),(-?\d+\.\d[^,()\s]*)\)?")
_TUPLE = re.compile(r'[(\[]((?:-?\d|")[^()\[\]]*[, ][^()\[\]]*[\d"])[)\]],?\s*')
STAMP = re.compile(
    r"(\d\d:\d\d:[\d.]+) -> |"
    r"[\[(] *([\w ,./-]{0,24}\d:\d\d[\w :.,+-]{0,16}|\d+\.\d+(?=\]))[\])]:? *(?=.)"
)
"""What a serial monitor or a logger puts before each line: '12:30:01 -> ', '[12:30:01] ' or '[ 2.50] '."""
_END_COMMENT = re.compile(r"(?<=\d)[ \t]+# [^,;\t|]*$")
_FILLER = str.maketrans("\0\x1a\ufeff", "   ")
_DESCRIPTIONS = {
    **{mark: f"{name}s" for name, mark in SEPARATORS.items()},
    "spaces": "spaces",
    "wide-spaces": "wide spaces",
    "fixed": "fixed widths",
}

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    """One character, one of `SPACINGS`, or "" where the source has cells of its own."""
    comment_marks: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    """Where the columns stand. With "spaces" they only rescue rows that have too few or too many fields."""
    wrapped: bool = False
    """Each line is in quotes as a whole."""
    labels: tuple[str, ...] = ()
    """What stands before each value in rows such as 't=1, T=21.5'."""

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

    def split(self, text: str) -> tuple[list[str], bool]:
        """The cells, and whether they are loose (see `Line.loose`)."""
        if stamp := STAMP.match(text):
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
        parts = [split_label(cell) for cell in cells]
        is_row = tuple(label for label, _ in parts) == self.labels
        return [value for _, value in parts] if is_row else [text.strip()]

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
