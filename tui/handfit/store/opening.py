"""From a name, which may be a table's or a saved workspace's, to a workspace with its table read."""

import os
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from handfit.analysis.cache import Cache, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.sources import (
    PIPE_NAME,
    is_stacked,
    load_table,
    source_named,
    table_before_growth,
    title_of,
)
from handfit.analysis.rows.selection import tests_a_training_row
from handfit.data import Follower, ReadOptions, Spool, Table, table_holding
from handfit.errors import InputError
from handfit.progress import Progress, unwatched
from handfit.store import workspace_file
from handfit.store.migrations import earlier_options, migrate_with_table
from handfit.workspace import Source, Workspace

DATA_CHANGED = (
    "The data has changed since this workspace was saved. Edits and exclusions apply only to rows that are "
    "the same as before."
)
MAP_CHANGED = "The map {} has changed since this workspace was saved, and so may the results."
TEST_FILE_CHANGED = "The test file has changed since this workspace was saved, and so have the test scores."


@dataclass(frozen=True, eq=False)
class Opened:
    workspace: Workspace
    table: Table
    notes: tuple[str, ...] = ()
    pipe: Spool | None = None
    follower: Follower | None = None
    saved_as: Path | None = None  # the workspace file, if it came from one
    saved_digest: str = ""  # of that file, to notice if another explorer writes it
    is_as_saved: bool = True  # False once options have added to it


def piped_bytes(source: Source, pipe: Spool | None, offset: int = 0) -> bytes | None:
    """The data of a source that has no file of the user's own, from `offset` on."""
    if source.kind != "piped":
        return None
    if pipe and not source.name:
        return pipe.read(offset)
    try:
        with Path(source.name).open("rb") as stream:
            stream.seek(offset)
            return stream.read()
    except OSError as error:
        raise InputError(f"Cannot read the piped data kept at {source.name}: {error.strerror}.") from None


def open_named(
    name: str,
    options: ReadOptions,
    follow: bool = False,
    progress: Progress = unwatched,
    columns: Sequence[str] = (),
) -> Opened:
    """A file, a pipe, a data set or a workspace. `columns` are as for `open_source`."""
    if name == "-" or _is_pipe(name):
        source, pipe = Source("piped", "", options, follow), _drained(name)
    else:
        source, pipe = source_named(name, options, follow), None
    if source.kind == "file" and workspace_file.is_workspace_file(Path(source.name)):
        return open_workspace(Path(source.name), options, follow, progress)
    return open_source(source, progress, pipe, columns)


def open_together(
    names: Sequence[str], options: ReadOptions, progress: Progress = unwatched, columns: Sequence[str] = ()
) -> Opened:
    """Several files as one table, in which each is a group."""
    for name in names:
        if not is_data_file(name):
            raise InputError(f"Only files of data can be opened together, and '{name}' is not one.")
    first, *others = dict.fromkeys(source_named(name, options).name for name in names)
    return open_source(Source("file", first, options, others=tuple(others)), progress, columns=columns)


def is_data_file(name: str) -> bool:
    """Rather than a pipe, a data set or a workspace. It may not exist."""
    if name == "-" or _is_pipe(name):
        return False
    source = if_ready(lambda: source_named(name, ReadOptions()))
    return not source or (source.kind == "file" and not workspace_file.is_workspace_file(Path(source.name)))


def open_source(
    source: Source, progress: Progress = unwatched, pipe: Spool | None = None, columns: Sequence[str] = ()
) -> Opened:
    """`columns` are names that may be wanted. If only another of the file's tables has them, that is read."""
    opened = _read(Workspace(source), progress, pipe)
    if source.options.table or not (number := table_holding(opened.table, columns)):
        return opened
    return _read(Workspace(replace(source, options=replace(source.options, table=number))), progress, pipe)


