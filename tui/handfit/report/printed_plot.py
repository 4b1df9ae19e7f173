"""The plot as lines of plain text."""

from textwrap import fill

from handfit.analysis.core import Analysis
from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.results.findings import has_hand
from handfit.analysis.results.uncertainty import fit_notes
from handfit.plot.canvas import Canvas
from handfit.plot.group_scene import MOST_LOOKS, scene_of
from handfit.plot.multiples import common_axes, draw_multiples, layout_for, multiples_of
from handfit.sevenbit import to_ascii
from handfit.text import counted, inert


def plot_text(analysis: Analysis, width: int = 80, height: int = 22, seven_bit: bool = False) -> str:
    """The picture, and below it whatever speaks against the fit."""
    canvas = Canvas.blank(width, height, seven_bit, colour=False)
    if analysis.is_grouped:
        if len(analysis.groups) > MOST_LOOKS or analysis.workspace.extras.panels or not analysis.fit.groups:
            return _multiples_text(analysis, canvas)
        analysis = analysis.of_group(next(iter(analysis.fit.groups)))
    scene = scene_of(
        analysis,
        hand_model=HandModel(analysis).when_final()
        if has_hand(analysis) and not analysis.is_grouped
        else None,
        best=analysis.best,
        residuals=analysis.workspace.look.residuals,
    )
    scene.add_test_rows()
    panel = scene.draw(canvas)
    if panel.covered_marks:  # plain text cannot underline them
        panel.note(f"{counted(panel.covered_marks, 'mark')} behind points")
    spell = to_ascii if seven_bit else str
    warnings = [fill(spell(inert(f"Warning: {each.text}")), width) for each in fit_notes(analysis)]
    return "\n".join([*canvas.lines(), *warnings]) + "\n"


def _multiples_text(analysis: Analysis, canvas: Canvas) -> str:
    """As many lines as the groups need."""
    fits = analysis.fit.groups
    plots = multiples_of(analysis, [name for name, fit in fits.items() if not fit.trusted])
    layout = layout_for([each.name for each in plots], canvas.width, canvas.height)
    rows = range(layout.arrangement.rows)
    height = layout.top + len(rows) * layout.height + (not layout.has_axes)
    canvas = Canvas.blank(canvas.width, height, canvas.seven_bit, colour=False)
    draw_multiples(canvas, layout, plots, common_axes(analysis), rows)
    return "\n".join(canvas.lines()) + "\n"
