"""Rows that sum up a table and are not data."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from handfit.arrays import Floats
from handfit.data.data_table import Column
from handfit.data.spelling.cells import NUMBER, WORD, Line, count_values

_SURE = re.compile(
    r"(?:(?:grand|sub|overall|column)[- ]?)?(?:totals?|totale?|totaal|sum|summe|somme|suma|gesamt|mean"
    r"|average|avg|mittelwert|moyenne|median|std\.? ?dev|stdev|standard (?:deviation|error)|variance"
    r"|Σ|合計|合计)\.?(?: ?\(.*\)| (?:of|for|over|all) .*)?:?",
    re.IGNORECASE,
)
_POSSIBLE = re.compile(
    r"(?:min|max|minimum|maximum|s\.?d|std|s\.?e\.?m?|%?cv|%?rsd|n|count|range|all(?: \w+s)?|overall"
    r"|slope|gradient|intercept|r\^?[2²]|r[- ]squared?)\.?%?:?",
    re.IGNORECASE,
)
_LEAST_ROWS_SUMMED = 3
_ROWS_BEYOND_CHANCE = 6


def total_label(line: Line) -> str:
    """The label of a line such as 'Total,21,42.2', else ""."""
    at = line.kinds.find(WORD)
    if at < 0:
        return ""
    label = line.cells[at]
    if not is_total_label(label) or not count_values(line.kinds):
        return ""
    # After numbers, only the plainest labels count: 'N' or 'max' there is a level of a factor.
    return label if NUMBER not in line.kinds[:at] or is_sure_label(label) else ""


@lru_cache(maxsize=4096)
def is_total_label(cell: str) -> bool:
    return is_sure_label(cell) or bool(_POSSIBLE.fullmatch(cell))


def is_sure_label(cell: str) -> bool:
    """'Max' may be a person and 'N' nitrogen, but 'Total' is a total."""
    return bool(_SURE.fullmatch(cell))


def last_row_summary(columns: Sequence[Column]) -> str:
    """ "total" or "mean" if every number in the last row is that of its column, else ""."""
    found = set()
    for values in _ending_in_numbers(columns):
        found.add(_summary(float(values[-1]), values[:-1]) if len(values) > _LEAST_ROWS_SUMMED else "")
        if "" in found:
            break
    return found.pop() if len(found) == 1 else ""


def is_beyond_chance(columns: Sequence[Column]) -> bool:
    """Whether two columns that end in their sums are two coincidences: y = 2x would be only one."""
    first, *others = (values / values[-1] for values in _ending_in_numbers(columns))
    return len(first) > _ROWS_BEYOND_CHANCE and any(
        not np.allclose(first, other, equal_nan=True) for other in others
    )


def _ending_in_numbers(columns: Sequence[Column]) -> list[Floats]:
    return [
        column.values for column in columns if column.kind == "number" and not np.isnan(column.values[-1])
    ]


def _summary(last: float, parts: Floats) -> str:
    if last in (0, parts[-1]):
        return ""
    with np.errstate(over="ignore", invalid="ignore"):
        total = float(parts.sum())
        if np.isnan(total):  # only then is the copy worth making
            parts = parts[~np.isnan(parts)]
            total = float(parts.sum())
    if math.isclose(total, last, rel_tol=1e-9):
        return "total"
    return "mean" if math.isclose(total, last * len(parts), rel_tol=1e-8) else ""
