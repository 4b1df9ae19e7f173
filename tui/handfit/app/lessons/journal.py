"""Keeps a student's record up to date as a lesson goes, at home and in the drop box."""

import time
from dataclasses import replace
from typing import Any

from handfit.app.lessons.lesson_file import Lesson
from handfit.errors import InputError
from handfit.store.drop_box import hand_in
from handfit.store.lesson_records import FORMAT, LessonRecord, Student, keep_record, kept_record
from handfit.workspace import Cells

_MOST_ANSWERS = 20  # of one step: the first, and the latest


def record_of(lesson: Lesson, student: Student) -> LessonRecord:
    """The lesson's author may have taken steps away since."""
    steps = len(lesson.steps)
    record = kept_record(lesson.name, student, steps)
    attempts = tuple(each for each in record.attempts if each.step < steps)
    return replace(record, steps=steps, step=record.step if record.step < steps else 0, attempts=attempts)


class Journal:
    """Each write is of the whole record, so one that succeeds makes up for all that failed before it."""

    def __init__(self, lesson: Lesson, student: Student, *, is_rehearsal: bool) -> None:
        self._lesson, self._student, self._is_rehearsal = lesson, student, is_rehearsal
        blank = LessonRecord(FORMAT, "", student.name, len(lesson.steps))
        self.record = blank if is_rehearsal else record_of(lesson, student)
        self.is_kept = True  # in the state folder
        self.failure = ""  # of the last hand-in
        self._since = time.monotonic()
        self._write(is_open=True)

    def note_try(self, answer: str | None = None) -> None:
        """Once a step is done, only an answer that cannot be wrong is still taken down."""
        attempt = self.record.attempt(self.record.step)
        if attempt.done and self._lesson.steps[self.record.step].goal:
            return
        answers = attempt.answers if answer is None else (*attempt.answers, answer)
        answers = answers[:1] + answers[1:][1 - _MOST_ANSWERS :]
        self._update(answers=answers, tries=attempt.tries + (not attempt.done))
        self._write()

    def note_done(self, *, shown: bool) -> None:
        if not self.record.attempt(self.record.step).done:
            self._update(done=True, shown=shown)
            self._write()

    def note_rows(self, rows: tuple[Cells, ...]) -> None:
        if rows != self.record.rows:
            self._write(rows=rows)

    def move_to(self, step: int) -> None:
        """The step after the last completes the lesson."""
        self._update()
        is_over = step == self.record.steps
        self._write(step=0 if is_over else step, completed=is_over or self.record.completed)

    def close(self) -> None:
        self._update()
        self._write(is_open=False)

    def _update(self, **changes: Any) -> None:
        """The attempt at this step, with the time that has passed."""
        step, now = self.record.step, time.monotonic()
        attempt, passed, self._since = self.record.attempt(step), now - self._since, now
        seconds = attempt.seconds if attempt.done else round(attempt.seconds + passed, 1)
        question, has_goal = self._lesson.steps[step].ask, bool(self._lesson.steps[step].goal)
        attempt = replace(attempt, question=question, has_goal=has_goal, seconds=seconds, **changes)
        others = (each for each in self.record.attempts if each.step != step)
        attempts = tuple(sorted((*others, attempt), key=lambda each: each.step))
        self.record = replace(self.record, attempts=attempts)

    def _write(self, **changes: Any) -> None:
        self.record = replace(self.record, **changes)
        if self._is_rehearsal:
            return
        self.is_kept = keep_record(self._lesson.name, self._student, self.record)
        if self._student.drop_box:
            try:
                hand_in(self._student.drop_box, self.record)
                self.failure = ""
            except InputError as error:
                self.failure = str(error)
