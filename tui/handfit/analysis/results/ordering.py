"""Orders in which to walk through the rows: by a column, along the plot, and by size of residual."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from handfit.analysis.cache import Kind, Work
from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import hand_curves
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.listing import list_groups, list_rows
from handfit.arrays import Floats, Ints
from handfit.data import Column
from handfit.text import natural_key

_ORDER = Kind("sorting", keep=2)  # each holds two numbers a row
_QUICK_ROWS = 50_000

FITTED, RESIDUAL, USE = range(3)  # the columns that follow the table's own


@dataclass(frozen=True, eq=False)
class Order:
    rows: Ints
    places: Ints  # by row; -1 for a row that is not in the order

    def step(self, row: int, by: int) -> int:
        """From a row that is not in the order, to its first."""
        place = int(self.places[row]) if 0 <= row < len(self.places) else -1
        return int(self.rows[0 if place < 0 else min(max(place + by, 0), len(self.rows) - 1)])


def by_column(hand_model: HandModel, column: int, descending: bool) -> Order:
    analysis = hand_model.analysis
    table = analysis.table
    sign = -1 if descending else 1
    if column < len(table.columns):
        return _order(
            analysis,
            (analysis.table_key, column, sign),
            lambda: (np.arange(len(table)), sign * _sort_keys(table.columns[column])),
        )
    rows, curve, which = analysis.rows, hand_model.curve, column - len(table.columns)

    groups = [each for each in analysis.groups if each.y == analysis.group.y] if analysis.is_grouped else []
    curves = hand_curves(analysis) if groups else {}

    def keyed() -> tuple[Ints, Floats]:
        every = np.arange(len(table))
        listing = list_groups(groups, every, curves.get)[0] if groups else list_rows(rows, every, curve)
        if which == USE:
            ranks = {
                use: float(rank)
                for rank, use in enumerate(sorted(set(listing.uses), key=lambda use: (len(use), use)))
            }
            return np.arange(len(table)), sign * np.array([ranks[use] for use in listing.uses])
        return np.arange(len(table)), sign * (listing.fitted if which == FITTED else listing.residuals)

    return _order(analysis, (hand_model.key, column, sign), keyed)


def _sort_keys(column: Column) -> Floats:
    """Text sorts as people count: A1, A2, A10."""
    if column.kind != "text":
        return column.values

    count = len(column.levels)
    ranks = np.full(count + 1, np.nan)  # the last is that of a missing cell
    ranks[sorted(range(count), key=lambda level: natural_key(column.levels[level]))] = np.arange(count)
    return ranks[np.fmin(column.values, count).astype(np.intp)]


def along_plot(hand_model: HandModel) -> Order:
    """The rows on the Fit view's plot, excluded ones too, from left to right."""
    analysis, curve = hand_model.analysis, hand_model.curve
    space, subsets = (
        plot_space(analysis),
        [subset for subset in (analysis.rows.train, analysis.rows.excluded) if subset],
    )

    def keyed() -> tuple[Ints, Floats]:
        rows = np.concatenate([subset.rows for subset in subsets])
        x = np.concatenate([space.points(subset, curve)[0] for subset in subsets])
        in_file_order = np.argsort(rows, kind="stable")
        return rows[in_file_order], x[in_file_order]

    return _order(analysis, (hand_model.key, "plot", space.key), keyed)


def by_residual(hand_model: HandModel) -> Order:
    """The training rows, the worst miss first."""
    train, objective, curve = hand_model.analysis.rows.train, hand_model.analysis.objective, hand_model.curve

    def keyed() -> tuple[Ints, Floats]:
        return train.rows, -np.abs(objective.residuals(train.sample, curve).standardised)

    return _order(hand_model.analysis, (hand_model.key, "residual"), keyed)


def _order(analysis: Analysis, key: Hashable, keyed: Callable[[], tuple[Ints, Floats]]) -> Order:
    length = len(analysis.table)

    def run() -> Order:
        rows, keys = keyed()
        ordered = rows[np.argsort(keys, kind="stable")].astype(np.int32)
        places = np.full(length, -1, dtype=np.int32)
        places[ordered] = np.arange(len(ordered))
        return Order(ordered, places)

    return analysis.cache.get(_ORDER, key, lambda: Work(lambda _: run(), length > _QUICK_ROWS))
