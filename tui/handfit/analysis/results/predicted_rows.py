"""y for each row of another file, with any number of predictors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from handfit.analysis.cache import Kind, Work
from handfit.analysis.core import Analysis, stamp_of
from handfit.analysis.results.prediction import Prediction, predictions_at
from handfit.analysis.rows.usable import coded_values
from handfit.data import Table
from handfit.errors import InputError

_PREDICTED = Kind("predicting", keep=4)
MOST_PREDICTED = 100_000


@dataclass(frozen=True, eq=False)
class PredictedRows:
    table: Table
    columns: tuple[str, ...]  # that the predictors are made of
    predictions: list[Prediction]  # one for each row; its y is None where a predictor is missing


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
        variables = variables or {"x": np.zeros(len(table))}
        return Work(
            lambda _: PredictedRows(table, columns, predictions_at(fit, binding, rows.train, variables)),
            len(table) > 500,
        )

    return analysis.cache.get(_PREDICTED, (analysis.fit_key, path, stamp_of(path)), plan)
