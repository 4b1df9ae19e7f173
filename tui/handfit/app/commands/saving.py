"""Saving the workspace, and asking where any file goes.

Nothing is overwritten unasked, and the data never.
"""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from handfit.analysis.inputs.sources import title_of
from handfit.app.declarations import Commands
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.report.command_line import short_path
from handfit.store import workspace_file
from handfit.store.opening import piped_bytes
from handfit.store.safe_writing import refuse_sources

commands = Commands()


@commands.add(
    "save", "Save the workspace", keys="w", menu="fw", words="write store session work", in_lessons=False
)
def save_workspace(session: Session) -> None:
    ask_to_save(session, "Everything you chose, as JSON. It still opens when moved together with its data.")


def ask_to_save(session: Session, hint: str, then: Callable[[Path], None] | None = None) -> None:
    def write(path: Path) -> None:
        stored = workspace_file.Stored(session.workspace, session.table.fingerprint)
        workspace_file.save(path, stored, piped_bytes(session.workspace.source, session.pipe))
        session.document = replace(
            session.document,
            saved_as=path.absolute(),
            saved_state=session.workspace,
            saved_digest=workspace_file.digest_of(path),
            saved_here=True,
        )
        session.say(f"Saved. Open it again with: handfit {short_path(path)}")
        if then:
            then(path)

    def beside(path: Path) -> list[Path]:
        copy = workspace_file.piped_data_beside(path)
        is_own = str(copy.absolute()) == session.workspace.source.name
        return [copy] if session.workspace.source.kind == "piped" and not is_own else []

    if not session.table.columns:
        raise InputError("There is nothing to save yet. Press o to open a table.")
    name = (
        short_path(session.document.saved_as)
        if session.document.saved_as
        else file_stem(session) + workspace_file.SUFFIX
    )
    own = session.document.saved_as if session.document.saved_here else None
    ask_where(session, "Save the workspace as", name=name, hint=hint, write=write, beside=beside, own=own)


def ask_where(
    session: Session,
    title: str,
    *,
    name: str,
    hint: str,
    write: Callable[[Path], None],
    beside: Callable[[Path], list[Path]] = lambda _: [],
    own: Path | None = None,
) -> None:
    """`beside` gives the other files that are written with one. `own` may be written again without asking."""

    def submit(text: str) -> None:
        if not text:
            raise InputError("Type a name for the file.")
        path = Path(os.path.expanduser(text))  # noqa: PTH111  (it never raises)
        targets = [path, *beside(path)]
        for target in targets:
            refuse_sources(target, workspace_file.data_files(session.workspace))
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not an ordinary file. Choose another name.")
        existing, overwrite = [each for each in targets if each.exists()], partial(write, path)
        if _was_written_by_another(session, path):
            choices = [
                Choice("keep both", "save yours under another name", run=partial(ask, _unused_name(path))),
                Choice("overwrite", "lose what was saved there, with any rows typed in", run=overwrite),
            ]
            since = "saved" if session.document.saved_here else "opened"
            cause = "Another explorer may have saved its work there."
            session.prompt = Prompt(
                f"{path.name} has changed since you {since} it", choices=choices, hint=cause
            )
        elif existing and path.absolute() != own:
            choices = [
                Choice("no", "choose another name", run=partial(ask, text)),
                Choice("yes", "overwrite it", run=overwrite),
            ]
            session.prompt = Prompt(f"{existing[0].name} exists. Overwrite it?", choices=choices)
        else:
            write(path)

    def ask(offered: str) -> None:
        session.prompt = Prompt(title, submit, text=offered, hint=hint)

    ask(name)


def _was_written_by_another(session: Session, path: Path) -> bool:
    saved_as = session.document.saved_as
    if not (saved_as and path.exists() and saved_as.exists() and path.samefile(saved_as)):
        return False
    return workspace_file.digest_of(path) != session.document.saved_digest


def _unused_name(path: Path) -> str:
    names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return short_path(next(name for name in names if not name.exists()))


def file_stem(session: Session) -> str:
    return re.sub(r"[^\w.-]+", "-", Path(title_of(session.workspace.source)).stem).strip("-.") or "fit"
