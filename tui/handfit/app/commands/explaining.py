"""Steps through the figures of the pane, to say what each means here."""

from handfit.app.declarations import Commands, Mode
from handfit.app.state.session import Session
from handfit.app.widgets.pane import topics
from handfit.app.widgets.pane.explanations import explanation
from handfit.errors import InputError

entry = Commands()
commands = Commands()


@entry.add("describe", "Describe each figure", keys="d", menu="ld", words="explain meaning what sse r2 bias")
def start(session: Session) -> None:
    if not (labels := topics(session)):
        raise InputError("No figure is on screen yet.")
    session.go_to("fit")
    session.mode, session.topic = "explaining", labels[0]


def _step(session: Session, by: int) -> None:
    labels = topics(session)
    place = labels.index(session.topic) + by if session.topic in labels else 0
    if place == len(labels):
        session.mode = None
    else:
        session.topic = labels[max(place, 0)]


commands.moves("The next figure, or the one before", {"d pagedown": 1, "pageup": -1}, _step)

commands.way_out("Stop describing", "escape")

MODE = Mode(
    title="describing",
    commands=commands,
    footer=lambda _: [
        ("d", "next"),
        ("pageup", "back"),
        ("left right up down", "nudge"),
        ("escape", "done"),
    ],
    status=lambda session: explanation(session).text,
    status_lines=3,
)
