"""Rows that sum up a table and are not data."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from handfit.arrays import Floats
from handfit.data.patterns import pattern
from handfit.data.spelling.cells import NUMBER, WORD, Line, count_values
from handfit.data.table import Column

_SURE = pattern(
    r"(?:(?:grand|sub|overall|column)[- ]?)?(?:totals?|totale?|totaal|sum|summe|somme|suma|gesamt|mean"
    r"|average|avg|mittelwert|moyenne|median|std\.? ?dev|stdev|standard (?:deviation|error)|variance"
    r"|Σ|合計|合计)\.?(?: ?\(.*\)| (?:of|for|over|all) .*)?:?",
    re.IGNORECASE,
)
_POSSIBLE = pattern(
    r"(?:min|max|minimum|maximum|s\.?d|std|s\.?e\.?m?|%?cv|%?rsd|n|count|range|all(?: \w+s)?|overall"
    r"|slope|gradient|intercept|r\^?[2²]|r[- ]squared?)\.?%?:?",
    re.IGNORECASE,
)
_LEAST_ROWS_SUMMED = 3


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


def last_row_sums_the_rest(columns: Sequence[Column]) -> bool:
    """Whether every number in the last row is its column's sum, which marks a total that has no label."""
    summed = [
        column.values for column in columns if column.kind == "number" and not np.isnan(column.values[-1])
    ]
    return bool(summed) and all(
        len(values) > _LEAST_ROWS_SUMMED
        and values[-1] not in (0, values[-2])
        and _is_sum(float(values[-1]), values[:-1])
        for values in summed
    )


def _is_sum(total: float, parts: Floats) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        plain = float(parts.sum())  # `nansum` copies
        return abs((float(np.nansum(parts)) if np.isnan(plain) else plain) - total) <= 1e-9 * abs(total)
