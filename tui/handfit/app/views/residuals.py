"""View 2: your residuals against x or ŷ, with their histogram."""

from contextlib import suppress

from handfit.analysis.cache import Pending, if_ready
from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.rows.subset import Subset
from handfit.app.command import Group, Hint
from handfit.app.pane import beside_pane
from handfit.app.session import Session
from handfit.app.views.view import View, nudge_hints
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import Canvas, Style
from handfit.plot.panel import Panel, TooSmall
from handfit.plot.residual_plot import Spread, draw_histogram, largest_residual, spread_of
from handfit.plot.scene import SAMPLE_LEGEND, above_group_key, groups_of, scene_axes

commands = Group("In views 1 to 4")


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
        panel.legend([SAMPLE_LEGEND] * (not final))
        histogram = room.region(room.width - bars, 0, bars, room.height)
        draw_histogram(histogram.region(0, 1, bars, panel.height), found.counts)
        histogram.put(1, 0, "rows", Style.DIM)
        session.steady["signs"] = found if final else None


def _held_reach(session: Session, needed: float) -> float:
    """The axis holds still while you nudge, until the residuals outgrow it or shrink to a sliver of it."""
    key = "residual reach", session.analysis.rows_key
    reach = float(session.steady.get(key, 0.0))
    if not reach / 5 < needed < reach:
        reach = session.steady[key] = needed * (1.6 if 0 < reach <= needed else 1.15)
    return reach


def status(session: Session) -> str:
    found: Spread | None = session.steady.get("signs")
    if found is None or if_ready(lambda: session.hand_model.values) is None:
        return "Above and below your curve: …"
    on = f", {found.on:,} on it" if found.on else ""
    outside = f"; {found.outside:,} off this plot" if found.outside else ""
    sides = f"{found.above:,} above your curve and {found.below:,} below"
    return f"{sides}{on}{outside}." + " A good model leaves no pattern." * (not on and not outside)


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
    "residuals", "2", "Residuals", "what your curve misses", draw, footer, commands, True, status=status
)
