"""Rows that sum up a table and are not data. A label suggests one, and its numbers must bear that out."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from handfit.arrays import Floats, Ints
from handfit.data.columns.body import Body
from handfit.data.data_table import Column
from handfit.data.notes import Notes, Tally
from handfit.data.spelling.cells import Line

_SUMMARY = re.compile(
    r"(?:(?:grand|sub|overall|column)[- ]?)?(?:totals?|totale?|totaal|sum|summe|somme|suma|gesamt|mean"
    r"|average|avg|mittelwert|moyenne|median|std\.? ?dev|stdev|standard (?:deviation|error)|variance"
    r"|Σ|合計|合计)\.?(?: ?\(.*\)| (?:of|for|over|all) .*)?:?"
    r"|(?P<also_a_name>min|max|minimum|maximum|s\.?d|std|s\.?e\.?m?|%?cv|%?rsd|n|count|range|all(?: \w+s)?"
    r"|overall|slope|gradient|intercept|r\^?[2²]|r[- ]squared?)\.?%?:?",
    re.IGNORECASE,
)
_ROWS_BEYOND_CHANCE = 6
_MOST_SUMMARIES = 12
_SAY_WHICH = "It could be a total or data: say which with --totals drop or --totals keep."


@lru_cache(maxsize=4096)
def is_summary_label(cell: str) -> bool:
    return bool(_SUMMARY.fullmatch(cell))


def _may_be_a_name(label: str) -> bool:
    """'Max' may be a person and 'N' nitrogen."""
    match = _SUMMARY.fullmatch(label)
    return bool(match and match["also_a_name"])


def summary_rows(columns: Sequence[Column], body: Body, notes: Notes) -> list[int]:
    """The rows to leave out. Notes say why, or that it is a toss-up."""
    numbers = [column.values for column in columns if column.kind == "number"]
    if body.options.totals == "keep" or not numbers:
        return []
    labels = _labels(columns)
    if body.options.totals == "drop":
        rows = sorted(labels)
    else:
        end = body.rows
        while end - 1 in labels:
            end -= 1
        rows = _subtotals(numbers, {row: label for row, label in labels.items() if row < end})
        rows += _final_summaries(numbers, labels, range(end, body.rows), rows, body, notes)
    if body.rows - 1 not in labels and _ends_in_bare_summary(columns, numbers, body, notes):
        rows.append(body.rows - 1)
    if not 0 < len(rows) < body.rows:
        return []
    lines = Tally()
    for row, line in zip(rows, body.line_map()(np.array(rows)).tolist(), strict=True):
        lines.add(Line(line, labels.get(row, "no label"), [], ""))
    report_summaries(lines, notes)
    return rows


def report_summaries(lines: Tally, notes: Notes) -> None:
    notes.judge("totals", "dropped")
    notes.warn(f"Left out as a summary of other rows: {lines}. To keep as data, use --totals keep.")


def _labels(columns: Sequence[Column]) -> dict[int, str]:
    labels: dict[int, str] = {}
    for column in reversed(columns):
        codes = [code for code, level in enumerate(column.levels) if _SUMMARY.fullmatch(level)]
        if codes:
            labels |= {
                row: column.text(row) for row in np.flatnonzero(np.isin(column.values, codes)).tolist()
            }
    return labels


def _subtotals(numbers: Sequence[Floats], labels: dict[int, str]) -> list[int]:
    """Each label must sum up the rows since the last one. If one does not, they are all levels."""
    start = stop = 0
    for row in sorted(labels):
        if row - 1 in labels:  # an SD under a mean
            continue
        start, stop = stop, row
        while start in labels and start < row:
            start += 1
        if _may_be_a_name(labels[row]) or _share_summed(numbers, row, slice(start, row)) < 1:
            return []
    return sorted(labels)


def _final_summaries(
    numbers: Sequence[Floats],
    labels: dict[int, str],
    run: range,
    subtotals: list[int],
    body: Body,
    notes: Notes,
) -> list[int]:
    """Of the labelled rows that end the table, those from the first that can start a block of summaries."""
    best = 0.0
    levels = {label for row, label in labels.items() if row < run.start and not subtotals}
    for first in run if len(run) <= _MOST_SUMMARIES else ():
        block = range(first, run.stop)
        parts = (np.delete(np.arange(first), subtotals), slice(max(subtotals, default=-1) + 1, first))
        rows = [row for row in block if labels[row] not in levels and not _may_be_a_name(labels[row])]
        best = max([best, *(_share_summed(numbers, row, part) for row in rows for part in parts)])
        levels.add(labels[first])
        if best > 0.5:
            return list(block)
    if run and not _may_be_a_name(labels[run[-1]]):
        line = f"Line {body.last_line} is labelled '{labels[run[-1]]}'"
        if best:
            notes.refusal = f"{line}, and only some of its numbers sum up the rows above. {_SAY_WHICH}"
        else:
            notes.warn(f"{line} but is no sum or mean of the rows above, so it was kept. See --totals.")
    return []


def _ends_in_bare_summary(
    columns: Sequence[Column], numbers: Sequence[Floats], body: Body, notes: Notes
) -> bool:
    """A last row of sums or means may be chance, unless something else marks it out."""
    last = body.rows - 1
    filled = [values for values in numbers if not np.isnan(values[last])]
    if last < 3 or not filled or any(values[last] in (0, values[last - 1]) for values in filled):
        return False
    with np.errstate(all="ignore"):
        is_sum = all(np.isclose(_known(each[:last]).sum(), each[last], 1e-9, 0) for each in filled)
        if not is_sum and not all(np.isclose(_known(each).mean(), each[last], 1e-9, 0) for each in filled):
            return False
    has_gap = any(np.isnan(each.values[last]) and not np.isnan(each.values[:last]).any() for each in columns)
    stands_apart = body.line_map().first_rows[1:].tolist() == [last]
    if has_gap or stands_apart or body.options.totals == "drop":
        return True
    # Two columns that end in their sums are two coincidences, unless one is a multiple of the other.
    first, *others = (values / values[last] for values in filled)
    if (
        is_sum
        and last >= _ROWS_BEYOND_CHANCE
        and not all(np.allclose(first, each, equal_nan=True) for each in others)
    ):
        return True
    if is_sum and (last > 3 or columns[0].kind == "text"):
        notes.refusal = f"Line {body.last_line} is the sum of those above. {_SAY_WHICH}"
    return False


def _share_summed(numbers: Sequence[Floats], row: int, parts: slice | Ints) -> float:
    """The share of the row's numbers that are the sum, mean, median or SD of `parts`, to the digits shown."""
    verdicts = []
    for values in numbers:
        value, known = float(values[row]), _known(values[parts])
        if not np.isnan(value) and len(known) > 1:
            decimals = len(np.format_float_positional(value).partition(".")[2])
            slack = max(min(0.51 * 10.0**-decimals, 0.02 * abs(value)), 1e-9 * abs(value))
            with np.errstate(all="ignore"):
                figures = (known.sum(), known.mean(), np.median(known), known.std(ddof=1))
            verdicts.append(any(abs(figure - value) <= slack for figure in figures))
    return sum(verdicts) / max(len(verdicts), 1)


def _known(values: Floats) -> Floats:
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values
