"""All that a figure or a printed plot holds: the fit over its residuals, or a picture for each group."""

from dataclasses import dataclass, replace

import numpy as np

from handfit.analysis.cache import KEY_ROWS, Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.results.candidates import ranking_behind
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.subset import span
from handfit.plot.axis import Axis, holding, padded, spanning
from handfit.plot.layers import Band, Marks, Picture, PointLayer
from handfit.plot.picture import picture_of
from handfit.plot.residual_extent import extent_of
from handfit.plot.scales import scene_axes
from handfit.plot.series import group_series, grouping_label
from handfit.plot.traces import PARTS, Medium, Viewpoint, shows
from handfit.progress import Progress
from handfit.workspace import Extras

_MOST_ROOM = 0.25  # of the axis, at either end


@dataclass(frozen=True, eq=False)
class FigureSheet:
    """It touches no cache, so any thread can draw it."""

    pictures: dict[str, Picture]  # one with no name, or one for each group on common axes
    residuals: dict[str, Picture]  # under those, if they are shown
    quantities: tuple[Quantity | None, Quantity]  # of x and of y, whose units a figure sets in its own way
    by: str  # the label of the one column that makes the groups, if there is one
    doubts: dict[str, str]  # by group: "doubtful" or "no fit"
    warning: str  # why a lone fit cannot be trusted
    extras: Extras

    @property
    def parts(self) -> list[str]:
        """Those of `--show` that it has."""
        found = {layer.part for picture in self.pictures.values() for layer in picture.layers}
        found |= {"residuals" if self.residuals else None}
        found |= {"legend" if any(each.has_legend for each in self.pictures.values()) else None}
        return [part for part in PARTS if part in found]

    @property
    def has_panels(self) -> bool:
        return "" not in self.pictures


def has_panels(analysis: Analysis) -> bool:
    return analysis.is_grouped and (analysis.workspace.extras.panels or not group_series(analysis))


@cached("drawing the figure", "all_fits_key", "workspace", keep=2, is_handed_on=False)
def sheet_of(analysis: Analysis, medium: Medium = "figure", *, is_alone: bool = False) -> Work[FigureSheet]:
    """`is_alone` keeps to the group that is looked at.

    It is one job on its own cache, so that no layer is left out for want of a result.
    """
    _ = analysis.fit if analysis.is_grouped else analysis.best  # says why, if there is none
    own = analysis.detached()

    def run(progress: Progress) -> FigureSheet:
        own.cache.watch(progress)
        return _sheet(own, medium, is_alone)

    return Work(run, slow=True)


def _sheet(analysis: Analysis, medium: Medium, is_alone: bool) -> FigureSheet:
    fits = analysis.fit.groups
    analysis = analysis if is_alone else analysis.of_group(next(iter(fits or analysis.all_rows)))
    in_panels = has_panels(analysis) and not is_alone
    misses = analysis.workspace.look.residuals
    viewpoint = Viewpoint(medium=medium, marks_test_rows=True, is_alone=is_alone, misses=misses)
    if in_panels:
        pictures = group_pictures(analysis, viewpoint, [group.name for group in analysis.groups])
    else:
        was_chosen = not analysis.is_grouped and ranking_behind(analysis)
        labels = {"best fit": f"best fit: {analysis.setup.model}"} if was_chosen else {}
        pictures = {"": picture_of(analysis, viewpoint).relabelled(labels)}
    if medium == "figure":
        y = _roomier(list(pictures.values()))
        pictures = {name: replace(each, y=y) for name, each in pictures.items()}
    residuals = {}
    if shows(analysis, "residuals", "text" if in_panels else medium) and fits:  # panels are small
        residuals = _residual_pictures(analysis, viewpoint, pictures)
    space = plot_space(analysis)
    doubts = {
        group.name: "doubtful" if group.name in fits else "no fit"
        for group in analysis.groups
        if not (group.name in fits and fits[group.name].trusted)
    }
    warning = " ".join(each.text for each in fits[""].notes) if "" in doubts else ""
    by, extras = grouping_label(analysis), analysis.workspace.extras
    return FigureSheet(pictures, residuals, (space.x, space.y), by, doubts, warning, extras)


def group_pictures(analysis: Analysis, viewpoint: Viewpoint, names: list[str]) -> dict[str, Picture]:
    """On common axes. That of a group with no rows is empty."""
    alone, first = replace(viewpoint, is_alone=True), analysis.of_group(next(iter(analysis.all_rows)))
    empty = Picture(*scene_axes(first, plot_space(first)), ())
    pictures = {
        name: picture_of(analysis.of_group(name), alone) if name in analysis.all_rows else empty
        for name in names
    }
    x = spanning(empty.x, *(each.x for each in pictures.values()))
    y = spanning(empty.y, *(each.y for each in pictures.values()))
    return {name: replace(each, x=x, y=y) for name, each in pictures.items()}


@np.errstate(all="ignore")
def _roomier(pictures: list[Picture]) -> Axis:
    """The axis of y with some room for bars, bands and a zero that is near."""
    axis, x = pictures[0].y, pictures[0].x.sample(np.linspace(0.04, 0.96, 50))
    ends = [np.zeros(1) if abs(axis.share(0.0) - 0.5) < 0.5 + _MOST_ROOM else np.empty(0)]
    for layer in (layer for picture in pictures for layer in picture.layers):
        if isinstance(layer, Band):
            low, high = layer.span or (-np.inf, np.inf)
            ends += layer.edges(np.clip(x[~np.isnan(x)], low, high))
        elif isinstance(layer, PointLayer) and (rows := layer.read(layer.count <= KEY_ROWS)).bars is not None:
            ends += [rows.y - rows.bars, rows.y + rows.bars]
    found = np.concatenate([*ends, axis.at(np.array([0.5]))])
    return holding(axis, *np.clip(span(found), axis.at(-_MOST_ROOM), axis.at(1 + _MOST_ROOM)).tolist())


def _residual_pictures(
    analysis: Analysis, viewpoint: Viewpoint, above: dict[str, Picture]
) -> dict[str, Picture]:
    viewpoint, best = replace(viewpoint, residuals_by="x", misses="off"), analysis.best
    if "" in above:
        pictures = {"": picture_of(analysis, viewpoint)}
    else:
        pictures = group_pictures(analysis, viewpoint, list(above))
    layers = [layer for picture in pictures.values() for layer in picture.layers]
    heights = [each.read(True).y for each in layers if isinstance(each, PointLayer)]
    heights += [each.y for each in layers if isinstance(each, Marks)]
    extent = extent_of(analysis.rows.train.thinned, analysis.objective, best.curve)
    reach = max(extent.reach, span(np.abs(np.concatenate(heights)))[1])
    y = Axis(*padded(-reach, reach, margin=0.08), f"{extent.kind} residual".lstrip())
    return {name: replace(each, x=above[name].x, y=y, has_legend=False) for name, each in pictures.items()}
