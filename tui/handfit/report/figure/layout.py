"""Where a figure's plots go: one over its residuals, or a panel for each group."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import fill

import matplotlib
from matplotlib.layout_engine import ConstrainedLayoutEngine

from handfit.errors import InputError
from handfit.plot.arrangement import as_plate, in_rows
from handfit.plot.layers import Picture
from handfit.plot.sheet import FigureSheet
from handfit.progress import Progress
from handfit.remedies import remedy
from handfit.report.figure.artists import draw_layers
from handfit.report.figure.legends import Inset, add_colour_bar, has_colour_bar, insets_of, place_in_the_clear
from handfit.report.figure.style import COLUMN, MILLIMETRES, PAGE, JournalFigure
from handfit.report.figure.wording import axis_title, full_name
from handfit.text import inert
from handfit.workspace import Range

# In millimetres
_PLOT, _RESIDUALS = 62.0, 16.0  # their heights, with the axis of x
_LEAST_PANEL = 15.0
_LEAST_PLOT = 20.0
_SHARES = 0.76, 0.24  # of the height, for a plot and its residuals
_WARNING = "#d55e00"


def laid_out(sheet: FigureSheet, progress: Progress) -> JournalFigure:
    with JournalFigure.being_drawn(sheet.extras.style) as figure:
        styled = figure.millimetres if "figure.figsize" in figure.style_sheet else None
        size = sheet.extras.size or styled
        if sheet.has_panels:
            _in_panels(figure, sheet, size, progress)
        else:
            _overlaid(figure, sheet, size)
    return figure


def _overlaid(figure: JournalFigure, sheet: FigureSheet, size: Range | None) -> None:
    """Unless the size is given, the figure grows by what goes under it."""
    picture, residuals = sheet.pictures[""], sheet.residuals.get("")
    width, height = size or (COLUMN, _PLOT + _RESIDUALS * bool(residuals))
    figure.resize(width, height)
    figure.set_layout_engine(engine := ConstrainedLayoutEngine(h_pad=0.02, w_pad=0.03, hspace=0.01))
    shares = _SHARES[: 1 + bool(residuals)]
    plots = list(figure.subplots(len(shares), sharex=True, height_ratios=shares, squeeze=False).ravel())
    top, (x_title, y_title) = plots[0], _titles(sheet, picture)
    draw_layers(top, picture)
    top.set(title=_wrapped(inert(sheet.extras.title), width), ylabel=_wrapped(y_title, 0.75 * height))
    if residuals:
        draw_layers(plots[1], residuals)
        plots[1].set_ylabel(residuals.y.label.replace(" ", "\n"), size="small")
        plots[1].locator_params(axis="y", nbins=3)
        figure.align_ylabels()
    plots[-1].set_xlabel(_wrapped(x_title, width - 10))
    if sheet.warning:
        figure.suptitle(_wrapped(inert(sheet.warning), 1.15 * width), color=_WARNING, size="small")
    if has_colour_bar(picture):
        add_colour_bar(figure, plots, picture.series, sheet.doubts)
    inside, under = insets_of([picture], sheet.doubts), list[Inset]()
    while True:  # each that goes under the figure changes the room for the rest
        foot = _set_under(figure, under, (width, height), grows=not size)
        engine.set(rect=(0, foot, 1, 1 - foot))
        engine.execute(figure)
        if len(placed := place_in_the_clear(top, inside)) == len(inside):
            break
        under.append(inside.pop(len(placed)))
    for legend in placed:
        top.add_artist(legend)


def _set_under(figure: JournalFigure, insets: Sequence[Inset], size: Range, grows: bool) -> float:
    """Returns the share of the figure's height that they take."""
    figure.legends[:] = [each.under(figure) for each in insets]
    heights = [each.get_window_extent().height / figure.dpi * MILLIMETRES + 1 for each in figure.legends]
    height = size[1] + grows * sum(heights)
    if insets and height - sum(heights) < _LEAST_PLOT:
        raise InputError(
            f"At this size the legend and the estimates leave no room for the plot. "
            f"Choose another {remedy('size')}, or {remedy('hide')} some parts."
        )
    figure.resize(size[0], height)
    for index, legend in enumerate(figure.legends):
        legend.set_bbox_to_anchor((0, sum(heights[index + 1 :]) / height, 1, 1), figure.transFigure)
    return float(sum(heights) / height)


