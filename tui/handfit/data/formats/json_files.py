"""JSON and JSON Lines: records, rows as arrays, or arrays as columns, at any depth."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from handfit.data import limits
from handfit.data.columns.body import Body
from handfit.data.formats.streams import LineDecoder, decoded
from handfit.data.found import FoundTable, NoTable, RawLine, raw_line
from handfit.data.notes import Notes, Tally
from handfit.data.read_options import ReadOptions
from handfit.data.spelling.cells import VALUES, WORD, kind_of, line_of
from handfit.data.spelling.numerals import PaddedNumber, unmistakable
from handfit.progress import Progress, unwatched

_WRAPPING = re.compile(r"^[ \t]*(?:```|//).*$", re.MULTILINE)
_OPENING = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{]|\]\s*$))')
_MOST_RUNS = 1000
_RAW_LINES = 100
_ROWS_PER_PROGRESS = 2000
# Numbers stay text, so that they take the same way as those of any other file.
_DECODER = json.JSONDecoder(parse_float=unmistakable, parse_int=str, parse_constant=str)


def json_form(head: str) -> str:
    """Either "JSON" or "JSON Lines", or "" for other text."""
    lines = [line for line in _WRAPPING.sub("", head).splitlines() if line.strip()]
    if len(lines) > 1 and _record(lines[0]) is not None and lines[1].lstrip()[0] in "{[":
        return "JSON Lines"
    return "JSON" if _OPENING.match("\n".join(lines[:3])) else ""


class _JsonRows:
    """Gathers records or arrays as rows. A new key starts a new column."""

    def __init__(self, options: ReadOptions, names: Sequence[str] = ()) -> None:
        self.body = Body(names, options)
        self._index = {name: index for index, name in enumerate(names)}
        self._wanted = options.line_range()

    def add(self, number: int, row: Any) -> None:
        if number not in self._wanted:
            return
        if isinstance(row, dict):
            fields = dict(_flattened(row))
            for name in fields:
                if name not in self._index:
                    self._index[name] = len(self.body.names)
                    self.body.add_column(name)
            cells = [""] * len(self.body.names)
            for name, text in fields.items():
                cells[self._index[name]] = text
        else:
            cells = [_cell_text(value) for value in (row if isinstance(row, list) else [row])]
            is_header = not self.body.names and set(map(kind_of, cells)) == {WORD}
            for cell in cells[len(self.body.names) :]:
                self.body.add_column(cell if is_header else "")
            if is_header:
                return
        if cells:
            self.body.add_row(number, cells)


class JsonLinesReader:
    def __init__(self, options: ReadOptions) -> None:
        self._decoder = LineDecoder(options.encoding)
        self._rows = _JsonRows(options)
        self._strays = Tally()
        self._raw: list[RawLine] = []
        self._lines = 0

    def feed(self, chunk: bytes, progress: Progress) -> None:
        self._read(self._decoder.push(chunk), progress)

    def finish(self, with_last_line: bool) -> None:
        self._read(self._decoder.rest() if with_last_line else b"", unwatched)

    def tables(self, notes: Notes) -> list[FoundTable]:
        if self._strays.count:
            notes.warn(
                f"Left out as cut off or not a JSON record: {self._strays}. Correct the file to use them."
            )
        return [FoundTable(self._rows.body, 1, lambda notes: self._raw)] if self._rows.body.rows else []

    def _read(self, piece: bytes, progress: Progress) -> None:
        lines, body = piece.splitlines(), self._rows.body
        for index, line in enumerate(lines):
            if index % _ROWS_PER_PROGRESS == 0:
                progress(index / len(lines))
            self._lines += 1
            text = line.decode(errors="replace")
            if (row := _record(text)) is not None:
                self._rows.add(self._lines, row)
            elif text.strip() and not _WRAPPING.match(text):
                self._strays.add(line_of(self._lines, text, []))
            if len(self._raw) < _RAW_LINES:
                role = "data" if body.last_line == self._lines else "skipped"
                self._raw.append(raw_line(self._lines, text, role))
        limits.check_skipped(0 if body.options.lines else self._lines - body.rows)


def read_document(data: bytes, options: ReadOptions, progress: Progress) -> list[FoundTable]:
    try:
        document = _DECODER.decode(_WRAPPING.sub("", decoded(data, options.encoding)))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise NoTable(f"It is not valid JSON at {place}: {error.msg}.") from None
    tables = []
    for title, names, rows in list(_tables_in(document, "")) or [("", (), [document])]:
        gathered = _JsonRows(options, names)
        for number, row in enumerate(rows, 1):
            if number % _ROWS_PER_PROGRESS == 0:
                progress(number / len(rows))
            gathered.add(number, row)
        if gathered.body.rows:
            tables.append(FoundTable(gathered.body, gathered.body.rows, title=title))
    return tables


def _tables_in(node: Any, path: str) -> Iterator[tuple[str, Sequence[str], list[Any]]]:
    """Each table as its path, its names if the rows are arrays, and its rows."""
    if isinstance(node, list) and any(isinstance(item, dict | list) for item in node):
        yield path, (), node
        if isinstance(node[0], dict) and sum(kind_of(text) in VALUES for _, text in _flattened(node[0])) < 2:
            for number, record in enumerate(node[:_MOST_RUNS], 1):  # they only wrap the data
                yield from _tables_in(record, f"{path}.{number}".lstrip("."))
    if not isinstance(node, dict):
        return
    if isinstance(node.get("columns"), list) and isinstance(node.get("data"), list):
        yield path, [_cell_text(name) for name in node["columns"]], node["data"]
        return
    if node and all(isinstance(value, dict) and _is_flat(value.values()) for value in node.values()):
        keys = list(dict.fromkeys(key for value in node.values() for key in value))
        if all(key.isdecimal() for key in keys):  # pandas writes {column: {row number: value}}
            yield path, list(node), [[value.get(key) for value in node.values()] for key in keys]
        else:
            yield path, (), [{"key": key, **value} for key, value in node.items()]
        return
    columns = {key: each for key, each in node.items() if isinstance(each, list) and each and _is_flat(each)}
    for length in dict.fromkeys(map(len, columns.values())):
        alike = {key: value for key, value in columns.items() if len(value) == length}
        yield path, list(alike), [list(row) for row in zip(*alike.values(), strict=True)]
    for key, value in node.items():
        yield from _tables_in(value, f"{path}.{key}".lstrip("."))


def _is_flat(values: Any) -> bool:
    return not any(isinstance(value, dict | list) for value in values)


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, _cell_text(value)


def _cell_text(value: Any) -> str:
    if isinstance(value, PaddedNumber):
        return value
    if isinstance(value, str):
        return value.strip() if value.isascii() else value.strip().encode(errors="replace").decode()
    if isinstance(value, dict | list):
        return "{...}" if isinstance(value, dict) else "[...]"
    return "" if value is None else str(value).lower()


def _record(line: str) -> dict[str, Any] | list[Any] | None:
    try:
        parsed = _DECODER.decode(line)
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict | list) else None
