"""A canvas as Textual strips, and the fewest bytes that turn one canvas into the next."""

from functools import cache
from itertools import pairwise

import numpy as np
from rich.color import ColorSystem
from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.strip import Strip

from handfit.plot.canvas import SPACE, WIDE_TAIL, Canvas, Style, Styles, text_of

# The terminal's own colours, so that they suit a light or a dark one. Yellow and white suit only one.
_LOOKS = {
    Style.PLAIN: "none",
    Style.DIM: "dim",
    Style.BOLD: "bold",
    Style.HAND: "bold magenta",
    Style.BEST: "green",
    Style.RESIDUAL: "red",
    Style.GUIDE: "cyan",
    Style.KEY: "bold cyan",
    Style.WARNING: "bold red",
    Style.SELECTED: "reverse",
    **dict(enumerate(["bright_blue", "red", "green", "cyan", "magenta", "none"], Style.SERIES)),
}


@cache
def _rich(style: int, colour: bool) -> RichStyle:
    look = RichStyle.parse(_LOOKS[style])
    return look if colour else look.without_color


@cache
def _switch(style: int, colour: bool) -> str:
    """The sequence that resets the pen and takes up this style."""
    opening = _rich(style, colour).render("\0", color_system=ColorSystem.STANDARD).partition("\0")[0]
    return opening.replace("[", "[0;") if opening else "\x1b[m"


def strip(canvas: Canvas, row: int, colour: bool) -> Strip:
    styles = _visible_styles(canvas)[row]
    edges = [0, *(np.flatnonzero(np.diff(styles)) + 1).tolist(), canvas.width]
    pieces = pairwise(edges)
    return Strip(
        [Segment(text_of(canvas.glyphs[row, a:b]), _rich(int(styles[a]), colour)) for a, b in pieces],
        canvas.width,
    )


def difference(old: Canvas, new: Canvas, colour: bool) -> str:
    """Textual would resend each changed row from its left edge, which takes several times the bytes."""
    styles = _visible_styles(new)
    changed = (old.glyphs != new.glyphs) | (_visible_styles(old) != styles)
    changed[:, :-1] |= changed[:, 1:] & (new.glyphs[:, 1:] == WIDE_TAIL)
    rows, columns = np.nonzero(changed)
    cells = zip(
        rows.tolist(), columns.tolist(), new.glyphs[changed].tolist(), styles[changed].tolist(), strict=True
    )
    sent: list[str] = []
    pen, at_row, at_column, in_doubt = int(Style.PLAIN), -1, 0, False
    for row, column, glyph, style in cells:
        if glyph == WIDE_TAIL:
            in_doubt = True  # terminals disagree on widths, so the next cell is addressed outright
            continue
        if row != at_row or in_doubt:
            sent.append(f"\x1b[{row + 1};{column + 1}H")
        elif gap := column - at_column:
            sent.append("\x1b[C" if gap == 1 else f"\x1b[{gap}C")
        if style != pen and (glyph != SPACE or Style.SELECTED in (pen, style)):
            sent.append(_switch(pen := style, colour))
        sent.append(chr(glyph))
        at_row, at_column, in_doubt = row, column + 1, False
    if pen != Style.PLAIN:
        sent.append(_switch(Style.PLAIN, colour))
    return "".join(sent)


def _visible_styles(canvas: Canvas) -> Styles:
    """Spaces count as plain, unless they are selected: only reverse video shows on them."""
    return np.asarray(
        canvas.styles * ((canvas.glyphs != SPACE) | (canvas.styles == Style.SELECTED)), dtype=np.uint8
    )
