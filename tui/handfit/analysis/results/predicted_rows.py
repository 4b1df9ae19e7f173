"""y for each row of another file, with any number of predictors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from handfit.analysis.cache import Kind, Work
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.sources import stamp_of
from handfit.analysis.results.prediction import Prediction, predictions_at
from handfit.analysis.rows.row_groups import Cells, places_in
from handfit.analysis.rows.usable import coded_values
from handfit.arrays import Ints
from handfit.data import Table
from handfit.errors import InputError
from handfit.progress import Progress

_PREDICTED = Kind("predicting", keep=4)
_DEALT = Kind("choosing rows", keep=2)
MOST_PREDICTED = 100_000


@dataclass(frozen=True, eq=False)
class PredictedRows:
    table: Table
    columns: tuple[str, ...]  # that the predictors are made of
    rows: list[int]  # of the table, from 0: all, or those that name this group
    predictions: list[Prediction]  # one for each of those; its y is None where a predictor is missing
    strays: int  # how many rows of the table name none of the groups


def predicted_rows(analysis: Analysis) -> PredictedRows | None:
    if not (name := analysis.workspace.extras.predict_file):
        return None
    path, binding = Path(name), analysis.binding
    columns = tuple(dict.fromkeys(column for each in binding.predictors for column in each.columns))

    def plan() -> Work[PredictedRows]:
        fit, rows = analysis.best, analysis.rows
        try:
            table = analysis.other_table(path, columns)
            if len(table) > MOST_PREDICTED:
                raise InputError(f"It has {len(table):,} rows, and at most {MOST_PREDICTED:,} are predicted.")
            variables = {
                key: coded_values(table, binding.inputs[key], rows.levels.get(key))
                for key in fit.model.variables
            }
        except InputError as error:
            raise InputError(f"Cannot predict the rows of {path.name}. {error}") from None
        places, strays = _own_rows(analysis, table)
        own = {key: each[places] for key, each in (variables or {"x": np.zeros(len(table))}).items()}
        return Work(
            lambda _: PredictedRows(
                table, columns, places.tolist(), predictions_at(fit, binding, rows.train, own), strays
            ),
            len(places) > 500,
        )

    return analysis.cache.get(_PREDICTED, (analysis.fit_key, path, stamp_of(path)), plan)


def _own_rows(analysis: Analysis, table: Table) -> tuple[Ints, int]:
    """The rows for this group's curve, and how many are for no group's."""
    every = np.arange(len(table))
    if not analysis.is_grouped:
        return every, 0
    groups = analysis.groups

    def deal(_: Progress) -> tuple[dict[Cells, Ints], int]:
        found = places_in(table, groups.by, [group.cells for group in groups])
        dealt = {cells: every if places is None else places for cells, places in found.items()}
        is_stray = np.ones(len(table), dtype=bool)
        for places in dealt.values():
            is_stray[places] = False
        return dealt, int(is_stray.sum())

    key = analysis.all_rows_key, table.fingerprint
    dealt, strays = analysis.cache.get(_DEALT, key, lambda: Work(deal))
    return dealt[analysis.group.cells], strays
