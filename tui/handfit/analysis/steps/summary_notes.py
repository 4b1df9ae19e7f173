"""What must be said of the summaries behind a fit."""

from collections.abc import Iterable

from handfit.analysis.rows.selection import Rows
from handfit.analysis.steps.prepared import Prepared
from handfit.analysis.steps.summaries import Summarised
from handfit.notes import Note, Severity


def summaries_behind(table: Prepared, names: Iterable[str]) -> dict[str, Summarised]:
    """By their texts: those that these columns or summaries are made from, however indirectly."""
    found: dict[str, Summarised] = {}
    pending, seen = list(names), set[str]()
    while pending:
        if (name := pending.pop(0)) not in seen:
            seen.add(name)
            if table.names_summary(name):
                found[name] = table.summary(name)
            pending += found[name].call.variables if name in found else table.made_from.get(name, ())
    return {text: each for text, each in found.items() if each.call.function != "missing"}


def summary_notes(fitted: dict[str, Summarised], filtering: dict[str, Summarised]) -> list[Note]:
    """`fitted` are those behind the numbers that are fitted, and `filtering` those that only pick rows."""
    notes = []
    for text, each in (filtering | fitted).items():
        if each.skipped:
            finding = "{summary} skips {count:#cell} reading {cells}, which may bias it."
            figures = {
                "summary": text,
                "count": len(each.skipped),
                "cells": tuple(dict.fromkeys(each.skipped))[:4],
            }
            notes.append(Note("summary skips", Severity.WARNING, finding, figures))
    if fitted:
        finding = "Errors and intervals take {summaries} as exact."
        notes.append(Note("exact summary", Severity.WARNING, finding, {"summaries": tuple(fitted)}))
    return notes


def leaks(summaries: dict[str, Summarised], rows: Rows) -> list[Note]:
    """Controls that the filter leaves out are no test rows, and a test file has summaries of its own."""
    tested = rows.train if rows.folds is not None else None if rows.test_file else rows.test
    texts = tuple(text for text, each in summaries.items() if tested and each.used[tested.rows].any())
    finding = "Test rows went into {summaries}, so the test scores may flatter the fit."
    return [Note("leak", Severity.WARNING, finding, {"summaries": texts})] if texts else []
