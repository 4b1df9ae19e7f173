"""Your residuals: the whole of view 2, and under the fit on a large terminal."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from handfit.app.state.session import Session
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import Canvas
from handfit.plot.panel import Panel
from handfit.plot.picture import picture_of
from handfit.plot.residual_plot import Extent, extent_of
from handfit.plot.scene import draw_picture
from handfit.plot.traces import Viewpoint
from handfit.workspace import Range


@dataclass
class _ResidualPanelMemory:
    """The axes hold still while you nudge, until the points outgrow them or shrink to a sliver of them."""

    reach: dict[Hashable, float] = field(default_factory=dict)
    fitted: dict[Hashable, Range] = field(default_factory=dict)


def draw_residuals(
    session: Session, canvas: Canvas, *, against_fitted: bool = False, under: Panel | None = None
) -> Panel:
    """Of the selected group. `under` is the plot of the fit, whose x they then share."""
    analysis, hand_model = session.analysis, session.hand_model
    extent, whole = hand_model.over_or_sampled(analysis.rows.train, extent_of, analysis.objective)
    reach = _held_reach(session, extent, may_shrink=whole)
    viewpoint = Viewpoint(
        hand_model=hand_model,
        shows_best=session.workspace.look.show_best,
        marks_test_rows=False,
        is_alone=True,
        residuals_by="fitted" if against_fitted else "x",
    )
    picture = picture_of(analysis, viewpoint)
    y = Axis(-reach, reach, f"{extent.kind} residual" if extent.kind else "residual, y − ŷ")
    x = replace(under.given_x, label=picture.x.label) if under else picture.x
    picture = replace(picture, x=_fitted_axis(session, extent, whole) if against_fitted else x, y=y)
    picture = replace(picture, has_legend=picture.has_legend and not under and len(picture.series) > 1)
    title = analysis.group.name if analysis.is_grouped else ""
    return draw_picture(
        canvas, picture, analysis.cache, title=title, margin=under.margin if under else 0, like=under
    )


def _held_reach(session: Session, extent: Extent, may_shrink: bool) -> float:
    held, key = session.memory.of(_ResidualPanelMemory).reach, session.analysis.rows_key
    reach = held.get(key, 0.0)
    if extent.reach >= reach:
        held[key] = extent.reach * (1.6 if reach else 1.15)
    elif extent.reach < reach / 4 and may_shrink:
        held[key] = extent.reach * 1.15
    return held[key]


def _fitted_axis(session: Session, extent: Extent, may_shrink: bool) -> Axis:
    held, key = session.memory.of(_ResidualPanelMemory).fitted, session.analysis.rows_key
    observed = session.analysis.rows.train.y_range
    low, high = min(extent.fitted[0], observed[0]), max(extent.fitted[1], observed[1])
    start, end = held.setdefault(key, padded(low, high))
    if low < start or high > end:
        held[key] = padded(low, high, margin=0.2)
    elif high - low < (end - start) / 3 and may_shrink:
        held[key] = padded(low, high)
    return Axis(*held[key], "ŷ, your fitted value")
