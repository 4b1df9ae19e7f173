"""How the data was read, which rows were used, and why not the others."""

from collections import Counter
from collections.abc import Iterator, Sequence

from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.inputs.stacking import files_as_groups
from handfit.analysis.inputs.user_edits import marked_rows
from handfit.analysis.results.findings import SEEN_TEST, data_notes, leak_notes
from handfit.analysis.rows.responses import response_columns
from handfit.analysis.rows.usable import Dropped
from handfit.notes import Note, Severity
from handfit.remedies import remedy
from handfit.report.document import Text
from handfit.report.part import Part
from handfit.report.result import Fields, Item, Method, Placement, Row, Section, about
from handfit.report.sentences import split_in_words
from handfit.text import counted, listing


def rows_used(part: Part) -> Iterator[Item]:
    yield Fields({"data": _data(part)})
    for name, each in part.groups.items():
        notes = [*data_notes(each, part.file and part.file[1].reading.warnings), *leak_notes(each)]
        notes += [SEEN_TEST] if HandModel(each).seen_test else []
        notes += [dropped.note() for dropped in each.rows.dropped if not dropped.by_choice]
        yield from (about(name, note) for note in notes)


def _data(part: Part) -> Row:
    first = part.first
    binding, source = first.binding, first.workspace.source
    ys = response_columns(first.model) or first.setup.grouping.columns
    has_path = source.kind == "file" and not (source.others and first.setup.grouping.merges_files)
    path, table = part.file or (source.name if has_path else first.table.name, first.table)
    return {
        "source": path,
        "x": binding.x and binding.x.name,
        "y": ", ".join(ys) if ys and part.fit.pooling else binding.response.name,
        "x_unit": binding.x and binding.x.unit,
        "y_unit": binding.response.unit,
        "read": (table if part.file else first.original).reading.summary,
        "rows": len(table),
        "used": sum(each.rows.used for each in part.groups.values()),
        "corrected": [{"row": row + 1, "column": name} for row, name in sorted(first.edited.corrected)],
        "typed": len(first.edited.table) - len(first.original),
        "dropped": part.listed(lambda each: map(_dropped, each.rows.dropped)),
    }


def _dropped(dropped: Dropped) -> Row:
    return {"reason": dropped.reason, "count": dropped.count, "lines": dropped.lines, "rows": dropped.rows}


def rows_left_out(whole: Analysis, parts: Sequence[Part]) -> Iterator[Item]:
    dropped = [each for part in parts for own in part.groups.values() for each in own.rows.dropped]
    if count := whole.groups.ungrouped:
        figures = {"count": count, "columns": listing(whole.groups.by, last="or")}
        yield Note("ungrouped", Severity.WARNING, "{count:#row} left out, having no {columns}.", figures)
    if labels := whole.groups.unmodelled:
        finding = "The rows of {labels} are left out, having no equation."
        yield Note("unmodelled", Severity.WARNING, finding, {"labels": labels})
    if labels := whole.groups.without_x:
        figures = {"labels": labels, "x": _predictors(whole)}
        finding = "The rows of {labels} are left out, as their {x} is missing or 0."
        yield Note("no x", Severity.REMARK, finding, figures)
    if labels := _controls_taken_in(whole):
        finding = "The rows of {labels} are in this fit, though their {x} is always 0."
        figures, advice = (
            {"labels": labels, "x": _predictors(whole)},
            f"Leave out blanks with {remedy('where')}.",
        )
        yield Note("controls", Severity.WARNING, finding, figures, advice)
    if (stack := files_as_groups(whole.original, whole.setup)) is not None:
        present = {each.cells[0] for each in whole.groups}
        if names := tuple(label for label in stack.parts if label not in present):
            yield Note("no rows", Severity.REMARK, "No row of {names} is left to fit.", {"names": names})
    if parts[0].is_full and len(parts[0].groups) == len(parts) == 1 and not whole.workspace.steps.bins:
        by_choice = [str(each) for each in dropped if each.by_choice]
    else:
        by_choice = list(_chosen_briefly(whole))
    lines = [f"{whole.table.name}: {whole.original.reading.summary}.", *by_choice, *_edits(whole)]
    yield Section(Placement.DATA, list(map(Text, lines)), "Model and data")
    yield from map(Method, _methods(whole, dropped))


def _controls_taken_in(whole: Analysis) -> tuple[str, ...]:
    if not whole.setup.grouping.by or not whole.fit.shared or whole.model.system:
        return ()
    ranges = {name: each.train.ranges for name, each in whole.all_rows.items() if name in whole.fit.groups}
    return tuple(name for name, each in ranges.items() if list(each.values()) == [(0, 0)])


def _predictors(whole: Analysis) -> str:
    return listing([each.name for each in whole.first_binding.predictors], last="or")


def _chosen_briefly(whole: Analysis) -> Iterator[str]:
    if where := whole.setup.where:
        yield f"Only rows with {where}."
    if excluded := _excluded(whole):
        yield f"Excluded by you: {counted(len(excluded), 'row')} ({listing(list(map(str, excluded)))})."


def _excluded(whole: Analysis) -> list[int]:
    return sorted({row + 1 for row in marked_rows(whole.edited, whole.setup.excluded) if row is not None})


def _edits(whole: Analysis) -> Iterator[str]:
    if corrected := sorted(whole.edited.corrected):
        yield f"Corrected by you: {listing([f'{name} of row {row + 1}' for row, name in corrected])}."
    if typed := [str(row + 1) for row in range(len(whole.original), len(whole.edited.table))]:
        yield f"Typed in by you: {counted(len(typed), 'row')} ({listing(typed)})."


def _methods(whole: Analysis, dropped: Sequence[Dropped]) -> Iterator[str]:
    bins, groups, counts = whole.workspace.steps.bins, whole.groups, Counter[str]()
    for each in dropped:
        counts[each.reason] += each.count
    if excluded := _excluded(whole):  # no bin or group knows of some, as of a control that made a summary
        counts["excluded"] = max(counts["excluded"], len(excluded))
    if filtered := counts.pop(f"not {whole.setup.where}", 0):
        yield f"Only rows with {whole.setup.where} were used, which left out {counted(filtered, 'row')}."
    elif whole.setup.where:  # it may have left out whole groups
        yield f"Only rows with {whole.setup.where} were used."
    if groups.without_x:
        yield f"{listing(groups.without_x)}, whose {_predictors(whole)} was missing or 0, got no curve."
    lacks_groups = len(whole.fit.groups) < len(groups) or groups.unmodelled or groups.without_x
    if reasons := [f"{counted(count, 'row')} ({reason})" for reason, count in counts.items()]:
        yield f"The fit {'also ' if filtered else ''}left out {listing(reasons, len(reasons))}."
    elif not (whole.setup.where or bins or groups.ungrouped or lacks_groups):
        yield "No row was left out."
    if corrected := len(whole.edited.corrected):
        yield f"Corrections were made to {counted(corrected, 'cell')}."
    if split := whole.setup.split:
        yield f"The test rows were {split_in_words(split, whole.setup.subject)}."