def _in_panels(figure: JournalFigure, sheet: FigureSheet, size: Range | None, progress: Progress) -> None:
    """Placed by arithmetic, each with its own axes: a layout engine and shared axes cost their square."""
    names, pictures = list(sheet.pictures), list(sheet.pictures.values())
    grid = as_plate(names) or in_rows(len(names), size[0] / size[1] / 1.2 if size else 1.4)
    line = matplotlib.rcParams["font.size"] / 72 * MILLIMETRES * 1.4
    longest = max((len(text) for _, text in pictures[0].y.ticks(3)), default=1)
    left, bottom, above = line * (1.8 + 0.42 * longest), 1.4 * line, 1.4 * line * bool(sheet.extras.title)
    width = size[0] if size else COLUMN if grid.columns < 3 else max(PAGE, left + grid.columns * _LEAST_PANEL)
    across = (width - left - 1) / grid.columns
    down = across * (1.1 if sheet.residuals else 0.8) + line
    height = size[1] if size else above + grid.rows * down + line + bottom
    figure.resize(width, height)
    has_conditions = len(pictures[0].series) > 1
    insets = insets_of(pictures, {}, names_series=has_conditions)
    foot = _set_under(figure, insets, (width, height), grows=not size)
    height = figure.millimetres[1]
    bottom += foot * height
    down = (height - above - bottom - line) / grid.rows
    if min(across, down) < 2 * line:
        raise InputError(f"{len(names)} panels do not fit in this size. Choose a larger {remedy('size')}.")
    scale, taken = min(0.4 + across / 90, 0.95), set(grid.places)
    for index, (name, (row, column)) in enumerate(zip(names, grid.places, strict=True)):
        progress(index / len(names))
        own = [each for each in (sheet.pictures[name], sheet.residuals.get(name)) if each]
        start, top = left + column * across, height - above - row * down - line
        cell = figure.add_gridspec(
            len(own),
            height_ratios=_SHARES[: len(own)],
            hspace=2 / down,
            left=start / width,
            right=(start + across - 2.5) / width,
            top=top / height,
            bottom=(top - down + line + 1) / height,
        )
        plots = [figure.add_subplot(cell[at]) for at in range(len(own))]
        for plot, picture in zip(plots, own, strict=True):
            draw_layers(plot, picture if has_conditions else _in_one_colour(picture), scale)
            is_lowest = plot is plots[-1] and (row + 1, column) not in taken
            plot.tick_params(labelbottom=is_lowest, labelleft=(row, column - 1) not in taken)
        doubt = sheet.doubts.get(name)
        title = full_name(name, sheet.by if across > 25 else "")
        title += "" if not doubt else f" ({doubt})" if across > 30 else " !"
        colour = _WARNING if doubt else matplotlib.rcParams["text.color"]
        plots[0].set_title(title, size="small", pad=2, y=1, color=colour)
    x_title, y_title = _titles(sheet, pictures[0])
    figure.supxlabel(x_title, x=(1 + left / width) / 2, y=(bottom - 1.3 * line) / height, size="medium")
    figure.supylabel(y_title, x=0.5 / width, y=(1 + bottom / height) / 2, size="medium")
    if sheet.extras.title:
        figure.suptitle(inert(sheet.extras.title), y=1 - 1 / height, size="medium")


def _in_one_colour(picture: Picture) -> Picture:
    return replace(picture, layers=tuple(replace(each, series=None) for each in picture.layers))


def _titles(sheet: FigureSheet, picture: Picture) -> tuple[str, str]:
    x, y = map(axis_title, sheet.quantities, (picture.x.label, picture.y.label))
    return inert(sheet.extras.x_title) or x, inert(sheet.extras.y_title) or y


def _wrapped(text: str, millimetres: float) -> str:
    return fill(text, max(int(millimetres / MILLIMETRES * 72 / (0.56 * matplotlib.rcParams["font.size"])), 8))
