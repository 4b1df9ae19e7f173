"""What was asked of the curve: predictions, x from a reading, unknowns, and the rows of another file."""

import shlex
from collections.abc import Iterator, Sequence

from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.findings import has_hand
from handfit.analysis.results.predicted_rows import PredictedRows, predicted_rows
from handfit.analysis.results.prediction import (
    Estimated,
    Prediction,
    Solutions,
    hand_prediction,
    hand_solutions,
    predict,
    predictor,
    solutions,
)
from handfit.analysis.results.unknowns import Unknown, Unknowns, unknowns
from handfit.digits import number
from handfit.fitting import Interval
from handfit.model import quote
from handfit.notes import Note, Severity
from handfit.remedies import remedy
from handfit.report.document import Block, Grid, Text
from handfit.report.part import Part
from handfit.report.result import (
    Answer,
    Fields,
    GroupSummary,
    Item,
    Method,
    Placement,
    Row,
    Section,
    about,
    interval_columns,
)
from handfit.report.sentences import digits_for, interval_of, prediction_in_words, solutions_in_words
from handfit.text import counted

_MOST_LISTED = 2_000


def predictions(part: Part) -> Iterator[Item]:
    yield Fields({"predictions": part.listed(_predicted), "inversions": part.listed(_inverted)})
    if has_hand(part.first):
        own = {"predictions": part.listed(_predicted_by_hand), "inversions": part.listed(_inverted_by_hand)}
        yield Fields({"hand": own})
    for group, each in part.groups.items():
        at_x, from_y = _at_x(each), _from_y(each)
        yield GroupSummary(group, _cells(at_x, from_y))
        sentences = [prediction_in_words(each, one) for one in at_x]
        sentences += [solutions_in_words(each, one) for one in from_y]
        yield Section(Placement.ANSWERS, list(map(Text, sentences)), "Predictions", group)
        for reading in (one.reading for one in from_y if not one.found):
            yield about(group, Note("no solution", Severity.WARNING, "No x gives y = {y!r}.", {"y": reading}))


def _at_x(analysis: Analysis) -> list[Prediction]:
    return [predict(analysis, x) for x in analysis.workspace.extras.predict]


def _from_y(analysis: Analysis) -> list[Solutions]:
    return [solutions(analysis, reading) for reading in analysis.workspace.extras.invert]


def _predicted(analysis: Analysis) -> Iterator[Row]:
    yield from map(_prediction_fields, _at_x(analysis))
    if of_file := predicted_rows(analysis):
        for row, each in zip(of_file.rows, of_file.predictions, strict=True):
            yield {"row": row + 1, **_prediction_fields(each)}


def _inverted(analysis: Analysis) -> Iterator[Row]:
    yield from ({"y": each.reading, **found._asdict()} for each in _from_y(analysis) for found in each.found)
    yield from map(_unknown_fields, unknowns(analysis).singly)


def _predicted_by_hand(analysis: Analysis) -> list[Row]:
    return [{"x": x, "y": hand_prediction(HandModel(analysis), x)} for x in analysis.workspace.extras.predict]


def _inverted_by_hand(analysis: Analysis) -> list[Row]:
    readings = analysis.workspace.extras.invert
    return [{"y": y, "x": x} for y in readings for x in hand_solutions(HandModel(analysis), y)]


def _cells(at_x: Sequence[Prediction], from_y: Sequence[Solutions]) -> Row:
    def answer(name: str, value: float | None, interval: Interval | None, extrapolated: bool) -> Row:
        return {name: value, **interval_columns(name, interval), f"{name}_extrapolated": extrapolated}

    cells: Row = {}
    for each in at_x:
        cells |= answer(f"y_at_{each.x:.10g}", each.fitted.y, each.fitted.ci95, each.extrapolated)
    for result in from_y:
        for index, found in enumerate(sorted(result.found, key=lambda found: found.extrapolated)):
            name = f"x{index + 1 if index else ''}_at_{result.reading:.10g}"
            cells |= answer(name, found.x, found.ci95, found.extrapolated)
    return cells


def answer_tables(part: Part) -> Iterator[Item]:
    yield Fields({"replicates": part.listed(lambda each: map(_unknown_fields, unknowns(each).together))})
    for group, each in part.groups.items():
        yield from (Answer(group, cells) for cells in _answer_rows(unknowns(each), predicted_rows(each)))
        yield from (section._replace(group=group) for section in answer_sections(each))
        yield from (about(group, note) for note in unknowns(each).notes)
        if each.setup.unknowns and not len(each.rows.unknowns):
            finding = "There are no unknowns: no row has a y and an empty x."
            advice = ""
            if (where := each.setup.where) and each.binding.x:
                finding = "There are no unknowns: no row that the filter keeps has a y and an empty x."
                wider = f"({where}) or missing({quote(each.binding.x.reading or 'x')})"
                advice = f"To keep those, use {remedy('where', shlex.quote(wider))}."
            yield about(group, Note("no unknowns", Severity.WARNING, finding, remedy=advice))


