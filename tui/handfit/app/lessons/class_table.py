"""The teacher's live table: who is on which step, who is stuck, and what was answered."""

import statistics
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from handfit.app.widgets.footer import draw_footer, spelt_keys
from handfit.errors import InputError
from handfit.plot.canvas import Canvas, Style, StyledText
from handfit.store.drop_box import Collected, HandIn, collect
from handfit.store.lesson_records import Attempt
from handfit.text import counted

STUCK_TRIES, STUCK_SECONDS = 3, 240
_GONE_SECONDS = 1_200  # a dropped connection leaves a lesson open
_NAME, _STATE = 14, 15  # cells
_SPREAD_ROWS = 5
_BAR = 12
_MARKS = "+ done  2 tries  > shown  ? here"


@dataclass(frozen=True)
class StudentState:
    words: str
    kind: Literal["finished", "stuck", "working", "away"]


def state_of(hand_in: HandIn, now: float) -> StudentState:
    record, idle = hand_in.record, max(now - hand_in.written, 0)
    if record.is_finished:
        return StudentState("finished", "finished")
    attempt = record.attempt(record.step)
    if not record.is_open or idle > _GONE_SECONDS:
        return StudentState(f"left at {record.step + 1}", "away")
    seconds = attempt.seconds + idle
    if not attempt.done and attempt.tries >= STUCK_TRIES:
        return StudentState(f"stuck: {attempt.tries} tries", "stuck")
    if not attempt.done and seconds >= STUCK_SECONDS:
        return StudentState(f"stuck: {seconds // 60:.0f} min", "stuck")
    return StudentState(f"on step {record.step + 1}", "working")


