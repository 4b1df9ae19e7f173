"""The scatter with its models: the picture of the Fit, Split and Models views, and of a printed plot."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from handfit.analysis.cache import KEY_ROWS, Kind, Work, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.components import ComponentCurve, component_curves
from handfit.analysis.results.experiment import true_line_on
from handfit.analysis.results.findings import own_curve
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.results.prediction import hand_prediction
from handfit.analysis.results.replicates import Means, replicate_means
from handfit.analysis.results.uncertainty import assumed_bars, flagged_rows
from handfit.analysis.results.unknowns import answer_places
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.fitting import Curve, GroupFit
from handfit.plot.canvas import Canvas, Glyphs, Style
from handfit.plot.curves import Function, dash_columns, dashed, dotted
from handfit.plot.fit_layers import ALL_SQUARES, band_layers, draw_squares
from handfit.plot.overlays import error_bars, sideways_bars, sticks
from handfit.plot.panel import LegendEntry, Panel
from handfit.plot.points import Cloud
from handfit.plot.scales import group_legend, groups_of, scene_axes
from handfit.text import counted

T = TypeVar("T")

HAND_LEGEND = ("⠒⠒", "yours", Style.HAND)
BEST_LEGEND = ("⠤ ⠤", "best", Style.BEST)
TEST_LEGEND = ("○", "test", Style.GUIDE)
FLAGGED_LEGENDS = {"check": ("!", "check", Style.WARNING), "discounted": ("◦", "discounted", Style.NOTE)}
SAMPLE_NOTE = "a sample…"

_LAYER = Kind("drawing", keep=64)


@dataclass(frozen=True)
class Line:
    """A curve besides yours and the best. It is drawn once for each `key`."""

    key: Hashable
    function: Function
    style: int
    legend: LegendEntry | None = None


@dataclass(frozen=True, eq=False)
class Marked:
    """Places that get a glyph of their own."""

    x: Floats
    y: Floats
    look: LegendEntry  # with no meaning, it stays out of the legend
    are_rows: bool = False  # so that those off the axes are counted
    on_top: bool = False  # for points that are drawn already, and are to look different


class Scene:
    """Draws one subset of the rows. Only your curve and its residuals are drawn afresh on a nudge.

    To show more, add to `lines` or `marked` before `draw`.
    """

    def __init__(
        self,
        analysis: Analysis,
        subset: Subset,
        *,
        hand_model: HandModel | None = None,
        best: GroupFit | None = None,
        residuals: str = "off",
    ) -> None:
        self.analysis, self.subset, self.hand_model, self.best = analysis, subset, hand_model, best
        self.space, self.extras = plot_space(analysis), analysis.workspace.extras
        self.axes = scene_axes(analysis, self.space)
        self.hand_curve = if_ready(lambda: hand_model.curve) if hand_model else None
        # Whose residuals are drawn, and whom the points follow where there are several predictors.
        self.subject: Curve | None = self.hand_curve or (best.curve if best else None)
        self.residuals = residuals
        self.keys_elsewhere = False  # whether a table beside the plot shows the looks of yours and the best
        self.show_groups = True
        self.lines: list[Line] = []
        self.marked: list[Marked] = []
        if self.extras.mean_line:
            mean = analysis.rows.train.sample.mean
            legend = "⠒⠒", "mean", Style.DIM
            self.lines.append(Line(("mean", mean), lambda x: np.full(len(x), mean), Style.DIM, legend))
        if self.extras.true_line and (truth := true_line_on(analysis)):
            legend = "⠒⠒", "true", Style.GUIDE
            self.lines.append(Line("true", lambda x: truth.intercept + truth.slope * x, Style.GUIDE, legend))
        if subset is analysis.rows.train:
            self._add_marks()

    def add_test_rows(self) -> None:
        if test := self.analysis.rows.test:
            is_whole = test.thinned is test
            look = TEST_LEGEND if is_whole else (TEST_LEGEND[0], "test, a sample", TEST_LEGEND[2])
            self.marked.append(
                Marked(*self.space.points(test.thinned, self.subject), look, are_rows=is_whole)
            )

    def legend(self, canvas: Canvas) -> list[LegendEntry]:
        entries: list[LegendEntry] = []
        if self.hand_model and not self.keys_elsewhere:
            entries.append(HAND_LEGEND)
            if self.best and self.space.mode != "predicted":
                entries.append(BEST_LEGEND)
        if self._components:
            entries.append(("⠒⠒" if canvas.colour else "⠂⠂", "components", Style.COMPONENT))
        if self._has_bands:
            entries.append(("⢕", "95% bands", Style.BAND))
        if self._has_means:
            entries.append(("⢺⡂", f"mean ± {self.extras.replicates.upper()}", Style.PLAIN))
        entries += [line.legend for line in self.lines if line.legend]
        entries += [each.look for each in self.marked if each.look[1]]
        return entries + group_legend(self.analysis, canvas) if self.show_groups else entries

    def draw(
        self, canvas: Canvas, *, title: str = "", legend: bool = True, name_x: bool = True, margin: int = 0
    ) -> Panel:
        x, y = self.axes
        panel = Panel(
            canvas,
            x if name_x else replace(x, label=""),
            y,
            title=title,
            legend=self.legend(canvas) if legend else (),
            margin=margin,
        )
        means = if_ready(self._means) if self._has_means else None
        cloud = self._cloud(panel, means)
        if self.best and self._has_bands:
            inside, edges = self._still(panel, "bands", partial(band_layers, panel, self.space, self.best))
            panel.shade(inside, Style.BAND)
            panel.stroke(edges, Style.BAND)
        self._draw_error_bars(panel, means)
        if self.subject and cloud and self.residuals == "sticks":
            layer = sticks(cloud, panel.y.share(self.space.line(self.subject)(panel.dot_columns)))
            panel.stroke(layer, Style.RESIDUAL)
        elif self.subject and self.residuals == "squares":
            draw_squares(panel, self.space, self.subset, self.subject)
        self._draw_curves(panel)
        outside = 0
        if cloud:
            cloud = self._scattered(panel, cloud)
            panel.scatter(cloud, faint=self.residuals == "squares" and len(self.subset) > ALL_SQUARES)
            outside = cloud.outside
        for each in self.marked:
            missed = panel.marks(each.x, each.y, each.look[0], each.look[2], on_top=each.on_top)
            outside += missed if each.are_rows else 0
        if outside:
            panel.note(f"{counted(outside, 'mean' if means else 'row')} off the axes")
        elif cloud and cloud.piled_up > max(cloud.count / 2, 10) and not self.space.levels:
            panel.note(f"{cloud.piled_up:,} in one spot{self._way_to_spread}")
        return panel

    @property
    def _groups(self) -> Floats | None:
        return groups_of(self.analysis, self.subset) if self.show_groups else None

    @property
    def _components(self) -> list[ComponentCurve]:
        """Of your curve, so that they move with it; else of the best."""
        values = (
            self.hand_model.values if self.hand_model and self.hand_curve else self.best and self.best.values
        )
        return component_curves(self.analysis.model, values) if values and self.space.mode == "plain" else []

    @property
    def _has_bands(self) -> bool:
        return self.best is not None and "band" in self.extras.show and self.space.mode == "plain"

    @property
    def _has_means(self) -> bool:
        """Residuals belong to single rows, so the rows come back while those are shown."""
        return self.extras.replicates != "off" and self.space.mode == "plain" and self.residuals == "off"

    @property
    def _way_to_spread(self) -> str:
        ranges = self.space.x_range, self.space.y_range
        skewed = [
            not axis.log and 0 <= 100 * low < high
            for axis, (low, high) in zip(self.axes, ranges, strict=True)
        ]
        return ": try log axes" if any(skewed) else ""

    def _means(self) -> Means:
        bar, subset = self.extras.replicates, self.subset
        assert bar != "off"
        key = (
            "means",
            self.analysis.rows_key,
            self.analysis.rows.side_of(subset),
            self.extras.colour,
            self.show_groups,
            bar,
        )
        return self.analysis.measure(
            key, lambda: replicate_means(*self.space.points(subset, None), self._groups, bar)
        )

    def _cloud(self, panel: Panel, means: Means | None) -> Cloud | None:
        space, analysis, curve = self.space, self.analysis, self.subject
        key = "points", self.show_groups, self.extras.colour, space.key, panel.key
        if means:
            key_of_means = key, self.extras.replicates
            return self._still(panel, key_of_means, lambda: panel.bin(means.x, means.y, means.groups))

        def binned(subset: Subset) -> Cloud:
            groups = self._groups if subset is self.subset else None
            return panel.bin(*space.points(subset, curve), groups)

        if space.points_move and self.hand_model and self.hand_curve:
            cloud, final = self.hand_model.over_or_sampled(key, self.subset, binned)
        elif space.points_move:
            if curve is None:
                return None
            return if_ready(lambda: self._still(panel, key, lambda: binned(self.subset), analysis.large))
        else:
            work = Work(lambda _: binned(self.subset), analysis.large)
            key_of_rows = key, analysis.rows_key, analysis.rows.side_of(self.subset)
            whole = if_ready(lambda: analysis.cache.get(_LAYER, key_of_rows, lambda: work))
            cloud, final = whole or binned(self.subset.thinned), whole is not None
        if not final:
            panel.note(SAMPLE_NOTE)
        return cloud

    def _scattered(self, panel: Panel, own: Cloud) -> Cloud:
        """All the points to draw, given those of the subset."""
        return own

    def _still(self, panel: Panel, what: Hashable, make: Callable[[], T], slow: bool = False) -> T:
        """A layer that no nudge moves."""
        key = what, self.analysis.fit_key, self.analysis.rows.side_of(self.subset), panel.key, self.space.key
        return self.analysis.cache.get(_LAYER, key, lambda: Work(lambda _: make(), slow))

    def _still_curve(self, panel: Panel, key: Hashable, function: Function) -> Glyphs:
        return self._still(panel, key, lambda: panel.curve(function))

    def _draw_curves(self, panel: Panel) -> None:
        for each in self._components:
            layer = self._still_curve(panel, ("component", each.key), self.space.line(each))
            panel.stroke(layer if panel.area.colour else dotted(layer), Style.COMPONENT)
        for line in self.lines:
            panel.stroke(self._still_curve(panel, line.key, line.function), line.style)
        if self.hand_curve:
            panel.stroke(panel.curve(self.space.line(self.hand_curve)), Style.HAND)
        if self.best and (self.space.mode != "predicted" or not self.hand_curve):
            layer = self._still_curve(panel, "best", self.space.line(self.best.curve))
            if self.hand_model:  # where the two share cells, they take turns at the colour
                panel.stroke(dashed(layer), Style.BEST, restyle=dash_columns(panel.width))
            else:
                panel.stroke(layer, Style.BEST)

    def _draw_error_bars(self, panel: Panel, means: Means | None) -> None:
        sample = self.subset.sample
        x, y = (means.x, means.y) if means else (self.subset.x, sample.y)
        if x is None or len(x) > KEY_ROWS:
            return
        assumed = ("assumed bars", if_ready(lambda: self.analysis.best) is None)
        bars = (
            means.bars
            if means
            else self._still(panel, assumed, lambda: assumed_bars(self.analysis, self.subset))
        )
        if bars is None:
            return

        def make() -> Glyphs:
            across, lows, highs = panel.x.share(x), panel.y.share(y - bars), panel.y.share(y + bars)
            some = np.arange(len(x))
            # Implied bars side by side would be a wall.
            if not means and sample.sigma is None and len(x) > panel.width / 2:
                some = np.unique(np.floor(across * panel.width / 4), return_index=True)[1]
            layer = error_bars(across[some], lows[some], highs[some], panel.width, panel.height)
            if not means and (sideways := sample.given.get("x_sigma")) is not None:
                ends = panel.x.share(x - sideways), panel.x.share(x + sideways)
                layer |= sideways_bars(panel.y.share(y), *ends, panel.width, panel.height)
            return layer

        key = "bars", self.extras.colour, self.show_groups, self.extras.replicates if means else ""
        panel.stroke(self._still(panel, key, make), Style.DIM)

    def _add_marks(self) -> None:
        analysis, rows = self.analysis, self.analysis.rows
        if len(rows.excluded):
            look = "×", "excluded", Style.NOTE
            self.marked.append(Marked(*self.space.points(rows.excluded, self.subject), look, are_rows=True))
        if (self.best or analysis.objective.learns_scale) and (flagged := flagged_rows(analysis)):
            places = self.space.points(flagged[0], self.subject)
            self.marked.append(Marked(*places, FLAGGED_LEGENDS[flagged[1]], on_top=True))
        if self.space.mode != "plain":
            return
        if analysis.model.slope and analysis.model.constant and self.hand_model:
            centre = np.array([[rows.train.means[self.space.key]], [rows.train.sample.mean]])
            self.marked.append(Marked(centre[0], centre[1], ("+", "", Style.KEY)))
        if self.best and (answers := if_ready(lambda: answer_places(analysis))):
            x, y = np.array(answers).T
            self.marked.append(Marked(x, y, ("◉", "predicted", Style.KEY)))
            if self.hand_model and (own := if_ready(lambda: own_curve(analysis))):
                levels = [if_ready(partial(hand_prediction, own, each)) for each in self.extras.predict]
                places = np.array(self.extras.predict), np.array(levels, dtype=float)
                self.marked.insert(-1, Marked(*places, ("◉", "", Style.HAND)))
