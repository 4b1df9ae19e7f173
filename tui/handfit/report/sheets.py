"""CSV that is safe to open in a spreadsheet: no text cell can run as a formula."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from handfit.analysis.inputs.user_edits import Edited
from handfit.analysis.rows.listing import list_rows
from handfit.analysis.rows.selection import Rows
from handfit.arrays import Floats, Ints
from handfit.data import Column, Table
from handfit.fitting import Curve
from handfit.progress import Progress
from handfit.remedies import spelled
from handfit.text import inert

_CHUNK = 20_000


def csv_text(rows: Iterable[Sequence[object]], spell: Callable[[str], str] = str) -> str:
    """`spell` comes before the guard, since it can turn a harmless sign into an equals sign."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [_guarded(spell(spelled(cell))) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def table_csv(table: Table) -> Iterator[str]:
    yield csv_text([[column.name for column in table.columns]])
    for wanted in _chunks(table):
        yield csv_text(zip(*(_cells(column, wanted) for column in table.columns), strict=True))


def rows_csv(rows: Rows, edited: Edited, curves: dict[str, Curve], progress: Progress) -> Iterator[str]:
    """Every row of the table and of a test file, with each curve's ŷ and residual. Keys prefix the names."""
    table = rows.train.table
    names = [column.name for column in table.columns]
    added = ["row", *(prefix + what for prefix in curves for what in ("fitted", "residual")), "set"]
    edits = dict.fromkeys((row for row, _ in edited.corrected), "corrected")
    edits |= dict.fromkeys(range(len(edited.original), len(table)), "typed in")
    added += ["edit"] if edits else []
    yield csv_text([[*names, *(f"handfit_{name}" if name in names else name for name in added)]])
    test_files = [rows.test_file] if rows.test_file else []
    for source in (table, *test_files):
        for wanted in _chunks(source):
            progress(int(wanted[0]) / len(source))
            listings = [list_rows(rows, wanted, curve, source is not table) for curve in curves.values()]
            figures = [_numbers(each) for listing in listings for each in (listing.fitted, listing.residuals)]
            cells = [_cells(source.find(name), wanted) for name in names]
            marks = (
                [[edits.get(row) if source is table else None for row in wanted.tolist()]] if edits else []
            )
            yield csv_text(
                zip(*cells, (wanted + 1).tolist(), *figures, listings[0].uses, *marks, strict=True)
            )


def _chunks(table: Table) -> Iterator[Ints]:
    return (np.arange(start, min(start + _CHUNK, len(table))) for start in range(0, len(table), _CHUNK))


def _cells(column: Column | None, wanted: Ints) -> Sequence[object]:
    if column is None:
        return [None] * len(wanted)
    if column.kind == "number":
        return _numbers(column.values[wanted])
    return [column.text(row) for row in wanted.tolist()]


def _numbers(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _guarded(cell: str) -> str:
    # A sheet that splits at semicolons starts a new cell there, so those places are guarded too.
    pieces = inert(cell).split(";")
    return ";".join(f"'{each}" if each.lstrip(' "')[:1] in tuple("=+-@＝＋－＠") else each for each in pieces)
