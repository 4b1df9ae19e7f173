"""A workspace as a readable, versioned JSON file."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from handfit.errors import InputError
from handfit.store.codec import decode, encode
from handfit.store.migrations import FORMAT, migrate
from handfit.store.safe_writing import write_atomically
from handfit.workspace import Workspace

SUFFIX = ".handfit"

_MARKER = "handfit_workspace"
_STANDARD_INPUT = Path("/dev/stdin")
_LARGEST = 50_000_000


@dataclass(frozen=True)
class Stored:
    workspace: Workspace
    fingerprint: str  # of the data when it was saved; "" if it had not been read
    test_digest: str = ""  # of the test file when it was saved; `save` works it out
    version: int = FORMAT  # of the file that it was loaded from
    map_digests: tuple[str, ...] = ()  # likewise of each file that is joined


def is_workspace_file(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return path.suffix == SUFFIX or f'"{_MARKER}":'.encode() in stream.read(100)
    except (OSError, ValueError):
        return False


def data_files(workspace: Workspace) -> list[Path]:
    """The files that a workspace reads."""
    source = workspace.source
    own = Path(source.name) if source.kind in ("file", "piped") and source.name else None
    if source.kind == "piped" and not own and _STANDARD_INPUT.is_file():  # as after `handfit fit - < run.csv`
        own = _STANDARD_INPUT
    asked = Path(workspace.extras.predict_file) if workspace.extras.predict_file else None
    others = map(Path, (*source.others, *workspace.steps.joins))
    return [path for path in (own, *others, workspace.setup.test_file, asked) if path]


def digest_of(path: Path | None) -> str:
    """Of a file's content; "" if there is none to read."""
    try:
        if path is None or not path.is_file():
            return ""
        facts = path.stat()
        return _digest(path.absolute(), (facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns))
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=8)
def _digest(path: Path, version: tuple[int, ...]) -> str:
    """Kept by `version`, so that each recovery copy does not read a large test file again."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


def piped_data_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.data")


def save(path: Path, stored: Stored, piped: bytes | None = None, private: bool = False) -> None:
    """Paths are stored relative to the file, so that it can move with its data.

    Piped data has no file of its own, so it gets one beside the workspace; `piped` is None if that is done.
    """
    workspace, folder = stored.workspace, path.absolute().parent.resolve()
    if workspace.source.kind == "piped":
        copy = piped_data_beside(folder / path.name)
        if piped is not None:
            write_atomically(copy, [piped], private)
        workspace = replace(workspace, source=replace(workspace.source, name=str(copy), follow=False))
    absolute = {}

    def relative(name: str) -> str:
        whole = Path(name).parent.resolve() / Path(name).name
        absolute[short := os.path.relpath(whole, folder)] = str(whole)
        return short

    body = encode(_with_paths(workspace, relative), Workspace)
    document = {
        _MARKER: FORMAT,
        "fingerprint": stored.fingerprint,
        "test_digest": digest_of(workspace.setup.test_file),
        "map_digests": [digest_of(Path(each)) for each in workspace.steps.joins],
        "paths_when_saved": absolute,
        "workspace": body,
    }
    write_atomically(path, [json.dumps(document, indent=1, allow_nan=False), "\n"], private)


def load(path: Path) -> Stored:
    try:
        if path.stat().st_size > _LARGEST:
            raise ValueError(f"it is over {_LARGEST // 10**6} MB")
        document = json.loads(path.read_bytes())
        version = document.get(_MARKER) if isinstance(document, dict) else None
        if type(version) is not int or version < 1:
            raise ValueError("it names no format version")
        if version <= FORMAT:
            fingerprint = decode(document.get("fingerprint", ""), str, "fingerprint")
            earlier = dict(decode(document.get("paths_when_saved", {}), tuple[tuple[str, str], ...], "paths"))
            if isinstance(body := document.get("workspace"), dict):
                migrate(body, version)
            workspace = decode(body, Workspace, "workspace")
            workspace = _with_paths(workspace, lambda name: _found(path, name, earlier))
            test_digest = decode(document.get("test_digest", ""), str, "test_digest")
            map_digests = decode(document.get("map_digests", []), tuple[str, ...], "map_digests")
            return Stored(workspace, fingerprint, test_digest, version, map_digests)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError, InputError) as error:
        raise InputError(
            f"{path} is a damaged workspace ({str(error).rstrip('.')}). It is left as it was; "
            "mend it in an editor or open the data itself."
        ) from None
    raise InputError(
        f"{path} is from a newer handfit (format {version}; this one reads {FORMAT}). Upgrade handfit."
    )


def _found(workspace_path: Path, name: str, earlier: dict[str, str]) -> str:
    """Beside the workspace if they moved together, else where the data was."""
    beside = os.path.normpath(workspace_path.resolve().parent / name)
    return beside if os.path.lexists(beside) or not os.path.lexists(earlier.get(name, "")) else earlier[name]


def _with_paths(workspace: Workspace, change: Callable[[str], str]) -> Workspace:
    source, split = workspace.source, workspace.setup.split
    if source.kind in ("file", "piped") and source.name:
        source = replace(source, name=change(source.name), others=tuple(map(change, source.others)))
        workspace = replace(workspace, source=source)
    if split and split.kind == "file":
        workspace = workspace.with_setup(split=replace(split, text=change(split.text)))
    if asked := workspace.extras.predict_file:
        workspace = workspace.with_extras(predict_file=change(asked))
    if style := workspace.extras.style:
        workspace = workspace.with_extras(style=change(style))
    return workspace.with_steps(joins=tuple(map(change, workspace.steps.joins)))
