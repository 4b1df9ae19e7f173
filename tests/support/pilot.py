"""The real Textual app, driven by its pilot."""

import re
from contextlib import asynccontextmanager

from textual import events

from handfit.app.terminal.shell import Shell
from support.user import explorer_of

NAMED_KEYS = {
    "←": "left",
    "→": "right",
    "↑": "up",
    "↓": "down",
    "Enter": "enter",
    "Tab": "tab",
    "Space": "space",
    "Esc": "escape",
}


@asynccontextmanager
async def running(source):
    shell = Shell(explorer_of(source))
    async with shell.run_test(size=(80, 24)) as pilot:
        yield pilot


async def screen_of(pilot):
    await pilot.pause()
    while pilot.app.session.jobs.busy or pilot.app.explorer.is_behind or pilot.app.keyboard.can_catch_up:
        await pilot.pause(0.02)
    cells = pilot.app.cells
    return " ".join(
        " ".join(strip.text for strip in cells.render_lines(cells.size.region)).replace("│", " ").split()
    )


def type_ahead(pilot, keys):
    """All at once, as they arrive over a link that had stalled."""
    for key in keys:
        pilot.app.post_message(events.Key("space" if key == " " else key, key if len(key) == 1 else None))


def keys_in(cell):
    """`Enter` is a key, `decay` is typed, and ×5 repeats."""
    keys = []
    for word, times in re.findall(r"`([^`]+)`(?: ×(\d+))?", cell):
        keys += ([NAMED_KEYS[word]] if word in NAMED_KEYS else list(word)) * int(times or 1)
    return keys
