"""With -m auto or several models, the explorer opens at once and takes the first when all are ranked."""

from dataclasses import replace

from handfit.analysis.cache import Pending, Stopped
from handfit.analysis.inputs.binding import ColumnNeeded
from handfit.analysis.inputs.quantities import ColumnRefused
from handfit.analysis.results.candidates import with_choice
from handfit.app.state.screen import ViewMemory
from handfit.app.state.session import Session
from handfit.errors import FitError, HandfitError


def take_the_first(session: Session) -> None:
    workspace = session.workspace
    if not workspace.is_choosing:
        return
    try:
        session.workspace, session.memory = with_choice(session.analysis), ViewMemory()
    except (Pending, ColumnNeeded, ColumnRefused):
        return
    except Stopped:
        session.workspace = replace(workspace, is_choosing=False)
    except HandfitError as error:
        session.workspace = replace(workspace, is_choosing=False)
        session.warn(f"No fit: {error}" if isinstance(error, FitError) else str(error))
    else:
        way = " 1 shows its fit." if workspace.look.view == "models" else " 7 shows the others."
        session.say(f"{session.workspace.setup.model} ranks first, and is now your model.{way}")
