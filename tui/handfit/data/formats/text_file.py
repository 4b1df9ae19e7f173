"""Reads delimited text piece by piece: line by line where judgement is needed, else in bulk."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from handfit.data.formats.signatures import JCAMP_REFUSAL, is_packed_jcamp, markup_refusal
from handfit.data.formats.streams import CHUNK_BYTES, LineDecoder, text_lines
from handfit.data.found import FoundTable, NoTable, ranked
from handfit.data.layout.block import LineBlock
from handfit.data.layout.block_report import USE_PLATE, found_tables
from handfit.data.layout.dialect import Dialect
from handfit.data.layout.scanner import Scanner
from handfit.data.layout.sniff import first_rows, judge_dialect
from handfit.data.layout.wells import labelled_grids
from handfit.data.notes import Notes, quoted
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import NUMBER, Line, count_values
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.text import listing

if TYPE_CHECKING:
    from handfit.data.formats.bulk import BulkPart

SETTLING_BYTES = 48_000
"""With this much read, the dialect is judged without waiting for more."""

_BY_LINE_BYTES = 16_000
_JUDGED_BYTES = 400_000
_BULK_BYTES = 1_000_000
_WORTH_PANDAS_BYTES = 600_000  # below this, importing pandas takes longer than reading without it
_TAIL_BYTES = 4_000
_PARTS = 8
_LEAST_BULK_ROWS = 30
_NEAR_A_HEADER = 1000  # lines
_LINE_END = re.compile(rb"\r\n?|\n")
_LONGEST_CELL = 1_000_000


class _Part(NamedTuple):
    data: bytes
    started: "BulkPart | None" = None


class TextReader:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._wanted = options.line_range()
        self._decoder = LineDecoder(options.encoding)
        self._head = b""
        self._scan: tuple[Dialect, Scanner] | None = None
        self._next_line = 1
        self._size = 0
        self._open_record: list[str] = []
        """The lines from a quote on, while more may come to close it."""
        self._recent: list[Line] = []
        self._warning = self._refusal = self._markup = ""

    def feed(self, chunk: bytes, progress: Progress) -> None:
        self._size += len(chunk)
        piece, self._head = self._head + self._decoder.push(chunk), b""
        if not self._scan and len(piece) < SETTLING_BYTES:
            self._head = piece
            return
        # The end of a file is where totals and footers are, and they would spoil a whole piece.
        tail = len(piece) if len(chunk) == CHUNK_BYTES else _cut_after(piece, len(piece) - _TAIL_BYTES)
        self._read(piece, tail, progress)

    def finish(self, with_last_line: bool) -> None:
        rest = self._decoder.rest() if with_last_line else b""
        data, self._head = self._head + rest, b""
        dialect, scanner = self._scanning(data)
        lines = dialect.lines([*self._open_record, *text_lines(data)], self._next_line)
        is_unended = rest and not rest.endswith((b"\n", b"\r"))
        if lines and is_unended and self._wanted.stop == sys.maxsize:
            *above, last = [*self._recent, *lines][-4:]
            said = f"The last line, {last.number} ({quoted(last.text)}), has no line end and was"
            keep, drop = (remedy("lines", f"{self._wanted.start}-{last.number - back}") for back in (0, 1))
            if above and _lacks_fields(last, above[-1]):
                self._warning = f"{said} left out as cut off. To keep it, use {keep}."
                lines.pop()
            elif len(above) == 3 and _lacks_decimals(last, above):
                self._warning = f"{said} kept. If it is cut off, use {drop}."
        scanner.feed(lines, final=True)

    def tables(self, notes: Notes) -> list[FoundTable]:
        self._decoder.report(notes)
        notes.warn(self._warning)
        notes.refusal = self._refusal
        tables = found_tables(self._scan[1]) if self._scan else []
        if not tables:
            raise NoTable(self._refusal or self._markup or self._why_no_table())
        names = [name for name in tables[ranked(tables)[0]].body.names if name]
        if self._markup and (not names or any("<" in name or ">" in name for name in names)):
            notes.refusal = self._markup  # unlike a table with a header of its own, after settings in tags
        return tables

    def _scanning(self, head: bytes) -> tuple[Dialect, Scanner]:
        if not self._scan:
            if not self._options.lines:
                self._refusal = JCAMP_REFUSAL if is_packed_jcamp(head) else ""
                self._markup = markup_refusal(head) if self._options.has_rules_of_3 else ""
            dialect = judge_dialect(self._lines_to_judge(head), self._options)
            self._scan = dialect, Scanner(dialect, self._options)
        return self._scan

    def _lines_to_judge(self, head: bytes) -> list[str]:
        """Only the first rows are sampled, so the rest is not split unless those may come late."""
        lines = text_lines(head[: _cut_after(head, _JUDGED_BYTES)])
        has_early_rows = first_rows(lines[: len(lines) // 4]) is not None
        return lines if has_early_rows and not self._options.lines else text_lines(head)

    def _read(self, piece: bytes, tail: int, progress: Progress) -> None:
        """What pandas refuses is cut ever smaller, until the odd lines are in a part to read by line."""
        _, scanner = self._scanning(piece)
        parts = [_Part(piece[tail:]), _Part(piece[:tail])]
        done = 0
        while parts:
            progress(done / max(len(piece), 1))
            part = parts.pop()
            smaller = self._try_whole(part, scanner) if len(part.data) > _BY_LINE_BYTES else [part]
            if len(smaller) > 1:
                parts += reversed(smaller)
                continue
            if smaller:
                self._by_line(part.data)
            done += len(part.data)

    def _try_whole(self, part: _Part, scanner: Scanner) -> list[_Part]:
        """Reads or skips the part at one go if it can. Otherwise returns it in smaller parts."""
        data = part.data
        if self._open_record:
            return _first_and_rest(part)
        if (is_blank := not data.lstrip(b",; \t\r\n")) or self._options.lines:
            lines = range(self._next_line, self._next_line + len(data.splitlines()))
            if is_blank or self._is_unwanted(lines):
                scanner.pass_over(len(lines) if is_blank else 0)
                self._next_line = lines.stop
                return []
            if lines[0] not in self._wanted or lines[-1] not in self._wanted:
                return [_Part(smaller) for smaller in _split(data, _PARTS)]
        block = scanner.block_awaiting_rows() if self._size > _WORTH_PANDAS_BYTES else None
        return self._try_bulk(part, block) if block else _first_and_rest(part)

    def _try_bulk(self, part: _Part, block: LineBlock) -> list[_Part]:
        from handfit.data.formats.bulk import BulkPart, suits

        # pandas spends as long on starting a column as on dozens of its cells.
        least = max(_LEAST_BULK_ROWS * len(block.opening[0].text), _BY_LINE_BYTES)
        if not suits(block) or len(part.data) < least:
            return _first_and_rest(part)
        count = len(part.data) // max(_BULK_BYTES, 4 * least)
        if count < 2:
            started = part.started if part.started and part.started.block is block else None
            bulk = started or BulkPart(block, part.data)
            if taken := bulk.append(self._next_line):
                self._next_line += taken
                return []
            count = _PARTS
        parts = _split(part.data, count)
        return [_Part(data, BulkPart(block, data) if len(data) > least else None) for data in parts]

    def _is_unwanted(self, lines: range) -> bool:
        """Whether `--lines` leaves these out, and they are too far above it to hold its header."""
        header = self._options.header_lines() or range(0)
        is_above = lines.start > _NEAR_A_HEADER and lines.stop < self._wanted.start - _NEAR_A_HEADER
        return lines.start >= self._wanted.stop or (is_above and header.start not in lines)

    def _by_line(self, part: bytes) -> None:
        dialect, scanner = self._scanning(part)
        texts = [*self._open_record, *text_lines(part)]
        is_overdue = sum(map(len, self._open_record)) > _LONGEST_CELL
        lines = dialect.lines(texts, self._next_line, final=is_overdue)
        scanner.feed(lines)
        taken = lines[-1].number + lines[-1].text.count("\n") + 1 - self._next_line if lines else 0
        self._next_line += taken
        self._open_record, self._recent = texts[taken:], (self._recent + lines)[-3:]

    def _why_no_table(self) -> str:
        lines = [line for line in self._scan[1].first_lines if line.text.strip()] if self._scan else []
        given = [remedy(name) for name in ("lines", "header", "separator") if getattr(self._options, name)]
        if given:
            return f"It has no rows of numbers when read so. Check {listing(given)}."
        if not lines:
            return "It is empty: there are no rows of data."
        if len(lines) == 1:
            return f"It has one line, {quoted(lines[0].text)}, and no rows of numbers under it."
        if labelled_grids([line.cells for line in lines]):
            return f"It has no rows of numbers. {USE_PLATE}"
        way_out = f"If it is a table, say how its fields are split with {remedy('separator')}."
        return f"It has no rows of numbers. It starts with {quoted(lines[0].text)}. {way_out}"


def _cut_after(data: bytes, offset: int) -> int:
    """The end of the line that holds this offset."""
    match = _LINE_END.search(data, max(offset, 0))
    return match.end() if match else len(data)


def _split(part: bytes, count: int) -> list[bytes]:
    parts, start, size = [], 0, len(part) // count
    while start < len(part):
        end = _cut_after(part, start + size)
        parts.append(part[start:end])
        start = end
    return parts


def _first_and_rest(part: _Part) -> list[_Part]:
    end = _cut_after(part.data, _BY_LINE_BYTES // 2)
    return [_Part(part.data[:end]), _Part(part.data[end:])] if end < len(part.data) else [part]


def _lacks_fields(last: Line, above: Line) -> bool:
    is_alike = last.is_content and above.is_content and count_values(last.kinds) > 0
    return is_alike and count_values(above.kinds[len(last.cells) :]) > 0


def _lacks_decimals(last: Line, above: Sequence[Line]) -> bool:
    """A program writes as many decimals in every row. A person does not, so this is only worth a warning."""
    if not all(line.is_content and line.kinds[-1] == NUMBER for line in (*above, last)):
        return False
    *usual, own = (len(line.cells[-1].lstrip("+-0123456789")) for line in (*above, last))
    return own < min(usual) == max(usual)
