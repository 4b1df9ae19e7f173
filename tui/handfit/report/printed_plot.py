"""The plot as lines of plain text."""

from textwrap import fill

from handfit.analysis.core import Analysis
from handfit.plot.canvas import Canvas
from handfit.plot.multiples import draw_multiples, layout_for
from handfit.plot.scene import draw_over_residuals
from handfit.plot.sheet import failures, notes_against, sheet_of
from handfit.sevenbit import to_ascii
from handfit.text import counted, inert, listing

_MOST_WARNINGS = 8


def plot_text(analysis: Analysis, width: int = 80, height: int = 22, seven_bit: bool = False) -> str:
    """The picture, in as many lines as its parts need, and below it whatever speaks against the fit."""
    sheet, cache = sheet_of(analysis, "text"), analysis.detached().cache
    if sheet.has_panels:
        layout = layout_for(list(sheet.pictures), width, height)
        rows = range(layout.arrangement.rows)
        canvas = Canvas.blank(width, layout.height_of(rows), seven_bit, colour=False)
        draw_multiples(canvas, layout, sheet.pictures, sheet.doubts, rows, cache)
    else:
        canvas = Canvas.blank(width, height * 3 // 2 if sheet.residuals else height, seven_bit, colour=False)
        panel = draw_over_residuals(canvas, sheet.pictures[""], sheet.residuals.get(""), cache)
        if panel.covered_marks:  # plain text cannot underline them
            panel.note(f"{counted(panel.covered_marks, 'mark')} behind points")
    warnings = [f"{name} has no fit: {error}" for name, error in failures(analysis).items()]
    warnings += [
        f"{listing(each.groups)}: {each.text}" if each.groups else each.text
        for each in notes_against(analysis)
    ]
    if len(warnings) > _MOST_WARNINGS + 1:
        warnings[_MOST_WARNINGS:] = [f"the report has {len(warnings) - _MOST_WARNINGS:,} more."]
    spell = to_ascii if seven_bit else str
    return (
        "\n".join([*canvas.lines(), *(fill(spell(inert(f"Warning: {each}")), width) for each in warnings)])
        + "\n"
    )
