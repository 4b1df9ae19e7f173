"""The scatter of all groups. The selected one has the residuals, the bands and the best fit beside yours."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from handfit.analysis.cache import KEY_ROWS, Kind, Work, if_ready
from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import hand_values
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.results.replicates import replicate_means
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.fitting import Curve, GroupFit
from handfit.plot.canvas import SERIES_STYLES, Canvas, Glyphs, Style, Styles, braille, glyphs_of
from handfit.plot.curves import dash_columns, dashed
from handfit.plot.overlays import error_bars
from handfit.plot.panel import LegendEntry, Panel
from handfit.plot.points import GROUP_GLYPHS, Cloud
from handfit.plot.scene import BEST_LEGEND, HAND_LEGEND, TEST_LEGEND, Marked, Scene

MOST_LOOKS = 6  # of more groups, only the selected one is in colour
_MOST_CURVES = 16
_MOST_GLYPHS = 120  # rows; more are drawn as dots, which lie closer to their places
_PILED_GLYPHS = "●▲▣❖▼█"

_LAYER = Kind("drawing", keep=64)


def scene_of(
    analysis: Analysis, *, hand_model: HandModel | None, best: GroupFit | None, residuals: str
) -> Scene:
    """Of the training rows."""
    kind = GroupScene if analysis.is_grouped else Scene
    return kind(analysis, analysis.rows.train, hand_model=hand_model, best=best, residuals=residuals)


def look_of_group(analysis: Analysis, name: str) -> int:
    return analysis.groups.index(name) if len(analysis.groups) <= MOST_LOOKS else 0


class _GroupCloud(Cloud):
    """Dots would be lost on a curve of their own colour, so few points get their group's glyph."""

    def look_on(self, canvas: Canvas) -> tuple[Glyphs, Styles]:
        if canvas.seven_bit or self.count + self.outside > _MOST_GLYPHS:
            return super().look_on(canvas)
        single, piled = (glyphs_of(each)[self._cell_groups] for each in (GROUP_GLYPHS, _PILED_GLYPHS))
        return np.where(self.in_cell > 1, piled, single) * (self.in_cell > 0), self._styles


