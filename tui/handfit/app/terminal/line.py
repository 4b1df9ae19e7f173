"""Edits a prompt's line with Textual's Input, which stays out of sight: the dialog draws it."""

from textual.binding import Binding
from textual.widgets import Input

from handfit.app.state.prompt import Prompt
from handfit.text import inert

_LONGEST = 5_000
_ACTIONS = {binding.key: binding.action for binding in Binding.make_bindings(Input.BINDINGS)}


class InputLine(Input, can_focus=False):
    DEFAULT_CSS = "InputLine { display: none; }"

    def __init__(self) -> None:
        super().__init__()
        self.cursor_blink = False
        self.prompt: Prompt | None = None

    def take_up(self, prompt: Prompt) -> None:
        """Text that is offered is selected, so that typing replaces it."""
        if prompt is not self.prompt:
            self.prompt = prompt
            self.replace_all(prompt.text)
            if prompt.is_offer:
                self.select_all()

    def replace_all(self, text: str) -> None:
        self.value = text
        self.cursor_position = len(text)

    def insert_typed(self, text: str) -> None:
        self.replace(inert(" ".join(text.splitlines()))[: _LONGEST - len(self.value)], *self.selection)

    async def edit(self, key: str) -> None:
        if action := _ACTIONS.get("backspace" if key == "ctrl+h" else key):
            await self.run_action(action)
