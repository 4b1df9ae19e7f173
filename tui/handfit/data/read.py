"""From a file or its bytes to a Table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from handfit.data.assemble import assemble
from handfit.data.clock import Clock
from handfit.data.formats.detect import Reader, reader_for
from handfit.data.formats.source import Fingerprint, Stream, explained, opened
from handfit.data.notes import Notes
from handfit.data.options import ReadOptions
from handfit.data.table import Table
from handfit.errors import InputError
from handfit.progress import Progress, unwatched

_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".data", ".asc", ".prn", ".out", ".log"),
    *(".xvg", ".xy", ".xye", ".lvm", ".json", ".jsonl", ".ndjson"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".rdata", ".rda", ".rds"),
}
_PACKING_SUFFIXES = {".gz", ".bz2", ".xz", ".zip"}
_COMPLETION_BYTES = 32_000
_LARGEST_WHOLE_FOR_COMPLETION = 2_000_000
_JUDGE_ALL = ReadOptions()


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

    def table(self, name: str, clocks: Mapping[int, Clock]) -> Table:
        notes = Notes([self.packing] if self.packing else [], [self.warning] if self.warning else [])
        return assemble(self.reader.tables(notes), name, str(self.fingerprint), notes, clocks)


def read_table(
    source: Path | bytes, name: str, options: ReadOptions = _JUDGE_ALL, progress: Progress = unwatched
) -> Table:
    """Every failure that the input can cause is an `InputError`."""
    with explained(name), opened(source) as stream:
        intake = Intake.of(stream, options, progress)
        intake.finish(progress)
        return intake.table(name, {})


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
