"""The layers that stand for models: curves, bands, answers and lines to compare them with."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from itertools import cycle

import numpy as np

from handfit.analysis.cache import Work, cached, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.results.components import component_curves
from handfit.analysis.results.conditions import plotted
from handfit.analysis.results.experiment import true_line_on
from handfit.analysis.results.hidden_states import hidden_states, state_range
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.results.prediction import predict, solutions
from handfit.analysis.results.unknowns import answer_places
from handfit.analysis.rows.subset import span
from handfit.digits import number
from handfit.fitting import bands
from handfit.plot.canvas import Style
from handfit.plot.curves import level
from handfit.plot.layers import Band, Edges, Layer, LineLayer, Marks, Pen
from handfit.plot.scales import is_log_x
from handfit.plot.traces import PlotTrace
from handfit.workspace import PicturePart, Range

YOURS = Pen("⠛⠛", Style.HAND, "#cc79a7", dashes="--")
BEST = Pen("⣤⣤", Style.BEST)
BEST_BESIDE_YOURS = Pen("⠤⠤", Style.BEST, weight=0.7)
_BY_HAND = Pen.thin(Style.HAND, YOURS.ink, "--")
_COMPONENT = Pen.thin(Style.COMPONENT, "#b8860b")
_STATES = (_COMPONENT, Pen.thin(Style.GUIDE, "#009e73", "--"), Pen.thin(Style.DIM, dashes="-."))
_MEAN, _IDENTITY = Pen.thin(Style.DIM, dashes=":"), Pen.thin(Style.DIM, dashes="--")
_TRUTH = Pen.thin(Style.GUIDE, "#009e73")
_CONFIDENCE, _PREDICTION = Pen("⢕", Style.BAND), Pen("⠂⠂", Style.BAND, dashes=":", weight=0.6)
_AGREEMENT = replace(_PREDICTION, dashes="--")
_PREDICTED = Pen("★", Style.KEY, marker="*", weight=1.8)
_MOST_RANGES, _RANGE_DOTS = 4, 400
_MOST_PAIRS = 4  # of your curve and the best, that can be told apart
_OVERHANG = 0.02  # of the axis, by which a curve passes its rows
_LIMITS_OF_AGREEMENT = 1.96  # standard deviations, after Bland and Altman


def curves(trace: PlotTrace) -> Iterator[Layer]:
    """The leading curve is heavy and has its series' colour. It is yours on the screen, and else the best."""
    best, hand, space, series = trace.best, trace.hand, trace.space, trace.series
    line = partial(LineLayer, span=curve_span(trace), is_unbroken=trace.analysis.model.is_integrated)
    is_on_screen = trace.viewpoint.medium == "screen"
    key: Hashable
    if hand and is_on_screen:
        is_crowded = len(plot_space(trace.analysis).conditions) > _MOST_PAIRS
        if best and not (trace.is_behind or is_crowded) and space.mode != "predicted":
            function = space.line(best.curve)
            yield line(pen=BEST_BESIDE_YOURS, label="best", key=("best", trace.fit_key), function=function)
        pen, label, curve = YOURS, "yours", hand.curve
        key = (trace.fit_key, tuple(hand.values.values())) if trace.is_behind else None
    elif best:
        pen, label, curve, key = BEST, "best", best.curve, ("best", trace.fit_key)
        if not is_on_screen:
            label = f"mean, {number(best.values['mean'], 3)}" if _is_mean(trace) else "best fit"
    else:
        return
    if trace.is_behind:
        pen, label = Pen.thin(Style.DIM), ""
    yield line(pen=pen, label="" if series else label, series=series, key=key, function=space.line(curve))
    if hand and not is_on_screen and space.mode != "predicted":
        yield line(pen=_BY_HAND, label="by hand", series=series, function=space.line(hand.curve))


