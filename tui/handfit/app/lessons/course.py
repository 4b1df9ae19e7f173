"""A lesson being taken: which step, whether its goal is met, and the keys that it is playing."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial

from handfit.analysis.cache import Pending
from handfit.app.lessons.figures import Moment
from handfit.app.lessons.lesson_file import Lesson, Step
from handfit.app.lessons.phrases import Move, Text, moves_in_words
from handfit.app.state.history import History
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import HandfitError, InputError
from handfit.model import parse_number
from handfit.store.bookmarks import Bookmark, bookmarks, keep_bookmark
from handfit.store.opening import open_source
from handfit.workspace import Source

Press = Callable[[str], None]

_LESSON_COMMANDS = ("next_step", "previous_step")


class Course:
    """A step goes on from where the learner left the last one.

    To show a step, or to go back to one, it is set up afresh: the last table is opened, and the solutions
    since then are played. So no state that the learner gets into is a dead end.
    """

    def __init__(self, lesson: Lesson, session: Session, *, remember: bool = True) -> None:
        self.lesson, self._session, self.is_remembered = lesson, session, remember
        self._bookmark = bookmarks().get(lesson.name, Bookmark()) if remember else Bookmark()
        self.index = self._bookmark.step if 0 <= self._bookmark.step < len(lesson.steps) else 0
        self.remark: str | None = None  # once the goal is met
        self.fault = ""  # of the lesson's own keys or data
        self._script: deque[Move | Callable[[], None]] = deque()
        self._start = self._reached = session.workspace
        self._document = session.document.number
        self._answer = math.nan
        self._moves = 0  # the learner's, in this step
        self._has_strayed = self._is_hinted = self._was_shown = False
        self._set_up()

    @property
    def step(self) -> Step | None:
        """None once the lesson is complete."""
        return self.lesson.steps[self.index] if self.index < len(self.lesson.steps) else None

    @property
    def is_playing(self) -> bool:
        return bool(self._script)

    @property
    def is_abandoned(self) -> bool:
        """Whether the user has opened a table of their own."""
        return not self._script and self._session.document.number != self._document

    @property
    def awaits_answer(self) -> bool:
        return bool(self.step and self.step.ask) and self.remark is None and not self._script

    @property
    def text(self) -> str:
        """The task, with the figures that the step began with; or what the lesson has to say of it."""
        if self.step is None:
            return self.lesson.ending
        if self._script:
            return self.step.task.unfilled
        return _filled(self.step.task, self._now().at_start()) if self.remark is None else self.remark

    @property
    def aside(self) -> str:
        """A hint, or the keys that did the step."""
        step = self.step
        if self.fault:
            return f"This lesson has a fault: {self.fault}"
        if step is None or self._script:
            return ""
        if self._was_shown and step.ask:
            return f"The answer given was `{step.solution[-1].answer}`."
        if self._was_shown:
            return f"That was done with {moves_in_words(step.solution)}."
        if self.remark is not None or not self._is_hinted:
            return ""
        opening = "Hint:" if math.isnan(self._answer) else "Not quite."
        return f"{opening} {self.hint}"

    @property
    def hint(self) -> str:
        return (self.step and _filled(self.step.hint, self._now())) or "`>` shows how."

    def forward(self) -> None:
        """Show the step done; once it is, go on."""
        if self.step is None:
            return
        if self.remark is None:
            self._set_up()
            if self.step.ask:
                self._script.append(self.ask)
            self._script.extend([*self.step.solution, self._end_showing])
            return
        self._go_to(self.index + 1)
        self._tidy()
        if self.step and not self.step.source:
            self._session.travel(self._reached)
        if self.step:
            self._script.extend([*self._opening(self.step), self._begin])

    def back(self) -> None:
        """To the start of this step; from there, to the one before."""
        if self.step is None or (self.remark is None and not self._moves):
            self._go_to(max(self.index - 1, 0))
        self._set_up()

    def ask(self) -> None:
        step = self.step
        assert step is not None

        def submit(text: str) -> None:
            if step.choices and text not in step.choices:
                raise InputError("Choose one from the list with the arrow keys.")
            if not text:
                raise InputError("Type a number. Esc closes this.")
            self._answer = step.choices.index(text) + 1 if step.choices else parse_number(text.rstrip("% "))

        hint = "Choose with the arrow keys." if step.choices else "Type a number."
        choices = [Choice(each) for each in step.choices]
        self._session.ask(Prompt(step.ask, submit, choices=choices, hint=f"{hint} Esc lets you look again."))

    def notice(self, key: str = "", command: str = "") -> None:
        """The learner pressed this key, which ran that command; or without either answered a dialog."""
        if self.step and not self._script and command not in _LESSON_COMMANDS:
            self._moves += 1
            self._was_shown = False
            is_expected = any(move.key and move.key in (key, command) for move in self.step.solution)
            self._has_strayed |= bool(key) and not self.step.ask and not is_expected
            self._judge()

    def advance(self, press: Press) -> None:
        """Play on as far as the workers allow. `press` runs a command by its key or its name."""
        session = self._session
        while self._script and not session.waiting:
            try:
                with session.all_or_nothing():
                    self._play(self._script[0], press)
            except Pending:
                return
            except HandfitError as error:
                self.fault = self.fault or str(error)
            self._script.popleft()
            self._document = session.document.number
        if not self._script:
            self._judge()

    def _play(self, item: Move | Callable[[], None], press: Press) -> None:
        session = self._session
        if not isinstance(item, Move):
            item()
            return
        if item.key:
            self._wait_for_best()
        prompt, session.prompt, session.message = session.prompt, None, None
        if item.key and prompt:
            raise InputError(f"the dialog '{prompt.title}' wants an answer in quotes before {item.key}.")
        if item.key:
            press(item.key)
        elif prompt is None:
            raise InputError(f"no dialog is open for the answer '{item.answer}'.")
        else:
            prompt.type(item.answer)
            prompt.accept()

    def _wait_for_best(self) -> None:
        """The size of a nudge depends on the best fit, so a key that did not wait could end elsewhere."""
        try:
            self._session.analysis.best  # noqa: B018
        except HandfitError:
            return

    def _set_up(self) -> None:
        steps = self.lesson.steps
        first = max(index for index in range(self.index + 1) if steps[index].source)
        self._script.clear()
        self.remark, self.fault = None, ""
        self._session.jobs.retry()
        for step in steps[first : self.index]:
            self._script.extend([*self._opening(step), *(() if step.ask else step.solution), self._tidy])
        self._script.extend([*self._opening(steps[self.index]), self._begin])

    def _opening(self, step: Step) -> list[Move | Callable[[], None]]:
        return [partial(self._open, step.source), *step.start] if step.source else [*step.start]

    def _open(self, source: Source) -> None:
        session = self._session
        session.open(open_source(source))
        session.look(hide_r=bool(source.simulation and source.simulation.r is None))

    def _tidy(self) -> None:
        self._session.prompt = self._session.mode = None

    def _begin(self) -> None:
        session = self._session
        session.history, session.message = History(), None  # undo stops at the start of the step
        session.screen.trends.clear()
        self._start, self._answer, self._moves = session.workspace, math.nan, 0
        self._has_strayed = self._is_hinted = self._was_shown = False

    def _end_showing(self) -> None:
        assert self.step is not None
        if not self._is_met(self.step):
            self.fault = self.fault or "the solution does not reach the goal."
        self._succeed(self.step)
        self._was_shown = True

    def _go_to(self, index: int) -> None:
        self.index, self.remark, self.fault = index, None, ""
        is_over = index == len(self.lesson.steps)
        self._bookmark = Bookmark(0 if is_over else index, is_over or self._bookmark.completed)
        self.is_remembered = self.is_remembered and keep_bookmark(self.lesson.name, self._bookmark)

    def _judge(self) -> None:
        """A goal stays met. While it also holds, the remark follows the figures."""
        step = self.step
        if step is None or not self._moves or self._session.prompt:
            return
        try:
            if self._is_met(step):
                self._succeed(step)
            elif step.ask:
                self._is_hinted = not math.isnan(self._answer)
            else:
                self._is_hinted = self._has_strayed or self._moves >= len(step.solution)
        except Pending:
            pass  # the worker's result brings another frame

    def _is_met(self, step: Step) -> bool:
        if step.ask and math.isnan(self._answer):
            return False
        return step.goal is None or step.goal.is_met(self._now())

    def _succeed(self, step: Step) -> None:
        self.remark = step.remark.filled(self._now())
        self._reached = self._start if step.ask else self._session.workspace

    def _now(self) -> Moment:
        """A question is about the screen that it was asked on, wherever the learner has looked since."""
        is_question = self.step and self.step.ask
        workspace = self._start if is_question else self._session.workspace
        return Moment(self._session, workspace, self._start, self._answer)


def course_of(session: Session) -> Course | None:
    return session.guide if isinstance(session.guide, Course) else None


def _filled(text: Text, now: Moment) -> str:
    try:
        return text.filled(now)
    except Pending:
        return text.unfilled
