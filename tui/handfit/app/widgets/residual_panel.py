"""Your residuals: the whole of view 2, and under the fit on a large terminal."""

from dataclasses import replace

from handfit.analysis.results.plot_space import union
from handfit.app.state.session import Session
from handfit.plot.axis import Axis
from handfit.plot.layers import Picture
from handfit.plot.picture import picture_of
from handfit.plot.residual_extent import extent_of
from handfit.plot.traces import Viewpoint


def residual_picture(session: Session, *, against_fitted: bool = False) -> Picture:
    """Of the selected group."""
    analysis, hand_model, steady = session.analysis, session.hand_model, session.memory.steady
    extent, whole = hand_model.over_or_sampled(train := analysis.rows.train, extent_of, analysis.objective)
    viewpoint = Viewpoint(
        hand_model=hand_model,
        shows_best=session.workspace.look.show_best,
        is_alone=True,
        residuals_by="fitted" if against_fitted else "x",
    )
    picture = picture_of(analysis, viewpoint)
    x, label = picture.x, f"{extent.kind} residual" if extent.kind else "residual, y − ŷ"
    y = Axis(*steady(("residuals", analysis.rows_key), -extent.reach, extent.reach, whole), label)
    if against_fitted:
        low, high = union([extent.fitted, train.y_range])
        x = Axis(*steady(("fitted", analysis.rows_key), low, high, whole), "ŷ, your fitted value")
    has_legend = picture.has_legend and len(picture.series) > 1
    return replace(picture, x=x, y=y, has_legend=has_legend, title=analysis.group.name)
