"""The report as data: the JSON of `handfit fit`, and one flat row for a table of many fits."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.findings import Findings, Scored
from handfit.analysis.results.prediction import hand_prediction, hand_solutions
from handfit.fitting import Estimate, Fit, Interval, Objective, Scores, derived_values
from handfit.remedies import spelled
from handfit.report.answer_tables import answer_rows, prediction_record, unknown_record
from handfit.report.chance_report import chance_cells, chance_record
from handfit.report.choice import choice_record
from handfit.report.score_rows import score_fields

FORMAT = 1

Record = dict[str, Any]


def as_record(findings: Findings) -> Record:
    analysis, hand = findings.analysis, findings.hand
    binding, rows, source = analysis.binding, analysis.rows, analysis.workspace.source
    fit = Fit({"": findings.fit})
    from_file = findings.predicted_rows.predictions if findings.predicted_rows else []
    return {
        "format": FORMAT,
        "data": {
            "source": source.name if source.kind == "file" else analysis.table.name,
            "x": binding.x and binding.x.name,
            "y": binding.response.name,
            "x_unit": binding.x and binding.x.unit,
            "y_unit": binding.response.unit,
            "read": analysis.original.reading.summary,
            "rows": len(analysis.table),
            "used": rows.used,
            "corrected": [
                {"row": row + 1, "column": name} for row, name in sorted(analysis.edited.corrected)
            ],
            "typed": len(analysis.edited.table) - len(analysis.original),
            "dropped": [
                {"reason": each.reason, "count": each.count, "lines": each.lines, "rows": each.rows}
                for each in rows.dropped
            ],
        },
        "model": analysis.model.text,
        "clauses": analysis.model.clauses,
        "noise": analysis.objective.noise,
        "columns": {key: each.name for key, each in binding.inputs.items()},
        "r": analysis.r,
        "best": best_record(
            fit,
            findings.best,
            aicc=findings.aicc,
            parameters=findings.intervals.parameters,
            derived=findings.intervals.derived,
        ),
        **choice_record(findings),
        "hand": hand
        and {
            **scored_record(fit, hand),
            "params": {name: {"value": value} for name, value in hand.values.items()},
            "derived": {
                name: {"value": value} for name, value in derived_values(analysis.model, hand.values).items()
            },
            **_hand_answers(findings),
        },
        "chance": None if findings.experiment is None else chance_record(findings.experiment),
        "mean_only": asdict(findings.mean_only),
        "test": held_out_record(fit.first.objective, findings.best, hand),
        "power_law": findings.power_law and asdict(findings.power_law),
        "predictions": [
            *map(prediction_record, findings.predictions),
            *({"row": row, **prediction_record(each)} for row, each in enumerate(from_file, 1)),
        ],
        "inversions": [
            *({"y": each.reading, **asdict(found)} for each in findings.solutions for found in each.found),
            *map(unknown_record, findings.unknowns.singly),
        ],
        "replicates": [unknown_record(each) for each in findings.unknowns.together],
        "checks": [
            {"kind": each.kind, "text": each.text, "rows": [row + 1 for row in each.rows]}
            for each in findings.checks
        ],
        "warnings": findings.warnings
        + [f"No x gives y = {each.reading!r}." for each in findings.solutions if not each.found],
    }


def as_json(record: Record, indent: int | None = 2) -> str:
    return json.dumps(_strict(record), indent=indent, allow_nan=False) + "\n"


def as_rows(findings: Findings) -> list[Record]:
    """For CSV: a row for each unknown or predicted row if any were asked for, else one for the fit."""
    cautions = " | ".join(findings.cautions)
    answers = [
        {**row, "warnings": cautions} for row in answer_rows(findings.unknowns, findings.predicted_rows)
    ]
    return answers or [as_row(findings)]


def as_row(findings: Findings) -> Record:
    """Each parameter is followed by its error. Intervals, derived quantities and warnings come last."""
    scores, test = findings.fit.scores, findings.best.test
    row: Record = {"model": findings.analysis.setup.model} if findings.ranking else {}
    row["n"] = scores.n
    objective = findings.fit.objective
    fields = score_fields(objective, scores, len(findings.fit.free))
    figures: Record = {field: fields[field] for field in ("sse", "s", "r2", objective.loss_field)}
    if test:
        figures |= {"test_n": test.n, "test_rmse": test.rmse, "test_r2": test.r2}
    for each in findings.predictions:
        figures |= _answer(f"y_at_{each.x:.10g}", each.fitted.y, each.fitted.ci95, each.extrapolated)
    for result in findings.solutions:
        for index, found in enumerate(sorted(result.found, key=lambda found: found.extrapolated)):
            name = f"x{index + 1 if index else ''}_at_{result.reading:.10g}"
            figures |= _answer(name, found.x, found.ci95, found.extrapolated)
    taken = {*figures, *row, "source", "group", "error", "warnings"}
    estimates = findings.intervals.estimates
    later: Record = {}
    for name, estimate in estimates.items():
        column = f"param_{name}" if name in taken else name
        cells = {column: estimate.value, f"{column}_stderr": estimate.stderr}
        (later if name in findings.intervals.derived else row).update(cells)
        later[f"{column}_low"], later[f"{column}_high"] = estimate.ci95 or (None, None)
    if findings.experiment is not None:
        later |= chance_cells(findings.experiment)
    return {**row, **figures, **_strict(later), "warnings": " | ".join(findings.cautions)}


def _answer(name: str, value: float | None, interval: Interval | None, extrapolated: bool) -> Record:
    low, high = interval or (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high, f"{name}_extrapolated": extrapolated}


def best_record(
    fit: Fit,
    best: Scored,
    *,
    aicc: float | None,
    parameters: Mapping[str, Estimate],
    derived: Mapping[str, Estimate],
) -> Record:
    return {
        **scored_record(fit, best),
        "aicc": aicc,
        "linear": fit.first.linear,
        "trusted": fit.trusted,
        "params": {name: asdict(each) for name, each in parameters.items()},
        "derived": {
            name: {"value": each.value, "stderr": each.stderr, "ci95": each.ci95}
            for name, each in derived.items()
        },
        "covariance": fit.covariance,
    }


def scored_record(fit: Fit, scored: Scored) -> Record:
    figures = score_fields(fit.first.objective, scored.train, fit.free)
    return {"n": scored.train.n, "df": fit.df, **figures, "equation": scored.equation or None}


def held_out_record(objective: Objective, best: Scored, hand: Scored | None) -> Record | None:
    def figures(scores: Scores) -> Record:
        fields = score_fields(objective, scores)
        return {"n": scores.n, **{field: value for field, value in fields.items() if field != "s"}}

    if best.test is None:
        return None
    return {
        "best": figures(best.test),
        "hand": hand and hand.test and figures(hand.test),
        "verdict": best.verdict and best.verdict.word,
        "hand_verdict": hand and hand.verdict and hand.verdict.word,
    }


def _hand_answers(findings: Findings) -> Record:
    hand_model = HandModel(findings.analysis)
    return {
        "predictions": [
            {"x": x, "y": hand_prediction(hand_model, x)} for x in findings.analysis.workspace.extras.predict
        ],
        "inversions": [
            {"y": each.reading, "x": x}
            for each in findings.solutions
            for x in hand_solutions(hand_model, each.reading)
        ],
    }


def _strict(value: Any) -> Any:
    if isinstance(value, str):
        return spelled(value)
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
