"""View 9: a small plot for each group, and the table of their estimates."""

from dataclasses import replace

from handfit.analysis.cache import Work, cached, done
from handfit.analysis.core import Analysis
from handfit.analysis.inputs.sources import load_table
from handfit.analysis.results.group_estimates import GroupLine, estimates_as_data, group_lines
from handfit.app.commands.grouping import group_hints, require_groups
from handfit.app.declarations import ACROSS, DOWN, PAGES, TABS, Commands, Hint, View
from handfit.app.state.session import Session
from handfit.app.widgets.estimates_table import EstimatesTable
from handfit.app.widgets.pane.scores import tested_difference
from handfit.app.widgets.table import next_sort
from handfit.errors import InputError
from handfit.plot.arrangement import nearest_ahead
from handfit.plot.canvas import Canvas, CanvasShape
from handfit.plot.multiples import draw_multiples, layout_for, mark_selected
from handfit.plot.sheet import group_pictures
from handfit.plot.traces import Viewpoint
from handfit.report.sentences import DOUBT, with_error
from handfit.store.opening import Opened

commands = Commands()

_LEAST_PLOTS = 10  # rows
_TALL = 36


def draw(session: Session, body: Canvas) -> None:
    require_groups(session)
    plots, table = body.split_rows(body.height - _table_rows(session, body.height))
    session.memory.arrangement = None
    if plots.height:
        _draw_plots(session, plots)
    if table.height:
        EstimatesTable(session).draw(table.split_rows(bool(plots.height))[1])


