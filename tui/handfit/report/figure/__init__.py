"""A sheet of layers as a figure for a paper. matplotlib lives here, and is imported only to draw."""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

from handfit.analysis.core import Analysis
from handfit.errors import InputError
from handfit.progress import Progress, unwatched
from handfit.workspace import Range

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from handfit.plot.sheet import FigureSheet

FIGURE_FORMATS = ("svg", "png", "pdf")
MOST_PANELS = 400


def check_figure(analysis: Analysis, file_format: str = "svg") -> None:
    """Refuses what cannot be drawn. It needs no fit, so nobody waits for one in vain."""
    if file_format not in FIGURE_FORMATS:
        raise InputError("A figure's name ends in .svg, .png or .pdf.")
    if find_spec("matplotlib") is None:
        raise InputError(
            f"Figures need matplotlib. Install it with: {sys.executable} -m pip install matplotlib"
        )
    if len(analysis.groups) > MOST_PANELS:
        raise InputError(
            f"A figure holds at most {MOST_PANELS} groups, and there are {len(analysis.groups):,}. "
            "Filter the rows, or choose fewer y."
        )
    if analysis.workspace.extras.style:
        from handfit.report.figure.style import read_style

        read_style(analysis.workspace.extras.style)


def figure_of(sheet: "FigureSheet", progress: Progress = unwatched) -> "Figure":
    """For any thread.

    It keeps its style when it is saved, and matplotlib's own settings stay as they were.
    """
    from handfit.report.figure.layout import laid_out

    return laid_out(sheet, progress)


def figure_file(
    sheet: "FigureSheet", file_format: str, progress: Progress = unwatched
) -> tuple[bytes, Range]:
    """Its content, and its size in millimetres."""
    from handfit.report.figure.layout import laid_out

    figure = laid_out(sheet, lambda share: progress(share / 2))
    return figure.as_bytes(file_format, lambda share: progress((1 + share) / 2)), figure.millimetres
