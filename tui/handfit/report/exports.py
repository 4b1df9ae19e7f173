"""Each thing that can be taken away, as the contents of a file.

A maker gathers its results at once, and may raise Pending. What it returns touches no cache, so any thread
can run it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from textwrap import fill

from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.findings import Findings, gather, has_hand
from handfit.analysis.results.uncertainty import checks, fit_cautions
from handfit.data import Spool
from handfit.fitting import Curve, equation
from handfit.plot.canvas import Canvas
from handfit.plot.scene import Scene
from handfit.progress import Progress
from handfit.report.document import as_markdown, as_text
from handfit.report.figure import figure_maker
from handfit.report.record import as_json, as_record, as_rows
from handfit.report.sheets import csv_text, rows_csv, table_csv
from handfit.report.summary import report_blocks
from handfit.sevenbit import to_ascii
from handfit.text import counted, inert

Contents = Callable[[Progress], Iterable[str | bytes]]


def report_text(
    findings: Findings, file_format: str, width: int = 80, spell: Callable[[str], str] = str
) -> str:
    if file_format in ("json", "jsonl"):
        return as_json(as_record(findings), 2 if file_format == "json" else None)
    if file_format == "csv":
        rows = [{"source": findings.analysis.table.name, **row} for row in as_rows(findings)]
        names = list({name: None for row in rows for name in row})
        return csv_text([names, *([row.get(name) for name in names] for row in rows)], spell)
    blocks = report_blocks(findings)
    return spell(as_markdown(blocks)) if file_format == "markdown" else as_text(blocks, width, spell)


def format_of(path: Path) -> str:
    formats = {".md": "markdown", ".json": "json", ".jsonl": "jsonl", ".csv": "csv"}
    return formats.get(path.suffix.lower(), "text")


def report_contents(analysis: Analysis, path: Path, notes: Sequence[str] = ()) -> Contents:
    text = report_text(gather(analysis, notes), format_of(path))
    return lambda _: [text]


def rows_contents(analysis: Analysis, pipe: Spool | None) -> Contents:
    rows, edited = analysis.rows, analysis.edited
    curves: dict[str, Curve] = {"": analysis.best.curve}
    if has_hand(analysis):
        curves["hand_"] = HandModel(analysis).when_final().curve
    remarks = _remarks_by_row(analysis)
    return lambda progress: rows_csv(
        rows, curves, remarks, edited=edited, workspace=analysis.workspace, pipe=pipe, progress=progress
    )


def _remarks_by_row(analysis: Analysis) -> dict[int, str]:
    """A check stands beside the rows that it names, and what concerns the whole fit beside the first."""
    remarks = defaultdict(list, {0: list(analysis.best.warnings)})
    for check in checks(analysis):
        for row in check.rows or (0,):
            remarks[row].append(check.text)
    return {row: " | ".join(texts) for row, texts in remarks.items() if texts}


def table_contents(analysis: Analysis, pipe: Spool | None) -> Contents:
    edited = analysis.edited
    return lambda progress: table_csv(edited, analysis.workspace, pipe, progress)


def figure_contents(analysis: Analysis, path: Path) -> Contents:
    make = figure_maker(analysis, path.suffix.lower().removeprefix("."))
    return lambda _: [make()]


def plot_text(analysis: Analysis, width: int = 80, height: int = 22, seven_bit: bool = False) -> str:
    """The picture, and below it whatever speaks against the fit."""
    canvas = Canvas.blank(width, height, seven_bit, colour=False)
    scene = Scene(
        analysis,
        analysis.rows.train,
        hand_model=HandModel(analysis).when_final() if has_hand(analysis) else None,
        best=analysis.best,
        residuals=analysis.workspace.look.residuals,
    )
    scene.add_test_rows()
    panel = scene.draw(canvas)
    if panel.covered_marks:  # plain text cannot underline them
        panel.note(f"{counted(panel.covered_marks, 'mark')} behind points")
    spell = to_ascii if seven_bit else str
    warnings = [fill(spell(inert(f"Warning: {each}")), width) for each in fit_cautions(analysis)]
    return "\n".join([*canvas.lines(), *warnings]) + "\n"


def equation_text(analysis: Analysis, language: str, by_hand: bool = False) -> str:
    fit = analysis.linear_best if by_hand else analysis.best
    values = HandModel(analysis).when_final().values if by_hand else analysis.best.values
    written = equation(analysis.model, values, analysis.rows.train.sample, fit, language)
    notes = _equation_notes(analysis, language)
    if not by_hand:
        notes += [f"Warning: {each}" for each in fit_cautions(analysis)]
    comment = {"python": "# ", "r": "# ", "latex": "% "}.get(language, "")
    return "".join(f"{line}\n" for line in (written, *(comment + inert(note) for note in notes)))


def _equation_notes(analysis: Analysis, language: str) -> list[str]:
    """What a reader would get wrong: a variable or a result that is not simply the column."""
    binding, notes = analysis.binding, []
    for index, (key, each) in enumerate(zip(binding.model.variables, binding.predictors, strict=True)):
        if each.clock or each.expression:
            name = f"{chr(ord('A') + index)}2" if index < 26 and language == "spreadsheet" else f"Here {key}"
            notes.append(f"{name} is {each.name}" + (f", counted in {each.unit}" if each.clock else ""))
    if binding.response.expression or binding.response.clock:
        unit = f", counted in {binding.response.unit}" if binding.response.clock else ""
        notes.append(f"The result is {binding.response.name}{unit}")
    return notes