def _table_rows(session: Session, height: int) -> int:
    """Both where there is room, and otherwise the one that was asked for."""
    whole = len(session.analysis.groups) + 3
    if not session.stage.shows("parameters"):
        return 0
    if height - whole >= max(_LEAST_PLOTS, height // 2):
        return whole
    if session.workspace.look.multiples:
        return height // 4 if height >= _TALL else 0
    return height


def _draw_plots(session: Session, room: Canvas) -> None:
    analysis, lines = session.analysis, group_lines(session.analysis)
    selected = analysis.groups.index(analysis.workspace.look.group)
    whole = layout_for([line.name for line in lines], room.width, room.height)
    layout = whole.scrolled_to(selected, room.height)
    doubtful = frozenset(each.name for each in lines if each.doubts and session.stage.shows("checks"))
    room.paste(_plots(analysis, room.shape, layout.rows, doubtful))
    mark_selected(room, layout, lines[selected].name, lines[selected].name in doubtful)
    session.memory.arrangement = layout.arrangement if session.workspace.look.multiples else None


@cached(
    "drawing",
    "all_fits_key",
    "workspace.extras",
    "workspace.look.predictor",
    "workspace.look.zoom_x",
    "workspace.look.zoom_y",
    keep=4,
)
def _plots(analysis: Analysis, shape: CanvasShape, page: range, doubtful: frozenset[str]) -> Work[Canvas]:
    canvas, names, own = Canvas.blank(*shape), [group.name for group in analysis.groups], analysis.detached()
    layout = replace(layout_for(names, canvas.width, canvas.height), page=page)
    pictures = group_pictures(own, Viewpoint(is_sketch=True, marks_test_rows=True), list(layout.places))
    draw_multiples(canvas, layout, pictures, doubtful, own.cache)
    return done(canvas)


def status(session: Session) -> str:
    if not session.analysis.is_grouped:
        return ""
    table = EstimatesTable(session)
    if (line := table.lines[table.selected]).doubts:
        return f"{line.name}: {line.doubts[0]}"
    doubtful = sum(bool(each.doubts) for each in table.lines)
    count = f"{DOUBT} marks a warning or a check: {doubtful:,} of {len(table.lines):,}." if doubtful else ""
    estimates = _in_a_line(line, table.names[table.cursor], session.screen.width - 2)
    return f"{estimates}\n{tested_difference(session) or count}".strip()


def _in_a_line(line: GroupLine, selected: str, width: int) -> str:
    """As many whole estimates as there is room for, with the selected one among them."""
    names = [name for name, each in line.estimates.items() if not each.fixed]
    shown = list(names)
    while True:
        figures = ", ".join(f"{name} {with_error(line.estimates[name])}" for name in shown)
        more = f" (Tab: {len(names) - len(shown)} more)" if len(shown) < len(names) else ""
        if len(text := f"{line.name}: {figures}{more}") <= width or len(shown) < 2:
            return text
        shown.pop(0 if shown[-1] == selected else -1)


def _move(session: Session, down: int = 0, right: int = 0) -> None:
    require_groups(session)
    table, grid = EstimatesTable(session), session.memory.arrangement
    if grid and grid.rows > 1 and len(grid.places) == len(table.lines):
        index = grid.places.index(nearest_ahead(grid.places, grid.places[table.selected], down, right))
    elif right and not grid:
        _select_column(session, right)
        return
    else:
        order = list(range(len(table.lines))) if right else table.order
        index = order[min(max(order.index(table.selected) + down + right, 0), len(order) - 1)]
    session.look(group=table.lines[index].name)


def _select_column(session: Session, by: int) -> None:
    require_groups(session)
    table = EstimatesTable(session)
    session.look(estimates_column=(name := table.names[(table.cursor + by) % len(table.names)]))
    if name in session.analysis.model.parameters:
        session.look(selected=name)


_CHOOSING = "Choose a group, or in the table alone a column"
commands.moves(_CHOOSING, ACROSS, lambda session, by: _move(session, right=by))
commands.moves(_CHOOSING, DOWN, _move)
commands.moves("Move by a page", PAGES, lambda session, by: _move(session, by * session.screen.page_rows))
commands.moves("Select the next or the previous estimate", TABS, _select_column)


@commands.add(
    "group_table", "All groups: a table, or plots", menu="vt", words="estimates", needs=require_groups
)
def switch(session: Session) -> None:
    look = session.workspace.look
    session.go_to("groups")
    session.look(multiples=look.view == "groups" and not look.multiples)


@commands.add(
    "sort_groups", "Sort the groups by this estimate", menu="vs", words="order", needs=require_groups
)
def sort(session: Session) -> None:
    session.go_to("groups")
    look, table = session.workspace.look, EstimatesTable(session)
    name = table.names[table.cursor]
    is_sorted, descending = next_sort(name == look.estimates_sort, look.estimates_descending)
    session.look(estimates_sort=name if is_sorted else "", estimates_descending=descending, multiples=False)
    session.look(group=table.lines[EstimatesTable(session).order[0]].name)


@commands.add("", "Open this group in view 1", keys="enter")
def open_group(session: Session) -> None:
    session.go_to("fit")


@commands.add(
    "estimates_as_data",
    "Open the groups' estimates as data",
    menu="fd",
    words="second stage arrhenius",
    needs=require_groups,
)
def open_as_data(session: Session) -> None:
    table = EstimatesTable(session)
    lines, name = table.lines, table.names[table.cursor]
    if not any(name in line.estimates for line in lines) and any(line.fit for line in lines):
        raise InputError(f"{name.strip()} has no errors. Select an estimate with Tab.")
    if name in session.analysis.shared or name in session.analysis.fixed:
        raise InputError(f"{name} is the same in every group. Select another estimate with Tab.")
    workspace = estimates_as_data(session.analysis, name)
    session.open(Opened(workspace, load_table(workspace.source)))
    session.say(f"A row for each group, with the errors of {name} as σ. m chooses a model; u goes back.")


def footer(session: Session) -> list[Hint]:
    if not session.analysis.is_grouped:
        return [("groups", "make groups"), ("1", "fit")]
    other = "table" if session.workspace.look.multiples else "plots"
    return [
        ("enter", "open"),
        ("tab", "estimate"),
        ("group_table", other),
        *(hint for hint in group_hints(session) if hint[0] == "share"),
        ("sort_groups", "sort"),
        ("estimates_as_data", "as data"),
        ("export", "export"),
    ]


VIEW = View(
    name="groups",
    key="9",
    title="Groups",
    about="a small plot for each",
    draw=draw,
    footer=footer,
    commands=commands,
    needs=require_groups,
    has_tab=lambda session: session.analysis.is_grouped,
    status=status,
    status_lines=2,
)
