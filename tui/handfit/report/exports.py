"""Each thing that can be taken away, as the contents of a file.

A maker gathers its results at once, and may raise Pending. What it returns touches no cache, so any thread
can run it.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.findings import Findings, gather, has_hand
from handfit.data import Spool
from handfit.fitting import Curve, equation
from handfit.plot.canvas import Canvas
from handfit.plot.scene import Scene
from handfit.progress import Progress
from handfit.report.document import as_markdown, as_text
from handfit.report.figure import figure_maker
from handfit.report.record import as_json, as_record
from handfit.report.sheets import rows_csv, table_csv
from handfit.report.summary import report_blocks
from handfit.text import counted, inert

Contents = Callable[[Progress], Iterable[str | bytes]]


def report_text(
    findings: Findings, file_format: str, width: int = 80, spell: Callable[[str], str] = str
) -> str:
    if file_format in ("json", "jsonl"):
        return as_json(as_record(findings), 2 if file_format == "json" else None)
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
    return lambda progress: rows_csv(
        rows, curves, edited=edited, workspace=analysis.workspace, pipe=pipe, progress=progress
    )


def table_contents(analysis: Analysis, pipe: Spool | None) -> Contents:
    edited = analysis.edited
    return lambda progress: table_csv(edited, analysis.workspace, pipe, progress)


def figure_contents(analysis: Analysis, path: Path) -> Contents:
    make = figure_maker(analysis, path.suffix.lower().removeprefix("."))
    return lambda _: [make()]


def plot_text(analysis: Analysis, width: int = 80, height: int = 22, seven_bit: bool = False) -> str:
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
    return "\n".join(canvas.lines()) + "\n"


def equation_text(analysis: Analysis, language: str, by_hand: bool = False) -> str:
    fit = analysis.linear_best if by_hand else analysis.best
    values = HandModel(analysis).when_final().values if by_hand else analysis.best.values
    written = equation(analysis.model, values, analysis.rows.train.sample, fit, language)
    return "".join(f"{line}\n" for line in (written, *_equation_notes(analysis, language)))


def _equation_notes(analysis: Analysis, language: str) -> list[str]:
    """What a reader would get wrong: a variable or a result that is not simply the column."""
    binding, comment = analysis.binding, {"python": "# ", "r": "# ", "latex": "% "}.get(language, "")
    notes = []
    for index, (key, each) in enumerate(zip(binding.model.variables, binding.predictors, strict=True)):
        if each.clock or each.expression:
            name = f"{chr(ord('A') + index)}2" if index < 26 and language == "spreadsheet" else f"Here {key}"
            notes.append(f"{name} is {each.name}" + (f", counted in {each.unit}" if each.clock else ""))
    if binding.response.expression or binding.response.clock:
        unit = f", counted in {binding.response.unit}" if binding.response.clock else ""
        notes.append(f"The result is {binding.response.name}{unit}")
    return [comment + inert(note) for note in notes]
