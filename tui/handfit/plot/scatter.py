"""Layers of points on a panel. Binning them is the slow part of a picture, so it is cached."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from handfit.analysis.cache import CHANGE_ROWS, KEY_ROWS, Cache, Work, cached, if_ready
from handfit.plot.canvas import Canvas, Glyphs
from handfit.plot.layers import Places, PointLayer
from handfit.plot.overlays import error_bars, sideways_bars
from handfit.plot.panel import Panel
from handfit.plot.points import FEW_ROWS, Cloud, bin_points

_SPARSER = 6  # every point of a moving stand-in costs bytes on the link


@dataclass(frozen=True, eq=False)
class Scattered:
    cloud: Cloud
    bars: list[Glyphs]
    is_sample: bool = False  # that stands in until a worker has binned all the rows


@dataclass(frozen=True, eq=False)
class Scatter:
    layers: Sequence[PointLayer]
    panel: Panel
    cache: Cache
    is_round: bool | None = None  # to match another plot

    def binned(self) -> Scattered:
        moves = any(each.moves for each in self.layers)
        return if_ready(self._moving if moves else self._still) or self._bin(whole=False)

    @property
    def key(self) -> Hashable:
        own = [(each.key, each.style) for each in self.layers]
        return *own, self.panel.key, self.panel.area.shape, self.is_round

    @cached("drawing", "key", keep=32)
    def _still(self) -> Work[Scattered]:
        return Work(lambda _: self._bin(), slow=sum(each.count for each in self.layers) > CHANGE_ROWS)

    @cached("drawing", "key", keep=3, follows_keys=True)
    def _moving(self) -> Work[Scattered]:
        return Work(lambda _: self._bin(), slow=sum(each.count for each in self.layers) > KEY_ROWS)

    def _bin(self, whole: bool = True) -> Scattered:
        panel, layers = self.panel, self.layers
        series = list(layers[0].palette) or [each.series for each in layers if each.series]
        binned, bars = [], []
        for index, layer in enumerate(layers):
            places = layer.read(whole)
            some = slice(None, None, _SPARSER if layer.moves and not whole else 1)
            codes = index if places.codes is None else places.codes[some]
            binned.append((places.x[some], places.y[some], codes))
            bars += _bars(panel, places)
        looks = [(each.shape, each.style) for each in series] if len(series) >= len(layers) else []
        cloud = bin_points(binned, (panel.x, panel.y), panel.width, panel.height, looks)
        is_round = self.is_round if whole else False
        cloud = replace(cloud, has_shapes=has_shapes(panel.area, layers), must_be_round=is_round)
        return Scattered(cloud, bars, not whole)


def has_shapes(canvas: Canvas, points: Sequence[PointLayer]) -> bool:
    """Whether series differ in shape too. In a crowd that would hide the curves, so colour has to do."""
    if len(points) == 1 and not points[0].palette:
        return False
    rows = sum(each.count for each in points if each.noun == "row")
    return canvas.seven_bit or not canvas.colour or rows <= FEW_ROWS


def _bars(panel: Panel, places: Places) -> list[Glyphs]:
    """Side by side they would be a wall, so of many only some are drawn."""
    if len(places.x) > KEY_ROWS or (places.bars is None and places.x_bars is None):
        return []
    across, size = panel.x.share(places.x), (panel.width, panel.height)
    some = np.arange(len(across))
    if len(some) > panel.width:
        some = np.unique(np.floor(across * panel.width / 3), return_index=True)[1]
    x, y, found = places.x[some], places.y[some], []
    if places.x_bars is not None:
        ends = panel.x.share(x - places.x_bars[some]), panel.x.share(x + places.x_bars[some])
        found.append(sideways_bars(panel.y.share(y), *ends, *size))
    if places.bars is not None:
        ends = panel.y.share(y - places.bars[some]), panel.y.share(y + places.bars[some])
        found.append(error_bars(across[some], *ends, *size))
    return found
