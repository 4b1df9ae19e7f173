"""Your model and the best fit: showing it, jumping to it, starting again, steering it."""

from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.hand.nudge import detuned
from handfit.app.commands.nudging import with_your_values
from handfit.app.declarations import Commands, on_or_off
from handfit.app.state.session import Session
from handfit.errors import InputError

commands = Commands()


@commands.add(
    "best",
    "Show the best fit",
    keys="b",
    menu="vb",
    words="hide least squares regression solution answer",
    value=on_or_off(lambda session: session.workspace.look.show_best),
)
def toggle_best(session: Session) -> None:
    retried = session.jobs.retry()
    session.look(show_best=retried or not session.workspace.look.show_best)


@commands.add(
    "hide_gauge",
    "Hide the gauge of nearness",
    menu="lh",
    words="show bar best",
    value=on_or_off(lambda session: session.workspace.look.hide_gauge),
)
def toggle_gauge(session: Session) -> None:
    session.look(hide_gauge=not session.workspace.look.hide_gauge)


@commands.add(
    "jump", "Jump to the best fit", keys="B", menu="mb", words="solve optimise optimize regression run"
)
def jump_to_best(session: Session) -> None:
    session.jobs.retry()
    session.keep_trial_split()
    if session.analysis.is_grouped and not session.analysis.model.initial:
        # With no values, all groups are at their best.
        session.change(session.workspace.restarted().with_look(show_best=True))
        return
    session.change(
        with_your_values(session, session.analysis.best.values)
        .with_hand(seen_test=False)
        .with_look(show_best=True)
    )


@commands.add("restart", "Start again, flat or detuned", keys="0", menu="m0", words="reset restart clear")
def start_again(session: Session) -> None:
    if session.hand_model.starts_at_best:
        session.keep_trial_split()
    workspace = session.workspace.restarted().with_look(steps=(), show_best=False)
    if session.hand_model.starts_at_best:
        off = detuned(HandModel(session.analysis.of(workspace)), session.screen.plot_rows)
        workspace = workspace.with_hand(values=HandModel(session.analysis.of(workspace)).stored(off))
    session.change(workspace)
    session.say(
        "Detuned. Tune it back with Tab and the arrows; b shows the best."
        if session.hand_model.starts_at_best
        else "Started again."
    )


@commands.add(
    "pivot_at_axis",
    "Turn the line about the y axis",
    menu="ly",
    words="pivot centre center rotate",
    value=on_or_off(lambda session: session.workspace.hand.pivot_at_axis),
)
def toggle_pivot(session: Session) -> None:
    at_axis = not session.workspace.hand.pivot_at_axis
    session.change(session.workspace.with_hand(pivot_at_axis=at_axis))
    session.say(
        "The line turns about the y axis: a new slope leaves the intercept alone."
        if at_axis
        else "The line turns about its centre, and the intercept keeps up."
    )


def _require_nonlinear(session: Session) -> None:
    if session.analysis.linear:
        raise InputError("This model has just one minimum. It is linear, and needs no start.")


@commands.add(
    "steer",
    "Steer to the nearest minimum",
    menu="mn",
    words="starting values initial guess local",
    value=on_or_off(lambda session: session.workspace.setup.steer),
    needs=_require_nonlinear,
)
def steer(session: Session) -> None:
    session.keep_trial_split()
    setup = session.workspace.setup
    start = tuple((name, float(value)) for name, value in session.hand_model.when_final().values.items())
    if setup.steer and (start == setup.start or session.hand_model.is_best):
        session.change(session.workspace.unsteered())
        session.say("The fit searches everywhere again.")
    else:
        session.change(
            with_your_values(session, dict(start))
            .with_setup(start=start, steer=True)
            .with_look(show_best=True)
        )
        session.say("The best fit now starts from your values. B jumps to it.")
