"""The lesson's lines at the top of the screen."""

from handfit.app.declarations import Hint, with_arrows_spelt
from handfit.app.lessons.course import Course
from handfit.app.lessons.lesson_file import Lesson, built_in
from handfit.plot.canvas import Canvas, Style
from handfit.text import inert

USUAL_ROWS = 3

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
    for row, line in enumerate(lines, 1):
        draw_keyed(room, row, line, Style.BOLD if course.step and course.remark is None else Style.BEST)
    return rows


def keyed_lines(canvas: Canvas, text: str, width: int) -> list[list[Run]]:
    """Wraps a text in which keys stand between backticks."""
    text = with_arrows_spelt(inert(text)) if canvas.seven_bit else inert(text)
    lines: list[list[Run]] = []
    used, is_key = width, False
    for word in text.split():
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
    if course.remark is not None:
        place += ", done"
    canvas.put(0, 0, " " * canvas.width, Style.SELECTED)
    start = canvas.put(1, 0, place, Style.SELECTED) + 3
    keys = "   ".join(f"{key} {word}" for key, word in _keys(course))
    end = canvas.put_right(canvas.width - 1, 0, keys, Style.SELECTED, max(canvas.width - start, 0))
    canvas.put(start, 0, course.lesson.title, Style.SELECTED, end - start - 2)


def _keys(course: Course) -> list[Hint]:
    if course.step is None:
        return [("<", "back"), (">", "next lesson" if next_lesson(course.lesson) else "all lessons")]
    if course.remark is not None:
        return [("<", "again"), (">", "next")]
    return [*([("Enter", "answer")] if course.awaits_answer else []), ("<", "back"), (">", "show me")]
