"""A figure of several groups: overlaid while they are few, or else a panel for each on common axes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import hand_values
from handfit.analysis.results.plot_space import PlotSpace, plot_space
from handfit.analysis.results.replicates import replicate_means
from handfit.analysis.rows.selection import Rows
from handfit.arrays import Floats
from handfit.errors import InputError
from handfit.fitting import Curve, GroupFit, bands
from handfit.plot.arrangement import as_plate, in_rows
from handfit.plot.axis import Axis
from handfit.plot.scales import scene_axes
from handfit.report.figure import (
    COLOURS,
    MANY,
    axis_titles,
    dress,
    look_of,
    new_sheet,
    placed,
    renderer,
)
from handfit.text import inert

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = 400


@dataclass(frozen=True, eq=False)
class _Series:
    name: str
    rows: Rows
    space: PlotSpace
    fit: GroupFit | None
    hand: Curve | None


def group_figure_maker(analysis: Analysis, file_format: str) -> Callable[[], bytes]:
    """Gathers the results now, and returns the slow part for any thread to run."""
    render, found, extras = renderer(file_format), analysis.fit.groups, analysis.workspace.extras
    if len(analysis.all_rows) > _MOST_PANELS:
        raise InputError(f"A figure holds at most {_MOST_PANELS} groups. Filter the rows, or choose fewer y.")
    values, series = hand_values(analysis), []
    for name, rows in analysis.all_rows.items():
        fit = found.get(name)
        hand = (
            partial(fit.curve, values=values[name])
            if fit and values.get(name, fit.values) != fit.values
            else None
        )
        series.append(_Series(name, rows, plot_space(analysis.of_group(name)), fit, hand))
    space = series[0].space if series else plot_space(analysis)
    axes = scene_axes(analysis, space)

    def overlaid(figure: "Figure") -> None:
        sheet = new_sheet(figure, *axes)
        top, bottom = sheet.top, sheet.bottom
        for index, each in enumerate(series):
            sheet.name(_draw_points(top, each, axes, index, extras.replicates), _label(each))
            if each.fit:
                train = each.rows.train
                x = placed(axes[0], each.space.points(train, each.fit.curve)[0])
                residuals = each.fit.objective.residuals(train.sample, each.fit.curve).standardised
                bottom.plot(x, residuals, **look_of(index, len(train) > MANY))
        top.set_ylim(top.get_ylim())
        for index, each in enumerate(series):
            _draw_curves(top, each, axes, COLOURS[index])
        if space.mode == "plain":
            sheet.name(top.fill_between([], [], [], color="grey", alpha=0.3, linewidth=0), "95% confidence")
        if any(each.rows.test for each in series):
            sheet.name(
                top.plot([], [], "o", color="grey", markerfacecolor="none", markersize=3.5)[0], "test rows"
            )
        kind = "" if analysis.objective.loss_field == "sse" else analysis.objective.residual_kind
        dress(sheet, analysis.workspace, space, residual_kind=kind)

    def in_panels(figure: "Figure") -> None:
        arrangement = as_plate([each.name for each in series]) or in_rows(len(series), 1.4)
        rows, columns = arrangement.rows, arrangement.columns
        side = min(max(9 / columns, 0.9), 2.8)
        figure.set_size_inches(columns * side + 0.7, rows * side * 0.85 + 0.7)
        grid = figure.add_gridspec(rows, columns)
        taken = set(arrangement.places)
        for each, (row, column) in zip(series, arrangement.places, strict=True):
            plot = figure.add_subplot(grid[row, column])
            _draw_points(plot, each, axes, 0, extras.replicates, size=side)
            _draw_curves(plot, each, axes, "k")
            _frame(plot, axes, name_x=(row + 1, column) not in taken, name_y=(row, column - 1) not in taken)
            plot.set_title(inert(_label(each, short=True)), fontsize=8, pad=2, y=1)
        x_title, y_title = axis_titles(extras, space)
        figure.supxlabel(x_title, fontsize=9)
        figure.supylabel(y_title, fontsize=9)
        if extras.title:
            figure.suptitle(inert(extras.title))

    return lambda: render(in_panels if extras.panels or len(series) > len(COLOURS) else overlaid)


def _label(series: _Series, short: bool = False) -> str:
    if series.fit and series.fit.trusted:
        return series.name
    return f"{series.name} !" if short else f"{series.name} ({'doubtful' if series.fit else 'no fit'})"


def _draw_points(
    plot: "Axes",
    series: _Series,
    axes: tuple[Axis, Axis],
    index: int,
    bar: Literal["off", "sd", "sem"],
    size: float = 3,
) -> Any:
    """Returns what stands for them in a legend."""
    rows, curve, drawn = series.rows, series.fit.curve if series.fit else None, []
    for subset in filter(None, (rows.train, rows.test, rows.excluded)):
        x, y = series.space.points(subset, curve)
        bars, look = subset.sample.sigma if len(subset) <= MANY else None, look_of(index, len(subset) > MANY)
        if subset is rows.test:
            look |= {"markerfacecolor": "none", "markeredgewidth": 0.8}
        elif subset is rows.excluded:
            look |= {"color": "grey", "marker": "x", "markeredgewidth": 1}
        elif bar != "off" and series.space.mode == "plain":
            means = replicate_means(x, y, None, bar)
            x, y, bars = means.x, means.y, means.bars
        look["markersize"] = min(look["markersize"], 1 + size)
        drawn.append(plot.errorbar(placed(axes[0], x), placed(axes[1], y), bars, elinewidth=0.7, **look))
    return drawn[0]


def _draw_curves(plot: "Axes", series: _Series, axes: tuple[Axis, Axis], colour: str) -> None:
    shares, space = np.linspace(0, 1, 401), series.space
    x, places = axes[0].sample(shares), axes[0].at(shares)

    def near(values: Floats) -> Floats:
        """Blank far off the plot, so that the two sides of a pole are not joined."""
        return np.where((np.abs(axes[1].share(values) - 0.5) < 1.5) & ~np.isnan(x), values, np.nan)

    if series.fit:
        if space.mode == "plain" and (band := bands(series.fit, space.variables(x)).ci95):
            plot.fill_between(places, near(band[0]), near(band[1]), color=colour, alpha=0.18, linewidth=0)
        plot.plot(places, near(space.line(series.fit.curve)(x)), color=colour, linewidth=1.1)
    if series.hand and space.mode != "predicted":
        plot.plot(places, near(space.line(series.hand)(x)), "--", color=colour, linewidth=1.1)


def _frame(plot: "Axes", axes: tuple[Axis, Axis], *, name_x: bool, name_y: bool) -> None:
    """Each panel is given the same limits and ticks, since matplotlib's shared axes cost their square."""
    rulers = (plot.xaxis, plot.set_xscale, name_x), (plot.yaxis, plot.set_yscale, name_y)
    for axis, (ruler, set_scale, is_named) in zip(axes, rulers, strict=True):
        if axis.log:
            set_scale("log")
        ticks = axis.ticks(4)
        labels = [inert(label) if is_named else "" for _, label in ticks]
        ruler.set_ticks(placed(axis, np.array([value for value, _ in ticks])), labels, fontsize=7)
        ruler.set_ticks([], minor=True)
    plot.set(xlim=(float(axes[0].at(0)), axes[0].high), ylim=(float(axes[1].at(0)), axes[1].high))