def curve_span(trace: PlotTrace) -> Range | None:
    """A curve stops near its rows. A lone one runs across the screen, or across a range that was chosen."""
    analysis, space = trace.analysis, trace.space
    is_free = trace.viewpoint.medium != "figure" or analysis.workspace.look.zoom_x
    is_lone = trace.is_only and not analysis.is_grouped and not trace.shows("filtered")
    if space.mode == "predicted" or space.levels or (is_lone and is_free):
        return None
    low, high = _spans(analysis)[tuple(space.typical.values()) if space.conditions else ()]
    asked = analysis.workspace.extras.predict
    if analysis.model.slope and not analysis.model.constant:
        asked += (0.0,)
    overhang = 0 if is_log_x(analysis) else _OVERHANG * (space.x_range[1] - space.x_range[0])
    start = max(low - overhang, 0.0) if low >= 0 else low - overhang
    return min([start, *asked]), max([high + overhang, *asked])


@cached("drawing", "rows_key", "workspace.look.predictor", keep=64)
def _spans(analysis: Analysis) -> Work[dict[tuple[float, ...], Range]]:
    """Of x, by condition."""
    spaces, subsets = plot_space(analysis).each_curve(), plotted(analysis.rows)
    return analysis.one_pass(
        lambda: {
            tuple(space.typical.values()) if space.conditions else (): span(
                np.concatenate([space.points(each, None)[0][space.members(each)] for each in subsets])
            )
            for space in spaces
        }
    )


def zero_line(trace: PlotTrace) -> Iterator[Layer]:
    """Under residuals, it stands for the curve."""
    if trace.leads_picture:
        style = Style.HAND if trace.hand and trace.subject is trace.hand else Style.BEST
        yield LineLayer(pen=Pen.thin(style, "black"), is_background=True, key="zero", function=np.zeros_like)


def components(trace: PlotTrace) -> Iterator[Layer]:
    """Of your curve, so that they move with it; else of the best."""
    if trace.subject and trace.space.mode == "plain" and trace.shows("parts"):
        for each in component_curves(trace.analysis.model, trace.subject.values):
            yield LineLayer(
                pen=_COMPONENT,
                label="components",
                part="parts",
                series=trace.series,
                key=("component", each.key, trace.fit_key),
                function=trace.space.line(each),
                span=curve_span(trace),
            )


def unmeasured_states(trace: PlotTrace) -> Iterator[Layer]:
    """Once for the responses of an experiment.

    The axes hold those of the best fit, so that they stay still.
    """
    model, space, subject = trace.analysis.model, trace.space, trace.subject
    if not (subject and model.system and space.mode == "plain" and trace.shows("states")):
        return
    if not trace.leads_system and trace.viewpoint.medium != "screen":  # there, it is the selected one
        return
    for pen, (name, state) in zip(cycle(_STATES), hidden_states(model).items(), strict=False):
        yield LineLayer(
            pen=pen,
            label=name,
            part="states",
            is_unbroken=True,
            key=("state", name, trace.fit_key, tuple(subject.values.values())),
            function=space.line(partial(state.evaluate, values=subject.values)),
            span=curve_span(trace),
            reach=(None, if_ready(partial(state_range, trace.analysis, name))),
        )


def uncertainty_bands(trace: PlotTrace) -> Iterator[Layer]:
    best, space = trace.best, trace.space
    has_band, has_prediction = trace.shows("band"), trace.shows("prediction")
    if not ((has_band or has_prediction) and best and best.noise and space.mode == "plain"):
        return
    span = curve_span(trace)

    def band(part: PicturePart, pen: Pen, label: str, edges: Edges) -> Band:
        key = part, trace.fit_key
        return Band(pen=pen, label=label, part=part, series=trace.series, key=key, edges=edges, span=span)

    def interval(which: str) -> Edges:
        return lambda x: getattr(bands(best, space.variables(x)), which) or (np.full(len(x), np.nan),) * 2

    if has_band:
        yield band("band", _CONFIDENCE, "95% confidence", interval("ci95"))
    if has_prediction and _is_mean(trace):
        mean, reach = float(best.curve(space.variables(np.zeros(1)))[0]), _LIMITS_OF_AGREEMENT * best.noise
        low, high = mean - reach, mean + reach
        label = f"limits of agreement, {number(low, 3)} to {number(high, 3)}"
        limits = band("prediction", _AGREEMENT, label, lambda x: (level(low)(x), level(high)(x)))
        yield replace(limits, reach=(None, (low, high)))
    elif has_prediction and best.objective.reading_sigma(np.ones(1)) is not None:
        yield band("prediction", _PREDICTION, "95% prediction", interval("pi95"))