class ClassTable:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._collected = collect(folder)
        self._lesson = ""  # "" follows the class
        self._step: int | None = None  # None takes the latest question that has answers
        self._lists_answers = False
        self._first_row = 0

    def read(self) -> None:
        try:
            self._collected = collect(self._folder)
        except InputError as error:
            self._collected = Collected(self._collected.hand_ins, (str(error),))

    def press(self, key: str) -> None:
        moves = {"up": -1, "down": 1, "k": -1, "j": 1, "pageup": -10, "pagedown": 10}
        self._first_row = max(self._first_row + moves[key], 0) if key in moves else 0
        lessons = self._lessons()
        if key in ("left", "right", "h", "l") and (students := self._students()):
            by = 1 if key in ("right", "l") else -1
            self._step = (self._chosen_step(students) + by) % _steps(students)
        elif key == "tab" and lessons:
            place = lessons.index(self._students()[0].record.lesson) + 1
            self._lesson, self._step = lessons[place % len(lessons)], None
        elif key in ("enter", "escape"):
            self._lists_answers = key == "enter" and not self._lists_answers

    def draw(self, canvas: Canvas) -> None:
        students, complaints = self._students(), self._collected.complaints
        body = canvas.region(0, 1, canvas.width, canvas.height - 2 - bool(complaints))
        if complaints:
            more = f" And {len(complaints) - 1} more: Enter." if len(complaints) > 1 else ""
            end = canvas.put_right(canvas.width - 1, canvas.height - 2, more, Style.WARNING)
            canvas.put(1, canvas.height - 2, complaints[0], Style.WARNING, end - 1)
        self._draw_footer(canvas)
        canvas.put(0, 0, " " * canvas.width, Style.SELECTED)
        canvas.put(1, 0, _summary(students) or f"Nothing is in {self._folder} yet.", Style.SELECTED)
        step = self._chosen_step(students)
        if self._lists_answers:
            warnings = [(each, Style.WARNING) for each in complaints]
            self._draw_list(body, [*_every_answer(students, step), *warnings])
        elif students:
            table, spread = body.split_rows(body.height - _SPREAD_ROWS)
            self._draw_students(table, students, step)
            _draw_spread(spread, students, step)

    def _lessons(self) -> list[str]:
        return sorted({each.record.lesson for each in self._collected.hand_ins})

    def _students(self) -> list[HandIn]:
        """Of the chosen lesson; at first, of the one that most have open."""
        hand_ins = self._collected.hand_ins

        def interest(lesson: str) -> tuple[bool, int, int]:
            records = [each.record for each in hand_ins if each.record.lesson == lesson]
            return lesson == self._lesson, sum(each.is_open for each in records), len(records)

        lesson = max(self._lessons(), key=interest, default="")
        return [each for each in hand_ins if each.record.lesson == lesson]

    def _chosen_step(self, students: list[HandIn]) -> int:
        answered = (each.step for student in students for each in student.record.attempts if each.answers)
        return max(answered, default=0) if self._step is None else self._step

    def _scrolled(self, rows: int, room: int) -> int:
        self._first_row = min(self._first_row, max(rows - room, 0))
        return self._first_row

    def _draw_students(self, area: Canvas, students: list[HandIn], step: int) -> None:
        """In as many columns as it takes and as there is room for. Those who are stuck come first."""
        now, steps = time.time(), min(_steps(students), max(area.width - _NAME - _STATE - 3, 1))
        states = sorted(
            ((each, state_of(each, now)) for each in students), key=lambda each: each[1].kind != "stuck"
        )
        name = min(max(area.measure(each.record.student) for each in students), 2 * _NAME)
        columns = max(area.width // (min(name, _NAME - 2) + steps + _STATE + 2), 1)
        columns = min(columns, -(-len(students) // max(area.height - 1, 1)))
        width, rows = area.width // columns, -(-len(students) // columns)
        name = max(min(name, width - steps - _STATE - 3), 4)
        first = self._scrolled(rows, area.height - 1)
        for column in range(columns):
            part = area.region(column * width + 1, 0, width - 1, area.height)
            for place in range(steps):
                part.put(
                    name + 1 + place, 0, str(place + 1)[-1], Style.SELECTED if place == step else Style.DIM
                )
            for row, (student, state) in enumerate(states[column * rows : (column + 1) * rows][first:], 1):
                style = {"stuck": Style.WARNING, "away": Style.DIM}.get(state.kind, Style.PLAIN)
                part.put(0, row, student.record.student, style, name)
                for place in range(steps):
                    part.put(name + 1 + place, row, *_mark(student, place))
                part.put(name + steps + 2, row, state.words, style)
        if (hidden := rows - first - (area.height - 1)) > 0:
            area.put_right(area.width - 1, 0, f"{hidden} more: ↓", Style.KEY)

    def _draw_list(self, area: Canvas, entries: list[StyledText]) -> None:
        lines = [
            (f"{'  ' if index else ''}{line}", style)
            for text, style in entries
            for index, line in enumerate(area.wrap(text, area.width - 4))
        ]
        area.put_lines(1, 0, lines[self._scrolled(len(lines), area.height) :])

    def _draw_footer(self, canvas: Canvas) -> None:
        hints = [("left right", "step"), ("enter", "the table" if self._lists_answers else "answers")]
        hints += [("up down", "scroll")] if self._lists_answers else []
        hints += [("tab", "lesson")] if len(self._lessons()) > 1 else []
        spelt = tuple((spelt_keys(keys, canvas.seven_bit), word) for keys, word in (*hints, ("q", "quit")))
        room = canvas.width - draw_footer(canvas, spelt, always=1)
        if not self._lists_answers:
            canvas.put_right(canvas.width - 1, canvas.height - 1, _MARKS, Style.DIM, room)


def _steps(students: list[HandIn]) -> int:
    """Of the lesson as most have it."""
    return statistics.mode(each.record.steps for each in students)


def _summary(students: list[HandIn]) -> str:
    if not students:
        return ""
    kinds = Counter[str](state_of(each, time.time()).kind for each in students)
    counts = (f"{kinds[kind]} {kind}" for kind in ("working", "stuck", "finished", "away") if kinds[kind])
    return f"{students[0].record.lesson}   {counted(len(students), 'student')}: {', '.join(counts)}"


def _mark(student: HandIn, step: int) -> StyledText:
    attempt = student.record.attempt(step)
    if attempt.shown:
        return ">", Style.HAND
    if attempt.done:
        return ("+", Style.BEST) if attempt.tries < 2 else (str(min(attempt.tries, 9)), Style.GUIDE)
    return ("?", Style.BOLD) if step == student.record.step else (".", Style.DIM)


def _heading(attempts: list[Attempt], step: int) -> str:
    questions = [each.question for each in attempts if each.question]
    return f"Step {step + 1}" + (f": {statistics.mode(questions)}" if questions else "")


def _draw_spread(area: Canvas, students: list[HandIn], step: int) -> None:
    """First answers say most about what a class thought. Those that met its goal are green."""
    attempts = [each.record.attempt(step) for each in students]
    own = [each for each in attempts if each.done and not each.shown]
    tally = f"{len(own)} did it, {sum(each.shown for each in attempts)} shown"
    tally += f", typically {statistics.median(each.seconds for each in own):.0f} s" if own else ""
    end = area.put_right(area.width - 1, 0, tally, Style.DIM)
    area.put(1, 0, _heading(attempts, step), Style.BOLD, end - 2)
    firsts = Counter(each.answers[0] for each in attempts if each.answers).most_common()
    passed = {each.answers[-1] for each in own if each.answers and each.has_goal}
    listed = firsts if len(firsts) < area.height else firsts[: area.height - 2]
    for row, (answer, count) in enumerate(listed, 1):
        style = Style.BEST if answer in passed else Style.PLAIN
        area.put_right(4, row, str(count))
        area.put(5, row, ("#" if area.seven_bit else "▇") * -(-_BAR * count // len(students)), style)
        area.put(6 + _BAR, row, answer, style)
    if rest := len(firsts) - len(listed):
        area.put(5, area.height - 1, f"and {rest} other first answers: Enter lists them", Style.DIM)


def _every_answer(students: list[HandIn], step: int) -> Iterator[StyledText]:
    yield _heading([each.record.attempt(step) for each in students], step), Style.BOLD
    for student in students:
        attempt = student.record.attempt(step)
        if attempt.answers or attempt.shown:
            answers = "; then ".join([*attempt.answers, *(["shown"] if attempt.shown else [])])
            yield f"{student.record.student}: {answers}", Style.PLAIN
