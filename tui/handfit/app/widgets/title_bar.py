"""The top line: the table, whatever narrows its rows, and the view."""

from collections.abc import Iterator
from functools import lru_cache

from handfit.analysis.cache import if_ready
from handfit.analysis.inputs.sources import title_of
from handfit.app.declarations import View
from handfit.app.state.session import Session
from handfit.plot.canvas import Canvas, Style
from handfit.text import counted

_LEAST_TITLE = 12
_SHORT = {"Residuals": "Resid"}
_SHORTENINGS = (("?", 0), ("3257", 3), ("384267951", 0))  # in turn: whose names, and to how many letters


def draw_title_bar(session: Session, canvas: Canvas, view: View, tabs: list[View]) -> int:
    """Returns its rows. An active split, filter or exclusion is always shown, if need be in a second row."""
    source = session.workspace.source
    title = title_of(source) if source.kind != "typed" or source.columns else "handfit"
    flags = list(_flags(session))
    flags_width = sum(canvas.measure(flag) + 2 for flag in flags)
    wanted = 1 + min(canvas.measure(title), 20) + flags_width if flags else 0
    line, end = _tabs(view, tuple(tabs), canvas.width)
    canvas.split_rows(1)[0].paste(line)
    own_row = wanted > end
    room = end if own_row else end - flags_width
    x = canvas.put(1, 0, title, Style.BOLD, min(room - 1, 36))
    count = if_ready(lambda: counted(len(session.analysis.table), "row")) if title != "handfit" else None
    for extras in ([if_ready(lambda: _subject(session)), count], [count]):
        if x + canvas.measure(text := "".join(f"  {each}" for each in extras if each)) < room:
            x = canvas.put(x, 0, text)
            break
    x, row, end = (1, 1, canvas.width) if own_row else (x + 2, 0, end)
    for index, flag in enumerate(flags):
        later = sum(min(canvas.measure(each), 14) + 2 for each in flags[index + 1 :])
        x = canvas.put(x, row, flag, Style.KEY, end - x - later) + 2
    return row + 1


@lru_cache(maxsize=16)  # they seldom change from one key to the next
def _tabs(view: View, tabs: tuple[View, ...], width: int) -> tuple[Canvas, int]:
    """A line that ends in them, and the room that they leave."""
    line, end = Canvas.blank(width, 1), width - 1
    for tab, text in reversed(_tab_texts(width, view, tabs).items()):
        end = line.put_right(end, 0, text, Style.SELECTED if tab is view else Style.DIM)
        if tab is not view:
            line.put(end, 0, tab.key, Style.PLAIN)
        end -= 1
    return line, end


def _tab_texts(width: int, view: View, tabs: tuple[View, ...]) -> dict[View, str]:
    """Short of room, names are cut, and then only keys are left. The open view always has its name."""
    texts = {
        tab: f"{tab.key} {tab.title if width >= 120 else _SHORT.get(tab.title, tab.title)}".strip()
        for tab in tabs
    }

    def is_crowded() -> bool:
        return sum(len(text) + 1 for text in texts.values()) >= width - _LEAST_TITLE

    for keys, letters in _SHORTENINGS:
        for tab in (tab for key in keys for tab in tabs if tab.key == key and tab is not view):
            if is_crowded():
                texts[tab] = f"{tab.key} {tab.title[:letters]}".strip()
    return {view: texts[view]} if is_crowded() else texts


def _subject(session: Session) -> str:
    binding = session.analysis.binding
    predictors = ", ".join(each.name for each in binding.predictors)
    return f"{binding.response.name} by {predictors}" if predictors else binding.response.name


def _flags(session: Session) -> Iterator[str]:
    workspace, setup = session.workspace, session.workspace.setup
    # The other views show all groups, or name the selected one themselves.
    is_of_one = workspace.look.view in ("split", "models", "chance", "answers")
    if is_of_one and (group := if_ready(lambda: session.analysis.group.name)):
        yield f"group {group}"
    if split := setup.split:
        yield "test file" if split.kind == "file" else f"split {split.spec}"
    elif workspace.look.view == "split":
        yield "trial split"
    if setup.where:
        yield f"where {setup.where}"
    rows = if_ready(lambda: session.analysis.rows)
    if setup.excluded:
        lost = rows.lost_exclusions if rows else 0
        yield f"{len(setup.excluded) - lost:,} excluded" + (f", {lost:,} not found" if lost else "")
    if rows and (unusable := sum(each.count for each in rows.dropped if not each.by_choice)):
        yield f"{unusable:,} left out"
    if workspace.edits.corrections:
        yield f"{len(workspace.edits.corrections):,} corrected"
    if (workspace.look.zoom_x or workspace.look.zoom_y) and session.stage.allows("zoom", "z"):
        yield "zoomed"
    if workspace.source.follow:
        has_ended = workspace.source.kind == "piped" and session.pipe and session.pipe.finished
        yield "ended" if has_ended else "following"
