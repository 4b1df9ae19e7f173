"""Steps through the figures of the pane, to say what each means here."""

from functools import partial

from handfit.app.declarations import Group, Mode
from handfit.app.state.session import Session
from handfit.app.widgets.explanations import explanation, topics

entry = Group("The plot")
commands = Group("While explaining")


@entry.add("d", "Describe each figure: explain what it means here")
def start(session: Session) -> None:
    first = topics(session)[0]
    session.go_to("fit")
    session.mode, session.topic = "explaining", first


def _step(session: Session, by: int) -> None:
    labels = topics(session)
    place = labels.index(session.topic) + by if session.topic in labels else 0
    if place == len(labels):
        stop(session)
    else:
        session.topic = labels[max(place, 0)]


commands.family(
    "The next figure, or the one before",
    ("d", "Explain the next figure", partial(_step, by=1)),
    ("backspace", "Explain the figure before", partial(_step, by=-1)),
)


@commands.add("escape", "Stop explaining")
def stop(session: Session) -> None:
    session.mode = None


MODE = Mode(
    commands=commands,
    footer=lambda _: [
        ("d", "next"),
        ("backspace", "back"),
        ("left right up down", "nudge"),
        ("escape", "done"),
    ],
    status=lambda session: explanation(session).text,
    status_lines=3,
)
