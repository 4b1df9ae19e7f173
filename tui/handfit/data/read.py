"""From a file or its bytes to a Table, through the reader that its first bytes call for."""

import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, compress
from pathlib import Path

import numpy as np

from handfit.data import limits
from handfit.data.assemble import assemble
from handfit.data.clock import Clock
from handfit.data.data_table import Column, Table
from handfit.data.formats import arrays, data_frames, grids, json_files, plates, prism
from handfit.data.formats.signatures import binary_format
from handfit.data.formats.streams import decoded, explained, opened
from handfit.data.formats.text_file import TextReader
from handfit.data.found import FoundTable, NoTable, choose, ranked, rivals
from handfit.data.notes import Notes
from handfit.data.read_options import KeepingText, ReadOptions, listed
from handfit.data.spelling.names import tidy
from handfit.data.spelling.numerals import PaddedNumber
from handfit.errors import InputError
from handfit.progress import Progress, unwatched
from handfit.remedies import remedy
from handfit.text import inert

_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data", ".asc", ".prn", ".out", ".log"),
    *(".xvg", ".xy", ".xye", ".lvm", ".json", ".jsonl", ".ndjson"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".rdata", ".rda", ".rds"),
    *(".pzfx", ".npy", ".npz", ".mat", ".h5", ".hdf5"),
}
_PACKING_SUFFIXES = {".gz", ".bz2", ".xz", ".zip"}
_COMPLETION_BYTES = (32_000, 2_000_000)  # the head of a text file; the whole of a small workbook
_JUDGE_ALL = ReadOptions()
_FormatReader = Callable[[bytes, ReadOptions, Progress], list[FoundTable]]

_PARSERS: dict[str, _FormatReader] = {
    "": grids.read_transposed,
    "workbook": grids.read_sheets,
    "Parquet": data_frames.read_parquet,
    "R data": data_frames.read_r,
    "JSON": json_files.read_document,
    "Prism": prism.read_prism,
    **{name: partial(arrays.read_arrays, name) for name in ("numpy", "MATLAB", "HDF5")},
}
_OF_CELLS = ("", "workbook")  # the formats whose cells stand in lines
_HEAD_BYTES = 65536


class SourceReader:
    """A source that has been read up to some point. More can be fed to it until it is finished.

    Text and JSON Lines are parsed as they come. Other formats are held until they are complete.
    """

    def __init__(
        self,
        source: Path | bytes,
        options: ReadOptions,
        progress: Progress,
        most_bytes: int = sys.maxsize,
        parse: _FormatReader | None = None,
    ) -> None:
        """`parse` takes the place of the reader that the format and the options call for."""
        self.size = self._checksum = 0
        self._options = options
        self._held = bytearray()
        self._found: list[FoundTable] = []
        with opened(source) as stream:
            self._stream, chunk = stream, stream.read(most_bytes)
            self._format = format_of(chunk, options)
            self._reader: TextReader | json_files.JsonLinesReader | None = None
            if options.plate == "yes":
                parse = parse or partial(plates.read_plates, is_workbook=bool(self._format))
            self._parse = parse
            if self._format == "JSON Lines":
                self._reader = json_files.JsonLinesReader(options)
            elif not self._format and not parse and options.transpose != "yes":
                self._reader = TextReader(options)
            done = 0.0
            while chunk:
                before, done = done, stream.share_read() if self._reader else 0
                self.feed(chunk, _between(progress, before, done))
                chunk = stream.read(most_bytes - self.size)

    @property
    def can_grow(self) -> bool:
        return self._reader is not None and not self._stream.packing

    @property
    def fingerprint(self) -> str:
        return f"{self.size:x}-{self._checksum:08x}"

    def feed(self, chunk: bytes, progress: Progress) -> None:
        progress(0)
        self.size, self._checksum = self.size + len(chunk), zlib.crc32(chunk, self._checksum)
        limits.check_size(self.size, limits.MAX_BYTES if self._reader else limits.MAX_WHOLE_BYTES)
        if self._reader:
            self._reader.feed(chunk, progress)
        else:
            self._held += chunk

    def finish(self, progress: Progress, with_last_line: bool = True) -> "SourceReader":
        """`with_last_line` is False while a line without an end may still be half-written."""
        if self._reader:
            self._reader.finish(with_last_line)
        else:
            data, self._held = bytes(self._held), bytearray()
            self._found = (self._parse or _PARSERS[self._format])(data, self._options, progress)
        return self

    def found(self, notes: Notes) -> list[FoundTable]:
        if not (tables := self._reader.tables(notes) if self._reader else self._found):
            raise NoTable("It holds no table with rows of numbers.")
        return tables

    def table(self, name: str, clocks: Mapping[int, Clock], number: int = 0) -> Table:
        """The table with this number, or without one the table that the options or the sizes point to."""
        notes, options = Notes(), self._options
        notes.phrases += [it for it in (self._stream.packing, self._format) if it not in ("", "workbook")]
        notes.warn(self._stream.warning)
        tables = self.found(notes)
        index = number - 1 if number else choose(tables, options.table, notes)
        columns, reading, line_map = assemble(tables, index, notes, clocks)
        table = Table(name, columns, reading, self.fingerprint, line_map)
        for specs in (options.as_text, options.as_number):
            for spec in () if not specs or table.find(specs) else listed(specs):
                table.column(spec)  # raises if there is none
        for spec, levels in options.level_orders().items():
            if not set(levels) & set(table.column(spec).levels):
                raise InputError(
                    f"{inert(spec)} has none of the labels in {remedy('levels')}. "
                    f"Check them, or use {remedy('as_text')}."
                )
        return table


