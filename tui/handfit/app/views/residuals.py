"""View 2: your residuals against x or ŷ, with their histogram."""

from contextlib import suppress
from dataclasses import dataclass

from handfit.analysis.cache import Pending
from handfit.analysis.results.plot_space import plot_space
from handfit.app.commands.nudging import nudge_hints
from handfit.app.declarations import Commands, Hint, View, on_or_off
from handfit.app.state.session import Session
from handfit.app.views.fit import draw_small_fit
from handfit.app.widgets.pane import beside_pane
from handfit.app.widgets.residual_panel import draw_residuals
from handfit.plot.canvas import Canvas
from handfit.plot.panel import TooSmall
from handfit.plot.residual_plot import Spread, draw_histogram
from handfit.plot.scales import group_legend

commands = Commands()


@dataclass
class _Memory:
    drawn: Spread | None = None  # None while a sample stands in


def draw(session: Session, body: Canvas) -> None:
    analysis, memory = session.analysis, session.memory.of(_Memory)
    against_fitted = session.workspace.look.against_fitted or plot_space(analysis).mode == "predicted"
    room, corner = beside_pane(session, body)
    memory.drawn, bars = None, max(room.width // 7, 6)
    with suppress(TooSmall, Pending):
        plot = room.region(0, 0, room.width - bars, room.height)
        legend = group_legend(analysis, body)
        panel, found, final = draw_residuals(session, plot, against_fitted=against_fitted, legend=legend)
        draw_histogram(
            room.region(plot.width, panel.top, bars, panel.height), found.cloud.in_cell.sum(axis=1)
        )
        room.put(plot.width, panel.top - 1, "rows")
        memory.drawn = found if final else None
    draw_small_fit(session, corner)


def status(session: Session) -> str:
    found = session.memory.of(_Memory).drawn
    if found is None:
        return "Above and below your curve: …"
    counts = f"{found.above:,} above your curve and {found.below:,} below"
    return f"{counts}, {found.on:,} on it." if found.on else f"{counts}. A good model leaves no pattern."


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