class GroupScene(Scene):
    """With no hand model it is a printed plot, in which no group is the selected one."""

    @property
    def _is_crowd(self) -> bool:
        return len(self.analysis.groups) > MOST_LOOKS

    @property
    def _groups(self) -> Floats | None:
        return np.full(len(self.subset), float(look_of_group(self.analysis, self.analysis.group.name)))

    def add_test_rows(self) -> None:
        for index, (name, rows) in enumerate(self.analysis.all_rows.items()):
            if rows.test:
                look = TEST_LEGEND if not index else (TEST_LEGEND[0], "", TEST_LEGEND[2])
                self.marked.append(Marked(*self._points(name, rows.test), look, are_rows=True))

    def legend(self, canvas: Canvas) -> list[LegendEntry]:
        analysis, selected = self.analysis, self.analysis.group.name
        entries = [each for each in super().legend(canvas) if each[2] < Style.SERIES and each != HAND_LEGEND]
        if not self._shows_best:
            entries = [each for each in entries if each != BEST_LEGEND]
        rows = sum(len(each.train) for each in analysis.all_rows.values())
        as_dots = canvas.colour and not canvas.seven_bit and (self._is_crowd or rows > _MOST_GLYPHS)
        glyphs = "⠶" * MOST_LOOKS if as_dots else GROUP_GLYPHS
        if self._is_crowd:
            return [
                *entries,
                ("⠂", f"{len(analysis.groups) - 1:,} others", Style.DIM),
                (glyphs[0], selected, SERIES_STYLES[0]),
            ]
        for glyph, group, style in zip(glyphs, analysis.groups, SERIES_STYLES, strict=False):
            entries.append(
                (f"▸{glyph}" if group.name == selected and self.hand_model else glyph, group.name, style)
            )
        return entries

    @property
    def _shows_best(self) -> bool:
        hand_model = self.hand_model
        return bool(
            self.best
            and hand_model
            and self.space.mode != "predicted"
            and not if_ready(lambda: hand_model.is_best)
        )

    def _scattered(self, panel: Panel, own: Cloud) -> Cloud:
        analysis = self.analysis
        crowd = self._cloud_of(panel, {name: rows.train for name, rows in analysis.all_rows.items()})
        if not self._is_crowd:
            return crowd
        panel.area.overlay(braille(crowd.on_dot > 0) * (panel.area.glyphs == ord(" ")), Style.DIM)
        return replace(own, outside=crowd.outside)

    def _cloud_of(self, panel: Panel, subsets: dict[str, Subset]) -> Cloud:
        analysis, bar = self.analysis, self.extras.replicates
        most = KEY_ROWS // len(subsets) + 1  # of points that move with every key

        def make() -> Cloud:
            xs, ys, codes = [], [], []
            for name, subset in subsets.items():
                x, y = self._points(
                    name,
                    subset.take(slice(None, None, 1 + len(subset) // most))
                    if self.space.points_move
                    else subset,
                )
                if self._has_means and bar != "off":
                    means = replicate_means(x, y, None, bar)
                    x, y = means.x, means.y
                xs.append(x)
                ys.append(y)
                codes.append(np.full(len(x), float(look_of_group(analysis, name))))
            cloud = panel.bin(np.concatenate(xs), np.concatenate(ys), np.concatenate(codes))
            return _GroupCloud(cloud.on_dot, cloud.groups, cloud.outside)

        if self.space.points_move:
            return make()
        key = "points", analysis.all_rows_key, self._has_means and bar, self.space.key, panel.key
        return analysis.cache.get(_LAYER, key, lambda: Work(lambda _: make()))

    def _points(self, name: str, subset: Subset) -> tuple[Floats, Floats]:
        if not self.space.points_move:
            return self.space.points(subset, None)
        return plot_space(self.analysis.of_group(name)).points(subset, self._curve_of(name)[0])

    def _curve_of(self, name: str) -> tuple[Curve | None, object]:
        """Yours, or in a printed plot the best; and what it depends on."""
        fit = if_ready(lambda: self.analysis.fit.groups.get(name))
        if fit is None or self.hand_model is None:
            return fit.curve if fit else None, None
        values = if_ready(lambda: hand_values(self.analysis)[name]) or fit.values
        return partial(fit.curve, values=values), tuple(values.values())

    def _draw_curves(self, panel: Panel) -> None:
        analysis, selected = self.analysis, self.analysis.group.name
        for line in self.lines:
            panel.stroke(self._still_curve(panel, line.key, line.function), line.style)
        others = [name for name in analysis.all_rows if name != selected]
        for name in others if len(others) < _MOST_CURVES else []:
            style = Style.DIM if self._is_crowd else SERIES_STYLES[look_of_group(analysis, name)]
            if not self._is_crowd:
                self._draw_bars_of(panel, name)
            curve, values = self._curve_of(name)
            if curve:
                draw = partial(panel.curve, plot_space(analysis.of_group(name)).line(curve), arrows=False)
                panel.stroke(self._layer(panel, (name, values), draw), style)
        if self.subject:
            panel.stroke(
                panel.curve(self.space.line(self.subject)), SERIES_STYLES[look_of_group(analysis, selected)]
            )
        if self.best and self._shows_best:
            layer = self._still_curve(panel, "best", self.space.line(self.best.curve))
            panel.stroke(dashed(layer), Style.BEST, restyle=dash_columns(panel.width))

    def _draw_bars_of(self, panel: Panel, name: str) -> None:
        train, bar = self.analysis.all_rows[name].train, self.extras.replicates
        if (
            train.x is None
            or len(train) > KEY_ROWS
            or not (self._has_means or train.sample.sigma is not None)
        ):
            return

        def make() -> Glyphs:
            assert train.x is not None
            x, y, bars = train.x, train.sample.y, train.sample.sigma
            if self._has_means and bar != "off":
                means = replicate_means(x, y, None, bar)
                x, y, bars = means.x, means.y, means.bars
            assert bars is not None
            return error_bars(
                panel.x.share(x), panel.y.share(y - bars), panel.y.share(y + bars), panel.width, panel.height
            )

        panel.stroke(self._layer(panel, (name, "bars", self._has_means and bar), make), Style.DIM)

    def _layer(self, panel: Panel, what: object, make: Callable[[], Glyphs]) -> Glyphs:
        key = what, self.analysis.all_fits_key, self.space.key, panel.key
        return self.analysis.cache.get(_LAYER, key, lambda: Work(lambda _: make()))
