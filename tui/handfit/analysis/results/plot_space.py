"""Rows and models as points and curves on two axes, for any number of predictors."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

import numpy as np

from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.rows.row_groups import Group
from handfit.analysis.rows.subset import Subset, span
from handfit.arrays import Floats
from handfit.fitting import Curve
from handfit.model import Variables
from handfit.workspace import Range


@dataclass(frozen=True, eq=False)
class PlotSpace:
    """Plain: y against x. Adjusted: y against one predictor, with the others' effects taken out.
    Predicted: y against ŷ, where every model is the diagonal.
    """

    mode: Literal["plain", "adjusted", "predicted"]
    _: KW_ONLY
    key: str = ""  # the variable along the horizontal axis
    x_label: str
    y_label: str
    x: Quantity | None
    y: Quantity
    levels: tuple[str, ...] | None = None  # the ticks, where x is text
    typical: dict[str, float] = field(default_factory=dict)  # where the other predictors are held
    x_range: Range
    y_range: Range

    @property
    def points_move(self) -> bool:
        return self.mode != "plain"

    def variables(self, x: Floats) -> Variables:
        along = x if self.levels is None else np.clip(np.round(x), 0, len(self.levels) - 1)
        return {**{key: np.full(len(x), value) for key, value in self.typical.items()}, self.key: along}

    def line(self, curve: Curve) -> Callable[[Floats], Floats]:
        if self.mode == "predicted":
            return lambda x: x
        return lambda x: curve(self.variables(x))

    def horizontal(self, subset: Subset, fitted: Callable[[], Floats]) -> Floats:
        if self.mode == "predicted":
            return fitted()
        return subset.sample.variables[self.key] if subset.x is None else subset.x

    def points(self, subset: Subset, curve: Curve | None) -> tuple[Floats, Floats]:
        sample = subset.sample
        model = curve or (lambda _: np.full(len(subset), np.nan))
        x = self.horizontal(subset, lambda: model(sample.variables))
        if self.mode != "adjusted":
            return x, sample.y
        with np.errstate(all="ignore"):
            return x, sample.y - model(sample.variables) + self.line(model)(x)


def plot_space(analysis: Analysis) -> PlotSpace:
    binding, rows = analysis.binding, analysis.rows
    chosen = analysis.workspace.look.predictor
    key = chosen if binding.several and chosen in binding.model.variables else binding.x_key or ""

    subsets = plotted_subsets(analysis)

    def run() -> PlotSpace:
        y_range, y = _union([_with_error_bars(subset) for subset in subsets]), binding.response
        if columns := analysis.setup.grouping.columns:
            y = replace(y, label=_common_label(analysis.groups.each, columns))
        if binding.several and not key:
            return PlotSpace(
                "predicted",
                x=y,
                x_label=f"predicted {y.label}",
                x_range=y_range,
                y=y,
                y_label=y.label,
                y_range=y_range,
            )
        x, levels = binding.inputs[key] if key else binding.x, rows.levels.get(key)
        x_range = _union([subset.ranges[key] if subset.x is None else span(subset.x) for subset in subsets])
        if levels:
            x_range = (-0.4, len(levels) - 0.6)
        space = PlotSpace(
            "plain",
            key=key or "x",
            x=x,
            x_label=x.label if x else "row",
            x_range=x_range,
            levels=levels,
            y=y,
            y_label=y.label,
            y_range=y_range,
        )
        if not binding.several:
            return space
        typical = {other: 0.0 if other in rows.levels else mean for other, mean in rows.train.means.items()}
        return replace(space, mode="adjusted", y_label=f"{y.label}, adjusted for the others", typical=typical)

    return analysis.measure(
        ("projection", analysis.rows_key if binding.several or rows.levels else analysis.all_rows_key, key),
        run,
    )


def plotted_subsets(analysis: Analysis) -> list[Subset]:
    """Those of all groups, which have their axes in common."""
    every = analysis.all_rows.values()
    return [subset for rows in every for subset in (rows.train, rows.test, rows.excluded) if subset]


def _with_error_bars(subset: Subset) -> Range:
    """Room for the bars, but not so much that one huge bar flattens the rest."""
    (low, high), y, sigma = subset.y_range, subset.sample.y, subset.sample.sigma
    if sigma is None:
        return low, high
    most = (high - low) / 4
    return max(span(y - sigma)[0], low - most), min(span(y + sigma)[1], high + most)


def _common_label(groups: Sequence[Group], columns: Sequence[str]) -> str:
    units = {each.binding.response.unit for each in groups}
    name = ", ".join(columns) if len(columns) <= 2 else f"{columns[0]} … {columns[-1]}"
    return f"{name} ({unit})" if len(units) == 1 and (unit := units.pop()) and unit not in name else name


def _union(ranges: list[Range]) -> Range:
    return min(low for low, _ in ranges), max(high for _, high in ranges)
