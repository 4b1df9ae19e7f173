"""The kinds of line in the stats pane, and which of them give way when it is short of room."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from handfit.plot.canvas import Canvas, Style


class Need(IntEnum):
    """Short of room, the pane drops its lines in this order. After that, the parameters scroll."""

    SPACING = auto()
    NOTE = auto()
    LONG_EQUATION = auto()
    OTHER_ERRORS = auto()
    EQUATION = auto()
    GAUGE = auto()
    DETAIL = auto()
    ALWAYS = auto()


@dataclass(frozen=True)
class Row:
    """A label with your figure and the best fit's."""

    label: str
    hand: str = ""
    best: str = ""
    style: Style = Style.PLAIN
    need: Need = Need.ALWAYS
    is_header: bool = False


def without_yours(row: Row) -> Row:
    """For when your model is the best fit, which then has the only column. A state such as "fixed" stays."""
    return replace(row, hand="") if row.label else row


@dataclass(frozen=True)
class PaneText:
    """A line across the whole pane."""

    text: str = ""
    style: Style = Style.PLAIN
    need: Need = Need.SPACING


def draw_row(canvas: Canvas, y: int, row: Row, column: int) -> None:
    if row.style == Style.BOLD:
        canvas.put(0, y, "▸", Style.HAND)
    start = canvas.put_right(canvas.width, y, row.best, Style.DIM if row.style == Style.DIM else Style.BEST)
    if row.hand:  # an interval is wider than its column, and pushes this aside
        end = min(canvas.width - column, start - 1)
        start = canvas.put_right(end, y, row.hand, Style.HAND if row.is_header else row.style)
    canvas.put(1, y, row.label, Style.DIM if row.is_header else row.style, start - 2)


def fitted_in(
    above: Sequence[Row | PaneText], parameters: Sequence[Row], below: Sequence[Row | PaneText], height: int
) -> list[Row | PaneText]:
    lines = [*above, *parameters, *below]
    for need in Need:
        kept = [line for line in lines if line.need >= need]
        if len(kept) <= height:
            break
    if Need.LONG_EQUATION < need <= Need.EQUATION:
        _mark_cut_equation(kept, above)
    if len(kept) <= height:
        return kept
    rows = [row for row in parameters if row.need == Need.ALWAYS]
    room = max(height - (len(kept) - len(rows)) - 1, 1)
    selected = next((index for index, row in enumerate(rows) if row.style == Style.BOLD), 0)
    first = max(min(selected - (room - 1) // 2, len(rows) - room), 0)
    before, after = (sum(bool(row.label) for row in rest) for rest in (rows[:first], rows[first + room :]))
    hidden = [f"{count} {where}" for count, where in ((before, "above"), (after, "below")) if count]
    more = PaneText(f"Tab reaches {', '.join(hidden)}", Style.DIM, need)
    return [line for line in (*above, *rows[first : first + room], more, *below) if line.need == need]


def _mark_cut_equation(kept: list[Row | PaneText], above: Sequence[Row | PaneText]) -> None:
    """Its last line takes the rest, and so ends in an ellipsis."""
    rest = [line.text for line in above if isinstance(line, PaneText) and line.need == Need.LONG_EQUATION]
    if rest and isinstance(last := kept[1], PaneText):
        kept[1] = replace(last, text=" ".join([last.text, *rest]).rstrip())
