"""Unknowns and the predicted rows of a file, as tables: for a report, for JSON and for CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from handfit.analysis.core import Analysis
from handfit.analysis.results.predicted_rows import PredictedRows
from handfit.analysis.results.prediction import Estimated, Prediction, predictor
from handfit.analysis.results.unknowns import Unknown, Unknowns
from handfit.digits import number
from handfit.fitting import Interval
from handfit.report.document import Block, Grid, Text
from handfit.report.sentences import digits_for, interval_of
from handfit.text import counted

_MOST_LISTED = 2_000


def answer_blocks(analysis: Analysis, found: Unknowns, predicted: PredictedRows | None) -> Iterator[Block]:
    if found.together:
        yield Text("Replicates together, by the mean of their readings", "heading")
        yield _unknowns_grid(analysis, found.together, "n")
    if found.singly:
        flagged = sum(bool(each.flag) for each in found.singly)
        yield Text(
            counted(len(found.singly), "unknown") + (f", {flagged:,} flagged" if flagged else ""), "heading"
        )
        yield _unknowns_grid(analysis, found.singly, "row")
    if predicted:
        count, whole = len(predicted.rows), counted(len(predicted.table), "row")
        some = "" if count == len(predicted.table) else f"{count or 'none'} of "
        yield Text(f"Predictions for {some}the {whole} of {predicted.table.name}", "heading")
        if count:
            yield _predictions_grid(analysis, predicted)
        if count > _MOST_LISTED:
            yield Text(f"These are the first {_MOST_LISTED:,}. CSV and JSON have them all.")


def unknown_record(unknown: Unknown) -> dict[str, Any]:
    rows = [row + 1 for row in unknown.rows]
    return {
        "y": unknown.y,
        "x": unknown.x,
        "ci95": unknown.ci95,
        "extrapolated": unknown.extrapolated,
        **({"row": rows[0]} if len(rows) == 1 else {"rows": rows}),
        "label": unknown.label or None,
        "flag": unknown.flag or None,
    }


def prediction_record(prediction: Prediction) -> dict[str, Any]:
    return {
        "x": prediction.x,
        **asdict(prediction.fitted),
        "extrapolated": prediction.extrapolated,
        "original": prediction.original and asdict(prediction.original),
    }


def answer_rows(found: Unknowns, predicted: PredictedRows | None) -> Iterator[dict[str, Any]]:
    """Flat, for CSV."""
    for each in (*found.singly, *found.together):
        low, high = each.ci95 or (None, None)
        rows = " ".join(str(row + 1) for row in each.rows)
        yield {
            "label": each.label,
            "row": rows,
            "n": len(each.rows),
            "y": each.y,
            "x": each.x,
            "x_low": low,
            "x_high": high,
            "flag": each.flag,
        }
    if predicted is None:
        return
    for row, prediction in zip(predicted.rows, predicted.predictions, strict=True):
        figures = _flat("predicted", prediction.fitted) | (
            _flat("median", prediction.original) if prediction.original else {}
        )
        figures["flag"] = _flag(prediction)
        cells = {
            f"{name}_given" if name in (*figures, "row") else name: _cell(predicted, name, row)
            for name in predicted.columns
        }
        yield {"row": row + 1, **cells, **figures}


def _cell(predicted: PredictedRows, name: str, row: int) -> str | float | None:
    column = predicted.table.column(name)
    text = column.text(row)
    return float(column.values[row]) if text and column.kind == "number" else text or None


def _flat(name: str, estimate: Estimated) -> dict[str, Any]:
    ends = (*(estimate.ci95 or (None, None)), *(estimate.pi95 or (None, None)))
    endings = ("_low", "_high", "_reading_low", "_reading_high")
    return {name: estimate.y} | {name + ending: end for ending, end in zip(endings, ends, strict=True)}


def _flag(prediction: Prediction) -> str:
    return "undefined" if prediction.fitted.y is None else "extrapolated" if prediction.extrapolated else ""


def _unknowns_grid(analysis: Analysis, unknowns: Sequence[Unknown], count_name: str) -> Grid:
    x, y = predictor(analysis)[1], analysis.binding.response
    rows = [["", count_name, y.name, x.name, "95% interval", ""]]
    for each in unknowns:
        digits = 4 if each.x is None else digits_for(each.x, each.ci95)
        value = "none" if each.x is None else x.show(each.x) if x.is_date else number(each.x, digits)
        place = each.rows[0] + 1 if count_name == "row" else len(each.rows)
        rows.append(
            [
                each.label,
                str(place),
                number(each.y),
                value,
                interval_of(each.ci95, x, digits) if each.ci95 else "",
                each.flag,
            ]
        )
    return Grid(rows)


def _predictions_grid(analysis: Analysis, predicted: PredictedRows) -> Grid:
    y = analysis.binding.response
    rows = [["row", *predicted.columns, y.name, "95% for the mean", "for a reading", ""]]
    for row, each in zip(predicted.rows[:_MOST_LISTED], predicted.predictions, strict=False):
        value, digits = (
            each.fitted.y,
            4 if each.fitted.y is None else digits_for(each.fitted.y, each.fitted.ci95),
        )
        intervals: list[Interval | None] = [each.fitted.ci95, each.fitted.pi95]
        rows.append(
            [
                str(row + 1),
                *(predicted.table.column(name).text(row) for name in predicted.columns),
                "" if value is None else number(value, digits),
                *(interval_of(ends, y, digits) if ends else "" for ends in intervals),
                _flag(each),
            ]
        )
    return Grid(rows)
