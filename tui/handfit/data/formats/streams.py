"""Opens a file or its bytes, unpacking it if it is compressed."""

import io
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from handfit.data import limits
from handfit.data.notes import quoted
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.text import listing

CHUNK_BYTES = 4 << 20

_GZIP, _XZ, _ZIP = b"\x1f\x8b", b"\xfd7zXZ", b"PK\x03\x04"
_BZIP2 = tuple(b"BZh%d1AY" % level for level in range(1, 10))
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_REASONS: dict[type[Exception], str] = {
    FileNotFoundError: "There is no such file. Check the name and the folder.",
    IsADirectoryError: "It is a folder. Name a file in it.",
    PermissionError: "Permission denied. Ask its owner for access, or work on a copy.",
    MemoryError: f"It does not fit in memory. Try {remedy('lines')}.",
    RecursionError: "Its content is nested too deeply to be a table.",
}


@dataclass
class Fingerprint:
    size: int = 0
    checksum: int = 0

    def update(self, data: bytes) -> None:
        self.size += len(data)
        self.checksum = zlib.crc32(data, self.checksum)

    def __str__(self) -> str:
        return f"{self.size:x}-{self.checksum:08x}"


@dataclass(frozen=True)
class Stream:
    content: IO[bytes]
    share_read: Callable[[], float]
    packing: str = ""
    warning: str = ""

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        try:
            return self.content.read(size)
        except Exception as error:  # each decompressor has errors of its own
            if not self.packing:
                raise
            raise InputError(
                f"Its {self.packing} packing is damaged or cut short ({error}). Copy it again."
            ) from None


def is_packed(head: bytes) -> bool:
    return head.startswith((_GZIP, _XZ, _ZIP, *_BZIP2))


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
    with ExitStack() as stack:
        raw: IO[bytes] = (
            io.BytesIO(source) if isinstance(source, bytes) else stack.enter_context(source.open("rb"))
        )
        if isinstance(source, Path) and not stat.S_ISREG(source.stat().st_mode):
            raw = _drained(raw)
        size = raw.seek(0, io.SEEK_END)
        raw.seek(0)
        head = raw.read(8)
        raw.seek(0)
        content, packing, warning = _unpacked(raw, head) if is_packed(head) else (raw, "", "")
        stack.enter_context(content)
        yield Stream(content, lambda: raw.tell() / max(size, 1), packing, warning)


def _drained(pipe: IO[bytes]) -> IO[bytes]:
    """A named pipe or a device, which can be read only once."""
    held = io.BytesIO()
    while chunk := pipe.read(CHUNK_BYTES):
        held.write(chunk)
        limits.check_size(held.tell(), limits.MAX_WHOLE_BYTES)
    return held


def _unpacked(raw: IO[bytes], head: bytes) -> tuple[IO[bytes], str, str]:
    import bz2
    import gzip
    import lzma

    if head.startswith(_GZIP):
        return cast(IO[bytes], gzip.GzipFile(fileobj=raw)), "gzip", ""
    if head.startswith(_XZ):
        return lzma.LZMAFile(raw), "xz", ""
    if head.startswith(_BZIP2):
        return bz2.BZ2File(raw), "bzip2", ""
    return _zip_member(raw)


def _zip_member(raw: IO[bytes]) -> tuple[IO[bytes], str, str]:
    """The largest file in an archive. A workbook, which is a zip archive too, stays whole."""
    import zipfile

    try:
        archive = zipfile.ZipFile(raw)
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            limits.check_size(sum(member.file_size for member in archive.infolist()), limits.MAX_WHOLE_BYTES)
            raw.seek(0)
            return raw, "", ""
        members = [
            each for each in archive.infolist() if not each.is_dir() and "__MACOSX" not in each.filename
        ]
        largest, *others = sorted(members, key=lambda member: -member.file_size)
        limits.check_size(largest.file_size, limits.MAX_BYTES)
        content = archive.open(largest)
    except (zipfile.BadZipFile, RuntimeError, ValueError, NotImplementedError) as error:
        raise InputError(
            f"It is a zip archive or workbook that is damaged, empty or locked ({error})."
        ) from None
    names = listing([quoted(member.filename) for member in others], limit=5)
    warning = f"Read {quoted(largest.filename)} from the archive. For a table in {names}, unpack it first."
    return content, "zip", warning if others else ""
