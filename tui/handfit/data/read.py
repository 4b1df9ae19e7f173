"""From a file or its bytes to a Table, through the reader that its first bytes call for."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, compress
from pathlib import Path
from typing import Protocol

import numpy as np

from handfit.data import limits
from handfit.data.assemble import assemble
from handfit.data.clock import Clock
from handfit.data.data_table import Column, Table
from handfit.data.formats import json_files, r_files, transposed, typed_files, workbook
from handfit.data.formats.decoding import LineDecoder
from handfit.data.formats.streams import Fingerprint, Stream, explained, opened
from handfit.data.formats.text_file import TextReader
from handfit.data.found import Found, NoTable, choose
from handfit.data.notes import Notes
from handfit.data.read_options import KeepingText, ReadOptions, listed
from handfit.data.spelling.names import tidy
from handfit.data.spelling.numerals import PaddedNumber
from handfit.errors import InputError
from handfit.progress import Progress, unwatched
from handfit.remedies import remedy

_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data", ".asc", ".prn", ".out", ".log"),
    *(".xvg", ".xy", ".xye", ".lvm", ".json", ".jsonl", ".ndjson"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".rdata", ".rda", ".rds"),
}
_PACKING_SUFFIXES = {".gz", ".bz2", ".xz", ".zip"}
_COMPLETION_BYTES = 32_000
_LARGEST_WHOLE_FOR_COMPLETION = 2_000_000
_JUDGE_ALL = ReadOptions()
_Parser = Callable[[bytes, ReadOptions, Progress], list[Found]]

_SIGNATURES: dict[bytes, _Parser] = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": workbook.read_sheets,
    rb"PAR1\x15": typed_files.read_parquet,
    rb"RD[XAB][23]\r?\n|X\n\0{3}|B\n[\2\3]\0{3}|A\r?\n[23](?:\r?\n\d{6}){2}": r_files.read_r,
}
_FOREIGN_FORMATS = {
    b"%PDF": "a binary PDF document. Export the table as CSV",
    b"\x89PNG": "a binary PNG picture, not a table. Open the data that it was drawn from",
    b"\x89HDF": "a binary HDF5 file. Export the table as CSV",
    b"SQLite format": "a binary SQLite database. Pipe a query in, from sqlite3 -csv -header",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Pipe it in, from zstdcat",
}
_HEAD_BYTES = 65536


class Reader(Protocol):
    can_grow: bool
    """Whether `tables` can be asked between one `feed` and the next."""

    def feed(self, chunk: bytes, progress: Progress) -> None: ...

    def finish(self, with_last_line: bool, progress: Progress) -> None: ...

    def tables(self, notes: Notes) -> list[Found]:
        """At least one, or `NoTable`."""


def reader_for(head: bytes, options: ReadOptions) -> Reader:
    for signature, parser in _SIGNATURES.items():
        if re.match(signature, head):
            return _WholeReader(parser, options)
    for signature, description in _FOREIGN_FORMATS.items():
        if head.startswith(signature):
            raise InputError(f"It is {description}.")
    if head[257:262] == b"ustar":
        raise InputError("It is a tar archive. Unpack it and name a file in it.")
    decoder = LineDecoder(options.encoding)
    text = (decoder.push(head[:_HEAD_BYTES]) + decoder.unended()).decode(errors="replace")
    form = "" if options.separator else json_files.json_form(text)
    if options.transpose == "yes" and form:
        raise InputError(f"It is JSON, and only text and workbooks can be read with {remedy('transpose')}.")
    if options.transpose == "yes":
        return _WholeReader(transposed.read_text, options)
    if form == "lines":
        return json_files.JsonLinesReader(options)
    return _WholeReader(json_files.read_document, options) if form else TextReader(options)


class _WholeReader:
    """For formats that can only be parsed once they are complete."""

    can_grow = False

    def __init__(self, parser: _Parser, options: ReadOptions) -> None:
        self._parser = parser
        self._options = options
        self._data = bytearray()
        self._tables: list[Found] = []

    def feed(self, chunk: bytes, progress: Progress) -> None:
        limits.check_size(len(self._data) + len(chunk), limits.MAX_WHOLE_BYTES)
        self._data += chunk

    def finish(self, with_last_line: bool, progress: Progress) -> None:
        data, self._data = bytes(self._data), bytearray()
        self._tables = self._parser(data, self._options, progress)

    def tables(self, notes: Notes) -> list[Found]:
        if not self._tables:
            raise NoTable("It holds no table with rows of numbers.")
        return self._tables


@dataclass
class Intake:
    """A source that has been read up to some point, from which a Table can be made."""

    reader: Reader
    packing: str = ""
    warning: str = ""
    fingerprint: Fingerprint = field(default_factory=Fingerprint)

    @classmethod
    def of(cls, stream: Stream, options: ReadOptions, progress: Progress) -> "Intake":
        """Reads the stream to its end. The reader is left unfinished, as more may come."""
        head = stream.read()
        intake = cls(reader_for(head, options), stream.packing, stream.warning)
        intake.read_on(head, stream, progress)
        return intake

    def read_on(self, chunk: bytes, stream: Stream, progress: Progress) -> None:
        before = after = 0.0

        def within_chunk(share: float) -> None:
            progress(min(before + share * (after - before), 1) * (1 if self.reader.can_grow else 0.1))

        while chunk:
            before, after = after, stream.share_read()
            within_chunk(0)
            self.fingerprint.update(chunk)
            self.reader.feed(chunk, within_chunk)
            chunk = stream.read()

    def finish(self, progress: Progress, with_last_line: bool = True) -> None:
        done = 1 if self.reader.can_grow else 0.1
        self.reader.finish(with_last_line, lambda share: progress(done + share * (1 - done)))

    def table(self, name: str, clocks: Mapping[int, Clock], number: int = 0) -> Table:
        """The table with this number, or without one the table that the options or the sizes point to."""
        notes = Notes([self.packing] if self.packing else [])
        notes.warn(self.warning)
        tables = self.reader.tables(notes)
        options = tables[0].body.options
        index = number - 1 if number else choose(tables, options.table, notes)
        columns, reading, line_map = assemble(tables, index, notes, clocks)
        table = Table(name, columns, reading, str(self.fingerprint), line_map)
        for specs in (options.as_text, options.as_number):
            for spec in () if not specs or table.find(specs) else listed(specs):
                table.column(spec)  # raises if there is none
        return table


def read_table(
    source: Path | bytes, name: str, options: ReadOptions = _JUDGE_ALL, progress: Progress = unwatched
) -> Table:
    """Every failure that the input can cause is an `InputError`."""
    with explained(name), opened(source) as stream:
        intake = Intake.of(stream, options, progress)
        intake.finish(progress)
        return intake.table(name, {})


def read_tables(
    source: Path | bytes, name: str, options: ReadOptions = _JUDGE_ALL, progress: Progress = unwatched
) -> dict[str, Table]:
    """Every table that is not hidden, under its sheet's name or a label such as 'table 2'."""
    with explained(name), opened(source) as stream:
        intake = Intake.of(stream, options, progress)
        intake.finish(progress)
        found = intake.reader.tables(Notes())
        shown = {number: each for number, each in enumerate(found, 1) if not each.is_hidden}
        uses = Counter(each.title for each in shown.values())
        tables = {}
        for number, each in (shown or dict(enumerate(found, 1))).items():
            label = each.title if each.title and uses[each.title] == 1 else f"{each.title} table {number}"
            tables[tidy(label)] = intake.table(name, {}, number)
        return tables


