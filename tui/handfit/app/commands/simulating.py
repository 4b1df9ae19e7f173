"""Invented scatters, to get a feel for a correlation and for chance."""

from dataclasses import replace

from handfit.analysis.inputs.simulation import parse_simulation
from handfit.analysis.results.experiment import true_line_on
from handfit.app.declarations import Commands, on_or_off
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.screen import Guess
from handfit.app.state.session import Session
from handfit.digits import number
from handfit.errors import InputError
from handfit.model import parse_number
from handfit.remedies import remedy
from handfit.report.sentences import strength
from handfit.store.opening import open_source
from handfit.workspace import Edits, Simulation, Source

commands = Commands()


@commands.add("simulate", "Simulate a scatter", menu="ls", words="random invent generate fake correlation")
def simulate(session: Session) -> None:
    def submit(text: str) -> None:
        simulation = parse_simulation(text)
        session.open(open_source(Source("simulated", simulation=simulation)))
        session.look(hide_r=simulation.r is None)
        describe(session)

    choices = [
        Choice("0.9 100", "tight"),
        Choice("0.5 100", "loose"),
        Choice("-0.7 100", "falling"),
        Choice("0 20", "no correlation, few rows"),
        Choice("? 100", "a hidden correlation to guess"),
        Choice("slope=2 intercept=1 noise=3 n=30", "around a line that you know"),
    ]
    hint = "A correlation and the rows, or a line with its noise. Either may end in a seed: 0.6 200 seed 1"
    session.prompt = Prompt("Simulate", submit, choices=choices, hint=hint, current="0.9 100", examples=True)


def describe(session: Session) -> None:
    simulation = session.workspace.source.simulation or Simulation()
    if session.workspace.look.hide_r or simulation.r is None:
        session.say(
            f"Invented rows, seed {simulation.seed}. What is their r? Press {remedy('guess')} to guess."
        )
    elif line := simulation.line:
        equation = (
            f"y = {number(line.intercept)} {'-' if line.slope < 0 else '+'} {number(abs(line.slope))}*x"
        )
        session.say(f"Invented: {equation}, plus noise of {number(line.noise)}; seed {simulation.seed}.")
    else:
        session.say(
            f"Invented: population r {number(simulation.r)}, seed {simulation.seed}. "
            f"This sample's r is {number(session.analysis.r, 3)}."
        )


def simulation_of(session: Session) -> Simulation:
    if not (simulation := session.workspace.source.simulation):
        raise InputError(f"These rows are not simulated. {remedy('simulate')} invents some.")
    return simulation


@commands.add("draw_again", "Draw new simulated points", menu="ln", words="again sample", needs=simulation_of)
def draw_again(session: Session) -> None:
    workspace, simulation = session.workspace, simulation_of(session)
    source = replace(workspace.source, simulation=replace(simulation, seed=(simulation.seed + 1) % 2**32))
    workspace = replace(
        workspace, source=source, edits=Edits(added=workspace.edits.added), hand=workspace.hand.restarted()
    )
    session.change(
        workspace.with_setup(excluded=()).with_look(hide_r=workspace.look.hide_r or simulation.r is None)
    )
    describe(session)


def _require_true_line(session: Session) -> None:
    if not session.workspace.extras.true_line and true_line_on(session.analysis) is None:
        raise InputError(f"Only simulated x and y have one. {remedy('simulate')} invents some.")


@commands.add(
    "true_line",
    "Reveal the true line",
    menu="lt",
    words="truth population show hide",
    value=on_or_off(lambda session: session.workspace.extras.true_line),
    needs=_require_true_line,
)
def toggle_true_line(session: Session) -> None:
    session.change(session.workspace.with_extras(true_line=not session.workspace.extras.true_line))


def _correlation(session: Session) -> float:
    if (r := session.analysis.r) is None:
        raise InputError("There is no r here. It needs one numeric x, and an x and a y that vary.")
    return r


@commands.add("guess", "Hide r; then guess it", menu="lg", words="game correlation quiz", needs=_correlation)
def guess(session: Session) -> None:
    r = _correlation(session)
    if not session.workspace.look.hide_r:
        session.look(hide_r=True, show_best=False)
        session.say(f"r is hidden. Press {remedy('guess')} to guess it.")
        return

    def submit(text: str) -> None:
        if text and not -1 <= parse_number(text) <= 1:
            raise InputError("r lies between -1 and 1.")
        verdict = _scored(session, parse_number(text), r) if text else ""
        session.look(hide_r=False)
        session.say(f"r is {number(r, 3)}: {strength(r)}. {verdict}")

    session.prompt = Prompt("Your guess for r", submit, hint="From -1 to 1. An empty line just shows it.")


def _scored(session: Session, guess: float, r: float) -> str:
    """A hit is worth 100 points, and a miss of 0.5 none. Only the first guess at a scatter counts."""
    rows, miss = session.analysis.rows_key, abs(guess - r)
    if any(each.rows == rows for each in session.guesses):
        return f"Off by {miss:.2f}, but only the first guess scores."
    session.guesses += (Guess(rows, guess, max(round(100 - 200 * miss), 0)),)
    points = [each.points for each in session.guesses]
    average = f"; {sum(points) / len(points):.0f} on average over {len(points)}" if len(points) > 1 else ""
    return f"Off by {miss:.2f}: {points[-1]} points of 100{average}."
