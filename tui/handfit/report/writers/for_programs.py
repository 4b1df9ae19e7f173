"""JSON, with a record for each fit, and CSV, with a row for each group or each answer."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from handfit.notes import Note, Severity
from handfit.remedies import spelled
from handfit.report.result import Record, Result, Row

FORMAT = 1


def json_text(result: Result, indent: int | None) -> str:
    return "".join(json.dumps(each, indent=indent, allow_nan=False) + "\n" for each in json_records(result))


def json_records(result: Result) -> Iterator[Row]:
    notes = result.notes_by_group()
    for record in result.records:
        names = {} if result.is_one_fit else result.names[record.groups[0]]
        fields = {**names, "format": FORMAT, **record.fields}
        if "error" not in fields:
            fields |= _said(record, _notes_of(record, result, notes))
        yield _strict(fields)


def _notes_of(record: Record, result: Result, notes: Mapping[str, Sequence[Note]]) -> Iterator[Note]:
    """One that is about all of the record's groups is given once, and names none."""
    if result.is_pooled:
        yield from (each for each in result.notes if each.severity == Severity.FAILURE)
    groups: dict[Note, dict[str, None]] = {}
    for name in record.groups:
        for note in notes[name]:
            groups.setdefault(replace(note, groups=()), {})[name] = None
    for note, names in groups.items():
        yield from (
            [note] if len(names) == len(record.groups) else (replace(note, groups=(each,)) for each in names)
        )


def _said(record: Record, notes: Iterator[Note]) -> Row:
    """Remarks are left out, since each has a field of its own."""
    checks, warnings = [], []
    for note in notes:
        group = "".join(note.groups)
        if note.severity == Severity.CHECK:
            check = {"kind": note.kind, "text": note.text, "rows": record.row_numbers(note.rows)}
            checks.append({"group": group, **check} if group else check)
        elif note.severity == Severity.FAILURE:
            warnings.append(f"{group} is left out: {note.text}")
        elif note.severity < Severity.CHECK:
            warnings.append(f"{group}: {note.text}" if group else note.text)
    return {"checks": checks, "warnings": warnings}


def csv_rows(result: Result) -> list[list[object]]:
    """With the header. If there are answers, they take the place of the fits' own rows."""
    answers: dict[str, list[Row]] = {}
    for answer in result.answers:
        answers.setdefault(answer.group, []).append(answer.cells)
    rows = []
    for group, notes in result.notes_by_group().items():
        names = result.names[group]
        if failure := next((each for each in notes if each.severity == Severity.FAILURE), None):
            rows.append({**names, "error": failure.text.splitlines()[0]})
            continue
        warnings = " | ".join(each.text for each in sorted(notes, key=lambda each: each.severity))
        own = answers.get(group, []) if answers else [result.summaries[group].cells]
        rows += [{**names, **_strict(cells), "warnings": warnings} for cells in own]
    columns = dict.fromkeys(name for row in rows for name in row)
    header = sorted(columns, key=lambda name: (name == "error", name == "warnings"))
    return [[*header], *([row.get(name) for name in header] for row in rows)]


def _strict(value: Any) -> Any:
    if isinstance(value, str):
        return spelled(value)
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
