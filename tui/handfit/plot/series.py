"""Which rows and curves get a colour of their own, and whether those colours have an order."""

import re
from collections.abc import Sequence

from handfit.analysis.cache import Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.results.conditions import MOST_CURVES
from handfit.analysis.results.plot_space import PlotSpace
from handfit.data import Column
from handfit.digits import number
from handfit.plot.arrangement import as_plate
from handfit.plot.layers import PlotSeries
from handfit.plot.points import SHAPES

_NUMBER_FIRST = re.compile(r"[-+]?\.?\d")
_FEWEST_IN_ORDER = 3


@cached("drawing", "all_rows_key", "is_pooled", "workspace.extras.overlay")
def group_series(analysis: Analysis) -> Work[dict[str, PlotSeries]]:
    """By name. Empty if there are no groups, or too many to overlay."""
    if not analysis.is_grouped:
        return done({})
    names, by = [group.name for group in analysis.groups], analysis.by
    has_order = len(by) + bool(analysis.setup.grouping.columns) == 1 and _are_amounts(names)
    belong_together = has_order or (analysis.is_pooled and not as_plate(names))
    if (
        len(names) > (MOST_CURVES if belong_together else len(SHAPES))
        and not analysis.workspace.extras.overlay
    ):
        return done({})
    title = grouping_label(analysis) if all(map(_NUMBER_FIRST.match, names[1:])) else ""
    return done({each.name: each for each in _numbered(names, has_order, title)})


def grouping_label(analysis: Analysis) -> str:
    is_one_column = len(analysis.by) == 1 and not analysis.setup.grouping.columns
    column = analysis.table.find(analysis.by[0]) if is_one_column else None
    return column.label if column and column.kind == "number" else ""


def condition_series(analysis: Analysis, space: PlotSpace) -> list[PlotSeries]:
    """One for each curve of a family."""
    levels, inputs = analysis.rows.levels, analysis.binding.inputs
    (first, *others) = space.conditions[0]
    is_amount = not others and first not in levels

    def written(key: str, value: float) -> str:
        if key in levels:
            return levels[key][int(value)]
        return number(value, 7) if is_amount else f"{inputs[key].name} = {number(value, 7)}"

    names = [", ".join(written(*each) for each in condition.items()) for condition in space.conditions]
    return _numbered(names, is_amount and len(names) >= _FEWEST_IN_ORDER, inputs[first].label * is_amount)


def colour_series(analysis: Analysis) -> tuple[Column, tuple[PlotSeries, ...]] | None:
    """The column that colours the points, unless groups do. Labels past the last shape share it."""
    name = analysis.workspace.extras.colour
    column = analysis.table.find(name) if name and not analysis.is_grouped else None
    if not column or column.kind != "text":
        return None
    names = list(column.levels[: len(SHAPES) + 1])
    if len(names) > len(SHAPES):
        names[len(SHAPES) - 1 :] = ["others"]
    return column, tuple(_numbered(names))


def _are_amounts(names: Sequence[str]) -> bool:
    """A control may lead them. 1, 2, 3 and so on only number the subjects."""
    are_counted = list(names) == [str(each + 1) for each in range(len(names))]
    return len(names) >= _FEWEST_IN_ORDER and not are_counted and all(map(_NUMBER_FIRST.match, names[1:]))


def _numbered(names: Sequence[str], has_order: bool = False, title: str = "") -> list[PlotSeries]:
    last = len(names) - 1
    return [
        PlotSeries(name, index, index / last if has_order else None, title)
        for index, name in enumerate(names)
    ]
