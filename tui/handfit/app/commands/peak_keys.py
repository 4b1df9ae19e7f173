"""Adding a peak to the model, and removing one."""

from handfit.analysis.peak_edits import adding_peak, removing_peak
from handfit.app.commands.inspecting import cursor_x, x_text
from handfit.app.declarations import Group
from handfit.app.state.session import Session

commands = Group("Models, splits and predictions")


@commands.add(")", "Add a peak at the cursor, or at the largest residual")
def add_peak(session: Session) -> None:
    cursor = cursor_x(session)
    change = adding_peak(session.analysis, cursor)
    session.propose(change.workspace)
    where = "the largest residual, x" if cursor is None else "x"
    _announce(session, f"A peak starts at {where} = {x_text(session, change.x)}")


@commands.add("(", "Remove a peak: at the cursor, selected, or the weakest")
def remove_peak(session: Session) -> None:
    change = removing_peak(session.analysis, cursor_x(session), session.workspace.look.selected)
    session.propose(change.workspace)
    _announce(session, f"Removed the peak at x = {x_text(session, change.x)}")


def _announce(session: Session, what: str) -> None:
    setup = session.workspace.setup
    session.say(f"{what}: {setup.model}." + (" S searches everywhere." if setup.steer else ""))
