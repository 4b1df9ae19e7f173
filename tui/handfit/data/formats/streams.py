"""From a file to UTF-8 pieces that hold whole lines: opening, unpacking and decoding."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from handfit.data import limits
from handfit.data.formats.signatures import is_one_document
from handfit.data.notes import Notes, quoted
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.text import listing

CHUNK_BYTES = 4 << 20
PACKED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<xz>\xfd7zXZ)|(?P<bzip2>BZh[1-9]1AY)|(?P<zip>PK\x03\x04)")

_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {"gzip": gzip.open, "xz": lzma.open, "bzip2": bz2.open}
_NO_FILE = re.compile("/$|__MACOSX")
_REASONS: dict[type[Exception], str] = {
    FileNotFoundError: "There is no such file. Check the name and the folder.",
    IsADirectoryError: "It is a folder. Name a file in it.",
    PermissionError: "Permission denied. Ask its owner for access, or work on a copy.",
    MemoryError: f"It does not fit in memory. Try {remedy('lines')}.",
    RecursionError: "Its content is nested too deeply to be a table.",
}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""In order of preference: bytes that are sound UTF-8 are hardly ever meant as anything else."""
_SAMPLE_BYTES = 65536
_HIGH_BYTES = bytes(range(0x80, 0x100))
_NOT_TEXT = (
    "It is in a binary format that handfit does not know. Export it as CSV from the program that wrote it. "
    f"If it is text after all, name its encoding, as in {remedy('encoding', 'utf-16-le')}."
)
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1e]")


