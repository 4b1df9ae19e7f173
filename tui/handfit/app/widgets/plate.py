"""The Data view as a plate, shaded by the cursor's column, so that a wrong map or an edge effect shows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, cycle, islice
from string import ascii_lowercase

import numpy as np

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.steps.wells import PlateRows, plate_rows, well_column
from handfit.app.state.session import Session
from handfit.app.widgets.grid import ADDED, cursor_cell, listed_table, row_results
from handfit.app.widgets.scrolling import around
from handfit.arrays import Floats
from handfit.data import Column, well_name
from handfit.digits import number
from handfit.plot.canvas import DISTINCT_STYLES, FILLED, RAMP_STYLES, Canvas, Style
from handfit.plot.panel import TooSmall

_WIDEST_WELL = 13
_MOST_RANKED = 24  # so few different values are a design, such as dilutions, and are shaded by their order
_SHADES = "·░▒▓█"  # where there is no colour
_ASCII_SHADES = ".:+*#"


_Look = tuple[str, int]  # a character, for where a style does not show, and the style
_BLANK: _Look = "", Style.DIM


def shown_plate(session: Session) -> PlateRows | None:
    """None while the Data view shows a table. Grids are shown as a plate unless the user has chosen."""
    analysis, wanted = session.analysis, session.workspace.look.as_plate
    if not (analysis.original.reading.is_plate if wanted is None else wanted):
        return None
    return plate_of(analysis) if listed_table(session) is analysis.table else None


@cached("finding the wells", "table_key", keep=2)
def plate_of(analysis: Analysis) -> Work[PlateRows | None]:
    table = analysis.table
    return analysis.one_pass(lambda: plate_rows(column) if (column := well_column(table)) else None)


def draw_plate(session: Session, body: Canvas, plate: PlateRows) -> None:
    table, (row, column) = session.analysis.table, cursor_cell(session)
    cursor, page = plate.place_of(row)
    wells, (height, width) = plate.page(page), plate.shape
    rows = np.array(list(wells.values()))
    listing = row_results(session, rows)
    if column < len(table.columns):
        shown = table.columns[column].at(rows)
    else:
        shown = _result_column(column - len(table.columns), listing.fitted, listing.residuals, listing.uses)
    # A control is never fitted, but it may be excluded from the summaries. One wild well sets no scale.
    is_out = ~table.included([shown.name, session.workspace.setup.y])[rows]
    shown = replace(shown, values=np.where(is_out, np.nan, shown.values))
    looks, legend = _by_label(shown) if shown.kind == "text" else _by_value(shown, body.seven_bit)

    across, room = min((body.width - 4) // width, _WIDEST_WELL), body.height - 3
    if across < 1 or room < 1:
        raise TooSmall
    down, in_view = (
        min(max(room // height, 1), 1 + across // 4),
        range(height)[around(cursor[0], height, room)],
    )
    middle = (down - 1) // 2
    _draw_columns(body, [*(each.name for each in table.columns), *ADDED], column)
    for place in range(0, width, math.ceil(3 / across)):
        body.put(4 + place * across, 1, f"{place + 1:^{across - 1}}", Style.DIM)
    for index, well in enumerate(wells):
        if well[0] not in in_view:
            continue
        x, y = 4 + well[1] * across, 2 + in_view.index(well[0]) * down
        body.put_right(3, y + middle, well_name((well[0], 0))[:-1], Style.DIM)
        cell = body.region(x, y, across - (across > 2), down)
        if is_out[index]:
            cell.put(0, middle, f"{'×':^{cell.width}}", Style.WARNING)
        else:
            _draw_well(cell, _cell_text(shown, index, cell.width), *looks[index])
        if well == cursor:
            cell.put(0, 0, "+" * (across <= 2))
            cell.styles[:] = Style.SELECTED
            body.put(x - 1, y + middle, "▸" * (across > 2), Style.KEY)
    line = body.region(4, min(2 + height * down, body.height - 1), body.width - 5, 1)
    end = line.put_right(line.width, 0, f"page {page + 1} of {plate.pages:,}" * (plate.pages > 1), Style.DIM)
    _draw_legend(line.split_columns(end - 1)[0], legend)


def _result_column(which: int, fitted: Floats, residuals: Floats, uses: Sequence[str]) -> Column:
    if which < 2:
        return Column(ADDED[which], 0, "number", (fitted, residuals)[which])
    levels = sorted(set(uses) - {""})
    codes = [levels.index(each) if each else np.nan for each in uses]
    return Column(ADDED[which], 0, "text", np.array(codes, np.float64), levels=tuple(levels))


def _by_label(column: Column) -> tuple[list[_Look], list[tuple[_Look, str]]]:
    """The look of each well, and the legend."""
    present = np.unique(column.values[np.isfinite(column.values)]).astype(int).tolist()
    styles = cycle(style + FILLED for style in DISTINCT_STYLES)
    looks = dict(zip(present, zip(cycle(ascii_lowercase), styles), strict=False))
    legend = [(look, column.levels[code]) for code, look in looks.items()]
    return [looks.get(value, _BLANK) for value in column.values.tolist()], legend


def _by_value(column: Column, seven_bit: bool) -> tuple[list[_Look], list[tuple[_Look, str]]]:
    values, shades = column.values, _ASCII_SHADES if seven_bit else _SHADES
    distinct = np.unique(values[np.isfinite(values)])
    if not len(distinct):
        return [_BLANK] * len(values), []
    is_design = len(distinct) <= min(_MOST_RANKED, np.isfinite(values).sum() / 2)
    knots = distinct if is_design else distinct[[0, -1]]

    def look(share: float) -> _Look:
        mark, style = (each[min(int(share * len(each)), len(each) - 1)] for each in (shades, RAMP_STYLES))
        return str(mark), int(style) + FILLED

    shares = np.interp(values, knots, np.linspace(0, 1, len(knots)))
    looks = [
        look(share) if is_known else _BLANK
        for share, is_known in zip(shares, np.isfinite(values), strict=True)
    ]
    low, high = (column.clock.format(each) if column.clock else number(each) for each in distinct[[0, -1]])
    ramp = [(look(share), "") for share in np.linspace(0, 1, len(RAMP_STYLES)).tolist()]
    return looks, [(_BLANK, f"{low} "), *ramp, (_BLANK, f" {high}")]


def _cell_text(column: Column, row: int, width: int) -> str:
    """As many digits as there is room for, and none rather than a wrong number."""
    value = float(column.values[row])
    if column.kind != "number" or math.isnan(value):
        return (column.text(row) or column.unreadable.get(row, "·"))[:width]
    texts = (
        f"{value:.0f}" if 1000 <= abs(value) < 1e9 else "",
        *(number(value, digits) for digits in (3, 2, 1)),
    )
    if fitting := next((text for text in texts if 0 < len(text) <= width), ""):
        return fitting
    return "~0" if width > 1 and abs(value) < np.nanmax(np.abs(column.values)) / 100 else ""


def _draw_well(cell: Canvas, text: str, mark: str, style: int) -> None:
    middle = (cell.height - 1) // 2
    if cell.colour or not mark:
        cell.styles[:] = style
        cell.put(0, middle, f"{text if cell.width > 2 or not mark else '':^{cell.width}}", style)
    else:
        for line in range(0 if mark.isalpha() and cell.width > 2 else cell.height):
            cell.put(0, line, mark * cell.width)
        if cell.height > 1 or (mark.isalpha() and cell.width > 2):
            cell.put(0, middle, f"{text:^{cell.width}}")


def _draw_columns(body: Canvas, names: Sequence[str], chosen: int) -> None:
    """The names that Tab goes through, scrolled to keep the chosen one in sight."""
    ends = accumulate(body.measure(names[index]) + 2 for index in range(chosen, -1, -1))
    first = chosen + 1 - max(sum(end <= body.width - 14 for end in islice(ends, body.width)), 1)
    x = body.put(1, 0, "Shaded by " + "…" * (first > 0), Style.DIM)
    for index, name in enumerate(names[first : first + body.width], first):
        x = body.put(x, 0, f" {name} ", Style.SELECTED if index == chosen else Style.PLAIN)


def _draw_legend(line: Canvas, legend: list[tuple[_Look, str]]) -> None:
    x = 0
    for (mark, style), meaning in legend[: line.width]:
        swatch = " " * (1 + bool(meaning)) * bool(mark)
        x = line.put(x, 0, swatch, style) if line.colour else line.put(x, 0, mark)
        x = line.put(x, 0, f" {meaning}  " if mark and meaning else meaning)
