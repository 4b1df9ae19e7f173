"""Keys in, frames out."""

import time
from collections.abc import Callable

from handfit.analysis.cache import Cache, Pending, if_ready
from handfit.analysis.far_from_zero import RECENTRED, recentred
from handfit.app.autosave import Autosave
from handfit.app.chrome import draw_frame
from handfit.app.commands.files import greet
from handfit.app.dialog import draw_dialog
from handfit.app.following import Following
from handfit.app.session import Session
from handfit.app.table import command_for
from handfit.errors import HandfitError
from handfit.plot.canvas import Canvas
from handfit.store.opening import Opened
from handfit.store.recovery import Recovered

_MOST_HELD = 30


class Explorer:
    def __init__(
        self, opened: Opened, cache: Cache, seven_bit: bool = False, resumed: Recovered | None = None
    ) -> None:
        self.session = Session(opened, cache, seven_bit)
        self.autosave = Autosave(self.session, resumed)
        self._following = Following(self.session, opened.follower)
        self._held: list[Callable[[], None]] = []  # keys that came before the result that they need
        self.session.soon(lambda: greet(self.session))
        self._catch_up()

    def press(self, key: str) -> None:
        """A key that no prompt has taken."""
        session = self.session
        session.jobs.last_key = time.monotonic()
        session.message = None
        if key == "escape":
            self._held.clear()
        if command := command_for(session, key):
            self._attempt(lambda: command.run(session))

    def answer(self) -> None:
        """Submit the open prompt. If that is refused, it stays open with the reason."""
        session, prompt = self.session, self.session.prompt
        assert prompt is not None
        answer = prompt.answer

        def submit() -> None:
            try:
                prompt.submit(answer)
            except HandfitError as error:
                prompt.error = str(error)
                session.prompt = session.prompt or prompt

        session.prompt = session.message = None
        self._attempt(submit)

    def frame(self, width: int, height: int, selection: tuple[int, int] = (0, 0)) -> Canvas:
        """`selection` is that of the open prompt's line."""
        session = self.session
        session.size = width, height
        session.jobs.collect()
        session.look_again()
        self._following.advance()
        if shifted := if_ready(lambda: recentred(session.analysis)):
            session.workspace = shifted
            session.say(RECENTRED)
        self._catch_up()
        self.autosave.note()
        canvas = Canvas.blank(width, height, session.seven_bit)
        draw_frame(session, canvas)
        if session.prompt:
            draw_dialog(canvas, session.prompt, selection)
        session.jobs.dispatch()
        return canvas

    def next_frame(self) -> float | None:
        """Seconds until a frame is due without a key; None while there is nothing to wait for."""
        waits = [self.session.jobs.next_look(), self._following.next_look()]
        return min((wait for wait in waits if wait is not None), default=None)

    def _catch_up(self) -> None:
        for queue in (self.session.waiting, self._held):
            while queue and self._ran(queue[0]):
                del queue[0]

    def _attempt(self, action: Callable[[], None]) -> None:
        problem = self.session.workspace.problem
        if not self._ran(action):
            self._held = [*self._held, action][:_MOST_HELD]
        elif self.session.workspace.problem != problem:
            self._held.clear()  # they were meant for the model that has just gone

    def _ran(self, action: Callable[[], None]) -> bool:
        try:
            action()
        except Pending:
            return False
        except HandfitError as error:
            self.session.warn(str(error))
        return True
