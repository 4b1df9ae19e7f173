"""Your model and the best fit: showing it, jumping to it, starting again, steering it."""

from handfit.analysis.hand.hand_model import HandModel
from handfit.analysis.hand.nudge import detuned
from handfit.app.commands.nudging import holding
from handfit.app.declarations import Group
from handfit.app.state.session import Session
from handfit.errors import InputError

commands = Group("Your model")


@commands.add("b", "Show or hide the best fit")
def toggle_best(session: Session) -> None:
    retried = session.jobs.retry()
    session.look(show_best=retried or not session.workspace.look.show_best)


@commands.add("W", "Hide or show the gauge of how near the best you are")
def toggle_gauge(session: Session) -> None:
    session.look(hide_gauge=not session.workspace.look.hide_gauge)


@commands.add("B", "Jump to the best fit")
def jump_to_best(session: Session) -> None:
    session.jobs.retry()
    session.keep_trial_split()
    if session.analysis.is_grouped and not session.analysis.model.initial:
        # With no values, all groups are at their best.
        session.change(session.workspace.restarted().with_look(show_best=True))
        return
    session.change(
        holding(session, session.analysis.best.values).with_hand(seen_test=False).with_look(show_best=True)
    )


@commands.add("0", "Start again: a flat line, or another model detuned")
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


@commands.add("P", "Turn the line about its centre, or about the y axis")
def toggle_pivot(session: Session) -> None:
    at_axis = not session.workspace.hand.pivot_at_axis
    session.change(session.workspace.with_hand(pivot_at_axis=at_axis))
    session.say(
        "The line turns about the y axis: a new slope leaves the intercept alone."
        if at_axis
        else "The line turns about its centre, and the intercept keeps up."
    )


@commands.add("S", "Steer the fit to the minimum nearest your values, or stop")
def steer(session: Session) -> None:
    if session.analysis.linear:
        raise InputError(
            "This model is linear in its parameters, so it has just one minimum and needs no start."
        )
    session.keep_trial_split()
    setup = session.workspace.setup
    start = tuple((name, float(value)) for name, value in session.hand_model.when_final().values.items())
    if setup.steer and (start == setup.start or session.hand_model.is_best):
        session.change(session.workspace.unsteered())
        session.say("The fit searches everywhere again.")
    else:
        session.change(
            holding(session, dict(start)).with_setup(start=start, steer=True).with_look(show_best=True)
        )
        session.say("The best fit now starts from your values. B jumps to it.")
