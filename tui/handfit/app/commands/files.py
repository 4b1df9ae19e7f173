"""Opening and reloading tables."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from handfit.analysis.catalogue import datasets
from handfit.analysis.findings import data_warnings
from handfit.analysis.sources import load_table, title_of
from handfit.app.command import Group
from handfit.app.commands import editing, simulating
from handfit.app.commands.choosing import ask_for_missing_column
from handfit.app.prompt import Choice, Prompt
from handfit.app.session import Session
from handfit.data import ReadOptions, Table, looks_like_table, read_table
from handfit.errors import InputError
from handfit.progress import Progress
from handfit.store.opening import Opened, open_named
from handfit.store.workspace_file import SUFFIX
from handfit.workspace import Source

commands = Group("Files")

_MOST_LISTED = 2_000
_STARTS = {"\0type": editing.new_table, "\0simulate": simulating.simulate}  # no path holds a NUL


def greet(session: Session) -> None:
    """The first words about a table that has just been opened."""
    source, table = session.workspace.source, session.table
    if not table.columns:
        open_another(session)
        return
    if source.kind == "simulated":
        simulating.describe(session)
    elif session.notes:
        session.warn(" ".join(session.notes))
    elif session.saved_as:
        session.say("Your work is as you left it.")
    elif dataset := session.analysis.dataset:
        session.say(dataset.question)
    elif table.reading.warnings:
        session.warn(f"{table.reading.summary}. {' '.join(table.reading.warnings)} T shows how it was read.")
    else:
        session.say(f"{table.reading.summary}. T shows how it was read.")
    ask_for_missing_column(session)


@commands.add("o", "Open a table, a data set or a saved workspace")
def open_another(session: Session) -> None:
    def opened(result: Opened) -> None:
        session.open(result)
        session.soon(lambda: greet(session))

    def submit(name: str) -> None:
        if name in _STARTS:
            _STARTS[name](session)
        elif name == "-" or Path(name).is_fifo():
            raise InputError("A pipe can only be given on the command line.")
        else:
            session.in_background(
                f"reading {Path(name).name}",
                lambda progress: open_named(name, ReadOptions(), False, progress),
                opened,
            )

    offered = [Choice(each.name, each.about) for each in datasets().values()]
    offered += [
        Choice("\0type", "an empty table", "type in measurements", "type"),
        Choice("\0simulate", "a scatter with a chosen correlation", "simulate", "simulate"),
    ]
    ask_for_file(session, "Open", submit, offered)


def ask_for_file(
    session: Session,
    title: str,
    then: Callable[[str], None],
    offered: Sequence[Choice] = (),
    folder: str = "",
) -> None:
    def choices(typed: str) -> list[Choice]:
        place = typed[: typed.rfind("/") + 1]
        return _files_in(place, typed) if place else [*offered, *_files_in("", typed)]

    def submit(name: str) -> None:
        if not name:
            raise InputError("Choose a file, or type its path.")
        if name not in _STARTS and os.path.isdir(os.path.expanduser(name)):  # noqa: PTH111, PTH112  (they never raise)
            ask_for_file(session, title, then, offered, name.rstrip("/") + "/")
        else:
            then(name if name in _STARTS else os.path.expanduser(name))  # noqa: PTH111

    prompt = Prompt(title, submit, choices, hint="Type to filter, or type a path.")
    prompt.type(folder)
    session.ask(prompt)


def _files_in(place: str, typed: str) -> list[Choice]:
    """Tables first, then folders. Any other file is listed once its name is being typed."""
    stem = typed.removeprefix(place)
    found: list[tuple[bool, str, Choice]] = []
    try:
        with os.scandir(Path(place or ".").expanduser()) as entries:
            for entry in entries:
                name, path = entry.name, Path(entry.path)
                asked_for = bool(stem) and name.startswith(stem)
                if len(found) < _MOST_LISTED and (asked_for or not name.startswith(".")):
                    if entry.is_dir():
                        found.append((True, name, Choice(f"{place}{name}/", "folder")))
                    elif asked_for or looks_like_table(path) or path.suffix == SUFFIX:
                        found.append(
                            (
                                False,
                                name,
                                Choice(place + name, "workspace" if path.suffix == SUFFIX else "file"),
                            )
                        )
    except (OSError, RuntimeError, ValueError):
        pass  # a path that is still being typed
    return [choice for *_, choice in sorted(found, key=lambda each: each[:2])]


def reread(session: Session, source: Source) -> None:
    """Read the source again, perhaps another way. If that fails, everything stays as it is."""
    pipe, before = session.pipe, session.workspace.source

    def read(progress: Progress) -> Table:
        if pipe and source.kind == "piped" and not pipe.finished:
            return read_table(pipe.read(), title_of(source), source.options, progress)
        return load_table(source, pipe, progress)

    def done(table: Table) -> None:
        if session.workspace.source == before:
            _take(session, source, table)

    session.in_background(f"reading {title_of(source)}", read, done)


def _take(session: Session, source: Source, table: Table) -> None:
    workspace, old = replace(session.workspace, source=source), session.table
    unchanged = source == session.workspace.source and table.fingerprint == old.fingerprint
    if not unchanged and not _extends(table, old):  # rows may have changed places, and so sides
        workspace = replace(workspace, hand=workspace.hand.before_new_split())
    if any(
        old.find(spec) and not table.find(spec) for spec in (workspace.problem.x, workspace.problem.y) if spec
    ):
        workspace = replace(workspace, hand=workspace.hand.restarted()).with_problem(x="", y="")
    session.set_table(source, table)
    session.change(workspace)
    session.say("The source has not changed." if unchanged else f"{table.reading.summary}.")

    def follow_up() -> None:
        ask_for_missing_column(session)
        if not session.prompt and (warnings := data_warnings(session.analysis)):
            session.warn(f"{table.reading.summary}. {' '.join(warnings)}")

    session.soon(follow_up)


def _extends(table: Table, old: Table) -> bool:
    ends = {0, len(old) // 2, len(old) - 1}
    return len(table) >= len(old) > 0 and all(table.row_key(row) == old.row_key(row) for row in ends)


@commands.add("R", "Reload the file")
def reload(session: Session) -> None:
    if session.workspace.source.kind != "file":
        raise InputError("These rows are not from a file of yours, so there is nothing to reload.")
    session.jobs.retry()
    reread(session, session.workspace.source)


@commands.add("F", "Follow the file as it grows, or stop")
def toggle_follow(session: Session) -> None:
    source, table = session.workspace.source, session.table
    if source.kind != "file":
        raise InputError("Only a file can be followed from here. For a pipe, start with --follow.")
    session.set_table(followed := replace(source, follow=not source.follow), table)
    session.change(replace(session.workspace, source=followed))
    session.say(
        "New rows now appear as they are written." if followed.follow else "No longer following. R reloads."
    )


@commands.add("t", "Choose another table or sheet of this file")
def choose_table(session: Session) -> None:
    source, tables = session.workspace.source, session.table.reading.tables
    if len(tables) < 2:
        raise InputError("No other table was found here. T shows how the file was read.")
    choices = [Choice(str(index), about) for index, about in enumerate(tables, 1)]
    session.ask(
        Prompt(
            "Table",
            lambda text: reread(session, replace(source, options=replace(source.options, table=text))),
            choices,
            current=source.options.table,
        )
    )
