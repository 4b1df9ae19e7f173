"""Rows that sum up a table and are not data. A label suggests one, and its numbers must bear that out."""

import math
import re
from collections.abc import Sequence

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.data.columns.body import Body
from handfit.data.data_table import Column
from handfit.data.notes import Notes, Tally, quoted, toss_up
from handfit.data.spelling.cells import WORD, Line
from handfit.remedies import remedy

_LABEL = re.compile(
    r"(?:(?:grand|sub|overall|column)[- ]?)?(?:(?P<sum>totals?|totale?|totaal|sum|summe|somme|suma|gesamt"
    r"|Σ|合計|合计)|mean|average|avg|mittelwert|moyenne|median|std\.? ?dev|stdev|standard (?:deviation|error)"
    r"|variance)\.?(?: ?\(.*\)| (?:of|for|over|all) .*)?:?"
    r"|(?P<also_a_name>min|max|minimum|maximum|s\.?d|std|s\.?e\.?m?|%?cv|%?rsd|n|count|range|all(?: \w+s)?"
    r"|overall|slope|gradient|intercept|r\^?[2²]|r[- ]squared?)\.?%?:?",
    re.IGNORECASE,
)
SUMMARIES_LEFT_OUT = (
    f"Left out as a summary of other rows: {{lines}}. To keep as data, use {remedy('totals', 'keep')}."
)
_ROWS_BEYOND_CHANCE = 6
_MOST_SUMMARIES = 12

_Labels = dict[int, re.Match[str]]


def has_summary_label(line: Line) -> bool:
    return WORD in line.kinds and bool(_LABEL.fullmatch(line.cells[line.kinds.index(WORD)]))


@np.errstate(all="ignore")
def summary_rows(columns: Sequence[Column], body: Body, notes: Notes) -> list[int]:
    """The rows to leave out. Notes say why, or that it is a toss-up."""
    numbers = [column.values for column in columns if column.kind == "number"]
    if body.options.totals == "keep" or not numbers:
        return []
    labels: _Labels = {}
    for column in reversed(columns):
        found = {code: match for code, match in enumerate(map(_LABEL.fullmatch, column.levels)) if match}
        for row in np.flatnonzero(np.isin(column.values, list(found))).tolist() if found else ():
            labels[row] = found[int(column.values[row])]
    rows = sorted(labels) if body.options.totals == "drop" else _borne_out(numbers, labels, body, notes)
    if body.rows - 1 not in labels and _ends_in_bare_summary(columns, body, notes):
        rows.append(body.rows - 1)
    if not 0 < len(rows) < body.rows:
        return []
    lines = Tally()
    for row, line in zip(rows, body.line_map()(np.array(rows)).tolist(), strict=True):
        lines.add(Line(line, labels[row][0] if row in labels else "no label", [], ""))
    notes.judge("totals", "dropped")
    notes.warn(SUMMARIES_LEFT_OUT.format(lines=lines))
    return rows


def _borne_out(numbers: Sequence[Floats], labels: _Labels, body: Body, notes: Notes) -> list[int]:
    """The subtotals, and the block of summaries that ends the table."""
    end = body.rows
    while end - 1 in labels:
        end -= 1
    inner = {row: labels[row] for row in sorted(labels) if row < end}
    subtotals = list(inner) if _are_subtotals(numbers, inner) else []
    levels = {label[0] for label in inner.values() if not subtotals}
    best = 0.0
    for first in range(end, body.rows) if body.rows - end <= _MOST_SUMMARIES else ():
        block = range(first, body.rows)
        since_subtotal = np.arange(max(subtotals, default=-1) + 1, first)
        for parts in (np.delete(np.arange(first), subtotals), since_subtotal):
            rows = (row for row in block if labels[row][0] not in levels)
            best = max([best, *(_share_summed(numbers, row, labels[row], parts) for row in rows)])
        # A row of totals may average a column. But one match is chance for a mean, or for a sum of two rows.
        if best > 0.5 or (best and first > 2 and labels[first]["sum"]):
            return [*subtotals, *block]
        levels.add(labels[first][0])
    if (last := labels.get(body.rows - 1)) and not last["also_a_name"]:
        line = f"Line {body.last_line} is labelled {quoted(last[0])}"
        if best:
            notes.refusal = toss_up(f"{line}, but could be data or a summary", "totals", "drop", "keep")
        else:
            notes.guess(f"{line} but is no sum or mean of the rows above, so it was kept", "totals", "drop")
    return subtotals


def _are_subtotals(numbers: Sequence[Floats], labels: _Labels) -> bool:
    """Each must sum up the rows since the one before. If one does not, they are all levels of a factor."""
    start = 0
    for row, label in labels.items():
        if (row > start or not row) and _share_summed(numbers, row, label, np.arange(start, row)) < 1:
            return False
        start = row + 1
    return list(labels) != [2]  # on any line through the origin, the third row is the sum of two


def _share_summed(numbers: Sequence[Floats], row: int, label: re.Match[str], parts: Ints) -> float:
    """The share of the row's numbers that are what its label says of `parts`, to the digits shown."""
    verdicts = []
    for values in () if label["also_a_name"] else numbers:  # 'Max' may be a person and 'N' nitrogen
        value, known = float(values[row]), _known(values[parts])
        if not np.isnan(value) and len(known) > 1:
            decimals = len(np.format_float_positional(value).partition(".")[2])
            slack = max(min(0.51 * 10.0**-decimals, 0.02 * abs(value)), 1e-9 * abs(value))
            figures = [known.sum()] if label["sum"] else [known.mean(), np.median(known), known.std(ddof=1)]
            verdicts.append(any(abs(figure - value) <= slack for figure in figures))
    return sum(verdicts) / max(len(verdicts), 1)


def _ends_in_bare_summary(columns: Sequence[Column], body: Body, notes: Notes) -> bool:
    """A last row of sums or means may be chance, unless something else marks it out."""
    last = body.rows - 1
    filled = [each.values for each in columns if each.kind == "number" and not np.isnan(each.values[last])]
    if last < 3 or not filled or any(values[last] in (0, values[last - 1]) for values in filled):
        return False
    is_sum = all(math.isclose(_known(each[:last]).sum(), each[last]) for each in filled)
    if not is_sum and not all(math.isclose(_known(each).mean(), each[last]) for each in filled):
        return False
    has_gap = any(np.isnan(each.values[last]) and not np.isnan(each.values[:last]).any() for each in columns)
    if has_gap or body.line_map().first_rows[1:].tolist() == [last] or body.options.totals == "drop":
        return True
    # Two columns that end in their sums are two coincidences, unless one is a multiple of the other.
    first, *others = (values / values[last] for values in filled)
    are_unrelated = not all(np.allclose(first, each, equal_nan=True) for each in others)
    if is_sum and are_unrelated and last >= _ROWS_BEYOND_CHANCE:
        return True
    if is_sum and (last > 3 or columns[0].kind == "text"):
        notes.refusal = toss_up(f"Line {body.last_line} could be data or the sum", "totals", "drop", "keep")
    return False


def _known(values: Floats) -> Floats:
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values
