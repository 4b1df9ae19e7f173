"""Each thing that can be taken away, as the contents of a file.

A maker gathers its results at once, and may raise Pending. What it returns touches no cache, so any thread
can run it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import hand_curves
from handfit.analysis.results.findings import has_hand, settled
from handfit.analysis.rows.listing import list_groups
from handfit.analysis.rows.row_groups import Group
from handfit.arrays import Ints
from handfit.data import Spool
from handfit.fitting import Curve
from handfit.notes import Severity
from handfit.plot.sheet import sheet_of
from handfit.progress import Progress
from handfit.report.figure import check_figure, figure_file
from handfit.report.gathering import gather
from handfit.report.merged_notes import with_groups
from handfit.report.safe_csv import RowResults, result_columns, rows_csv, table_csv
from handfit.report.writers import WRITERS, Paper, format_of
from handfit.text import listing

Contents = Callable[[Progress], Iterable[str | bytes]]


def report_contents(
    analysis: Analysis, path: Path, messages: Sequence[str] = (), file_format: str = ""
) -> Contents:
    text = WRITERS[file_format or format_of(path)](gather(analysis, messages, full=True), Paper())
    return lambda _: [text]


def rows_contents(analysis: Analysis, pipe: Spool | None) -> Contents:
    remarks, (analysis, _) = _remarks_by_row(analysis), settled(analysis)
    table, test_file = analysis.table, next((rows.test_file for rows in analysis.all_rows.values()), None)
    results = _row_results(analysis)
    return lambda progress: rows_csv(
        results,
        remarks,
        table=table,
        test_file=test_file,
        workspace=analysis.workspace,
        pipe=pipe,
        progress=progress,
    )


def _remarks_by_row(analysis: Analysis) -> dict[int, str]:
    """A note stands beside the rows that it names, and one about a whole fit beside its first."""
    firsts = {group.name: int(group.places[0]) for group in analysis.groups if group.places is not None}
    remarks: defaultdict[int, list[str]] = defaultdict(list)
    for note in gather(analysis).notes:
        if note.severity < Severity.REMARK:
            for row in note.rows or [firsts.get("".join(note.groups), 0)]:
                remarks[row].append(with_groups(note.groups, note, note.text))
    return {row: " | ".join(texts) for row, texts in remarks.items()}


def _row_results(analysis: Analysis) -> RowResults:
    """Each of several y gets its own columns."""
    curves: dict[str, Mapping[str, Curve]] = {
        "": {name: each.curve for name, each in analysis.fit.groups.items()}
    }
    if has_hand(analysis):
        curves["hand_"] = hand_curves(analysis)
    by_y: dict[str, list[Group]] = {}
    for group in analysis.groups:
        by_y.setdefault(group.y, []).append(group)

    def results(wanted: Ints, in_test_file: bool) -> dict[str, Sequence[object]]:
        columns: dict[str, Sequence[object]] = {}
        for y, groups in by_y.items():
            found = {
                prefix: list_groups(groups, wanted, each.get, in_test_file) for prefix, each in curves.items()
            }
            own = result_columns({prefix: listing for prefix, (listing, _) in found.items()})
            columns |= {f"{y}_{name}" if y else name: cells for name, cells in own.items()}
            if analysis.by and not y:
                columns["group"] = found[""][1]
        return columns

    return results


def table_contents(analysis: Analysis, pipe: Spool | None) -> Contents:
    edited = analysis.edited
    return lambda progress: table_csv(edited, analysis.workspace, pipe, progress)


def figure_contents(analysis: Analysis, path: Path, tell: Callable[[str], None] = lambda _: None) -> Contents:
    """`tell` hears of its size and its parts, once it is drawn."""
    file_format = path.suffix.lower().removeprefix(".")
    check_figure(analysis, file_format)
    sheet = sheet_of(settled(analysis)[0])

    def contents(progress: Progress) -> list[bytes]:
        content, (width, height) = figure_file(sheet, file_format, progress)
        tell(f"{width:.0f} × {height:.0f} mm" + (f", with {listing(sheet.parts, 9)}" if sheet.parts else ""))
        return [content]

    return contents
