"""Your residuals: the whole of view 2, and under the fit on a large terminal."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from handfit.analysis.results.plot_space import plot_space
from handfit.analysis.results.uncertainty import flagged_rows
from handfit.analysis.rows.subset import Subset
from handfit.app.state.session import Session
from handfit.plot.axis import Axis, padded
from handfit.plot.canvas import Canvas, Glyphs, Style, glyphs_of
from handfit.plot.panel import LegendEntry, Panel
from handfit.plot.points import Cloud
from handfit.plot.residual_plot import Extent, Spread, extent_of, spread_of
from handfit.plot.scales import groups_of, scene_axes
from handfit.plot.scene import FLAGGED_LEGENDS, SAMPLE_NOTE
from handfit.text import counted
from handfit.workspace import Range


@dataclass
class _Memory:
    """The axes hold still while you nudge, until the points outgrow them or shrink to a sliver of them."""

    reach: dict[Hashable, float] = field(default_factory=dict)
    fitted: dict[Hashable, Range] = field(default_factory=dict)


def draw_residuals(
    session: Session,
    canvas: Canvas,
    *,
    against_fitted: bool = False,
    legend: list[LegendEntry] | None = None,
    margin: int = 0,
) -> tuple[Panel, Spread, bool]:
    """Returns what was drawn, and whether that is all the rows and not a sample that stands in."""
    analysis, hand_model = session.analysis, session.hand_model
    train, space, curve = analysis.rows.train, plot_space(analysis), hand_model.curve
    extent, whole = hand_model.over_or_sampled(
        "extent", train, lambda subset: extent_of(subset, analysis.objective, curve)
    )
    reach = _held_reach(session, extent, may_shrink=whole)
    y = Axis(-reach, reach, f"{extent.kind} residual" if extent.kind else "residual, y − ŷ")
    x = _fitted_axis(session, extent, may_shrink=whole) if against_fitted else scene_axes(analysis, space)[0]
    title = analysis.group.name if analysis.is_grouped else ""
    panel = Panel(canvas, x, y, title=title, legend=legend or (), margin=margin)

    def spread(subset: Subset) -> Spread:
        along = None if against_fitted else space
        if subset is train:
            rows, groups = subset, groups_of(analysis, subset)
        else:  # a stand-in while a key is held, and every point of it is sent again
            rows, groups = subset.take(slice(None, None, 3)), None
        return spread_of(rows, analysis.objective, curve, along=along, panel=panel, groups=groups)

    key = "residuals", panel.key, session.workspace.extras.colour, space.key
    found, final = hand_model.over_or_sampled(key, train, spread)
    panel.stroke(_zero_line(panel, found.cloud), Style.HAND)
    panel.scatter(found.cloud)
    if session.workspace.look.show_best and (flagged := flagged_rows(analysis)):
        rows, (glyph, _, style) = flagged[0], FLAGGED_LEGENDS[flagged[1]]
        own = analysis.objective.residuals(rows.sample, curve)
        across = own.fitted if against_fitted else space.horizontal(rows, lambda: own.fitted)
        panel.marks(across, own.standardised, glyph, style, on_top=True)
    if not final:
        panel.note(SAMPLE_NOTE)
    elif found.cloud.outside:
        panel.note(f"{counted(found.cloud.outside, 'row')} off the axes")
    return panel, found, final


def _zero_line(panel: Panel, cloud: Cloud) -> Glyphs:
    """It leaves each point's cell to the point. Zero is in the first dots below the middle of the axis."""
    layer = np.zeros((panel.height, panel.width), dtype=np.uint32)
    layer[panel.height // 2] = glyphs_of("⠤" if panel.height % 2 else "⠉")
    layer[(cloud.look_on(panel.area)[0] > 0) & ~cloud.solid] = 0
    return layer


def _held_reach(session: Session, extent: Extent, may_shrink: bool) -> float:
    held, key = session.memory.of(_Memory).reach, session.analysis.rows_key
    reach = held.get(key, 0.0)
    if extent.reach >= reach:
        held[key] = extent.reach * (1.6 if reach else 1.15)
    elif extent.reach < reach / 4 and may_shrink:
        held[key] = extent.reach * 1.15
    return held[key]


def _fitted_axis(session: Session, extent: Extent, may_shrink: bool) -> Axis:
    held, key = session.memory.of(_Memory).fitted, session.analysis.rows_key
    observed = session.analysis.rows.train.y_range
    low, high = min(extent.fitted[0], observed[0]), max(extent.fitted[1], observed[1])
    start, end = held.setdefault(key, padded(low, high))
    if low < start or high > end:
        held[key] = padded(low, high, margin=0.2)
    elif high - low < (end - start) / 3 and may_shrink:
        held[key] = padded(low, high)
    return Axis(*held[key], "ŷ, your fitted value")
