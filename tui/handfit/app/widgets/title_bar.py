"""The top line: the table, whatever narrows its rows, and the view."""

from collections.abc import Iterator

from handfit.analysis.cache import if_ready
from handfit.analysis.inputs.sources import title_of
from handfit.app.declarations import View
from handfit.app.state.session import Session
from handfit.plot.canvas import Canvas, Style
from handfit.text import counted


def draw_title_bar(session: Session, canvas: Canvas, view: View, numbered: list[View]) -> None:
    tabs = numbered if canvas.width >= 150 and view.key.isdigit() else [view]
    end = canvas.width
    for tab in reversed(tabs):
        end = canvas.put_right(
            end, 0, f" {tab.key} {tab.title} ", Style.SELECTED if tab is view else Style.DIM
        )
    flags = list(_flags(session))
    room = end - 2 - sum(canvas.measure(flag) + 2 for flag in flags)
    source = session.workspace.source
    title = title_of(source) if source.kind != "typed" or source.columns else "handfit"
    x = canvas.put(1, 0, title, Style.BOLD, max(min(room, 36), 8))
    # What fits of the rest is shown; an active split, filter or exclusion always is.
    count = if_ready(lambda: counted(len(session.analysis.table), "row")) if title != "handfit" else None
    for extras in ([if_ready(lambda: _subject(session)), count], [count]):
        if x + canvas.measure(text := "".join(f"  {each}" for each in extras if each)) <= room + 1:
            x = canvas.put(x, 0, text)
            break
    for index, flag in enumerate(flags):
        later = sum(min(canvas.measure(each), 12) + 2 for each in flags[index + 1 :])
        x = canvas.put(x + 2, 0, flag, Style.KEY, end - x - 3 - later)


def _subject(session: Session) -> str:
    binding = session.analysis.binding
    return " by ".join(
        filter(None, [binding.response.name, ", ".join(each.name for each in binding.predictors)])
    )


def _flags(session: Session) -> Iterator[str]:
    workspace, setup = session.workspace, session.workspace.setup
    if split := setup.split:
        yield "test file" if split.kind == "file" else f"split {split.spec}"
    if setup.where:
        yield f"where {setup.where}"
    if setup.excluded:
        lost = if_ready(lambda: session.analysis.rows.lost_exclusions) or 0
        yield f"{len(setup.excluded) - lost:,} excluded" + (f", {lost:,} not found" if lost else "")
    if unusable := if_ready(
        lambda: sum(each.count for each in session.analysis.rows.dropped if not each.by_choice)
    ):
        yield f"{unusable:,} left out"
    if workspace.edits.corrections:
        yield f"{len(workspace.edits.corrections):,} corrected"
    if workspace.look.zoom_x or workspace.look.zoom_y:
        yield "zoomed"
    if workspace.source.follow:
        yield (
            "ended"
            if workspace.source.kind == "piped" and session.pipe and session.pipe.finished
            else "following"
        )
