"""Tells a source's format from its first bytes, and gives the reader for it."""

import re
from collections.abc import Callable
from functools import partial
from typing import Protocol

from handfit.data import limits
from handfit.data.formats import frames, records, workbook
from handfit.data.formats.pieces import Pieces
from handfit.data.formats.text_file import TextReader
from handfit.data.found import Found, NoTable
from handfit.data.notes import Notes
from handfit.data.options import ReadOptions
from handfit.errors import InputError
from handfit.progress import Progress

_Parser = Callable[[bytes, ReadOptions, Progress], list[Found]]

_SIGNATURES: dict[bytes, _Parser] = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": workbook.read_sheets,
    rb"PAR1\x15": frames.read_parquet,
    rb"RD[XAB][23]\r?\n": partial(frames.read_r, is_single=False),
    rb"X\n\0{3}|B\n[\2\3]\0{3}|A\r?\n[23](?:\r?\n\d{6}){2}": partial(frames.read_r, is_single=True),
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
    pieces = Pieces(options.encoding)
    text = pieces.push(head[:_HEAD_BYTES]).decode(errors="replace")
    form = "" if options.separator else records.json_form(text + pieces.unended().decode(errors="replace"))
    if form == "lines":
        return records.JsonLinesReader(options)
    return _WholeReader(records.read_document, options) if form else TextReader(options)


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