def how_answered(whole: Analysis, parts: Sequence[Part]) -> Iterator[Item]:
    if (predicted := predicted_rows(parts[0].first)) and predicted.strays:
        finding = "{count:#row} of {file} not predicted, naming none of the groups."
        yield Note(
            "strays", Severity.WARNING, finding, {"count": predicted.strays, "file": predicted.table.name}
        )
    if whole.workspace.extras.invert or any(len(each.unknowns) for each in whole.all_rows.values()):
        yield Method(
            "Unknowns were read off the curve, with intervals from inverting its 95% prediction band."
        )


def _flagged(found: Sequence[Unknown]) -> str:
    return f", {count:,} flagged" if (count := sum(bool(each.flag) for each in found)) else ""


def answer_sections(analysis: Analysis) -> Iterator[Section]:
    found, predicted = unknowns(analysis), predicted_rows(analysis)
    if found.together:
        heading = f"Replicates together, by the mean of their readings{_flagged(found.together)}"
        yield Section(Placement.ANSWERS, [_unknowns_grid(analysis, found.together, "n")], heading)
    if found.singly:
        heading = counted(len(found.singly), "unknown") + _flagged(found.singly)
        yield Section(Placement.ANSWERS, [_unknowns_grid(analysis, found.singly, "row")], heading)
    if predicted:
        count, whole = len(predicted.rows), counted(len(predicted.table), "row")
        blocks: list[Block] = [
            _predictions_grid(analysis, predicted) if count else Text("None is of this group.")
        ]
        if count > _MOST_LISTED:
            blocks.append(Text(f"These are the first {_MOST_LISTED:,}. CSV and JSON have them all."))
        some = "" if count == len(predicted.table) else f"{count or 'none'} of "
        yield Section(
            Placement.ANSWERS, blocks, f"Predictions for {some}the {whole} of {predicted.table.name}"
        )


def _unknown_fields(unknown: Unknown) -> Row:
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


def _prediction_fields(prediction: Prediction) -> Row:
    return {
        "x": prediction.x,
        **prediction.fitted._asdict(),
        "extrapolated": prediction.extrapolated,
        "original": prediction.original and prediction.original._asdict(),
    }


def _answer_rows(found: Unknowns, predicted: PredictedRows | None) -> Iterator[Row]:
    """Flat, for CSV."""
    for each in (*found.singly, *found.together):
        which = {"label": each.label, "row": " ".join(str(row + 1) for row in each.rows), "n": len(each.rows)}
        yield {**which, "y": each.y, "x": each.x, **interval_columns("x", each.ci95), "flag": each.flag}
    if predicted is None:
        return
    for row, prediction in zip(predicted.rows, predicted.predictions, strict=True):
        figures = _flat("predicted", prediction.fitted)
        figures |= _flat("median", prediction.original) if prediction.original else {}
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


def _flat(name: str, estimate: Estimated) -> Row:
    of_a_reading = interval_columns(f"{name}_reading", estimate.pi95)
    return {name: estimate.y, **interval_columns(name, estimate.ci95), **of_a_reading}


def _flag(prediction: Prediction) -> str:
    return "undefined" if prediction.fitted.y is None else "extrapolated" if prediction.extrapolated else ""


def _unknowns_grid(analysis: Analysis, found: Sequence[Unknown], count_name: str) -> Grid:
    x, y = predictor(analysis)[1], analysis.binding.response
    rows = [["", count_name, y.name, x.name, "95% interval", ""]]
    for each in found:
        digits = digits_for(each.x, each.ci95)
        value = "none" if each.x is None else x.show(each.x) if x.is_date else number(each.x, digits)
        place = each.rows[0] + 1 if count_name == "row" else len(each.rows)
        rows.append(
            [each.label, str(place), number(each.y), value, interval_of(each.ci95, x, digits), each.flag]
        )
    return Grid(rows)


def _predictions_grid(analysis: Analysis, predicted: PredictedRows) -> Grid:
    y = analysis.binding.response
    rows = [["row", *predicted.columns, y.name, "95% for the mean", "for a reading", ""]]
    for row, each in zip(predicted.rows[:_MOST_LISTED], predicted.predictions, strict=False):
        value, digits = each.fitted.y, digits_for(each.fitted.y, each.fitted.ci95)
        given = [predicted.table.column(name).text(row) for name in predicted.columns]
        intervals = [interval_of(ends, y, digits) for ends in (each.fitted.ci95, each.fitted.pi95)]
        shown = "" if value is None else number(value, digits)
        rows.append([str(row + 1), *given, shown, *intervals, _flag(each)])
    return Grid(rows)
