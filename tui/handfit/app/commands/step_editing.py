"""Going through the list of steps, to edit or remove one."""

from handfit.analysis import step_edits
from handfit.analysis.steps.wording import ListedStep, listed_steps
from handfit.app.commands.preparing import ask_for_bins, ask_for_let, ask_for_map
from handfit.app.commands.stacking import ask_for_stack
from handfit.app.declarations import DOWN, Commands, Mode
from handfit.app.state.session import Session
from handfit.errors import InputError

entry = Commands()
commands = Commands()


def _require_steps(session: Session) -> None:
    if not listed_steps(session.workspace.steps):
        raise InputError("There are no steps yet. Space s adds one.")


@entry.add(
    "steps",
    "Edit or remove a step",
    menu="ss",
    words="list delete change pipeline",
    value=lambda session: str(len(listed_steps(session.workspace.steps)) or ""),
    needs=_require_steps,
    in_lessons=False,
)
def enter_list(session: Session) -> None:
    session.go_to("data")
    session.mode, session.screen.step = "steps", len(listed_steps(session.workspace.steps)) - 1


def _chosen(session: Session) -> ListedStep:
    _require_steps(session)
    steps = listed_steps(session.workspace.steps)
    return steps[min(session.screen.step, len(steps) - 1)]


def _move(session: Session, by: int) -> None:
    """Down from the last step leads back to the rows."""
    count = len(listed_steps(session.workspace.steps))
    session.screen.step = max(min(session.screen.step, count - 1) + by, 0)
    if session.screen.step >= count:
        session.mode = None


commands.moves("Choose a step", DOWN, _move)


@commands.add("", "Edit this step", keys="enter")
def _edit(session: Session) -> None:
    step = _chosen(session)
    if step.kind in ("join", "let"):
        (ask_for_map if step.kind == "join" else ask_for_let)(session, step.stored)
    elif bins := session.workspace.steps.bins if step.kind == "bins" else None:
        ask_for_bins(session, bins.of)
    else:
        ask_for_stack(session)


@commands.add("", "Remove this step", keys="delete backspace")
def _remove(session: Session) -> None:
    step, before = _chosen(session), session.workspace.setup
    session.change(step_edits.without_step(session.analysis, step).with_look(sort=None))
    if not listed_steps(session.workspace.steps):
        session.mode = None
    after = session.workspace.setup
    lost = {
        "the filter": before.where != after.where,
        "the subjects": before.subject != after.subject,
        "the flags of limits": before.limits != after.limits,
    }
    also = "".join(f" and {name}" for name, is_lost in lost.items() if is_lost)
    session.say(f"Removed the {step.kind}{also}{also and ' that needed it'}. u brings it back.")


commands.way_out("Back to the rows", "escape")

MODE = Mode(
    title="in the list of steps",
    commands=commands,
    footer=lambda _: [
        ("up down", "choose"),
        ("enter", "edit"),
        ("delete", "remove"),
        ("u", "undo"),
        ("escape", "back"),
    ],
    status=lambda _: "The steps run in this order, and the file is never changed. Space s adds one.",
)
