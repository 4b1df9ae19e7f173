"""Many fits in one table: a row for each file, or for each group of rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from handfit.analysis.cache import Cache
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.quantities import equals_level, matching_rows, usable_column
from handfit.analysis.results.findings import gather
from handfit.cli.console import complain, progress_line, show, text_width
from handfit.cli.outputs import Outputs
from handfit.data import Table, in_units_of
from handfit.digits import number
from handfit.errors import HandfitError, InputError
from handfit.model import quote
from handfit.options import Request, refuse_toss_up
from handfit.remedies import spelled
from handfit.report import exports
from handfit.report.document import Grid, as_markdown, as_text
from handfit.report.record import FORMAT, Record, as_json, as_record, as_row
from handfit.report.sheets import csv_text
from handfit.store.opening import Opened
from handfit.store.safe_writing import refuse_sources
from handfit.store.workspace_file import data_files
from handfit.text import counted, inert
from handfit.workspace import Workspace

_MOST_GROUPS = 5_000


@dataclass(frozen=True)
class _Outcome:
    """Small, so that a thousand files do not stay in memory."""

    names: Record  # the source, and the group if there is one
    row: Record
    record: Record
    messages: list[str]
    status: int = 0
    plot: str = ""


class _CommonUnits:
    """Each file chooses its own unit of time and its own SI prefix. Those of the first serve for all."""

    def __init__(self) -> None:
        self._first: Table | None = None

    def converted(self, opened: Opened) -> Opened:
        if opened.saved_as or opened.workspace.source.kind == "bundled":
            return opened  # a workspace holds numbers that are meant for its own units
        if self._first is None:
            self._first = opened.table
            return opened
        table = in_units_of(opened.table, self._first, same_origin=False)
        notes = [
            f"{now.name} is in {now.clock.unit if now.clock else now.unit}, as in {self._first.name}."
            for was, now in zip(opened.table.columns, table.columns, strict=True)
            if was.unit != now.unit
        ]
        return replace(opened, table=table, notes=(*opened.notes, *notes))


def fit_many(sources: tuple[str, ...], by: str | None, request: Request, outputs: Outputs) -> int:
    """One failure is reported and the rest go on. Returns the worst exit status."""
    if outputs.rows or outputs.figure or outputs.save or outputs.equation or outputs.command:
        raise InputError("--rows, --figure, --save, --equation and --command take one fit, not several.")
    data = [Path(name) for name in (*sources, *filter(None, [request.given.get("test")]))]
    outputs.clear_to_write(outputs.files, data)
    outcomes, units = [], _CommonUnits()
    with progress_line("fitting") as progress:
        for index, name in enumerate(sources):
            for share, outcome in _outcomes(name, by=by, request=request, outputs=outputs, units=units):
                outcomes.append(outcome)
                progress((index + share) / len(sources))
    if len(sources) == 1 and outcomes[0].status and not outcomes[0].names.get("group"):
        complain(outcomes[0].messages[0])  # it never came to groups, so there is no table to print
        return outcomes[0].status
    for outcome in outcomes:
        title = ", ".join(filter(None, outcome.names.values()))
        for message in outcome.messages:
            complain(f"{title}: {message}")
        if outcome.plot:
            show(f"{outputs.spell(inert(title))}\n{outcome.plot}\n")
    outputs.write(_table(outcomes, outputs))
    return max(outcome.status for outcome in outcomes)


def _outcomes(
    name: str, *, by: str | None, request: Request, outputs: Outputs, units: _CommonUnits
) -> Iterator[tuple[float, _Outcome]]:
    try:
        opened, cache = units.converted(request.open(name)), Cache()
        for path in outputs.files:
            refuse_sources(path, data_files(opened.workspace))
        opened = request.applied(opened, cache)
        refuse_toss_up(opened, cache)
        whole = Analysis(opened.table, opened.workspace, cache)
        groups = groups_of(whole, by) if by else {"": whole.workspace}
    except HandfitError as error:
        yield 1, _failure({"source": name, **({"group": ""} if by else {})}, error)
        return
    if by and (ungrouped := int(np.isnan(whole.table.column(by).values).sum())):
        complain(f"{name}: {counted(ungrouped, 'row')} left out, having no {by}.")
    for index, (group, workspace) in enumerate(groups.items()):
        names = {"source": name, **({"group": group} if by else {})}
        try:
            findings = gather(whole.of(workspace), opened.notes)
            outcome = _Outcome(
                names,
                row=as_row(findings),
                record=as_record(findings),
                messages=findings.cautions,
                status=findings.exit_status,
            )
            if outputs.plot:
                plot = exports.plot_text(
                    findings.analysis, text_width(), height=16, seven_bit=outputs.seven_bit
                )
                outcome = replace(outcome, plot=plot)
        except HandfitError as error:
            outcome = _failure(names, error)
        yield (index + 1) / len(groups), outcome


def groups_of(analysis: Analysis, by: str) -> dict[str, Workspace]:
    table, where = analysis.table, analysis.setup.where
    column = usable_column(table, by)
    rows = np.isfinite(column.values)
    if where:
        rows &= matching_rows(table, where, analysis.binding.chosen)
    values, firsts = np.unique(column.values[rows], return_index=True)
    if not 0 < len(values) <= _MOST_GROUPS:
        raise InputError(
            f"{column.name} has {len(values):,} values here. --by takes 1 to {_MOST_GROUPS:,} groups."
        )
    groups = {}
    for value, row in zip(values.tolist(), np.flatnonzero(rows)[firsts].tolist(), strict=True):
        text = column.text(row)
        test = (
            equals_level(column.name, text) if column.kind == "text" else f"{quote(column.name)}=={value!r}"
        )
        groups[text] = analysis.workspace.with_filter(f"({where}) and {test}" if where else test)
    return groups


def _failure(names: Record, error: HandfitError) -> _Outcome:
    reason = spelled(str(error))
    record = {"format": FORMAT, "data": {"source": names["source"]}, "error": reason}
    return _Outcome(
        names, row={"error": reason.splitlines()[0]}, record=record, messages=[reason], status=error.exit_code
    )


def _table(outcomes: list[_Outcome], outputs: Outputs) -> str:
    if outputs.format in ("json", "jsonl"):
        return "".join(as_json(outcome.names | outcome.record, None) for outcome in outcomes)
    rows = [outcome.names | outcome.row for outcome in outcomes]
    header = sorted(dict.fromkeys(name for row in rows for name in row), key=lambda name: name == "error")
    if outputs.format == "csv":
        return csv_text([header, *([row.get(name) for name in header] for row in rows)], outputs.spell)
    if "group" in header and len({row["source"] for row in rows}) == 1:
        header.remove("source")
    cells = [[_shown(name, row) for name in header] for row in rows]
    grid = Grid([[name.replace("_stderr", " ±") for name in header], *cells])
    return (
        outputs.spell(as_markdown([grid]))
        if outputs.format == "markdown"
        else as_text([grid], 10**6, outputs.spell)
    )


def _shown(name: str, row: Record) -> str:
    if name not in row:
        return ""
    if name == "error":
        return "failed"  # the reason went to standard error
    value = row[name]
    return str(value) if isinstance(value, str | int) else number(value, 3 if name.endswith("_stderr") else 6)
