"""A line of the pane, and which lines give way when it is short of room."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from enum import IntEnum, auto

from handfit.app.widgets.scrolling import around
from handfit.plot.canvas import Canvas, Style

PENDING = "…"
ERROR, GAUGE, CHECKS, SPAN = "±", "gauge", "!", "y spans"  # the topics of lines that have no label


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
class PaneLine:
    """A text, or a label with your figure and the best fit's."""

    text: str = ""
    hand: str = ""
    best: str = ""
    _: KW_ONLY
    style: Style = Style.PLAIN  # bold for the selected parameter
    need: Need = Need.ALWAYS
    topic: str = ""  # by which it is described
    is_header: bool = False

    def without_yours(self) -> "PaneLine":
        """For when your model is the best fit, which then has the only column. A state such as auto stays."""
        style = Style.BEST if self.style == Style.HAND else self.style
        return replace(self, hand="", style=style) if self.text else self

    def draw(self, canvas: Canvas, y: int, column: int) -> None:
        """`column` is the width of the best fit's figures."""
        room, is_dim = None, self.style == Style.DIM
        if self.hand or self.best:
            start = canvas.put_right(canvas.width, y, self.best, Style.DIM if is_dim else Style.BEST)
            if self.hand:  # an interval is wider than its column, and pushes this aside
                end = min(canvas.width - column, start - 1)
                start = canvas.put_right(end, y, self.hand, Style.HAND if self.is_header else self.style)
            room = start - 2
        if self.style == Style.BOLD:
            canvas.put(0, y, "▸", Style.HAND)
        canvas.put(1, y, self.text, Style.DIM if self.is_header else self.style, room)


GAP = PaneLine(need=Need.SPACING)


def fitted_in(
    above: Sequence[PaneLine], parameters: Sequence[PaneLine], below: Sequence[PaneLine], height: int
) -> list[PaneLine]:
    for need in Need:
        if len(kept := [line for line in (*above, *parameters, *below) if line.need >= need]) <= height:
            break
    goes_on = any(line.text for line in above if line.need == Need.LONG_EQUATION)
    if goes_on and Need.LONG_EQUATION < need <= Need.EQUATION:
        kept[1] = replace(kept[1], text=f"{kept[1].text.rstrip()} …")
    if len(kept) <= height:
        return kept
    rows = [row for row in parameters if row.need == Need.ALWAYS]
    selected = next((index for index, row in enumerate(rows) if row.style == Style.BOLD), 0)
    shown = around(selected, len(rows), max(height - (len(kept) - len(rows)) - 1, 1))
    before, after = (
        sum(bool(row.text) for row in rest) for rest in (rows[: shown.start], rows[shown.stop :])
    )
    hidden = [f"{count} {where}" for count, where in ((before, "above"), (after, "below")) if count]
    more = PaneLine(f"Tab reaches {', '.join(hidden)}", style=Style.DIM)
    return [line for line in (*above, *rows[shown], more, *below) if line.need == need]
