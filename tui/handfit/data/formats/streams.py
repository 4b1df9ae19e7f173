"""Opens a file or its bytes, unpacking it if it is compressed."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from handfit.data import limits
from handfit.data.notes import quoted
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.text import listing

CHUNK_BYTES = 4 << 20
PACKED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<xz>\xfd7zXZ)|(?P<bzip2>BZh[1-9]1AY)|(?P<zip>PK\x03\x04)")

_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {"gzip": gzip.open, "xz": lzma.open, "bzip2": bz2.open}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_NO_FILE = re.compile("/$|__MACOSX")
_REASONS: dict[type[Exception], str] = {
    FileNotFoundError: "There is no such file. Check the name and the folder.",
    IsADirectoryError: "It is a folder. Name a file in it.",
    PermissionError: "Permission denied. Ask its owner for access, or work on a copy.",
    MemoryError: f"It does not fit in memory. Try {remedy('lines')}.",
    RecursionError: "Its content is nested too deeply to be a table.",
}


class Stream:
    """The content of an open file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = self._content = file
        self._size = file.seek(0, io.SEEK_END)
        file.seek(0)
        packed = PACKED.match(file.read(8))
        self.packing, self.warning = str(packed.lastgroup) if packed else "", ""
        if self.packing == "zip":
            self._open_archive()
            return
        file.seek(0)
        if self.packing:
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
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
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
