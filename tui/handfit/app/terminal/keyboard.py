"""Routes each key to the open prompt or to the explorer, in the order that they were typed."""

import time
from collections import deque
from typing import TYPE_CHECKING

from textual import events
from textual.app import App

from handfit.app.commands import general
from handfit.app.explorer import Explorer
from handfit.app.state.prompt import Prompt

if TYPE_CHECKING:
    from handfit.app.terminal.line import InputLine

_LIST_MOVES = {"down": 1, "ctrl+n": 1, "up": -1, "ctrl+p": -1, "pagedown": 10, "pageup": -10}
_ALWAYS_COMMANDS = tuple(general.terminal.by_key)
_SECOND_THOUGHT = 0.7  # seconds: a key after such a pause answers the screen, and is not typed ahead
_LONGEST_WAIT_TO_QUIT = 2.0  # seconds, for a q that was typed ahead of a slow result
_MOST_AHEAD = 2_000


class Keyboard:
    def __init__(self, app: App[int], explorer: Explorer) -> None:
        self._app, self._explorer, self._session = app, explorer, explorer.session
        self._line: InputLine | None = None
        self._ahead: deque[str] = deque()  # behind a command that waits for a worker
        self._last_key = 0.0

    @property
    def can_catch_up(self) -> bool:
        return bool(self._ahead) and not self._explorer.is_behind

    async def take(self, event: events.Key) -> None:
        paused, self._last_key = time.monotonic() - self._last_key > _SECOND_THOUGHT, time.monotonic()
        # Esc with O hard on its heels arrives as alt and that key.
        for key in ("escape", _name(event)) if event.key.startswith("alt+") else (_name(event),):
            waiting = self._explorer.is_behind or bool(self._ahead)
            overtakes = key in ("escape", *_ALWAYS_COMMANDS) or (
                paused and (self._explorer.give_up() or key == "q")
            )
            if waiting and not overtakes:
                if len(self._ahead) < _MOST_AHEAD:
                    self._ahead.append(key)
            else:
                self._ahead.clear()
                await self._press(key)

    async def catch_up(self) -> None:
        is_overdue = time.monotonic() - self._last_key > _LONGEST_WAIT_TO_QUIT
        if is_overdue and list(self._ahead) == ["q"]:  # with nothing after it, it is no part of a word
            self._explorer.give_up()
        while self.can_catch_up:
            await self._press(self._ahead.popleft())

    async def paste(self, text: str) -> None:
        if not self._explorer.paste_rows(text) and (prompt := self._session.prompt):
            (line := await self._line_for(prompt)).insert_typed(text)
            prompt.type(line.value)

    async def selection(self) -> tuple[int, int]:
        prompt = self._session.prompt
        return (await self._line_for(prompt)).selection if prompt else (0, 0)

    async def _press(self, key: str) -> None:
        prompt = self._session.prompt
        if self._session.requests.action == "quit":
            return
        if prompt is None or key in _ALWAYS_COMMANDS:
            self._explorer.press(key)
        elif key in ("enter", "ctrl+j"):
            self._explorer.answer()
        elif key in ("escape", "ctrl+g"):
            self._session.prompt = None
        elif key in _LIST_MOVES:
            prompt.move(_LIST_MOVES[key])
        else:
            await self._edit(prompt, key)

    async def _edit(self, prompt: Prompt, key: str) -> None:
        line = await self._line_for(prompt)
        if key in ("space", "tab") and prompt.ticked is not None:
            prompt.tick()
            line.replace_all(prompt.text)
        elif key == "tab" and prompt.choice:
            line.replace_all(prompt.choice.fill or prompt.choice.value)
        elif key == "tab" and prompt.take_rows:  # some terminals send a paste as keys
            line.insert_typed("; ")
        elif len(key) == 1 or key == "space":
            line.insert_typed(" " if key == "space" else key)
        else:
            await line.edit(key)
        prompt.type(line.value)

    async def _line_for(self, prompt: Prompt) -> "InputLine":
        if self._line is None:
            from handfit.app.terminal.line import InputLine  # not needed for the first screen

            self._line = InputLine()
            await self._app.mount(self._line)
        self._line.take_up(prompt)
        return self._line


def _name(event: events.Key) -> str:
    """A printable key goes by its character, as the command table has it."""
    name = event.key.removeprefix("alt+")
    return event.character if event.character and event.is_printable and name != "space" else name
