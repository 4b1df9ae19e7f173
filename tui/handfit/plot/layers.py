"""What a picture is made of. The terminal (scene.py) and matplotlib (report/figure/) draw the same layers."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from string import ascii_lowercase
from textwrap import wrap
from typing import Literal, Self, TypeVar

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.plot.axis import Axis
from handfit.plot.canvas import RAMP_STYLES, SERIES_STYLES
from handfit.plot.curves import Function
from handfit.plot.points import SHAPES
from handfit.workspace import PicturePart, Range

MissShape = Literal["off", "sticks", "squares"]
Edges = Callable[[Floats], tuple[Floats, Floats]]  # the low and the high one at each x
L = TypeVar("L", bound="Layer")

_NUMERALS = f"123456789{ascii_lowercase}"


@dataclass(frozen=True)
class Pen:
    """How a layer looks in the terminal, and then in a figure."""

    glyph: str  # of a mark; for any other layer, its sample in the legend
    style: int
    ink: str = "black"
    marker: str = "o"  # matplotlib's
    is_hollow: bool = False
    dashes: str = "-"
    weight: float = 1.0  # against that of the fitted curve or of a row. A line of 1 is heavy in the terminal

    @classmethod
    def thin(cls, style: int, ink: str = "grey", dashes: str = "-") -> Self:
        return cls("⠒⠒", style, ink, dashes=dashes, weight=0.7)


@dataclass(frozen=True)
class PlotSeries:
    """Rows and curves that have a colour and a shape of their own: a group, a condition or a label."""

    name: str
    number: int
    shade: float | None = None  # from 0 to 1, where the series have an order
    title: str = ""  # of the column, where the name is only a number
    is_selected: bool = False

    @property
    def style(self) -> int:
        if self.shade is None:
            return SERIES_STYLES[self.number % len(SERIES_STYLES)]
        return RAMP_STYLES[round(self.shade * (len(RAMP_STYLES) - 1))]

    @property
    def shape(self) -> str:
        return SHAPES[self.number] if self.number < len(SHAPES) else _NUMERALS[self.number % len(_NUMERALS)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    pen: Pen
    label: str = ""  # for the legend, which lists each once
    part: PicturePart | None = None  # that shows or hides it
    series: PlotSeries | None = None  # whose colour it takes, in place of the pen's
    is_background: bool = False  # so it gives way to the points
    key: Hashable = None  # all that it depends on. With None, the terminal draws it afresh in every frame
    reach: tuple[Range | None, Range | None] = (None, None)  # of x and of y, that the axes widen to hold

    @property
    def style(self) -> int:
        return self.series.style if self.series else self.pen.style


@dataclass(frozen=True, eq=False)
class Places:
    x: Floats
    y: Floats
    bars: Floats | None = None
    x_bars: Floats | None = None
    codes: Ints | None = None  # into the layer's `palette`


@dataclass(frozen=True, eq=False, kw_only=True)
class PointLayer(Layer):
    """Any number of rows. `read` touches no cache, and gives a sample of them if its argument is False."""

    read: Callable[[bool], Places]
    count: int
    noun: str = "row"
    palette: tuple[PlotSeries, ...] = ()  # where each row has its own series
    moves: bool = False  # with every nudge


@dataclass(frozen=True, eq=False, kw_only=True)
class Marks(Layer):
    """A few places, each with the pen's glyph."""

    x: Floats
    y: Floats
    are_rows: bool = False  # so that those off the axes are counted
    on_top: bool = False  # for points that are drawn already, and are to look different

    @classmethod
    def at(cls, x: float, y: float, pen: Pen, label: str = "") -> Self:
        return cls(pen=pen, label=label, x=np.array([x]), y=np.array([y]))


@dataclass(frozen=True, eq=False, kw_only=True)
class LineLayer(Layer):
    function: Function
    is_unbroken: bool = False  # so that no pole is looked for, which would take many more values
    span: Range | None = None  # of x; None runs across the plot

    @property
    def is_leading(self) -> bool:
        return self.pen.weight >= 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Band(Layer):
    edges: Edges
    span: Range | None = None

    @property
    def is_filled(self) -> bool:
        return self.part == "band"


@dataclass(frozen=True, eq=False, kw_only=True)
class Misses(Layer):
    """A stick or a square from each point to a curve."""

    points: PointLayer
    function: Function
    shape: MissShape


@dataclass(frozen=True, eq=False, kw_only=True)
class Caption(Layer):
    """Text that is set wherever there is room."""

    lines: tuple[str, ...]

    def in_rows(self, width: int) -> list[str]:
        """Its lines side by side, where a plot has no room for them one under another."""
        rows = [self.lines[0]]
        for line in self.lines[1:]:
            joined = rows[-1] + (" " if rows[-1].endswith(":") else "; ") + line
            rows[-1:] = [joined] if len(joined) <= width else [rows[-1], f"  {line}"]
        return [part for row in rows for part in wrap(row, max(width, 8), subsequent_indent="  ")]


@dataclass(frozen=True, eq=False)
class Picture:
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]  # from the back to the front, within each kind
    has_legend: bool = True
    title: str = ""

    def adding(self, *layers: Layer) -> Self:
        return replace(self, layers=(*self.layers, *layers))

    def each_of(self, kind: type[L]) -> list[L]:
        return [each for each in self.layers if isinstance(each, kind)]

    def relabelled(self, labels: Mapping[str, str]) -> Self:
        layers = (replace(each, label=labels.get(each.label, each.label)) for each in self.layers)
        return replace(self, layers=tuple(layers))

    @property
    def points(self) -> list[PointLayer]:
        """Those in the foreground."""
        return [each for each in self.each_of(PointLayer) if not each.is_background]

    @property
    def series(self) -> list[PlotSeries]:
        found = {series for each in self.points for series in (each.series, *each.palette) if series}
        return sorted(found, key=lambda series: series.number)

    @property
    def labelled(self) -> list[Layer]:
        """A layer for each label, the leading curve's first."""
        found = {each.label: each for each in self.layers if each.label}.values()
        return sorted(found, key=lambda each: not (isinstance(each, LineLayer) and each.is_leading))
