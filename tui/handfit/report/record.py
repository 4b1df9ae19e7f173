"""The report as data: the JSON of `handfit fit`, and one flat row for a table of many fits."""

import json
import math
from dataclasses import asdict
from typing import Any

from handfit.analysis.findings import Findings, Scored
from handfit.analysis.prediction import Interval, Prediction
from handfit.fit import Scores

FORMAT = 1

Record = dict[str, Any]


def as_record(findings: Findings) -> Record:
    analysis, hand, test = findings.analysis, findings.hand, findings.best.test
    binding, rows, source = analysis.binding, analysis.rows, analysis.workspace.source
    params = {name: asdict(estimate) for name, estimate in findings.estimates.items()}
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
            "typed": len(analysis.table) - len(analysis.original),
            "dropped": [
                {"reason": each.reason, "count": each.count, "lines": each.lines, "rows": each.rows}
                for each in rows.dropped
            ],
        },
        "model": analysis.model.text,
        "columns": {key: each.name for key, each in binding.inputs.items()},
        "r": analysis.r,
        "best": {**_scored(findings, findings.best), "linear": findings.fit.linear, "params": params},
        "hand": hand
        and {
            **_scored(findings, hand),
            "params": {name: {"value": value} for name, value in hand.values.items()},
        },
        "mean_only": asdict(findings.mean_only),
        "test": test
        and {
            "best": _test(test),
            "hand": hand and hand.test and _test(hand.test),
            "verdict": findings.verdict and findings.verdict.word,
        },
        "power_law": findings.power_law and asdict(findings.power_law),
        "predictions": [_prediction(each) for each in findings.predictions],
        "inversions": [
            {"y": each.reading, **asdict(found)} for each in findings.solutions for found in each.found
        ],
        "warnings": findings.warnings
        + [f"No x gives y = {each.reading!r}." for each in findings.solutions if not each.found],
    }


def as_json(record: Record, indent: int | None = 2) -> str:
    return json.dumps(_strict(record), indent=indent, allow_nan=False) + "\n"


def as_row(findings: Findings) -> Record:
    """Each parameter is followed by its error."""
    scores, test = findings.fit.scores, findings.best.test
    row: Record = {"n": scores.n}
    figures: Record = {"sse": scores.sse, "s": scores.s(len(findings.fit.free)), "r2": scores.r2}
    if scores.chi2 is not None:
        figures["chi2"] = scores.chi2
    if test:
        figures |= {"test_n": test.n, "test_rmse": test.rmse, "test_r2": test.r2}
    for each in findings.predictions:
        figures |= _answer(f"y_at_{each.x:.10g}", each.fitted.y, each.fitted.ci95, each.extrapolated)
    for result in findings.solutions:
        for index, found in enumerate(sorted(result.found, key=lambda found: found.extrapolated)):
            name = f"x{index + 1 if index else ''}_at_{result.reading:.10g}"
            figures |= _answer(name, found.x, found.ci95, found.extrapolated)
    for name, estimate in findings.estimates.items():
        column = f"param_{name}" if name in (*figures, "n", "source", "group", "error") else name
        row |= {column: estimate.value, f"{column}_stderr": estimate.stderr}
    return row | figures


def _answer(name: str, value: float | None, interval: Interval | None, extrapolated: bool) -> Record:
    low, high = interval or (None, None)
    return {name: value, f"{name}_low": low, f"{name}_high": high, f"{name}_extrapolated": extrapolated}


def _scored(findings: Findings, scored: Scored) -> Record:
    scores = scored.train
    return {
        "n": scores.n,
        "df": findings.fit.df,
        "sse": scores.sse,
        "s": scores.s(len(findings.fit.free)),
        "r2": scores.r2,
        "bias": scores.bias,
        "chi2": scores.chi2,
        "equation": scored.equation,
    }


def _test(scores: Scores) -> Record:
    return {name: getattr(scores, name) for name in ("n", "sse", "rmse", "r2", "bias", "chi2")}


def _prediction(prediction: Prediction) -> Record:
    return {
        "x": prediction.x,
        **asdict(prediction.fitted),
        "extrapolated": prediction.extrapolated,
        "original": prediction.original and asdict(prediction.original),
    }


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
