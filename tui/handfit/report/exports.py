"""A report or a figure, as the contents of a file.

A maker gathers its results at once, and may raise Pending. What it returns touches no cache, so any thread
can run it.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from handfit.analysis.core import Analysis
from handfit.analysis.results.findings import settled
from handfit.plot.sheet import sheet_of
from handfit.progress import Progress
from handfit.report.figure import check_figure, figure_file
from handfit.report.gathering import gather
from handfit.report.writers import WRITERS, Paper, format_of
from handfit.text import listing

Contents = Callable[[Progress], Iterable[str | bytes]]


def report_contents(
    analysis: Analysis, path: Path, messages: Sequence[str] = (), file_format: str = ""
) -> Contents:
    text = WRITERS[file_format or format_of(path)](gather(analysis, messages, full=True), Paper())
    return lambda _: [text]


def figure_contents(analysis: Analysis, path: Path, tell: Callable[[str], None] = lambda _: None) -> Contents:
    """`tell` hears of its size and its parts, once it is drawn."""
    file_format = path.suffix.lower().removeprefix(".")
    check_figure(analysis, file_format)
    sheet = sheet_of(settled(analysis)[0])

    def contents(progress: Progress) -> list[bytes]:
        content, (width, height) = figure_file(sheet, file_format, progress)
        tell(f"{width:.0f} × {height:.0f} mm" + (f", with {listing(sheet.parts, 9)}" if sheet.parts else ""))
        return [content]

    return contents
