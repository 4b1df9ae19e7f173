"""Several fits as data: a line of JSON and a row of CSV for each, or the one record of a shared fit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from handfit.analysis.inputs.sources import path_of_part
from handfit.analysis.inputs.stacking import Stack
from handfit.analysis.results.findings import Findings
from handfit.analysis.results.group_findings import GroupFindings, Together
from handfit.digits import number
from handfit.errors import HandfitError
from handfit.fitting import Estimate
from handfit.fitting.sample import concatenated
from handfit.fitting.scores import square
from handfit.remedies import spelled
from handfit.report.answer_tables import answer_blocks
from handfit.report.chance_report import chance_blocks
from handfit.report.command_line import short_path
from handfit.report.document import Block, Text
from handfit.report.record import (
    FORMAT,
    Record,
    as_record,
    as_rows,
    best_record,
    held_out_record,
    scored_record,
)
from handfit.report.score_rows import score_rows
from handfit.report.sentences import prediction_in_words, solutions_in_words

Item = TypeVar("Item")

_OF_A_GROUP = ("n", "sse", "rmse", "r2", "bias", "equation", "trusted")


@dataclass(frozen=True)
class Entry:
    """One fit among many. It holds no rows, so that a thousand files do not stay in memory."""

    title: str
    names: Record  # the source, and the group if there is one
    record: Record
    rows: Sequence[Record]
    cautions: Sequence[str]
    status: int
    has_failed: bool = False
    is_doubtful: bool = True
    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    scores: Mapping[str, str] = field(default_factory=dict)  # by label, as they are shown
    answers: Sequence[Block] = ()
    rows_are_answers: bool = False  # unknowns or predictions, in place of the fit's one row


def entry_of(outcome: Findings | HandfitError, title: str, names: Record) -> Entry:
    if isinstance(outcome, HandfitError):
        reason = spelled(str(outcome))
        record = {"format": FORMAT, "data": {"source": names["source"]}, "error": reason}
        rows = [{"error": reason.splitlines()[0]}]
        return Entry(title, names, record, rows, [str(outcome)], outcome.exit_code, has_failed=True)
    analysis, predicted = outcome.analysis, outcome.predicted_rows
    answers = [
        *(Text(f"{title}: {prediction_in_words(analysis, each)}") for each in outcome.predictions),
        *(Text(f"{title}: {solutions_in_words(analysis, each)}") for each in outcome.solutions),
    ]
    tables = [
        Text(f"{title}: {each.text}", "heading")
        if isinstance(each, Text) and each.tone == "heading"
        else each
        for each in answer_blocks(analysis, outcome.unknowns, predicted)
    ]
    return Entry(
        title=title,
        names=names,
        record=as_record(outcome),
        rows=as_rows(outcome),
        cautions=outcome.cautions,
        status=outcome.exit_status,
        is_doubtful=bool(outcome.exit_status or outcome.fit.notes or outcome.checks),
        estimates=outcome.intervals.estimates,
        scores=_shown_scores(outcome),
        answers=[*answers, *tables, *chance_blocks(outcome, title)],
        rows_are_answers=bool(outcome.unknowns.singly or (predicted and predicted.rows)),
    )


def entries_of(findings: GroupFindings, source: str = "") -> list[Entry]:
    """`source` is the name that the user gave it."""
    analysis, entries = findings.analysis, []
    stack, origin = analysis.original, analysis.workspace.source
    for group in analysis.groups:
        names = {"source": source or analysis.table.name, "group": group.name}
        if origin.others and isinstance(stack, Stack) and (part := stack.parts.get(group.cells[0])):
            names["source"] = short_path(Path(path_of_part(origin, part, group.cells[0])))
        entries.append(entry_of(findings.outcomes[group.name], group.name, names))
    return entries


def _shown_scores(findings: Findings) -> dict[str, str]:
    fit, test, verdict = findings.fit, findings.best.test, findings.best.verdict
    rows = score_rows(fit.objective, len(fit.free))
    # In a shared fit a group has no degrees of freedom of its own.
    spread = "rmse" if findings.analysis.is_pooled else "s"
    fields = dict.fromkeys([spread if fit.objective.loss_field == "sse" else fit.objective.loss_field, "r2"])
    shown = {"n": f"{fit.scores.n:,}"} | {rows[each].label: rows[each].text(fit.scores) for each in fields}
    if findings.hand:
        loss = rows[fit.objective.loss_field]
        shown |= {loss.label: loss.text(fit.scores), f"your {loss.label}": loss.text(findings.hand.train)}
    if test:
        shown["test RMSE"] = number(test.rmse)
    if verdict and not findings.analysis.is_pooled:
        shown["verdict"] = verdict.word
    return shown


def table_rows(entries: Sequence[Entry], findings: GroupFindings | None = None) -> list[list[object]]:
    """With its header. What all groups have in common is repeated in each row."""
    together = findings.together if findings else None
    extra: Record = {}
    if together:
        for name, each in together.contrasts.items():
            low, high = each.ci95 or (None, None)
            value = each.value if math.isfinite(each.value) else None
            extra |= {name: value, f"{name}_stderr": each.stderr, f"{name}_low": low, f"{name}_high": high}
        extra |= {f"{name}_differs_p": each and each.p for name, each in together.differs.items()}
    if any(each.rows_are_answers for each in entries):
        entries = [each for each in entries if each.rows_are_answers or each.has_failed]
    rows = []
    for entry in entries:
        for own in entry.rows:
            row = entry.names | own
            if together and not entry.has_failed:
                row |= {name: value for name, value in extra.items() if name not in row}
                row |= {"s": together.best.train.s(together.fit.free)} if "s" in row else {}
            if findings and not entry.has_failed:
                row["warnings"] = " | ".join([*findings.common_cautions, *entry.cautions])
            rows.append(row)
    names = dict.fromkeys(name for row in rows for name in row)
    header = sorted(names, key=lambda name: (name == "error", name == "warnings"))
    return [[*header], *([row.get(name) for name in header] for row in rows)]


def shared_record(findings: GroupFindings, together: Together) -> Record:
    """It has the fields of a single fit's record. Lists say which group each item is of."""
    fit, analysis, hand = together.fit, findings.analysis, together.hand
    records = {name: as_record(each) for name, each in findings.found.items()}
    first = next(iter(records.values()))

    def listed(key: str) -> list[Record]:
        return [{"group": name, **item} for name, record in records.items() for item in record[key]]

    def of_group(name: str) -> Record:
        if name not in records:
            return {"group": name, "error": str(findings.outcomes[name])}
        fields = (*_OF_A_GROUP, fit.first.objective.loss_field)
        return {"group": name, **{each: records[name]["best"][each] for each in fields}}

    dropped = [{"group": name, **item} for name, each in records.items() for item in each["data"]["dropped"]]
    data = {"used": sum(each["data"]["used"] for each in records.values()), "dropped": dropped}
    if columns := analysis.setup.grouping.columns:
        data["y"] = ", ".join(columns)
    failures = [
        f"{name} is left out: {each}" for name, each in findings.outcomes.items() if name not in records
    ]
    common_checks, own_checks = _by_reach({name: each["checks"] for name, each in records.items()})
    common, own = _by_reach({name: each["warnings"] for name, each in records.items()})
    return first | {
        "data": first["data"] | data,
        "r": None,
        "shared": [name for name in fit.first.free if name in fit.shared],
        "groups": [of_group(name) for name in findings.outcomes],
        "best": best_record(
            fit,
            together.best,
            aicc=together.aicc,
            parameters=together.parameters,
            derived={**together.derived, **together.contrasts},
        ),
        "differs": {name: each and {"f": each.f, "p": each.p} for name, each in together.differs.items()},
        "hand": hand
        and {
            **scored_record(fit, hand),
            "params": {name: {"value": each} for name, each in hand.values.items()},
        },
        "mean_only": {
            "sse": square(concatenated([analysis.all_rows[name].train.sample for name in fit.groups]).spread),
            "f": None,
            "p": None,
        },
        "test": held_out_record(fit.first.objective, together.best, hand),
        "power_law": None,
        **{key: listed(key) for key in ("predictions", "inversions", "replicates")},
        "checks": [
            *({"kind": each.kind, "text": each.text, "rows": []} for each in together.checks),
            *common_checks,
            *({"group": name, **each} for name, each in own_checks),
        ],
        "warnings": [*findings.warnings, *failures, *common, *(f"{name}: {each}" for name, each in own)],
    }


def _by_reach(remarks: Mapping[str, list[Item]]) -> tuple[list[Item], list[tuple[str, Item]]]:
    """Those that are made of every group, and the others with their group."""
    common = [each for each in next(iter(remarks.values())) if all(each in own for own in remarks.values())]
    return common, [(name, each) for name, own in remarks.items() for each in own if each not in common]
