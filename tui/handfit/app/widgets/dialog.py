"""Draws an open prompt as a box over the view."""

from handfit.analysis.cache import Pending
from handfit.app.state.prompt import Prompt
from handfit.errors import HandfitError
from handfit.plot.canvas import Canvas, Style

_WIDEST = 110
_MOST_NOTE_LINES = 5


def draw_dialog(canvas: Canvas, prompt: Prompt, selection: tuple[int, int]) -> None:
    """`selection` runs to the cursor, in characters of the prompt's text."""
    width = min(canvas.width, _WIDEST)
    note, note_style = _note(prompt)
    lines = _note_lines(canvas, note, width - 4)
    note_rows = max(len(lines), 3 if prompt.preview else 1)
    room = canvas.height - 2
    list_rows = max(min(len(prompt.shown), room - 4 - note_rows), 0)
    height = min(3 + note_rows + list_rows + bool(list_rows), room)
    # A list shrinks as it is filtered, so its box hangs from the top and the line being typed stays put.
    top = 1 if prompt.choices else canvas.height - 1 - height
    box = canvas.region((canvas.width - width) // 2, top, width, height)
    if box.width < 8 or box.height < 3:
        return
    box.clear()
    for row in range(1, box.height - 1):
        box.put(0, row, "│", Style.KEY)
        box.put(box.width - 1, row, "│", Style.KEY)
    box.put(0, 0, f"╭{'─' * (box.width - 2)}╮", Style.KEY)
    box.put(0, box.height - 1, f"╰{'─' * (box.width - 2)}╯", Style.KEY)
    box.put(2, 0, f" {prompt.title} ", Style.BOLD, box.width - 4)
    inside = box.region(2, 1, box.width - 4, box.height - 2)
    _draw_line(inside, prompt.text, selection)
    for row, line in enumerate(lines, 1):
        inside.put(0, row, line, note_style)
    if list_rows:
        box.put(0, 2 + note_rows, f"├{'─' * (box.width - 2)}┤", Style.KEY)
        _draw_list(inside.region(0, 2 + note_rows, inside.width, list_rows), prompt)
        if len(prompt.shown) > list_rows:
            box.put_right(
                box.width - 2, box.height - 1, f" {(prompt.highlight or 0) + 1} of {len(prompt.shown)} "
            )


def _note(prompt: Prompt) -> tuple[str, Style]:
    if prompt.error:
        return prompt.error, Style.WARNING
    try:
        preview = prompt.preview(prompt.answer) if prompt.preview and prompt.answer else ""
    except Pending:
        return "…", Style.DIM
    except HandfitError as error:
        return str(error), Style.DIM  # it may only be unfinished
    return (preview, Style.PLAIN) if preview else (prompt.hint, Style.DIM)


def _note_lines(canvas: Canvas, note: str, width: int) -> list[str]:
    """A formula's error ends in the formula and a line that points into it; neither may be wrapped."""
    *reason, text, pointer = ["", "", *note.split("\n")]
    if pointer.strip() and not pointer.strip(" ^~"):
        skip = max(len(pointer) - width + 4, 0)
        return [
            *canvas.wrap(" ".join(reason).strip(), width)[: _MOST_NOTE_LINES - 2],
            text[skip:],
            pointer[skip:],
        ]
    return list(canvas.wrap(note, width)[:_MOST_NOTE_LINES]) if note else []


def _draw_line(area: Canvas, text: str, selection: tuple[int, int]) -> None:
    cursor, (start, end) = selection[1], sorted(selection)
    if start == end:
        end += 1  # with nothing selected, the cursor shows as one selected cell
    padded, first = f"{text} ", max(cursor - area.width, 0)
    while first < cursor and area.measure(padded[first : cursor + 1]) > area.width - 3:
        first += 1
    x = area.put(0, 0, "> ", Style.KEY)
    for left, right, style in (
        (0, start, Style.BOLD),
        (start, end, Style.SELECTED),
        (end, len(text), Style.BOLD),
    ):
        x = area.put(x, 0, padded[max(left, first) : max(right, first)], style)


def _draw_list(area: Canvas, prompt: Prompt) -> None:
    first = min(max((prompt.highlight or 0) - area.height // 2, 0), max(len(prompt.shown) - area.height, 0))
    visible = prompt.shown[first : first + area.height]
    longest_about = max((area.measure(choice.about) for choice in visible), default=0)
    column = min(
        max((area.measure(choice.name) for choice in prompt.shown[:300]), default=0),
        max(area.width // 2, area.width - longest_about - 4),
    )
    for row, choice in enumerate(visible):
        chosen = first + row == prompt.highlight
        if chosen:
            area.put(0, row, "▸".ljust(area.width), Style.SELECTED)
        area.put(2, row, choice.name, Style.SELECTED if chosen else Style.PLAIN, column)
        area.put(column + 4, row, choice.about, Style.SELECTED if chosen else Style.DIM)
