"""Each thing that can be taken away, as the contents of a file.

A maker gathers its results at once, and may raise Pending. What it returns touches no cache, so any thread
can run it.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from handfit.analysis.core import Analysis
from handfit.analysis.findings import Findings, gather, has_hand
from handfit.analysis.projection import Curve, project
from handfit.analysis.yours import Yours
from handfit.errors import InputError
from handfit.fit import equation
from handfit.plot.canvas import Canvas
from handfit.plot.panel import Panel
from handfit.plot.scene import Scene, above_group_key, scene_axes
from handfit.progress import Progress
from handfit.report.document import as_markdown, as_text
from handfit.report.figure import figure_maker
from handfit.report.record import as_json, as_record
from handfit.report.sheets import rows_csv
from handfit.report.summary import report_blocks
from handfit.store.files import write_atomically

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


def rows_contents(analysis: Analysis) -> Contents:
    rows = analysis.rows
    curves: dict[str, Curve] = {"": analysis.best.curve}
    if has_hand(analysis):
        curves["hand_"] = Yours(analysis).curve
    return lambda progress: rows_csv(rows, curves, progress)


def figure_contents(analysis: Analysis, path: Path) -> Contents:
    make = figure_maker(analysis, path.suffix.lower().removeprefix("."))
    return lambda _: [make()]


def plot_text(analysis: Analysis, width: int = 80, height: int = 22, seven_bit: bool = False) -> str:
    canvas = Canvas.blank(width, height, seven_bit)
    rows = analysis.rows
    panel = Panel(
        above_group_key(canvas, analysis),
        *scene_axes(analysis, project(analysis)),
        "Train" if rows.test else "",
    )
    scene = Scene(panel, analysis, rows.train, Yours(analysis) if has_hand(analysis) else None)
    scene.draw(analysis.best, analysis.workspace.look.residuals)
    panel.legend(scene.legend)
    return "\n".join(canvas.lines()) + "\n"


def equation_text(analysis: Analysis, language: str, by_hand: bool = False) -> str:
    fit = analysis.linear_best if by_hand else analysis.best
    values = Yours(analysis).values if by_hand else analysis.best.values
    return equation(analysis.model, values, analysis.rows.train.sample, fit, language) + "\n"


def refuse_sources(path: Path, sources: Iterable[Path]) -> None:
    """No answer to "overwrite?" lets a result replace the data it came from."""
    try:
        is_source = path.exists() and any(each.exists() and path.samefile(each) for each in sources)
        is_folder = path.is_dir()
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot write {path}: {getattr(error, 'strerror', error)}. Choose another name."
        ) from None
    if is_source or is_folder:
        what = "a folder" if is_folder else "the data, which handfit never changes"
        raise InputError(f"{path} is {what}. Choose another name.")


def write_export(path: Path, contents: Contents, progress: Progress) -> None:
    write_atomically(path, contents(progress))
