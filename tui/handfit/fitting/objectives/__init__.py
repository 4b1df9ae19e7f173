"""Noise models. Each is one module and one line of the table; the pane, the views and the report follow."""

from handfit.fitting.objectives.error_bars import WeightedLeastSquares
from handfit.fitting.objectives.objective import LeastSquares, Objective, Residuals, Scale

OBJECTIVES: dict[str, type[Objective]] = {
    each.kind: each
    for each in (
        LeastSquares,
        WeightedLeastSquares,
    )
}

__all__ = ["OBJECTIVES", "LeastSquares", "Objective", "Residuals", "Scale", "WeightedLeastSquares"]
