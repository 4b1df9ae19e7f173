"""Keys in, frames out."""

import time
from collections.abc import Callable
from functools import partial

from handfit.analysis.cache import Cache, Pending, if_ready
from handfit.analysis.changes import RECENTRED, recentred
from handfit.app import menu
from handfit.app.chrome import draw_frame
from handfit.app.commands import general, learning
from handfit.app.commands.editing import paste_rows
from handfit.app.commands.files import greet
from handfit.app.declarations import Action, Command
from handfit.app.keymap import as_keys, command_for, play, stray_key_remark
from handfit.app.lessons.course import course_of
from handfit.app.lessons.strip import USUAL_ROWS, draw_strip
from handfit.app.state.prompt import Prompt
from handfit.app.state.session import Session
from handfit.app.views.help import close_help
from handfit.app.watchers.autosave import Autosave
from handfit.app.watchers.changing_maps import ChangingMaps
from handfit.app.watchers.following import Following
from handfit.app.watchers.moving_split import MovingSplit
from handfit.app.watchers.taking_the_first import take_the_first
from handfit.app.widgets.dialog import draw_dialog
from handfit.errors import HandfitError
from handfit.plot.canvas import Canvas
from handfit.remedies import spelling_with
from handfit.store.opening import Opened
from handfit.store.recovery import Recovered


class Explorer:
    def __init__(
        self,
        opened: Opened,
        cache: Cache,
        seven_bit: bool = False,
        resumed: Recovered | None = None,
        first: Action = greet,
    ) -> None:
        """`first` is what happens before the first key."""
        self.session = Session(opened, cache, seven_bit)
        self.autosave = Autosave(self.session, resumed)
        self._following = Following(self.session, opened.follower, rehearse=self.draw)
        self._moving_split, self._changing_maps = MovingSplit(), ChangingMaps()
        self._held: Callable[[], None] | None = None  # a key that came before the result that it needs
        self.session.soon(lambda: first(self.session))
        self._catch_up()

    @property
    def is_behind(self) -> bool:
        """Whether a command is still waiting for a worker. Keys that were typed ahead must wait with it."""
        course = course_of(self.session)
        is_waiting = self._held or self.session.waiting or (course and course.is_playing)
        return bool(is_waiting) or self.session.jobs.running("read")

    def give_up(self) -> bool:
        """Drop a key that is still waiting, but never a typed answer. True if the way is now clear."""
        self._held = None
        return not self.is_behind

    def press(self, key: str) -> None:
        """A key that no prompt has taken."""
        session = self.session
        session.jobs.last_key = time.monotonic()
        session.message = None
        is_in_menu = session.menu is not None
        command, course = self._command_of(key), course_of(session)
        action = partial(command.perform, session) if command else None
        self._held = None if action is None or self._ran(action) else action
        is_browsing = session.menu is not None or (is_in_menu and command is None)
        if course and course is session.guide and not is_browsing:
            name = command.name if command else ""
            course.notice(name if is_in_menu else key, session.last_command if name == "repeat" else name)

    def _command_of(self, key: str) -> Command | None:
        """The menu and the help take some keys for themselves."""
        session = self.session
        if command := general.terminal.by_key.get(key):
            return command
        if session.workspace.look.view == "help":  # any other key acts in the view that it describes
            close_help(session)
            if key in ("escape", "?"):
                return None
        if session.menu:
            return menu.choose(session, key)
        if key == "escape":
            session.waiting.clear()
        if (command := command_for(session, key)) is None and len(key) == 1:
            session.say(stray_key_remark(session, key))
        return command

    def answer(self) -> None:
        """Submit the open prompt. If that is refused, it stays open with the reason."""
        prompt = self.session.prompt
        assert prompt is not None
        self._submit(prompt, prompt.accept)
        if course := course_of(self.session):
            course.notice()

    def paste_rows(self, text: str) -> bool:
        """False if the text is not rows, or nothing on screen takes any."""
        session, prompt = self.session, self.session.prompt
        if "\t" not in text and len(text.strip().splitlines()) < 2:
            return False
        if prompt and prompt.take_rows:
            self._submit(prompt, partial(prompt.take_rows, text))
        elif prompt is None and session.workspace.look.view == "data":
            session.soon(lambda: paste_rows(session, text))
            self._catch_up()
        else:
            return False
        return True

    def _submit(self, prompt: Prompt, action: Callable[[], None]) -> None:
        session = self.session

        def submit() -> None:
            try:
                action()
            except HandfitError as error:
                prompt.error = str(error)
                session.prompt = session.prompt or prompt

        session.prompt = session.message = None
        session.soon(submit)
        self._catch_up()

    def frame(self, width: int, height: int, selection: tuple[int, int] = (0, 0)) -> Canvas:
        """Catch up, draw, and start the slow work that the drawing asked for."""
        self.session.screen.width, self.session.screen.height = width, height
        self.advance()
        canvas = self.draw(selection)
        self.session.jobs.dispatch()
        return canvas

    def advance(self) -> None:
        """Every change that no key makes: results from workers, followed rows, and what those bring about."""
        session = self.session
        session.jobs.collect()
        session.refresh_results()
        self._following.advance()
        self._changing_maps.check(session)
        take_the_first(session)
        if not session.workspace.is_choosing and (shifted := if_ready(lambda: recentred(session.analysis))):
            session.workspace = shifted
            session.say(RECENTRED)
        self._catch_up()
        self._advance_lesson()
        self._moving_split.check(session)
        self.autosave.note()

    def _advance_lesson(self) -> None:
        session = self.session
        if (course := course_of(session)) and course.is_left:
            learning.leave(session)
            course = None
        session.screen.strip_rows = USUAL_ROWS if course else 0
        session.screen.is_staged = not session.stage.is_whole
        if course:
            course.advance(partial(play, session))

    def draw(self, selection: tuple[int, int] = (0, 0)) -> Canvas:
        """The screen as it stands; this changes no workspace. `selection` is that of a prompt's line."""
        session, screen = self.session, self.session.screen
        canvas = Canvas.blank(screen.width, screen.height, screen.seven_bit, screen.colour)
        with spelling_with(as_keys):
            top = draw_strip(course, canvas) if (course := course_of(session)) else 0
            below = canvas.split_rows(top)[1]
            draw_frame(session, below)
            if session.prompt:
                draw_dialog(below, session.prompt, selection)
        return canvas

    def close_lesson(self) -> None:
        """On leaving, so that a teacher sees that it is no longer open."""
        if course := course_of(self.session):
            course.journal.close()

    def next_frame(self) -> float | None:
        """Seconds until a frame is due without a key; None while there is nothing to wait for."""
        waits = [self.session.jobs.next_look(), self._following.next_look()]
        return min((wait for wait in waits if wait is not None), default=None)

    def _catch_up(self) -> None:
        waiting = self.session.waiting
        while waiting and self._ran(waiting[0]):
            del waiting[0]
        if self._held and self._ran(self._held):
            self._held = None

    def _ran(self, action: Callable[[], None]) -> bool:
        try:
            with self.session.all_or_nothing():
                action()
        except Pending:
            return False
        except HandfitError as error:
            self.session.warn(str(error))
        return True
