"""Runs the explorer, and leaves its result in the scrollback."""

import gc
import os
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from handfit.analysis.cache import Cache, if_ready
from handfit.app.commands.files import greet
from handfit.app.declarations import Action
from handfit.app.explorer import Explorer
from handfit.app.farewell import farewell, last_exports
from handfit.app.state.jobs import wait_for_workers
from handfit.sevenbit import to_ascii
from handfit.store import recovery, workspace_file
from handfit.store.opening import Opened, piped_bytes
from handfit.store.recovery import Recovered
from handfit.store.state_folder import report_crash
from handfit.text import inert
from handfit.workspace import Edits

_CRASHED = 70


def launch(
    opened: Opened,
    cache: Cache,
    *,
    seven_bit: bool,
    resumed: Recovered | None,
    hand_back: Path | None,
    first: Action | None,
) -> int:
    """With `hand_back`, the work is left in that file for `handfit.explore`, which prints the result."""
    _prepare_textual()
    from handfit.app.terminal.shell import Shell

    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    sys.setswitchinterval(0.001)  # so that a worker hands over to a key within a millisecond
    explorer = Explorer(
        replace(opened, saved_as=None) if resumed else opened, cache, seven_bit, resumed, first or greet
    )
    if resumed and not opened.notes:
        explorer.session.say("Your work is as you left it.")
    shell = Shell(explorer)
    gc.freeze()  # what has been imported stays, and need not be scanned in the middle of a key
    gc.set_threshold(2_000)
    status = shell.run(mouse=False)
    explorer.session.jobs.close(finish_writing=explorer.session.requests.action == "quit")
    explorer.session.refresh_results()
    kept = explorer.autosave.flush(even_unchanged=status not in (0, 130))
    explorer.autosave.close()
    explorer.close_lesson()
    if shell.crash:
        resume = " Your work is kept: handfit --resume" if kept and explorer.autosave.path else ""
        print(report_crash(shell.crash) + resume, file=sys.stderr)
        return _CRASHED
    lines = farewell(explorer, kept)
    if hand_back and status in (0, 130):
        _hand_back(explorer, hand_back)
        lines = last_exports(explorer)
    with suppress(OSError):
        for line in map(inert, lines):
            sys.stdout.buffer.write(f"{to_ascii(line) if seven_bit else line}\n".encode("utf-8", "replace"))
            sys.stdout.flush()
    wait_for_workers()
    return status or 0


def follow_class(folder: Path, seven_bit: bool) -> int:
    _prepare_textual()
    from handfit.app.lessons.class_table import ClassTable
    from handfit.app.terminal.class_screen import ClassScreen

    screen = ClassScreen(ClassTable(folder), seven_bit)
    status = screen.run(mouse=False)
    if screen.crash:
        print(report_crash(screen.crash), file=sys.stderr)
        return _CRASHED
    return status or 0


def _prepare_textual() -> None:
    """It reads these as it is imported. The kitty protocol is noise to old terminals."""
    os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
    os.environ.setdefault("ESCDELAY", "50")
    for name in ("COLUMNS", "LINES"):  # exported once, they would hold the size for ever
        os.environ.pop(name, None)


def _hand_back(explorer: Explorer, path: Path) -> None:
    session, workspace = explorer.session, explorer.session.workspace
    workspace_file.save(path, session.stored, piped_bytes(workspace.source, session.pipe))
    # A copy of piped data is kept until it is deleted, but the caller still has this data.
    is_spare = workspace.source.kind == "piped" and workspace.edits == Edits()
    if is_spare and explorer.autosave.path and if_ready(lambda: session.analysis.best):
        recovery.delete(recovery.find_recovered(explorer.autosave.path.parent.name))
