"""A lesson being taken: which step, whether its goal is met, and the keys that it is playing."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from handfit.analysis.cache import Pending
from handfit.analysis.results.plot_space import plot_space
from handfit.app.lessons.figures import Moment
from handfit.app.lessons.journal import Journal
from handfit.app.lessons.lesson_file import Lesson, Step
from handfit.app.lessons.phrases import LessonText, Move
from handfit.app.lessons.question import StudentAnswer, prompt_for
from handfit.app.state.history import History
from handfit.app.state.session import Session
from handfit.app.state.stage import Stage
from handfit.errors import HandfitError, InputError
from handfit.plot.canvas import Style
from handfit.plot.scales import scene_axes
from handfit.store.opening import open_source

Press = Callable[[str], None]
Cue = Move | Callable[[], None]

_NO_MOVES = ("next_step", "previous_step", "answer", "help", "find", "quit", "repaint", "suspend")


class Course:
    """A step goes on from where the learner left the last one.

    To show a step, or to go back to one, it is set up afresh: the last table is opened, and the solutions
    since then are played. So no state that the learner gets into is a dead end.
    """

    def __init__(self, lesson: Lesson, session: Session, *, is_rehearsal: bool = False) -> None:
        self.lesson, self._session = lesson, session
        self.journal = Journal(lesson, session.student, is_rehearsal=is_rehearsal)
        self.index = self.journal.record.step
        self.remark: str | None = None  # once the goal is met
        self.fault = ""  # of the lesson's own keys or data
        self.answer: StudentAnswer | None = None  # the last one, in this step
        self.is_hinted = self.was_shown = False
        self._script: deque[Cue] = deque()
        self._start = self._reached = session.workspace
        self._document = session.document.number
        self._moves = 0  # the learner's, in this step
        self._has_strayed = False
        self._set_up()

    @property
    def step(self) -> Step | None:
        """None once the lesson is complete."""
        return self.lesson.steps[self.index] if self.index < len(self.lesson.steps) else None

    @property
    def is_playing(self) -> bool:
        return bool(self._script)

    @property
    def is_done(self) -> bool:
        return self.remark is not None

    @property
    def is_left(self) -> bool:
        """Whether the user has opened a table of their own, which only a complete lesson allows."""
        return self.step is None and self._session.document.number != self._document

    @property
    def awaits_answer(self) -> bool:
        return bool(self.step and self.step.ask) and not self.is_done and not self._script

    @property
    def stage(self) -> Stage:
        """The lesson's own keys, and those of whoever has completed it, are all allowed."""
        step = self.step or self.lesson.steps[-1]
        moves = [move.key for move in step.solution]
        moves += [f"view_{self._start.look.view}", *(("undo", "redo") if any(moves) else ())]
        stage = step.staging.stage(moves, is_done=self.is_done or self.step is None)
        return replace(stage, moves=None) if self._script or self.step is None else stage

    @property
    def text(self) -> str:
        """The task, with the figures that the step began with; or what the lesson has to say of it."""
        if self.step is None:
            return self.lesson.ending
        if self._script:
            return self.step.task.unfilled
        return _filled(self.step.task, self.now().at_start()) if self.remark is None else self.remark

    @property
    def hint(self) -> str:
        if self.step is None:
            return ""
        return _filled(self.step.hint, self.now()) or ("`>` shows how." if self.step.can_be_shown else "")

    def now(self) -> Moment:
        """A question is about the screen that it was asked on, wherever the learner has looked since."""
        is_question = self.step and self.step.ask
        workspace = self._start if is_question else self._session.workspace
        return Moment(self._session, workspace, self._start, self.answer.value if self.answer else math.nan)

    def show(self) -> None:
        assert self.step is not None
        self._set_up(is_showing=True)
        self._script.extend([*((self.ask,) if self.step.ask else ()), *self.step.solution, self._end_showing])

    def go_on(self) -> None:
        """From a step that is done."""
        if self._is_measuring:
            self.journal.note_rows(self._reached.edits.added)
        self._go_to(self.index + 1)
        self._tidy()
        if self.step and not self.step.source:
            self._session.travel(self._reached)
        if self.step:
            self._script.extend([*self._opening(self.step), self._begin])

    def back(self) -> None:
        """To the start of this step; from there, to the one before."""
        if self.step is None or not (self._moves or self.was_shown):
            self._go_to(max(self.index - 1, 0))
        self._set_up()

    def ask(self, typed: str = "") -> None:
        assert self.step is not None
        self._session.prompt = prompt_for(self.step, self.now(), self._take)
        self._session.prompt.type(typed)

    def notice(self, key: str = "", command: str = "") -> None:
        """The learner pressed this key, which ran that command; or without either answered a dialog."""
        step, session = self.step, self._session
        if step is None or self._script or command in _NO_MOVES:
            return
        if key == "escape":  # it leads to the first view, which may not be on stage
            if not self.stage.allows(f"view_{session.workspace.look.view}"):
                session.go_to(self._reached.look.view if self.is_done else self._start.look.view)
            return
        if not (self._moves or step.ask or self.is_done):
            self.journal.note_try()
        if self._is_measuring:
            self.journal.note_rows(session.workspace.edits.added)
        self._moves += 1
        self.was_shown = False
        is_expected = any(move.key and move.key in (key, command) for move in step.solution)
        self._has_strayed |= bool(key) and not step.ask and not is_expected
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
        if self.step:
            self._document = session.document.number
        if not self._script:
            self._judge()

    def _play(self, cue: Cue, press: Press) -> None:
        session = self._session
        if not isinstance(cue, Move):
            cue()
            return
        if cue.key:
            self._wait_for_best()
        prompt, session.prompt, session.message = session.prompt, None, None
        if cue.key and prompt:
            raise InputError(f"the dialog '{prompt.title}' wants an answer in quotes before {cue.key}.")
        if cue.key:
            press(cue.key)
        elif prompt is None:
            raise InputError(f"no dialog is open for the answer '{cue.answer.unfilled}'.")
        else:
            prompt.type(cue.answer.filled(Moment(session, session.workspace, self._start)))
            prompt.accept()

    def _wait_for_best(self) -> None:
        """The size of a nudge depends on the best fit, so a key that did not wait could end elsewhere."""
        try:
            self._session.analysis.best  # noqa: B018
        except HandfitError:
            return

    @property
    def _is_measuring(self) -> bool:
        """Whether this is the step in which the learner types rows into an empty table."""
        return bool(self.step and self.step.source and self.step.source.columns)

    def _set_up(self, *, is_showing: bool = False) -> None:
        steps, now = self.lesson.steps, self.lesson.steps[self.index]
        first = max(index for index in range(self.index + 1) if steps[index].source)
        self._script.clear()
        self._moves, self.was_shown = 0, False
        self.remark, self.fault = None, ""
        self._session.jobs.retry()
        for step in steps[first : self.index]:
            self._script.extend([*self._opening(step), *(() if step.ask else step.solution), self._tidy])
            self._script.append(partial(self._restore_rows, step))
        self._script.extend(self._opening(now))
        if not is_showing:
            self._script.append(partial(self._restore_rows, now))
        self._script.append(self._begin)

    def _opening(self, step: Step) -> list[Cue]:
        cues: list[Cue] = [partial(self._open, step)]
        for command, text in step.settings:  # a column for x may lead on to the dialog for y
            cues += [Move(command), Move(answer=LessonText((text,))), self._tidy]
        return [*cues, *step.start, partial(self._set_axes, step)]

    def _open(self, step: Step) -> None:
        session, source = self._session, step.source
        if source is None:
            return
        if source.simulation and step.seeding == "student":
            source = replace(source, simulation=replace(source.simulation, seed=session.student.seed))
        session.open(open_source(source))
        session.look(hide_r=bool(source.simulation and source.simulation.r is None))

    def _restore_rows(self, step: Step) -> None:
        """The learner's own measurements take the place of the solution's."""
        workspace, rows = self._session.workspace, self.journal.record.rows
        if step.source and rows and tuple(dict(rows[0])) == step.source.columns:
            self._session.change(replace(workspace, edits=replace(workspace.edits, added=rows)))

    def _set_axes(self, step: Step) -> None:
        session, staging = self._session, step.staging
        if staging.is_still:
            x, y = scene_axes(session.analysis, plot_space(session.analysis))
            session.look(zoom_x=(x.low, x.high), zoom_y=(y.low, y.high))
        elif staging.x or staging.y:
            session.look(zoom_x=staging.x, zoom_y=staging.y)

    def _tidy(self) -> None:
        self._session.prompt = self._session.mode = None

    def _begin(self) -> None:
        session, step = self._session, self.step
        session.history, session.message = History(), None  # undo stops at the start of the step
        session.screen.trends.clear()
        self._start, self.answer, self._moves = session.workspace, None, 0
        self._has_strayed = self.is_hinted = self.was_shown = False
        if step and (step.is_reading or (self._is_measuring and self.is_met())):
            self._succeed(step)

    def _take(self, answer: StudentAnswer) -> None:
        self.answer = answer
        if not self._script:
            self.journal.note_try(answer.text)

    def _end_showing(self) -> None:
        assert self.step is not None
        if not self.is_met():
            self.fault = self.fault or "the solution does not reach the goal."
        self._succeed(self.step, shown=True)
        self.was_shown = True

    def _go_to(self, index: int) -> None:
        self.index, self.remark, self.fault = index, None, ""
        self.journal.move_to(index)

    def _judge(self) -> None:
        """A goal stays met. While it also holds, the remark follows the figures."""
        step = self.step
        if step is None or not self._moves or self._session.prompt:
            return
        try:
            if self.is_met():
                self._succeed(step)
            elif step.ask:
                self.is_hinted = self.answer is not None
            else:
                self.is_hinted = self._has_strayed or self._moves >= len(step.solution)
        except Pending:
            pass  # the worker's result brings another frame

    def is_met(self) -> bool:
        if self.step is None or (self.step.ask and self.answer is None):
            return False
        return self.step.goal is None or self.step.goal.is_met(self.now())

    def _succeed(self, step: Step, *, shown: bool = False) -> None:
        was_done, self.remark = self.is_done, step.remark.filled(self.now())
        self._reached = self._start if step.ask else self._session.workspace
        self.journal.note_done(shown=shown)
        message = self._session.message
        if message and message.style == Style.PLAIN and not was_done and not self.stage.shows("remarks"):
            self._session.message = None  # the remark says it, and names no key that is withheld


def course_of(session: Session) -> Course | None:
    return session.guide if isinstance(session.guide, Course) else None


def _filled(text: LessonText, now: Moment) -> str:
    try:
        return text.filled(now)
    except Pending:
        return text.unfilled
