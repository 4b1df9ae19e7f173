"""y for each row of another file, with any number of predictors."""

from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from handfit.analysis.cache import Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.sources import stamp_of
from handfit.analysis.results.prediction import Prediction, predicting
from handfit.analysis.rows.row_groups import Cells, rows_of_groups
from handfit.analysis.rows.usable import coded_values
from handfit.arrays import Ints
from handfit.data import Table
from handfit.errors import InputError

MOST_PREDICTED = 100_000


class PredictedRows(NamedTuple):
    table: Table
    columns: tuple[str, ...]  # that the predictors are made of
    rows: list[int]  # of the table, from 0: all, or those that name this group
    predictions: list[Prediction]  # one for each of those; its y is None where a predictor is missing
    strays: int  # how many rows of the table name none of the groups


def predicted_rows(analysis: Analysis) -> PredictedRows | None:
    if not (name := analysis.workspace.extras.predict_file):
        return None
    return _predicted(analysis, Path(name), stamp_of(Path(name)))


@cached("predicting", "fit_key", keep=4)
def _predicted(analysis: Analysis, path: Path, stamp: Hashable) -> Work[PredictedRows]:
    fit, rows, binding = analysis.best, analysis.rows, analysis.binding
    columns = tuple(dict.fromkeys(column for each in binding.predictors for column in each.columns))
    try:
        table = analysis.other_table(path, columns)
        if len(table) > MOST_PREDICTED:
            raise InputError(f"It has {len(table):,} rows, and at most {MOST_PREDICTED:,} are predicted.")
        variables = {
            key: coded_values(table, binding.inputs[key], rows.levels.get(key)) for key in fit.model.variables
        }
    except InputError as error:
        raise InputError(f"Cannot predict the rows of {path.name}. {error}") from None
    (dealt, strays), run = _dealt(analysis, table), predicting(analysis)
    places = dealt[analysis.group.cells]
    own = {key: each[places] for key, each in (variables or {"x": np.zeros(len(table))}).items()}
    return Work(
        lambda progress: PredictedRows(table, columns, places.tolist(), run(own, progress), strays),
        len(places) > 500 or not fit.has_quadratic_loss,
    )


@cached("choosing rows", "all_rows_key", keep=2)
def _dealt(analysis: Analysis, table: Table) -> Work[tuple[dict[Cells, Ints], int]]:
    """The rows for each group's curve, and how many are for no group's."""
    found = rows_of_groups(table, analysis.groups.by, [group.cells for group in analysis.groups])
    dealt = {cells: np.arange(len(table)) if places is None else places for cells, places in found.items()}
    is_stray = np.ones(len(table), dtype=bool)
    for places in dealt.values():
        is_stray[places] = False
    return done((dealt, int(is_stray.sum())))
