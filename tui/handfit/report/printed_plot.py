"""The plot as lines of plain text."""

from textwrap import fill

from handfit.analysis.core import Analysis
from handfit.analysis.results.findings import settled
from handfit.notes import Severity
from handfit.plot.canvas import Canvas
from handfit.plot.multiples import draw_multiples, layout_for
from handfit.plot.scene import caption_lines, draw_over_residuals
from handfit.plot.sheet import sheet_of
from handfit.report.gathering import gather
from handfit.report.merged_notes import merged_notes
from handfit.sevenbit import to_ascii
from handfit.text import counted, inert

_MOST_WARNINGS = 8


def plot_text(analysis: Analysis, width: int = 80, height: int = 22, seven_bit: bool = False) -> str:
    """The picture, in as many lines as its parts need, and below it whatever speaks against the fit."""
    sheet, cache = sheet_of(settled(analysis)[0], "text"), analysis.detached().cache
    if sheet.has_panels:
        layout = layout_for(list(sheet.pictures), width, height)
        canvas = Canvas.blank(width, layout.lines, seven_bit, colour=False)
        draw_multiples(canvas, layout, sheet.pictures, sheet.doubts, cache)
    else:
        picture, residuals = sheet.pictures[""], sheet.residuals.get("")
        height += len(caption_lines(picture, width)) + height // 2 * bool(residuals)
        canvas = Canvas.blank(width, height, seven_bit, colour=False)
        panel = draw_over_residuals(canvas, picture, residuals, cache)
        if panel.covered_marks:  # plain text cannot underline them
            panel.note(f"{counted(panel.covered_marks, 'mark')} behind points")
    warnings = [each.text for each in merged_notes(gather(analysis)) if each.severity < Severity.REMARK]
    if len(warnings) > _MOST_WARNINGS + 1:
        warnings[_MOST_WARNINGS:] = [f"the report has {len(warnings) - _MOST_WARNINGS:,} more."]
    spell = to_ascii if seven_bit else str
    return (
        "\n".join([*canvas.lines(), *(fill(spell(inert(f"Warning: {each}")), width) for each in warnings)])
        + "\n"
    )
