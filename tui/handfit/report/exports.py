"""Each thing that can be taken away, as the contents of a file.

A maker gathers its results at once, and may raise Pending. What it returns touches no cache, so any thread
can run it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from handfit.analysis.core import Analysis
from handfit.analysis.hand.every_group import hand_curves
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.findings import Findings, has_hand
from handfit.analysis.results.group_findings import GroupFindings, findings_of, gather_groups
from handfit.analysis.results.uncertainty import checks
from handfit.analysis.rows.listing import list_groups, list_rows
from handfit.analysis.rows.row_groups import Group
from handfit.arrays import Ints
from handfit.data import Spool
from handfit.fitting import Curve
from handfit.notes import Note
from handfit.progress import Progress
from handfit.report.document import Block, as_markdown, as_text
from handfit.report.figure import figure_maker
from handfit.report.group_figure import group_figure_maker
from handfit.report.group_record import Entry, entries_of, shared_record, table_rows
from handfit.report.group_summary import entry_blocks, group_blocks
from handfit.report.paper import latex_table, methods_paragraph
from handfit.report.record import as_json, as_record, as_rows
from handfit.report.safe_csv import RowResults, csv_text, result_columns, rows_csv, table_csv
from handfit.report.summary import report_blocks

Contents = Callable[[Progress], Iterable[str | bytes]]

_FOR_A_PAPER = {"methods": methods_paragraph, "latex": latex_table}


def report_text(
    findings: Findings | GroupFindings,
    file_format: str,
    width: int = 80,
    spell: Callable[[str], str] = str,
    source: str = "",
) -> str:
    """`source` is the name that the user gave it."""
    if write := _FOR_A_PAPER.get(file_format):
        return spell(write(findings))
    is_json, indent = file_format in ("json", "jsonl"), 2 if file_format == "json" else None
    if isinstance(findings, GroupFindings):
        if is_json and findings.together:
            return as_json(shared_record(findings, findings.together), indent)
        if is_json or file_format == "csv":
            return entries_text(entries_of(findings, source), file_format, width, spell, findings)
    elif is_json:
        return as_json(as_record(findings), indent)
    elif file_format == "csv":
        rows = [{"source": findings.analysis.table.name, **row} for row in as_rows(findings)]
        names = list({name: None for row in rows for name in row})
        return csv_text([names, *([row.get(name) for name in names] for row in rows)], spell)
    blocks = blocks_of(findings)
    return spell(as_markdown(blocks)) if file_format == "markdown" else as_text(blocks, width, spell)


def blocks_of(findings: Findings | GroupFindings) -> list[Block]:
    return group_blocks(findings) if isinstance(findings, GroupFindings) else report_blocks(findings)


def entries_text(
    entries: Sequence[Entry],
    file_format: str,
    width: int,
    spell: Callable[[str], str],
    findings: GroupFindings | None = None,
) -> str:
    """A line for each of many fits."""
    if file_format in ("json", "jsonl"):
        return "".join(as_json(entry.names | entry.record, None) for entry in entries)
    if file_format == "csv":
        return csv_text(table_rows(entries, findings), spell)
    blocks = entry_blocks(entries, "source")
    return spell(as_markdown(blocks)) if file_format == "markdown" else as_text(blocks, width, spell)


def format_of(path: Path) -> str:
    formats = {".md": "markdown", ".json": "json", ".jsonl": "jsonl", ".csv": "csv", ".tex": "latex"}
    return formats.get(path.suffix.lower(), "text")


def report_contents(
    analysis: Analysis, path: Path, notes: Sequence[str] = (), file_format: str = ""
) -> Contents:
    text = report_text(findings_of(analysis, notes), file_format or format_of(path))
    return lambda _: [text]


def rows_contents(analysis: Analysis, pipe: Spool | None) -> Contents:
    table, test_file = analysis.table, next((rows.test_file for rows in analysis.all_rows.values()), None)
    results = _of_groups(analysis) if analysis.is_grouped else _of_one_fit(analysis)
    remarks = _remarks_by_row(analysis)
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
    """A check stands beside the rows that it names, and what concerns a whole fit beside its first."""
    remarks: defaultdict[int, list[str]] = defaultdict(list)

    def note(first: int, texts: Iterable[str], found: Iterable[Note] = (), whose: str = "") -> None:
        remarks[first] += [whose + text for text in texts]
        for check in found:
            for row in check.rows or (first,):
                remarks[row].append(whose + check.text)

    if analysis.is_grouped:
        findings = gather_groups(analysis)
        note(0, findings.common_cautions)
        for group in analysis.groups:
            own, first = findings.outcomes[group.name], 0 if group.places is None else int(group.places[0])
            if isinstance(own, Findings):
                note(first, (each.text for each in own.fit.notes), own.checks, f"{group.name}: ")
            else:
                note(first, [f"{group.name} failed: {own}"])
    else:
        note(0, (each.text for each in analysis.best.notes), checks(analysis))
    return {row: " | ".join(texts) for row, texts in remarks.items() if texts}


def _of_one_fit(analysis: Analysis) -> RowResults:
    rows, curves = analysis.rows, {"": analysis.best.curve}
    hand = {"hand_": HandModel(analysis).when_final().curve} if has_hand(analysis) else {}
    return lambda wanted, in_test_file: result_columns(
        {prefix: list_rows(rows, wanted, curve, in_test_file) for prefix, curve in {**curves, **hand}.items()}
    )


def _of_groups(analysis: Analysis) -> RowResults:
    """Each of several y gets its own columns."""
    curves: dict[str, Mapping[str, Curve]] = {
        "": {name: each.fit.curve for name, each in gather_groups(analysis).found.items()}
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
            columns |= (
                {f"{y}_{name}": cells for name, cells in own.items()} if y else {**own, "group": found[""][1]}
            )
        return columns

    return results


def table_contents(analysis: Analysis, pipe: Spool | None) -> Contents:
    edited = analysis.edited
    return lambda progress: table_csv(edited, analysis.workspace, pipe, progress)


def figure_contents(analysis: Analysis, path: Path) -> Contents:
    make = (group_figure_maker if analysis.is_grouped else figure_maker)(
        analysis, path.suffix.lower().removeprefix(".")
    )
    return lambda _: [make()]
