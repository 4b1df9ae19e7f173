"""Undoing, going back, the menu, and what the terminal is asked to do."""

from functools import partial

from handfit.app.declarations import Commands
from handfit.app.state.screen import MenuPlace
from handfit.app.state.session import Session

commands = Commands()

_no_lesson_may = partial(commands.add, in_lessons=False)


@commands.add("undo", "Undo", keys="u", menu="fu", words="back revert mistake", listed_as="Undo or redo")
def undo(session: Session) -> None:
    if earlier := session.history.undo(session.workspace):
        session.travel(earlier)
    session.say("Undone. U redoes it." if earlier else "There is nothing to undo.")


@commands.add("redo", "Redo", keys="U", menu="fU", listed_as="Undo or redo")
def redo(session: Session) -> None:
    if later := session.history.redo(session.workspace):
        session.travel(later)
    session.say("Redone." if later else "There is nothing to redo.")


@_no_lesson_may("menu", "Open the menu", keys="space")
def open_menu(session: Session) -> None:
    session.menu = MenuPlace()


@_no_lesson_may("quit", "Quit; --resume brings it back", keys="q", menu="fq", words="exit close leave")
def leave(session: Session) -> None:
    session.requests.action = "quit"


terminal = Commands()  # these act even while a dialog or the menu is open


@terminal.add("interrupt", "Quit as interrupted", keys="ctrl+c", in_lessons=False)
def interrupt(session: Session) -> None:
    session.requests.action, session.requests.exit_status = "quit", 130


@terminal.add("repaint", "Paint the screen again", keys="ctrl+l", words="redraw", in_lessons=False)
def repaint(session: Session) -> None:
    session.requests.action = "repaint"


@terminal.add("suspend", "Suspend; fg in the shell resumes", keys="ctrl+z", in_lessons=False)
def suspend(session: Session) -> None:
    session.requests.action = "suspend"


@_no_lesson_may("cancel", "Cancel the work, or go back", keys="escape", words="stop abort")
def back(session: Session) -> None:
    if not session.jobs.cancel():
        session.go_to(session.screen.last_view if session.workspace.look.view == "reading" else "fit")
