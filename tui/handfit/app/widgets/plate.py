"""The Data view as a plate, shaded by the cursor's column, so that a wrong map or an edge effect shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.steps.labels import at_rows
from handfit.analysis.steps.wells import PlateRows, plate_rows, well_column
from handfit.app.state.session import Session
from handfit.app.widgets.grid import ADDED, cursor_cell, listed_table, row_results
from handfit.arrays import Floats
from handfit.data import Column, well_name
from handfit.digits import number
from handfit.plot.canvas import FILLED, RAMP_STYLES, SERIES_STYLES, Canvas, Style
from handfit.plot.panel import TooSmall

_WIDEST_WELL = 13
_MOST_RANKED = 24  # so few different values are a design, such as dilutions, and are shaded by their order
_SHADES = "·░▒▓█"  # where there is no colour
_ASCII_SHADES = ".:+*#"
_LABEL_STYLES = [style for index, style in enumerate(SERIES_STYLES) if index != 2]  # that one is the cursor's


@dataclass(frozen=True)
class _Shading:
    styles: list[int]  # of each well
    marks: list[str]  # one character, for where a style does not show
    legend: list[tuple[str, int, str]]  # a mark, its style and what it means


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
        shown = at_rows(table.columns[column], rows)
    else:
        shown = _result_column(column - len(table.columns), listing.fitted, listing.residuals, listing.uses)
    # A control is never fitted, but it may be excluded from the summaries. One wild well sets no scale.
    is_out = ~table.included([shown.name, session.workspace.setup.y])[rows]
    shown = replace(shown, values=np.where(is_out, np.nan, shown.values))
    shading = _by_label(shown) if shown.kind == "text" else _by_value(shown, body.seven_bit)

    across, room = min((body.width - 4) // width, _WIDEST_WELL), body.height - 3
    if across < 1 or room < 1:
        raise TooSmall
    down = min(max(room // height, 1), 1 + across // 4)
    first = min(max(cursor[0] - room // 2, 0), max(height - room, 0))
    _draw_columns(body, [*(each.name for each in table.columns), *ADDED], column)
    for place in range(0, width, math.ceil(3 / across)):
        body.put(4 + place * across, 1, f"{place + 1:^{across - 1}}", Style.DIM)
    for place in range(first, min(height, first + room)):
        body.put_right(3, 2 + (place - first) * down + (down - 1) // 2, well_name((place, 0))[:-1], Style.DIM)
    for index, well in enumerate(wells):
        if first <= well[0] < first + room:
            cell = body.region(
                4 + well[1] * across, 2 + (well[0] - first) * down, across - (across > 2), down
            )
            _draw_well(
                cell,
                _cell_text(shown, index, cell.width),
                shading.styles[index],
                shading.marks[index],
                is_out[index],
            )
            if well == cursor:
                cell.put(0, 0, "+" * (across <= 2))
                cell.styles[:] = Style.SELECTED
                body.put(
                    3 + well[1] * across,
                    2 + (well[0] - first) * down + (down - 1) // 2,
                    "▸" * (across > 2),
                    Style.KEY,
                )
    legend = body.region(4, min(2 + height * down, body.height - 1), body.width - 5, 1)
    end = legend.put_right(
        legend.width, 0, f"page {page + 1} of {plate.pages:,}" * (plate.pages > 1), Style.DIM
    )
    _draw_legend(legend.region(0, 0, end - 1, 1), shading)


def _result_column(which: int, fitted: Floats, residuals: Floats, uses: Sequence[str]) -> Column:
    if which < 2:
        return Column(ADDED[which], 0, "number", (fitted, residuals)[which])
    levels = sorted(set(uses) - {""})
    codes = [levels.index(each) if each else np.nan for each in uses]
    return Column(ADDED[which], 0, "text", np.array(codes, np.float64), levels=tuple(levels))


def _by_label(column: Column) -> _Shading:
    present = np.unique(column.values[np.isfinite(column.values)]).astype(int).tolist()
    rank = {code: place for place, code in enumerate(present)}
    looks = {
        code: (chr(ord("a") + place % 26), _LABEL_STYLES[place % len(_LABEL_STYLES)] + FILLED)
        for code, place in rank.items()
    }
    each = [("", Style.DIM) if math.isnan(value) else looks[int(value)] for value in column.values.tolist()]
    legend = [(*looks[code], column.levels[code]) for code in present]
    return _Shading([style for _, style in each], [mark for mark, _ in each], legend)


def _by_value(column: Column, seven_bit: bool) -> _Shading:
    values, shades = column.values, _ASCII_SHADES if seven_bit else _SHADES
    distinct = np.unique(values[np.isfinite(values)])
    if not len(distinct):
        return _Shading([Style.DIM] * len(values), [""] * len(values), [])
    is_design = len(distinct) <= min(_MOST_RANKED, np.isfinite(values).sum() / 2)
    knots = distinct if is_design else distinct[[0, -1]]
    shares = np.interp(values, knots, np.linspace(0, 1, len(knots))).tolist()

    def look(share: float) -> tuple[str, int]:
        if math.isnan(share):
            return "", Style.DIM
        mark, style = (each[min(int(share * len(each)), len(each) - 1)] for each in (shades, RAMP_STYLES))
        return str(mark), int(style) + FILLED

    low, high = (column.clock.format(each) if column.clock else number(each) for each in distinct[[0, -1]])
    ramp = [(*look(share), "") for share in np.linspace(0, 1, len(RAMP_STYLES)).tolist()]
    each = [
        look(share if np.isfinite(value) else math.nan) for share, value in zip(shares, values, strict=True)
    ]
    legend = [("", Style.PLAIN, f"{low} "), *ramp, ("", Style.PLAIN, f" {high}")]
    return _Shading([style for _, style in each], [mark for mark, _ in each], legend)


def _cell_text(column: Column, row: int, width: int) -> str:
    """As many digits as there is room for, and none rather than a wrong number."""
    value = float(column.values[row])
    if column.kind != "number" or math.isnan(value):
        return (column.text(row) or column.unreadable.get(row, "·"))[:width]
    texts = (
        f"{value:.0f}" if 1000 <= abs(value) < 1e9 else "",
        *(number(value, digits) for digits in (3, 2, 1)),
    )
    return next((text for text in texts if 0 < len(text) <= width), "")


def _draw_well(cell: Canvas, text: str, style: int, mark: str, is_excluded: bool) -> None:
    middle = (cell.height - 1) // 2
    if is_excluded:
        cell.put(0, middle, f"{'×':^{cell.width}}", Style.WARNING)
    elif cell.colour or not mark:
        cell.styles[:] = style
        cell.put(0, middle, f"{text if cell.width > 2 or not mark else '':^{cell.width}}", style)
    else:
        for line in range(0 if mark.isalpha() and cell.width > 2 else cell.height):
            cell.put(0, line, mark * cell.width)
        if cell.height > 1 or (mark.isalpha() and cell.width > 2):
            cell.put(0, middle, f"{text:^{cell.width}}")


def _draw_columns(body: Canvas, names: Sequence[str], chosen: int) -> None:
    """The names that Tab goes through, scrolled to keep the chosen one in sight."""
    first = 0
    while (
        first < chosen and sum(body.measure(each) + 2 for each in names[first : chosen + 1]) > body.width - 14
    ):
        first = max(first + 1, chosen - body.width)
    x = body.put(1, 0, "Shaded by " + "…" * (first > 0), Style.DIM)
    for index, name in enumerate(names[first : first + body.width], first):
        x = body.put(x, 0, f" {name} ", Style.SELECTED if index == chosen else Style.PLAIN)


def _draw_legend(line: Canvas, shading: _Shading) -> None:
    x = 0
    for mark, style, meaning in shading.legend[: line.width]:
        x = line.put(
            x,
            0,
            " " * (1 + bool(meaning)) if mark and line.colour else mark,
            style if line.colour else Style.PLAIN,
        )
        x = line.put(x, 0, f" {meaning}  " if mark and meaning else meaning)
