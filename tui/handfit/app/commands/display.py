"""What is drawn besides the points and your curve."""

from functools import partial

import numpy as np

from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.listing import colour_column
from handfit.app.declarations import Group
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.text import counted

commands = Group("The plot")

_NEXT_SHAPE = {"off": "sticks", "sticks": "squares", "squares": "off"}
_NEXT_BAR = {"off": "sd", "sd": "sem", "sem": "off"}


@commands.add("r", "Residuals as sticks, as squares, or off")
def cycle_residuals(session: Session) -> None:
    shape = _NEXT_SHAPE[session.workspace.look.residuals]
    session.look(residuals=shape)
    if shape == "sticks":
        session.say("Each stick is a residual: how far the curve misses a point.")
    elif shape == "squares" and session.workspace.look.view != "fit":  # that view adds them up
        session.say("Each square stands on a residual. SSE is the sum of their areas.")


@commands.add("O", "Rows that share an x: as mean ± SD, mean ± SEM, or each")
def cycle_replicates(session: Session) -> None:
    analysis, bar = session.analysis, _NEXT_BAR[session.workspace.extras.replicates]
    if bar != "off":
        if (x := analysis.rows.train.x) is None:
            raise InputError("Replicates are rows that share an x, and this model has several predictors.")
        if analysis.measure(("distinct x", analysis.rows_key), lambda: len(np.unique(x))) == len(x):
            raise InputError("No two rows share an x, so there are no replicates to average.")
        session.say(f"Each point is a mean ± {bar.upper()}. Only the picture changes: every row is fitted.")
    session.change(session.workspace.with_extras(replicates=bar).with_look(residuals="off"))


@commands.add("M", "Draw the mean of y, the model to beat")
def toggle_mean(session: Session) -> None:
    session.change(session.workspace.with_extras(mean_line=not session.workspace.extras.mean_line))


@commands.add("I", "Draw the best fit's 95% confidence and prediction bands")
def toggle_bands(session: Session) -> None:
    if session.analysis.binding.several:
        raise InputError(
            "Bands are drawn for a model of one predictor. View 5 has the intervals of this one."
        )
    workspace = session.workspace.with_extras(bands=not session.workspace.extras.bands)
    session.change(workspace.with_look(show_best=True) if workspace.extras.bands else workspace)
    if workspace.extras.bands:
        outer = session.analysis.objective.reading_sigma(np.ones(1)) is not None
        session.say(
            "The filled band is for the mean of y"
            + (", the outer lines for a new reading." if outer else ".")
        )


def _toggle_log(session: Session, axis: str) -> None:
    space, field = plot_space(session.analysis), f"log_{axis}"
    low, high = space.x_range if axis == "x" else space.y_range
    wanted = not getattr(session.workspace.extras, field)
    if wanted and (high <= 0 or (axis == "x" and space.levels)):
        raise InputError(f"A log axis needs positive numbers, and {axis} has none.")
    session.change(session.workspace.with_extras(**{field: wanted}).with_look(**{f"zoom_{axis}": None}))
    if wanted and low < 0:
        session.warn(f"Points with {axis} below 0 cannot be drawn on a log axis. They are still fitted.")
    elif wanted and low == 0:
        session.say("A log axis has no 0, so those points stand apart, before the break in it.")
    elif wanted:
        session.say(f"Only the picture changes. To fit logarithms, press {axis} and type log(name).")


commands.family(
    "Log scale for x or y, in the picture only",
    ("X", "Log scale for x", partial(_toggle_log, axis="x")),
    ("Y", "Log scale for y", partial(_toggle_log, axis="y")),
)


@commands.add("c", "Colour and mark the points by a text column")
def choose_colour(session: Session) -> None:
    table = session.analysis.table
    choices = [
        Choice(each.name, counted(len(each.levels), "value")) for each in table.columns if each.kind == "text"
    ]
    if not choices:
        raise InputError("There is no text column to colour by. T and Enter can have a column read as text.")

    def submit(text: str) -> None:
        session.change(session.workspace.with_extras(colour=text and colour_column(table, text).name))

    session.ask(
        Prompt(
            "Colour by",
            submit,
            choices=[*choices, Choice("", label="no colours")],
            current=session.workspace.extras.colour or None,
        )
    )


@commands.add("N", "Name the points by a column")
def choose_label(session: Session) -> None:
    table = session.analysis.table

    def submit(text: str) -> None:
        session.change(session.workspace.with_extras(label=text and table.column(text).name))
        session.say("Press i to see each point's name.")

    columns = sorted(table.columns, key=lambda each: each.kind != "text")
    choices = [*(Choice(each.name, each.kind) for each in columns), Choice("", label="the default")]
    session.ask(
        Prompt("Name the points by", submit, choices=choices, current=session.workspace.extras.label or None)
    )
