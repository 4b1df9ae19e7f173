"""The layers that stand for rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from handfit.analysis.cache import KEY_ROWS, Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.results.filtered_rows import filtered_rows
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.results.replicates import replicate_means
from handfit.analysis.results.uncertainty import assumed_bars, flagged_rows
from handfit.analysis.rows.subset import Subset, span
from handfit.arrays import Floats, Mask
from handfit.fitting.objectives.censored import SIDE, is_beyond
from handfit.plot.canvas import Style
from handfit.plot.layers import Layer, Marks, Misses, Pen, Places, PointLayer
from handfit.plot.series import colour_series
from handfit.plot.traces import PlotTrace
from handfit.workspace import Range

ROWS = Pen("•", Style.PLAIN, "#0072b2")
MISSES = Pen("│", Style.RESIDUAL, "#d55e00", weight=0.5)
_BACKGROUND = Pen("⠂", Style.DIM, "#b0b0b0")
_TEST = Pen("○", Style.GUIDE, "#d55e00", is_hollow=True)
_EXCLUDED = Pen("×", Style.NOTE, "grey", "x", weight=1.2)
_BEYOND = {
    -1: ("below a limit", Pen("↓", Style.PLAIN, ROWS.ink, "↓", weight=2)),
    1: ("above a limit", Pen("↑", Style.PLAIN, ROWS.ink, "↑", weight=2)),
}
_FLAGGED = {
    "check": Pen("!", Style.WARNING, "#d55e00", is_hollow=True, weight=2),
    "discounted": Pen("◦", Style.NOTE, "#d55e00", is_hollow=True, weight=2),
}
_MOST_IMPLIED_BARS = 200  # more would be a wall, and the band says as much
_ROOM_FOR_MISSES = 0.25, 0.5, 1, 1.5, 2, 3, 5, 8  # in ranges of y


def rows(trace: PlotTrace) -> Iterator[Layer]:
    """Or the means of replicates. Residuals belong to single rows, so those come back while they show."""
    analysis, viewpoint, subject = trace.analysis, trace.viewpoint, trace.subject
    if trace.points_move and not subject:
        return
    subset, is_as_measured = analysis.rows.on(viewpoint.side), not trace.points_move
    bar = analysis.workspace.extras.replicates if is_as_measured and viewpoint.misses == "off" else "off"
    is_own_table = subset.table.fingerprint == analysis.table.fingerprint  # a test file has other labels
    column, palette = (viewpoint.has_colours and is_own_table and colour_series(analysis)) or (None, ())
    bars, label = _error_bars(trace, subset) if is_as_measured else (None, "")
    x_bars = subset.sample.given.get("x_sigma") if is_as_measured else None

    def read(whole: bool) -> Places:
        if not whole and subset.thinned is not subset:
            return Places(*trace.own_places(subset.thinned))
        members, (x, y) = _drawn_as_points(trace, subset), trace.places(subset)
        codes = np.fmin(column.values[subset.rows], len(palette) - 1) if column else None
        own_bars, own_x_bars, codes = (
            None if each is None else each[members] for each in (bars, x_bars, codes)
        )
        x, y = x[members], y[members]
        if bar != "off" and len(x):
            means = replicate_means(x, y, codes, bar)
            x, y, own_bars, own_x_bars, codes = means.x, means.y, means.bars, None, means.groups
        return Places(x, y, own_bars, own_x_bars, None if codes is None else codes.astype(np.intp))

    label = f"mean ± {bar.upper()}" if bar != "off" else label if viewpoint.medium == "figure" else ""
    count = len(subset) if len(subset) > KEY_ROWS else len(subset.sample.y[_drawn_as_points(trace, subset)])
    fitted = (trace.fit_key, subject and tuple(subject.values.values())) if trace.points_move else None
    points = PointLayer(
        pen=replace(ROWS, glyph="•┴") if label else ROWS,
        label=label,
        series=None if palette else trace.series,
        key=(trace.rows_key, fitted, bar, column and column.name, bars is not None and trace.fit_key),
        read=read,
        count=count,
        noun="row" if bar == "off" else "mean",
        palette=palette,
        moves=trace.points_move and subject is trace.hand and viewpoint.medium == "screen",
    )
    yield points
    if subject and viewpoint.misses != "off" and not trace.is_behind:
        line = trace.space.line(subject.curve)
        reach = _room_for(line(trace.own_places(subset.thinned)[0]), trace.space.y_range)
        yield Misses(pen=MISSES, points=points, function=line, shape=viewpoint.misses, reach=(None, reach))


def _error_bars(trace: PlotTrace, subset: Subset) -> tuple[Floats | None, str]:
    """As they are stated, or as the noise model implies them; and what to call them."""
    if subset.sample.sigma is not None:
        stated = trace.analysis.binding.given.get("sigma")
        return subset.sample.sigma, f"± {stated.name if stated and stated.columns else 'error bar'}"
    is_wanted = trace.best and len(subset) <= _MOST_IMPLIED_BARS
    implied = assumed_bars(trace.analysis, subset) if is_wanted else None
    return implied, "" if implied is None else "± SD of the noise"


def _drawn_as_points(trace: PlotTrace, subset: Subset) -> Mask | slice:
    """Those beyond a limit are arrows instead, unless there are too many to draw them all so."""
    members = trace.space.members(subset)
    if SIDE not in subset.sample.given or subset.thinned is not subset:
        return members
    is_member = np.zeros(len(subset), dtype=bool)
    is_member[members] = True
    return is_member & ~is_beyond(subset.sample)


def rows_beyond_limits(trace: PlotTrace) -> Iterator[Layer]:
    """An arrow at the limit, which points to where the reading is."""
    subset = trace.analysis.rows.on(trace.viewpoint.side)
    if SIDE not in subset.sample.given or (trace.points_move and not trace.subject):
        return
    some = subset.thinned
    sides, (x, y) = some.sample.given[SIDE][trace.space.members(some)], trace.own_places(some)
    arrows = partial(Marks, series=trace.series, are_rows=some is subset, on_top=True)
    for side, (label, pen) in _BEYOND.items():
        if (here := sides == side).any():
            yield arrows(pen=pen, label=label, x=x[here], y=y[here])


def _room_for(fitted: Floats, y_range: Range) -> Range:
    """In a few large steps, so that the axis holds still through most nudges."""
    (low, high), (least, most) = y_range, span(fitted) if np.isfinite(fitted).any() else y_range

    def room(excess: float) -> float:
        steps = (0.03, *_ROOM_FOR_MISSES)  # the first is within the axis's own margin
        return (high - low) * next((each for each in steps if excess <= each * (high - low)), steps[-1])

    return low - room(low - least), high + room(most - high)


def held_back_rows(trace: PlotTrace) -> Iterator[Layer]:
    test, viewpoint = trace.analysis.rows.test, trace.viewpoint
    if test and viewpoint.marks_test_rows and viewpoint.side == "train":
        x, y = trace.own_places(test.thinned)
        is_whole = test.thinned is test
        label = "test rows" if is_whole else "test rows, a sample"
        yield Marks(pen=_TEST, label=label, series=trace.series, x=x, y=y, are_rows=is_whole)


def excluded_rows(trace: PlotTrace) -> Iterator[Layer]:
    if (excluded := trace.analysis.rows.excluded) and trace.viewpoint.side == "train":
        x, y = trace.own_places(excluded)
        yield Marks(pen=_EXCLUDED, label="excluded", x=x, y=y, are_rows=True)


def flagged(trace: PlotTrace) -> Iterator[Layer]:
    """A figure keeps to the rows that a robust fit discounted. What a check names is for the analyst."""
    analysis, viewpoint = trace.analysis, trace.viewpoint
    is_wanted = analysis.objective.discounts_rows or (trace.best and viewpoint.medium != "figure")
    if is_wanted and viewpoint.side == "train" and (found := flagged_rows(analysis)):
        x, y = trace.own_places(found[0])
        yield Marks(pen=_FLAGGED[found[1]], label=found[1], x=x, y=y, on_top=True)


def filtered(trace: PlotTrace) -> Iterator[Layer]:
    space = trace.space
    is_wanted = trace.leads_group and trace.shows("filtered") and not space.points_move
    if is_wanted and (found := filtered_rows(trace.analysis)):
        x_range = found.ranges[space.key] if space.key in trace.analysis.model.variables else None
        yield PointLayer(
            pen=_BACKGROUND,
            label="not fitted",
            part="filtered",
            key=("filtered", trace.rows_key),
            reach=(x_range, found.y_range),
            read=lambda whole: Places(*space.points(found if whole else found.thinned, None)),
            count=len(found),
            is_background=True,
        )


@cached("drawing", "all_fits_key", "workspace.look.predictor", keep=2)
def crowd(analysis: Analysis) -> Work[PointLayer]:
    """The rows of more groups than can be told apart, as the background of the selected one."""
    fits = analysis.fit.groups if plot_space(analysis).points_move else {}
    groups = [
        (plot_space(analysis.of_group(name)), own.train, fits[name].curve if name in fits else None)
        for name, own in analysis.all_rows.items()
    ]

    def read(whole: bool) -> Places:
        some = groups if whole else groups[:: 1 + len(groups) // 20]
        found = [space.points(train if whole else train.thinned, curve) for space, train, curve in some]
        x, y = map(np.concatenate, zip(*found, strict=True))
        return Places(x, y)

    return done(
        PointLayer(
            pen=_BACKGROUND,
            label=f"{len(analysis.groups) - 1:,} others",
            key=("crowd", analysis.all_fits_key, analysis.workspace.look.predictor),
            read=read,
            count=sum(len(train) for _, train, _ in groups),
            is_background=True,
        )
    )
