"""The steps, above the Data view's rows."""

from handfit.analysis.steps.wording import listed_steps
from handfit.app.state.session import Session
from handfit.app.widgets.scrolling import around
from handfit.plot.canvas import Canvas, Style


def draw_steps(session: Session, body: Canvas) -> int:
    """Returns its rows. Of a long list it shows the last, or those around the cursor."""
    steps = listed_steps(session.workspace.steps)
    rows = min(len(steps), max(body.height // 5, 1))
    chosen = min(session.screen.step, len(steps) - 1) if session.mode == "steps" else len(steps)
    for line, (index, step) in enumerate(list(enumerate(steps))[around(chosen, len(steps), rows)]):
        x = body.put(1, line, f"{'▸' if index == chosen else ' '}{index + 1} ", Style.DIM)
        x = body.put(x, line, f"{step.kind:6}", Style.KEY)
        body.put(x, line, step.text, Style.SELECTED if index == chosen else Style.GUIDE, body.width - x - 1)
    return rows
