"""View 2: your residuals against x or ŷ, with their histogram."""

from contextlib import suppress

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.subset import Subset
from handfit.app.commands.nudging import nudge_hints
from handfit.app.declarations import Commands, Hint, View, on_or_off
from handfit.app.state.session import Session
from handfit.app.views.fit import draw_small_fit
from handfit.app.widgets.pane import beside_pane
from handfit.app.widgets.residual_panel import residual_picture
from handfit.fitting import Curve, Objective
from handfit.fitting.objectives.censored import SIDE, is_beyond
from handfit.plot.canvas import Canvas
from handfit.plot.histogram import draw_side_histogram
from handfit.plot.panel import TooSmall
from handfit.plot.residual_extent import rounding_of
from handfit.plot.scene import draw_picture

commands = Commands()


def draw(session: Session, body: Canvas) -> None:
    against_fitted = session.workspace.look.against_fitted or plot_space(session.analysis).mode == "predicted"
    room, corner = beside_pane(session, body)
    bars = max(room.width // 7, 6) if session.stage.shows("pile") else 0
    with suppress(TooSmall, Pending):
        plot, pile = room.split_columns(room.width - bars)
        picture = residual_picture(session, against_fitted=against_fitted)
        panel = draw_picture(plot, picture, session.analysis.cache)
        if panel.cloud and bars:
            draw_side_histogram(
                pile.region(0, panel.top, bars, panel.height), panel.cloud.in_cell.sum(axis=1)
            )
            pile.put(0, panel.top - 1, "rows")
    draw_small_fit(session, corner)


def _sides(rows: Subset, objective: Objective, curve: Curve) -> list[int]:
    """How many rows lie above the curve, below it and on it. One beyond a limit may lie on either side."""
    raw, rounding = objective.residuals(rows.sample, curve).raw, rounding_of(rows)
    raw = raw[~is_beyond(rows.sample)] if SIDE in rows.sample.given else raw
    return [int(each.sum()) for each in (raw > rounding, raw < -rounding, abs(raw) <= rounding)]


def status(session: Session) -> str:
    analysis = session.analysis
    found = if_ready(
        lambda: session.hand_model.when_final().over(analysis.rows.train, _sides, analysis.objective)
    )
    if not found:
        return "Above and below your curve: …"
    counts = f"{found[0]:,} above your curve and {found[1]:,} below"
    return f"{counts}, {found[2]:,} on it." if found[2] else f"{counts}. A good model leaves no pattern."


@commands.add(
    "against_fitted",
    "Plot the residuals against ŷ",
    menu="vf",
    words="fitted predicted",
    value=on_or_off(lambda session: session.workspace.look.against_fitted),
)
def switch_axis(session: Session) -> None:
    look = session.workspace.look
    session.go_to("residuals")
    session.look(against_fitted=look.view != "residuals" or not look.against_fitted)


def footer(session: Session) -> list[Hint]:
    other = "by x" if session.workspace.look.against_fitted else "by ŷ"
    return [
        *nudge_hints(session),
        ("against_fitted", other),
        ("jump", "best"),
        ("model", "model"),
        ("undo", "undo"),
        ("inspect", "inspect"),
    ]


VIEW = View(
    name="residuals",
    key="2",
    title="Residuals",
    about="what your curve misses",
    draw=draw,
    footer=footer,
    commands=commands,
    nudges=True,
    status=status,
)
