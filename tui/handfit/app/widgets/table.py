"""Columns that scroll sideways, for the rows of the data and for the groups' estimates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from handfit.app.state.session import Session
from handfit.app.widgets.scrolling import draw_scroll_bar, visible
from handfit.plot.canvas import Canvas, Style, StyledText
from handfit.text import counted

_GAP = 2
_MOST_NAMED = 12


@dataclass(frozen=True)
class ScreenColumn:
    cells: Sequence[StyledText]  # its heading, and then the rows in view
    width: int
    is_text: bool = False  # and so flush left

    def draw(self, canvas: Canvas, x: int) -> int:
        """Returns where the next one starts."""
        for row, (text, style) in enumerate(self.cells):
            cell = canvas.region(x, row, self.width, 1)
            cell.styles[:] = style
            cell.put(0 if self.is_text else max(cell.width - cell.measure(text), 0), 0, text, style)
        return x + self.width + _GAP


def rows_in_view(session: Session, canvas: Canvas, cursor: int, length: int) -> range:
    """Between the headings and the line that names hidden columns. It draws the scroll bar."""
    room = canvas.region(0, 1, canvas.width, max(canvas.height - 2, 1))
    draw_scroll_bar(room, shown := visible(session, length, max(room.height, 1), cursor), length)
    return shown


def draw_table(
    session: Session,
    canvas: Canvas,
    labels: ScreenColumn,
    names: Sequence[str],
    column_at: Callable[[int], ScreenColumn],
    cursor: int,
    pinned: int = 0,
) -> None:
    """The labels and the last `pinned` columns stay. The rest scroll when the cursor would leave them."""
    column_at, count = cache(column_at), len(names) - pinned
    cells = canvas.split_columns(canvas.width - 1)[0]

    def width_of(first: int, stop: int) -> int:
        return sum(column_at(index).width + _GAP for index in range(first, stop))

    x, cursor = labels.draw(cells, 1), min(cursor, count - 1)
    room = cells.width - x - width_of(count, len(names)) + 1
    first, stop = min(max(session.memory.first_column, cursor - room // 3), cursor), cursor + 1
    while first < cursor and width_of(first, stop) > room:
        first += 1
    while stop < count and width_of(first, stop + 1) <= room:
        stop += 1
    session.memory.first_column = first
    for index in (*range(first, stop), *range(count, len(names))):
        x = column_at(index).draw(cells, x)
    _name_the_hidden(canvas.split_rows(canvas.height - 1)[1], names[:first], names[stop:count])


def _name_the_hidden(line: Canvas, before: Sequence[str], after: Sequence[str]) -> None:
    room = (line.width - 2) // (2 if before and after else 1) - 4

    def more(names: Sequence[str]) -> str:
        """Their count, and as many of the names as there is room for."""
        count = counted(len(names), "more column")
        lengths = range(min(len(names), _MOST_NAMED), 0, -1)
        texts = (f"{count}: {', '.join(names[:each])}{', …' * (each < len(names))}" for each in lengths)
        return next((text for text in texts if line.measure(text) <= room), count)

    if before:
        line.put(1, 0, f"← {more(before)}", Style.GUIDE)
    if after:
        line.put_right(line.width - 1, 0, f"{more(after)} →", Style.GUIDE)


def sort_arrow(is_sorted: bool, is_descending: bool) -> str:
    return (" ↓" if is_descending else " ↑") if is_sorted else ""


def next_sort(is_sorted: bool, is_descending: bool) -> tuple[bool, bool]:
    """Asked again and again, a column rises, falls, and is then left as it was."""
    return not (is_sorted and is_descending), is_sorted and not is_descending
