"""The scatter with its models: the picture of the Fit and Split views, and of a printed plot."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import numpy as np

from handfit.analysis.cache import KEY_ROWS, Kind, Work, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.plot_space import PlotSpace, plot_space
from handfit.analysis.results.prediction import predict, solutions
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.data import Column
from handfit.fitting import Curve, Fit, bands
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import SERIES_STYLES, Canvas, Glyphs, Style
from handfit.plot.curves import dashed, dotted
from handfit.plot.panel import LegendEntry, Panel
from handfit.plot.points import GROUP_GLYPHS, Cloud, bin_points, error_bars, squares, sticks

T = TypeVar("T")

HAND_LEGEND = ("⠒⠒", "yours", Style.HAND)
BEST_LEGEND = ("⠤ ⠤", "best", Style.BEST)
SAMPLE_LEGEND = ("", "a sample…", Style.WARNING)

_LAYER = Kind("drawing", keep=32)
_MOST_SQUARES = 24


def scene_axes(analysis: Analysis, space: PlotSpace) -> tuple[Axis, Axis]:
    """They depend on the rows and the zoom alone, so they hold still while you nudge."""
    extras, look = analysis.workspace.extras, analysis.workspace.look
    x_limits, log_x = _limits(analysis, space, 0, extras.log_x and not space.levels, look.zoom_x)
    y_limits, log_y = _limits(analysis, space, 1, extras.log_y, look.zoom_y)
    x_clock = space.x.clock if space.x else None
    return (
        Axis(*x_limits, _scale_label(space.x_label, log_x), log_x, x_clock, space.levels),
        Axis(*y_limits, _scale_label(space.y_label, log_y), log_y, space.y.clock),
    )


def _scale_label(label: str, log: bool) -> str:
    return f"{label}, log scale" if log else label


def _colours(analysis: Analysis) -> Column | None:
    name = analysis.workspace.extras.colour
    return analysis.table.find(name) if name else None


def groups_of(analysis: Analysis, subset: Subset) -> Floats | None:
    """Each row's group for colouring. A test file's groups are its own, so it is not coloured."""
    column = _colours(analysis)
    if column is None or column.kind != "text" or subset.table.fingerprint != analysis.table.fingerprint:
        return None
    return column.values[subset.rows]


def group_legend(analysis: Analysis) -> list[LegendEntry]:
    column = _colours(analysis)
    names = list(column.levels[: len(GROUP_GLYPHS) + 1]) if column else []
    if len(names) > len(GROUP_GLYPHS):
        names[len(GROUP_GLYPHS) - 1 :] = ["others"]
    return list(zip(GROUP_GLYPHS, names, SERIES_STYLES, strict=False))


def above_group_key(canvas: Canvas, analysis: Analysis) -> Canvas:
    """Names the colours in the bottom row, if there are any, and returns the room that is left."""
    entries, x = group_legend(analysis), 1
    for glyph, name, style in entries:
        x = canvas.put(x, canvas.height - 1, f"{glyph} {name}", style, canvas.width // len(entries) + 4) + 2
    return canvas.region(0, 0, canvas.width, canvas.height - bool(entries))


class Scene:
    """Draws one subset of the rows. Only your curve and its residuals are drawn afresh on a nudge."""

    def __init__(
        self, panel: Panel, analysis: Analysis, subset: Subset, hand_model: HandModel | None
    ) -> None:
        self.panel, self.analysis, self.subset, self.hand_model = panel, analysis, subset, hand_model
        self.space = plot_space(analysis)
        self.extras = analysis.workspace.extras
        self.curve = if_ready(lambda: hand_model.curve) if hand_model else None
        self.legend: list[LegendEntry] = []

    def draw(self, best: Fit | None, residuals: str = "off") -> None:
        area, plain = self.panel.area, self.space.mode != "predicted"
        cloud = self.cloud(best)
        if self.extras.mean_line:
            self.panel.level(self.analysis.rows.train.sample.mean, Style.GUIDE)
        if self.curve and cloud and residuals != "off":
            self._residuals(self.curve, cloud, residuals)
        self._error_bars()
        if cloud:
            area.overlay(cloud.glyphs, cloud.styles)
        if best and self.extras.bands and self.space.mode == "plain":
            self._bands(best)
        if best and (plain or not self.curve):
            line = self.space.line(best.curve)
            layer = self._still("best", lambda: self.panel.curve(line))
            area.overlay(dashed(layer) if self.hand_model else layer, Style.BEST)
        if self.curve:
            area.overlay(self.panel.curve(self.space.line(self.curve)), Style.HAND)
        if cloud:
            area.overlay(cloud.foreground, cloud.styles)
        if self.space.mode == "plain":
            self._marks(best)
        if self.curve:
            self.legend.append(HAND_LEGEND)
        if best and plain and self.hand_model:
            self.legend.append(BEST_LEGEND)
        if self.extras.mean_line:
            self.legend.append(("╌", "mean", Style.GUIDE))

    def cloud(self, best: Fit | None) -> Cloud | None:
        panel, space, analysis = self.panel, self.space, self.analysis
        curve = self.curve or (best.curve if best else None)

        def binned(subset: Subset) -> Cloud:
            groups = groups_of(analysis, subset) if subset is self.subset else None
            return bin_points(
                *space.points(subset, curve), (panel.x, panel.y), panel.width, panel.height, groups
            )

        key = "points", panel.key, self.extras.colour, space.key
        if space.points_move and self.hand_model and self.curve:
            cloud, final = self.hand_model.over_or_sampled(key, self.subset, binned)
            if not final:
                self.legend.append(SAMPLE_LEGEND)
            return cloud
        if space.points_move:
            return (
                if_ready(lambda: self._still(key, lambda: binned(self.subset), analysis.large))
                if best
                else None
            )
        key_of_rows = key, analysis.rows_key, analysis.name_of(self.subset)
        whole = if_ready(
            lambda: analysis.cache.get(
                _LAYER, key_of_rows, lambda: Work(lambda _: binned(self.subset), analysis.large)
            )
        )
        if whole is None:
            self.legend.append(SAMPLE_LEGEND)
        return whole or binned(self.subset.thinned)

    def _still(self, what: Hashable, make: Callable[[], T], slow: bool = False) -> T:
        """A layer that no nudge moves."""
        key = what, self.analysis.fit_key, self.analysis.name_of(self.subset), self.panel.key, self.space.key
        return self.analysis.cache.get(_LAYER, key, lambda: Work(lambda _: make(), slow))

    def _residuals(self, curve: Curve, cloud: Cloud, shape: str) -> None:
        panel, line = self.panel, self.space.line(curve)
        if shape == "sticks":
            panel.area.overlay(sticks(cloud, panel.y.share(line(panel.column_centres))), Style.RESIDUAL)
            return
        every = -(-len(self.subset.thinned) // _MOST_SQUARES)
        x, y = (values[::every] for values in self.space.points(self.subset.thinned, curve))
        layer = squares(panel.x.share(x), panel.y.share(y), panel.y.share(line(x)), panel.width, panel.height)
        panel.area.overlay(layer, Style.RESIDUAL)
        if len(x) < len(self.subset):
            self.legend.append(("", f"{len(x)} squares", Style.RESIDUAL))

    def _error_bars(self) -> None:
        panel, x, sample = self.panel, self.subset.x, self.subset.sample
        if (sigma := sample.sigma) is None or x is None or len(x) > KEY_ROWS:
            return

        def make() -> Glyphs:
            lows, highs = panel.y.share(sample.y - sigma), panel.y.share(sample.y + sigma)
            return error_bars(panel.x.share(x), lows, highs, panel.width, panel.height)

        panel.area.overlay(self._still("bars", make), Style.DIM)

    def _bands(self, best: Fit) -> None:
        def edge(which: str, end: int) -> Callable[[Floats], Floats]:
            def function(x: Floats) -> Floats:
                interval = getattr(bands(best, self.space.variables(x)), which)
                return np.full(len(x), np.nan) if interval is None else np.asarray(interval[end])

            return function

        def make() -> Glyphs:
            inner, outer = (
                np.maximum(*(self.panel.curve(edge(which, end), arrows=False) for end in (0, 1)))
                for which in ("ci95", "pi95")
            )
            return np.maximum(dotted(inner), dotted(outer, 2))

        self.panel.area.overlay(self._still("bands", make), Style.GUIDE)
        self.legend.append(("⠂", "95% bands", Style.GUIDE))

    def _marks(self, best: Fit | None) -> None:
        panel, analysis, rows = self.panel, self.analysis, self.analysis.rows
        if self.subset is not rows.train:
            return
        if len(rows.excluded) and rows.excluded.x is not None:
            panel.marks(rows.excluded.x, rows.excluded.sample.y, "×", Style.WARNING)
            self.legend.append(("×", "excluded", Style.WARNING))
        if analysis.model.slope and analysis.model.constant:
            panel.mark(rows.train.means[self.space.key], rows.train.sample.mean, "+", Style.KEY)
        if best:
            for x, y in if_ready(lambda: _answers(analysis)) or ():
                panel.mark(x, y, "◉", Style.KEY)


def _answers(analysis: Analysis) -> list[tuple[float, float]]:
    extras = analysis.workspace.extras
    predicted = [(x, y) for x in extras.predict if (y := predict(analysis, x).fitted.y) is not None]
    solved = [solutions(analysis, reading) for reading in extras.invert]
    return predicted + [(each.x, result.level) for result in solved for each in result.found]


def _limits(
    analysis: Analysis, space: PlotSpace, which: int, log: bool, zoom: tuple[float, float] | None
) -> tuple[tuple[float, float], bool]:
    low, high = (space.x_range, space.y_range)[which]
    log = log and high > 0
    if zoom and zoom[0] < zoom[1] and (zoom[0] > 0 or not log):
        return padded(*zoom, log, margin=0), log
    if log and low <= 0:
        low = _least_positive(analysis, space, which, high)
    through_origin = analysis.model.slope and not analysis.model.constant
    if through_origin and not log and 0 < low < high - low:
        low = 0.0
    return padded(low, high, log), log


def _least_positive(analysis: Analysis, space: PlotSpace, which: int, high: float) -> float:
    train = analysis.rows.train
    values = train.sample.y if which else space.horizontal(train, lambda: train.sample.y)
    key = "least positive", analysis.rows_key, space.key, which
    return analysis.measure(key, lambda: float(np.min(values, where=values > 0, initial=high)))
