"""The rows as a CSV file: the user's own cells as they were written, and beside them the results."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import hand_curves
from handfit.analysis.inputs.sources import cells_as_written, options_for_test_file
from handfit.analysis.inputs.user_edits import Edited
from handfit.analysis.results.findings import has_hand, settled
from handfit.analysis.rows.listing import list_groups
from handfit.analysis.rows.row_groups import Group
from handfit.analysis.steps.prepared import Prepared, row_numbers
from handfit.arrays import Floats, Ints
from handfit.data import Column, Spool, Table
from handfit.fitting import Curve
from handfit.notes import Severity
from handfit.progress import Progress, unwatched
from handfit.report.exports import Contents
from handfit.report.gathering import gather
from handfit.report.merged_notes import with_groups
from handfit.report.safe_csv import WrittenNumber, csv_text
from handfit.workspace import Source, Workspace

_CHUNK = 20_000
_HARMLESS = re.compile(r" *[-+]?[\d.,][\w.,:%°/ +-]*")  # nothing that could call a function or a program
_Cells = dict[str, list[object]]  # of a run of rows, by column


def table_contents(analysis: Analysis, pipe: Spool | None) -> Contents:
    """Just the data, with the user's edits."""
    edited = analysis.edited

    def contents(progress: Progress) -> Iterator[str]:
        yield csv_text([[column.name for column in edited.table.columns]])
        for _, cells in _own_cells(edited, analysis.workspace, pipe, progress):
            yield csv_text(zip(*cells.values(), strict=True))

    return contents


def rows_contents(analysis: Analysis, pipe: Spool | None) -> Contents:
    """Every row of the table and of a test file, with its results."""
    remarks, (analysis, _) = _remarks_by_row(analysis), settled(analysis)
    table, test_file = analysis.table, next((rows.test_file for rows in analysis.all_rows.values()), None)
    names, results = dict.fromkeys(column.name for column in table.columns), _row_results(analysis)
    notes = {name: each for name, each in (("edit", _edits_by_row(table)), ("warnings", remarks)) if each}

    def lines(own: Prepared, source: Iterator[tuple[Ints, _Cells]]) -> Iterator[str]:
        for wanted, cells in _through_steps(own, source):
            columns: list[Sequence[object]] = [cells.get(name, [None] * len(wanted)) for name in names]
            columns += [row_numbers(own, wanted), *results(wanted, own is not table).values()]
            for each in notes.values():
                columns.append([each.get(row) if own is table else None for row in wanted.tolist()])
            yield csv_text(zip(*columns, strict=True))

    def contents(progress: Progress) -> Iterator[str]:
        added = ["row", *results(np.arange(1), False), *notes]
        yield csv_text([[*names, *(f"handfit_{name}" if name in names else name for name in added)]])
        yield from lines(table, _own_cells(table.edited, analysis.workspace, pipe, progress))
        if isinstance(test_file, Prepared):
            yield from lines(test_file, _test_cells(test_file.edited.table, analysis.workspace, progress))

    return contents


def _remarks_by_row(analysis: Analysis) -> dict[int, str]:
    """A note stands beside the rows that it names, and one about a whole fit beside its first."""
    firsts = {group.name: int(group.places[0]) for group in analysis.groups if group.places is not None}
    remarks: defaultdict[int, list[str]] = defaultdict(list)
    for note in gather(analysis).notes:
        if note.severity < Severity.REMARK:
            for row in note.rows or [firsts.get("".join(note.groups), 0)]:
                remarks[row].append(with_groups(note.groups, note, note.text))
    return {row: " | ".join(texts) for row, texts in remarks.items()}


def _row_results(analysis: Analysis) -> Callable[[Ints, bool], dict[str, Sequence[object]]]:
    """The added columns for some rows, of the table or else of the test file. Each y gets its own."""
    best: dict[str, Curve] = {name: each.curve for name, each in analysis.fit.groups.items()}
    curves = {"": best, "hand_": hand_curves(analysis)} if has_hand(analysis) else {"": best}
    by_y: dict[str, list[Group]] = {}
    for group in analysis.groups:
        by_y.setdefault(group.y, []).append(group)

    def results(wanted: Ints, in_test_file: bool) -> dict[str, Sequence[object]]:
        columns: dict[str, Sequence[object]] = {}
        for y, groups in by_y.items():
            of_y = f"{y}_" if y else ""
            for whose, each in curves.items():
                found, names = list_groups(groups, wanted, each.get, in_test_file)
                columns[f"{of_y}{whose}fitted"] = _numbers(found.fitted)
                columns[f"{of_y}{whose}residual"] = _numbers(found.residuals)
            columns[f"{of_y}set"] = found.uses
            if analysis.by and not y:
                columns["group"] = names
        return columns

    return results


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
            if column.is_converted and not (column.clock and column.clock.is_date):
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
    return WrittenNumber(text) if is_number else text


def _cells(column: Column, wanted: Ints) -> list[object]:
    if column.kind == "number":
        return [*_numbers(column.values[wanted])]
    return [column.text(row) for row in wanted.tolist()]


def _numbers(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]
