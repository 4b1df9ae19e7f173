"""Opening a table."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from handfit.analysis.inputs.sources import datasets
from handfit.app.commands import simulating
from handfit.app.commands.editing import new_table
from handfit.app.commands.learning import choose_lesson
from handfit.app.commands.rereading import ask_what_is_missing
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.data import ReadOptions, looks_like_table
from handfit.errors import InputError
from handfit.remedies import remedy
from handfit.store.opening import Opened, open_named
from handfit.store.workspace_file import SUFFIX

commands = Commands()

_MOST_LISTED = 2_000


def greet(session: Session) -> None:
    """The first words about a table that has just been opened."""
    source, table = session.workspace.source, session.table
    if not table.columns:
        open_another(session)
        return
    how = f"{remedy('view_reading')} shows how it was read."
    if source.kind == "simulated":
        simulating.describe(session)
    elif session.document.notes:
        session.warn(" ".join(session.document.notes))
    elif session.document.saved_as:
        session.say("Your work is as you left it.")
    elif dataset := session.analysis.dataset:
        session.say(dataset.question)
    elif table.reading.warnings:
        session.warn(f"{table.reading.summary}. {' '.join(table.reading.warnings)} {how}")
    else:
        session.say(f"{table.reading.summary}. {how}")
    ask_what_is_missing(session)


@commands.add(
    "open",
    "Open a table or a workspace",
    keys="o",
    menu="fo",
    words="load import read csv excel dataset example",
    in_lessons=False,
)
def open_another(session: Session) -> None:
    def opened(result: Opened) -> None:
        session.open(result)
        session.soon(lambda: greet(session))

    def read(name: str) -> None:
        if name == "-" or Path(name).is_fifo():
            raise InputError("A pipe can only be given on the command line.")
        session.in_background(
            "read",
            f"reading {Path(name).name}",
            lambda progress: open_named(name, ReadOptions(), False, progress),
            opened,
        )

    lessons = Choice("take a lesson", "new to fitting? Short lessons", run=partial(choose_lesson, session))
    tables = [Choice(each.name, each.about) for each in datasets().values()]
    making = [
        Choice("type in measurements", "an empty table", run=partial(new_table, session)),
        Choice(
            "simulate",
            "a scatter with a chosen correlation or line",
            run=partial(simulating.simulate, session),
        ),
    ]
    if session.table.columns:
        ask_for_file(session, "Open", read, [*tables, *making, lessons])
    else:
        browsing = partial(ask_for_file, session, "Open a file", read)
        browse = Choice("open a file", "a table of your own, or a saved workspace", fill="./", run=browsing)
        ask_for_file(session, "Open a table, or take a lesson", read, [lessons, browse, *tables, *making])


def ask_for_file(
    session: Session,
    title: str,
    then: Callable[[str], None],
    offered: Sequence[Choice] = (),
    folder: str = "",
) -> None:
    own = session.workspace.source.name

    def choices(typed: str) -> list[Choice]:
        place = typed[: typed.rfind("/") + 1]
        # A map or a test file is never the table that is open.
        files = sorted(_files_in(place, typed), key=lambda each: str(Path(each.value).absolute()) == own)
        return files if place else [*offered, *files]

    def submit(name: str) -> None:
        if not name:
            raise InputError("Choose a file, or type its path.")
        if os.path.isdir(os.path.expanduser(name)):  # noqa: PTH111, PTH112  (they never raise)
            ask_for_file(session, title, then, offered, name.rstrip("/") + "/")
        else:
            then(os.path.expanduser(name))  # noqa: PTH111

    session.prompt = Prompt(title, submit, choices=choices, hint="Type to filter, or type a path.")
    session.prompt.type(folder)


def _files_in(place: str, typed: str) -> list[Choice]:
    """Tables first, then folders. Any other file is listed once its name is being typed."""
    stem, found = typed.removeprefix(place), list[Choice]()
    # The path may be one that is still being typed.
    with suppress(OSError, RuntimeError, ValueError), os.scandir(Path(place or ".").expanduser()) as entries:
        for entry in entries:
            name, path = entry.name, Path(entry.path)
            asked_for = bool(stem) and name.startswith(stem)
            if len(found) >= _MOST_LISTED or (name.startswith(".") and not asked_for):
                continue
            if entry.is_dir():
                found.append(Choice(f"{place}{name}/", "folder"))
            elif asked_for or looks_like_table(path) or path.suffix == SUFFIX:
                found.append(Choice(place + name, "workspace" if path.suffix == SUFFIX else "file"))
    return sorted(found, key=lambda each: (each.about == "folder", each.value))
