"""The lesson's lines: the task at the top of the screen, and the asides at its foot."""

import re
from collections.abc import Iterator

from handfit.analysis.cache import if_ready
from handfit.app.declarations import Hint, with_arrows_spelt
from handfit.app.lessons.course import Course
from handfit.app.lessons.lesson_file import Lesson, built_in
from handfit.app.lessons.phrases import moves_in_words
from handfit.app.lessons.question import labels
from handfit.plot.canvas import Canvas, Style
from handfit.text import inert

USUAL_ROWS = 3
_MOST_ASIDE_LINES = 3  # for each aside

Run = tuple[str, bool]  # some text, and whether it names a key


def next_lesson(lesson: Lesson) -> Lesson | None:
    names = list(built_in())
    later = names[names.index(lesson.name) + 1 :] if lesson.name in names else []
    return built_in()[later[0]] if later else None


def draw_strip(course: Course, canvas: Canvas) -> int:
    """Returns its rows: three, unless the terminal is narrow or the text is long."""
    lines = keyed_lines(canvas, course.text, canvas.width - 2)
    rows = min(max(1 + len(lines), USUAL_ROWS), canvas.height // 2)
    room = canvas.region(0, 0, canvas.width, rows)
    _draw_heading(course, room)
    is_task = course.step and (course.step.is_reading or not course.is_done)
    for row, line in enumerate(lines, 1):
        draw_keyed(room, row, line, Style.BOLD if is_task else Style.BEST)
    return rows


def aside_lines(course: Course, canvas: Canvas) -> list[tuple[list[Run], Style]]:
    return [
        (line, style)
        for text, style in _asides(course, canvas)
        for line in keyed_lines(canvas, text, canvas.width - 2)[:_MOST_ASIDE_LINES]
    ]


def _asides(course: Course, canvas: Canvas) -> Iterator[tuple[str, Style]]:
    step = course.step
    if failure := course.journal.failure:
        yield f"{_plain(failure)} Your answers are kept, and the next one tries again.", Style.WARNING
    if course.fault:
        yield f"This lesson has a fault: {course.fault}", Style.GUIDE
    if course.fault or step is None or course.is_playing:
        return
    if course.was_shown and course.answer:
        yield f"The answer given was: {_plain(course.answer.text)}", Style.GUIDE
    elif course.was_shown and (keys := if_ready(lambda: moves_in_words(step.solution, course.now()))):
        yield f"That was done with {keys}.", Style.GUIDE
    if course.is_done:
        if step.compares:
            yield _compared(course), Style.GUIDE
        return
    if course.is_hinted:
        yield (
            f"{'Not quite.' if course.answer else 'Hint:' if course.hint else ''} {course.hint}",
            Style.GUIDE,
        )
    # The dialog would hide the picture that the question is about.
    choices = [
        label if label == choice else f"`{label.partition(' ')[0]}` {choice}"
        for choice, label in zip(step.choices, labels(step), strict=True)
    ]
    in_one_line = " | ".join(choices)
    for text in [in_one_line] if len(keyed_lines(canvas, in_one_line, canvas.width - 2)) < 2 else choices[:4]:
        yield text, Style.PLAIN


def _compared(course: Course) -> str:
    steps = course.lesson.steps
    place = max(index for index in range(course.index) if steps[index].is_prediction)
    if not (answers := course.journal.record.attempt(place).answers):
        return ""
    given, outcome = _plain(answers[-1]), steps[place].solution[0].answer.unfilled
    if not steps[place].choices:
        return f"You predicted {given}."
    if answers[-1] == outcome:
        return f'You predicted "{given}", and you were right.'
    return f'You predicted "{given}". It turned out otherwise: "{outcome}".'


def _plain(text: str) -> str:
    """A backtick would start the name of a key."""
    return text.replace("`", "'")


def keyed_lines(canvas: Canvas, text: str, width: int) -> list[list[Run]]:
    """Wraps a text in which keys stand between backticks."""
    text = with_arrows_spelt(inert(text)) if canvas.seven_bit else inert(text)
    lines: list[list[Run]] = []
    used, is_key = width, False
    for word in re.findall(r"(?:`[^`]{1,12}`|\S)+", text):  # the keys of one command stay on one line
        size = canvas.measure(word.replace("`", ""))
        if used + 1 + size > width:
            lines.append([])
            used = -1
        else:
            word = f" {word}"
        used += 1 + size
        for index, piece in enumerate(word.split("`")):
            is_key ^= index > 0
            lines[-1].append((piece, is_key))
    return lines


def draw_keyed(canvas: Canvas, row: int, line: list[Run], style: Style) -> None:
    x = 1
    for text, is_key in line:
        # Without colour, bold alone would not set a key apart from a task.
        key_style = Style.KEY if canvas.colour else Style.SELECTED
        x = canvas.put(x, row, text, key_style if is_key else style)


def _draw_heading(course: Course, canvas: Canvas) -> None:
    place = f"step {course.index + 1} of {len(course.lesson.steps)}" if course.step else "lesson complete"
    if course.is_done and course.step and not course.step.is_reading:
        place += ", done"
    canvas.put(0, 0, " " * canvas.width, Style.SELECTED)
    start = canvas.put(1, 0, place, Style.SELECTED) + 3
    keys = "   ".join(f"{key} {word}" for key, word in _keys(course))
    end = canvas.put_right(canvas.width - 1, 0, keys, Style.SELECTED, max(canvas.width - start, 0))
    canvas.put(start, 0, course.lesson.title, Style.SELECTED, end - start - 2)


def _keys(course: Course) -> list[Hint]:
    if course.step is None:
        return [("<", "back"), ("Enter", "next lesson" if next_lesson(course.lesson) else "all lessons")]
    if course.is_done:
        return [("<", "back" if course.step.is_reading else "again"), ("Enter", "next")]
    return [
        *([("Enter", "answer")] if course.awaits_answer else []),
        ("<", "back"),
        *([(">", "show me")] if course.step.can_be_shown else []),
    ]
