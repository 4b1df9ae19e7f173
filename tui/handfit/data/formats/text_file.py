"""Reads delimited text piece by piece: line by line where judgement is needed, else in bulk."""

from typing import TYPE_CHECKING, NamedTuple

from handfit.data import limits
from handfit.data.formats.decoding import Pieces, cut_after
from handfit.data.formats.streams import CHUNK_BYTES
from handfit.data.found import Found, NoTable
from handfit.data.layout.block_report import found_tables
from handfit.data.layout.cut_off import judge_last_line
from handfit.data.layout.dialect import Dialect
from handfit.data.layout.scanner import Scanner
from handfit.data.layout.sniff import judge_dialect
from handfit.data.notes import Notes, quoted
from handfit.data.read_options import ReadOptions
from handfit.progress import Progress

if TYPE_CHECKING:
    from handfit.data.formats.bulk import BulkPart

SETTLING_BYTES = 48_000
"""With this much read, the dialect is judged without waiting for more."""

_SAMPLE_BYTES = 128_000
_BY_LINE_BYTES = 16_000
_BULK_BYTES = 1_000_000
_WORTH_PANDAS_BYTES = 600_000  # below this, importing pandas takes longer than reading without it
_TAIL_BYTES = 4_000
_PARTS = 8
_LEAST_BULK_ROWS = 30
_LINES_NEAR_A_HEADER = 1000


class _Part(NamedTuple):
    data: bytes
    started: "BulkPart | None" = None


class TextReader:
    can_grow = True

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._first, self._last = options.line_range()
        self._pieces = Pieces(options.encoding)
        self._head = b""
        self._scan: tuple[Dialect, Scanner] | None = None
        self._next_line = 1
        self._size = 0
        self._last_line_warning = ""

    def feed(self, chunk: bytes, progress: Progress) -> None:
        self._size += len(chunk)
        limits.check_size(self._size, limits.MAX_BYTES)
        piece, self._head = self._head + self._pieces.push(chunk), b""
        if not self._scan and len(piece) < SETTLING_BYTES:
            self._head = piece
            return
        # The end of a file is where totals and footers are, and they would spoil a whole piece.
        tail = len(piece) if len(chunk) == CHUNK_BYTES else cut_after(piece, max(len(piece) - _TAIL_BYTES, 0))
        self._read(piece, tail, progress)

    def finish(self, with_last_line: bool, progress: Progress) -> None:
        """`with_last_line` is False while a line without an end may still be half-written."""
        rest = self._pieces.rest() if with_last_line else b""
        dialect, scanner = self._scanning(self._head + rest)
        last = dialect.lines(_texts(rest), self._next_line + len(self._head.splitlines()))
        self._by_line(self._head)
        self._head = b""
        scanner.feed(last[:-1])
        last = last[-1:]
        if last and not self._last and not rest.endswith((b"\n", b"\r")):
            block = scanner.block_ending_at(last[0])
            verdict = judge_last_line(block, last[0]) if block else "whole"
            line = f"The last line, {last[0].number} ({quoted(last[0].text)}), has no line end"
            if verdict == "cut off":
                keep = f"--lines {self._first}-{last[0].number}"
                self._last_line_warning = (
                    f"{line} and looks cut off, so it was left out. To keep it, use {keep}."
                )
                last = []
            elif verdict == "doubtful":
                drop = f"--lines {self._first}-{last[0].number - 1}"
                self._last_line_warning = f"{line} and may be cut off. To leave it out, use {drop}."
        scanner.feed(last, final=True)

    def tables(self, notes: Notes) -> list[Found]:
        self._pieces.report(notes)
        if self._last_line_warning:
            notes.warn(self._last_line_warning)
        tables = found_tables(self._scan[1]) if self._scan else []
        if not tables:
            raise NoTable(self._why_no_table())
        return tables

    def _scanning(self, head: bytes) -> tuple[Dialect, Scanner]:
        if not self._scan:
            texts = _texts(head[: cut_after(head, _SAMPLE_BYTES)])
            if self._first > len(texts):  # what stands above `--lines` need not be split as the table is
                texts = _texts(head)[: self._first + _LINES_NEAR_A_HEADER]
            dialect = judge_dialect(texts, self._options)
            self._scan = dialect, Scanner(dialect, self._options)
        return self._scan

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
        if not data.lstrip(b",; \t\r\n"):
            blank_lines = len(data.splitlines())
            scanner.pass_over(blank_lines)
            self._next_line += blank_lines
            return []
        if self._options.lines:
            lines = range(self._next_line, self._next_line + len(data.splitlines()))
            if self._is_unwanted(lines):
                self._next_line = lines.stop
                return []
            if lines[0] < self._first or lines[-1] > (self._last or lines[-1]):
                return [_Part(smaller) for smaller in _split(data, _PARTS)]
        block = scanner.block_awaiting_rows() if self._size > _WORTH_PANDAS_BYTES else None
        if block:
            from handfit.data.formats.bulk import BulkPart, suits

            # pandas spends as long on starting a column as on dozens of its cells.
            least = _LEAST_BULK_ROWS * len(block.opening[0].text)
            if suits(block) and len(data) >= least:
                count = len(data) // max(_BULK_BYTES, 4 * least)
                if count < 2:
                    bulk = (
                        part.started
                        if part.started and part.started.block is block
                        else BulkPart(block, data)
                    )
                    if taken := bulk.append(self._next_line):
                        self._next_line += taken
                        return []
                    count = _PARTS
                return [
                    _Part(
                        smaller,
                        BulkPart(block, smaller) if len(smaller) > max(least, _BY_LINE_BYTES) else None,
                    )
                    for smaller in _split(data, count)
                ]
        end = cut_after(data, _BY_LINE_BYTES // 2)
        return [_Part(data[:end]), _Part(data[end:])] if end < len(data) else [part]

    def _is_unwanted(self, lines: range) -> bool:
        """Whether `--lines` leaves these out, and they are too far above it to hold its header."""
        header = self._options.header_lines() or range(0)
        is_above = lines.start > _LINES_NEAR_A_HEADER and lines.stop < self._first - _LINES_NEAR_A_HEADER
        return lines.start > (self._last or lines.start) or (is_above and header.start not in lines)

    def _by_line(self, part: bytes) -> None:
        dialect, scanner = self._scanning(part)
        texts = _texts(part)
        scanner.feed(dialect.lines(texts, self._next_line))
        self._next_line += len(texts)

    def _why_no_table(self) -> str:
        lines = [line for line in self._scan[1].first_lines if line.text.strip()] if self._scan else []
        if self._options.lines or self._options.header or self._options.separator:
            return "It has no rows of numbers where --lines, --header or --separator say. Check them."
        if not lines:
            return "It is empty: there are no rows of data."
        if len(lines) == 1:
            return f"It has one line, {quoted(lines[0].text)}, and no rows of numbers under it."
        return (
            f"It has no rows of numbers. It starts with {quoted(lines[0].text)}. "
            "If it is a table, say how its fields are split with --separator."
        )


def _texts(part: bytes) -> list[str]:
    """Unlike those of `str`, the line ends of `bytes` are only the three that tables use."""
    lines = part.splitlines()
    limits.check_line_length(max(map(len, lines), default=0))
    return [line.decode(errors="replace") for line in lines]


def _split(part: bytes, count: int) -> list[bytes]:
    parts, start, size = [], 0, len(part) // count
    while start < len(part):
        end = cut_after(part, start + size)
        parts.append(part[start:end])
        start = end
    return parts
