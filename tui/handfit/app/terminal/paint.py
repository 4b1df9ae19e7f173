"""A canvas as Textual strips, and the fewest bytes that turn one canvas into the next."""

from functools import cache
from itertools import pairwise
from typing import Literal

import numpy as np
from rich.color import ColorSystem
from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.strip import Strip

from handfit.plot.canvas import COVERS, FILLED, SPACE, WIDE_TAIL, Canvas, Style, Styles, text_of

# The terminal's own colours, so that they suit a light or a dark one. Yellow and white suit only one.
_LOOKS = {
    Style.PLAIN: "none",
    Style.DIM: "dim",
    Style.BOLD: "bold",
    Style.HAND: "bold magenta",
    Style.BEST: "green",
    Style.BAND: "dim green",
    Style.RESIDUAL: "red",
    Style.RESIDUAL_AREA: "dim red",
    Style.GUIDE: "cyan",
    Style.COMPONENT: "cyan",
    Style.KEY: "bold cyan",
    Style.NOTE: "bold",
    Style.WARNING: "bold red",
    Style.SELECTED: "reverse",
}
# Groups keep clear of magenta, green and red. With 256 colours they get mid-tones, which suit any background.
# Eight have no order; the other twelve run from cold to warm.
_SERIES = {
    16: [
        *("bright_blue", "yellow", "none", "cyan", "blue", "bright_black", "bright_cyan", "bright_red"),
        *(name for name in ("blue", "bright_blue", "cyan", "green", "yellow", "red") for _ in range(2)),
    ],
    256: [
        *(f"color({each})" if each else "none" for each in (33, 208, 0, 38, 99, 142, 130, 245)),
        *(f"color({each})" for each in (63, 27, 33, 38, 37, 35, 70, 142, 178, 208, 202, 160)),
    ],
}

Palette = Literal[0, 16, 256]  # how many colours the terminal has


@cache
def _rich(style: int, palette: Palette) -> RichStyle:
    if style & COVERS:
        return _rich(style - COVERS, palette) + RichStyle(underline=True)
    if style & FILLED:
        return _rich(style - FILLED, palette) + RichStyle(reverse=True)
    name = _SERIES[palette or 16][style - Style.SERIES] if style >= Style.SERIES else _LOOKS[Style(style)]
    return RichStyle.parse(name) if palette else RichStyle.parse(name).without_color


@cache
def _switch(style: int, palette: Palette) -> str:
    """The sequence that resets the pen and takes up this style."""
    opening = _rich(style, palette).render("\0", color_system=ColorSystem.EIGHT_BIT).partition("\0")[0]
    return opening.replace("[", "[0;") if opening else "\x1b[m"


def strip(canvas: Canvas, row: int, palette: Palette) -> Strip:
    styles = _visible_styles(canvas)[row]
    edges = [0, *(np.flatnonzero(np.diff(styles)) + 1).tolist(), canvas.width]
    pieces = pairwise(edges)
    return Strip(
        [Segment(text_of(canvas.glyphs[row, a:b]), _rich(int(styles[a]), palette)) for a, b in pieces],
        canvas.width,
    )


def difference(old: Canvas, new: Canvas, palette: Palette) -> str:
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
        shows_pen = glyph != SPACE or Style.SELECTED in (pen, style) or (pen | style) & (COVERS | FILLED)
        if style != pen and shows_pen:
            sent.append(_switch(pen := style, palette))
        sent.append(chr(glyph))
        at_row, at_column, in_doubt = row, column + 1, False
    if pen != Style.PLAIN:
        sent.append(_switch(Style.PLAIN, palette))
    return "".join(sent)


def _visible_styles(canvas: Canvas) -> Styles:
    """Spaces count as plain, unless they are selected or filled: only reverse video shows on them."""
    is_reversed = (canvas.styles == Style.SELECTED) | (canvas.styles & FILLED > 0)
    return np.asarray(canvas.styles * ((canvas.glyphs != SPACE) | is_reversed), dtype=np.uint8)
