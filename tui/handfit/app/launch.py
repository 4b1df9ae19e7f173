"""Runs the explorer, and leaves its result in the scrollback."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from handfit.analysis.cache import Cache, Pending, if_ready
from handfit.analysis.findings import has_hand
from handfit.app.explorer import Explorer
from handfit.errors import HandfitError
from handfit.report.command import fit_arguments, fit_command, short_path
from handfit.report.parting import parting_lines
from handfit.sevenbit import to_ascii
from handfit.store.crashes import report_crash
from handfit.store.opening import Opened
from handfit.store.recovery import Recovered
from handfit.text import inert

_CRASHED = 70


def launch(opened: Opened, cache: Cache, seven_bit: bool, resumed: Recovered | None) -> int:
    # Textual reads these as it is imported. The kitty protocol is noise to old terminals.
    os.environ.setdefault("TEXTUAL_DISABLE_KITTY_KEY", "1")
    os.environ.setdefault("ESCDELAY", "50")
    for name in ("COLUMNS", "LINES"):  # exported once, they would hold the size for ever
        os.environ.pop(name, None)
    from handfit.app.terminal.shell import Shell

    signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    sys.setswitchinterval(0.001)  # so that a worker hands over to a key within a millisecond
    explorer = Explorer(replace(opened, saved_as=None) if resumed else opened, cache, seven_bit, resumed)
    if resumed and not opened.notes:
        explorer.session.say("Your work is as you left it.")
    shell = Shell(explorer)
    gc.freeze()  # what has been imported stays, and need not be scanned in the middle of a key
    gc.set_threshold(2_000)
    status = shell.run(mouse=False)
    kept = explorer.autosave.flush(even_unchanged=status not in (0, 130))
    explorer.autosave.close()
    if shell.crash:
        resume = " Your work is kept: handfit --resume" if kept else ""
        print(report_crash(shell.crash) + resume, file=sys.stderr)
        return _CRASHED
    text = "".join(f"{inert(line)}\n" for line in _farewell(explorer, kept))
    with suppress(OSError):
        sys.stdout.buffer.write((to_ascii(text) if seven_bit else text).encode("utf-8", "replace"))
        sys.stdout.flush()
    return status or 0


def _farewell(explorer: Explorer, kept: bool) -> Iterator[str]:
    session = explorer.session
    session.jobs.cancel()
    with suppress(Pending, HandfitError):  # a search that had not ended is not waited for
        analysis = session.analysis
        show_best = session.workspace.look.show_best and if_ready(lambda: analysis.best) is not None
        show_yours = not show_best or (has_hand(analysis) and not session.yours.is_best)
        session.yours.values  # noqa: B018
        session.cache.defer = None
        session.look_again()
        yield from parting_lines(session.yours, show_yours, show_best)
        recovery = explorer.autosave.path
        if arguments := fit_arguments(session.analysis) or (recovery and [short_path(recovery)]):
            yield fit_command(arguments, session.seven_bit)
    for text in dict.fromkeys(session.parting):
        yield from text.splitlines()
    if not kept:
        yield "No recovery copy could be kept, since the state folder cannot be written."
        yield from (", ".join(text for _, text in row) for row in session.workspace.edits.added)
    elif session.workspace.holds_only_copy:
        yield "Your data is kept. Bring it back with: handfit --resume"
