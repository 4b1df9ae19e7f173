"""Writing a file: it is always the old one or the new one, whole, and never the data."""

import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from handfit.errors import InputError

_MOST_LINKS = 40


def write_atomically(path: Path, pieces: Iterable[str | bytes], private: bool = False) -> None:
    encoded = (each.encode("utf-8", "replace") if isinstance(each, str) else each for each in pieces)
    try:
        if (descriptor := _own_descriptor(path)) is not None:
            # Opening the name again would empty a log that the shell has opened for appending.
            with os.fdopen(descriptor, "wb", closefd=False) as stream:
                stream.writelines(encoded)
        elif path.exists() and not path.is_file():  # a device or a pipe, which must not be replaced
            with path.open("wb") as stream:
                stream.writelines(encoded)
        else:
            _replace(path.resolve(), encoded, private)
    except (OSError, RuntimeError) as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: Exception) -> InputError:
    reason = getattr(error, "strerror", None) or error
    return InputError(f"Cannot write {path}: {reason}. Choose another name or place.")


def would_overwrite(path: Path) -> bool:
    return path.is_file() and _own_descriptor(path) is None


def _own_descriptor(path: Path) -> int | None:
    """The descriptor behind a name such as /dev/stdout or /dev/fd/3, or a file that output goes to."""
    for descriptor in (1, 2):
        with suppress(OSError, ValueError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name) if path.exists() else None
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _replace(path: Path, pieces: Iterable[bytes], private: bool) -> None:
    draft = path.with_name(f".handfit-{secrets.token_hex(6)}.tmp")
    old = path.stat() if path.exists() else None
    mode = 0o600 if private or old else 0o666
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as stream:
            if old:  # whoever shared the old file shares the new one, whatever the umask
                with suppress(OSError):
                    os.fchown(stream.fileno(), -1, old.st_gid)
                with suppress(OSError):  # some file systems have no modes
                    os.fchmod(stream.fileno(), old.st_mode & 0o777)
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def refuse_sources(path: Path, sources: Iterable[Path]) -> None:
    """No answer to "overwrite?" lets a result replace the data it came from."""
    try:
        is_source = path.exists() and any(each.exists() and path.samefile(each) for each in sources)
        is_folder = path.is_dir()
    except (OSError, ValueError) as error:
        raise _unwritable(path, error) from None
    if is_source or is_folder:
        what = "a folder" if is_folder else "the data, which handfit never changes"
        raise InputError(f"{path} is {what}. Choose another name.")
