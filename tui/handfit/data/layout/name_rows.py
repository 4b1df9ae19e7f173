"""Lines up a would-be header line with the fields of the rows, which it need not match in number."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from handfit.data.layout.dialect import (
    STAMP,
    Dialect,
    split_at_spaces,
    split_at_wide_gaps,
    split_pair,
    unbracketed,
)
from handfit.data.layout.fixed_width import place_names, token_spans
from handfit.data.layout.shape import Shape
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import BLANK, DATE, DURATION, NUMBER, WORD, Line
from handfit.data.spelling.unit_symbols import is_unit
from handfit.remedies import remedy
from handfit.text import counted

_LEADING_LABEL = re.compile(r"\s*(?:[^\s:]+:|[cC*])(?=\s)")
_NAME_WITH_UNIT = re.compile(r"[^\s(\[]*(?:\s*(?:\([^()]*\)|\[[^\[\]]*\])|\s/\s\S+)\S*|\S+")
_MARKER = re.compile(r"\s*[^\w\s]{3}")
_DECLARATION = re.compile(r"(?:\W+|(?=\w+\s*=))(?:fields|columns|variables)\b\s*[:=]?", re.IGNORECASE)
_ANY_SEPARATOR = re.compile(r"\s*[,;\t|]\s*")
_SPLIT_DECIMAL = re.compile(r"\d,\d")
_POINT = re.compile(r"(?<![\d.])\d*\.\d+(?![\d.])")
DATE_PART, TIME_PART = " (date)", " (time)"


@dataclass(frozen=True)
class NameRow:
    line: Line
    cells: Sequence[str]
    """One per field of the rows, or more."""
    row_names: bool = False
    doubt: str = ""
    refusal: str = ""


@dataclass(frozen=True)
class Opening:
    """A table's first rows, with which a header has to line up."""

    shape: Shape
    rows: Sequence[Line]
    dialect: Dialect
    options: ReadOptions

    def align(self, line: Line) -> NameRow | None:
        width = self.shape.used_width
        if not self.dialect.is_spaced and len(line.cells) >= width and self.shape.width > 1:
            return NameRow(line, line.cells)
        text = self.dialect.uncommented(line.text) if line.comment else unbracketed(line.text)
        if label := _LEADING_LABEL.match(text):
            unlabelled = text[label.end() :].rjust(len(text))
            if label[0].endswith(":") or len(text.split()) > width:
                text = unlabelled
        splits = list(self._splits(line, text))
        for cells in splits:
            if len(cells) == width:
                return NameRow(line, cells)
        if self.dialect.is_spaced and "  " in text.expandtabs().strip() and (placed := self._placed(text)):
            return NameRow(line, placed)
        for cells in splits:
            if spread := self._spread(cells):
                return NameRow(line, spread)
        if line.comment or NUMBER in line.kinds:
            return None
        return self._mismatched(line, splits[0] if self.dialect.is_spaced else line.cells)

    def declared(self, line: Line) -> NameRow | None:
        """The names in a line that says that it holds them, such as '# Columns: time, force'."""
        match = _DECLARATION.match(line.text)
        text = line.text[match.end() :] if match else ""
        splits = (_ANY_SEPARATOR.split(text.strip()), split_at_wide_gaps(text), split_at_spaces(text))
        names = next((cells for cells in splits if len(cells) == self.shape.used_width > 1), None)
        return NameRow(line, [name.strip('"') for name in names]) if names else None

    def _splits(self, line: Line, text: str) -> Iterator[list[str]]:
        """The ways to cut the line, likeliest first. A header need not be cut as its rows are."""
        if self.dialect.is_spaced:
            if '"' not in text:
                yield [name.strip().rstrip(",;") for name in _NAME_WITH_UNIT.findall(text)]
            yield split_at_spaces(text)
            yield split_at_wide_gaps(text)
            yield _ANY_SEPARATOR.split(text.strip())
        elif len(line.cells) > 1 or self.shape.used_width == 1:
            yield line.cells
        elif self.dialect.separator:
            yield _ANY_SEPARATOR.split(text.strip())
            yield split_at_wide_gaps(text)
            if line.comment or self.dialect.separator == "\t":
                yield split_at_spaces(text)

    def _placed(self, text: str) -> list[str] | None:
        spans = self.dialect.spans
        if len(spans) != self.shape.width:
            spans = token_spans([row.text for row in self.rows], self.shape.width)
        names = place_names(text, spans) if spans else None
        if not names:
            return None
        return self._spread([name for name in names if name]) or names

    def _spread(self, cells: Sequence[str]) -> list[str] | None:
        """Names for rows in which one name covers two fields: '2024-03-01 12:30', '5 mm', a complex pair."""
        kinds = self.shape.kinds
        if not self.dialect.is_spaced:
            fields = self.rows[0].text.split("\t")
            names = [name for name, field in zip(cells, fields, strict=False) for _ in split_pair(field)]
            return names if len(fields) == len(cells) < len(names) == len(kinds) else None
        at = kinds.find(DATE + DURATION)
        if at >= 0 and len(cells) == len(kinds) - 1:
            return [*cells[:at], cells[at] + DATE_PART, cells[at] + TIME_PART, *cells[at + 1 :]]
        whole = [row.cells for row in self.rows if len(row.cells) == len(kinds)]
        after_numbers = (at for at in range(1, len(kinds)) if kinds[at - 1 : at + 1] == NUMBER + WORD)
        words = {at: {row[at] for row in whole} for at in after_numbers}
        units = {at for at, found in words.items() if len(found) == 1 or all(map(is_unit, found))}
        if not units or len(cells) + len(units) != len(kinds):
            return None
        unused = iter(cells)
        return ["" if index in units else next(unused) for index in range(len(kinds))]

    def _mismatched(self, line: Line, cells: Sequence[str]) -> NameRow | None:
        width = self.shape.used_width
        if len(cells) == width - 1 and STAMP.match(self.rows[0].text) and not STAMP.match(line.text):
            return NameRow(line, ["", *cells])
        quoted = line.text.startswith('"') and self.rows[0].text.startswith('"')
        names, fields = counted(len(cells), "name"), counted(width, "field")
        counts = f"The header on line {line.number} has {names} for {fields}"
        refusal = ""
        if len(cells) < width and not quoted and self._may_have_decimal_commas():
            refusal = (
                f"{counts}, so some commas may be decimal commas. If so, save the file with semicolons. "
                f"If not, say with {remedy('row_names', 'yes')} or "
                f"{remedy('row_names', 'no')} whether the first field has no name."
            )
        if len(cells) == width - 1 and self._has_row_names(quoted, len(cells)):
            certain = quoted or self.options.row_names or self.shape.kinds[0] == WORD
            doubt = (
                f"{counts}, so the first was read as row names. To overrule, use {remedy('row_names', 'no')}."
            )
            return NameRow(
                line, ["", *cells], row_names=True, doubt="" if certain else doubt, refusal=refusal
            )
        if not 2 <= len(cells) <= width + 2 or _MARKER.match(line.text):
            return None
        way_out = remedy("row_names", "yes") if len(cells) == width - 1 else remedy("header", "none")
        doubt = f"{counts}; they were matched from the left. To overrule, use {way_out}."
        return NameRow(line, cells[:width], doubt="" if self.options.row_names else doubt, refusal=refusal)

    def _may_have_decimal_commas(self) -> bool:
        """Whether the rows are such as '1,2,5', which may be 1 and 2.5."""
        if self.dialect.separator != "," or self.options.row_names or self.options.decimal_mark() == ".":
            return False
        return all(_SPLIT_DECIMAL.search(row.text) and not _POINT.search(row.text) for row in self.rows)

    def _has_row_names(self, quoted: bool, names: int) -> bool:
        """R writes a first field of distinct row names, and no name for it."""
        if self.options.row_names:
            return self.options.row_names == "yes"
        firsts = [row.cells[0] for row in self.rows]
        if len(set(firsts)) < len(firsts) or (names == 1 and not quoted):
            return False
        kinds = self.shape.kinds.rstrip(BLANK)
        counts_up = firsts == [str(number) for number in range(1, len(firsts) + 1)]
        return quoted or (kinds[-1] != WORD and (kinds[0] == WORD or counts_up))
