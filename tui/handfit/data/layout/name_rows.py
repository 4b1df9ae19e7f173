"""Lines up a would-be header line with the fields of the rows, which it need not match in number."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from handfit.data.layout import dialect as cutting
from handfit.data.layout.dialect import Dialect, split_at_spaces, split_at_wide_gaps
from handfit.data.layout.shape import Shape
from handfit.data.notes import guessed, toss_up
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import BLANK, DATE, DURATION, NUMBER, WORD, Line
from handfit.data.spelling.names import split_unit
from handfit.data.spelling.unit_symbols import is_unit
from handfit.text import counted

_LEADING_LABEL = re.compile(r"\s*(?:[^\s:]+:|[cC*])(?=\s)")
_NAME_WITH_UNIT = re.compile(r"[^\s(\[]*(?:\s*(?:\([^()]*\)|\[[^\[\]]*\])|\s/\s\S+)\S*|\S+")
_MARKER = re.compile(r"\s*[^\w\s]{3}")
_DECLARATION = re.compile(r"(?:\W+|(?=\w+\s*=))(?:fields|columns|variables)\b\s*[:=]?", re.IGNORECASE)
_ANY_SEPARATOR = re.compile(r"\s*[,;\t|]\s*")
_SPLIT_DECIMAL = re.compile(r"\d,\d")
_POINT = re.compile(r"(?<![\d.])\d*\.\d+(?![\d.])")
DATE_PART, TIME_PART = " (date)", " (time)"


class NameRow(NamedTuple):
    line: Line
    cells: Sequence[str]
    """One per field of the rows, or more."""
    doubt: str = ""
    """A warning, if the names could belong to other columns or be data."""
    refusal: str = ""
    """Why no column may be used, if the rows could as well be cut in another way."""
    row_names: bool = False


class FirstRows(NamedTuple):
    """A table's first rows, with which a header has to line up."""

    shape: Shape
    rows: Sequence[Line]
    dialect: Dialect
    options: ReadOptions

    def align(self, line: Line) -> NameRow | None:
        row = self._align(line)
        if (row and all(row.cells[1:2])) or not self.options.has_rules_of_3:
            return row
        return NameRow(line, names) if (names := self._in_one_cell(line)) else row

    def _in_one_cell(self, line: Line) -> list[str] | None:
        """Names in one pair of quotes. Single spaces part them only if a unit shows that it is no title."""
        if not line.text.startswith('"') or any(line.cells[1:]):
            return None
        text = line.cells[0]
        splits = [_ANY_SEPARATOR.split(text), split_at_wide_gaps(text)]
        if self.dialect.is_spaced or any(split_unit(name)[1] for name in _NAME_WITH_UNIT.findall(text)):
            splits.append(_NAME_WITH_UNIT.findall(text))
        return next((names for names in splits if len(names) == self.shape.used_width > 1), None)

    def _align(self, line: Line) -> NameRow | None:
        width = self.shape.used_width
        if not self.dialect.is_spaced and len(line.cells) >= width and self.shape.width > 1:
            return NameRow(line, line.cells)
        text = self.dialect.uncommented(line.text) if line.comment else cutting.unbracketed(line.text)
        if (label := _LEADING_LABEL.match(text)) and (label[0].endswith(":") or len(text.split()) > width):
            text = text[label.end() :].rjust(len(text))
        splits = list(self._splits(line, text))
        if fitting := next((cells for cells in splits if len(cells) == width), None):
            is_one_cell = len(line.cells) == 1 and self.options.has_rules_of_3
            return NameRow(line, [name.strip('"') for name in fitting] if is_one_cell else fitting)
        if self.dialect.is_spaced and "  " in text.expandtabs().strip() and (placed := self._placed(text)):
            return NameRow(line, placed)
        if spread := next(filter(None, map(self._spread, splits)), None):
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
            spans = cutting.token_spans([row.text for row in self.rows], self.shape.width)
        names = cutting.place_names(text, spans) if spans else None
        return names and (self._spread([name for name in names if name]) or names)

    def _spread(self, cells: Sequence[str]) -> list[str] | None:
        """Names for rows in which one name covers two fields: '2024-03-01 12:30', '5 mm', a complex pair."""
        kinds = self.shape.kinds
        if not self.dialect.is_spaced:
            fields = self.rows[0].text.split("\t")
            pairs = map(cutting.split_pair, fields)
            names = [name for name, parts in zip(cells, pairs, strict=False) for _ in parts]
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
        width, stamp = self.shape.used_width, self.dialect.stamp
        if len(cells) == width - 1 and stamp(self.rows[0].text) and not stamp(line.text):
            return NameRow(line, ["", *cells])
        quoted = line.text.startswith('"') and self.rows[0].text.startswith('"')
        names, fields = counted(len(cells), "name"), counted(width, "field")
        counts = f"The header on line {line.number} has {names} for {fields}"
        # Rows such as '1,2,5' may be 1 and 2.5.
        is_unsettled = self.dialect.separator == "," and self.options.decimal_mark() != "." and not quoted
        has_pairs = all(_SPLIT_DECIMAL.search(row.text) and not _POINT.search(row.text) for row in self.rows)
        refusal = ""
        if len(cells) < width and is_unsettled and has_pairs and not self.options.row_names:
            doubt = f"{counts}. If some commas are decimal commas, save the file with semicolons"
            refusal = toss_up(f"{doubt}. If not, the first field may have no name", "row_names", "yes", "no")
        if len(cells) == width - 1 and self._has_row_names(quoted, len(cells)):
            is_certain = quoted or self.options.row_names or self.shape.kinds[0] == WORD
            doubt = guessed(f"{counts}, so the first was read as row names", "row_names", "no")
            return NameRow(line, ["", *cells], "" if is_certain else doubt, refusal, row_names=True)
        if not 2 <= len(cells) <= width + 2 or _MARKER.match(line.text):
            return None
        way_out = ("row_names", "yes") if len(cells) == width - 1 else ("header", "none")
        doubt = guessed(f"{counts}; they were matched from the left", *way_out)
        return NameRow(line, cells[:width], "" if self.options.row_names else doubt, refusal)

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
