"""Rows and models as points and curves on two axes, for any number of predictors."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

import numpy as np

from handfit.analysis.cache import Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import Quantity
from handfit.analysis.results.conditions import curve_family, plotted
from handfit.analysis.rows.row_groups import Group
from handfit.analysis.rows.subset import Subset, span
from handfit.arrays import Floats, Mask
from handfit.fitting import Curve
from handfit.model import Variables
from handfit.workspace import Range

PREDICTED = "ŷ"  # as the predictor to plot against


@dataclass(frozen=True, eq=False)
class PlotSpace:
    """Plain: y against x. Family: the same, with a curve for each of `conditions`.
    Adjusted: y against one predictor, with the others' effects taken out.
    Predicted: y against ŷ, where every model is the diagonal.
    """

    mode: Literal["plain", "family", "adjusted", "predicted"]
    _: KW_ONLY
    key: str = ""  # the variable along the horizontal axis
    x_label: str
    y_label: str
    x: Quantity | None
    y: Quantity
    levels: tuple[str, ...] | None = None  # the ticks, where x is text
    typical: dict[str, float] = field(default_factory=dict)  # where the other predictors are held
    conditions: tuple[dict[str, float], ...] = ()  # the values that they have on each curve
    x_range: Range
    y_range: Range

    @property
    def points_move(self) -> bool:
        return self.mode in ("adjusted", "predicted")

    def each_curve(self) -> list["PlotSpace"]:
        if self.mode != "family":
            return [self]
        return [replace(self, mode="plain", typical=each, conditions=(each,)) for each in self.conditions]

    def members(self, subset: Subset) -> Mask | slice:
        """The rows that belong to this curve of a family."""
        if len(self.conditions) != 1:
            return slice(None)
        variables = subset.sample.variables
        return np.asarray(np.all([variables[key] == value for key, value in self.typical.items()], axis=0))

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


@cached("drawing", "rows_key", "workspace.look.predictor", keep=64)
def plot_space(analysis: Analysis) -> Work[PlotSpace]:
    binding, rows, chosen = analysis.binding, analysis.rows, analysis.workspace.look.predictor
    keys, conditions = rows.model.variables, None
    key = chosen if binding.several and chosen in keys else binding.x_key or ""
    if binding.several and not key and chosen != PREDICTED and (family := curve_family(analysis, keys)):
        key, conditions = family.along, family.conditions[analysis.group.name]
    label, y_range = _y_axis(analysis)
    y = binding.response._replace(label=label)
    if binding.several and not key:
        label = f"predicted {y.label}"
        return done(
            PlotSpace("predicted", x=y, x_label=label, x_range=y_range, y=y, y_label=y.label, y_range=y_range)
        )
    x, levels = binding.inputs[key] if key else binding.x, rows.levels.get(key)
    space = PlotSpace(
        "plain",
        key=key or "x",
        x=x,
        x_label=x.label if x else "row",
        x_range=(-0.4, len(levels) - 0.6) if levels else _x_range(analysis, key),
        levels=levels,
        y=y,
        y_label=y.label,
        y_range=y_range,
    )
    if conditions:
        space = replace(space, typical=conditions[0])
        return done(replace(space, mode="family", conditions=conditions) if len(conditions) > 1 else space)
    if not binding.several:
        return done(space)
    train, label = rows.train, f"{y.label}, adjusted for the others"

    def adjusted() -> PlotSpace:
        typical = {other: 0.0 if other in rows.levels else mean for other, mean in train.means.items()}
        return replace(space, mode="adjusted", y_label=label, typical=typical)

    return analysis.one_pass(adjusted)


def plotted_subsets(analysis: Analysis) -> list[Subset]:
    """Those of all groups, which have their axes in common."""
    return [subset for rows in analysis.all_rows.values() for subset in plotted(rows)]


@cached("drawing", "all_rows_key")
def _x_range(analysis: Analysis, key: str) -> Work[Range]:
    subsets = [
        each for each in plotted_subsets(analysis) if each.x is not None or key in each.sample.variables
    ]
    return analysis.one_pass(
        lambda: union([each.ranges[key] if each.x is None else span(each.x) for each in subsets])
    )


@cached("drawing", "all_rows_key")
def _y_axis(analysis: Analysis) -> Work[tuple[str, Range]]:
    """Its label and its range, which hold for every group."""
    subsets, label = plotted_subsets(analysis), _common_label(analysis.groups.each)
    return analysis.one_pass(lambda: (label, union([_with_error_bars(each) for each in subsets])))


def _with_error_bars(subset: Subset) -> Range:
    """Room for the bars, but not so much that one huge bar flattens the rest."""
    (low, high), y, sigma = subset.y_range, subset.sample.y, subset.sample.sigma
    if sigma is None:
        return low, high
    most = (high - low) / 4
    return max(span(y - sigma)[0], low - most), min(span(y + sigma)[1], high + most)


def _common_label(groups: Sequence[Group]) -> str:
    responses = {each.binding.response.label: each.binding.response for each in groups}
    if len(responses) == 1:
        return next(iter(responses))
    units = {each.unit for each in responses.values()}
    unit = units.pop() if len(units) == 1 else ""
    names = [label.removesuffix(f" ({unit})") for label in responses]
    name = ", ".join(names) if len(names) <= 3 else f"{names[0]} … {names[-1]}"
    return f"{name} ({unit})" if unit and not name.endswith(f"_{unit}") else name


def union(ranges: list[Range]) -> Range:
    return min(low for low, _ in ranges), max(high for _, high in ranges)