def _is_mean(trace: PlotTrace) -> bool:
    return trace.analysis.model.preset == "mean" and trace.analysis.objective.is_ordinary


def guides(trace: PlotTrace) -> Iterator[Layer]:
    analysis, extras = trace.analysis, trace.analysis.workspace.extras
    if extras.mean_line and trace.leads_group:
        mean = analysis.rows.train.sample.mean
        yield LineLayer(pen=_MEAN, label="mean", key=("mean", mean), function=level(mean))
    if extras.true_line and trace.leads_picture and (truth := true_line_on(analysis)):
        yield LineLayer(
            pen=_TRUTH, label="true", key=truth, function=lambda x: truth.intercept + truth.slope * x
        )
    if trace.leads_picture and trace.space.mode == "plain" and trace.shows("identity"):
        yield LineLayer(pen=_IDENTITY, label="y = x", part="identity", key="identity", function=np.asarray)


def pivot(trace: PlotTrace) -> Iterator[Layer]:
    """The centre of the rows, about which your line turns."""
    model, train, viewpoint = trace.analysis.model, trace.analysis.rows.train, trace.viewpoint
    is_line = model.slope and model.constant and trace.space.mode == "plain"
    if is_line and viewpoint.hand_model and viewpoint.marks_pivot and viewpoint.side == "train":
        yield Marks.at(train.means[trace.space.key], train.sample.mean, Pen("+", Style.KEY, marker="+"))


def answers(trace: PlotTrace) -> Iterator[Layer]:
    """Predictions, and readings turned into x. A printed picture makes room for them."""
    analysis, viewpoint, extras = trace.analysis, trace.viewpoint, trace.analysis.workspace.extras
    if not trace.best or analysis.binding.several or viewpoint.side != "train":
        return
    if not (found := answer_places(analysis)):
        return
    if viewpoint.medium != "figure" and len(extras.predict) + len(extras.invert) <= _MOST_RANGES:
        yield from if_ready(lambda: list(_answer_ranges(analysis))) or ()  # a figure has its bands instead
    asked = np.array(extras.predict)
    if trace.hand and len(asked):
        pen = replace(_PREDICTED, style=Style.HAND, ink=YOURS.ink)
        yield Marks(pen=pen, x=asked, y=trace.space.line(trace.hand.curve)(asked))
    x, y = np.array(found).T
    makes_room = len(asked) and viewpoint.medium != "screen"
    reach = (span(asked), span(y[: len(asked)])) if makes_room else (None, None)
    label = "predicted" if len(asked) or extras.invert else "unknowns"
    yield Marks(pen=_PREDICTED, label=label, x=x, y=y, reach=reach, on_top=len(found) <= _MOST_RANGES)


def _answer_ranges(analysis: Analysis) -> Iterator[Marks]:
    """A new reading's 95% range, and that of an x."""
    for x in analysis.workspace.extras.predict:
        yield from _range_marks(predict(analysis, x).fitted.pi95, x, "│┴┬")
    for y in analysis.workspace.extras.invert:
        for each in solutions(analysis, y).found:
            yield from (replace(mark, x=mark.y, y=mark.x) for mark in _range_marks(each.ci95, y, "─├┤"))


def _range_marks(ends: tuple[float | None, float | None] | None, x: float, glyphs: str) -> Iterator[Marks]:
    """Upright. The glyphs are those of its length, its low end and its high end."""
    low, high = ends or (None, None)
    if low is not None and high is not None and np.isfinite([low, high]).all():
        along = np.linspace(low, high, _RANGE_DOTS)
        for glyph, y in zip(glyphs, (along, along[:1], along[-1:]), strict=True):
            yield Marks(pen=Pen(glyph, Style.KEY), x=np.full(len(y), x), y=y, on_top=len(y) == 1)
