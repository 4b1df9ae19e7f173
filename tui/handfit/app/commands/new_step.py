"""What every command that adds a step ends with."""

from handfit.analysis import step_edits
from handfit.analysis.cache import if_ready, refusal
from handfit.analysis.changes import with_column
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.quantities import numeric_quantity
from handfit.app.state.session import Session
from handfit.workspace import Workspace


def take_step(
    session: Session, workspace: Workspace, column: str = "", as_y: bool = False, then: str = ""
) -> None:
    """Shows the step in the Data view, with the cursor on the `column` that it has made."""
    analysis = session.analysis.of(step_edits.following_steps(session.analysis, workspace))
    if as_y and not analysis.workspace.steps.bins:
        analysis = analysis.of(with_column(analysis, "y", numeric_quantity(analysis.table, column)))
    table, before = analysis.table, if_ready(lambda: session.analysis.table)
    names = [each.name for each in table.columns]
    session.change(analysis.workspace)
    session.go_to("data")
    session.look(column=names.index(column) if column in names else 0, sort=None)
    if before is None or len(before) != len(table):
        session.look(row=0)
    if warnings := [each.text for each in table.notes if before is None or each not in before.notes]:
        session.warn(" ".join(warnings))
    else:
        needed = refusal(lambda: analysis.binding)
        axis = f"{needed.axis} chooses {needed.axis}, and " if isinstance(needed, ColumnNeeded) else ""
        session.say(f"{then} {axis}1 shows the fit.".strip())
