"""The legend and the captions: in a clear corner of the plot if there is one, and else under the figure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.patches import Patch

from handfit.arrays import Floats
from handfit.plot.layers import Caption, LineLayer, Picture, PlotSeries
from handfit.plot.points import SHAPES
from handfit.report.figure.artists import colour_of, handle_of, series_handle
from handfit.report.figure.wording import as_unit, full_name, title_of, typeset
from handfit.text import inert

_CORNERS = "upper left", "upper right", "lower right", "lower left"
_SIDES = "center right", "upper center", "lower center"
_TEXT_ONLY: dict[str, Any] = {"handlelength": 0, "handletextpad": 0}
_CLEARANCE = 3  # points
_CHARACTER = 0.47  # its least likely width, against the size of the font


@dataclass(frozen=True)
class Inset:
    """A legend, or captions."""

    entries: Sequence[tuple[Any, str]] = ()  # a handle and a label
    captions: Sequence[Caption] = ()

    def within(self, plot: Axes, corner: str) -> Legend:
        return self._legend(plot, [line for each in self.captions for line in each.lines], loc=corner)

    def under(self, figure: Figure) -> Legend:
        """In as few rows as the width allows."""
        size = FontProperties(size=matplotlib.rcParams["legend.fontsize"]).get_size_in_points()
        characters = int(figure.get_figwidth() * 72 / size / _CHARACTER)
        shapes = [(math.ceil(len(self.entries) / rows), 0) for rows in range(1, len(self.entries) + 1)]
        for columns, width in shapes or [(1, each) for each in range(characters, characters // 2, -2)]:
            lines = [row for each in self.captions for row in each.in_rows(width)]
            corner = "lower left" if lines else "lower center"
            legend = self._legend(figure, lines, loc=corner, borderaxespad=0.1, ncols=columns)
            if legend.get_window_extent().width < 0.99 * figure.bbox.width:
                break
        return legend

    def _legend(self, parent: Axes | Figure, lines: list[str], **details: Any) -> Legend:
        handles, labels = zip(
            *(self.entries or [(Patch(visible=False), each) for each in lines]), strict=True
        )
        legend = Legend(parent, handles, labels, **details, **({} if self.entries else _TEXT_ONLY))
        legend.set_in_layout(False)
        return legend


def insets_of(pictures: Sequence[Picture], doubts: dict[str, str], names_series: bool = True) -> list[Inset]:
    """The legend and the captions, where there are any. What several panels say alike is said once."""
    first = pictures[0]
    series = [] if has_colour_bar(first) or not names_series else first.series
    with_curves = {each.series for each in first.each_of(LineLayer)}
    entries = [(series_handle(each, each in with_curves), _named(each, doubts)) for each in series]
    labelled = {layer.label: layer for picture in pictures for layer in picture.labelled}
    entries += [(handle_of(layer, bool(first.series)), typeset(label)) for label, layer in labelled.items()]
    found = {each.lines: each for picture in pictures for each in picture.each_of(Caption)}
    captions = [replace(each, lines=tuple(map(typeset, lines))) for lines, each in found.items()]
    insets = [Inset(entries)] if entries and all(each.has_legend for each in pictures) else []
    return [*insets, Inset(captions=captions)] if captions else insets


def _named(series: PlotSeries, doubts: dict[str, str]) -> str:
    name = full_name(series.name, series.title)
    return f"{name} ({doubts[series.name]})" if series.name in doubts else name


def has_colour_bar(picture: Picture) -> bool:
    return picture.has_legend and len(picture.series) > len(SHAPES) and picture.series[0].shade is not None


def add_colour_bar(
    figure: Figure, plots: Sequence[Axes], series: Sequence[PlotSeries], doubts: dict[str, str]
) -> None:
    colours = ScalarMappable(
        Normalize(-0.5, len(series) - 0.5), ListedColormap([colour_of(each) for each in series])
    )
    bar = figure.colorbar(
        colours, ax=list(plots), label=inert(title_of(series[0].title)), aspect=30, pad=0.02
    )
    names = [typeset(as_unit(each.name)) + " !" * (each.name in doubts) for each in series]
    every = math.ceil(len(series) / 16)
    bar.set_ticks(list(range(len(series)))[::every], labels=names[::every])


def place_in_the_clear(plot: Axes, insets: Sequence[Inset]) -> list[Legend]:
    """Up to the first that finds no room."""
    ink, room, placed = _ink(plot), plot.get_window_extent(), list[Legend]()

    def is_clear(legend: Legend) -> bool:
        box = legend.get_window_extent()
        around = box.padded(_CLEARANCE * plot.figure.dpi / 72)
        hides = around.count_contains(ink) or any(
            around.overlaps(each.get_window_extent()) for each in placed
        )
        return not hides and box.width < 0.95 * room.width and box.height < 0.95 * room.height

    for inset in insets:
        if not (
            legend := next(
                filter(is_clear, (inset.within(plot, each) for each in (*_CORNERS, *_SIDES))), None
            )
        ):
            break
        placed.append(legend)
    return placed


def _ink(plot: Axes) -> Floats:
    """Places in pixels all over what is drawn: its points, and along its curves and bars."""
    found = [
        plot.transData.transform(line.get_xydata()) for line in plot.lines if line.get_linestyle() == "None"
    ]
    paths = [line.get_xydata() for line in plot.lines if line.get_linestyle() != "None"]
    paths += [path.vertices for each in plot.collections for path in each.get_paths()]
    for path in paths:
        corners = plot.transData.transform(path)
        found += list(np.linspace(corners[:-1], corners[1:], 12))
    return np.concatenate([np.empty((0, 2)), *found])
