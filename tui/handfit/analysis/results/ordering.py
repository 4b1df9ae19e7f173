"""Orders in which to walk through the rows: by a column, along the plot, and by size of residual."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import hand_curves
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.listing import list_groups
from handfit.analysis.rows.row_groups import sort_keys
from handfit.arrays import Floats, Ints
from handfit.text import natural_key

_QUICK_ROWS = 50_000

FITTED, RESIDUAL, USE = range(3)  # the columns that follow the table's own


class RowOrder(NamedTuple):
    rows: Ints
    places: Ints  # by row; -1 for a row that is not in the order

    def step(self, row: int, by: int) -> int:
        """From a row that is not in the order, to its first."""
        place = int(self.places[row]) if 0 <= row < len(self.places) else -1
        return int(self.rows[0 if place < 0 else min(max(place + by, 0), len(self.rows) - 1)])


def by_column(hand_model: HandModel, column: int, descending: bool) -> RowOrder:
    sign, count = -1 if descending else 1, len(hand_model.analysis.table.columns)
    if column < count:
        return _by_cells(hand_model.analysis, column, sign)
    return _by_results(hand_model, column - count, sign)


@cached("sorting", "table_key", keep=1)
def _by_cells(analysis: Analysis, column: int, sign: int) -> Work[RowOrder]:
    table = analysis.table
    return _sorting(analysis, lambda: (np.arange(len(table)), sign * sort_keys(table.columns[column])))


@cached("sorting", "key", keep=1)
def _by_results(hand_model: HandModel, which: int, sign: int) -> Work[RowOrder]:
    analysis = hand_model.analysis
    every = np.arange(len(analysis.table))
    groups = [each for each in analysis.groups if each.y == analysis.group.y]
    curves = {**(hand_curves(analysis) if len(groups) > 1 else {}), analysis.group.name: hand_model.curve}

    def keyed() -> tuple[Ints, Floats]:
        listing = list_groups(groups, every, curves.get)[0]
        if which == USE:
            ranks = {use: float(rank) for rank, use in enumerate(sorted(set(listing.uses), key=natural_key))}
            return every, sign * np.array([ranks[use] for use in listing.uses])
        return every, sign * (listing.fitted if which == FITTED else listing.residuals)

    return _sorting(analysis, keyed)


@cached("sorting", "key", "analysis.workspace.look.predictor", keep=1)
def along_plot(hand_model: HandModel) -> Work[RowOrder]:
    """The rows on the Fit view's plot, excluded ones too, from left to right."""
    analysis, curve = hand_model.analysis, hand_model.curve
    space = plot_space(analysis)
    subsets = [subset for subset in (analysis.rows.train, analysis.rows.excluded) if subset]

    def keyed() -> tuple[Ints, Floats]:
        rows = np.concatenate([subset.rows for subset in subsets])
        x = np.concatenate([space.points(subset, curve)[0] for subset in subsets])
        in_file_order = np.argsort(rows, kind="stable")
        return rows[in_file_order], x[in_file_order]

    return _sorting(analysis, keyed)


@cached("sorting", "key", keep=1)
def by_residual(hand_model: HandModel) -> Work[RowOrder]:
    """The training rows, the worst miss first."""
    analysis, curve = hand_model.analysis, hand_model.curve
    train, objective = analysis.rows.train, analysis.group_problem.objective

    def keyed() -> tuple[Ints, Floats]:
        return train.rows, -np.abs(objective.residuals(train.sample, curve).standardised)

    return _sorting(analysis, keyed)


def _sorting(analysis: Analysis, keyed: Callable[[], tuple[Ints, Floats]]) -> Work[RowOrder]:
    length = len(analysis.table)

    def run() -> RowOrder:
        rows, keys = keyed()
        ordered = rows[np.argsort(keys, kind="stable")].astype(np.int32)
        places = np.full(length, -1, dtype=np.int32)
        places[ordered] = np.arange(len(ordered))
        return RowOrder(ordered, places)

    return Work(lambda _: run(), length > _QUICK_ROWS)
