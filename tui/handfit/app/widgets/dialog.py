"""Draws an open prompt as a box over the view."""

from itertools import groupby

from handfit.analysis.cache import Pending
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.widgets.scrolling import around
from handfit.errors import HandfitError
from handfit.plot.canvas import Canvas, Style
from handfit.plot.sketches import draw_sketch, sparkline

_WIDEST = 110
_MOST_NOTE_LINES = 5
_WIDEST_WITH_SHAPES = 180
_SPARKLINE, _USUAL_NAME = 11, 13  # cells
_LEAST_WIDTH_FOR_SHAPES = 60


def draw_dialog(canvas: Canvas, prompt: Prompt, selection: tuple[int, int]) -> None:
    """`selection` runs to the cursor, in characters of the prompt's text."""
    has_shapes = not callable(prompt.choices) and any(each.shape for each in prompt.choices)
    has_shapes = has_shapes and canvas.width >= _LEAST_WIDTH_FOR_SHAPES
    width = min(canvas.width, _WIDEST_WITH_SHAPES if has_shapes else _WIDEST)
    note, note_style = _note(prompt)
    sketch_rows = min(max(canvas.height // 6, 4), 5) if has_shapes else 0
    shape = prompt.choice.shape if has_shapes and prompt.choice and not prompt.error else ()
    indent = 4 * sketch_rows + 2 if shape else 0  # of the note, beside the sketch
    lines = _note_lines(canvas, note, width - 4 - indent)
    if shape and len(lines) > sketch_rows:  # so that the list stays put as you move through it
        lines[sketch_rows - 1 :] = [" ".join(lines[sketch_rows - 1 :])]
    hint = () if shape or not prompt.hint else canvas.wrap(prompt.hint, width - 4)[:_MOST_NOTE_LINES]
    note_rows = max(len(lines or hint), 3 if prompt.preview else 1, sketch_rows)
    room, entries = canvas.height - 2, _entries(prompt)
    list_rows = max(min(len(entries), room - 4 - note_rows), 0)
    height = min(3 + note_rows + list_rows + bool(list_rows), room)
    # A list shrinks as it is filtered, so its box hangs from the top and the line being typed stays put.
    top = 1 if prompt.choices else canvas.height - 1 - height
    box = canvas.region((canvas.width - width) // 2, top, width, height)
    if box.width < 8 or box.height < 3:
        return
    inside = draw_box(box, prompt.title)
    _draw_line(inside, prompt.text, selection)
    # A preview with a sketch is tall, so it goes under the list, which then follows the line being typed.
    if has_shapes and list_rows:
        list_top, rule, note_top = 1, 1 + list_rows, 2 + list_rows
    else:
        note_top, rule, list_top = 1, 1 + note_rows, 2 + note_rows
    inside.put_lines(indent, note_top, ((line, note_style) for line in lines))
    if len(lines) + len(hint) <= note_rows:
        inside.put_lines(0, note_top + len(lines), ((line, Style.DIM) for line in hint))
    if shape:
        draw_sketch(inside.region(0, note_top, indent - 2, sketch_rows), shape, Style.GUIDE)
    if list_rows:
        box.put(0, 1 + rule, f"├{'─' * (box.width - 2)}┤", Style.KEY)
        _draw_list(inside.region(0, list_top, inside.width, list_rows), prompt, entries, has_shapes)
        if len(entries) > list_rows:
            place = f" {(prompt.highlight or 0) + 1} of {len(prompt.shown)} "
            box.put_right(box.width - 2, 1 + list_top + list_rows, place)


def draw_box(box: Canvas, title: str) -> Canvas:
    """Returns the room inside."""
    across, inside = "─" * (box.width - 2), f"│{' ' * (box.width - 2)}│"
    lines = [f"╭{across}╮", *[inside] * (box.height - 2), f"╰{across}╯"]
    box.put_lines(0, 0, ((line, Style.KEY) for line in lines))
    box.put(2, 0, f" {title} ", Style.BOLD, box.width - 4)
    return box.region(2, 1, box.width - 4, box.height - 2)


def _note(prompt: Prompt) -> tuple[str, Style]:
    if prompt.error:
        return prompt.error, Style.WARNING
    try:
        return prompt.preview(prompt.answer) if prompt.preview and prompt.answer else "", Style.PLAIN
    except Pending:
        return "…", Style.DIM
    except HandfitError as error:
        return str(error), Style.DIM  # it may only be unfinished


def _note_lines(canvas: Canvas, note: str, width: int) -> list[str]:
    """A formula's error ends in the formula and a line that points into it; neither may be wrapped."""
    *reason, text, pointer = ["", "", *note.split("\n")]
    if pointer.strip() and not pointer.strip(" ^~"):
        skip = max(len(pointer) - width + 4, 0)
        opening = canvas.wrap(" ".join(reason).strip(), width)[: _MOST_NOTE_LINES - 2]
        return [*opening, text[skip:], pointer[skip:]]
    return list(canvas.wrap(note, width)[:_MOST_NOTE_LINES]) if note else []


def _draw_line(area: Canvas, text: str, selection: tuple[int, int]) -> None:
    cursor, (start, end) = selection[1], sorted(selection)
    if start == end:
        end += 1  # with nothing selected, the cursor shows as one selected cell
    padded, first = f"{text} ", max(cursor - area.width, 0)
    while first < cursor and area.measure(padded[first : cursor + 1]) > area.width - 3:
        first += 1
    x = area.put(0, 0, "> ", Style.KEY)
    pieces = (0, start, Style.BOLD), (start, end, Style.SELECTED), (end, len(text), Style.BOLD)
    for left, right, style in pieces:
        x = area.put(x, 0, padded[max(left, first) : max(right, first)], style)


def _entries(prompt: Prompt) -> list[Choice | str]:
    """The choices, with a heading before each run that has one."""
    entries: list[Choice | str] = []
    for heading, run in groupby(prompt.shown, lambda each: each.heading):
        entries += [*filter(None, [heading]), *run]
    return entries


def _draw_list(area: Canvas, prompt: Prompt, entries: list[Choice | str], has_shapes: bool) -> None:
    place = next((index for index, each in enumerate(entries) if each is prompt.choice), 0)
    visible = entries[around(place, len(entries), area.height)]
    longest_about = max((area.measure(each.about) for each in visible if isinstance(each, Choice)), default=0)
    column = min(
        max((area.measure(choice.name) for choice in prompt.shown[:300]), default=0),
        max(area.width // 2, area.width - longest_about - 4),
    )
    left = 2 + (_SPARKLINE + 2 if has_shapes else 0 if prompt.ticked is None else len("[x] "))
    if has_shapes and area.width < _WIDEST:  # one long name must not cut every sentence short
        column = min(column, _USUAL_NAME)
    for row, choice in enumerate(visible):
        if isinstance(choice, str):
            area.put(0, row, choice[:1].upper() + choice[1:], Style.BOLD)
            continue
        chosen = choice is prompt.choice
        plain, dim = (Style.SELECTED, Style.SELECTED) if chosen else (Style.PLAIN, Style.DIM)
        if chosen:
            area.put(0, row, "▸".ljust(area.width), Style.SELECTED)
        if prompt.ticked is not None:
            area.put(2, row, "[x]" if choice.value in prompt.ticked else "[ ]", plain)
        if not has_shapes:
            area.put(left, row, choice.name, plain, column)
            area.put(left + column + 2, row, choice.about, dim)
            continue
        # Never in reverse video, which would turn the shape upside down.
        drawing = sparkline(choice.shape, _SPARKLINE, area.seven_bit) if choice.shape else ""
        area.put(1, row, f" {drawing:{_SPARKLINE}} ", Style.GUIDE)
        after_name = max(area.put(left, row, choice.name, plain), left + column)
        end = area.put(after_name + 2, row, choice.about, dim)
        if area.width > _WIDEST and choice.fill != choice.about:
            area.put(max(end + 2, 3 * area.width // 5 + 5), row, choice.fill, plain)
