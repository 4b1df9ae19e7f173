"""View 2: your residuals against x or ŷ, with their histogram."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.subset import Subset
from handfit.app.commands.nudging import nudge_hints
from handfit.app.declarations import Group, Hint, View
from handfit.app.state.session import Session
from handfit.app.widgets.pane import beside_pane
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import Canvas, Style
from handfit.plot.panel import Panel, TooSmall
from handfit.plot.residual_plot import Spread, draw_histogram, largest_residual, spread_of
from handfit.plot.scene import SAMPLE_LEGEND, above_group_key, groups_of, scene_axes

commands = Group("In views 1 to 4")


@dataclass
class _Memory:
    reach: dict[Hashable, float] = field(default_factory=dict)  # of the vertical axis, for each set of rows
    drawn: Spread | None = None  # None while a sample stands in


def draw(session: Session, body: Canvas) -> None:
    analysis, hand_model, look = session.analysis, session.hand_model, session.workspace.look
    train, space = analysis.rows.train, plot_space(analysis)
    with suppress(TooSmall, Pending):
        room = above_group_key(beside_pane(session, body), analysis)
        curve = hand_model.curve
        against_fitted = look.against_fitted or space.mode == "predicted"
        x = (
            Axis(*padded(*space.y_range), "ŷ, your fitted value")
            if against_fitted
            else scene_axes(analysis, space)[0]
        )
        reach = _held_reach(
            session,
            largest_residual(train.thinned, analysis.objective, curve)
            * (1.0 if train.thinned is train else 1.4),
        )
        bars = max(room.width // 6, 7)
        panel = Panel(
            room.region(0, 0, room.width - bars, room.height), x, Axis(-reach, reach, "residual, y − ŷ")
        )

        def spread(subset: Subset) -> Spread:
            groups = groups_of(analysis, subset) if subset is train else None
            return spread_of(
                subset, analysis.objective, curve, None if against_fitted else space, panel, groups
            )

        key = "residuals", panel.key, session.workspace.extras.colour, space.key
        found, final = hand_model.over_or_sampled(key, train, spread)
        panel.area.overlay(found.cloud.glyphs, found.cloud.styles)
        panel.level(0, Style.HAND)
        panel.area.overlay(found.cloud.foreground, found.cloud.styles)
        panel.legend([] if final else [SAMPLE_LEGEND])
        histogram = room.region(room.width - bars, 0, bars, room.height)
        draw_histogram(histogram.region(0, 1, bars, panel.height), found.counts)
        histogram.put(1, 0, "rows", Style.DIM)
        session.memory.of(_Memory).drawn = found if final else None


def _held_reach(session: Session, needed: float) -> float:
    """The axis holds still while you nudge, until the residuals outgrow it or shrink to a sliver of it."""
    held, key = session.memory.of(_Memory).reach, session.analysis.rows_key
    reach = held.get(key, 0.0)
    if not reach / 5 < needed < reach:
        reach = held[key] = needed * (1.6 if 0 < reach <= needed else 1.15)
    return reach


def status(session: Session) -> str:
    found = session.memory.of(_Memory).drawn
    if found is None or if_ready(lambda: session.hand_model.values) is None:
        return "Above and below your curve: …"
    on = f", {found.on:,} on it" if found.on else ""
    outside = f"; {found.outside:,} off this plot" if found.outside else ""
    counts = f"{found.above:,} above your curve and {found.below:,} below"
    return f"{counts}{on}{outside}." if on or outside else f"{counts}. A good model leaves no pattern."


@commands.add("v", "Residuals: against x, or against ŷ")
def switch_axis(session: Session) -> None:
    session.look(against_fitted=not session.workspace.look.against_fitted)


def footer(session: Session) -> list[Hint]:
    other = "by x" if session.workspace.look.against_fitted else "by ŷ"
    return [
        *nudge_hints(session),
        ("v", other),
        ("B", "to best"),
        ("1", "fit"),
        ("i", "inspect"),
        ("m", "model"),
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