def open_workspace(
    path: Path, options: ReadOptions, follow: bool = False, progress: Progress = unwatched
) -> Opened:
    """Options that are given overrule the stored ones."""
    digest, stored = workspace_file.digest_of(path), workspace_file.load(path)
    source = stored.workspace.source
    if source.kind in ("file", "piped") and not Path(source.name).is_file():
        raise InputError(
            f"{path.name} needs its data, {source.name}, and there is no such file. Put it back there."
        )
    options = replace(source.options, **{key: value for key, value in asdict(options).items() if value})
    workspace = replace(stored.workspace, source=replace(source, options=options, follow=follow))
    opened = _read(workspace, progress)
    if (earlier := earlier_options(workspace, opened.table, stored.version)) != options:
        workspace = replace(workspace, source=replace(workspace.source, options=earlier))
        opened = _read(workspace, progress)
    workspace = migrate_with_table(workspace, opened.table, stored.version)
    return _noting_changes(replace(opened, workspace=workspace, saved_as=path, saved_digest=digest), stored)


def _noting_changes(opened: Opened, stored: workspace_file.Stored) -> Opened:
    """Other data or labels may pick other rows to test on, and then the split counts as dealt again."""
    workspace, digest_of = opened.workspace, workspace_file.digest_of
    data_changed = workspace.source.kind == "file" and stored.fingerprint not in (
        "",
        opened.table.fingerprint,
    )
    notes = [DATA_CHANGED] if data_changed else []
    if stored.test_digest not in ("", digest_of(workspace.setup.test_file)):
        notes.append(TEST_FILE_CHANGED)
    saved = zip(map(Path, workspace.steps.joins), stored.map_digests, strict=False)
    maps = [MAP_CHANGED.format(path.name) for path, digest in saved if digest_of(path) != digest]
    dealt_again = workspace.dealt_again() if workspace.setup.split else workspace
    if maps or (data_changed and dealt_again != workspace and not _keeps_test_rows_unseen(opened, stored)):
        workspace = dealt_again
    return replace(opened, workspace=workspace, notes=(*notes, *maps))


def _keeps_test_rows_unseen(opened: Opened, stored: workspace_file.Stored) -> bool:
    """Whether the file has only grown, and none of its earlier training rows has become a test row."""
    workspace = opened.workspace
    earlier = if_ready(lambda: table_before_growth(workspace.source, stored.fingerprint))
    if earlier is None:
        return False
    before = if_ready(lambda: Analysis(earlier, workspace, Cache()).all_rows)
    now = if_ready(lambda: Analysis(opened.table, workspace, Cache()).all_rows)
    if before is None or now is None:
        return False
    return not any(tests_a_training_row(before[name], now[name]) for name in before.keys() & now.keys())


def _read(workspace: Workspace, progress: Progress, pipe: Spool | None = None) -> Opened:
    source = workspace.source
    if source.follow and is_stacked(source):
        raise InputError("Only one table can be followed, not several files or all the tables of one.")
    if not source.follow or (source.kind != "file" and pipe is None):
        return Opened(workspace, load_table(source, pipe, progress), pipe=pipe)
    follower = follower_of(source, pipe)
    while (growth := follower.poll(progress)) is None:
        progress(0)
        time.sleep(0.1)
    return Opened(workspace, growth.table, pipe=pipe, follower=follower)


def follower_of(source: Source, pipe: Spool | None) -> Follower:
    return Follower(pipe or Path(source.name), title_of(source), source.options)


def _is_pipe(name: str) -> bool:
    """As the shell's <(command) gives, or /dev/stdin."""
    try:
        return Path(name).is_fifo()
    except (OSError, ValueError):
        return False


def _drained(name: str) -> Spool:
    try:
        if name != "-":
            with Path(name).open("rb") as stream:
                return Spool(stream.fileno())
        if os.isatty(0):
            raise InputError(
                "Nothing is piped in. Give a file's name, or pipe a table: cat run.csv | handfit -"
            )
        return Spool(0)
    except OSError as error:
        raise InputError(f"Cannot read the {PIPE_NAME}: {error.strerror}.") from None
