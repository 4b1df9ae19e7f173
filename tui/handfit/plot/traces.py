"""What a picture is asked to hold, and the traces that its layers are made from."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from handfit.analysis.cache import Key
from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.plot_space import PlotSpace, plot_space
from handfit.analysis.rows.selection import Side
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats
from handfit.fitting import Curve, GroupFit
from handfit.model import Values
from handfit.plot.layers import MissShape, PlotSeries
from handfit.plot.series import group_series
from handfit.remedies import remedy
from handfit.workspace import PicturePart

Medium = Literal["screen", "text", "figure"]

PARTS: tuple[PicturePart, ...] = get_args(PicturePart)
_USUAL_PARTS: tuple[PicturePart, ...] = ("legend", "parts")
_MOST_PREDICTION_BANDS = 4  # on one plot; more would hide the curves
_ALIKE = 0.6  # of their joint range, that two measurements of one thing have in common


@dataclass(frozen=True, kw_only=True)
class Viewpoint:
    medium: Medium = "screen"
    hand_model: HandModel | None = None  # on the screen, the curve that the keys move
    shows_best: bool = True
    side: Side = "train"  # whose rows are the points
    marks_test_rows: bool = False
    marks_pivot: bool = True
    is_alone: bool = False  # only the group that is looked at
    is_sketch: bool = False  # only rows and curves
    has_colours: bool = True  # for series; a view may need them for something else
    misses: MissShape = "off"
    residuals_by: Literal["", "x", "fitted"] = ""  # if given, the points are residuals


def shows(analysis: Analysis, part: PicturePart, medium: Medium) -> bool:
    """A figure has more by default than the screen, where a newcomer starts from a line and its points."""
    extras = analysis.workspace.extras
    if part in extras.show or part in extras.hide:
        return part in extras.show
    if part in _USUAL_PARTS or medium != "figure":
        return part in _USUAL_PARTS
    if part == "residuals":
        return analysis.model.preset != "mean"  # they would be the same picture again
    if part == "prediction":
        overlaid = 0 if extras.panels else len(group_series(analysis))
        return max(overlaid, len(plot_space(analysis).conditions)) <= _MOST_PREDICTION_BANDS
    return part == "band" or (part == "identity" and _compares_methods(analysis))


def obstacle_to(analysis: Analysis, part: PicturePart) -> str:
    """Why this picture cannot have the part; "" if it can."""
    if part in ("band", "prediction", "filtered", "identity") and plot_space(analysis).points_move:
        return "It needs y against one predictor."
    if part == "filtered" and not analysis.setup.where:
        return f"There is no filter. {remedy('where')} sets one."
    return ""


def _compares_methods(analysis: Analysis) -> bool:
    """A line between like values, which both have errors, or one unit, or names that begin or end alike."""
    binding, train = analysis.binding, analysis.rows.train
    x, y = binding.x, binding.response
    if not (analysis.model.slope and x and binding.x_key) or x.unit != y.unit:
        return False
    lows, highs = zip(train.ranges[binding.x_key], train.y_range, strict=True)
    words = [name.replace("_", " ").split() for name in (x.name, y.name)]
    are_kin = "x_sigma" in binding.given or bool(x.unit or set(words[0]) & set(words[1]))
    return are_kin and min(highs) - max(lows) > _ALIKE * (max(highs) - min(lows))


@dataclass(frozen=True, eq=False)
class Drawn:
    """A curve with the values that it was made from."""

    curve: Curve
    values: Values


@dataclass(frozen=True, eq=False, kw_only=True)
class PlotTrace:
    """One curve's worth of a picture: the rows and fits of a group, or of one condition within it."""

    analysis: Analysis  # that looks at its group
    viewpoint: Viewpoint
    space: PlotSpace
    series: PlotSeries | None
    best: GroupFit | None  # if it is shown
    hand: Drawn | None  # yours, unless it is the best fit and that is shown
    is_only: bool  # in its picture
    leads_group: bool  # so it bears the marks of which a group has one
    leads_picture: bool
    is_behind: bool  # on the screen, another group is selected

    def shows(self, part: PicturePart) -> bool:
        return shows(self.analysis, part, self.viewpoint.medium)

    @property
    def subject(self) -> Drawn | None:
        """Whose residuals are drawn, and whom the points follow where there are several predictors."""
        if self.hand and (self.viewpoint.medium != "figure" or not self.best):
            return self.hand
        return Drawn(self.best.curve, self.best.values) if self.best else None

    @property
    def leads_system(self) -> bool:
        """So it bears what the responses of differential equations have in common. Any other trace does."""
        system = self.analysis.model.system
        is_first = (
            not (system and system.states) or self.analysis.model.response_name == system.responses[0].name
        )
        return is_first or self.viewpoint.is_alone

    @property
    def points_move(self) -> bool:
        return self.space.points_move or bool(self.viewpoint.residuals_by)

    @cached_property
    def rows_key(self) -> Hashable:
        space, viewpoint = self.space, self.viewpoint
        where = space.mode, space.key, *space.typical.values(), viewpoint.side, viewpoint.residuals_by
        return Key(self.analysis.rows_key, where)

    @cached_property
    def fit_key(self) -> Hashable:
        return Key(self.analysis.fit_key, self.rows_key)

    def places(self, subset: Subset) -> tuple[Floats, Floats]:
        """Of all these rows, whatever their condition. It touches no cache."""
        curve = self.subject.curve if self.subject else None
        if not (curve and self.viewpoint.residuals_by):
            return self.space.points(subset, curve)
        found = self.analysis.objective.residuals(subset.sample, curve)
        if self.viewpoint.residuals_by == "fitted":
            return found.fitted, found.standardised
        return self.space.horizontal(subset, lambda: found.fitted), found.standardised

    def own_places(self, subset: Subset) -> tuple[Floats, Floats]:
        (x, y), members = self.places(subset), self.space.members(subset)
        return np.asarray(x[members]), np.asarray(y[members])
