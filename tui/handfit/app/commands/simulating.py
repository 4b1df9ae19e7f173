"""Invented scatters, to get a feel for a correlation."""

import re
from dataclasses import replace

from handfit.app.declarations import Group
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.digits import number
from handfit.errors import InputError
from handfit.model import parse_number
from handfit.report.sentences import strength
from handfit.store.opening import open_source
from handfit.workspace import Edits, Simulation, Source

commands = Group("Simulation")


@commands.add("", "Simulate a scatter with a chosen correlation")
def simulate(session: Session) -> None:
    def submit(text: str) -> None:
        if not (
            asked := re.fullmatch(
                r"(?:r\s*=\s*)?([^\s,]+)(?:[\s,]+(?:n\s*=\s*)?(\d{1,9}))?(?:[\s,]+seed\s*=?\s*(\d{1,12}))?",
                text,
            )
        ):
            raise InputError("Give a correlation, then if you like the rows and a seed: 0.6 200 seed 1")
        r = None if asked[1] == "?" else parse_number(asked[1])
        session.open(
            open_source(
                Source("simulated", simulation=Simulation(r, int(asked[2] or 100), int(asked[3] or 0)))
            )
        )
        session.look(hide_r=r is None)
        describe(session)

    choices = [
        Choice("0.9 100", "tight"),
        Choice("0.5 100", "loose"),
        Choice("-0.7 100", "falling"),
        Choice("0 20", "no correlation, few rows"),
        Choice("? 100", "a hidden correlation to guess"),
    ]
    hint = "The correlation, then the number of rows, then perhaps a seed: 0.6 200 seed 1"
    session.ask(Prompt("Simulate", submit, choices=choices, hint=hint, current="0.9 100", examples=True))


def describe(session: Session) -> None:
    simulation = session.workspace.source.simulation or Simulation()
    if session.workspace.look.hide_r or simulation.r is None:
        session.say(f"Invented rows, seed {simulation.seed}. What is their r? Press G to guess.")
    else:
        session.say(
            f"Invented: population r {number(simulation.r)}, seed {simulation.seed}. "
            f"This sample's r is {number(session.analysis.r, 3)}."
        )


@commands.add("g", "Draw the simulated points again")
def draw_again(session: Session) -> None:
    workspace = session.workspace
    if not (simulation := workspace.source.simulation):
        simulate(session)
        return
    source = replace(workspace.source, simulation=replace(simulation, seed=(simulation.seed + 1) % 2**32))
    workspace = replace(
        workspace, source=source, edits=Edits(added=workspace.edits.added), hand=workspace.hand.restarted()
    )
    session.change(
        workspace.with_setup(excluded=()).with_look(hide_r=workspace.look.hide_r or simulation.r is None)
    )
    describe(session)


@commands.add("G", "Hide r; then guess it")
def guess(session: Session) -> None:
    if (r := session.analysis.r) is None:
        raise InputError("There is no r to guess here: it needs one numeric x, and an x and a y that vary.")
    if not session.workspace.look.hide_r:
        session.look(hide_r=True, show_best=False)
        session.say("r is hidden. Press g for new points, and G to guess.")
        return

    def submit(text: str) -> None:
        miss = f" Your guess was off by {number(abs(parse_number(text) - r), 2)}." if text else ""
        session.look(hide_r=False)
        session.say(f"r is {number(r, 3)}: {strength(r)}.{miss}")

    session.ask(Prompt("Your guess for r", submit, hint="From -1 to 1. An empty line just shows it."))
