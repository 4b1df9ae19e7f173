"""What is drawn besides the points and your curve."""

from functools import partial

import numpy as np

from handfit.analysis.cache import Work, cached
from handfit.analysis.core import Analysis
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.listing import colour_column
from handfit.app.commands.columns import column_choices
from handfit.app.declarations import Commands, on_or_off
from handfit.app.state.prompt import Choice, Prompt
from handfit.app.state.session import Session
from handfit.errors import InputError
from handfit.plot.scales import is_log_x
from handfit.remedies import remedy

commands = Commands()

_NEXT_SHAPE = {"off": "sticks", "sticks": "squares", "squares": "off"}
_NEXT_BAR = {"off": "sd", "sd": "sem", "sem": "off"}


@commands.add(
    "residuals",
    "Residuals as sticks or squares",
    keys="r",
    menu="vr",
    words="misses errors show hide",
    value=lambda session: session.workspace.look.residuals,
)
def cycle_residuals(session: Session) -> None:
    shape = _NEXT_SHAPE[session.workspace.look.residuals]
    session.look(residuals=shape)
    if shape == "sticks":
        session.say("Each stick is a residual: how far the curve misses a point.")
    elif shape == "squares" and session.workspace.look.view != "fit":  # that view adds them up
        session.say("Each square stands on a residual. SSE is the sum of their areas.")


@cached("scoring", "rows_key", keep=32)
def _has_replicates(analysis: Analysis) -> Work[bool]:
    x = analysis.rows.train.x
    return analysis.one_pass(lambda: x is not None and len(np.unique(x)) < len(x))


def _require_replicates(session: Session) -> None:
    analysis = session.analysis
    if session.workspace.extras.replicates != "off":
        return
    if analysis.rows.train.x is None:
        raise InputError("This model has several predictors. Replicates are rows that share an x.")
    if not _has_replicates(analysis):
        raise InputError("No two rows share an x. There are no replicates to average.")


@commands.add(
    "replicates",
    "Replicates as mean ± SD or SEM",
    menu="va",
    words="average duplicates triplicates error bars",
    value=lambda session: session.workspace.extras.replicates,
    needs=_require_replicates,
)
def cycle_replicates(session: Session) -> None:
    bar = _NEXT_BAR[session.workspace.extras.replicates]
    if bar != "off":
        session.say(f"Each point is a mean ± {bar.upper()}. Only the picture changes: every row is fitted.")
    session.change(session.workspace.with_extras(replicates=bar).with_look(residuals="off"))


@commands.add(
    "mean_line",
    "Draw the mean of y",
    menu="vm",
    words="average flat baseline show",
    value=on_or_off(lambda session: session.workspace.extras.mean_line),
)
def toggle_mean(session: Session) -> None:
    session.change(session.workspace.with_extras(mean_line=not session.workspace.extras.mean_line))


def _require_one_predictor(session: Session) -> None:
    if session.analysis.binding.several:
        raise InputError("Bands need a single predictor. View 5 has this model's intervals.")


@commands.add(
    "bands",
    "Draw the 95% bands",
    menu="vu",
    words="uncertainty confidence prediction interval ci show",
    value=on_or_off(lambda session: "band" in session.workspace.extras.show),
    needs=_require_one_predictor,
)
def toggle_bands(session: Session) -> None:
    wanted = "band" not in session.workspace.extras.show
    workspace = session.workspace.with_parts("band", "prediction", shown=wanted)
    session.change(workspace.with_look(show_best=True) if wanted else workspace)
    if wanted:
        outer = session.analysis.objective.reading_sigma(np.ones(1)) is not None
        session.say(
            "The filled band is for the mean of y"
            + (", the outer lines for a new reading." if outer else ".")
        )


def _toggle_log(session: Session, axis: str) -> None:
    space, field = plot_space(session.analysis), f"log_{axis}"
    low, high = space.x_range if axis == "x" else space.y_range
    wanted = not _is_log(session, axis)
    if wanted and (high <= 0 or (axis == "x" and space.levels)):
        raise InputError(f"A log axis needs positive numbers, and {axis} has none.")
    workspace = session.workspace.with_extras(**{field: wanted}).with_look(**{f"zoom_{axis}": None})
    if axis == "x":
        workspace = workspace.with_extras(linear_x=False)
        workspace = workspace.with_extras(linear_x=not wanted and is_log_x(session.analysis.of(workspace)))
    session.change(workspace)
    if wanted and low < 0:
        session.warn(f"Points with {axis} below 0 cannot be drawn on a log axis. They are still fitted.")
    elif wanted and low == 0:
        session.say("A log axis has no 0, so those points stand apart, before the break in it.")
    elif wanted:
        session.say(f"Only the picture changes. To fit logarithms, press {axis} and type log(name).")


def _is_log(session: Session, axis: str) -> bool:
    return is_log_x(session.analysis) if axis == "x" else session.workspace.extras.log_y


for _axis in "xy":
    commands.add(
        f"log_{_axis}",
        f"Log scale for {_axis}",
        menu=f"v{_axis}",
        words="logarithmic axis semilog linear",
        value=on_or_off(partial(_is_log, axis=_axis)),
    )(partial(_toggle_log, axis=_axis))


def _require_text(session: Session) -> None:
    if not any(each.kind == "text" for each in session.analysis.table.columns):
        raise InputError(f"There is no text column. One can be read as text with {remedy('as_text')}.")


@commands.add(
    "colour",
    "Colour the points by a column",
    menu="vc",
    words="color mark symbol category",
    value=lambda session: session.workspace.extras.colour or "none",
    needs=_require_text,
)
def choose_colour(session: Session) -> None:
    table = session.analysis.table
    choices = column_choices(each for each in table.columns if each.kind == "text")

    def submit(text: str) -> None:
        session.change(session.workspace.with_extras(colour=text and colour_column(table, text).name))

    session.prompt = Prompt(
        "Colour by",
        submit,
        choices=[*choices, Choice("", label="no colours")],
        current=session.workspace.extras.colour or None,
    )


@commands.add(
    "label",
    "Name the points by a column",
    menu="vn",
    words="label sample id",
    value=lambda session: session.workspace.extras.label or "none",
)
def choose_label(session: Session) -> None:
    table = session.analysis.table

    def submit(text: str) -> None:
        session.change(session.workspace.with_extras(label=text and table.column(text).name))
        session.say("Press i to see each point's name.")

    columns = sorted(table.columns, key=lambda each: each.kind != "text")
    choices = [*column_choices(columns), Choice("", label="the default")]
    session.prompt = Prompt(
        "Name the points by", submit, choices=choices, current=session.workspace.extras.label or None
    )