def format_of(head: bytes, options: ReadOptions) -> str:
    """Its name, or "" for plain text."""
    name = binary_format(head[:_HEAD_BYTES])
    if not name and not options.separator:
        name = json_files.json_form(decoded(head[:_HEAD_BYTES], options.encoding, is_whole=False))
    if options.plate == "yes" and name not in _OF_CELLS:
        raise InputError(f"It is {name}, and only text and workbooks can be read with {remedy('plate')}.")
    if options.transpose == "yes" and name not in (*_OF_CELLS, "numpy", "MATLAB", "HDF5"):
        raise InputError(
            f"It is {name}, and only text, workbooks and arrays can be read with {remedy('transpose')}."
        )
    return name


def _between(progress: Progress, start: float, end: float) -> Progress:
    return lambda share: progress(start + share * (end - start))


def read_table(
    source: Path | bytes, name: str, options: ReadOptions = _JUDGE_ALL, progress: Progress = unwatched
) -> Table:
    """Every failure that the input can cause is an `InputError`."""
    with explained(name):
        return SourceReader(source, options, progress).finish(progress).table(name, {})


def read_tables(
    source: Path | bytes, name: str, options: ReadOptions = _JUDGE_ALL, progress: Progress = unwatched
) -> dict[str, Table]:
    """Every table that is not hidden, under its sheet's name or a label such as 'table 2'."""
    with explained(name):
        reader = SourceReader(source, options, progress).finish(progress)
        found = reader.found(Notes())
        real = rivals(found, ranked(found)[0])
        shown = {index + 1: found[index] for index in real if not found[index].is_hidden}
        uses = Counter(each.title for each in shown.values())
        tables = {}
        for number, each in (shown or dict(enumerate(found, 1))).items():
            label = each.title if each.title and uses[each.title] == 1 else f"{each.title} table {number}"
            tables[tidy(label)] = reader.table(name, {}, number)
        return tables


def read_map(
    source: Path | bytes, name: str, options: ReadOptions = _JUDGE_ALL, progress: Progress = unwatched
) -> Table:
    """A table that says more about another's rows. It may be made of grids, or hold no number at all."""

    def read(options: ReadOptions, parse: _FormatReader | None = None) -> Table:
        return SourceReader(source, options, progress, parse=parse).finish(progress).table(name, {})

    with explained(name):
        with opened(source) as stream:
            file_format = format_of(stream.read(_HEAD_BYTES), options)
        if file_format not in _OF_CELLS:
            return read(options)
        is_workbook = bool(file_format)
        if not options.plate:
            with suppress(NoTable):  # a small table may have a plate's size, so only labels count
                as_plates = partial(plates.read_plates, is_workbook=is_workbook, needs_letters=True)
                return read(replace(options, plate="yes"), as_plates)
        if not options.header:
            with suppress(NoTable):
                return read(options, partial(plates.read_labels, is_workbook=is_workbook))
        return read(options)


def written_rows(
    table: Table, source: Path | bytes, options: ReadOptions, progress: Progress = unwatched
) -> Iterator[list[str]]:
    """The cells of each row that `table` has from `source`, as written there. It is read again for this."""
    size = int(table.fingerprint.partition("-")[0], 16)  # a file that is followed may have grown since
    with explained(table.name):
        reader = SourceReader(source, KeepingText(**asdict(options)), progress, size)
        if reader.fingerprint != table.fingerprint:
            raise InputError("It has changed since it was opened. Reload it first.")
        body = reader.finish(progress).found(Notes())[table.reading.number - 1].body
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
    for size in _COMPLETION_BYTES:
        with suppress(InputError, OSError):
            if path.is_file():
                reader = SourceReader(path, _JUDGE_ALL, unwatched, size)
                table = reader.finish(unwatched, with_last_line=reader.size < size).table(path.name, {})
                return [column.name for column in table.columns]
    return []


def looks_like_table(path: Path) -> bool:
    """By its suffix alone, for the file picker. `read_table` goes by the content."""
    unpacked = Path(path.stem) if path.suffix.lower() in _PACKING_SUFFIXES else path
    return unpacked.suffix.lower() in _TABLE_SUFFIXES
