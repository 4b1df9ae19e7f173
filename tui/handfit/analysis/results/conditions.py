"""Predictors that are no axis: constant within each group, or at so few values that they pick a curve."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.rows.selection import Rows
from handfit.analysis.rows.subset import Subset
from handfit.arrays import Floats

MOST_CURVES = 24  # that can be told apart on one plot
_ROWS_TO_A_CURVE = 4  # on average, at the least


class CurveFamily(NamedTuple):
    """Such as rate against substrate, at each concentration of an inhibitor."""

    along: str  # the predictor that is the axis
    conditions: Mapping[str, tuple[dict[str, float], ...]]  # by group: the others' values on each curve


def plotted(rows: Rows) -> list[Subset]:
    return [subset for subset in (rows.train, rows.test, rows.excluded) if subset]


@cached("drawing", "all_rows_key")
def curve_family(analysis: Analysis, keys: tuple[str, ...]) -> Work[CurveFamily | None]:
    """Of the groups that have these predictors. None if more than one of them needs an axis."""
    groups = {name: rows for name, rows in analysis.all_rows.items() if rows.model.variables == keys}

    def distinct(key: str) -> int:
        return max(
            0 if key in rows.levels else len(np.unique(rows.train.thinned.sample.variables[key]))
            for rows in groups.values()
        )

    def run() -> CurveFamily | None:
        along = max(keys, key=distinct)
        held = [key for key in keys if key != along]
        if distinct(along) < 3 or any(
            len(_combinations([rows.train.thinned], held)) > MOST_CURVES for rows in groups.values()
        ):
            return None
        found = {name: _combinations(plotted(rows), held).tolist() for name, rows in groups.items()}
        curves, count = sum(map(len, found.values())), sum(rows.used for rows in groups.values())
        if curves > len(groups) and curves > min(MOST_CURVES, count / _ROWS_TO_A_CURVE):
            return None
        return CurveFamily(
            along, {name: tuple(dict(zip(held, each, strict=True)) for each in found[name]) for name in found}
        )

    return analysis.one_pass(run)


def _combinations(subsets: Sequence[Subset], keys: Sequence[str]) -> Floats:
    """A row for each, in order. Sorting whole rows would take far longer than coding them."""
    columns = [np.concatenate([each.sample.variables[key] for each in subsets]) for key in keys]
    codes = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        values, ranks = np.unique(column, return_inverse=True)
        _, firsts, codes = np.unique(codes * len(values) + ranks, return_index=True, return_inverse=True)
    return np.column_stack([column[firsts] for column in columns])