class Stream:
    """The content of an open file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = self._content = file
        self._size = file.seek(0, io.SEEK_END)
        file.seek(0)
        packed = PACKED.match(file.read(8))
        self.packing, self.warning = str(packed.lastgroup) if packed else "", ""
        file.seek(0)
        if self.packing == "zip":
            self._open_archive()
        elif self.packing:
            self._content = _UNPACKERS[self.packing](file)

    def share_read(self) -> float:
        return self._file.tell() / max(self._size, self._file.tell(), 1)

    def read(self, most: int) -> bytes:
        try:
            return self._content.read(min(most, CHUNK_BYTES))
        except Exception as error:  # each decompressor has errors of its own
            if not self.packing:
                raise
            raise InputError(
                f"Its {self.packing} packing is damaged or cut short ({error}). Copy it again."
            ) from None

    def _open_archive(self) -> None:
        """The content is its largest file. A workbook, which is a zip archive too, stays whole."""
        import zipfile

        try:
            archive = zipfile.ZipFile(self._file)
            members = sorted(archive.infolist(), key=lambda member: -member.file_size)
            if is_one_document(archive.namelist()):
                limits.check_size(sum(member.file_size for member in members), limits.MAX_WHOLE_BYTES)
                self._file.seek(0)
                self.packing = ""
                return
            largest, *others = (each for each in members if not _NO_FILE.search(each.filename))
            limits.check_size(largest.file_size, limits.MAX_BYTES)
            self._content = archive.open(largest)
        except (zipfile.BadZipFile, RuntimeError, ValueError) as error:
            raise InputError(
                f"It is a zip archive or workbook that is damaged, empty or locked ({error})."
            ) from None
        if names := listing([quoted(member.filename) for member in others], limit=5):
            name = quoted(largest.filename)
            self.warning = f"Read {name} from the archive. For a table in {names}, unpack it first."


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Makes every failure to read an `InputError` that names the source."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"Cannot read {quoted(name, 200)}. {error}") from None
    except (OSError, MemoryError, RecursionError) as error:
        reason = _REASONS.get(type(error)) or f"{getattr(error, 'strerror', error)}."
        raise InputError(f"Cannot read {quoted(name, 200)}. {reason}") from None


@contextmanager
def opened(source: Path | bytes) -> Iterator[Stream]:
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        if isinstance(source, bytes) or source.is_file():
            yield Stream(file)
        else:  # a named pipe or a device can be read only once
            data = file.read(limits.MAX_WHOLE_BYTES + 1)
            limits.check_size(len(data), limits.MAX_WHOLE_BYTES)
            yield Stream(io.BytesIO(data))


class LineDecoder:
    def __init__(self, encoding: str) -> None:
        self._encoding = codecs.lookup(encoding).name if encoding else ""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._undecoded = self._partial = b""
        self._started = self._after_return = False

    def push(self, chunk: bytes) -> bytes:
        """The lines that this chunk completes."""
        text = self.to_utf8(chunk, final=False)
        if text and self._after_return:  # the two bytes of a line end may come apart
            text, self._after_return = text.removeprefix(b"\n"), False
        last_feed = text.rfind(b"\n")
        if end := max(last_feed, text.rfind(b"\r", max(last_feed, 0))) + 1:
            piece, self._partial = self._partial + memoryview(text)[:end], text[end:]  # one copy, not two
        else:
            piece, self._partial = b"", self._partial + text
        limits.check_line_length(len(self._partial) + len(self._undecoded))
        self._after_return |= piece.endswith(b"\r") and not self._partial
        return piece

    def rest(self) -> bytes:
        """What follows the last line end."""
        return self._partial + self.to_utf8(b"", final=True)

    def report(self, notes: Notes) -> None:
        name = {"": "ASCII", "cp1252": "Windows-1252"}.get(self._encoding, self._encoding.upper())
        notes.judge("encoding", name, in_summary=name not in ("ASCII", "UTF-8"))

    def to_utf8(self, chunk: bytes, final: bool) -> bytes:
        chunk, self._undecoded = self._undecoded + chunk, b""
        if not self._encoding and not chunk.isascii():
            whole = chunk if final else chunk.rstrip(_HIGH_BYTES)  # the last character may be incomplete
            if whole.isascii():
                chunk, self._undecoded = whole, chunk[len(whole) :]
            else:
                self._encoding = _judge_encoding(whole)
        if self._encoding not in ("", "utf-8"):
            self._decoder = self._decoder or codecs.getincrementaldecoder(self._encoding)("replace")
            try:
                chunk = self._decoder.decode(chunk, final).encode(errors="replace")
            except UnicodeError as error:
                raise InputError(
                    f"It is not {self._encoding} text ({error}). Try another {remedy('encoding')}."
                ) from None
        if chunk and not self._started:
            self._started, chunk = True, chunk.removeprefix(codecs.BOM_UTF8)
            head = chunk[:4096].rstrip(b"\0") or chunk[:4096]  # loggers pad their files with zeros
            if len(_CONTROL.findall(head)) > max(len(head) / 25, 7):
                raise InputError(_NOT_TEXT)
        return chunk


def _judge_encoding(data: bytes) -> str:
    import charset_normalizer

    sample = data.lstrip(bytes(range(0x80)))[:_SAMPLE_BYTES]
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(_HIGH_BYTES)
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        sample = sample[: len(sample) // 2 * 2]
    # Tables are not prose, so the library's measure of mess must not rule any encoding out.
    found = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False
    )
    names = [name for match in found for name in match.could_be_from_charset if name in _ENCODINGS]
    if not names:
        raise InputError(_NOT_TEXT)
    return codecs.lookup(min(names, key=_ENCODINGS.index)).name


def decoded(data: bytes, encoding: str, is_whole: bool = True) -> str:
    return LineDecoder(encoding).to_utf8(data, final=is_whole).decode(errors="replace")


def text_lines(part: bytes) -> list[str]:
    """Of UTF-8. Unlike those of `str`, the line ends of `bytes` are only the three that tables use."""
    lines = part.splitlines()
    limits.check_line_length(max(map(len, lines), default=0))
    return b"\n".join(lines).decode(errors="replace").split("\n") if lines else []


def decoded_lines(data: bytes, encoding: str) -> list[str]:
    return text_lines(LineDecoder(encoding).to_utf8(data, final=True))
