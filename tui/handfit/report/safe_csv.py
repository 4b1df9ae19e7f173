"""CSV that is safe to open in a spreadsheet: no text cell can run as a formula."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from handfit.analysis.inputs.sources import cells_as_written, options_for_test_file
from handfit.analysis.inputs.user_edits import Edited
from handfit.analysis.rows.listing import Listing
from handfit.analysis.steps.prepared import Prepared, row_numbers
from handfit.arrays import Floats, Ints
from handfit.data import Column, Spool, Table
from handfit.progress import Progress, unwatched
from handfit.remedies import spelled
from handfit.text import inert
from handfit.workspace import Source, Workspace

_CHUNK = 20_000
_HARMLESS = re.compile(r" *[-+]?[\d.,][\w.,:%°/ +-]*")  # nothing that could call a function or a program

RowResults = Callable[[Ints, bool], Mapping[str, Sequence[object]]]
"""The added columns for some rows, of the table or else of the test file."""

_Cells = dict[str, list[object]]  # of a run of rows, by column


class _Number(str):
    """A number as the user wrote it. Its sign needs no guard."""


def csv_text(rows: Iterable[Sequence[object]], spell: Callable[[str], str] = str) -> str:
    """`spell` comes before the guard, since it can turn a harmless sign into an equals sign."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [
            _guarded(spell(spelled(cell)))
            if isinstance(cell, str) and not isinstance(cell, _Number)
            else cell
            for cell in row
        ]
        for row in rows
    )
    return text.getvalue()


def table_csv(edited: Edited, workspace: Workspace, pipe: Spool | None, progress: Progress) -> Iterator[str]:
    """Just the data, with the user's edits."""
    yield csv_text([[column.name for column in edited.table.columns]])
    for _, cells in _own_cells(edited, workspace, pipe, progress):
        yield csv_text(zip(*cells.values(), strict=True))


def result_columns(listings: Mapping[str, Listing]) -> dict[str, Sequence[object]]:
    """Each curve's ŷ and residual, and what the rows are used for. The keys prefix the names."""
    columns: dict[str, Sequence[object]] = {}
    for prefix, each in listings.items():
        columns |= {f"{prefix}fitted": _numbers(each.fitted), f"{prefix}residual": _numbers(each.residuals)}
    return columns | {"set": listings[""].uses}


def rows_csv(
    results: RowResults,
    remarks: Mapping[int, str],
    *,
    table: Prepared,
    test_file: Table | None,
    workspace: Workspace,
    pipe: Spool | None,
    progress: Progress,
) -> Iterator[str]:
    """Every row of the table and of a test file, with its results."""
    names, edits = dict.fromkeys(column.name for column in table.columns), _edits_by_row(table)
    added = ["row", *results(np.arange(1), False)]
    if edits:
        added.append("edit")
    if remarks:
        added.append("warnings")
    yield csv_text([[*names, *(f"handfit_{name}" if name in names else name for name in added)]])

    def lines(wanted: Ints, cells: _Cells, *, in_test_file: bool) -> str:
        numbers = row_numbers(test_file if test_file and in_test_file else table, wanted)
        columns: list[Sequence[object]] = [cells.get(name, [None] * len(wanted)) for name in names]
        columns.append(numbers)
        columns += results(wanted, in_test_file).values()
        for notes in filter(None, (edits, remarks)):
            columns.append([None if in_test_file else notes.get(row) for row in wanted.tolist()])
        return csv_text(zip(*columns, strict=True))

    for wanted, cells in _through_steps(table, _own_cells(table.edited, workspace, pipe, progress)):
        yield lines(wanted, cells, in_test_file=False)
    if isinstance(test_file, Prepared):
        for wanted, cells in _through_steps(
            test_file, _test_cells(test_file.edited.table, workspace, progress)
        ):
            yield lines(wanted, cells, in_test_file=True)


def _edits_by_row(table: Prepared) -> dict[int, str]:
    edited = table.edited
    typed = range(len(edited.original) * table.run_length, len(table) if table.edges is None else 0)
    return dict.fromkeys((row for row, _ in table.corrected), "corrected") | dict.fromkeys(typed, "typed in")


def _through_steps(table: Prepared, source: Iterator[tuple[Ints, _Cells]]) -> Iterator[tuple[Ints, _Cells]]:
    """A cell that has only been moved stays as it was written."""
    if table.edges is not None:
        yield from _chunks(table, None, unwatched)
        return
    for rows, written in source:
        wanted = np.arange(rows[0] * table.run_length, (rows[-1] + 1) * table.run_length)
        cells: _Cells = {}
        for column in table.columns:
            if column.name == table.value_column and not column.is_converted:
                runs = zip(*(written[name] for name in table.stacked), strict=True)
                cells[column.name] = [cell for run in runs for cell in run]
            elif column.name in written and column.name not in table.stacked:
                cells[column.name] = [cell for cell in written[column.name] for _ in range(table.run_length)]
            else:
                made = zip(wanted.tolist(), _cells(column, wanted), strict=True)
                cells[column.name] = [column.unreadable.get(row, cell) for row, cell in made]
        yield wanted, cells


def _test_cells(table: Table, workspace: Workspace, progress: Progress) -> Iterator[tuple[Ints, _Cells]]:
    source = Source("file", str(workspace.setup.test_file), options_for_test_file(workspace.source.options))
    for wanted, cells in _chunks(table, cells_as_written(table, source, None, unwatched), progress):
        for column in table.columns:
            if column.is_converted and not _is_date(column):
                cells[column.name] = _cells(column, wanted)  # it now has the unit of the header
        yield wanted, cells


def _own_cells(
    edited: Edited, workspace: Workspace, pipe: Spool | None, progress: Progress
) -> Iterator[tuple[Ints, _Cells]]:
    """As the source has them or as they were typed, so that the code 01007 does not become 1007.0."""
    table = edited.table
    written = cells_as_written(edited.original, workspace.source, pipe, lambda share: progress(share / 2))
    for wanted, cells in _chunks(table, written, lambda share: progress((1 + share) / 2)):
        for (row, name), text in edited.typed.items():
            if wanted[0] <= row <= wanted[-1]:
                cells[name][row - int(wanted[0])] = _as_written(text, table.column(name), row)
        yield wanted, cells


def _chunks(
    table: Table, written: Iterator[list[str]] | None, progress: Progress
) -> Iterator[tuple[Ints, _Cells]]:
    for start in range(0, len(table), _CHUNK):
        progress(start / len(table))
        wanted = np.arange(start, min(start + _CHUNK, len(table)))
        lines = list(islice(written or (), len(wanted)))
        cells = {}
        for index, column in enumerate(table.columns):
            known = [_as_written(line[index], column, row) for row, line in enumerate(lines, start)]
            cells[column.name] = [*known, *_cells(column, wanted[len(lines) :])]
        yield wanted, cells


def _as_written(text: str, column: Column, row: int) -> object:
    is_number = column.kind != "text" and _HARMLESS.fullmatch(text) and not math.isnan(column.values[row])
    return _Number(text) if is_number else text


def _is_date(column: Column) -> bool:
    return column.clock is not None and column.clock.is_date


def _cells(column: Column, wanted: Ints) -> list[object]:
    if column.kind == "number":
        return [*_numbers(column.values[wanted])]
    return [column.text(row) for row in wanted.tolist()]


def _numbers(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _guarded(cell: str) -> str:
    # A sheet that splits at semicolons starts a new cell there, so those places are guarded too.
    pieces = inert(cell).split(";")
    return ";".join(f"'{each}" if each.lstrip(' "')[:1] in tuple("=+-@＝＋－＠") else each for each in pieces)