def written_rows(
    table: Table, source: Path | bytes, options: ReadOptions, progress: Progress = unwatched
) -> Iterator[list[str]]:
    """The cells of each row that `table` has from `source`, as written there. It is read again for this."""
    size = int(table.fingerprint.partition("-")[0], 16)  # a file that is followed may have grown since
    with explained(table.name), opened(source) as stream:
        as_opened = replace(stream, content=io.BytesIO(stream.read(size)))
        intake = Intake.of(as_opened, KeepingText(**asdict(options)), progress)
        if str(intake.fingerprint) != table.fingerprint:
            raise InputError("It has changed since it was opened. Reload it first.")
        intake.finish(progress)
        body = intake.reader.tables(Notes())[table.reading.number - 1].body
        body.flush()
    is_wanted = np.isin(body.line_map()(np.arange(body.rows)), table.lines(np.arange(table.line_map.rows)))
    rows = (cells[: len(body.names)] for cells in compress(chain.from_iterable(body.texts or ()), is_wanted))
    return ([_written(cells, column, row) for column in table.columns] for row, cells in enumerate(rows))


def _written(cells: Sequence[str], column: Column, row: int) -> str:
    if column.position > len(cells):  # the row is short, or the column is a date joined with its time
        return column.text(row)
    cell = cells[column.position - 1]
    return cell[:-1] if isinstance(cell, PaddedNumber) else cell


def column_names(path: Path) -> list[str]:
    """The names as far as the head of the file shows them, for shell completion. [] on any trouble."""
    try:
        if not path.is_file():
            return []
        with opened(path) as stream:
            head = stream.read(_COMPLETION_BYTES)
            intake = Intake(reader_for(head, _JUDGE_ALL))
            if not intake.reader.can_grow:
                head += stream.read(_LARGEST_WHOLE_FOR_COMPLETION)
            intake.reader.feed(head, unwatched)
            intake.finish(unwatched, with_last_line=len(head) < _COMPLETION_BYTES)
            return [column.name for column in intake.table(path.name, {}).columns]
    except (InputError, OSError):
        return []


def looks_like_table(path: Path) -> bool:
    """By its suffix alone, for the file picker. `read_table` goes by the content."""
    suffix = path.suffix.lower()
    if suffix in _PACKING_SUFFIXES:
        return Path(path.stem).suffix.lower() in _TABLE_SUFFIXES
    return suffix in _TABLE_SUFFIXES
