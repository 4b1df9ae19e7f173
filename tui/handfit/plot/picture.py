"""An analysis as layers, made one way for any number of groups.

To add a mark to the terminal and to figures, write a function from a `PlotTrace` to its layers, and list it
here. It may raise Pending or a refusal: the picture is then drawn without it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from handfit.analysis.cache import if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import hand_values
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.plot_space import plot_space
from handfit.fitting import GroupFit
from handfit.plot import curve_marks, row_marks
from handfit.plot.axis import holding
from handfit.plot.captions import captions
from handfit.plot.layers import Layer, Picture, PlotSeries
from handfit.plot.scales import scene_axes
from handfit.plot.series import colour_series, condition_series, group_series
from handfit.plot.traces import Drawn, PlotTrace, Viewpoint, shows

Mark = Callable[[PlotTrace], Iterable[Layer]]

# Every group has these. On the screen, only the selected one has the rest.
_SKETCH: tuple[Mark, ...] = (
    row_marks.rows,
    row_marks.rows_beyond_limits,
    curve_marks.curves,
    row_marks.held_back_rows,
)
_EVERY_MARK: tuple[Mark, ...] = (
    row_marks.filtered,
    curve_marks.uncertainty_bands,
    curve_marks.components,
    curve_marks.unmeasured_states,
    curve_marks.guides,
    *_SKETCH,
    row_marks.excluded_rows,
    row_marks.flagged,
    curve_marks.pivot,
    curve_marks.answers,
    captions,
)
_OF_RESIDUALS: tuple[Mark, ...] = (
    curve_marks.zero_line,
    row_marks.rows,
    row_marks.rows_beyond_limits,
    row_marks.held_back_rows,
    row_marks.flagged,
)

_MOST_GREY_CURVES = 16


def picture_of(analysis: Analysis, viewpoint: Viewpoint) -> Picture:
    layers: list[Layer] = []
    is_crowd = analysis.is_grouped and not viewpoint.is_alone and not group_series(analysis)
    if is_crowd and (others := if_ready(partial(row_marks.crowd, analysis))):
        layers.append(others)
    for trace in _traces(analysis, viewpoint):
        marks = _SKETCH if trace.is_behind or viewpoint.is_sketch else _EVERY_MARK
        if is_crowd and trace.is_behind:
            marks = (curve_marks.curves,)
        for mark in _OF_RESIDUALS if viewpoint.residuals_by else marks:
            if_ready(partial(layers.extend, mark(trace)))
    space = plot_space(analysis)
    x, y = scene_axes(analysis, space)
    if viewpoint.is_alone:  # the axis names every response
        y = replace(y, label=y.label.replace(space.y.label, analysis.binding.response.label, 1))
    for across, up in (layer.reach for layer in layers):
        x, y = holding(x, *across) if across else x, holding(y, *up) if up else y
    return Picture(x, y, tuple(layers), shows(analysis, "legend", viewpoint.medium))


def _traces(analysis: Analysis, viewpoint: Viewpoint) -> Iterator[PlotTrace]:
    """The selected group comes last, so that it lies on top."""
    selected, series_of = analysis.group.name, group_series(analysis)
    selects = viewpoint.medium == "screen" and not viewpoint.is_alone
    is_alone = viewpoint.is_alone or (not series_of and len(analysis.all_rows) > _MOST_GREY_CURVES)
    names = [selected] if is_alone else list(analysis.all_rows)
    for name in sorted(names, key=lambda name: selects and name == selected):
        own = analysis if name == selected else analysis.of_group(name)
        series, is_behind = series_of.get(name), selects and name != selected
        if analysis.is_grouped and selects and not is_behind:
            series = replace(series or PlotSeries(name, 0), is_selected=True)
        best = if_ready(partial(getattr, own, "best")) if viewpoint.shows_best else None
        hand = if_ready(partial(_hand, analysis, own, viewpoint, best))
        spaces = plot_space(own).each_curve()
        each_series = _of_each_curve(own, series if len(names) > 1 or len(spaces) == 1 else None)
        for space, one in zip(spaces, each_series, strict=True):
            yield PlotTrace(
                analysis=own,
                viewpoint=viewpoint,
                space=space,
                series=one if viewpoint.has_colours else None,
                best=best,
                hand=hand,
                is_only=len(names) == len(spaces) == 1,
                leads_group=space is spaces[0],
                leads_picture=space is spaces[0] and name == (selected if selects else names[0]),
                is_behind=is_behind,
            )


def _of_each_curve(analysis: Analysis, of_group: PlotSeries | None) -> list[PlotSeries | None]:
    """Among other groups, all the curves of one have its colour."""
    space = plot_space(analysis)
    if space.mode != "family" or of_group or colour_series(analysis):
        return [of_group] * max(len(space.conditions), 1)
    return [*condition_series(analysis, space)]


def _hand(whole: Analysis, own: Analysis, viewpoint: Viewpoint, best: GroupFit | None) -> Drawn | None:
    """Your curve for one group. Where it is the best fit and that is shown, one curve stands for both."""
    is_set = bool(own.workspace.hand.values or own.model.initial)
    hand_model = viewpoint.hand_model
    if not hand_model and (viewpoint.medium == "screen" or not is_set):
        return None
    if own is not whole:
        fit, values = own.best, hand_values(whole)[own.group.name]
        return None if best and values == best.values else Drawn(partial(fit.curve, values=values), values)
    hand_model = hand_model or HandModel(own).when_final()
    return None if best and hand_model.is_best else Drawn(hand_model.curve, hand_model.values)
